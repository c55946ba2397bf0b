//! The `statistics` stage: movies in, one file of their statistics out; and its tables.

use std::path::{Path, PathBuf};

use anyhow::Result;
use ndarray::Dimension;
use plumetrace_base::{geometry::AXIS_NAMES, monitor::Monitor, settings};
use plumetrace_io::{
    formats::{self, movie::MovieLayout},
    store::{
        Kind, ensure_writable, extension,
        table::{DataFrame, TableKind, data_frame, integers, numbers, write_table},
    },
};
use plumetrace_plume::{
    movie::Frames,
    statistics::{SPACE, Statistics, StatisticsSettings, VARIABLES, measure},
};
use serde::Serialize;
use serde_json::Value;

use crate::likelihood::{export_kind, no_such_array, places, provenance, write_array};

settings! {
    #[derive(Clone, Debug, Serialize)]
    pub struct Settings {
        /// Movies of one plume, each counted as further sources. A folder of numbered frames is a movie
        pub movies: Vec<PathBuf> => positional().required().value("MOVIE"),
        #[serde(flatten)]
        pub measured: StatisticsSettings,
        pub layout: MovieLayout => heading("Reading a movie"),
    }
}

#[derive(Debug, Serialize)]
pub struct Summary {
    /// The number of (source, frame) pairs.
    pub samples: usize,
    pub shape: Vec<usize>,
    pub source_cell: Vec<usize>,
    /// As a concentration.
    pub threshold: f64,
    pub max_lag: usize,
    /// Of the hits in all cells together, in frames.
    pub integral_time: f64,
    pub independent_frames: f64,
    pub probes: Vec<Vec<usize>>,
}

impl Summary {
    pub fn of(statistics: &Statistics) -> Self {
        let Statistics { shape, source_cell, threshold, frames, .. } = *statistics;
        Self {
            samples: frames,
            shape: shape.to_vec(),
            source_cell: shape.indices(source_cell).to_vec(),
            threshold,
            max_lag: statistics["lag"].len().saturating_sub(1),
            integral_time: statistics.integral_time(),
            independent_frames: statistics.independent_frames(),
            probes: statistics.probes.iter().map(|&cell| shape.indices(cell).to_vec()).collect(),
        }
    }
}

pub fn run(settings: &Settings, output: &Path, monitor: &Monitor) -> Result<Statistics> {
    let Settings { movies, measured, layout } = settings;
    measured.validate()?;
    let inputs = formats::movie::inputs(movies.iter().map(PathBuf::as_path), layout);
    ensure_writable(output, &formats::statistics::FORMAT, &inputs)?;
    let movies = formats::movie::open_all(movies, layout, monitor)?;
    let movies: Vec<&dyn Frames> = movies.iter().map(|movie| movie as _).collect();
    let statistics = measure(&movies, measured, monitor)?;
    formats::statistics::save(&statistics, output, &provenance(settings, &inputs)?)?;
    Ok(statistics)
}

/// A table has a row for each cell, or for each entry of `array`. A `.npy` file has that array.
pub(crate) fn export(input: &Path, array: Option<&str>, output: &Path) -> Result<()> {
    let (statistics, is_array) = (formats::statistics::load(input)?, extension(output) == "npy");
    let name = array.or(is_array.then_some("mean")).map(|name| name.trim_start_matches('/'));
    let variable = VARIABLES.into_iter().find(|variable| Some(variable.0) == name);
    let claim = |kind: &dyn Kind| ensure_writable(output, kind, [input]);
    let table = match (name, variable) {
        (Some(name), None) => {
            return no_such_array(
                &input.display().to_string(),
                name,
                VARIABLES.map(|own| own.0).into_iter(),
            );
        }
        (Some(name), _) if is_array => {
            claim(export_kind(output))?;
            return write_array(output, statistics[name].view());
        }
        (_, Some(variable)) => row_per_entry(&statistics, variable)?,
        (None, None) => row_per_cell(&statistics)?,
    };
    let columns = Vec::from_iter(table.get_column_names().into_iter().map(|name| name.as_str()));
    let kind = TableKind { rows: "a plume's statistics", columns: &columns };
    claim(&kind)?;
    write_table(output, &kind, &table, &Value::Null)
}

/// Times come in seconds too, and places in cm, where the movie has those units.
pub fn row_per_cell(statistics: &Statistics) -> Result<DataFrame> {
    let Statistics { shape, source_cell, units, .. } = *statistics;
    let mut columns = places(shape, source_cell);
    for (axis, side) in (0..shape.axes()).filter_map(|axis| Some((axis, units.cell_cm?))) {
        let offsets =
            shape.cells().map(|cell| (cell - source_cell).components()[axis] as f64 * side);
        columns.push(numbers(&format!("{}_cm", AXIS_NAMES[axis]), offsets));
    }
    for (name, _, unit) in VARIABLES.into_iter().filter(|variable| variable.1 == [SPACE]) {
        columns.push(numbers(name, statistics[name].iter().copied()));
        if let Some(seconds) = units.frame_seconds.filter(|_| unit == "frames") {
            columns.push(numbers(
                &format!("{name}_seconds"),
                statistics[name].iter().map(|t| t * seconds),
            ));
        }
    }
    data_frame(columns)
}

/// With a column for each of its dimensions. Those of space are offsets from the source, in cells.
fn row_per_entry(
    statistics: &Statistics,
    (name, own, _): (&str, &[&str], &str),
) -> Result<DataFrame> {
    let (array, space) = (&statistics[name], &AXIS_NAMES[..statistics.shape.axes()]);
    let dimensions =
        own.iter().flat_map(|name| if *name == SPACE { space } else { std::slice::from_ref(name) });
    let coordinate = |(axis, &dimension): (usize, &&str)| {
        let indices =
            ndarray::indices(array.raw_dim()).into_iter().map(|index| index.slice()[axis]);
        match (statistics.arrays.get(dimension), space.iter().position(|&other| other == dimension))
        {
            (Some(values), _) => numbers(dimension, indices.map(|index| values[[index]])),
            (_, Some(axis)) => {
                let source = statistics.source_cell.indices()[axis] as i64;
                integers(&format!("offset_{dimension}"), indices.map(|index| index as i64 - source))
            }
            _ => integers(dimension, indices.map(|index| index as i64)),
        }
    };
    let values = numbers(name, array.iter().copied());
    data_frame(dimensions.enumerate().map(coordinate).chain([values]))
}
