//! Whole studies.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use plumetrace_base::monitor::Monitor;
use serde_json::Value;

use super::{
    call::{json, opaque_debug, public},
    own_policy::{BatchPolicy, External},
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
    Study::file(study).run(settings, monitor)
}

/// A study that may be held in memory, and may have policies of the caller's own.
///
/// ```
/// use plumetrace::{Batch, Monitor, Settings, Study};
///
/// # let folder = tempfile::tempdir().unwrap();
/// let upwind = |batch: Batch| Ok(vec![0; batch.step.len()]);
/// let text = "model.name = 'isotropic-19'\nsearch = { policy = ['greedy', 'upwind'], episodes = 20 }";
/// let study = Study::text(text).own_policy("upwind", upwind);
/// study.run(&Settings::new().set("out", folder.path()), &Monitor::silent())?;
/// # Ok::<(), plumetrace::Error>(())
/// ```
#[derive(Clone)]
pub struct Study {
    file: PathBuf,
    held: pipeline::Held,
}
opaque_debug!(Study);

impl Study {
    /// The study in a file.
    pub fn file(path: impl AsRef<Path>) -> Self {
        Self { file: path.as_ref().into(), held: pipeline::Held::default() }
    }

    /// The study in this TOML, as if that were a file named `study` in the working folder.
    pub fn text(toml: &str) -> Self {
        Self {
            file: "study".into(),
            held: pipeline::Held { text: Some(toml.into()), policies: Vec::new() },
        }
    }

    /// Gives a policy a name for the keys `policy` and `team`. If none of those has the name, it
    /// joins the policies of `[search]`. Its searches run every time, since no hash can stand for it.
    #[must_use]
    pub fn own_policy(mut self, name: &str, policy: impl BatchPolicy + Send + 'static) -> Self {
        let policy = Arc::new(External(Box::new(policy)));
        self.held.policies.retain(|own| own.name != name);
        self.held.policies.push(pipeline::OwnPolicy { name: name.into(), policy });
        self
    }

    /// Runs it with the settings of the `run` command, and returns what that prints.
    pub fn run(&self, settings: &Settings, monitor: &Monitor) -> Result<Value, Error> {
        public(|| {
            let settings =
                pipeline::Settings { study: self.file.clone(), ..settings.read(&["study"])? };
            Ok(match settings.dry_run {
                true => json(&pipeline::forecast(&settings, &self.held)?),
                false => json(&pipeline::run(&settings, &self.held, monitor)?),
            })
        })
    }
}
