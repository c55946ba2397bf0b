//! The first blank, from a start to the next hit, and what the vectors say that a path through it costs.
//!
//! A cost is a discounted count of moves. A plan that earns V costs (1 − γV)/(1 − γ).

use std::{iter::repeat_n, sync::Arc};

use plumetrace_base::{
    geometry::Move,
    random::{Stream, draw},
};
use plumetrace_search::model::Belief;
use rand::{RngExt, distr::weighted::WeightedIndex};

use super::grid::HitCosts;
use crate::{
    bounds::{Choice, LowerBound, backup::in_batches},
    problem::{Problem, Successor},
    search::SearchProblem,
};

/// Moves whose hits are valued by one matrix product.
const BATCH: usize = 12;
const WAVE: usize = 48;
/// At most this many moves in a row share their plan after a hit. The first moves have their own.
pub(super) const MOVES_PER_HIT_PLAN: usize = 8;

pub(super) struct FirstBlank<'a, 'm> {
    pub problem: &'a SearchProblem<'m>,
    /// Gives the plan after a hit.
    pub lower: &'a LowerBound,
    pub first: Belief<'m>,
    /// Of the moves of the blank.
    pub discount: f64,
    pub most_moves: usize,
}

/// A searcher that is about to make a move of a path.
pub(super) struct Stage<'m> {
    pub belief: Belief<'m>,
    pub step: Move,
    /// The discounted chance of coming this far.
    pub weight: f64,
}

type Hit<'m> = (Successor<SearchProblem<'m>>, Choice);

