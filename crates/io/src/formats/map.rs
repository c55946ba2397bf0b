//! A searcher's model from a file: our tables, or someone's matrix of detection probabilities.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use ndarray::{ArrayD, ArrayViewD, Dimension};
use plumetrace_base::{
    delimited, ensure_usage,
    geometry::{Cell, Indices, Shape},
    monitor::Monitor,
    settings,
    settings::names::{AXES, SOURCE_CELL},
    usage::UsageError,
};
use plumetrace_plume::{
    likelihood::{DetectionMap, MapRequest, check_map},
    movie::{Axes, Direction, Framing, Placement},
};
use serde::{Deserialize, Serialize};

use super::{movie::MovieLayout, tables};
use crate::{FileType, Wanted, arrays::Array, store::read_text};

const MAX_BYTES: u64 = 64 << 20;
const MAX_CELLS: usize = 1 << 23;
const PROBABILITY: &str = "a probability from 0 to 1";

settings! {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(default, deny_unknown_fields)]
    pub struct MapLayout {
        /// The source's cell in a plain map, along x, y and z. With --source-pixel, its place in the window
        pub source_cell: Option<Indices> => value("I,J[,K]"),
        /// A plain map's axes: xy if its rows follow one another along x, or else yx
        pub axes: Option<String> => value("ORDER"),
        /// The source's place in a plain map, in the file's own order of axes
        #[serde(skip_serializing_if = "Option::is_none")]
        pub source_pixel: Option<Indices> => value("I,J[,K]"),
        /// The plain map's axis along which the wind blows [default: x]
        #[serde(skip_serializing_if = "Option::is_none")]
        pub wind_axis: Option<Direction> => hyphens(),
        /// A cell is the mean of B of the plain map's along each axis
        #[serde(skip_serializing_if = "Option::is_none")]
        pub bin: Option<usize> => value("B"),
        /// The window in cells, along and then across the wind [default: all that fits]
        #[serde(skip_serializing_if = "Option::is_none")]
        pub shape: Option<Shape> => value("NX,NY[,NZ]"),
    }
}

/// The flags of a movie, for a map that shares them.
impl From<&MovieLayout> for MapLayout {
    fn from(movie: &MovieLayout) -> Self {
        let MovieLayout { source_cell, source_pixel, wind_axis, bin, .. } = *movie;
        let shape = Indices::try_from(movie.shape.clone()).ok().map(Shape::from);
        Self { source_cell, axes: movie.axes.clone(), source_pixel, wind_axis, bin, shape }
    }
}

pub fn load(
    path: &Path,
    layout: &MapLayout,
    request: MapRequest,
    monitor: &Monitor,
) -> Result<DetectionMap> {
    let name = path.display().to_string();
    if is_tables(path)? {
        return tables::load_map(path, request, monitor);
    }
    from_array(&name, read_matrix(path)?.view(), layout, request.fitted, monitor)
}

pub fn is_tables(path: &Path) -> Result<bool> {
    let unreadable = || format!("cannot read {}", path.display());
    Ok(FileType::readable(path, Wanted::Model).with_context(unreadable)?.is_hdf5())
}

/// `stored` is a plain map as NumPy shows it. `name` is for messages.
pub fn from_array(
    name: &str,
    stored: ArrayViewD<f64>,
    layout: &MapLayout,
    fitted: bool,
    monitor: &Monitor,
) -> Result<DetectionMap> {
    let (hit, source_cell) = framed(name, stored, layout, monitor)?;
    DetectionMap::plain(&hit, source_cell, fitted).with_context(|| name.to_owned())
}

