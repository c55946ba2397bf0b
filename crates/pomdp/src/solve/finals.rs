//! The end of a search problem's solve: which policy it returns, and how that does.

use std::sync::Arc;

use anyhow::Result;
use plumetrace_base::monitor::Monitor;
use plumetrace_search::policies::{BeliefPolicy, Rule, Tuned};

use crate::{
    policy::{Estimate, Policy},
    racing::{Candidate, EPISODES_TO_DROP, Effort, Mean, Pilot, Race, Simulator, Tuning},
    search::{Kept, Opening, SearchProblem, SolvedPolicy},
};

/// A decision by vectors, where infotaxis has 1.
const VECTORS_COST: f64 = 6.0;
/// As shares of the mean time, the standard errors at which simulating stops.
const RACE_PRECISION: f64 = 0.002;
const ESTIMATE_PRECISION: f64 = 0.003;

/// What takes over from an opening.
#[derive(Clone)]
pub(super) enum Rest {
    Heuristic(Tuned),
    Vectors(Box<Kept>, Arc<SolvedPolicy>),
}

impl Rest {
    pub fn of_vectors(kept: Kept, problem: &SearchProblem) -> Self {
        let planner = SolvedPolicy::new(problem, &kept.exact, kept.rounded.as_ref());
        Self::Vectors(Box::new(kept), Arc::new(planner))
    }
}

#[derive(Clone)]
pub(super) struct Finalist {
    pub opening: Option<Arc<Opening>>,
    pub rest: Rest,
}

impl Finalist {
    pub fn candidate(&self) -> Candidate<'static> {
        let opening = self.opening.clone().unwrap_or_default();
        let (rest, cost): (Arc<dyn BeliefPolicy>, _) = match &self.rest {
            Rest::Heuristic(heuristic) => (Arc::new(*heuristic), Candidate::from(*heuristic).cost),
            Rest::Vectors(_, planner) => (planner.clone(), VECTORS_COST),
        };
        Candidate { rule: Rule::Solved(opening.before(rest)), cost }
    }

    /// It keeps the vectors and the opening that it does not follow, for resuming and exporting.
    pub fn into_policy(self, vectors: Kept, opening: Arc<Opening>) -> Policy {
        let (heuristic, Kept { exact, rounded, .. }) = match self.rest {
            Rest::Heuristic(heuristic) => (Some(heuristic), vectors),
            Rest::Vectors(kept, _) => (None, *kept),
        };
        let skips_opening = self.opening.is_none() && !opening.moves().is_empty();
        let opening = self.opening.unwrap_or(opening);
        Policy { vectors: exact, rounded, opening, skips_opening, heuristic, ..Policy::default() }
    }
}

pub(super) struct Finals<'a> {
    pub simulator: Simulator<'a>,
    pub tuning: Tuning,
    pub pilot: Pilot,
    pub monitor: &'a Monitor,
}

impl Finals<'_> {
    fn race<'r>(&'r self, candidates: Vec<Candidate<'r>>, effort: Effort) -> Race<'r> {
        Race::new(&self.simulator, candidates, self.pilot.hit_cost)
            .sized_for(effort, self.pilot.mean_time)
    }

    /// The first is the favourite, which wins if a race could tell nothing.
    pub fn winner(&self, mut finalists: Vec<Finalist>, effort: Effort) -> Result<Finalist> {
        let mut race = self.race(finalists.iter().map(Finalist::candidate).collect(), effort);
        if 2.0 * race.affordable(effort, self.pilot.mean_time) < EPISODES_TO_DROP as f64 {
            return Ok(finalists.swap_remove(0));
        }
        Ok(finalists.swap_remove(race.winner(effort, RACE_PRECISION, self.monitor)?))
    }

    /// The times of a policy and of the best heuristic. Without a policy, it is that heuristic.
    pub fn estimate(&self, policy: Option<Candidate>, effort: Effort) -> Result<Option<Estimate>> {
        let heuristic = self.tuning.heuristic;
        let race = self.race(policy.into_iter().chain([heuristic.into()]).collect(), effort);
        let estimate = |(means, episodes): (Vec<Mean>, _)| Estimate {
            simulated_mean_time: means[0].value,
            simulated_mean_time_stderr: means[0].stderr,
            simulated_episodes: episodes,
            best_heuristic: Some(heuristic.to_string()),
            best_heuristic_mean_time: Some(means[means.len() - 1].value),
            best_heuristic_mean_time_stderr: Some(means[means.len() - 1].stderr),
        };
        Ok(race.means(effort, ESTIMATE_PRECISION, self.monitor)?.map(estimate))
    }
}
