//! The record of an episode, and of a set of them.

use plumetrace_base::geometry::Offset;
use plumetrace_plume::likelihood::RESAMPLES;
use serde::{Deserialize, Serialize};

use crate::policies::Tuned;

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
    /// The observations that were hits, over the whole team. Older files do not say.
    pub hits: Option<usize>,
    /// Its time under each resample of the tables, if it was run with those too.
    pub resampled_times: Option<[u32; RESAMPLES]>,
}

impl Trial {
    /// The same episode with the time limit `cap`, which is no more than its own.
    pub fn capped_at(&self, cap: usize) -> Self {
        let resampled_times =
            self.resampled_times.map(|times| times.map(|time| time.min(cap as u32)));
        Self {
            time: self.time.min(cap),
            found: self.found && self.time < cap,
            resampled_times,
            ..*self
        }
    }

    /// The same episode under each resample.
    pub(super) fn resamples(&self, max_time: usize) -> Option<[Self; RESAMPLES]> {
        let with =
            |time: u32| Self { time: time as usize, found: (time as usize) < max_time, ..*self };
        self.resampled_times.map(|times| times.map(with))
    }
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
    /// Whether the searchers had the loop guard. A mixed team and an older file do not say.
    #[serde(default)]
    pub guarded: Option<bool>,
    /// An older file does not say.
    #[serde(default)]
    pub movie: Option<SearchedMovie>,
    /// What `tuned` stood for, if a searcher had that policy.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tuned: Option<Tuned>,
}

/// What decides how far the episodes in a movie depend on each other.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SearchedMovie {
    pub first_frame: usize,
    pub frames: usize,
    pub sources: usize,
    /// Frames per step.
    pub flow_time: f64,
    /// In frames.
    pub correlation_time: f64,
    pub tables: TableError,
}

/// How the tables' own sampling enters an interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TableError {
    /// The model was not counted, or the policy is taken as it is.
    None,
    /// Episodes have `resampled_times`.
    Resampled,
    /// It cannot be known, so there is no interval. This many counted frames would do.
    TooFewFrames(usize),
    /// Likewise, since the tables do not keep their parts.
    Unrecorded,
}

fn number<const N: usize>() -> usize {
    N
}

impl Conditions {
    /// For one searcher.
    pub fn in_model(max_time: usize, discount: f64, axes: usize) -> Self {
        Self {
            max_time,
            discount,
            in_movie: false,
            clipped_cells: None,
            axes,
            searchers: 1,
            guarded: None,
            movie: None,
            tuned: None,
        }
    }

    pub fn is_resampled(&self) -> bool {
        self.movie.is_some_and(|movie| movie.tables == TableError::Resampled)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Trials {
    pub rows: Vec<Trial>,
    pub conditions: Conditions,
}