/// A plain map's own values as `[x, y, z]`, and its source's cell.
pub fn framed(
    name: &str,
    stored: ArrayViewD<f64>,
    layout: &MapLayout,
    monitor: &Monitor,
) -> Result<(ArrayD<f64>, Cell)> {
    let sides = stored.shape();
    ensure!(
        (1..=3).contains(&sides.len()),
        "{name} has the shape {sides:?}, but a map has 1 to 3 axes"
    );
    if let Some((index, value)) = stored.indexed_iter().find(|(_, value)| !is_probability(**value))
    {
        bail!("{name}: entry {:?} is {value}, not {PROBABILITY}", index.slice());
    }
    let highest = stored.indexed_iter().max_by(|a, b| a.1.total_cmp(b.1));
    let Some((peak, _)) = highest.filter(|&(_, &peak)| peak > 0.0) else {
        bail!("{name} holds no probability above zero");
    };
    let MapLayout { source_cell, source_pixel, wind_axis, bin, shape, .. } = *layout;
    let (Some(order), Some(_)) = (&layout.axes, source_cell.or(source_pixel)) else {
        bail!(UsageError(format!("{name} is {}", missing_flags_hint(sides, peak.slice()))));
    };
    // A movie searched with this map shares the flag, so its other axes may be named too.
    let letters = order.to_lowercase().replace(['s', 't', ','], "");
    let stored = match (letters.len(), sides) {
        (1, [1, _] | [_, 1]) => stored.to_shape(vec![stored.len()])?,
        _ => stored.view().into(),
    };
    let axes = Axes::parse(Some(&format!("t{letters}")), &[&[1], stored.shape()].concat(), false);
    let Ok(axes) = axes else {
        let choices = ["`x`", "`xy` or `yx`", "an order of `xyz`"][stored.ndim() - 1];
        bail!(UsageError(format!("the axes of {name} are {choices}, not `{order}`")));
    };
    let sides: Vec<usize> = axes.space.iter().map(|axis| stored.shape()[axis - 1]).collect();
    let placement = Placement { source_pixel, source_cell, wind_axis, bin, shape };
    let framing = Framing::new(&sides, &axes.named, placement)
        .map_err(|cause| UsageError(format!("{name}: {cause}")))?;
    let hit = framing.apply(stored.to_shape(sides)?.view());
    ensure_usage!(hit.iter().any(|&hit| hit > 0.0), "the window on {name} holds no hit");
    check_map(&hit, framing.source_cell, name, framing.wind_axis, monitor);
    Ok((hit, framing.source_cell))
}

fn missing_flags_hint(sides: &[usize], peak: &[usize]) -> String {
    let needs =
        format!("which needs both {AXES} and {SOURCE_CELL}. If the source is at its peak, give");
    match (sides, peak) {
        ([rows, columns], [row, column]) => format!(
            "a map of {rows} rows and {columns} columns, {needs} `{AXES} yx {SOURCE_CELL} \
             {column},{row}` for wind along a row, or `{AXES} xy {SOURCE_CELL} {row},{column}` \
             for wind down a column"
        ),
        _ => format!(
            "a map of {} cells, {needs} `{AXES} {} {SOURCE_CELL} {}` for wind along its first axis",
            Shape::new(sides),
            &"xyz"[..sides.len()],
            peak.iter().map(usize::to_string).collect::<Vec<_>>().join(",")
        ),
    }
}

/// A plain map in text, `.npy` or `.npz`, as NumPy would show it.
pub fn read_matrix(path: &Path) -> Result<ArrayD<f64>> {
    let (name, file_type) = (path.display(), FileType::of(path)?);
    if !file_type.is_numpy() {
        let matrix = delimited::matrix(&read_text(path, MAX_BYTES)?, PROBABILITY, is_probability);
        return Ok(matrix.with_context(|| name.to_string())?.into_dyn());
    }
    let read = || -> Result<_> {
        let (array, reversed) =
            if file_type == FileType::Npy { Array::npy(path)? } else { Array::npz(path, None)? };
        let cells: usize = array.shape.iter().product();
        ensure!((1..=MAX_CELLS).contains(&cells), "a map has from 1 to {MAX_CELLS} cells");
        let values = ArrayD::from_shape_vec(&array.shape[..], array.read_all()?)?;
        Ok(if reversed { values.reversed_axes() } else { values })
    };
    read().with_context(|| format!("cannot read {name}"))
}

fn is_probability(value: f64) -> bool {
    (0.0..=1.0).contains(&value)
}
