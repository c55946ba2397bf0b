//! From a path and a layout to a movie.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ndarray::{ArrayD, Axis};
use plumetrace_base::{
    delimited,
    monitor::Monitor,
    settings::names::{BACKGROUND, RAW_SHAPE, RAW_TYPE},
    usage::UsageError,
};
use plumetrace_plume::movie::{
    Axes, Background, Frames, History, Movie, Preparation, RawArray, Spacing,
};

use super::{
    arrays::{Numbers, Stored},
    datasets,
    images::{Images, page_count},
    layout::{BackgroundChoice, MovieLayout},
    numbered,
};
use crate::{
    FileType, Wanted,
    arrays::{Array, contents_hint, list_contents, list_npz},
    store::{open_hdf5, read_text},
};

const MOST_BACKGROUND_VALUES: usize = 1 << 27;
const MOST_BACKGROUND_TEXT_BYTES: u64 = 1 << 28;

/// `path` is a file, or a folder or pattern of images.
pub fn open(path: &Path, layout: &MovieLayout, monitor: &Monitor) -> Result<Movie> {
    let name = path.display().to_string();
    let movie =
        open_stored(path, layout).and_then(|stored| prepare(&name, stored, layout, monitor));
    movie.with_context(|| format!("cannot read {name} as a movie"))
}

/// One movie for each path, unless they are single images, as a shell lists them from a pattern.
pub fn open_all(paths: &[PathBuf], layout: &MovieLayout, monitor: &Monitor) -> Result<Vec<Movie>> {
    let is_frame = |path: &PathBuf| numbered::is_image(path) && matches!(page_count(path), Ok(1));
    if paths.len() == 1
        || !paths.iter().all(|path| numbered::is_image(path))
        || !paths.iter().any(is_frame)
    {
        return paths.iter().map(|path| open(path, layout, monitor)).collect();
    }
    let name = format!("the frames from {}", paths[0].display());
    let stored = numbered::in_order(paths.to_vec()).and_then(|paths| images(paths, layout));
    let movie = stored.and_then(|stored| prepare(&name, stored, layout, monitor));
    Ok(vec![movie.with_context(|| format!("cannot read {name} as a movie"))?])
}

/// Every file that these movies are read from, the background's too. Opening a path says best what
/// is wrong with it, so that is no error here.
pub fn inputs<'a>(
    paths: impl IntoIterator<Item = &'a Path>,
    layout: &'a MovieLayout,
) -> Vec<PathBuf> {
    let paths = paths.into_iter().chain(layout.background_file());
    paths.flat_map(|path| numbered::files(path).unwrap_or_default()).collect()
}

/// For an array that is in no file of its own. `name` is for messages.
pub fn from_array(
    name: &str,
    array: Box<dyn RawArray>,
    layout: &MovieLayout,
    monitor: &Monitor,
) -> Result<Movie> {
    Movie::new(name, array, &preparation(layout)?, monitor)
}

/// The same data with another layout. The axes are settled, and a background is not read twice.
pub fn reopen(movie: &Movie, layout: &MovieLayout, monitor: &Monitor) -> Result<Movie> {
    let old = movie.preparation().clone();
    let kept = old.background.filter(|_| layout.background.is_some());
    let new =
        preparation(&if kept.is_some() { layout.without_background() } else { layout.clone() })?;
    let preparation = Preparation {
        axes: old.axes,
        stored_source: old.stored_source,
        history: old.history,
        background: kept.or(new.background),
        layout: serde_json::to_value(layout)?,
        ..new
    };
    movie.prepared(preparation, monitor).with_context(|| format!("cannot prepare {}", movie.name()))
}

/// Reads the background, if that is a file.
fn preparation(layout: &MovieLayout) -> Result<Preparation> {
    let background = |choice: &BackgroundChoice| -> Result<Background> {
        Ok(match choice {
            &BackgroundChoice::Level(level) => Background::Level(level),
            &BackgroundChoice::Percentile(percent) => Background::Percentile(percent),
            BackgroundChoice::File(path) => Background::Image(read_background(path).with_context(|| {
                format!(
                    "cannot read the background {} ({BACKGROUND} takes a number, an image, or a percentile such as p5)",
                    path.display()
                )
            })?),
        })
    };
    Ok(Preparation {
        axes: layout.axes.clone(),
        placement: layout.placement()?,
        stored_source: None,
        background: layout.background.as_ref().map(background).transpose()?,
        pixel_cm: layout.pixel_size,
        frame_seconds: layout.frame_time,
        history: History::default(),
        layout: serde_json::to_value(layout)?,
    })
}

