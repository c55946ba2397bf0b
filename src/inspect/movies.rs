//! Describing a movie, and suggesting the flags that prepare it.

use std::path::Path;

use anyhow::{Result, ensure};
use plumetrace_base::{
    geometry::{AXIS_NAMES, Cell, Move, Shape},
    monitor::Monitor,
};
use plumetrace_io::formats::{
    self,
    movie::{BackgroundChoice, MovieLayout},
};
use plumetrace_plume::{
    likelihood::bin_for_solving,
    movie::{
        Axes, Direction, Frames, Movie, Preparation, correlation_time, independent_frames,
        visit_sample,
    },
};
use plumetrace_report::MeanImage;
use plumetrace_search::episodes::frames_for_interval;

use super::{cell_statistics::CellStatistics, description::Description};

/// A search is about as long as the window, and an interval needs a movie of many searches.
const FRAMES_PER_CELL: usize = 16;
/// Along the longest axis. A short movie is no reason for fewer.
const FEWEST_CELLS: usize = 30;
pub(super) const THRESHOLD_FLAGS: &str = "--relative-threshold 1 -o tables.h5";
/// The fifth percentile of Gaussian noise lies this many deviations below its mean.
const FIFTH_PERCENTILE: f64 = 1.645;

/// A movie whose source is known.
pub(super) fn placed(
    kind: &str,
    path: &Path,
    layout: &MovieLayout,
    movie: &Movie,
    monitor: &Monitor,
) -> Result<Description> {
    let description = Description::new(kind)
        .fact("sources", movie.sources())
        .fact("frames", movie.frames())
        .fact("shape", movie.shape().to_vec())
        .fact("source_cell", movie.shape().indices(movie.source_cell()).to_vec())
        .read_by("likelihood", path, &format!("{} {THRESHOLD_FLAGS}", layout.typed()));
    with_length_needed(description, movie, None, monitor)
}

/// Adds how long a movie of this plume must be. Without a `threshold`, a hit is the mean of the
/// values above zero.
fn with_length_needed(
    description: Description,
    movie: &Movie,
    threshold: Option<f64>,
    monitor: &Monitor,
) -> Result<Description> {
    const FRAMES_SAMPLED: usize = 64;
    let (mut sum, mut count) = (0.0, 0.0);
    if threshold.is_none() {
        visit_sample(movie, FRAMES_SAMPLED, monitor, |values| {
            for &value in values.iter().filter(|value| **value > 0.0 && value.is_finite()) {
                (sum, count) = (sum + f64::from(value), count + 1.0);
            }
        })?;
    }
    let time = correlation_time(movie, threshold.unwrap_or(sum / count), monitor)?;
    // Half of the frames go to the tables.
    let needed = 2 * frames_for_interval(movie.shape()[0] as f64, time).div_ceil(movie.sources());
    let worth = independent_frames(movie.frames(), time).round();
    Ok(description
        .fact("correlation_time", (10.0 * time).round() / 10.0)
        .fact("independent_frames", worth as usize)
        .fact("frames_needed", needed)
        .note(format!(
            "Its {} frames are worth about {worth} independent ones. Searches of as many moves as the window is long need about {needed} frames for an interval, half of them for the tables.",
            movie.frames()
        )))
}

/// Draws the window that a movie's flags give.
pub(super) fn draw_window(movie: &Movie, image: &Path, monitor: &Monitor) -> Result<()> {
    let (values, source) = (&CellStatistics::of(movie, monitor)?.mean, Some(movie.source_cell()));
    MeanImage { values, unit: "cells", source, wind: Some(Move::PlusX) }.save(image)
}

