//! The loop guard, which can wrap any policy.

use plumetrace_base::geometry::{Cell, Move};
use rustc_hash::FxHashMap;

use super::{
    choice::best_move,
    information::information_gains,
    pursuit::{most_likely_cell, toward},
};
use crate::model::Belief;

const VISITS_IN_A_LOOP: u8 = 4;
const HITS_IN_A_LOOP: u8 = 3;
const FIRST_TAKEOVER_MOVES: usize = 16;

/// Gets a searcher out of the loops that a policy has at rare beliefs.
///
/// A loop hands over to infotaxis for twice as many moves each time. If infotaxis loops as well,
/// the searcher walks to the likeliest cell, which always makes progress. A hit resets that.
///
/// Hits may keep a loop going too, as at the edge of a picture. Then they keep coming in the same
/// cells, and the searcher walks to the likeliest cell, and to twice as many such cells each time.
#[derive(Clone, Default)]
pub struct LoopGuard {
    since_hit: SinceHit,
    /// In each cell, since the last loop with hits.
    hits: FxHashMap<Cell, u8>,
    walks: usize,
    walks_left: usize,
    target: Option<Cell>,
}

#[derive(Clone, Default)]
struct SinceHit {
    visits: FxHashMap<Cell, u8>,
    takeover_moves: usize,
    takeover_moves_left: usize,
    target: Option<Cell>,
}

impl LoopGuard {
    /// The guard's move, unless the policy may choose.
    pub fn escape(&mut self, belief: &Belief) -> Option<Move> {
        let position = belief.position();
        if belief.last_hits() > 0 {
            let hits = self.hits.entry(position).or_default();
            *hits += 1;
            if *hits >= HITS_IN_A_LOOP {
                self.hits.clear();
                self.walks = self.walks.saturating_mul(2).max(1);
                (self.walks_left, self.target) = (self.walks, None);
            }
        }
        self.target.take_if(|target| belief.probability(*target) == 0.0);
        if self.target.is_none() && self.walks_left > 0 {
            (self.target, self.walks_left) = (Some(most_likely_cell(belief)), self.walks_left - 1);
        }
        match self.target {
            Some(target) => Some(toward(position, target)),
            None => self.since_hit.escape(belief),
        }
    }
}

impl SinceHit {
    fn escape(&mut self, belief: &Belief) -> Option<Move> {
        let position = belief.position();
        if belief.last_hits() > 0 {
            *self = Self::default();
        }
        let visits = self.visits.entry(position).or_default();
        *visits += 1;
        if *visits >= VISITS_IN_A_LOOP {
            self.visits.clear();
            if self.takeover_moves_left > 0 {
                self.target = Some(most_likely_cell(belief));
            }
            self.takeover_moves = self.takeover_moves.saturating_mul(2).max(FIRST_TAKEOVER_MOVES);
            self.takeover_moves_left = self.takeover_moves;
        }
        self.target.take_if(|target| belief.probability(*target) == 0.0);
        if let Some(target) = self.target {
            return Some(toward(position, target));
        }
        self.takeover_moves_left = self.takeover_moves_left.checked_sub(1)?;
        Some(best_move(belief, information_gains(belief)))
    }
}
