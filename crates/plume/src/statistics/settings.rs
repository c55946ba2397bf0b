//! What to measure.

use anyhow::Result;
use plumetrace_base::{
    ensure_usage,
    geometry::{Cell, Indices, Shape},
    settings,
    settings::names::{MAX_LAG, PROBE, RELATIVE_THRESHOLD, THRESHOLD},
};
use serde::Serialize;

use crate::{likelihood::Symmetry, movie::FrameRange};

const MOST_PROBES: usize = 16;
pub(super) const LONGEST_LAG: usize = 10_000;

settings! {
    #[derive(Clone, Debug, Serialize)]
    pub struct StatisticsSettings {
        /// A whiff is a run of frames with a concentration of at least C
        pub threshold: Option<f64> => value("C").hyphens().conflicts("relative_threshold"),
        /// The threshold as a multiple of the mean of the concentrations above zero [default: 1]
        pub relative_threshold: Option<f64> => value("M"),
        /// A cell of the window for distributions and two-point correlations; repeat it for more [default: three on the wind's axis]
        pub probe: Vec<Indices> => value("I,J[,K]"),
        /// The longest lag of the correlations, in frames [default: ten correlation times, and at least 32]
        pub max_lag: Option<usize> => value("L"),
        /// Which images of each frame to count too
        pub symmetry: Symmetry = Symmetry::None,
        /// Use only these frames of each movie
        pub frames: Option<FrameRange> => value("START:END[:STRIDE]").hyphens(),
    }
}

impl StatisticsSettings {
    pub fn validate(&self) -> Result<()> {
        ensure_usage!(self.threshold.is_none_or(f64::is_finite), "{THRESHOLD} must be finite");
        ensure_usage!(
            self.relative_threshold.is_none_or(|multiple| multiple > 0.0 && multiple.is_finite()),
            "{RELATIVE_THRESHOLD} must be positive"
        );
        ensure_usage!(
            self.max_lag.is_none_or(|lag| (1..=LONGEST_LAG).contains(&lag)),
            "{MAX_LAG} must be from 1 to {LONGEST_LAG}"
        );
        ensure_usage!(self.probe.len() <= MOST_PROBES, "give {PROBE} at most {MOST_PROBES} times");
        Ok(())
    }

    pub fn probes(&self, shape: Shape, source: Cell) -> Result<Vec<Cell>> {
        let reach = (shape[0] - 1 - source.x) as f64;
        let on_axis = |share: f64| Cell { x: source.x + (share * reach).ceil() as usize, ..source };
        let mut probes = Vec::from_iter(self.probe.iter().filter_map(|cell| cell.cell_in(shape)));
        ensure_usage!(
            probes.len() == self.probe.len(),
            "a {PROBE} is outside the window's {shape} cells, or lacks an index for each axis"
        );
        if probes.is_empty() {
            probes.extend([0.1, 0.3, 0.6].map(on_axis));
            probes.dedup();
        }
        Ok(probes)
    }
}