/// Adds what the mean image suggests to the description of a movie whose source is not known.
pub(super) fn suggest(
    mut description: Description,
    path: &Path,
    layout: &MovieLayout,
    image: Option<&Path>,
    monitor: &Monitor,
) -> Result<Description> {
    let name = path.display().to_string();
    let stored = formats::movie::open_stored(path, layout, monitor)?;
    let (mut shape, reversed) = (stored.array.shape().to_vec(), stored.array.is_reversed());
    if reversed {
        shape.reverse();
    }
    let order = match (stored.axes, &shape[..]) {
        (Some(order), _) => order,
        (None, &[a, b, c]) => {
            let order = if c > 2 * a.max(b) { "xyt" } else { "tyx" };
            description = description.note(format!(
                "The suggestion takes the axes of {shape:?} for {order}. If time is another, give `inspect` the --axes."
            ));
            order.to_owned()
        }
        (None, _) => Axes::parse(None, &shape, false).map(|_| String::new())?,
    };
    let axes = Axes::parse(Some(&order), &shape, false)?;
    let stored_source = vec![0; axes.named.len()].try_into().ok();
    let (channel, mut invert) = (stored.channel, layout.invert);
    let preparation = Preparation {
        axes: Some(order.clone()),
        channel,
        invert,
        stored_source,
        ..Default::default()
    };
    let movie = Movie::new(&name, stored.array, &preparation, monitor)?;
    let mut statistics = CellStatistics::of(&movie, monitor)?;
    if !invert && statistics.is_dark_on_light() {
        invert = true;
        let inverted = movie.prepared(Preparation { invert, ..preparation }, monitor)?;
        statistics = CellStatistics::of(&inverted, monitor)?;
        description =
            description.note("The plume is darker than its ground, so it is read with --invert.");
    }
    let (source, wind) = statistics.source_and_wind().unzip();
    if let Some(image) = image {
        MeanImage { values: &statistics.mean, unit: "pixels", source, wind: wind.flatten() }
            .save(image)?;
    }
    description = description.fact("frames", movie.frames());
    let (Some(source), Some(Some(wind))) = (source, wind) else {
        return Ok(description.note("The mean image shows no plume with a clear direction."));
    };
    let (bin, wind_axis) = (
        bin_at(movie.shape(), source, movie.frames()),
        Direction::along(wind.axis(), wind.is_forward()),
    );
    let mut pixel = vec![0; axes.named.len()];
    axes.named.iter().zip(source.indices()).for_each(|(&axis, index)| pixel[axis] = index);
    let suggested = MovieLayout {
        axes: Some(order),
        invert,
        source_pixel: pixel.clone().try_into().ok(),
        wind_axis: Some(wind_axis),
        bin: (bin > 1).then_some(bin),
        ..layout.clone()
    };
    let pixels = bin.pow(movie.shape().axes() as u32);
    let threshold = threshold_above_background(&statistics, pixels, layout)?;
    let rest = threshold.map_or(THRESHOLD_FLAGS.into(), |threshold| {
        format!("--background p5 --threshold {threshold} -o tables.h5")
    });
    let background =
        threshold.map(|_| BackgroundChoice::Percentile(5.0)).or(layout.background.clone());
    let window = formats::movie::open(
        path,
        &MovieLayout { background, ..suggested.clone() },
        &monitor.relaying(|_| None),
    )?;
    description = with_length_needed(description, &window, threshold, monitor)?;
    description = description.read_by("likelihood", path, &format!("{} {rest}", suggested.typed()));
    description.commands.rotate_right(1);
    let place = AXIS_NAMES
        .iter()
        .zip(&*movie.shape().indices(source))
        .map(|(name, at)| format!("{name} = {at}"))
        .collect::<Vec<_>>();
    Ok(description.fact("suggested_source_pixel", pixel).fact("suggested_wind_axis", wind_axis.name()).note(format!(
        "The plume begins at {}, and lies toward {} from there. The first command takes those for the source and the wind{}.",
        place.join(", "),
        wind.name(),
        if image.is_some() { "" } else { "; check them with --mean-image mean.png" }
    )))
}

/// An odd bin, so that the source is at its cell's centre, and one that fits around the source.
fn bin_at(shape: Shape, source: Cell, frames: usize) -> usize {
    let (low, high) = (shape.indices(source), shape.indices(shape.opposite(source)));
    let room = low.iter().chain(&*high).min().copied().unwrap_or(0);
    let cells = (frames / FRAMES_PER_CELL).max(FEWEST_CELLS);
    let for_intervals = (shape.iter().max().unwrap_or(&1) / cells).saturating_sub(1);
    (bin_for_solving(shape).unwrap_or(1).max(for_intervals) | 1).min(2 * room + 1)
}

/// A threshold clear of the noise in the mean of that many `pixels`, if there is a background.
fn threshold_above_background(
    statistics: &CellStatistics,
    pixels: usize,
    layout: &MovieLayout,
) -> Result<Option<f64>> {
    let (noise, background) = (statistics.noise(), statistics.background());
    ensure!(!background.is_nan(), "the movie holds no number");
    if layout.background.is_some() || (noise == 0.0 && background == 0.0) {
        return Ok(None);
    }
    let clear = (6.0 * noise / (pixels as f64).sqrt()).max(0.2 * statistics.peak_deviation());
    let threshold: f64 = format!("{:.1e}", FIFTH_PERCENTILE * noise + clear).parse()?;
    Ok(Some(threshold).filter(|&threshold| threshold > 0.0))
}
