//! Whole studies.

use std::path::Path;

use plumetrace_base::monitor::Monitor;
use serde_json::Value;

use super::{
    call::{json, public},
    settings::Settings,
};
use crate::{error::Error, pipeline};

/// Runs the jobs of a study file that are not up to date, and returns what the command prints.
///
/// ```
/// use plumetrace::{Monitor, Settings, run};
///
/// # let folder = tempfile::tempdir().unwrap();
/// # let (study, results) = (folder.path().join("study.toml"), folder.path().join("results"));
/// std::fs::write(&study, "[model]\nname = 'isotropic-19'\n[search]\npolicy = ['infotaxis']")?;
/// let settings = Settings::new().set("out", &results).set("set", ["search.episodes=20"]);
/// run(&study, &settings, &Monitor::silent())?;
/// assert_eq!(run(&study, &settings, &Monitor::silent())?["jobs_run"], 0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn run(
    study: impl AsRef<Path>,
    settings: &Settings,
    monitor: &Monitor,
) -> Result<Value, Error> {
    public(|| {
        let settings =
            pipeline::Settings { study: study.as_ref().into(), ..settings.read(&["study"])? };
        Ok(match settings.dry_run {
            true => json(&pipeline::forecast(&settings)?),
            false => json(&pipeline::run(&settings, monitor)?),
        })
    })
}
