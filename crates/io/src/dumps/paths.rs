//! The files that a user's paths stand for, and their order.

use std::{
    cmp::Ordering,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};

use crate::{FileType, Wanted};

/// The paths, with each pattern or folder replaced by its files in natural order.
pub fn list_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        let start = files.len();
        match path.to_str().filter(|name| name.contains(['*', '?', '[']) && !path.exists()) {
            None => add_files(path, &mut files)?,
            Some(pattern) => {
                let found = glob::glob(pattern)
                    .with_context(|| format!("`{pattern}` is no pattern of files"))?;
                found.into_iter().try_for_each(|path| add_files(&path?, &mut files))?;
                ensure!(files.len() > start, "no file fits {pattern}");
            }
        }
        ensure!(files.len() > start, "the folder {} holds no files", path.display());
        files[start..].sort_by(|a, b| natural_order(a, b));
    }
    Ok(files)
}

/// Of the folders within a folder, only partitions such as `time=3` are entered.
fn add_files(path: &Path, files: &mut Vec<PathBuf>) -> Result<()> {
    if !path.is_dir() {
        files.push(path.to_owned());
        return Ok(());
    }
    let failed = || format!("cannot read {}", path.display());
    FileType::readable(path, Wanted::Particles).with_context(failed)?;
    for entry in path.read_dir().with_context(failed)? {
        let entry = entry.with_context(failed)?;
        let name = entry.file_name().to_string_lossy().into_owned();
        // Spark and Dask leave `_SUCCESS`, `_metadata` and checksums beside the data.
        if !name.starts_with(['.', '_']) && (name.contains('=') || !entry.path().is_dir()) {
            add_files(&entry.path(), files)?;
        }
    }
    Ok(())
}

pub(crate) fn natural_order(a: &Path, b: &Path) -> Ordering {
    // Zeros in front would make `natord` compare a number digit by digit.
    let unpadded = |path: &Path| {
        let name = path.as_os_str().as_encoded_bytes();
        let words = name.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()).map(|word| {
            let zeros = word[..word.len() - 1].iter().take_while(|&&byte| byte == b'0').count();
            String::from_utf8_lossy(&word[zeros..])
        });
        words.collect::<String>()
    };
    natord::compare(&unpadded(a), &unpadded(b)).then_with(|| a.cmp(b))
}
