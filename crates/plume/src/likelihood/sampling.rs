//! How much the tables would differ if the plume were recorded again.
//!
//! The scatter between blocks of frames gives each entry's interval. A *resample* is the tables as
//! half of the frames give them, which differs from the whole as a new recording would from the truth.

use std::hash::{BuildHasher, Hash};

use ndarray::{Array2, Array3, Axis};
use rustc_hash::FxBuildHasher;

/// With fewer blocks the scatter says too little, and there is no interval.
pub const MIN_BLOCKS: usize = 4;
pub const MAX_CHOSEN_BLOCKS: usize = 20;
/// A block of the tables' frames lasts at least this many correlation times.
const TIMES_IN_A_BLOCK: f64 = 4.0;
/// Fewer frames than this in a block cannot show that they are uncorrelated.
const LEAST_BLOCK_FRAMES: f64 = 5.0;

/// The counts of this many equal stretches of the frames are kept apart.
pub const PARTS: usize = 8;
pub const RESAMPLES: usize = 5;
/// A bit for each part, set where a resample takes it. These are the slowest Walsh functions: they
/// are orthogonal, so the resamples are uncorrelated, and they cut the frames at few places.
const HALVES: [u8; RESAMPLES] = [0b1111_0000, 0b0011_1100, 0b1100_1100, 0b0110_0110, 0b1001_0110];

#[derive(Clone, Debug)]
pub struct Sampling {
    /// In counted frames.
    pub correlation_time: f64,
    /// The blocks behind the intervals.
    pub blocks: usize,
    /// As `[part, level, cell]`.
    pub level_counts: Array3<f32>,
}

/// What a model can say of its own sampling error.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SamplingError {
    /// It was given, and not counted.
    None,
    CanBeResampled,
    /// It would take this many frames of the movie to tell.
    TooFewFrames(usize),
    /// Its file is from a release that did not keep the parts.
    Unrecorded,
}

fn block_frames(correlation_time: f64) -> f64 {
    (TIMES_IN_A_BLOCK * correlation_time).max(LEAST_BLOCK_FRAMES)
}

/// As many as fit in `frames`, which may be too few. There are always two halves, to score histories.
pub(super) fn blocks_for(frames: usize, correlation_time: f64) -> usize {
    ((frames as f64 / block_frames(correlation_time)) as usize).clamp(2, MAX_CHOSEN_BLOCKS)
}

impl Sampling {
    /// The counted frames that would give intervals, if these did not.
    pub fn frames_needed(&self) -> Option<usize> {
        (self.blocks < MIN_BLOCKS)
            .then(|| (MIN_BLOCKS as f64 * block_frames(self.correlation_time)).ceil() as usize)
    }

    /// The counts of each order, as `[context, level, cell]`, changed into those of a resample.
    pub(super) fn resample(&self, orders: &mut [Array3<f64>], resample: usize) {
        let shares = |chosen: u8| {
            let parts = self
                .level_counts
                .outer_iter()
                .enumerate()
                .filter(|(part, _)| chosen >> part & 1 == 1);
            let (_, levels, cells) = self.level_counts.dim();
            let counts = parts.fold(Array2::<f64>::zeros((levels, cells)), |sum, (_, part)| {
                sum + part.mapv(f64::from)
            });
            &counts / &counts.sum_axis(Axis(0))
        };
        let (whole, half) = (shares(u8::MAX), shares(HALVES[resample]));
        let ratios = (&half / &whole).mapv(|ratio| if ratio.is_finite() { ratio } else { 1.0 });
        for (order, counts) in orders.iter_mut().enumerate() {
            for mut context in counts.outer_iter_mut() {
                for (cell, mut levels) in context.columns_mut().into_iter().enumerate() {
                    let samples = levels.sum();
                    for (level, count) in levels.iter_mut().enumerate() {
                        // The parts hold no histories. Given its history an observation is nearly
                        // independent of the others, so its count has Poisson's scatter.
                        let sign = sign(
                            [*count, samples, whole[(level, cell)]].map(|x| (x as f32).to_bits()),
                            resample,
                        );
                        let scatter = if order > 0 { sign * count.sqrt() } else { 0.0 };
                        *count = (*count + scatter).max(0.0) * ratios[(level, cell)];
                    }
                }
            }
        }
    }
}

/// It depends on the counts and not on their place, so a symmetric model stays symmetric.
fn sign(counts: impl Hash, resample: usize) -> f64 {
    if FxBuildHasher.hash_one((resample, counts)).count_ones().is_multiple_of(2) {
        1.0
    } else {
        -1.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_resample_takes_half_of_the_parts_and_half_of_each_others() {
        for (index, half) in HALVES.iter().enumerate() {
            assert_eq!(half.count_ones() as usize, PARTS / 2);
            assert!(
                HALVES[..index]
                    .iter()
                    .all(|other| (half & other).count_ones() as usize == PARTS / 4)
            );
        }
    }
}
