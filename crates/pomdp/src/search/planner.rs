//! Searching with alpha vectors.

use std::sync::Arc;

use plumetrace_base::geometry::{Move, Transform};
use plumetrace_search::{
    model::Belief,
    policies::{BeliefPolicy, Merits, ValueFunction, expected_after},
};
use rayon::prelude::*;

use super::{
    coarse_grid::CoarseGrid,
    problem::SearchProblem,
    rounded::{Rounded, RoundedVector, Values},
};
use crate::{
    bounds::{LowerBound, Panels},
    problem::{AlphaVector, Problem},
};

/// Longer than the solver's, because a policy has many more vectors that sketch alike.
const SHORTLIST: usize = 16;
/// Vectors that are sketched at once.
const SKETCH_BATCH: usize = 256;

/// Takes the allowed move of the best vector.
pub struct SolvedPolicy {
    discount: f64,
    symmetries: usize,
    coarse_grid: Arc<CoarseGrid>,
    exact: LowerBound,
    /// For each context, its rounded vectors and their sketches.
    rounded: Vec<(Vec<RoundedVector>, Panels)>,
    values: Values,
}

impl SolvedPolicy {
    pub fn new(
        problem: &SearchProblem,
        vectors: &[AlphaVector],
        rounded: Option<&Rounded>,
    ) -> Self {
        // These give every allowed move a vector, whatever the file holds.
        let mut exact = LowerBound::new(problem, &problem.pessimistic_vectors());
        exact.extend(problem, vectors, 1.0);
        let values = rounded.map_or([0.0; _], Rounded::midpoints);
        let set = |_| (Vec::new(), Panels::new(problem.sketch_len()));
        let mut sets: Vec<_> = (0..problem.contexts()).map(set).collect();
        for sketch_batch in rounded.iter().flat_map(|rounded| rounded.vectors.chunks(SKETCH_BATCH))
        {
            let sketch = |one: &RoundedVector| problem.sketch_vector(&one.decoded(&values).values);
            for (vector, sketch) in
                sketch_batch.iter().zip(sketch_batch.par_iter().map(sketch).collect::<Vec<_>>())
            {
                let (vectors, sketches) = &mut sets[vector.context];
                vectors.push(vector.clone());
                sketches.push(&sketch);
            }
        }
        let (discount, symmetries) = (problem.discount(), problem.symmetries);
        let coarse_grid = Arc::clone(&problem.coarse_grid);
        Self { discount, symmetries, coarse_grid, exact, rounded: sets, values }
    }

    /// The move and the value at each belief.
    pub fn decide(&self, beliefs: &[&Belief]) -> Vec<(Move, f32)> {
        let Some(first) = beliefs.first() else { return Vec::new() };
        let has_rounded = self.rounded.iter().any(|(vectors, _)| !vectors.is_empty());
        let problem = SearchProblem {
            model: first.model(),
            discount: self.discount,
            symmetries: self.symmetries,
            shortlist: if has_rounded { 1 } else { SHORTLIST },
            coarse_grid: Arc::clone(&self.coarse_grid),
        };
        let views: Vec<_> =
            beliefs.iter().map(|&belief| problem.canonical(belief.clone())).collect();
        let canonical: Vec<_> = views.iter().map(|(belief, _)| belief).collect();
        let choices = self.exact.choose(&problem, &canonical).into_iter();
        let mut best: Vec<_> =
            choices.map(|one| (self.exact.vector(one.id).action, one.value)).collect();
        self.try_rounded(&problem, &canonical, &mut best);
        let decision = |((action, value), (_, symmetry)): ((usize, f32), &(_, Transform))| {
            (symmetry.inverse().step(Move::ALL[action]), value)
        };
        best.into_iter().zip(&views).map(decision).collect()
    }

    /// Replaces each belief's `best` action and value where a rounded vector is better.
    fn try_rounded(&self, problem: &SearchProblem, beliefs: &[&Belief], best: &mut [(usize, f32)]) {
        let sets = self.rounded.iter().enumerate().filter(|(_, (vectors, _))| !vectors.is_empty());
        for (context, (vectors, panels)) in sets {
            let ours: Vec<usize> =
                (0..beliefs.len()).filter(|&i| beliefs[i].context() == context).collect();
            let sketches: Vec<_> =
                ours.iter().map(|&i| problem.sketch_belief(beliefs[i])).collect();
            let allowed = |query: usize, slot: usize| {
                problem.allows(beliefs[ours[query]], vectors[slot].action)
            };
            for (&i, shortlist) in ours.iter().zip(panels.best(&sketches, SHORTLIST, allowed)) {
                for vector in shortlist.iter().map(|candidate| &vectors[candidate.slot]) {
                    let value = vector.value(beliefs[i], &self.values);
                    if value > best[i].1 {
                        best[i] = (vector.action, value);
                    }
                }
            }
        }
    }
}

impl BeliefPolicy for SolvedPolicy {
    fn moves(&self, beliefs: &[&Belief]) -> Vec<Move> {
        self.decide(beliefs).into_iter().map(|(step, _)| step).collect()
    }

    fn batch_size(&self) -> usize {
        96
    }
}

impl ValueFunction for SolvedPolicy {
    fn merits(&self, beliefs: &[&Belief]) -> Vec<Merits> {
        let values =
            |next: &[&Belief]| self.decide(next).iter().map(|best| best.1.into()).collect();
        let onward = expected_after(beliefs, values);
        beliefs.iter().zip(onward).map(|(belief, sums)| self.back_up(belief, sums)).collect()
    }

    fn back_up(&self, belief: &Belief, mut onward: Merits) -> Merits {
        for step in belief.allowed_moves() {
            onward[step.index()] = belief.chance_found(step) + self.discount * onward[step.index()];
        }
        onward
    }
}
