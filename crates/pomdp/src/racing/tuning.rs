//! Fits the heuristic and the discount to a model. No seed changes either.

use std::sync::Arc;

use anyhow::Result;
use ndarray::Array1;
use plumetrace_base::{monitor::Monitor, simd::instruction_set};
use plumetrace_search::{
    model::Model,
    policies::{Heuristic, Rule, Tuned},
};
use serde::{Deserialize, Serialize};

use super::{
    effort::{Effort, decision_work},
    race::{Candidate, Race},
    sample::{HitCost, Sample},
    simulator::Simulator,
};
use crate::search::fingerprint;

/// Raise it when a change to the heuristics, the guard or the race may change a [`Tuning`].
const TUNING_REVISION: u32 = 1;

const WEIGHTS: [f64; 7] = [0.0, 0.02, 0.05, 0.1, 0.2, 0.4, 0.7];
const DECISIONS: f64 = 1e6;
const MOST_WORK: f64 = 3e10;
/// An arena is too large to simulate if this many crossings of it take more work than that.
const LEAST_CROSSINGS: f64 = 500.0;
const PRECISION: f64 = 0.005;
/// The pilot has this many episodes over the cells of the arena, but from 8 to 256.
const PILOT_WORK: usize = 4_000_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tuning {
    pub heuristic: Tuned,
    /// Whether it had all of [`tuning_work`], so that more effort would change nothing.
    pub is_complete: bool,
}

impl From<Tuned> for Candidate<'_> {
    fn from(heuristic: Tuned) -> Self {
        let cost = if heuristic == Tuned::SpaceAware { 1.6 } else { 1.2 };
        Self { rule: Rule::Solved(Arc::new(heuristic)), cost }
    }
}

pub fn tuning_work(model: &Model) -> f64 {
    (DECISIONS * decision_work(model)).min(MOST_WORK)
}

/// Names all that a complete [`Tuning`] depends on.
pub fn tuning_key(model: &Model) -> String {
    let Model { protocol, noise, start, max_time, first_levels, contexts, .. } = model;
    let code = (env!("CARGO_PKG_VERSION"), TUNING_REVISION, instruction_set());
    let words = format!(
        "{:?}",
        (
            code,
            fingerprint(model),
            model.arena(),
            contexts,
            protocol,
            noise,
            start,
            max_time,
            first_levels
        )
    );
    let mut hasher = blake3::Hasher::new();
    for level in &model.marginal.levels {
        hasher.update(bytemuck::cast_slice(&level.chance));
    }
    hasher.update(words.as_bytes()).finalize().to_string()
}

fn crossing_time(model: &Model) -> f64 {
    model.arena().iter().sum::<usize>() as f64
}

fn is_too_large(model: &Model) -> bool {
    LEAST_CROSSINGS * crossing_time(model) * decision_work(model) > MOST_WORK
}

/// The heuristic that arrives soonest in the model, with the loop guard. In an arena that is too
/// large to tell, it is space-aware infotaxis.
pub fn tune(model: &Model, effort: Effort, monitor: &Monitor) -> Result<Tuning> {
    let fits = model.ensure_tables_fit(3, "").is_ok();
    let heuristics: Vec<_> =
        fits.then_some(Tuned::SpaceAware).into_iter().chain(WEIGHTS.map(Tuned::Blend)).collect();
    if is_too_large(model) {
        return Ok(Tuning { heuristic: heuristics[0], ..Tuning::default() });
    }
    let simulator = Simulator::new(model, 0)?;
    let candidates = heuristics.iter().copied().map(Candidate::from).collect();
    let mut race = Race::new(&simulator, candidates, HitCost::default());
    let winner = race.winner(effort.at_most(tuning_work(model)), PRECISION, monitor)?;
    let is_complete = effort.work >= tuning_work(model) && !race.was_hurried;
    Ok(Tuning { heuristic: heuristics[winner], is_complete })
}

/// What a few episodes of infotaxis tell of a model.
#[derive(Clone, Copy)]
pub(crate) struct Pilot {
    pub mean_time: f64,
    pub hit_cost: HitCost,
}

/// Without the time for any episodes, a search is taken to be one crossing of the arena.
pub(crate) fn pilot(model: &Model, effort: Effort, monitor: &Monitor) -> Result<Pilot> {
    let (simulator, rule) =
        (Simulator::new(model, 0)?, Rule::Heuristic(Arc::new(Heuristic::Infotaxis)));
    let most =
        if is_too_large(model) { 0 } else { (PILOT_WORK / model.arena().size()).clamp(8, 256) };
    let mut sample = Sample::default();
    while sample.whole.len() < most {
        let numbers = sample.whole.len()..most.min(16.max(4 * sample.whole.len()));
        let run = |monitor: &Monitor| {
            simulator.run(&rule, ("selection", numbers), (false, true), monitor)
        };
        let Some(episodes) = monitor.optional(effort.deadline(), run)? else { break };
        sample.whole.extend(episodes);
    }
    let times = Array1::from_iter(sample.whole.iter().map(|one| f64::from(one.blank + one.after)));
    let mean_time = times.mean().unwrap_or(crossing_time(model)).max(1.0);
    Ok(Pilot { mean_time, hit_cost: HitCost::fitted([&sample].into_iter()) })
}

/// A discount whose horizon is a few arrival times, so that its best policy is about the quickest.
///
/// 1 − γ is rounded to one digit, so that the noise of the estimate seldom changes it.
pub(crate) fn automatic_discount(mean_time: f64) -> f64 {
    let one_minus_discount = (1.0 / (3.0 * mean_time + 50.0)).max(1e-5);
    let scale = 10_f64.powi(-one_minus_discount.log10().floor() as i32);
    (scale - (one_minus_discount * scale).round()) / scale
}
