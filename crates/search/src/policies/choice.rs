//! From the merits of the moves to one of them.

use plumetrace_base::geometry::Move;

use crate::model::Belief;

/// A policy that decides from the belief alone, such as a solver's.
pub trait BeliefPolicy: Send + Sync {
    /// The next move of a path that it has planned to its end, and that so needs no guard.
    fn planned_move(&self, _: &Belief) -> Option<Move> {
        None
    }

    /// Its moves where it has planned none.
    fn moves(&self, beliefs: &[&Belief]) -> Vec<Move>;

    /// How many beliefs it likes at once.
    fn batch_size(&self) -> usize;
}

/// The allowed move of highest merit. Ties, to within f32 rounding, go to the first move.
pub fn best_move(belief: &Belief, merits: [f64; 6]) -> Move {
    const ROUNDING: f64 = 3e-7;
    let beats = |step: Move, best: Move| {
        merits[step.index()] > merits[best.index()] + ROUNDING * merits[best.index()].abs()
    };
    let best =
        belief.allowed_moves().reduce(|best, step| if beats(step, best) { step } else { best });
    best.expect("an arena has at least two cells")
}