impl<'m> FirstBlank<'_, 'm> {
    /// The cost of never arriving, which is also put on what follows a path.
    pub fn horizon(&self) -> f64 {
        1.0 / (1.0 - self.discount)
    }

    /// Moves `belief` on without a hit, and returns the share of its weight that is left.
    pub fn advance(&self, belief: &mut Belief, step: Move) -> f64 {
        self.discount * f64::from(belief.update(step, 0))
    }

    pub fn move_of_vectors(&self, belief: &Belief<'m>) -> Move {
        let (belief, symmetry) = self.problem.canonical(belief.clone());
        let best = self.lower.choose(self.problem, &[&belief])[0];
        symmetry.inverse().step(Move::ALL[self.lower.vector(best.id).action])
    }

    pub fn stages(&self, path: &[Move]) -> impl Iterator<Item = Stage<'m>> {
        let (mut belief, mut weight) = (self.first.clone(), 1.0);
        path.iter().map(move |&step| {
            let stage = Stage { belief: belief.clone(), step, weight };
            weight *= self.advance(&mut belief, step);
            stage
        })
    }

    fn hits(&self, stage: &Stage<'m>) -> Vec<Successor<SearchProblem<'m>>> {
        let mut outcomes = self.problem.successors(&stage.belief, stage.step.index());
        outcomes.retain(|outcome| outcome.observation > 0);
        outcomes
    }

    /// What `judge` makes of each stage, given the best plan after each hit that it may have.
    fn plan_hits<T: Send>(
        &self,
        mut stages: impl Iterator<Item = Stage<'m>>,
        judge: impl Fn(&Stage<'m>, Vec<Hit<'m>>) -> T + Sync,
    ) -> Vec<T> {
        let together = |batch: &[Stage<'m>]| {
            let hits: Vec<_> = batch.iter().map(|stage| self.hits(stage)).collect();
            let beliefs: Vec<_> = hits.iter().flatten().map(|hit| &hit.belief).collect();
            let mut plans = self.lower.choose(self.problem, &beliefs).into_iter();
            let judged = |(stage, hits): (_, Vec<_>)| {
                judge(stage, hits.into_iter().zip(plans.by_ref()).collect())
            };
            batch.iter().zip(hits).map(judged).collect()
        };
        let wave =
            || Some(Vec::from_iter(stages.by_ref().take(WAVE))).filter(|wave| !wave.is_empty());
        std::iter::from_fn(wave)
            .flat_map(|wave| in_batches(&wave, [BATCH, WAVE], together))
            .collect()
    }

    fn cost_of_value(&self, value: f32) -> f32 {
        let gamma = self.problem.discount as f32;
        self.discount as f32 * (1.0 - gamma * value) / (1.0 - gamma)
    }

    pub fn cost(&self, path: &[Move]) -> f64 {
        let costs = self.plan_hits(self.stages(path), |Stage { belief, step, weight }, hits| {
            let after = hits.iter().map(|(hit, plan)| hit.chance * self.cost_of_value(plan.value));
            (
                weight * (1.0 + f64::from(after.sum::<f32>())),
                weight * self.advance(&mut belief.clone(), *step),
            )
        });
        let left = costs.last().map_or(1.0, |&(_, left)| left);
        costs.iter().map(|(cost, _)| cost).sum::<f64>() + left * self.horizon()
    }

    /// For each move, a table of offsets: what a hit there costs from then on.
    pub fn hit_costs(&self, path: &[Move]) -> Vec<HitCosts> {
        let stretch =
            |start: usize| start..path.len().min(start + MOVES_PER_HIT_PLAN.min(1 + start / 16));
        let stretches = std::iter::successors(Some(stretch(0)), |last| Some(stretch(last.end)));
        let stretches: Vec<_> = stretches.take_while(|moves| !moves.is_empty()).collect();
        let mut middles = stretches.iter().map(|moves| moves.start + moves.len() / 2).peekable();
        let stages = self.stages(path).enumerate();
        let stages = stages.filter_map(|(time, stage)| middles.next_if_eq(&time).map(|_| stage));
        let tables = self.plan_hits(stages, |Stage { belief, step, .. }, hits| {
            let levels = &belief.sensor(*step).levels;
            let mut costs = vec![0.0; levels[0].chance.len()];
            let mut chances = costs.clone();
            for (hit, plan) in hits {
                let values = self
                    .problem
                    .inverse_transformed(&self.lower.vector(plan.id).values, hit.symmetry);
                let terms = levels[hit.observation].chance.iter().zip(&*values);
                for ((cost, sum), (chance, &value)) in costs.iter_mut().zip(&mut chances).zip(terms)
                {
                    *cost += chance * self.cost_of_value(value);
                    *sum += chance;
                }
            }
            // Where the source is found there is no hit, and nothing more to pay.
            let mean = |(cost, chance): (f32, f32)| cost / chance.max(f32::MIN_POSITIVE);
            Arc::new(costs.into_iter().zip(chances).map(mean).collect::<Vec<f32>>())
        });
        let tables = tables.into_iter().zip(&stretches);
        tables.flat_map(|(table, moves)| repeat_n(table, moves.len())).collect()
    }

    /// The beliefs of this many searchers at the hits with which they leave the path.
    pub fn departures(&self, path: &[Move], count: usize, random: &mut Stream) -> Vec<Belief<'m>> {
        let chance = |stage: Stage| {
            let miss = stage.belief.clone().update(stage.step, 0);
            stage.weight
                * (1.0 - f64::from(miss) - stage.belief.chance_found(stage.step)).max(1e-12)
        };
        let Ok(times) = WeightedIndex::new(self.stages(path).map(chance)) else {
            return Vec::new();
        };
        let mut leaving = vec![0; path.len()];
        (0..count).for_each(|_| leaving[random.sample(&times)] += 1);
        let mut beliefs = Vec::new();
        for (stage, count) in self.stages(path).zip(leaving).filter(|&(_, count)| count > 0) {
            let hits = self.hits(&stage);
            let chances = || hits.iter().map(|hit| f64::from(hit.chance));
            let drawn = (0..count).filter_map(|_| draw(chances(), random));
            beliefs.extend(drawn.map(|index| hits[index].belief.clone()));
        }
        beliefs
    }
}
