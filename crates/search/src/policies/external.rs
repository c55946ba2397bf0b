//! Policies written outside the library, such as in Python, and called on batches of plain arrays.

use anyhow::{Result, ensure};
use plumetrace_base::geometry::{Move, Shape};

use super::{planner::Decision, senses::SenseLayout};

/// What some searchers know, as row-major arrays with one entry of the first axis for each.
pub struct Batch {
    pub arena: Shape,
    /// `[n, x, y, z]`, with the arena's axes. It is empty for a policy that wants none.
    pub belief: Vec<f32>,
    /// `[n, axis]`.
    pub position: Vec<i64>,
    /// `[n, move]`. Without a belief there is one more move, which stays in place.
    pub allowed: Vec<bool>,
    pub observation: Vec<i64>,
    pub episode: Vec<i64>,
    /// The moves made so far.
    pub step: Vec<i64>,
    /// The place in the team.
    pub searcher: Vec<i64>,
    /// See [`move_number`].
    pub last_move: Vec<i64>,
    /// `[n, sensor]`, or empty in a model.
    pub concentration: Vec<f32>,
    /// `[n, axis]`, or empty where the world has no local wind.
    pub wind: Vec<f32>,
}

/// The number of the move that ended at `time`. It is −1 at the start, and after staying unless
/// that is a move of its own, the one after the arena's last.
#[inline]
pub fn move_number(made: Option<Move>, time: usize, arena: Shape, may_stay: bool) -> i64 {
    let stay = (may_stay && time > 0).then_some(arena.moves().len());
    made.map(Move::index).or(stay).map_or(-1, |index| index as i64)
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
    with_belief: bool,
) -> Result<Vec<Option<Move>>> {
    let (arena, may_stay) = (decisions[0].belief.model().arena(), !with_belief);
    let SenseLayout { sensors, has_wind } = decisions[0].sense_layout;
    let column = |value: fn(&Decision<Memory>) -> usize| {
        decisions.iter().map(|one| value(one) as i64).collect()
    };
    let mut batch = Batch {
        arena,
        belief: vec![0.0; if with_belief { decisions.len() * arena.size() } else { 0 }],
        position: Vec::new(),
        allowed: Vec::new(),
        observation: column(|one| one.belief.last_hits()),
        episode: column(|one| one.episode),
        step: column(|one| one.time),
        searcher: column(|one| one.member),
        last_move: decisions
            .iter()
            .map(|one| move_number(one.last_move, one.time, arena, may_stay))
            .collect(),
        concentration: Vec::new(),
        wind: Vec::new(),
    };
    for (one, probabilities) in decisions.iter().zip(batch.belief.chunks_exact_mut(arena.size())) {
        one.belief.write_probabilities(probabilities);
    }
    for one in decisions {
        batch.position.extend(arena.indices(one.belief.position()).iter().map(|&at| at as i64));
        batch.allowed.extend(arena.moves().iter().map(|&to| one.belief.destination(to).is_some()));
        batch.allowed.extend(may_stay.then_some(true));
        batch.concentration.extend(&one.senses.concentration[..sensors]);
        batch.wind.extend(&one.senses.wind[..if has_wind { arena.axes() } else { 0 }]);
    }
    let indices = policy.moves(batch)?;
    let (given, wanted) = (indices.len(), decisions.len());
    ensure!(given == wanted, "the policy gave {given} moves for {wanted} searchers");
    let last = arena.moves().len() - usize::from(with_belief);
    let step = |index: usize| {
        ensure!(index <= last, "the policy gave the move {index}; the moves are 0 to {last}");
        Ok(arena.moves().get(index).copied())
    };
    indices.into_iter().map(step).collect()
}
