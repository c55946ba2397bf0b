//! A solved policy as a value: its vectors, what it was solved for, and how the solver went.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use plumetrace_base::{
    monitor::Monitor,
    settings::names::{
        AWARE, HISTORY, MARGIN, MOVIE, PRIOR, SOURCE_RADIUS, SOURCE_SHIFT, START, WORLD,
    },
};
use plumetrace_search::{
    model::{Model, Protocol},
    policies::{BeliefPolicy, DEFAULT_DISCOUNT, Heuristic, Lookahead, Tuned},
};
use serde::{Deserialize, Serialize};

use super::{
    network::Network,
    problem::AlphaVector,
    search::{Opening, Rounded, SearchFrame, SearchProblem, SolvedPolicy, fingerprint},
    solvers::{HistoryRow, StopReason},
    tabular::Pomdp,
};

/// Clones share their vectors.
#[derive(Clone, Default)]
pub struct Policy {
    /// There is at least one, unless it is a network or has a `heuristic`.
    pub vectors: Vec<AlphaVector>,
    /// All the vectors of a large policy. Only those of its lower bound are then exact too.
    pub rounded: Option<Rounded>,
    /// Empty unless the guided solver planned one.
    pub opening: Arc<Opening>,
    /// Whether a search does better without the opening.
    pub skips_opening: bool,
    /// What a search follows in place of the vectors, since it does better.
    pub heuristic: Option<Tuned>,
    /// With a heuristic, its model's [`likelihoods`](Model::likelihoods), so that it can answer alone.
    pub likelihoods: Arc<Vec<Vec<f32>>>,
    pub network: Option<Arc<Network>>,
    /// Absent if the vectors are over the states of a `.pomdp` file.
    pub frame: Option<SearchFrame>,
    /// APPL's files do not say.
    pub origin: Option<Origin>,
    /// Empty for APPL's files.
    pub history: Vec<HistoryRow>,
    /// Absent for APPL's files and for those of version 1.
    pub summary: Option<SolveSummary>,
}

/// What a policy was solved for.
#[derive(Clone)]
pub struct Origin {
    /// 1 for a network.
    pub discount: f64,
    /// A hash of the model, without its discount.
    pub fingerprint: String,
    /// The default for a `.pomdp` file.
    pub protocol: Protocol,
    /// Whether its vectors may descend from some that were solved for something else.
    pub mixed: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SolveSummary {
    /// A network has no bounds.
    pub lower_bound: Option<f64>,
    pub upper_bound: Option<f64>,
    pub seconds: f64,
    pub alpha_vectors: usize,
    #[serde(default)]
    pub opening_moves: usize,
    pub stop_reason: StopReason,
    pub iterations: usize,
    pub backups: usize,
    pub discount: f64,
    /// A solve repeats exactly only with the same ones.
    #[serde(default)]
    pub instructions: Option<String>,
    /// In words, what a search follows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub chosen: Option<String>,
    #[serde(flatten)]
    pub estimate: Option<Estimate>,
}

/// The capped mean time of a guarded policy in its own model, from the protocol's starts.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Estimate {
    pub simulated_mean_time: f64,
    pub simulated_mean_time_stderr: f64,
    pub simulated_episodes: usize,
    /// The tuned heuristic, and its time from the same starts. An older file does not say.
    pub best_heuristic: Option<String>,
    pub best_heuristic_mean_time: Option<f64>,
    pub best_heuristic_mean_time_stderr: Option<f64>,
}

impl Origin {
    pub(super) fn of_search(model: &Model, discount: f64) -> Self {
        let protocol = model.protocol.clone();
        Self { discount, fingerprint: fingerprint(model), protocol, mixed: false }
    }

    pub(super) fn of_pomdp(pomdp: &Pomdp) -> Self {
        let (discount, protocol) = (pomdp.discount, Protocol::default());
        Self { discount, fingerprint: pomdp.fingerprint(), protocol, mixed: false }
    }
}

/// The flags of `solved` that differ from those of `here`.
fn differing_flags(solved: &Protocol, here: &Protocol) -> Vec<String> {
    let flags = |protocol: &Protocol| {
        let Protocol { start, prior: _, source_radius, source_shift, margin } = protocol;
        let shift: Vec<String> = source_shift.iter().map(f64::to_string).collect();
        [
            format!("{START} {start}"),
            format!("{PRIOR} {}", protocol.prior()),
            format!("{SOURCE_RADIUS} {source_radius}"),
            match source_shift.iter().any(|&shift| shift != 0.0) {
                true => format!("{SOURCE_SHIFT} {}", shift.join(",")),
                false => format!("no {SOURCE_SHIFT}"),
            },
            format!("{MARGIN} {margin}"),
        ]
    };
    let pairs = flags(solved).into_iter().zip(flags(here));
    pairs.filter(|(solved, here)| solved != here).map(|(solved, _)| solved).collect()
}

fn space_aware(model: &Model, depth: usize) -> Result<Arc<dyn BeliefPolicy>> {
    let values = Heuristic::value_function("space-aware").expect("it has values");
    Ok(Arc::new(Lookahead::new(values, depth, model)?))
}

impl Policy {
    /// Its own, or the default if it has none.
    pub fn discount(&self) -> f64 {
        let origin = self.origin.as_ref().filter(|_| self.network.is_none());
        origin.map_or(DEFAULT_DISCOUNT, |origin| origin.discount)
    }

    /// The number of its vectors.
    #[expect(clippy::len_without_is_empty, reason = "it counts, and is no collection")]
    pub fn len(&self) -> usize {
        self.rounded.as_ref().map_or(self.vectors.len(), |rounded| rounded.vectors.len())
    }

