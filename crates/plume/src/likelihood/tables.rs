//! The raw statistics of observations at one lag.

use std::ops::Range;

use ndarray::{Array3, ArrayD, ArrayViewD, Axis};
use plumetrace_base::geometry::{Cell, Shape};
use serde::{Deserialize, Serialize};

use super::{Fit, Histogram, Sampling, Symmetry};
use crate::movie::{Origin, Units};

const MOST_MISFIT: f64 = 0.25;

/// Estimates with the ends of their 95% intervals. Undefined entries are NaN.
#[derive(Clone, Debug)]
pub struct Estimate {
    pub value: ArrayD<f64>,
    pub low: ArrayD<f64>,
    pub high: ArrayD<f64>,
}

/// The numerators and denominators of a table of shares. Fractional lags make them fractional.
#[derive(Clone, Debug)]
pub struct Counts {
    pub hits: ArrayD<f64>,
    pub samples: ArrayD<f64>,
}

/// The part of a movie that tables were counted on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Counted {
    #[serde(flatten)]
    pub origin: Origin,
    pub frames: Range<usize>,
    pub stride: usize,
    pub sources: usize,
}

/// Each array ends with the window's one to three axes, here called `space`.
#[derive(Clone, Debug)]
pub struct Tables {
    pub shape: Shape,
    pub source_cell: Cell,
    pub symmetry: Symmetry,
    /// The least concentration of each level from 1. The first is that of a hit.
    pub thresholds: Vec<f64>,
    pub lag: f64,
    pub units: Units,
    /// Pr(hit), as `[space]`.
    pub hit: Estimate,
    pub hit_counts: Counts,
    /// Pr(hit | previous hit or none, move), as `[observation, move, space]` after the move.
    pub hit_given: Estimate,
    pub hit_given_counts: Counts,
    /// log `hit_given[1]` / log `hit`, as `[move, space]`.
    pub alpha: Estimate,
    /// Absent where the hits do not determine the law's three parameters.
    pub fit: Option<Fit>,
    /// For each order from 0, as `[context, level, cell]`. Empty where the arrays above say it all.
    pub level_counts: Vec<Array3<f64>>,
    /// For each order from 0, the mean log₂ chance of a held-out observation, if that was asked for.
    pub held_out: Vec<f64>,
    pub histogram: Option<Histogram>,
    /// Files from before resamples lack it.
    pub sampling: Option<Sampling>,
    /// For each movie. The first release's files do not say.
    pub counted: Vec<Counted>,
}

impl Tables {
    pub fn threshold(&self) -> f64 {
        self.thresholds[0]
    }

    /// The number of (source, frame) pairs that were counted, where the tables say.
    pub fn samples(&self) -> usize {
        let samples = |own: &Counted| own.frames.len().div_ceil(own.stride.max(1)) * own.sources;
        self.counted.iter().map(samples).sum()
    }

    /// The fitted law's Pr(hit).
    pub fn fitted(&self) -> Option<ArrayD<f64>> {
        self.fit.map(|fit| fit.map(self.shape, self.source_cell))
    }

    /// The law's relative error, if that is too large for the law to stand for this plume.
    pub fn unsuited_fit(&self) -> Option<f64> {
        let misfit = self.fit?.misfit(&self.hit.value, &self.hit_counts.samples, self.source_cell);
        (misfit > MOST_MISFIT).then_some(misfit)
    }

    /// `hit` less the fitted law.
    pub fn residual(&self) -> Option<ArrayD<f64>> {
        self.fitted().map(|fitted| &self.hit.value - fitted)
    }

    /// The chance of each level, as `[level, space]`.
    pub fn level(&self) -> ArrayD<f64> {
        self.level_given(0).unwrap_or_else(|| {
            let levels = [1.0 - &self.hit.value, self.hit.value.clone()];
            ndarray::stack(Axis(0), &[levels[0].view(), levels[1].view()]).expect("they are alike")
        })
    }

    /// The shares of [`level_count`](Self::level_count).
    pub fn level_given(&self, order: usize) -> Option<ArrayD<f64>> {
        let counts = self.level_count(order)?;
        let levels = Axis(2 * order);
        Some(&counts / &counts.sum_axis(levels).insert_axis(levels))
    }

    /// As `[(level, move) for each of order earlier observations from the oldest, level, space]`.
    pub fn level_count(&self, order: usize) -> Option<ArrayViewD<'_, f64>> {
        let axes = Self::level_axes(self.shape, self.thresholds.len() + 1, order);
        self.level_counts.get(order)?.view().into_shape_with_order(axes).ok()
    }

    pub fn level_axes(shape: Shape, levels: usize, order: usize) -> Vec<usize> {
        [&[levels, shape.moves().len()].repeat(order)[..], &[levels], &shape].concat()
    }
}

impl Estimate {
    /// Each array, with the suffix of its name in a file.
    pub fn parts(&self) -> [(&'static str, &ArrayD<f64>); 3] {
        [("", &self.value), ("_low", &self.low), ("_high", &self.high)]
    }
}

impl Counts {
    pub fn parts(&self) -> [(&'static str, &ArrayD<f64>); 2] {
        [("_count", &self.hits), ("_samples", &self.samples)]
    }
}
