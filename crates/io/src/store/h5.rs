//! The root attributes of our HDF5 files: format, version and provenance.

use std::{fs, io, path::Path};

use anyhow::{Context, Result, ensure};
use hdf5::{File, H5Type, Location, types::VarLenUnicode};

use super::{atomic::write_atomically, lock::lacks_locks, provenance::Provenance, replace::Kind};

/// A kind of stored file, and the newest version of it that this program reads and writes.
#[derive(Clone, Copy)]
pub struct Format {
    pub name: &'static str,
    pub version: u32,
}

impl Format {
    pub fn ensure_readable(self, path: &Path, version: u32) -> Result<()> {
        ensure!(
            version <= self.version,
            "{} has {} format version {version}, but plumetrace {} reads up to version {}: upgrade plumetrace",
            path.display(),
            self.name,
            env!("CARGO_PKG_VERSION"),
            self.version
        );
        Ok(())
    }

    /// Whether `file` says that it is of this format. A newer version of it is an error.
    pub fn describes(self, file: &File, path: &Path) -> Result<bool> {
        if read_text_attribute(file, "format").ok().as_deref() != Some(self.name) {
            return Ok(false);
        }
        let version = file.attr("format_version").and_then(|value| value.read_scalar());
        let version = version.with_context(|| format!("{}: no format_version", path.display()))?;
        self.ensure_readable(path, version)?;
        Ok(true)
    }

    /// Opens a file that must be of this format.
    pub fn open(self, path: &Path) -> Result<File> {
        let file = open_hdf5(path)?;
        ensure!(
            self.describes(&file, path)?,
            "{} is not a plumetrace {} file",
            path.display(),
            self.name
        );
        Ok(file)
    }
}

/// As the kind of an HDF5 file, in any version.
impl Kind for Format {
    fn mismatch(&self, path: &Path) -> Option<String> {
        let Ok(file) = open_hdf5(path) else {
            return Some(format!("not a plumetrace {} file that can be opened", self.name));
        };
        let text = |name| read_text_attribute(&file, name).ok();
        match text("program_version").and(text("format")) {
            Some(format) if format == self.name => None,
            Some(other) => Some(format!("a plumetrace {other} file and not a {} file", self.name)),
            None => Some("another program's HDF5 file".to_owned()),
        }
    }
}

/// Opens anyone's HDF5 file for reading.
pub fn open_hdf5(path: &Path) -> Result<File> {
    fs::metadata(path).with_context(|| format!("cannot read {}", path.display()))?;
    let unlocked =
        || File::with_options().with_fapl(|access| access.file_locking(false)).open(path);
    let file =
        File::open(path).or_else(|error| if lacks_locks(path) { unlocked() } else { Err(error) });
    file.with_context(|| format!("cannot read {} as HDF5", path.display()))
}

/// Writes a whole HDF5 file or none. `fill` adds the datasets, and keeps no handle to them.
pub fn create_hdf5<T>(
    path: &Path,
    format: Format,
    provenance: &Provenance,
    fill: impl FnOnce(&File) -> Result<T>,
) -> Result<T> {
    write_atomically(path, &format, |temporary| {
        let file =
            create_unbuffered(temporary).map_err(|error| simplify_if_disk_full(error.into()))?;
        let filled = describe(&file, format, provenance).and_then(|()| fill(&file));
        let flushed = file.flush();
        if flushed.is_err() {
            // libhdf5 crashes after a close that fails, so the file stays open, but empty.
            std::mem::forget(file);
            let _ = fs::File::create(temporary);
        } else {
            file.close()?;
        }
        filled.and_then(|value| Ok(flushed.map(|()| value)?)).map_err(simplify_if_disk_full)
    })
}

/// With no buffer for their data, datasets fail when they are written and never when they close.
fn create_unbuffered(path: &Path) -> hdf5::Result<File> {
    File::with_options()
        .with_fapl(|access| access.sieve_buf_size(0).chunk_cache(0, 0, 1.0).file_locking(false))
        .with_fcpl(|creation| creation.obj_track_times(false))
        .create(path)
}

fn describe(file: &File, format: Format, provenance: &Provenance) -> Result<()> {
    write_text_attribute(file, "format", format.name)?;
    write_attribute(file, "format_version", &format.version)?;
    write_text_attribute(file, "program_version", &provenance.program_version)?;
    if let Some(commit) = &provenance.commit {
        write_text_attribute(file, "commit", commit)?;
    }
    write_text_attribute(file, "settings", &provenance.settings.to_string())?;
    write_text_attribute(file, "inputs", &serde_json::to_string(&provenance.inputs)?)
}

/// What made one of our files.
pub fn read_provenance(path: &Path) -> Result<Provenance> {
    let file = open_hdf5(path)?;
    let text = |name| read_text_attribute(&file, name);
    let read = || -> Result<_> {
        Ok(Provenance {
            program_version: text("program_version")?,
            commit: text("commit").ok(),
            settings: serde_json::from_str(&text("settings")?)?,
            inputs: serde_json::from_str(&text("inputs")?)?,
        })
    };
    read().with_context(|| format!("{} does not say what made it", path.display()))
}

/// libhdf5 buries the system's reason in a dump of its own state.
fn simplify_if_disk_full(error: anyhow::Error) -> anyhow::Error {
    let stack = error.downcast_ref().and_then(hdf5::Error::stack).unwrap_or_default();
    let is_cause =
        |code: &i32| stack.iter().any(|frame| frame.desc().contains(&format!("errno = {code},")));
    let code = [libc::ENOSPC, libc::EDQUOT, libc::EFBIG].into_iter().find(is_cause);
    code.map_or(error, |code| io::Error::from_raw_os_error(code).into())
}

pub(crate) fn write_attribute<T: H5Type>(place: &Location, name: &str, value: &T) -> Result<()> {
    Ok(place.new_attr::<T>().create(name)?.write_scalar(value)?)
}

pub(crate) fn write_text_attribute(place: &Location, name: &str, text: &str) -> Result<()> {
    write_attribute(place, name, &text.parse::<VarLenUnicode>()?)
}

pub fn read_text_attribute(place: &Location, name: &str) -> Result<String> {
    Ok(place.attr(name)?.read_scalar::<VarLenUnicode>()?.to_string())
}
