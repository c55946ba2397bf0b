//! The image files of a movie that is given as a folder, a pattern or a list.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::{FileType, Wanted};

pub(super) fn is_image(path: &Path) -> bool {
    FileType::by_name(path).is_image()
}

/// The type of the file, or of the first frame in a folder or pattern.
pub(super) fn type_of(path: &Path, wanted: Wanted) -> Result<FileType> {
    match path.exists().then(|| FileType::readable(path, wanted)).transpose()? {
        None | Some(FileType::Folder) => FileType::readable(&files(path)?[0], wanted),
        Some(file_type) => Ok(file_type),
    }
}

/// Whether `path` is an image or a stack, or a folder or pattern of such.
pub fn is_image_series(path: &Path) -> bool {
    type_of(path, Wanted::Movie).is_ok_and(FileType::is_image)
}

/// The files that a movie is read from, in the natural order of their names.
pub fn files(path: &Path) -> Result<Vec<PathBuf>> {
    let pattern = path.to_string_lossy();
    let mut found: Vec<PathBuf> = if path.is_dir() {
        path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?
    } else if !path.exists() && pattern.contains(['*', '?', '[']) {
        glob::glob(&pattern)?.collect::<Result<_, _>>()?
    } else {
        return Ok(vec![path.to_owned()]);
    };
    found.retain(|path| !path.file_name().unwrap_or_default().as_encoded_bytes().starts_with(b"."));
    found.sort_by(|a, b| natord::compare(&a.to_string_lossy(), &b.to_string_lossy()));
    if !found.iter().any(|path| is_image(path)) {
        // Frames of another format get that format's advice.
        found
            .iter()
            .take(1)
            .try_for_each(|path| FileType::readable(path, Wanted::Movie).map(drop))?;
    }
    found.retain(|path| is_image(path));
    ensure!(!found.is_empty(), "there is no TIFF, PNG or GIF frame");
    Ok(found)
}
