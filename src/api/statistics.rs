//! A plume's statistics.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use ndarray::ArrayD;
use plumetrace_base::{ensure_usage, monitor::Monitor};
use plumetrace_io::{
    formats,
    store::{Provenance, read_provenance},
};
use plumetrace_plume::{movie::Frames, statistics::measure};
use plumetrace_stages::statistics as stage;
use polars::prelude::DataFrame;
use serde_json::Value;

use super::{
    call::{json, opaque_debug, public},
    movie::Movie,
    settings::Settings,
};
use crate::error::Error;

/// A plume's moments, whiffs and blanks, correlations and profiles.
#[derive(Clone)]
pub struct Statistics {
    pub(super) statistics: Arc<plumetrace_plume::statistics::Statistics>,
    provenance: Arc<Provenance>,
}
opaque_debug!(Statistics);

/// Measures movies of one plume.
///
/// ```
/// use plumetrace::{Monitor, Movie, Settings, ndarray::Array2, statistics};
///
/// let monitor = Monitor::silent();
/// let pulses = Array2::from_shape_fn((101, 8), |(t, _)| f32::from(t % 10 < 3));
/// let layout = Settings::new().set("axes", "tx").set("source_cell", [1]);
/// let movie = Movie::from_array(pulses, &layout, &monitor)?;
/// let found = statistics(&[movie], &Settings::new().set("threshold", 0.5), &monitor)?;
/// assert_eq!(found.array("mean_whiff").unwrap()[[4]], 3.0);
/// # Ok::<(), plumetrace::Error>(())
/// ```
pub fn statistics(
    movies: &[Movie],
    settings: &Settings,
    monitor: &Monitor,
) -> Result<Statistics, Error> {
    public(|| {
        ensure_usage!(!movies.is_empty(), "give at least one movie");
        let settings = stage::Settings {
            movies: movies.iter().map(|movie| movie.frames.name().into()).collect(),
            measured: settings.read(&[])?,
            layout: movies[0].layout.clone(),
        };
        let frames: Vec<&dyn Frames> = movies.iter().map(|movie| &*movie.frames as _).collect();
        let statistics = Arc::new(measure(&frames, &settings.measured, monitor)?);
        Ok(Statistics { statistics, provenance: Arc::new(Movie::provenance(movies, &settings)?) })
    })
}

impl Statistics {
    /// Reads a file of the `statistics` command.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        public(|| {
            let statistics = Arc::new(formats::statistics::load(path.as_ref())?);
            Ok(Self { statistics, provenance: Arc::new(read_provenance(path.as_ref())?) })
        })
    }

    /// Writes such a file.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        public(|| formats::statistics::save(&self.statistics, path.as_ref(), &self.provenance))
    }

    /// What the command prints.
    pub fn summary(&self) -> Value {
        json(&stage::Summary::of(&self.statistics))
    }

    /// The names of its arrays, such as `mean` and `intermittency`.
    pub fn array_names(&self) -> Vec<String> {
        self.statistics.arrays.keys().map(ToString::to_string).collect()
    }

    /// The array of that name.
    pub fn array(&self, name: &str) -> Option<ArrayD<f64>> {
        self.statistics.arrays.get(name).cloned()
    }

    /// A row for each cell.
    pub fn data_frame(&self) -> Result<DataFrame, Error> {
        public(|| stage::row_per_cell(&self.statistics))
    }

    /// The figure of the concentration's mean and standard deviation.
    pub fn svg(&self) -> Result<String, Error> {
        public(|| plumetrace_report::moments_svg(&self.statistics))
    }

    /// Writes all its figures into `folder`, and returns the path of their page. `style` has the
    /// keys of a study's `[report]`.
    pub fn report(
        &self,
        folder: &Path,
        style: &Settings,
        monitor: &Monitor,
    ) -> Result<PathBuf, Error> {
        public(|| {
            let settings = self.provenance.settings.clone();
            plumetrace_report::describe_plume(
                &self.statistics,
                settings,
                &style.as_table()?,
                folder,
                monitor,
            )
        })
    }
}
