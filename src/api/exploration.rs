//! Explorations of aliased graphs.

use std::{path::Path, sync::Arc};

use plumetrace_base::monitor::Monitor;
use plumetrace_explore::{ExploreSettings, Room};
use plumetrace_io::formats::exploration;
use plumetrace_stages::explore as stage;
use polars::prelude::DataFrame;
use serde_json::Value;

use super::{
    call::{json, opaque_debug, public},
    settings::Settings,
};
use crate::error::Error;

/// The runs of one agent in one kind of room.
#[derive(Clone)]
pub struct Exploration(Arc<exploration::Exploration>);
opaque_debug!(Exploration);

/// Sends an agent through a built-in room or a map's file, with the `explore` command's settings.
///
/// ```
/// use plumetrace::{Monitor, Settings, explore};
///
/// let settings = Settings::new().set("size", 4).set("runs", 2);
/// let summary = explore("grid-2d", &settings, &Monitor::silent())?.summary();
/// assert!(summary["mean_steps_to_cover"].as_f64() >= Some(4.0 * 16.0));
/// # Ok::<(), plumetrace::Error>(())
/// ```
pub fn explore(room: &str, settings: &Settings, monitor: &Monitor) -> Result<Exploration, Error> {
    public(|| {
        let mut settings: ExploreSettings = settings.read(&["room"])?;
        settings.room.room = Room::named(room);
        Ok(Exploration(Arc::new(stage::explore(&settings, monitor)?)))
    })
}

impl Exploration {
    /// Reads a JSON file of the `explore` command.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        public(|| Ok(Self(Arc::new(exploration::Exploration::read(path.as_ref())?))))
    }

    /// Writes everything as `.json`, or a row for each run as `.csv` or `.parquet`.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        public(|| self.0.write(path.as_ref()))
    }

    /// What the command prints, such as `mean_steps_to_cover`.
    pub fn summary(&self) -> Value {
        json(&self.0.summary())
    }

    /// A row for each run.
    pub fn data_frame(&self) -> Result<DataFrame, Error> {
        public(|| self.0.table())
    }
}
