//! Graphs learned from recorded walks.

use std::{path::Path, sync::Arc};

use anyhow::{Context, Result};
use plumetrace_base::{monitor::Monitor, usage::UsageError};
use plumetrace_explore as explore;
use plumetrace_explore::{Names, WalkColumns};
use plumetrace_io::{
    formats::clone_model,
    store::{Provenance, read_provenance},
};
use plumetrace_stages::learn::{self as stage, LearnInputs, LearnSettings, Learned};
use polars::prelude::DataFrame;
use serde_json::{Value, json};

use super::{
    call::{json, opaque_debug, public},
    settings::Settings,
};
use crate::error::Error;

/// A walk in memory.
#[derive(Clone, Debug)]
pub struct Walk(WalkColumns);

impl Walk {
    /// There is an action for each observation, or one between each two. An empty one is missing.
    pub fn new(
        observations: impl IntoIterator<Item: ToString>,
        actions: impl IntoIterator<Item: ToString>,
    ) -> Self {
        Self(WalkColumns {
            observations: texts(observations),
            actions: texts(actions),
            episodes: None,
        })
    }

    /// Names each observation's episode. A change of name starts a new one.
    #[must_use]
    pub fn in_episodes(self, episodes: impl IntoIterator<Item: ToString>) -> Self {
        Self(WalkColumns { episodes: Some(texts(episodes)), ..self.0 })
    }
}

fn texts(values: impl IntoIterator<Item: ToString>) -> Vec<String> {
    values.into_iter().map(|value| value.to_string()).collect()
}

/// A clone-structured graph. One that [`learn`] returned also has the walk as it decodes it.
#[derive(Clone)]
pub struct CloneModel {
    held: Arc<Held>,
    provenance: Provenance,
}
opaque_debug!(CloneModel);

enum Held {
    Learned(Box<Learned>),
    Loaded(explore::CloneModel, Names),
}

/// Finds the smallest graph behind `walks`, or decodes them with `model` if it is given.
///
/// The settings are those of the `learn` command, where `walks` and `held_out` name further files.
///
/// ```
/// use plumetrace::{Monitor, Settings, Walk, learn};
///
/// let ring = Walk::new(["door", "hall", "hall"].repeat(40), ["on"; 119]);
/// let model = learn(&[ring], &[], None, &Settings::new(), &Monitor::silent())?;
/// assert_eq!(model.summary()["states"], 3);
/// # Ok::<(), plumetrace::Error>(())
/// ```
pub fn learn(
    walks: &[Walk],
    held_out: &[Walk],
    model: Option<&CloneModel>,
    settings: &Settings,
    monitor: &Monitor,
) -> Result<CloneModel, Error> {
    public(|| {
        let held = [(!settings.has("walks")).then_some("walks"), model.map(|_| "model")];
        let settings: LearnSettings = settings.read(&Vec::from_iter(held.into_iter().flatten()))?;
        let [walks, held_out] =
            [walks, held_out].map(|all| Vec::from_iter(all.iter().map(|walk| walk.0.clone())));
        let model =
            model.map(CloneModel::parts).map(|(model, names)| (model.clone(), names.clone()));
        let inputs = LearnInputs { walks: &walks, held_out: &held_out, model };
        let held = Arc::new(Held::Learned(Box::new(stage::learn(&settings, inputs, monitor)?)));
        Ok(CloneModel { held, provenance: Provenance::new(&settings, settings.inputs())? })
    })
}

impl CloneModel {
    /// Reads a file of the `learn` command.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        public(|| {
            let (model, names) = clone_model::load(path.as_ref())?;
            let provenance = read_provenance(path.as_ref())?;
            Ok(Self { held: Arc::new(Held::Loaded(model, names)), provenance })
        })
    }

    /// Writes such a file.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let (model, names) = self.parts();
        public(|| clone_model::save(model, names, &self.provenance, path.as_ref()))
    }

    /// What the command prints, such as `states`. A loaded model knows only its sizes.
    pub fn summary(&self) -> Value {
        match &*self.held {
            Held::Learned(learned) => json(&learned.summary),
            Held::Loaded(model, _) => {
                let mut summary = json(&model.sizes);
                summary["pseudocount"] = json!(model.pseudocount);
                summary
            }
        }
    }

    /// A row for each edge that the walk took.
    pub fn data_frame(&self) -> Result<DataFrame, Error> {
        public(|| self.learned()?.edge_table())
    }

    /// A row for each step of the walk, with its state and that state's probability.
    pub fn states(&self) -> Result<DataFrame, Error> {
        public(|| self.learned()?.state_table())
    }

    /// A drawing of the graph.
    pub fn svg(&self) -> Result<String, Error> {
        public(|| stage::svg(self.learned()?))
    }

    fn parts(&self) -> (&explore::CloneModel, &Names) {
        match &*self.held {
            Held::Learned(learned) => (&learned.model, &learned.names),
            Held::Loaded(model, names) => (model, names),
        }
    }

    fn learned(&self) -> Result<&Learned> {
        let learned =
            if let Held::Learned(learned) = &*self.held { Some(&**learned) } else { None };
        learned
            .context(UsageError("a loaded model has no walk: give it to `learn` with one".into()))
    }
}
