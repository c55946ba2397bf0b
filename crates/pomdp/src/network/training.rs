//! Takes turns at acting and learning until there is a reason to stop.

use anyhow::{Result, ensure};
use ndarray::Array2;
use plumetrace_base::{geometry::Transform, random::stream, settings::names::MEMORY};
use plumetrace_search::model::{Belief, Model};
use rayon::prelude::*;

use super::{
    actors::{Actor, Experience, Steering, act},
    features::Features,
    learner::{Learner, ROUNDS_KEPT},
    perceptron::Perceptron,
    planner::Network,
};
use crate::{
    bounds::MEGABYTE,
    solvers::{HistoryRow, Run, StopReason, record},
};

/// Few searchers make long rollouts, which carry the cost of a long search back to its start.
const ACTORS: usize = 32;
const LEAST_ACTORS: usize = 8;
/// The beliefs that the actors meet in one round.
const SAMPLES_PER_ROUND: usize = 4096;
/// How often each is learned from, on average.
const REUSE: usize = 6;
const HIDDEN: [usize; 2] = [128, 64];
/// Heuristics steer a new network for this many rounds, or this share of a shorter run.
const GUIDED_ROUNDS: usize = 15;
const GUIDED_SHARE: f64 = 0.15;
const LEARNING_RATE: f32 = 2e-3;

pub struct Trained {
    pub network: Network,
    pub reason: StopReason,
    pub iterations: usize,
    pub samples: usize,
    /// Seconds, the mean time of the latest episodes, the time predicted at the start, and samples.
    pub curve: Vec<HistoryRow>,
}

/// `mean_time` is roughly that of a heuristic.
pub(crate) fn train(
    model: &Model,
    (resumed, mean_time): (Option<Perceptron>, f64),
    run: &Run,
) -> Result<Trained> {
    let (features, seed, is_resumed) = (Features::of(model), run.params.seed, resumed.is_some());
    let count = affordable_actors(model, &features, run.params.megabytes)?;
    let mut actors: Vec<_> =
        (0..count).map(|n| Actor::new(model, stream(seed, "actor", n as u64))).collect();
    let widths = [&[features.len()], &HIDDEN[..]].concat();
    let fresh = || Perceptron::new(&widths, mean_time.ln() as f32, &mut stream(seed, "weights", 0));
    let mut network = Network::new(model, features, resumed.unwrap_or_else(fresh));
    let (mut learner, mut curve, mut pace) = (None, Vec::new(), [0.0; 2]);
    let (progress, stop) = (run.monitor.task("training", 1000), &|| run.outside_reason().is_some());
    let (mut iterations, mut samples, mut shown) = (0, 0, 0);
    loop {
        let history_row =
            [run.elapsed(), pace[0] / pace[1], predicted_time(model, &network), samples as f64];
        record(&mut curve, history_row);
        let enough = run.params.iterations.is_some_and(|most| iterations >= most);
        if let Some(reason) = run.outside_reason().or(enough.then_some(StopReason::Iterations)) {
            return Ok(Trained { network, reason, iterations, samples, curve });
        }
        let done = run.share_done_evenly(iterations);
        let is_guided = !is_resumed && iterations < GUIDED_ROUNDS && done < GUIDED_SHARE;
        let steering = if is_guided { Steering::Heuristics } else { Steering::Network };
        let parts = actors.par_chunks_mut(count.div_ceil(rayon::current_num_threads()));
        let rollout = (steering, SAMPLES_PER_ROUND / count);
        let met: Vec<Experience> =
            parts.flat_map_iter(|part| act(part, &network, rollout, stop)).collect();

        let returns: Vec<f32> = met.iter().flat_map(|one| &one.returns).copied().collect();
        let inputs = met.iter().map(|one| &one.inputs[..]).collect::<Vec<_>>().concat();
        let inputs = Array2::from_shape_vec((returns.len(), network.features.len()), inputs)?;
        let ended: usize = met.iter().map(|one| one.episodes_ended).sum();
        pace = [0.9 * pace[0] + returns.len() as f64, 0.9 * pace[1] + ended as f64];
        samples += returns.len();
        let learner = learner.get_or_insert_with(|| {
            let symmetries = Transform::all(model.arena().axes()).take(model.symmetries());
            let images = symmetries.map(|symmetry| network.features.images(symmetry)).collect();
            let start = (network.perceptron.clone(), is_resumed);
            Learner::new(start, inputs.view(), images, stream(seed, "batches", 0))
        });
        learner.remember(inputs, returns);
        // A trained network would lose what it knows at the full rate.
        let rate = LEARNING_RATE * if is_resumed { 0.3 } else { 1.0 };
        let rate = rate * (1.0 - done as f32).max(0.02);
        learner.fit(REUSE * SAMPLES_PER_ROUND, rate, stop);
        network.perceptron = learner.perceptron();
        iterations += 1;
        let done = (1000.0 * run.share_done(iterations)) as u64;
        progress.advance(done - std::mem::replace(&mut shown, done))?;
    }
}

/// The network's own estimate of the mean arrival time.
fn predicted_time(model: &Model, network: &Network) -> f64 {
    let starts = model.first_levels.iter().enumerate().filter(|(_, chance)| **chance > 0.0);
    let moves = |level| f64::from(network.values(&[&Belief::first(model, level)])[0]);
    starts.map(|(level, chance)| chance * moves(level)).sum()
}

fn affordable_actors(model: &Model, features: &Features, megabytes: usize) -> Result<usize> {
    /// The program, and the weights with their gradients and moments.
    const FIXED: usize = 40 * MEGABYTE;
    let (input, levels) = (features.len() * size_of::<f32>(), model.levels());
    let sensors =
        1 + usize::from(model.contexts.count() > 1) * model.contexts.count() * model.moves().len();
    let tables = (sensors * (5 * levels + 1) + 2) * model.lattice.len() * size_of::<f32>();
    let shared =
        FIXED + tables + ((ROUNDS_KEPT + 3) * SAMPLES_PER_ROUND + 8 * features.len()) * input;
    let actor =
        2 * size_of_val(model.lattice.zeros().cells()) + 2 * model.moves().len() * levels * input;
    let count = megabytes.saturating_mul(MEGABYTE).saturating_sub(shared) / actor;
    ensure!(
        count >= LEAST_ACTORS,
        "training needs at least {} MB, and {MEMORY} is {megabytes}: raise it",
        (shared + LEAST_ACTORS * actor).div_ceil(MEGABYTE)
    );
    Ok(count.min(ACTORS))
}
