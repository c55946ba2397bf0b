//! Locks between processes, where the file system has them. NFS and Cray DVS may not.

use std::{
    fs::{self, File, Metadata, TryLockError},
    io,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

/// The system frees it when its process ends, however that happens.
pub struct Lock {
    path: PathBuf,
    _file: File,
}

impl Lock {
    /// `None` while another process holds it. Where there are no locks, anyone gets one.
    pub fn try_take(path: &Path) -> Result<Option<Self>> {
        let failed = || format!("cannot write {}", path.display());
        loop {
            let file = File::create(path).with_context(failed)?;
            let locked = file.try_lock();
            if matches!(locked, Err(TryLockError::WouldBlock)) {
                return Ok(None);
            }
            // Its last holder may have removed the file between our opening and locking it.
            let inode = |metadata: io::Result<Metadata>| metadata.map(|found| found.ino()).ok();
            if locked.is_err() || inode(file.metadata()) == inode(path.metadata()) {
                return Ok(Some(Self { path: path.to_owned(), _file: file }));
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

pub(super) fn lacks_locks(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::Error(_))))
}
