//! Cast-and-surge (Balkovsky and Shraiman, 2002), which reads only the last hit, the wind and the walls.

use plumetrace_base::geometry::Move::{self, MinusX, MinusY, MinusZ, PlusX, PlusY, PlusZ};

use crate::model::Belief;

/// Crosswind legs of 1, 2, 3, … cells in alternating directions, with an upwind step between.
///
/// With three axes the legs go round the wind's axis, in a widening square spiral.
#[derive(Clone, Default)]
pub(super) struct Cast {
    leg: usize,
    steps_left: usize,
    /// That of the wind when the leg began.
    axis: usize,
}

impl Cast {
    /// A wall cuts a leg short, and an upwind step into a wall is left out.
    pub fn next(&mut self, belief: &Belief, wind: [f32; 3]) -> Move {
        if belief.last_hits() > 0 {
            *self = Self::default();
        }
        let (axes, upwind) = (belief.model().arena().axes(), upwind(wind));
        for _ in 0..=legs(axes, 0).len() {
            let legs = legs(axes, self.axis);
            let across = legs[self.leg % legs.len()];
            if self.steps_left > 0 && belief.destination(across).is_some() {
                self.steps_left -= 1;
                return across;
            }
            self.leg += 1;
            (self.steps_left, self.axis) = (self.leg, upwind.axis());
            if belief.destination(upwind).is_some() {
                return upwind;
            }
        }
        // The upwind end of an arena that is one cell wide.
        upwind.opposite()
    }
}

/// The move that is most against `wind`. Where none is felt, the wind blows toward +x.
fn upwind(wind: [f32; 3]) -> Move {
    let against = |step: Move| wind[step.axis()] * if step.is_forward() { -1.0 } else { 1.0 };
    Move::ALL
        .into_iter()
        .fold(MinusX, |best, step| if against(step) > against(best) { step } else { best })
}

fn legs(axes: usize, wind_axis: usize) -> &'static [Move] {
    match (axes, wind_axis) {
        (3, 0) => &[PlusZ, MinusY, MinusZ, PlusY],
        (3, 1) => &[PlusZ, MinusX, MinusZ, PlusX],
        (3, _) => &[PlusY, MinusX, MinusY, PlusX],
        (_, 0) => &[PlusY, MinusY],
        _ => &[PlusX, MinusX],
    }
}
