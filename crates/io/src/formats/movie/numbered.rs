//! The image files of a movie that is given as a folder, a pattern or a list.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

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

/// The files that a movie is read from, in the order of its frames.
pub fn files(path: &Path) -> Result<Vec<PathBuf>> {
    let pattern = path.to_string_lossy();
    let found: Vec<PathBuf> = if path.is_dir() {
        path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?
    } else if !path.exists() && pattern.contains(['*', '?', '[']) {
        glob::glob(&pattern)?.collect::<Result<_, _>>()?
    } else {
        return Ok(vec![path.to_owned()]);
    };
    let shown = |path: &PathBuf| is_image(path) && !name(path).starts_with('.');
    in_order(found.into_iter().filter(shown).collect())
}

pub(super) fn in_order(mut paths: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
    paths.sort_by(|a, b| natord::compare(&a.to_string_lossy(), &b.to_string_lossy()));
    let first = paths.first().context("there is no TIFF or PNG frame")?;
    let words = |path: &Path| name(path).replace(|c: char| c.is_ascii_digit(), "");
    if let Some(other) = paths.iter().find(|path| words(path) != words(first)) {
        bail!(
            "{} and {} are not numbered frames of one series: choose with a pattern such as 'frames/img_*.png'",
            first.display(),
            other.display()
        );
    }
    Ok(paths)
}

/// The one number in which the names differ, or nothing if they differ in several.
pub(super) fn steps(paths: &[PathBuf]) -> Result<Vec<f64>> {
    let numbers = |path: &PathBuf| -> Vec<f64> {
        name(path).split(|c: char| !c.is_ascii_digit()).flat_map(str::parse).collect()
    };
    let numbers: Vec<_> = paths.iter().map(numbers).collect();
    let varies = |&place: &usize| numbers.iter().any(|own| own.get(place) != numbers[0].get(place));
    let varying: Vec<usize> = (0..numbers[0].len()).filter(varies).collect();
    let (&[place], true) =
        (&varying[..], paths.iter().all(|path| path.parent() == paths[0].parent()))
    else {
        return Ok(Vec::new());
    };
    let steps: Vec<f64> = numbers.iter().flat_map(|own| own.get(place).copied()).collect();
    for (pair, paths) in steps.windows(2).zip(paths.windows(2)) {
        let (first, second) = (paths[0].display(), paths[1].display());
        ensure!(pair[0] < pair[1], "the numbers of {first} and {second} are not padded alike");
    }
    Ok(steps)
}

fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
