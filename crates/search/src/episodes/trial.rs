//! The record of an episode, and of a set of them.

use plumetrace_base::geometry::Offset;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Trial {
    pub episode: usize,
    /// Which of a movie's sources.
    pub source: usize,
    pub start_frame: usize,
    pub mirrored: bool,
    /// The first searcher's offset from the source, as it sees the flow.
    pub start: Offset,
    /// The level of its first observation.
    pub first_hit: usize,
    /// T_max for a failure.
    pub time: usize,
    pub found: bool,
    pub crossed_seam: bool,
    /// The moves that the loop guard chose, over the whole team. Version 1 files do not say.
    pub guard_moves: Option<usize>,
}

/// What the statistics need beside the rows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Conditions {
    pub max_time: usize,
    pub discount: f64,
    /// Episodes in one movie are not independent.
    pub in_movie: bool,
    /// Cells in which an artificial correlation had to be weakened.
    pub clipped_cells: Option<usize>,
    #[serde(default = "number::<2>")]
    pub axes: usize,
    #[serde(default = "number::<1>")]
    pub searchers: usize,
}

fn number<const N: usize>() -> usize {
    N
}

impl Conditions {
    /// For one searcher.
    pub fn in_model(max_time: usize, discount: f64, axes: usize) -> Self {
        Self { max_time, discount, in_movie: false, clipped_cells: None, axes, searchers: 1 }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Trials {
    pub rows: Vec<Trial>,
    pub conditions: Conditions,
}
