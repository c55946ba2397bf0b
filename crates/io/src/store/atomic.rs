//! Files appear whole or not at all: each is written under a temporary name and renamed.
//!
//! Every output passes through here, and says its kind so that it replaces nothing else.

use std::{
    fs::{self, File},
    io,
    os::fd::IntoRawFd,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use serde::Serialize;
use tempfile::NamedTempFile;

use super::{
    leftovers,
    paths::ensure_not_an_input,
    replace::{Kind, ensure_replaceable},
};

/// A file that takes its name only once it is whole. Dropped before that, it is removed.
pub(super) struct PendingFile<'k> {
    temporary: NamedTempFile,
    path: PathBuf,
    kind: &'k dyn Kind,
}

impl<'k> PendingFile<'k> {
    pub fn create(path: &Path, kind: &'k dyn Kind) -> Result<Self> {
        ensure_replaceable(path, kind)?;
        let create = || {
            let folder = path.parent().filter(|folder| *folder != Path::new(""));
            let folder = folder.unwrap_or(Path::new("."));
            fs::create_dir_all(folder)?;
            leftovers::remove_abandoned(folder);
            // `make_in` leaves the mode to the umask, as for any other output.
            let create = |name: &Path| File::create_new(name);
            tempfile::Builder::new().prefix(&leftovers::own_prefix()).make_in(folder, create)
        };
        let temporary = create().with_context(|| cannot_write(path))?;
        Ok(Self { temporary, path: path.to_owned(), kind })
    }

    pub fn file(&self) -> &File {
        self.temporary.as_file()
    }

    pub fn failure(&self) -> String {
        cannot_write(&self.path)
    }

    pub fn persist(self) -> Result<()> {
        // The writing may have taken hours.
        ensure_replaceable(&self.path, self.kind)?;
        let (file, temporary) = self.temporary.into_parts();
        // A network file system reports a full disk only here, and `drop` would not listen.
        // SAFETY: the descriptor is ours, and is not used again.
        let persisted = match unsafe { libc::close(file.into_raw_fd()) } {
            0 => temporary.persist(&self.path).map_err(|error| error.error),
            _ => Err(io::Error::last_os_error()),
        };
        persisted.with_context(|| cannot_write(&self.path))
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// Has `write` fill a temporary file beside `path`, which takes its place only on success.
pub fn write_atomically<T>(
    path: &Path,
    kind: &dyn Kind,
    write: impl FnOnce(&Path) -> Result<T>,
) -> Result<T> {
    let pending = PendingFile::create(path, kind)?;
    let value = write(pending.temporary.path());
    let value = value.with_context(|| format!("{} not written", path.display()))?;
    pending.persist()?;
    Ok(value)
}

/// Lets long work fail at once if its result would replace one of its `inputs` or a file of another
/// kind, or if there is no space for it at all.
pub fn ensure_writable<P: AsRef<Path>>(
    path: &Path,
    kind: &dyn Kind,
    inputs: impl IntoIterator<Item = P>,
) -> Result<()> {
    ensure_not_an_input(path, inputs)?;
    let pending = PendingFile::create(path, kind)?;
    fs::write(pending.temporary.path(), [0]).with_context(|| pending.failure())
}

pub fn write_bytes(path: &Path, kind: &dyn Kind, bytes: impl AsRef<[u8]>) -> Result<()> {
    write_atomically(path, kind, |temporary| Ok(fs::write(temporary, bytes)?))
}

pub fn write_json(path: &Path, kind: &dyn Kind, value: &impl Serialize) -> Result<()> {
    write_bytes(path, kind, serde_json::to_string_pretty(value)? + "\n")
}
