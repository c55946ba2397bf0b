//! The distribution of concentration, against which a threshold is chosen.

use serde::{Deserialize, Serialize};

const MOST_VALUES: usize = 1 << 18;
const BINS: f64 = 100.0;
/// The bins end at this quantile, or a little above the highest threshold.
const TOP_QUANTILE: f64 = 0.9999;

/// Equal bins, of values that were sampled evenly from the counted frames.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Histogram {
    /// One more than there are counts.
    pub edges: Vec<f64>,
    pub counts: Vec<u64>,
    /// The number of values above the last edge.
    pub beyond: u64,
}

/// Every `spacing`th value of all frames laid end to end.
pub(super) struct Sample {
    spacing: usize,
    values: Vec<f32>,
}

impl Sample {
    pub fn new(frames: usize, cells: usize) -> Self {
        fn gcd(a: usize, b: usize) -> usize {
            if b == 0 { a } else { gcd(b, a % b) }
        }
        // With no common factor, every cell has its turn.
        let mut spacings = (frames * cells).div_ceil(MOST_VALUES)..usize::MAX;
        let spacing = spacings.find(|&spacing| gcd(spacing, cells) == 1).unwrap_or(1);
        Self { spacing, values: Vec::new() }
    }

    pub fn fresh(&self) -> Self {
        Self { spacing: self.spacing, values: Vec::new() }
    }

    pub fn take(&mut self, frame: usize, values: &[f32]) {
        let before = frame * values.len();
        let chosen = values.iter().skip(before.next_multiple_of(self.spacing) - before);
        self.values.extend(chosen.step_by(self.spacing).filter(|value| value.is_finite()));
    }

    pub fn absorb(&mut self, other: Self) {
        self.values.extend(other.values);
    }

    pub fn histogram(&self, thresholds: &[f64]) -> Option<Histogram> {
        let mut values = self.values.clone();
        let rank = (values.len().checked_sub(1)? as f64 * TOP_QUANTILE).ceil() as usize;
        let top = f64::from(*values.select_nth_unstable_by(rank, f32::total_cmp).1);
        let low = values.iter().fold(thresholds[0], |low, &value| low.min(value.into()));
        let top = top.max(low + 1.2 * (thresholds[thresholds.len() - 1] - low));
        // Bins that held unequal numbers of whole values would draw a comb.
        let (start, width) = if values.iter().all(|value| value.fract() == 0.0) || top == low {
            (low.floor() - 0.5, ((top - low.floor() + 1.0) / BINS).ceil())
        } else {
            (low, (top - low) / (BINS - 0.5))
        };
        let bin = |value: f64| ((value - start) / width) as usize;
        let (mut counts, mut beyond) = (vec![0; bin(top) + 1], 0);
        for value in values {
            *counts.get_mut(bin(value.into())).unwrap_or(&mut beyond) += 1;
        }
        let edges = (0..=counts.len()).map(|edge| start + edge as f64 * width).collect();
        Some(Histogram { edges, counts, beyond })
    }
}
