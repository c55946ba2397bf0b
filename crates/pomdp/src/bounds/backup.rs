//! The point-based Bellman backup that every solver shares.

use std::sync::Arc;

use rayon::prelude::*;

use super::lower::{Choice, LowerBound, Sketched};
use crate::problem::{AlphaVector, Continuation, Problem, Successor};

/// An action at a belief, and the best plan for each of its outcomes.
pub struct Branch<P: Problem> {
    pub action: usize,
    pub reward: f32,
    pub outcomes: Vec<(Successor<P>, Choice)>,
    /// A lower bound on the action's value.
    pub value: f32,
}

/// One step of lookahead from a belief.
pub struct Expansion<P: Problem> {
    /// The bound at the belief as it stands.
    pub current: Choice,
    pub branches: Vec<Branch<P>>,
}

pub struct Backup {
    pub current: Choice,
    /// The new vector, if it beats the bound.
    pub improvement: Option<Sketched>,
    /// The plans that follow the best action, each with its chance.
    pub followed: Vec<(Choice, f32)>,
}

/// Runs `work` on parts of `items` that are small enough to balance the threads, yet large enough
/// for matrix products, and on no more than `width` items at once. The parts must not affect one
/// another's results.
pub(crate) fn in_batches<T: Sync, R: Send>(
    items: &[T],
    [largest, width]: [usize; 2],
    work: impl Fn(&[T]) -> Vec<R> + Sync + Send,
) -> Vec<R> {
    let mut results = Vec::with_capacity(items.len());
    for wave in items.chunks(width) {
        let parts = wave.len().div_ceil(largest).next_multiple_of(rayon::current_num_threads());
        let parts = wave.par_chunks(wave.len().div_ceil(parts)).with_max_len(1);
        results.par_extend(parts.flat_map_iter(&work));
    }
    results
}

/// Backs up each belief against the same bound, on all threads.
pub(crate) fn back_up<P: Problem>(
    problem: &P,
    bound: &LowerBound,
    beliefs: &[&P::Belief],
    width: usize,
) -> Vec<Backup> {
    in_batches(beliefs, [8, width], |beliefs| {
        let expansions = beliefs.iter().zip(expand(problem, bound, beliefs));
        expansions.map(|(belief, expansion)| conclude(problem, bound, belief, &expansion)).collect()
    })
}

/// Chooses a plan for every (belief, action, observation) with one matrix product.
pub fn expand<P: Problem>(
    problem: &P,
    bound: &LowerBound,
    beliefs: &[&P::Belief],
) -> Vec<Expansion<P>> {
    let branch_out = |belief| -> Vec<_> {
        problem.allowed_actions(belief).map(|a| (a, problem.successors(belief, a))).collect()
    };
    let trees: Vec<_> = beliefs.iter().copied().map(branch_out).collect();
    let mut queries = Vec::new();
    for (belief, tree) in beliefs.iter().zip(&trees) {
        queries.push(*belief);
        queries.extend(tree.iter().flat_map(|(_, successors)| successors).map(|s| &s.belief));
    }
    let mut choices = bound.choose(problem, &queries).into_iter();

    let expansion = |(belief, tree): (&&P::Belief, Vec<_>)| {
        let current = choices.next().expect("each query has a choice");
        let branch = |(action, successors): (usize, Vec<Successor<P>>)| {
            let outcomes: Vec<_> = successors.into_iter().zip(choices.by_ref()).collect();
            let future: f32 = outcomes.iter().map(|(next, plan)| next.chance * plan.value).sum();
            let reward = problem.reward(belief, action);
            Branch { action, reward, outcomes, value: reward + problem.discount() as f32 * future }
        };
        Expansion { current, branches: tree.into_iter().map(branch).collect() }
    };
    beliefs.iter().zip(trees).map(expansion).collect()
}

impl<P: Problem> Expansion<P> {
    pub fn best(&self) -> &Branch<P> {
        let best = self.branches.iter().reduce(|a, b| if b.value > a.value { b } else { a });
        best.expect("some action is allowed")
    }
}

/// Builds the vector of the best branch, unless it would gain no more than rounding.
pub(crate) fn conclude<P: Problem>(
    problem: &P,
    bound: &LowerBound,
    belief: &P::Belief,
    expansion: &Expansion<P>,
) -> Backup {
    const ROUNDING: f32 = 1e-7;
    let (current, best) = (expansion.current, expansion.best());
    let improvement = (best.value > current.value + ROUNDING * current.value.abs()).then(|| {
        let continuation = |(next, plan): &(Successor<P>, Choice)| Continuation {
            observation: next.observation,
            chance: next.chance,
            values: &bound.vector(plan.id).values,
            symmetry: next.symmetry,
        };
        let then: Vec<_> = best.outcomes.iter().map(continuation).collect();
        let (context, action) = (problem.context(belief), best.action);
        let values = Arc::new(problem.compose(context, action, &then));
        Sketched::new(problem, AlphaVector { context, action, values })
    });
    let followed = best.outcomes.iter().map(|(next, plan)| (*plan, next.chance)).collect();
    Backup { current, improvement, followed }
}
