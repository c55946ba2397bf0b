//! A solver's own trial searches in its model. Whatever the seed, `search` has other episodes.

use std::sync::Arc;

use anyhow::Result;
use ndarray::Array1;
use plumetrace_base::monitor::Monitor;
use plumetrace_search::{
    episodes::{Environment, Runner, World},
    model::Model,
    policies::{Agent, Heuristic, Rule},
};

use crate::policy::Estimate;

/// The heuristic is tried in this many episodes over the cells of the arena, but from 8 to 256.
const PILOT_WORK: usize = 4_000_000;

pub(super) struct PolicySimulator<'a> {
    model: &'a Model,
    world: World,
    seed: u64,
    monitor: &'a Monitor,
}

impl<'a> PolicySimulator<'a> {
    pub fn new(model: &'a Model, seed: u64, monitor: &'a Monitor) -> Result<Self> {
        Ok(Self { model, world: World::of_model(model)?, seed, monitor })
    }

    /// The arrival times of a guarded policy. A failure counts as T_max.
    pub fn times(&self, rule: Rule, episodes: usize) -> Result<Array1<f64>> {
        self.times_for("selection", rule, episodes)
    }

    /// Its mean time, in other episodes than those of [`times`](Self::times).
    pub fn estimate(&self, rule: Rule, episodes: usize) -> Result<Estimate> {
        let times = self.times_for("estimate", rule, episodes)?;
        Ok(Estimate {
            simulated_mean_time: times.sum() / episodes as f64,
            simulated_mean_time_stderr: times.std(1.0) / (episodes as f64).sqrt(),
            simulated_episodes: episodes,
        })
    }

    fn times_for(&self, purpose: &'static str, rule: Rule, episodes: usize) -> Result<Array1<f64>> {
        let Self { model, ref world, seed, monitor } = *self;
        let max_time = model.max_time;
        let environment = Environment { model, world, walls: false, max_time, seed, purpose };
        let searcher = [Agent { rule, guarded: true }];
        let trials = Runner::new(environment, &searcher)?.trials(0..episodes, monitor)?;
        Ok(trials.iter().map(|trial| trial.time as f64).collect())
    }
}

/// The mean time of infotaxis, roughly. No seed changes it.
pub(super) fn heuristic_time(model: &Model, monitor: &Monitor) -> Result<f64> {
    let episodes = (PILOT_WORK / model.arena().size()).clamp(8, 256);
    let infotaxis = Rule::Heuristic(Arc::new(Heuristic::Infotaxis));
    Ok((PolicySimulator::new(model, 0, monitor)?.times(infotaxis, episodes)?.sum()
        / episodes as f64)
        .max(1.0))
}

/// A discount whose horizon is a few arrival times, so that its best policy is about the quickest.
///
/// 1 − γ is rounded to one digit, so that the noise of the estimate seldom changes it.
pub fn automatic_discount(model: &Model, monitor: &Monitor) -> Result<f64> {
    let one_minus_discount = (1.0 / (3.0 * heuristic_time(model, monitor)? + 50.0)).max(1e-5);
    let scale = 10_f64.powi(-one_minus_discount.log10().floor() as i32);
    Ok((scale - (one_minus_discount * scale).round()) / scale)
}
