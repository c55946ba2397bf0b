//! Policies written outside the library, such as in Python, and called on batches of plain arrays.

use anyhow::{Context, Result, ensure};
use plumetrace_base::geometry::{Move, Shape};

use super::planner::Decision;

/// What some searchers know, as row-major arrays with one entry of the first axis for each.
pub struct Batch {
    pub arena: Shape,
    /// `[n, x, y, z]`, with the arena's axes.
    pub belief: Vec<f32>,
    /// `[n, axis]`.
    pub position: Vec<i64>,
    /// `[n, move]`.
    pub allowed: Vec<bool>,
    pub observation: Vec<i64>,
    pub episode: Vec<i64>,
    /// The moves made so far.
    pub step: Vec<i64>,
    /// The place in the team.
    pub searcher: Vec<i64>,
    /// −1 for none.
    pub last_move: Vec<i64>,
}

/// It is called from the thread that began the search, in an order that no thread count changes.
/// Each episode has its own decisions, so it may keep state or roll its own dice.
pub trait BatchPolicy: Sync {
    /// The index of a move for each searcher.
    fn moves(&self, batch: Batch) -> Result<Vec<usize>>;
}

pub(super) fn ask<Memory>(
    policy: &dyn BatchPolicy,
    decisions: &[Decision<Memory>],
) -> Result<Vec<Move>> {
    let arena = decisions[0].belief.model().arena();
    let column = |value: fn(&Decision<Memory>) -> usize| {
        decisions.iter().map(|one| value(one) as i64).collect()
    };
    let mut batch = Batch {
        arena,
        belief: vec![0.0; decisions.len() * arena.size()],
        position: Vec::new(),
        allowed: Vec::new(),
        observation: column(|one| one.belief.last_hits()),
        episode: column(|one| one.episode),
        step: column(|one| one.time),
        searcher: column(|one| one.member),
        last_move: decisions
            .iter()
            .map(|one| one.last_move.map_or(-1, |step| step.index() as i64))
            .collect(),
    };
    for (one, probabilities) in decisions.iter().zip(batch.belief.chunks_exact_mut(arena.size())) {
        one.belief.write_probabilities(probabilities);
        batch.position.extend(arena.indices(one.belief.position()).iter().map(|&at| at as i64));
        batch.allowed.extend(arena.moves().iter().map(|&to| one.belief.destination(to).is_some()));
    }
    let indices = policy.moves(batch)?;
    let (given, wanted) = (indices.len(), decisions.len());
    ensure!(given == wanted, "the policy gave {given} moves for {wanted} searchers");
    let step = |index: usize| {
        let last = arena.moves().len() - 1;
        let wrong = || format!("the policy gave the move {index}; the moves are 0 to {last}");
        arena.moves().get(index).copied().with_context(wrong)
    };
    indices.into_iter().map(step).collect()
}
