//! From a path and a layout to a movie.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ndarray::{ArrayD, Axis};
use plumetrace_base::{
    delimited,
    monitor::Monitor,
    settings::names::{BACKGROUND, RAW_SHAPE, RAW_TYPE, VELOCITY},
    usage::UsageError,
};
use plumetrace_plume::movie::{
    Axes, Background, Frames, History, Movie, Preparation, RawArray, Spacing, VelocityArray,
    WhichChannel,
};

use super::{
    arrays::{Numbers, Stored},
    datasets,
    images::{Images, first_part, is_stack},
    layout::{BackgroundChoice, MovieLayout},
    numbered,
};
use crate::{
    FileType, Wanted,
    arrays::{Array, Dimension, contents_hint, list_contents, list_npz},
    store::{open_hdf5, read_text},
};

const MOST_BACKGROUND_VALUES: usize = 1 << 27;
const MOST_BACKGROUND_TEXT_BYTES: u64 = 1 << 28;

/// `path` is a file, or a folder or pattern of images.
pub fn open(path: &Path, layout: &MovieLayout, monitor: &Monitor) -> Result<Movie> {
    let name = path.display().to_string();
    let movie = open_stored(path, layout, monitor).and_then(|stored| {
        let names = if layout.velocity.is_empty() { &stored.velocity } else { &layout.velocity };
        let components = names.iter().map(|name| component(path, name, layout, monitor));
        let velocity = components.collect::<Result<_>>()?;
        prepare(&name, stored, velocity, layout, monitor)
    });
    movie.with_context(|| format!("cannot read {name} as a movie"))
}

fn component(
    path: &Path,
    name: &str,
    layout: &MovieLayout,
    monitor: &Monitor,
) -> Result<VelocityArray> {
    ensure!(matches!(FileType::of(path), Ok(FileType::Hdf5 { .. } | FileType::Npz)), no_datasets());
    let layout = MovieLayout { dataset: Some(name.to_owned()), ..layout.clone() };
    let stored =
        open_stored(path, &layout, monitor).with_context(|| format!("{VELOCITY} {name}"))?;
    Ok((name.to_owned(), stored.array, stored.axes))
}

fn no_datasets() -> UsageError {
    UsageError(format!("{VELOCITY} names datasets, which only an HDF5, netCDF-4 or .npz file has"))
}

