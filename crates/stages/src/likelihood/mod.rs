//! The `likelihood` stage: movies in, one tables file out for each threshold and lag.

mod export;

use std::path::{Path, PathBuf};

use anyhow::Result;
pub use export::{export, row_per_cell};
pub(crate) use export::{export_chances, export_kind, no_such_array, places, write_array};
use plumetrace_base::{monitor::Monitor, settings};
use plumetrace_io::{
    formats::{self, movie::MovieLayout},
    store::{Identity, Provenance, ensure_writable},
};
use plumetrace_plume::{
    likelihood::{Fit, Params, Tables, estimate_each},
    movie::{Frames, independent_frames},
};
use serde::Serialize;

settings! {
    #[derive(Clone, Debug, Serialize)]
    pub struct Settings {
        /// Movies of one plume, each counted as further sources. A folder of numbered frames is a movie
        pub movies: Vec<PathBuf> => positional().required().value("MOVIE"),
        #[serde(flatten)]
        pub params: Params,
        pub layout: MovieLayout => heading("Reading a movie"),
    }
}

#[derive(Debug, Serialize)]
pub struct Summary {
    /// The number of (source, frame) pairs.
    pub samples: usize,
    pub tables: Vec<TableSummary>,
}

#[derive(Debug, Serialize)]
pub struct TableSummary {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<PathBuf>,
    /// As a concentration.
    pub threshold: f64,
    pub lag: f64,
    /// Over the cells that have samples.
    pub mean_hit: f64,
    pub fit: Option<Fit>,
    pub fit_suits: Option<bool>,
    /// In counted frames.
    pub correlation_time: Option<f64>,
    /// What each source's counted frames are worth.
    pub independent_frames: Option<f64>,
    /// The counted frames that would give intervals, where there are none.
    pub frames_needed: Option<usize>,
    pub shape: Vec<usize>,
    pub source_cell: Vec<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub levels: Vec<f64>,
    /// In bits for each observation, for each order of history from 0.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub held_out_log_likelihood: Vec<f64>,
}

impl TableSummary {
    pub fn of(tables: &Tables) -> Self {
        let known = || tables.hit.value.iter().filter(|share| !share.is_nan());
        Self {
            path: None,
            threshold: tables.threshold(),
            lag: tables.lag,
            mean_hit: known().sum::<f64>() / known().count() as f64,
            fit: tables.fit,
            fit_suits: tables.fit.map(|_| tables.unsuited_fit().is_none()),
            correlation_time: tables.sampling.as_ref().map(|sampling| sampling.correlation_time),
            independent_frames: tables.sampling.as_ref().map(|sampling| {
                let frames = tables.counted.iter().map(|own| own.frames.len().div_ceil(own.stride));
                independent_frames(frames.sum(), sampling.correlation_time)
            }),
            frames_needed: tables.sampling.as_ref().and_then(|sampling| sampling.frames_needed()),
            shape: tables.shape.to_vec(),
            source_cell: tables.shape.indices(tables.source_cell).to_vec(),
            levels: if tables.thresholds.len() > 1 {
                tables.thresholds.clone()
            } else {
                Vec::new()
            },
            held_out_log_likelihood: tables.held_out.clone(),
        }
    }
}

pub fn run(settings: &Settings, output: &Path, monitor: &Monitor) -> Result<Summary> {
    let Settings { movies, params, layout } = settings;
    params.validate()?;
    let inputs = formats::movie::inputs(movies.iter().map(PathBuf::as_path), layout);
    let paths = paths(params, output);
    for path in &paths {
        ensure_writable(path, &formats::tables::FORMAT, &inputs)?;
    }
    let movies = formats::movie::open_all(movies, layout, monitor)?;
    let movies: Vec<&dyn Frames> = movies.iter().map(|movie| movie as _).collect();
    let provenance = provenance(settings, &inputs)?;
    let mut samples = 0;
    let tables = estimate_each(&movies, params, monitor, |place, tables| {
        formats::tables::save(&tables, &paths[place], &provenance)?;
        samples = tables.samples();
        Ok(TableSummary { path: Some(paths[place].clone()), ..TableSummary::of(&tables) })
    })?;
    Ok(Summary { samples, tables })
}

/// `output` itself if there is one table, or else `output` with the threshold and lag in its stem.
fn paths(params: &Params, output: &Path) -> Vec<PathBuf> {
    let named = |&(threshold, lag): &(f64, f64)| {
        let mut name = output.file_stem().unwrap_or_default().to_owned();
        name.push(format!("-threshold{threshold}-lag{lag}.h5"));
        output.with_file_name(name)
    };
    match &params.tables()[..] {
        [_] => vec![output.to_owned()],
        several => several.iter().map(named).collect(),
    }
}

/// Thousands of frames are not worth hashing, since the tables have the movie's fingerprint.
pub fn provenance(settings: &impl Serialize, inputs: &[PathBuf]) -> Result<Provenance> {
    const MOST_HASHED: usize = 16;
    if inputs.len() <= MOST_HASHED {
        return Provenance::new(settings, inputs);
    }
    let inputs = inputs.iter().map(|path| Identity::unhashed(path)).collect::<Result<_>>()?;
    Ok(Provenance { inputs, ..Provenance::new::<&Path>(settings, [])? })
}
