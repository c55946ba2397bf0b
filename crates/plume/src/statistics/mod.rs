//! What kind of plume a movie shows: its moments, whiffs and blanks, and correlations.

mod measure;
mod pass;
mod pooling;
mod probes;
mod settings;
mod strip;
#[cfg(test)]
mod tests;

use std::{collections::BTreeMap, ops::Index};

pub use measure::measure;
use ndarray::{ArrayD, Axis};
use plumetrace_base::geometry::{Cell, Shape};
pub use settings::StatisticsSettings;

use crate::{
    likelihood::Symmetry,
    movie::{Units, independent_frames},
};

/// Stands for the movie's axes of space among an array's dimensions.
pub const SPACE: &str = "space";
/// The dimensions besides those of space and `probe`. Each has an array of its coordinates.
pub const COORDINATES: [(&str, &str); 4] =
    [("lag", "frames"), ("two_point_lag", "frames"), ("duration", "frames"), ("concentration", "")];
/// The name, dimensions and units of each array.
pub const VARIABLES: [(&str, &[&str], &str); 17] = [
    ("samples", &[SPACE], ""),
    ("mean", &[SPACE], ""),
    ("variance", &[SPACE], ""),
    ("intermittency", &[SPACE], ""),
    ("mean_whiff", &[SPACE], "frames"),
    ("mean_blank", &[SPACE], "frames"),
    ("integral_time", &[SPACE], "frames"),
    ("concentration_integral_time", &[SPACE], "frames"),
    ("autocorrelation", &["lag", SPACE], ""),
    ("hit_autocorrelation", &["lag", SPACE], ""),
    ("two_point_correlation", &["probe", "two_point_lag", SPACE], ""),
    ("exceedance", &["probe", "concentration"], ""),
    ("whiff_survival", &["probe", "duration"], ""),
    ("blank_survival", &["probe", "duration"], ""),
    ("axis_mean", &["x"], ""),
    ("width", &["x"], "cells"),
    ("pooled_hit_autocorrelation", &["lag"], ""),
];

/// An entry that is undefined is NaN.
#[derive(Clone, Debug)]
pub struct Statistics {
    pub shape: Shape,
    pub source_cell: Cell,
    pub symmetry: Symmetry,
    pub threshold: f64,
    pub units: Units,
    /// Of all sources together.
    pub frames: usize,
    pub probes: Vec<Cell>,
    /// Each of [`VARIABLES`] and [`COORDINATES`].
    pub arrays: BTreeMap<&'static str, ArrayD<f64>>,
}

impl Index<&str> for Statistics {
    type Output = ArrayD<f64>;

    fn index(&self, name: &str) -> &ArrayD<f64> {
        &self.arrays[name]
    }
}

impl Statistics {
    /// Of the hits in all cells together, in frames.
    pub fn integral_time(&self) -> f64 {
        integral_time(self["pooled_hit_autocorrelation"].iter().copied())
    }

    pub fn independent_frames(&self) -> f64 {
        independent_frames(self.frames, self.integral_time())
    }

    /// The chance of a duration for each frame of it, at the middle of each bin between two entries
    /// of a probe's `survival`.
    pub fn density(&self, survival: &str, probe: usize) -> Vec<[f64; 2]> {
        let edges = self["duration"].iter().zip(self[survival].index_axis(Axis(0), probe));
        let edges: Vec<_> = edges.collect();
        let bin = |[(from, above), (to, beyond)]: &[(&f64, &f64); 2]| {
            [(*from * (*to - 1.0)).sqrt(), (*above - *beyond) / (*to - *from)]
        };
        edges.array_windows().map(bin).collect()
    }
}

/// ½ + Σ ρ(k) up to the first zero, from ρ at the lags 0, 1, …
fn integral_time(mut correlations: impl Iterator<Item = f64>) -> f64 {
    let half = correlations.next().unwrap_or(f64::NAN) / 2.0;
    half + correlations.take_while(|&correlation| correlation > 0.0).sum::<f64>()
}
