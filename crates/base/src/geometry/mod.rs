//! Places and moves on a grid of one to three axes. The wind blows toward +x.
//!
//! An axis that a grid lacks has one cell, so the same types serve every dimension.

mod indices;
mod place;
mod shape;
mod transform;

pub use indices::{Indices, comma_separated};
pub use place::{Cell, Move, Offset};
pub use shape::Shape;
pub use transform::Transform;

pub const AXIS_NAMES: [&str; 3] = ["x", "y", "z"];
