//! Cast-and-surge (Balkovsky and Shraiman, 2002), which reads only the last hit and the walls.

use plumetrace_base::geometry::Move;

use crate::model::Belief;

/// Crosswind legs of 1, 2, 3, … cells in alternating directions, with an upwind step between.
///
/// With three axes the legs go round the wind's axis, in a widening square spiral.
#[derive(Clone, Default)]
pub(super) struct Cast {
    leg: usize,
    steps_left: usize,
}

impl Cast {
    /// A wall cuts a leg short, and an upwind step into a wall is left out.
    pub fn next(&mut self, belief: &Belief) -> Move {
        if belief.last_hits() > 0 {
            *self = Self::default();
        }
        let legs: &[Move] = match belief.model().arena().axes() {
            3 => &[Move::PlusZ, Move::MinusY, Move::MinusZ, Move::PlusY],
            _ => &[Move::PlusY, Move::MinusY],
        };
        for _ in 0..=legs.len() {
            let across = legs[self.leg % legs.len()];
            if self.steps_left > 0 && belief.destination(across).is_some() {
                self.steps_left -= 1;
                return across;
            }
            self.leg += 1;
            self.steps_left = self.leg;
            if belief.destination(Move::MinusX).is_some() {
                return Move::MinusX;
            }
        }
        // The upwind end of an arena that is one cell wide.
        Move::PlusX
    }
}