fn prepare(name: &str, stored: Stored, layout: &MovieLayout, monitor: &Monitor) -> Result<Movie> {
    let Stored { array, axes, source_cell: stored_source, steps, history } = stored;
    let movie = Movie::new(
        name,
        array,
        &Preparation { axes, stored_source, history, ..preparation(layout)? },
        monitor,
    )?;
    if let Some(warning) = Spacing::of(&steps).warning() {
        monitor.warn(format!("{name}: {warning}"));
    }
    Ok(movie)
}

pub fn open_stored(path: &Path, layout: &MovieLayout) -> Result<Stored> {
    // Raw numbers may begin like anything.
    let is_raw = !layout.raw_shape.is_empty();
    let file_type =
        if is_raw { FileType::of(path)? } else { numbered::type_of(path, Wanted::Movie)? };
    let array = match file_type {
        FileType::Hdf5 { .. } => return datasets::open(path, layout),
        FileType::Tiff | FileType::Png if !is_raw => return images(numbered::files(path)?, layout),
        FileType::Npy => Array::npy(path)?,
        FileType::Npz => {
            let only = || datasets::only_movie(&list_npz(path)?, layout.axes.as_deref());
            Array::npz(path, Some(&layout.dataset.clone().map_or_else(only, Ok)?))?
        }
        _ => (open_raw(path, layout)?, false),
    };
    Ok(Stored::new(Numbers::new(array)?, layout.axes.clone()))
}

fn images(paths: Vec<PathBuf>, layout: &MovieLayout) -> Result<Stored> {
    let (steps, images) = (numbered::steps(&paths)?, Images::open(paths)?);
    let steps = if steps.len() == images.shape()[0] { steps } else { Vec::new() };
    let axes = Axes::with_time_first(layout.axes.as_deref().unwrap_or("yx"));
    Ok(Stored { steps, ..Stored::new(images, Some(axes)) })
}

fn open_raw(path: &Path, layout: &MovieLayout) -> Result<Array> {
    ensure!(
        !layout.raw_shape.is_empty(),
        "it is not HDF5, .npy, .npz, TIFF or PNG; for raw binary, give {RAW_SHAPE} and {RAW_TYPE}"
    );
    let scalar = layout
        .raw_type
        .as_deref()
        .context(format!("raw binary needs {RAW_TYPE}, such as float32"))?;
    let scalar = scalar.parse().map_err(UsageError)?;
    Array::raw(path, layout.raw_offset.unwrap_or(0), &layout.raw_shape, scalar)
}

/// An array as NumPy shows it. A stack of images gives its mean.
fn read_background(path: &Path) -> Result<ArrayD<f64>> {
    let array = match numbered::type_of(path, Wanted::Any)? {
        FileType::Tiff | FileType::Png => {
            let images = Images::open(numbered::files(path)?)?;
            return read_whole(&images)?.mean_axis(Axis(0)).context("it is empty");
        }
        FileType::Hdf5 { .. } => {
            let file = open_hdf5(path)?;
            let entries = list_contents(&file)?;
            let named =
                entries.iter().find(|entry| entries.len() == 1 || entry.path == "/background");
            let entry = named.with_context(|| {
                format!(
                    "it must hold one dataset, or one named background; {}",
                    contents_hint(&entries)
                )
            })?;
            (Array::in_group(&file, &entry.path)?, false)
        }
        FileType::Npy => Array::npy(path)?,
        FileType::Npz => Array::npz(path, None)?,
        _ => {
            let text = read_text(path, MOST_BACKGROUND_TEXT_BYTES)?;
            return Ok(
                delimited::matrix(&text, "a number", |value| !value.is_infinite())?.into_dyn()
            );
        }
    };
    read_whole(&Numbers::new(array)?)
}

fn read_whole(array: &dyn RawArray) -> Result<ArrayD<f64>> {
    let size = array.shape().iter().fold(1, |size, &side| side.saturating_mul(size));
    ensure!(
        (1..=MOST_BACKGROUND_VALUES).contains(&size) && !array.shape().is_empty(),
        "it must be an array of 1 to {MOST_BACKGROUND_VALUES} values"
    );
    let mut values = vec![0.0; size];
    array.read(&array.shape().iter().map(|&side| 0..side).collect::<Vec<_>>(), &mut values)?;
    let values = ArrayD::from_shape_vec(array.shape(), values)?.mapv(f64::from);
    Ok(if array.is_reversed() { values.reversed_axes() } else { values })
}