    /// The number of states in each vector.
    pub fn states(&self) -> usize {
        self.frame.map_or_else(|| self.vectors[0].values.len(), |frame| frame.lattice.len())
    }

    /// In words, what a search follows.
    pub fn description(&self) -> String {
        let rest = match (self.heuristic, &self.network) {
            (Some(heuristic), _) => heuristic.to_string(),
            (None, Some(_)) => "network".to_owned(),
            (None, None) => "vectors".to_owned(),
        };
        if self.followed_opening().moves().is_empty() {
            rest
        } else {
            format!("opening, then {rest}")
        }
    }

    pub(super) fn followed_opening(&self) -> Arc<Opening> {
        if self.skips_opening { Arc::default() } else { Arc::clone(&self.opening) }
    }

    pub(super) fn with_estimate(self, estimate: Option<Estimate>) -> Self {
        Self { summary: self.summary.map(|summary| SolveSummary { estimate, ..summary }), ..self }
    }

    /// Makes it ready to search `model`, and warns if that is not its own. Messages call it `name`.
    pub fn planner(
        &self,
        (model, lookahead): (&Model, usize),
        name: &str,
        monitor: &Monitor,
    ) -> Result<Arc<dyn BeliefPolicy>> {
        let (vectors, symmetries) = self.on_lattice(model).with_context(|| name.to_owned())?;
        self.warn_of_mismatch(model, name, monitor);
        if let Some(network) = &self.network {
            return Ok(Arc::new(Lookahead::new(network.clone(), lookahead.max(1), model)?));
        }
        let by_vectors = || {
            let problem = SearchProblem::new(model, self.discount(), symmetries);
            Arc::new(SolvedPolicy::new(&problem, &vectors, self.rounded.as_ref()))
        };
        Ok(self.followed_opening().before(match (self.heuristic, lookahead) {
            (None, 0) => by_vectors(),
            (None, depth) => Arc::new(Lookahead::new(by_vectors(), depth, model)?),
            (Some(heuristic), 0 | 1) => Arc::new(heuristic),
            (Some(_), depth) => space_aware(model, depth)?,
        }))
    }

    /// The same with space-aware infotaxis in place of all but its opening.
    pub fn opening_alone(
        &self,
        (model, lookahead): (&Model, usize),
        name: &str,
        monitor: &Monitor,
    ) -> Result<Arc<dyn BeliefPolicy>> {
        self.on_lattice(model).with_context(|| name.to_owned())?;
        self.warn_of_mismatch(model, name, monitor);
        if self.opening.moves().is_empty() {
            monitor
                .warn(format!("{name} has no opening, so space-aware infotaxis makes every move"));
        }
        Ok(self.opening.before(space_aware(model, lookahead.max(1))?))
    }

    fn warn_of_mismatch(&self, model: &Model, name: &str, monitor: &Monitor) {
        match self.mismatch(&Origin::of_search(model, self.discount()), true) {
            Some(mismatch) if self.frame.is_some() => monitor.warn(format!(
                "{name} {mismatch}, but its searcher believes the model and protocol given here. \
                 To test it in a world that it does not expect, name its own model, and give the \
                 other as {WORLD} or {MOVIE}"
            )),
            Some(mismatch) => monitor.warn(format!("{name} {mismatch}; check that it is this one")),
            None => {}
        }
    }

    /// Why this may be a policy for another model or protocol than `here`, as a verb phrase.
    pub(super) fn mismatch(&self, here: &Origin, in_a_search: bool) -> Option<String> {
        let Some(own) = self.origin.as_ref().filter(|_| self.frame.is_some() == in_a_search) else {
            return Some("does not say which model it was solved for".to_owned());
        };
        let flags = differing_flags(&own.protocol, &here.protocol);
        if !flags.is_empty() {
            return Some(format!("was solved for another protocol, with {}", flags.join(" and ")));
        }
        (own.fingerprint != here.fingerprint).then(|| "was solved for another model".to_owned())
    }

    /// The exact vectors on the lattice of `model`, and how many symmetries each stands for.
    pub(super) fn on_lattice(&self, model: &Model) -> Result<(Vec<AlphaVector>, usize)> {
        if let Some(frame) = self.frame {
            frame.ensure_fits(model)?;
            return Ok((self.vectors.clone(), frame.symmetries));
        }
        let frame = SearchFrame::of(model, 1);
        let (states, offsets) = (self.states(), frame.lattice.len());
        let hint = match states % offsets {
            0 => format!(": give the {AWARE} or {HISTORY} that it was solved with"),
            _ => String::new(),
        };
        ensure!(
            states == frame.states(),
            "its vectors have {states} states, and the model has {}{hint}",
            frame.states()
        );
        self.ensure_actions_below(model.moves().len())?;
        Ok((self.vectors.iter().flat_map(|vector| frame.unflatten(vector)).collect(), 1))
    }

    pub(super) fn on_states(&self, pomdp: &Pomdp) -> Result<Vec<AlphaVector>> {
        ensure!(self.frame.is_none(), "it is for a search problem; export it as .policy first");
        let (length, states) = (self.states(), pomdp.states.count);
        ensure!(length == states, "its vectors have {length} states, and the model has {states}");
        self.ensure_actions_below(pomdp.actions.count)?;
        Ok(self.vectors.clone())
    }

    fn ensure_actions_below(&self, actions: usize) -> Result<()> {
        let highest = self.vectors.iter().map(|vector| vector.action).max().unwrap_or_default();
        ensure!(highest < actions, "it uses action {highest}, and the model has only {actions}");
        Ok(())
    }
}