/// One movie for each path, unless they are single images or the parts of one recording, as a shell
/// lists them from a pattern.
pub fn open_all(paths: &[PathBuf], layout: &MovieLayout, monitor: &Monitor) -> Result<Vec<Movie>> {
    if paths.len() == 1
        || !paths.iter().all(|path| numbered::is_image(path))
        || (first_part(paths).is_none() && paths.iter().all(|path| is_stack(path)))
    {
        return paths.iter().map(|path| open(path, layout, monitor)).collect();
    }
    let name = format!("the frames from {}", paths[0].display());
    let stored = images(paths.to_vec(), layout, monitor);
    let movie = stored.and_then(|stored| prepare(&name, stored, Vec::new(), layout, monitor));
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

/// For an array that is in no file of its own, with its dimensions. The components of the local
/// wind may follow it. `name` is for messages.
pub fn from_arrays(
    name: &str,
    arrays: Vec<(impl RawArray + 'static, Vec<Dimension>)>,
    layout: &MovieLayout,
    monitor: &Monitor,
) -> Result<Movie> {
    let described =
        |(array, dimensions): (_, Vec<_>)| Stored::new(array, layout).described_by(&dimensions);
    let mut all =
        arrays.into_iter().map(described).collect::<Result<Vec<_>>>().context(name.to_owned())?;
    let velocity = (1..).zip(all.split_off(1));
    let velocity =
        velocity.map(|(number, one)| (format!("component {number}"), one.array, one.axes));
    prepare(name, all.remove(0), velocity.collect(), layout, monitor)
}

/// The same data with another layout. The axes are settled, and a background is not read twice.
pub fn reopen(movie: &Movie, layout: &MovieLayout, monitor: &Monitor) -> Result<Movie> {
    let old = movie.preparation().clone();
    let kept = old.background.filter(|_| layout.background.is_some());
    let new = preparation(
        &if kept.is_some() { layout.without_background() } else { layout.clone() },
        monitor,
    )?;
    let preparation = Preparation {
        axes: old.axes,
        channel: old.channel,
        stored_source: old.stored_source,
        history: old.history,
        background: kept.or(new.background),
        layout: serde_json::to_value(layout)?,
        ..new
    };
    movie.prepared(preparation, monitor).with_context(|| format!("cannot prepare {}", movie.name()))
}

/// Reads the background, if that is a file.
fn preparation(layout: &MovieLayout, monitor: &Monitor) -> Result<Preparation> {
    let background = |choice: &BackgroundChoice| -> Result<Background> {
        Ok(match choice {
            &BackgroundChoice::Level(level) => Background::Level(level),
            &BackgroundChoice::Percentile(percent) => Background::Percentile(percent),
            BackgroundChoice::File(path) => Background::Image(read_background(path, layout.channel, monitor).with_context(|| {
                format!(
                    "cannot read the background {} ({BACKGROUND} takes a number, an image, or a percentile such as p5)",
                    path.display()
                )
            })?),
        })
    };
    Ok(Preparation {
        axes: layout.axes.clone(),
        channel: layout.channel,
        invert: layout.invert,
        placement: layout.placement()?,
        stored_source: None,
        background: layout.background.as_ref().map(background).transpose()?,
        pixel_cm: layout.pixel_size,
        frame_seconds: layout.frame_time,
        history: History::default(),
        layout: serde_json::to_value(layout)?,
    })
}

fn prepare(
    name: &str,
    stored: Stored,
    velocity: Vec<VelocityArray>,
    layout: &MovieLayout,
    monitor: &Monitor,
) -> Result<Movie> {
    ensure!(layout.velocity.is_empty() || !velocity.is_empty(), no_datasets());
    let Stored { array, axes, channel, source_cell: stored_source, history, warning, .. } = stored;
    let warnings = warning.into_iter().chain(Spacing::of(&history.steps).warning());
    let preparation =
        Preparation { axes, channel, stored_source, history, ..preparation(layout, monitor)? };
    let movie = Movie::new(name, array, &preparation, monitor)?;
    warnings.for_each(|warning| monitor.warn(format!("{name}: {warning}")));
    if velocity.is_empty() { Ok(movie) } else { movie.with_velocity(velocity) }
}

pub fn open_stored(path: &Path, layout: &MovieLayout, monitor: &Monitor) -> Result<Stored> {
    // Raw numbers may begin like anything.
    let is_raw = !layout.raw_shape.is_empty();
    let file_type =
        if is_raw { FileType::of(path)? } else { numbered::type_of(path, Wanted::Movie)? };
    let array = match file_type {
        FileType::Hdf5 { .. } => return datasets::open(path, layout),
        image if image.is_image() && !is_raw => {
            return images(numbered::files(path)?, layout, monitor);
        }
        FileType::Npy => Array::npy(path)?,
        FileType::Npz => {
            let only = || datasets::only_movie(list_npz(path)?, layout);
            Array::npz(path, Some(&layout.dataset.clone().map_or_else(only, Ok)?))?
        }
        _ => (open_raw(path, layout)?, false),
    };
    Ok(Stored::new(Numbers::new(array)?, layout))
}

fn images(paths: Vec<PathBuf>, layout: &MovieLayout, monitor: &Monitor) -> Result<Stored> {
    let has_planes = layout.axes.as_ref().is_some_and(|axes| axes.contains(['z', 'Z']));
    let mut images = Images::open(paths, layout.channel, has_planes, monitor)?;
    let usual = if images.shape().len() == 4 { "zyx" } else { "yx" };
    let axes = Some(Axes::with_time_first(layout.axes.as_deref().unwrap_or(usual)));
    let history = History { steps: std::mem::take(&mut images.steps).into(), ..History::default() };
    Ok(Stored { axes, channel: None, history, ..Stored::new(images, layout) })
}

fn open_raw(path: &Path, layout: &MovieLayout) -> Result<Array> {
    ensure!(
        !layout.raw_shape.is_empty(),
        "it is not HDF5, .npy, .npz, TIFF, PNG or GIF; for raw binary, give {RAW_SHAPE} and {RAW_TYPE}"
    );
    let scalar = layout
        .raw_type
        .as_deref()
        .context(format!("raw binary needs {RAW_TYPE}, such as float32"))?;
    let scalar = scalar.parse().map_err(UsageError)?;
    Array::raw(path, layout.raw_offset.unwrap_or(0), &layout.raw_shape, scalar)
}

/// An array as NumPy shows it. A stack of images gives its mean.
fn read_background(path: &Path, channel: Option<usize>, monitor: &Monitor) -> Result<ArrayD<f64>> {
    let array = match numbered::type_of(path, Wanted::Any)? {
        image if image.is_image() => {
            let read = |channel| {
                read_whole(&Images::open(numbered::files(path)?, channel, false, monitor)?)
            };
            // A grey image serves a movie in colour too.
            let frames = read(None).or_else(|error| match error.is::<WhichChannel>() {
                true => read(channel),
                false => Err(error),
            });
            return frames?.mean_axis(Axis(0)).context("it is empty");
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
