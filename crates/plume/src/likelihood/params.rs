//! What to count.

use anyhow::Result;
use plumetrace_base::{
    ensure_usage, settings,
    settings::names::{HISTORY, LAG, LEVELS, RELATIVE_THRESHOLD, THRESHOLD},
};
use serde::{Deserialize, Serialize};

use super::{Symmetry, sampling::MIN_BLOCKS};
use crate::movie::FrameRange;

pub const MAX_HISTORY: usize = 3;
pub const MAX_LEVELS: usize = 16;
const MAX_BLOCKS: usize = 1000;

settings! {
    #[derive(Clone, Debug, Serialize, Deserialize)]
    #[serde(default)]
    pub struct Params {
        /// A hit is a concentration of at least C. Give a list for several tables
        pub threshold: Vec<f64> => value("C").commas().hyphens().conflicts("relative_threshold"),
        /// The threshold as a multiple of the mean of the concentrations above zero
        pub relative_threshold: Vec<f64> => value("M").commas(),
        /// Tell apart the levels of concentration that these rising thresholds bound
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub levels: Vec<f64> => value("C1,C2,…").commas().hyphens().conflicts("relative_threshold"),
        /// Frames between two observations: 0 is a frozen flow, and fractions are allowed
        pub lag: Vec<f64> = vec![1.0] => value("K").commas(),
        /// Condition on up to K observations, at most 3, and score each order on held-out frames
        #[serde(skip_serializing_if = "Option::is_none")]
        pub history: Option<usize> => value("K"),
        /// Which images of each frame to count too
        pub symmetry: Symmetry = Symmetry::None,
        /// Count only these frames of each movie, to hold the others out
        pub frames: Option<FrameRange> => value("START:END[:STRIDE]").hyphens(),
        /// The blocks of frames whose scatter gives the intervals [default: up to 20, each longer than the plume's correlations]
        pub blocks: Option<usize> => value("N"),
        /// Pool movies even if their cells, slabs or frame times differ
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        pub allow_mismatch: bool,
    }
}

impl Params {
    pub fn validate(&self) -> Result<()> {
        ensure_usage!(
            !self.stated_thresholds().is_empty(),
            "say what a hit is with {THRESHOLD}, {RELATIVE_THRESHOLD} or {LEVELS}"
        );
        ensure_usage!(
            self.relative_threshold.is_empty() || self.threshold.len() + self.levels.len() == 0,
            "{RELATIVE_THRESHOLD} cannot go with {THRESHOLD} or {LEVELS}"
        );
        ensure_usage!(
            self.levels.is_empty()
                || self.threshold.is_empty()
                || self.threshold == self.levels[..1],
            "the first of {LEVELS} is the threshold, so {THRESHOLD} cannot give another"
        );
        for threshold in self.threshold.iter().chain(&self.levels) {
            ensure_usage!(threshold.is_finite(), "a threshold must be finite, not {threshold}");
        }
        ensure_usage!(
            self.levels.len() < MAX_LEVELS && self.levels.is_sorted_by(|a, b| a < b),
            "{LEVELS} takes at most {} concentrations, each above the last",
            MAX_LEVELS - 1
        );
        for &multiple in &self.relative_threshold {
            ensure_usage!(
                multiple > 0.0 && multiple.is_finite(),
                "a relative threshold must be positive, not {multiple}"
            );
        }
        ensure_usage!(!self.lag.is_empty(), "{LAG} needs a value");
        for &lag in &self.lag {
            ensure_usage!(lag >= 0.0 && lag.is_finite(), "a lag must be 0 or more, not {lag}");
        }
        ensure_usage!(
            self.history.is_none_or(|history| history <= MAX_HISTORY),
            "{HISTORY} must be at most {MAX_HISTORY}"
        );
        ensure_usage!(
            self.blocks.is_none_or(|blocks| (MIN_BLOCKS..=MAX_BLOCKS).contains(&blocks)),
            "blocks must be from {MIN_BLOCKS} to {MAX_BLOCKS}"
        );
        Ok(())
    }

    /// One for each table at a lag: absolute or relative, as the user gave them.
    pub fn stated_thresholds(&self) -> &[f64] {
        match (self.levels.is_empty(), self.threshold.is_empty()) {
            (false, _) => &self.levels[..1],
            (true, false) => &self.threshold,
            (true, true) => &self.relative_threshold,
        }
    }

    /// The stated threshold and the lag of each table.
    pub fn tables(&self) -> Vec<(f64, f64)> {
        let with_lags = |&threshold| self.lag.iter().map(move |&lag| (threshold, lag));
        self.stated_thresholds().iter().flat_map(with_lags).collect()
    }

    pub(super) fn level_count(&self) -> usize {
        self.levels.len().max(1) + 1
    }

    /// The highest order that is counted.
    pub(super) fn depth(&self) -> usize {
        self.history.unwrap_or(1).max(1)
    }

    /// How many parts of the frames have their counts kept apart, beside those of hits alone.
    pub(super) fn kept_parts(&self) -> usize {
        if self.history.is_some() { 2 } else { usize::from(self.level_count() > 2) }
    }
}
