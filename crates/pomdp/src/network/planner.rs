//! Searching with a value network.

use ndarray::ArrayView2;
use plumetrace_base::geometry::Move;
use plumetrace_search::{
    model::{Belief, Model, Searcher},
    policies::{Merits, ValueFunction, best_move, successors},
};

use super::{features::Features, perceptron::Perceptron};

/// The logarithm of more moves than any search needs. It keeps an untrained network finite.
const MOST_OUTPUT: f32 = 14.0;

pub struct Network {
    pub features: Features,
    /// Its output is the logarithm of the moves still needed.
    pub perceptron: Perceptron,
    /// The chance of each level under each sensor of the model that it was trained in.
    pub likelihoods: Vec<Vec<f32>>,
}

/// A move and an observation that leave the source unfound.
pub(super) struct Outcome {
    pub step: Move,
    pub level: usize,
    pub chance: f32,
    /// The moves still needed after it.
    pub moves: f32,
}

pub(super) fn moves_of(output: f32) -> f32 {
    output.min(MOST_OUTPUT).exp()
}

/// The moves that each move is expected to take, itself included.
pub(super) fn costs(outcomes: &[Outcome]) -> [f64; 6] {
    let mut costs = [1.0; 6];
    for Outcome { step, chance, moves, .. } in outcomes {
        costs[step.index()] += f64::from(*chance) * f64::from(*moves);
    }
    costs
}

impl Network {
    pub(super) fn new(model: &Model, features: Features, perceptron: Perceptron) -> Self {
        Self { features, perceptron, likelihoods: model.likelihoods() }
    }

    /// The best move and its cost by the network's own likelihoods, and not those of `belief`.
    pub(crate) fn decide_by_own_likelihood(&self, belief: &Belief) -> (Move, f32) {
        let (model, mut costs) = (belief.model(), [1.0; 6]);
        let contexts = model.contexts;
        let ends = model.moves().iter().filter_map(|&step| Some((step, belief.destination(step)?)));
        for (step, position) in ends {
            let sensor = usize::from(contexts.history > 0)
                * (belief.context() * contexts.moves + step.index());
            for (level, table) in
                self.likelihoods[sensor * contexts.levels..][..contexts.levels].iter().enumerate()
            {
                let mut mass = belief.mass().clone();
                let chance = mass.reweigh(model.lattice.window(table, position));
                if chance > 0.0 {
                    let context = contexts.after(belief.context(), step, level);
                    let next = Belief::from_mass(
                        model,
                        Searcher { position, last_hits: level, context },
                        mass,
                    );
                    costs[step.index()] += f64::from(chance) * f64::from(self.values(&[&next])[0]);
                }
            }
        }
        let best = best_move(belief, costs.map(|cost| -cost));
        (best, costs[best.index()] as f32)
    }

    /// The moves still needed from each belief.
    pub fn values(&self, beliefs: &[&Belief]) -> Vec<f32> {
        let mut inputs = Vec::new();
        beliefs.iter().for_each(|belief| self.features.write(belief, &mut inputs));
        self.apply(&inputs)
    }

    fn apply(&self, inputs: &[f32]) -> Vec<f32> {
        let shape = (inputs.len() / self.features.len(), self.features.len());
        let inputs = ArrayView2::from_shape(shape, inputs).expect("the rows are whole");
        self.perceptron.apply(inputs).into_iter().map(moves_of).collect()
    }

    /// Values all that may follow each belief by one matrix product, and holds only their features.
    pub(super) fn outcomes(&self, beliefs: &[&Belief]) -> Vec<Vec<Outcome>> {
        let most = beliefs.iter().map(|one| one.model().moves().len() * one.model().levels());
        let mut inputs = Vec::with_capacity(most.sum::<usize>() * self.features.len());
        let mut outcome = |(step, chance, next): (Move, f32, Belief)| {
            self.features.write(&next, &mut inputs);
            Outcome { step, level: next.last_hits(), chance, moves: 0.0 }
        };
        let mut all: Vec<Vec<_>> =
            beliefs.iter().map(|belief| successors(belief).map(&mut outcome).collect()).collect();
        all.iter_mut()
            .flatten()
            .zip(self.apply(&inputs))
            .for_each(|(one, moves)| one.moves = moves);
        all
    }
}

impl ValueFunction for Network {
    fn merits(&self, beliefs: &[&Belief]) -> Vec<Merits> {
        self.outcomes(beliefs).iter().map(|outcomes| costs(outcomes).map(|cost| -cost)).collect()
    }

    fn back_up(&self, _: &Belief, onward: Merits) -> Merits {
        onward.map(|merit| merit - 1.0)
    }
}
