//! Policies that act as if the source's cell were known.

use std::num::NonZeroUsize;

use plumetrace_base::{
    geometry::{Cell, Move, Offset},
    random::draw,
};

use super::planner::Dice;
use crate::model::Belief;

/// Thompson sampling: heads for a cell drawn from the belief, for a set number of steps.
#[derive(Clone, Default)]
pub(super) struct Pursuit {
    target: Option<Cell>,
    steps_left: usize,
}

impl Pursuit {
    pub fn next(&mut self, belief: &Belief, persistence: NonZeroUsize, dice: &mut Dice) -> Move {
        let target = match self.target {
            Some(target) if self.steps_left > 0 && belief.probability(target) > 0.0 => target,
            _ => {
                self.steps_left = persistence.get();
                let cell = draw(belief.cells().map(|(_, chance)| chance), &mut dice.0);
                belief.model().arena().cell(cell.expect("a belief is never empty"))
            }
        };
        self.target = Some(target);
        self.steps_left -= 1;
        toward(belief.position(), target)
    }
}

pub(super) fn most_likely_cell(belief: &Belief) -> Cell {
    best(belief.cells())
}

/// The cell with the most probability for its Manhattan distance.
pub(super) fn best_p_over_d_cell(belief: &Belief) -> Cell {
    let distance = |cell: Cell| (cell - belief.position()).manhattan().max(1) as f64;
    best(belief.cells().map(|(cell, chance)| (cell, chance / distance(cell))))
}

fn best(merits: impl Iterator<Item = (Cell, f64)>) -> Cell {
    let best = merits.reduce(|best, cell| if cell.1 > best.1 { cell } else { best });
    best.expect("an arena has cells").0
}

/// A step along the axis on which `target` is farthest.
pub(super) fn toward(position: Cell, target: Cell) -> Move {
    let wins = |&step: &Move| vote(step, position - target) > 0.0;
    Move::ALL.into_iter().find(wins).expect("the target is another cell")
}

/// The share of its vote that a source gives to `step`, for a searcher at `offset` from it.
pub(super) fn vote(step: Move, offset: Offset) -> f64 {
    let (approach, gaps) = (-step.offset().dot(offset), offset.components().map(isize::abs));
    if approach <= 0 || gaps.iter().any(|&gap| gap > approach) {
        return 0.0;
    }
    1.0 / gaps.iter().filter(|&&gap| gap == approach).count() as f64
}
