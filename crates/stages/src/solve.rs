//! The solve stage: from a model to a policy.

use std::{
    path::{Path, PathBuf},
    time::Instant,
};

use anyhow::{Result, ensure};
use plumetrace_base::{
    ensure_usage,
    monitor::Monitor,
    settings,
    settings::{
        Setting,
        names::{
            ALPHA, AWARE, BELIEFS, DISCOUNT, FITTED, HISTORY, PRECISION, SHAPING, SOLVER,
            TARGET_LOWER,
        },
    },
};
use plumetrace_io::{
    formats::{self, cassandra},
    store::{Provenance, ensure_writable},
};
use plumetrace_pomdp::{
    Params, Policy, Pomdp, Resumed, SearchTask, SolveSummary, SolverKind, solve_pomdp,
    solve_search, train_network,
};
use serde::{Deserialize, Serialize};

use super::{
    discount::Discount,
    model::{HeldMap, ModelSettings},
    tuning::tuning,
};

const DEFAULT_SECONDS: f64 = 60.0;
/// Values are single precision, so a discount nearer 1 would be lost in rounding.
const MAX_DISCOUNT: f64 = 0.99999;
const MAX_BELIEFS: usize = 100_000;

settings! {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(default, deny_unknown_fields)]
    pub struct SolveSettings {
        pub model: ModelSettings,
        /// How to solve
        pub solver: SolverKind = SolverKind::Auto,
        /// Stop after this many seconds [default: 60, unless another goal is set]
        pub time: Option<f64> => value("S"),
        /// Stop after this many iterations, which gives the same policy on any number of threads
        pub iterations: Option<usize> => value("N"),
        /// Stop when the bounds are this close [default: 0.00001]
        pub precision: Option<f64> => value("E"),
        /// Stop when the lower bound reaches this
        pub target_lower: Option<f64> => value("V").hyphens(),
        /// Keep the whole process within this many megabytes, and stop when they are full
        pub memory: usize = 2500 => value("MB"),
        /// A number, or `auto` to minimise a search's mean time [default: auto, or that of a .pomdp file or of the resumed policy]
        pub discount: Option<Discount> => value("G"),
        /// Keep a large policy's vectors in single precision, and do not round them to a byte
        pub exact: bool,
        /// In a search: plan no path for the moves before the next hit
        pub no_opening: bool,
        /// Go on from this policy. One that was solved for anything else only guides
        pub resume: Option<PathBuf> => value("POLICY"),
        /// For perseus on a search: shape the reward by the potential −C × distance
        pub shaping: Option<f64> => value("C"),
        /// For perseus: how many beliefs to collect
        pub beliefs: usize = 5000 => value("N"),
        /// Seeds the sampling of beliefs
        pub seed: u64 = 0 => value("N"),
    }
}

/// Values in memory that stand in for the files that the settings name.
#[derive(Clone, Copy, Default)]
pub struct Inputs<'a> {
    pub model: Option<HeldMap<'a>>,
    pub resume: Option<&'a Policy>,
}

/// The policy has a summary.
pub fn solve(settings: &SolveSettings, inputs: Inputs, monitor: &Monitor) -> Result<Policy> {
    solve_for(None, settings, inputs, monitor)
}

pub fn run(settings: &SolveSettings, output: &Path, monitor: &Monitor) -> Result<SolveSummary> {
    settings.validate()?;
    // A policy may be resumed in place.
    ensure_writable(output, formats::policy::kind(output), settings.model.file())?;
    // The policy is worth saving from the first interrupt on, which may come while it is written.
    let (began, _saving) = (Instant::now(), monitor.stoppable());
    let policy = solve_for(Some(output), settings, Inputs::default(), monitor)?;
    formats::policy::save(&policy, output, &Provenance::new(settings, settings.inputs())?)?;
    let summary = policy.summary.expect("a solver sums up");
    Ok(SolveSummary { seconds: began.elapsed().as_secs_f64(), ..summary })
}

/// Refuses before the work a policy that `output` could not hold.
fn solve_for(
    output: Option<&Path>,
    settings: &SolveSettings,
    inputs: Inputs,
    monitor: &Monitor,
) -> Result<Policy> {
    settings.validate()?;
    let (began, params) = (Instant::now(), settings.params());
    if let Some(pomdp) = load_pomdp(&settings.model, settings.given_discount())? {
        ensure!(
            pomdp.discount <= MAX_DISCOUNT,
            "{} has discount {}, at which values may be infinite: give {DISCOUNT} {MAX_DISCOUNT} or less",
            settings.model.model,
            pomdp.discount
        );
        return solve_pomdp(&pomdp, params, settings.resumed(inputs)?, began, monitor);
    }
    let model = settings.model.load(inputs.model, monitor)?.model;
    let is_for_appl = output.is_some_and(formats::policy::is_appl);
    let tune = &|effort| tuning(&model, effort, monitor);
    if settings.solver == SolverKind::Network {
        ensure_usage!(!is_for_appl, "a .policy file cannot hold a network; write .h5");
        return train_network((&model, tune), params, settings.resumed(inputs)?, began, monitor);
    }
    if let Some(output) = output {
        formats::policy::ensure_holds(output, model.contexts.count() * model.lattice.len())?;
    }
    let resumed = settings.resumed(inputs)?;
    let origin = resumed
        .as_ref()
        .and_then(|old| old.policy.origin.as_ref().filter(|_| old.policy.network.is_none()));
    let task = SearchTask {
        model: &model,
        discount: settings.given_discount(),
        resumed_discount: origin
            .filter(|_| settings.discount.is_none())
            .map(|origin| origin.discount),
        shaping: settings.shaping,
        may_round: !settings.exact && !is_for_appl,
        has_opening: settings.solver.is_guided() && !settings.no_opening && !is_for_appl,
        tune,
    };
    // Such a file holds only vectors.
    let solver =
        if is_for_appl && params.solver.is_guided() { SolverKind::Guided } else { params.solver };
    let params = Params { solver, ..params };
    solve_search(task, params, resumed, began, monitor)
}

