//! Picks the vectors to return by their simulated arrival time, which no bound measures.

use std::sync::Arc;

use anyhow::Result;
use plumetrace_base::monitor::Monitor;
use plumetrace_search::policies::Rule;
use rayon::prelude::*;

use super::{opening::Opening, planner::SolvedPolicy, problem::SearchProblem, rounded::Rounded};
use crate::{
    bounds::{Bounds, MEGABYTE},
    problem::AlphaVector,
    simulator::PolicySimulator,
};

/// Below this there is too little to choose between, and too little time for it.
const LEAST_BACKUPS: usize = 10_000;
/// Moves to simulate in all, for each backup made. A backup costs about ten.
const STEPS_PER_BACKUP: f64 = 0.5;
const PILOT_EPISODES: usize = 32;
/// Vectors that take more than this are rounded.
const MOST_EXACT_BYTES: usize = 20 * MEGABYTE;

/// The vectors of a policy, the most needed first.
pub struct Kept {
    /// Beside rounded ones, only those on which the lower bound rests.
    pub exact: Vec<AlphaVector>,
    pub rounded: Option<Rounded>,
    /// How many of the first are the bound's own.
    fewest: usize,
    backups: usize,
    /// The episodes that there is memory to simulate.
    affordable: usize,
}

impl Kept {
    pub fn new(bounds: Bounds<SearchProblem>, may_round: bool) -> Self {
        let (discount, backups, vectors) =
            (bounds.problem.discount, bounds.backups, bounds.policy());
        let fewest = bounds.essential_vectors().count() + bounds.lower.len();
        let (sizes, held) = (bounds.budget.sizes, vectors.len() * bounds.budget.per_backup(0));
        // At worst every episode holds its own belief, and a copy of it.
        let affordable = bounds.budget.room.saturating_sub(held) / (2 * sizes.belief);
        let best_at_starts = bounds.best_at_starts.clone();
        drop(bounds);
        if !may_round || vectors.len() * sizes.vector <= MOST_EXACT_BYTES {
            return Self { exact: vectors, rounded: None, fewest, backups, affordable };
        }
        let mut rounded = Rounded::new(discount);
        let round = rounded.rounder();
        rounded.vectors = vectors.into_par_iter().map(|vector| round(&vector)).collect();
        Self { exact: best_at_starts, rounded: Some(rounded), fewest, backups, affordable }
    }

    fn len(&self) -> usize {
        self.rounded.as_ref().map_or(self.exact.len(), |rounded| rounded.vectors.len())
    }

    fn first(&self, count: usize) -> Self {
        let mut kept = Self { exact: self.exact.clone(), rounded: self.rounded.clone(), ..*self };
        match &mut kept.rounded {
            Some(rounded) => rounded.vectors.truncate(count),
            None => kept.exact.truncate(count),
        }
        kept
    }

    /// All the vectors, unless the bound's alone, or a number halfway to that, arrive clearly sooner.
    pub fn select(
        self,
        problem: &SearchProblem,
        opening: &Arc<Opening>,
        seed: u64,
        monitor: &Monitor,
    ) -> Result<Self> {
        let Self { fewest, backups, affordable, .. } = self;
        if backups < LEAST_BACKUPS || fewest >= self.len() || affordable < PILOT_EPISODES {
            return Ok(self);
        }
        let best = monitor.optional(|monitor| self.best_count(problem, opening, seed, monitor))?;
        Ok(self.first(best.unwrap_or(self.len())))
    }

    fn best_count(
        &self,
        problem: &SearchProblem,
        opening: &Arc<Opening>,
        seed: u64,
        monitor: &Monitor,
    ) -> Result<usize> {
        let Self { fewest, backups, affordable, .. } = *self;
        let counts = [self.len(), fewest.midpoint(self.len()), fewest];
        let simulator = PolicySimulator::new(problem.model, seed, monitor)?;
        let rule = |count| {
            let Self { exact, rounded, .. } = self.first(count);
            Rule::Solved(opening.before(Arc::new(SolvedPolicy::new(
                problem,
                &exact,
                rounded.as_ref(),
            ))))
        };

        let whole = rule(self.len());
        let steps_per_episode =
            simulator.times(whole.clone(), PILOT_EPISODES)?.sum() / PILOT_EPISODES as f64;
        let steps = STEPS_PER_BACKUP * backups as f64 / counts.len() as f64;
        let episodes = ((steps / steps_per_episode) as usize).clamp(PILOT_EPISODES, affordable);
        let (mut best, mut best_times) = (self.len(), simulator.times(whole, episodes)?);
        for &count in &counts[1..] {
            let rival_times = simulator.times(rule(count), episodes)?;
            let savings = &best_times - &rival_times;
            if savings.sum() > 2.0 * savings.std(1.0) * (episodes as f64).sqrt() {
                (best, best_times) = (count, rival_times);
            }
        }
        Ok(best)
    }
}
