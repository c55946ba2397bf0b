//! What pencils and slabs hand each other.

use crate::lanes::{ComplexLanes, Square};

pub type VectorLanes = [ComplexLanes; 3];

pub const STRESSES: usize = 5;

/// One field where a pencil meets a slab: a row for each line, and a lane for each plane.
#[derive(Clone, Copy, Default)]
pub struct Tile {
    pub re: Square,
    pub im: Square,
}

pub type Block = [Tile; STRESSES];
