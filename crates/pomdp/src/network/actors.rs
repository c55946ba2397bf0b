//! Episodes in belief space, and the multi-step returns that they give.
//!
//! The model gives the exact expectation over each next observation. So a return is that one-step
//! value, plus a share of how far the next return exceeded the value that was assumed for it. The
//! luck of the observations then cancels, as far as the network is right.

use plumetrace_base::{
    geometry::Move,
    random::{Stream, draw, draw_chance},
};
use plumetrace_search::{
    model::{Belief, Model},
    policies::{best_move, information_gains, space_aware_move},
};
use rand::{RngExt, seq::IteratorRandom};

use super::planner::{Network, Outcome, costs};

/// The chance of a random move, which shows the network what lies beside its own path.
const EXPLORATION: f32 = 0.05;
/// The share of each later correction that a return takes in.
const TRACE_DECAY: f32 = 0.95;

/// One episode after another.
pub(super) struct Actor<'m> {
    belief: Belief<'m>,
    time: usize,
    random: Stream,
}

/// Who chooses the moves.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Steering {
    Heuristics,
    Network,
}

/// What one actor met in a rollout.
#[derive(Default)]
pub(super) struct Experience {
    /// A row for each belief.
    pub inputs: Vec<f32>,
    pub returns: Vec<f32>,
    /// What the network made of the belief that followed each, unless the episode ended.
    assumed: Vec<Option<f32>>,
    pub episodes_ended: usize,
}

impl<'m> Actor<'m> {
    pub fn new(model: &'m Model, mut random: Stream) -> Self {
        Self { belief: first_belief(model, &mut random), time: 0, random }
    }

    fn step(&mut self, outcomes: &[Outcome], steering: Steering, met: &mut Experience) {
        let Self { belief, random, .. } = self;
        let costs = costs(outcomes);
        let best = match steering {
            Steering::Network => best_move(belief, costs.map(|cost| -cost)),
            // Taking turns breaks the loops that each has.
            Steering::Heuristics if self.time / 64 % 2 == 1 => {
                best_move(belief, information_gains(belief))
            }
            Steering::Heuristics => space_aware_move(belief),
        };
        met.returns.push(costs[best.index()] as f32);
        let explores = random.random::<f32>() < EXPLORATION;
        let step: Move = belief.allowed_moves().choose(random).filter(|_| explores).unwrap_or(best);
        let mut possible = outcomes.iter().filter(|outcome| outcome.step == step);
        let chances = possible.clone().map(|outcome| f64::from(outcome.chance));
        self.time += 1;
        match draw_chance(chances, random).and_then(|index| possible.nth(index)) {
            Some(outcome) if self.time < belief.model().max_time => {
                belief.update(step, outcome.level);
                met.assumed.push(Some(outcome.moves));
            }
            _ => {
                (*belief, self.time) = (first_belief(belief.model(), random), 0);
                met.assumed.push(None);
                met.episodes_ended += 1;
            }
        }
    }
}

fn first_belief<'m>(model: &'m Model, random: &mut Stream) -> Belief<'m> {
    Belief::first(
        model,
        draw(model.first_levels.iter().copied(), random).expect("some first level has a chance"),
    )
}

/// Takes each actor `steps` further, or until `stop`.
pub(super) fn act(
    actors: &mut [Actor],
    network: &Network,
    (steering, steps): (Steering, usize),
    stop: &(dyn Fn() -> bool + Sync),
) -> Vec<Experience> {
    let mut all: Vec<Experience> = actors.iter().map(|_| Experience::default()).collect();
    for _ in (0..steps).take_while(|&step| step == 0 || !stop()) {
        let outcomes = network.outcomes(&Vec::from_iter(actors.iter().map(|actor| &actor.belief)));
        for ((actor, outcomes), met) in actors.iter_mut().zip(outcomes).zip(&mut all) {
            network.features.write(&actor.belief, &mut met.inputs);
            actor.step(&outcomes, steering, met);
        }
    }
    for Experience { returns, assumed, .. } in &mut all {
        for time in (1..returns.len()).rev() {
            let correction = assumed[time - 1].map_or(0.0, |assumed| returns[time] - assumed);
            returns[time - 1] += TRACE_DECAY * correction;
        }
    }
    all
}
