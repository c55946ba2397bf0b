//! What an output may replace: nothing but an empty file, or an earlier output of its own kind.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use plumetrace_base::usage::UsageError;

/// A kind of output, which can tell its own files from all others.
pub trait Kind: Sync {
    /// What the file is, such as "another program's HDF5 file", unless it is of this kind.
    fn mismatch(&self, path: &Path) -> Option<String>;
}

/// The kind whose files have one of these hashes.
pub struct KindByHash<'a>(pub &'a [String]);

impl Kind for KindByHash<'_> {
    fn mismatch(&self, path: &Path) -> Option<String> {
        let hash = fs::File::open(path).and_then(hash_of);
        let is_ours = hash.is_ok_and(|hash| self.0.contains(&hash));
        (!is_ours).then(|| "not a file that plumetrace wrote here".to_owned())
    }
}

pub fn content_hash(bytes: &[u8]) -> String {
    hash_of(bytes).expect("memory can be read")
}

fn hash_of(content: impl io::Read) -> io::Result<String> {
    Ok(blake3::Hasher::new().update_reader(content)?.finalize().to_hex()[..32].to_owned())
}

/// Fails if writing a file of this kind at `path` would destroy something else.
pub fn ensure_replaceable(path: &Path, kind: &dyn Kind) -> Result<()> {
    let what = match fs::metadata(path) {
        Ok(found) if found.is_dir() => bail!("cannot write {}: it is a folder", path.display()),
        Ok(found) if !found.is_file() => Some("no ordinary file".to_owned()),
        Ok(found) if found.len() == 0 => None,
        Ok(_) => kind.mismatch(path),
        Err(_) if path.is_symlink() => Some("a link to a file that is not there".to_owned()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(error) => {
            return Err(error).with_context(|| format!("cannot write {}", path.display()));
        }
    };
    let Some(what) = what else { return Ok(()) };
    bail!(UsageError(format!(
        "{} is {what}, so it is kept: write elsewhere, or move it away",
        path.display()
    )))
}

/// Renames a file or folder that is in the way, but may hold someone's work, and returns its name.
pub fn set_aside(path: &Path) -> Result<PathBuf> {
    let names = (1..).map(|number| path.with_added_extension(format!("{number}.bak")));
    let free = { names }.find(|name| name.symlink_metadata().is_err()).expect("they never end");
    fs::rename(path, &free).with_context(|| format!("cannot move {}", path.display()))?;
    Ok(free)
}
