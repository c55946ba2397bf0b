//! Iterates a solver until there is a reason to stop.

use std::time::Instant;

use plumetrace_base::{
    choices,
    monitor::{Cancelled, Monitor, Stoppable},
};
use serde::{Deserialize, Serialize};

use super::{guided::Guided, perseus::Perseus, sarsop::Sarsop};
use crate::{
    bounds::{Bounds, Solver},
    problem::Problem,
};

/// Each step of the horizon may leave this relative gap between the bounds, by rounding alone.
const ROUNDING_PER_STEP: f64 = 2.5e-7;

const DEFAULT_PRECISION: f64 = 1e-5;

choices! {
    pub enum SolverKind {
        /// Runs guided, and in a search returns whichever of its parts and the heuristics arrives soonest
        Auto = "auto",
        /// Backs up the beliefs of simulated episodes; the fastest
        Guided = "guided",
        /// Samples by both bounds
        Sarsop = "sarsop",
        /// Backs up a fixed set of beliefs
        Perseus = "perseus",
        /// Trains a value network of the moves still needed; small, but without bounds
        Network = "network",
    }
}

impl SolverKind {
    pub fn is_guided(self) -> bool {
        matches!(self, Self::Auto | Self::Guided)
    }
}

/// How to solve, and when to stop.
#[derive(Clone, Copy)]
pub struct Params {
    pub solver: SolverKind,
    pub seconds: f64,
    pub iterations: Option<usize>,
    pub precision: Option<f64>,
    pub target_lower: Option<f64>,
    pub megabytes: usize,
    /// How many beliefs Perseus collects.
    pub beliefs: usize,
    pub seed: u64,
}

impl Params {
    /// Whether it is to stop at certain bounds.
    pub fn has_goal(&self) -> bool {
        self.precision.is_some() || self.target_lower.is_some()
    }

    /// Which of its goals the lower and the upper bound meet.
    pub(crate) fn goal_reached(
        &self,
        [lower, upper]: [f64; 2],
        discount: f64,
    ) -> Option<StopReason> {
        if self.target_lower.is_some_and(|target| lower >= target) {
            return Some(StopReason::TargetLower);
        }
        let rounding = (ROUNDING_PER_STEP / (1.0 - discount)).min(1e-4);
        (upper - lower <= self.gap().max(rounding * lower.abs())).then_some(StopReason::Precision)
    }

    pub(crate) fn gap(&self) -> f64 {
        self.precision.unwrap_or(DEFAULT_PRECISION)
    }
}

/// The seconds so far, and three measures of how far the solver had come.
pub type HistoryRow = [f64; 4];

/// The history thins out as time passes, and always ends with the latest moment.
pub fn record(history: &mut Vec<HistoryRow>, history_row: HistoryRow) {
    if let [first, .., before, last] = history[..]
        && last[0] - first[0] < 1.02 * (before[0] - first[0])
    {
        history.pop();
    }
    history.push(history_row);
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StopReason {
    Precision,
    TargetLower,
    Iterations,
    Time,
    Memory,
    Interrupted,
}

pub struct Run<'a> {
    pub params: Params,
    pub began: Instant,
    pub stop: Stoppable,
    pub monitor: &'a Monitor,
}

pub struct Finish {
    pub reason: StopReason,
    pub iterations: usize,
    pub backups: usize,
    pub history: Vec<HistoryRow>,
}

impl Run<'_> {
    /// Calls `prepare` before each iteration, with the number that are done.
    pub fn improve<P: Problem>(
        &self,
        bounds: &mut Bounds<P>,
        mut prepare: impl FnMut(&mut Bounds<P>, usize),
    ) -> Result<Finish, Cancelled> {
        let (params, seed) = (self.params, self.params.seed);
        let mut solver: Box<dyn Solver<P>> = match params.solver {
            SolverKind::Auto | SolverKind::Guided => {
                Box::new(Guided::new::<P>(seed, params.gap(), params.precision.is_some()))
            }
            SolverKind::Sarsop => Box::new(Sarsop::new(seed, params.gap(), Sarsop::PATHS)),
            SolverKind::Perseus => Box::new(Perseus::new(seed, params.beliefs)),
            SolverKind::Network => unreachable!("a network has no bounds"),
        };
        let progress = self.monitor.task("solving", 1000);
        let (mut history, mut shown) = (Vec::new(), 0);
        let mut iterations = 0;
        loop {
            record(&mut history, self.history_row(bounds));
            if let Some(reason) = self.reason_to_stop(bounds, iterations) {
                return Ok(Finish { reason, iterations, backups: bounds.backups, history });
            }
            prepare(bounds, iterations);
            solver.iterate(bounds, &|| self.outside_reason().is_some());
            bounds.update_starts(&[]);
            bounds.prune(if solver.prunes_itself() { bounds.lower.len() } else { 0 });
            iterations += 1;
            let done = (1000.0 * self.share_done(iterations)) as u64;
            progress.advance(done - std::mem::replace(&mut shown, done))?;
        }
    }

    pub fn elapsed(&self) -> f64 {
        self.began.elapsed().as_secs_f64()
    }

    /// By the iterations or the clock, whichever will end the run.
    pub fn share_done(&self, iterations: usize) -> f64 {
        let by_count =
            iterations as f64 / self.params.iterations.map_or(f64::INFINITY, |n| n as f64);
        by_count.max(self.elapsed() / self.params.seconds).min(1.0)
    }

    /// The same, but by the clock only if no count of iterations can make the run repeatable.
    pub fn share_done_evenly(&self, iterations: usize) -> f64 {
        self.params
            .iterations
            .map_or_else(|| self.share_done(0), |most| iterations as f64 / most as f64)
    }

    /// The lower and the upper bound, and the number of vectors.
    pub fn history_row<P: Problem>(&self, bounds: &Bounds<P>) -> HistoryRow {
        [self.elapsed(), bounds.lower_bound(), bounds.upper_bound(), bounds.lower.len() as f64]
    }

    pub fn outside_reason(&self) -> Option<StopReason> {
        let late = || (self.elapsed() >= self.params.seconds).then_some(StopReason::Time);
        self.stop.should_stop().then_some(StopReason::Interrupted).or_else(late)
    }

    fn reason_to_stop<P: Problem>(
        &self,
        bounds: &Bounds<P>,
        iterations: usize,
    ) -> Option<StopReason> {
        let (params, values) = (self.params, [bounds.lower_bound(), bounds.upper_bound()]);
        let reasons = [
            (bounds.is_full(), StopReason::Memory),
            (params.iterations.is_some_and(|most| iterations >= most), StopReason::Iterations),
        ];
        let reached = reasons.into_iter().find_map(|(holds, reason)| holds.then_some(reason));
        self.outside_reason().or(params.goal_reached(values, bounds.problem.discount())).or(reached)
    }
}
