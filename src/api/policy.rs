//! Solved policies.

use std::{
    path::Path,
    sync::{Arc, OnceLock},
};

use anyhow::Result;
use plumetrace_base::monitor::Monitor;
use plumetrace_io::{
    FileType,
    formats::{self, map::MapLayout},
    store::{Provenance, read_provenance},
};
use plumetrace_pomdp as pomdp;
use plumetrace_pomdp::PreparedPolicy;
use plumetrace_stages::solve::{self as stage, Inputs, SolveSettings};
use polars::prelude::DataFrame;
use serde_json::{Value, json};

use super::{
    call::{json, opaque_debug, public},
    model::ModelSource,
    settings::Settings,
};
use crate::error::Error;

/// A solver's policy. It runs in a [`Search`](crate::Search), and answers at any belief.
#[derive(Clone)]
pub struct SolvedPolicy {
    pub(super) policy: Arc<pomdp::Policy>,
    provenance: Provenance,
    prepared: Arc<OnceLock<PreparedPolicy>>,
}
opaque_debug!(SolvedPolicy);

/// What a searcher knows, for a [`SolvedPolicy`] to judge.
#[derive(Clone, Copy)]
pub struct Situation<'a>(pomdp::Question<'a>);

impl<'a> Situation<'a> {
    /// `belief` has a weight for each cell of the arena in row-major order, and `position` is the
    /// searcher's cell. In a `.pomdp` file's model, the weights are of its states and there is no cell.
    pub fn new(belief: &'a [f32], position: &'a [usize]) -> Self {
        Self(pomdp::Question { weights: belief, position, ..Default::default() })
    }

    /// For a policy with a history: the latest observations, oldest first, and the moves between.
    #[must_use]
    pub fn after(self, observations: &'a [usize], moves: &'a [usize]) -> Self {
        Self(pomdp::Question { observations, moves, ..self.0 })
    }
}

/// Solves a model with the settings of the `solve` command, going on from `resume` if it is given.
///
/// [`Monitor::interrupt`] makes it return the policy that it has so far.
///
/// ```
/// use plumetrace::{Monitor, Settings, Situation, solve};
///
/// let policy = solve("isotropic-19", None, &Settings::new().set("iterations", 2), &Monitor::silent())?;
/// let mut belief = [0.0; 19 * 19];
/// belief[10 * 19 + 9] = 1.0;
/// let (step, value) = policy.answer(&[Situation::new(&belief, &[9, 9])])?[0];
/// assert!(step == 1 && value > 0.9);
/// # Ok::<(), plumetrace::Error>(())
/// ```
pub fn solve(
    model: impl Into<ModelSource>,
    resume: Option<&SolvedPolicy>,
    settings: &Settings,
    monitor: &Monitor,
) -> Result<SolvedPolicy, Error> {
    public(|| {
        let (model, (layout, others)) = (model.into(), settings.split::<MapLayout>());
        let held: &[&str] = if resume.is_some() { &["model", "resume"] } else { &["model"] };
        let mut settings: SolveSettings = others.read(held)?;
        (settings.model.model, settings.model.map) = (model.name(), layout.read(&[])?);
        let map = model.held(settings.model.map.clone(), monitor);
        let inputs = Inputs { model: map.as_deref(), resume: resume.map(|held| &*held.policy) };
        let policy = stage::solve(&settings, inputs, monitor)?;
        let provenance =
            Provenance::new(&settings, settings.inputs().filter(|path| path.is_file()))?;
        Ok(SolvedPolicy { policy: Arc::new(policy), provenance, prepared: Arc::default() })
    })
}

impl SolvedPolicy {
    /// Reads a file of the `solve` command, or APPL's `.policy`.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        public(|| {
            let path = path.as_ref();
            let policy = Arc::new(formats::policy::load(path)?);
            let provenance = if FileType::of(path)?.is_hdf5() {
                read_provenance(path)?
            } else {
                Provenance::new(&json!({}), [path])?
            };
            Ok(Self { policy, provenance, prepared: Arc::default() })
        })
    }

    /// Writes HDF5, or APPL's format if the name ends in `.policy`.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        public(|| formats::policy::save(&self.policy, path.as_ref(), &self.provenance))
    }

    /// What the command prints, such as `lower_bound`, as far as the policy's file said.
    pub fn summary(&self) -> Value {
        let last = self.policy.history.last();
        self.policy.summary.as_ref().map(json).unwrap_or_else(|| {
            json!({
                "lower_bound": last.map(|history_row| history_row[1]),
                "upper_bound": last.map(|history_row| history_row[2]),
                "discount": self.policy.origin.as_ref().map(|origin| origin.discount),
            })
        })
    }

    /// The shape of a belief: the sides of the arena, or the number of a `.pomdp` file's states.
    pub fn shape(&self) -> Vec<usize> {
        self.policy
            .frame
            .map_or_else(|| vec![self.policy.states()], |frame| frame.lattice.arena.to_vec())
    }

    /// The bounds against time, or a network's learning curve.
    pub fn data_frame(&self) -> Result<DataFrame, Error> {
        public(|| {
            formats::policy::history_table(&self.policy.history, self.policy.network.is_some())
        })
    }

    /// Its move, without the loop guard, and the discounted reward that it expects in each situation.
    /// A network gives the moves that it expects to need instead.
    pub fn answer(&self, situations: &[Situation]) -> Result<Vec<(usize, f32)>, Error> {
        public(|| {
            let questions: Vec<_> = situations.iter().map(|situation| situation.0).collect();
            let answers = self.prepared()?.answer(&questions)?;
            Ok(answers.iter().map(|answer| (answer.action, answer.value)).collect())
        })
    }

    fn prepared(&self) -> Result<&PreparedPolicy> {
        if let Some(prepared) = self.prepared.get() {
            return Ok(prepared);
        }
        let prepared = PreparedPolicy::new(&self.policy)?;
        Ok(self.prepared.get_or_init(|| prepared))
    }
}
