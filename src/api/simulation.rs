//! Simulated flows.

use std::path::{Path, PathBuf};

use plumetrace_base::{ensure_usage, monitor::Monitor, settings::names::STORE};
use plumetrace_flow::SimulateSettings;
use plumetrace_io::formats::diagnostics;
use plumetrace_stages::simulate::{self as stage, Folder};
use serde_json::Value;

use super::{
    call::{json, public},
    settings::Settings,
};
use crate::error::Error;

/// A finished simulation. Its dumps and movies may outgrow memory, so they stay in its folder.
#[derive(Clone, Debug)]
pub struct Simulation {
    folder: PathBuf,
    settings: SimulateSettings,
    diagnostics: Value,
}

/// Simulates turbulence with plumes of tracers into `folder`, or goes on from its checkpoint.
///
/// ```
/// use plumetrace::{Monitor, Movie, Settings, simulate};
///
/// # let folder = tempfile::tempdir().unwrap();
/// let tiny = Settings::new().set("grid", [16, 16, 16]).set("spin_up", 2).set("plume_spin_up", 2);
/// let settings = tiny.set("winds", [3]).set("frames", 4).set("store", "movies");
/// let flow = simulate(folder.path(), &settings, &Monitor::silent())?;
/// let movie = Movie::open(flow.movie(3.0)?, &Settings::new(), &Monitor::silent())?;
/// assert_eq!(movie.summary()["frames"], 4);
/// # Ok::<(), plumetrace::Error>(())
/// ```
pub fn simulate(
    folder: impl AsRef<Path>,
    settings: &Settings,
    monitor: &Monitor,
) -> Result<Simulation, Error> {
    public(|| stage::run(&settings.read(&[])?, folder.as_ref(), monitor))?;
    Simulation::load(folder)
}

impl Simulation {
    /// Reads a folder of the `simulate` command.
    pub fn load(folder: impl AsRef<Path>) -> Result<Self, Error> {
        public(|| {
            let folder = std::path::absolute(folder)?;
            let (diagnostics, settings) =
                (diagnostics::load(&folder)?, diagnostics::settings(&folder)?);
            Ok(Self { folder, settings, diagnostics: json(&diagnostics) })
        })
    }

    /// The command's `summary`, and the flow's `spectrum`, `budget` and `dispersion`.
    pub fn diagnostics(&self) -> &Value {
        &self.diagnostics
    }

    /// The mean winds, each of which has its own plumes.
    pub fn winds(&self) -> &[f64] {
        &self.settings.winds
    }

    /// The file of the movie in that wind.
    pub fn movie(&self, wind: f64) -> Result<PathBuf, Error> {
        Ok(self.holding(wind, "movies", self.settings.has_movies())?.movie(wind))
    }

    /// The files of the particles in that wind.
    pub fn dumps(&self, wind: f64) -> Result<Vec<PathBuf>, Error> {
        Ok(self.holding(wind, "dumps", self.settings.has_dumps())?.dumps(wind))
    }

    fn holding(&self, wind: f64, what: &str, is_stored: bool) -> Result<Folder<'_>, Error> {
        public(|| {
            ensure_usage!(
                is_stored,
                "the simulation stored no {what}: set {STORE} to {what} or both"
            );
            ensure_usage!(
                self.winds().contains(&wind),
                "the winds are {:?}, not {wind}",
                self.winds()
            );
            Ok(Folder { path: &self.folder, settings: &self.settings })
        })
    }
}
