//! A POMDP's matrices for the solvers. Beliefs are sparse, and are their own sketches.

use std::sync::Arc;

use plumetrace_base::random::{Stream, draw};

use super::{
    initial::{blind_values, informed_values},
    model::Pomdp,
};
use crate::{
    bounds::{MAX_QUERIES, least_ratio},
    problem::{AlphaVector, Continuation, Problem, Sizes, Start, Successor},
};

/// Smaller numbers count as zero, to avoid denormals.
const NEGLIGIBLE: f32 = 1e-18;

/// (state, probability), in order of state.
pub(super) type SparseBelief = Vec<(u32, f32)>;

pub struct TabularProblem<'p> {
    pomdp: &'p Pomdp,
    terminal: Vec<bool>,
    optimistic: Vec<Vec<f32>>,
}

impl<'p> TabularProblem<'p> {
    pub fn new(pomdp: &'p Pomdp) -> Self {
        let terminal = (0..pomdp.states.count).map(|state| pomdp.is_terminal(state)).collect();
        Self { pomdp, terminal, optimistic: informed_values(pomdp) }
    }

    pub fn sizes(pomdp: &Pomdp) -> Sizes {
        /// A successor and its plan, beside the entries of its belief.
        const OUTCOME: usize = 160;
        let (vector, actions) = (pomdp.states.count * size_of::<f32>(), pomdp.actions.count);
        let entries = pomdp.emissions.nonzeros();
        let outcomes = entries.min(actions * pomdp.observations.count);
        let sketches = MAX_QUERIES.min(outcomes + 1);
        Sizes {
            // The first bounds are worked out in double precision, beside a list of their states.
            problem: pomdp.bytes() + 8 * actions * vector,
            belief: 2 * vector,
            vector,
            sketch: vector,
            expansion: entries * size_of::<(u32, f32)>()
                + outcomes * OUTCOME
                + (sketches + 4) * vector,
        }
    }

    fn best_action(&self, merit: impl Fn(usize) -> f32) -> usize {
        let merits = (0..self.actions()).map(|action| (action, merit(action)));
        merits
            .reduce(|best, next| if next.1 > best.1 { next } else { best })
            .map_or(0, |best| best.0)
    }
}

