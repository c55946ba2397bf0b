//! Where the steps of a piece come from.

use std::ops::Range;

use super::rows::Tile;

pub(super) const MOST_FRAMES: usize = 1 << 22;
pub(super) const NO_SPAN: [f64; 2] = [f64::INFINITY, f64::NEG_INFINITY];

#[derive(Clone, Debug, PartialEq)]
pub enum Clock {
    /// One frame, which the file does not number. Listing the series does.
    Unnumbered,
    Step(f64),
    /// The frames of an array, with NaN for those never written. Unless the file gives their
    /// times, they count from 0 until the series is listed.
    Axis {
        steps: Vec<f64>,
        are_times: bool,
    },
    /// Each row has its time. The survey finds the least and greatest in each tile.
    Column(Vec<[f64; 2]>),
}

impl Clock {
    /// Those that are known without reading the rows.
    pub fn steps(&self) -> &[f64] {
        match self {
            Self::Step(step) => std::slice::from_ref(step),
            Self::Axis { steps, .. } => steps,
            Self::Unnumbered | Self::Column(_) => &[],
        }
    }

    /// The step at an index along the time axis, or NaN.
    pub fn step_at(&self, time_index: usize) -> f64 {
        self.steps().get(time_index).copied().unwrap_or(f64::NAN)
    }

    /// The least and greatest step.
    pub fn span(&self) -> [f64; 2] {
        match self {
            Self::Column(spans) => spans.iter().copied().fold(NO_SPAN, widened),
            _ => self.span_over(0..self.steps().len()),
        }
    }

    pub(super) fn span_of(&self, tile: &Tile) -> [f64; 2] {
        match self {
            Self::Column(spans) => spans.get(tile.index).copied().unwrap_or(NO_SPAN),
            _ => self.span_over(tile.times.clone()),
        }
    }

    fn span_over(&self, times: Range<usize>) -> [f64; 2] {
        times.map(|time| [self.step_at(time); 2]).fold(NO_SPAN, widened)
    }
}

pub(super) fn widened(span: [f64; 2], other: [f64; 2]) -> [f64; 2] {
    [span[0].min(other[0]), span[1].max(other[1])]
}
