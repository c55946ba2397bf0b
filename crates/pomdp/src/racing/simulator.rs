//! A solver's own trial searches in its model. Whatever the seed, `search` has other episodes.

use std::ops::Range;

use anyhow::Result;
use plumetrace_base::monitor::Monitor;
use plumetrace_search::{
    episodes::{Environment, Runner, World},
    model::Model,
    policies::{Agent, Rule},
};

use super::sample::Episode;

/// More episodes at once would only take more memory.
pub(super) const MOST_AT_ONCE: usize = 16_384;

/// Each thread computes the first blank again, which fewer episodes do not repay. Those that end
/// with it must be this many for each cell.
const EPISODES_TO_SPLIT: usize = 200;
const BLANKS_TO_SPLIT: usize = 2;

pub(crate) struct Simulator<'a> {
    pub model: &'a Model,
    world: World,
    seed: u64,
}

impl<'a> Simulator<'a> {
    pub fn new(model: &'a Model, seed: u64) -> Result<Self> {
        Ok(Self { model, world: World::of_model(model)?, seed })
    }

    /// Episodes with the loop guard. Those of different purposes are independent. It `is_alone`
    /// if little other work runs beside it.
    pub(super) fn run(
        &self,
        rule: &Rule,
        (purpose, numbers): (&'static str, Range<usize>),
        (ends_at_hit, is_alone): (bool, bool),
        monitor: &Monitor,
    ) -> Result<Vec<Episode>> {
        let Self { model, ref world, seed } = *self;
        let max_time = model.max_time;
        let environment = Environment { model, world, walls: false, max_time, seed, purpose };
        let searcher = [Agent { rule: rule.clone(), guarded: true }];
        let mut runner = Runner::new(environment, &searcher)?;
        runner.ends_at_hit = ends_at_hit;
        let least = if ends_at_hit { BLANKS_TO_SPLIT * model.arena().size() } else { 0 };
        if !is_alone && numbers.len() < least.max(EPISODES_TO_SPLIT) {
            runner.threads = 1;
        }
        let mut episodes = Vec::with_capacity(numbers.len());
        for first in numbers.clone().step_by(MOST_AT_ONCE) {
            runner.run(first..numbers.end.min(first + MOST_AT_ONCE), monitor, |outcomes| {
                episodes.extend(outcomes.iter().map(Episode::from));
                Ok(())
            })?;
        }
        Ok(episodes)
    }

    /// The plain mean of T, with a failure counted as T_max.
    #[cfg(test)]
    pub fn mean_time(&self, rule: &Rule, episodes: usize, monitor: &Monitor) -> Result<f64> {
        let whole = self.run(rule, ("selection", 0..episodes), (false, true), monitor)?;
        Ok(whole.iter().map(|one| f64::from(one.blank + one.after)).sum::<f64>() / episodes as f64)
    }
}
