//! Likelihood tables.

use std::{path::Path, sync::Arc};

use ndarray::ArrayD;
use plumetrace_base::{ensure_usage, monitor::Monitor};
use plumetrace_io::{
    formats::{self, tables::each_array},
    store::{Provenance, read_provenance},
};
use plumetrace_plume::movie::Frames;
use plumetrace_stages::likelihood::{self as stage, TableSummary};
use polars::prelude::DataFrame;
use serde_json::Value;

use super::{
    call::{json, opaque_debug, public},
    movie::Movie,
    settings::Settings,
};
use crate::error::Error;

/// The chance of a hit in each cell, with its conditionals, intervals and fit.
#[derive(Clone)]
pub struct Tables {
    pub(super) tables: Arc<plumetrace_plume::likelihood::Tables>,
    provenance: Arc<Provenance>,
}
opaque_debug!(Tables);

/// Counts the hits in movies of one plume. There are tables for each threshold and lag.
///
/// ```
/// use plumetrace::{Monitor, Movie, Settings, likelihood, ndarray::Array3};
///
/// let monitor = Monitor::silent();
/// let puffs = Array3::from_shape_fn((100, 8, 5), |(t, x, _)| f32::from(t % 4 == 0 && x > 1));
/// let layout = Settings::new().set("axes", "txy").set("source_cell", [1, 2]);
/// let movie = Movie::from_array(puffs, &layout, &monitor)?;
/// let tables = likelihood(&[movie], &Settings::new().set("threshold", 0.5), &monitor)?;
/// assert_eq!(tables[0].array("hit").unwrap()[[4, 2]], 0.25);
/// # Ok::<(), plumetrace::Error>(())
/// ```
pub fn likelihood(
    movies: &[Movie],
    settings: &Settings,
    monitor: &Monitor,
) -> Result<Vec<Tables>, Error> {
    public(|| {
        ensure_usage!(!movies.is_empty(), "give at least one movie");
        let settings = stage::Settings {
            movies: movies.iter().map(|movie| movie.frames.name().into()).collect(),
            params: settings.read(&[])?,
            layout: movies[0].layout.clone(),
        };
        let frames: Vec<&dyn Frames> = movies.iter().map(|movie| &*movie.frames as _).collect();
        let counted = plumetrace_plume::likelihood::estimate(&frames, &settings.params, monitor)?;
        let provenance = Arc::new(Movie::provenance(movies, &settings)?);
        let held = |tables| Tables { tables: Arc::new(tables), provenance: provenance.clone() };
        Ok(counted.into_iter().map(held).collect())
    })
}

impl Tables {
    /// Reads a file of the `likelihood` command.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        public(|| {
            let tables = Arc::new(formats::tables::load(path.as_ref())?);
            Ok(Self { tables, provenance: Arc::new(read_provenance(path.as_ref())?) })
        })
    }

    /// Writes such a file.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        public(|| formats::tables::save(&self.tables, path.as_ref(), &self.provenance))
    }

    /// What the command prints of these tables.
    pub fn summary(&self) -> Value {
        let mut summary = json(&TableSummary::of(&self.tables));
        summary["samples"] = self.tables.samples().into();
        summary
    }

    /// The names of the datasets in their file, such as `hit`, `hit_given` and `alpha`.
    pub fn array_names(&self) -> Vec<String> {
        let mut names = Vec::new();
        _ = each_array(
            &self.tables,
            |_| true,
            |name, _| {
                names.push(name.to_owned());
                Ok(())
            },
        );
        names
    }

    /// The dataset of that name. `level` is there for two levels too.
    pub fn array(&self, name: &str) -> Option<ArrayD<f64>> {
        let mut found = None;
        _ = each_array(
            &self.tables,
            |other| other == name,
            |_, array| {
                found = Some(array.to_owned());
                Ok(())
            },
        );
        found.or_else(|| (name == "level").then(|| self.tables.level()))
    }

    /// A row for each cell.
    pub fn data_frame(&self) -> Result<DataFrame, Error> {
        public(|| stage::row_per_cell(&self.tables))
    }

    /// The figure of the likelihood.
    pub fn svg(&self) -> Result<String, Error> {
        public(|| plumetrace_report::likelihood_svg(&self.tables))
    }
}
