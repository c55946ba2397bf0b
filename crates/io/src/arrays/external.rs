//! Checking a dataset that is stored in raw files, past whose ends libhdf5 reads zeros in silence.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use hdf5::Dataset;

pub(super) fn ensure_whole(dataset: &Dataset) -> Result<()> {
    let mut left = dataset.size().saturating_mul(dataset.dtype()?.size());
    let holder = dataset.filename();
    let folder = Path::new(&holder).parent().unwrap_or(Path::new(".")).to_string_lossy();
    let prefix = std::env::var("HDF5_EXTFILE_PREFIX").unwrap_or_default();
    let prefix = prefix.replace("${ORIGIN}", if folder.is_empty() { "." } else { &folder });
    for part in dataset.dcpl()?.external() {
        // No size means no limit.
        let bytes = if part.size == 0 { left } else { part.size.min(left) };
        if bytes > 0 {
            let path = Path::new(&prefix).join(&part.name);
            let stored = || format!("its values are stored in {}", path.display());
            let (found, needed) =
                (path.metadata().with_context(stored)?.len(), part.offset + bytes);
            ensure!(found >= needed as u64, "{}, which has {found} of {needed} bytes", stored());
        }
        left -= bytes;
    }
    Ok(())
}
