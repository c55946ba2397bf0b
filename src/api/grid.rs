//! Particles to a movie.

use std::{path::Path, sync::Arc};

use anyhow::Result;
use ndarray::Array2;
use plumetrace_base::monitor::Monitor;
use plumetrace_io::formats::{self, movie::MovieLayout};
use plumetrace_plume::movie::gridding::Cloud;
use plumetrace_stages::grid::{self, GridSummary};

use super::{
    call::{json, public},
    movie::Movie,
    settings::Settings,
};
use crate::error::{CallbackError, Error, FromCallback};

/// The particles of one source in one frame.
#[derive(Clone, Debug)]
pub struct Particles(Cloud);

impl Particles {
    /// `positions` is `[particle, axis]`, with one to three axes.
    pub fn new(positions: Array2<f64>) -> Self {
        Self(Cloud { positions, weights: None })
    }

    /// Each particle counts as its weight, and not as 1.
    #[must_use]
    pub fn weighted(self, weights: Vec<f64>) -> Self {
        Self(Cloud { weights: Some(weights), ..self.0 })
    }
}

/// Counts particles in the cells of a window. Each item of `frames` has the particles of each source.
///
/// A movie may outgrow memory, so it is written to `output`, or else to a temporary file.
///
/// ```
/// use plumetrace::{Monitor, Particles, Settings, grid, ndarray::array};
///
/// let frames = (0..3).map(|t| Ok(vec![Particles::new(array![[f64::from(t), 0.0]])]));
/// let window = Settings::new().set("source", [0, 0]).set("source_cell", [1, 1]);
/// let window = window.set("shape", [5, 3]).set("cell", 1);
/// let movie = grid(frames, None, &window, &Monitor::silent())?;
/// assert_eq!(movie.read(0, 0..3)?[[2, 3, 1]], 1.0);
/// # Ok::<(), plumetrace::Error>(())
/// ```
pub fn grid(
    frames: impl IntoIterator<Item = Result<Vec<Particles>, CallbackError>>,
    output: Option<&Path>,
    settings: &Settings,
    monitor: &Monitor,
) -> Result<Movie, Error> {
    let clouds = frames.into_iter().map(|frame| {
        Ok(frame.map_err(FromCallback)?.into_iter().map(|particles| particles.0).collect())
    });
    stored(output, monitor, |path, monitor| {
        grid::grid_arrays(&settings.read(&["dumps"])?, clouds, path, monitor)
    })
}

/// As [`grid`], for the files that the setting `dumps` names.
pub fn grid_files(
    output: Option<&Path>,
    settings: &Settings,
    monitor: &Monitor,
) -> Result<Movie, Error> {
    stored(output, monitor, |path, monitor| grid::grid(&settings.read(&[])?, path, monitor))
}

fn stored(
    output: Option<&Path>,
    monitor: &Monitor,
    write: impl FnOnce(&Path, &Monitor) -> Result<GridSummary>,
) -> Result<Movie, Error> {
    public(|| {
        let (path, scratch) = match output {
            Some(path) => (std::path::absolute(path)?, None),
            None => {
                let folder = tempfile::Builder::new().prefix("plumetrace-").tempdir()?;
                (folder.path().join("movie.h5"), Some(Arc::new(folder)))
            }
        };
        let (gridding, layout) = (Some(json(&write(&path, monitor)?)), MovieLayout::default());
        // Gridding has warned of uneven steps already.
        let frames = formats::movie::open(&path, &layout, &Monitor::silent())?;
        Ok(Movie { gridding, scratch, ..Movie::new(frames, layout, vec![path]) })
    })
}