impl Problem for TabularProblem<'_> {
    type Belief = SparseBelief;
    type Symmetry = ();
    const GAP_CAN_CLOSE: bool = true;

    fn discount(&self) -> f64 {
        self.pomdp.discount
    }

    fn actions(&self) -> usize {
        self.pomdp.actions.count
    }

    fn contexts(&self) -> usize {
        1
    }

    fn starts(&self) -> Vec<Start<SparseBelief>> {
        let start = (0..).zip(self.pomdp.start.iter().copied());
        let belief = start.filter(|&(_, mass)| mass > 0.0).collect();
        vec![Start { belief, chance: 1.0, weight: 1.0 }]
    }

    fn context(&self, _: &SparseBelief) -> usize {
        0
    }

    fn allows(&self, _: &SparseBelief, _: usize) -> bool {
        true
    }

    fn reward(&self, belief: &SparseBelief, action: usize) -> f32 {
        self.value(belief, &self.pomdp.rewards[self.pomdp.row(action, 0)..])
    }

    /// Terminal states are worth zero under every plan, so their mass leaves the belief.
    fn successors(&self, belief: &SparseBelief, action: usize) -> Vec<Successor<Self>> {
        let mut predicted = vec![0.0f32; self.pomdp.states.count];
        for &(state, mass) in belief {
            for (next, chance) in self.pomdp.next_states(action, state as usize) {
                predicted[next] += mass * chance;
            }
        }
        let mut by_observation = vec![Vec::new(); self.pomdp.observations.count];
        for (state, &mass) in predicted.iter().enumerate() {
            if mass > 0.0 && !self.terminal[state] {
                for (observation, chance) in self.pomdp.emitted(action, state) {
                    if mass * chance > NEGLIGIBLE {
                        by_observation[observation].push((state as u32, mass * chance));
                    }
                }
            }
        }
        let successor = |(observation, mut belief): (usize, SparseBelief)| {
            let chance = belief.iter().map(|&(_, mass)| f64::from(mass)).sum::<f64>() as f32;
            belief.iter_mut().for_each(|(_, mass)| *mass /= chance);
            belief.shrink_to_fit();
            (chance > 0.0).then_some(Successor { observation, chance, belief, symmetry: () })
        };
        by_observation.into_iter().enumerate().filter_map(successor).collect()
    }

    fn value(&self, belief: &SparseBelief, values: &[f32]) -> f32 {
        let terms = belief.iter().map(|&(state, mass)| f64::from(mass * values[state as usize]));
        terms.sum::<f64>() as f32
    }

    /// An observation without a continuation takes the likeliest one's.
    fn compose(&self, _: usize, action: usize, then: &[Continuation<()>]) -> Vec<f32> {
        let pomdp = self.pomdp;
        let Some(likeliest) = then.iter().max_by(|a, b| a.chance.total_cmp(&b.chance)) else {
            return blind_values(pomdp, action);
        };
        let mut plans = vec![likeliest.values; pomdp.observations.count];
        then.iter().for_each(|plan| plans[plan.observation] = plan.values);
        let on_arrival = |state: usize| -> f64 {
            let emitted = pomdp.emitted(action, state);
            emitted.map(|(seen, chance)| f64::from(chance) * f64::from(plans[seen][state])).sum()
        };
        let after: Vec<f64> = (0..pomdp.states.count).map(on_arrival).collect();
        let values = (0..after.len()).map(|s| pomdp.one_step(action, s, |next| after[next]) as f32);
        values.map(|value| if value.abs() < NEGLIGIBLE { 0.0 } else { value }).collect()
    }

    fn sketch_len(&self) -> usize {
        self.pomdp.states.count
    }

    fn sketch_belief(&self, belief: &SparseBelief) -> Vec<f32> {
        let mut dense = vec![0.0; self.sketch_len()];
        belief.iter().for_each(|&(state, mass)| dense[state as usize] = mass);
        dense
    }

    fn sketch_vector(&self, values: &[f32]) -> Vec<f32> {
        values.to_vec()
    }

    fn shortlist(&self) -> usize {
        1
    }

    fn pessimistic_vectors(&self) -> Vec<AlphaVector> {
        let blind = |action| AlphaVector {
            context: 0,
            action,
            values: Arc::new(blind_values(self.pomdp, action)),
        };
        (0..self.actions()).map(blind).collect()
    }

    fn optimistic_vectors(&self) -> Vec<Vec<f32>> {
        self.optimistic.clone()
    }

    fn sawtooth_ratio(&self, belief: &SparseBelief, part: &SparseBelief) -> f32 {
        if part.len() > belief.len() {
            return 0.0;
        }
        let mut rest = belief.iter();
        least_ratio(part.iter().map(|&(state, part)| {
            let found =
                rest.find(|(other, _)| *other >= state).filter(|(other, _)| *other == state);
            (found.map_or(0.0, |&(_, whole)| whole), part)
        }))
    }

    fn entropy(&self, belief: &SparseBelief) -> f32 {
        belief.iter().map(|(_, mass)| -mass * mass.log2()).sum()
    }

    fn bytes(&self, belief: &SparseBelief) -> usize {
        size_of_val(&belief[..])
    }

    fn guides(&self) -> usize {
        3
    }

    /// QMDP, the best action for a state drawn from the belief, or the least expected entropy.
    fn guide(&self, guide: usize, belief: &SparseBelief, random: &mut Stream) -> usize {
        match guide {
            0 => self.best_action(|action| self.value(belief, &self.optimistic[action])),
            1 => {
                let drawn = draw(belief.iter().map(|&(_, mass)| mass.into()), random);
                let state = belief[drawn.expect("a belief is never empty")].0 as usize;
                self.best_action(|action| self.optimistic[action][state])
            }
            _ => self.best_action(|action| {
                let successors = self.successors(belief, action).into_iter();
                -successors.map(|next| next.chance * self.entropy(&next.belief)).sum::<f32>()
            }),
        }
    }
}