/// The model, if it is a `.pomdp` file, with `discount` in place of its own.
pub(super) fn load_pomdp(model: &ModelSettings, discount: Option<f64>) -> Result<Option<Pomdp>> {
    let Some(path) = model.file().filter(|_| model.is_pomdp_file()) else { return Ok(None) };
    ensure_usage!(
        *model == ModelSettings { map: model.map.clone(), ..ModelSettings::named(path) },
        "{AWARE}, {HISTORY}, {FITTED}, {ALPHA}, protocols and sensor noise are for search \
         problems, not for a .pomdp file"
    );
    let pomdp = cassandra::load(path)?;
    Ok(Some(Pomdp { discount: discount.unwrap_or(pomdp.discount), ..pomdp }))
}

pub(super) fn validate_discount(discount: Option<f64>) -> Result<()> {
    ensure_usage!(
        discount.is_none_or(|discount| discount > 0.0 && discount <= MAX_DISCOUNT),
        "{DISCOUNT} must be above 0 and at most {MAX_DISCOUNT}"
    );
    Ok(())
}

impl SolveSettings {
    pub fn validate(&self) -> Result<()> {
        validate_discount(self.given_discount())?;
        let is_network = self.solver == SolverKind::Network;
        ensure_usage!(
            !(self.model.is_pomdp_file() && (is_network || self.discount == Some(Discount::Auto))),
            "{SOLVER} network and {DISCOUNT} auto are for search problems, not for a .pomdp file"
        );
        ensure_usage!(
            !is_network
                || (self.given_discount(), self.precision, self.target_lower) == (None, None, None),
            "{SOLVER} network has no discount and no bounds: leave out {DISCOUNT}, {PRECISION} \
             and {TARGET_LOWER}"
        );
        let amounts =
            [("time", self.time), ("precision", self.precision), ("shaping", self.shaping)];
        for (name, amount) in amounts {
            ensure_usage!(
                amount.is_none_or(|amount| (0.0..=1e12).contains(&amount)),
                "{} must be from 0 to 1e12",
                Setting(name)
            );
        }
        ensure_usage!(
            self.target_lower.is_none_or(f64::is_finite),
            "{TARGET_LOWER} must be finite"
        );
        ensure_usage!(
            (1..=MAX_BELIEFS).contains(&self.beliefs),
            "{BELIEFS} must be from 1 to {MAX_BELIEFS}"
        );
        ensure_usage!(
            self.shaping.is_none()
                || (self.solver == SolverKind::Perseus && !self.model.is_pomdp_file()),
            "{SHAPING} is for {SOLVER} perseus on a search problem, which has distances"
        );
        Ok(())
    }

    pub fn inputs(&self) -> impl Iterator<Item = &Path> {
        self.model.file().into_iter().chain(self.resume.as_deref())
    }

    pub fn given_discount(&self) -> Option<f64> {
        self.discount.and_then(Discount::given)
    }

    /// The same solve by `solver`, without the settings that only other solvers have.
    pub fn for_solver(&self, solver: SolverKind) -> Self {
        let mut settings = Self { solver, ..self.clone() };
        settings.shaping.take_if(|_| solver != SolverKind::Perseus);
        if solver == SolverKind::Network {
            (settings.discount, settings.precision, settings.target_lower) = (None, None, None);
        }
        settings
    }

    fn params(&self) -> Params {
        let Self { solver, iterations, precision, target_lower, beliefs, seed, .. } = *self;
        let has_goal = iterations.is_some() || target_lower.is_some() || precision.is_some();
        let seconds = self.time.unwrap_or(if has_goal { f64::INFINITY } else { DEFAULT_SECONDS });
        let megabytes = self.memory;
        Params { solver, seconds, iterations, precision, target_lower, megabytes, beliefs, seed }
    }

    fn resumed(&self, inputs: Inputs) -> Result<Option<Resumed>> {
        let (policy, name) = match (inputs.resume, &self.resume) {
            (Some(policy), _) => (policy.clone(), "the given policy".to_owned()),
            (None, Some(path)) => {
                (formats::policy::load_within(path, self.memory)?, path.display().to_string())
            }
            (None, None) => return Ok(None),
        };
        Ok(Some(Resumed { policy, name }))
    }
}
