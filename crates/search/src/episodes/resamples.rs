//! The error that the tables' own sampling adds, from episodes that ran under each resample too.

use plumetrace_plume::likelihood::RESAMPLES;

/// With fewer episodes, their own scatter would hide that of the resamples.
const LEAST_EPISODES: usize = 4000;
const LONGEST_USUAL_STRIDE: usize = 4;
const MOST_EPISODES: usize = 1_000_000;

/// One episode in this many is run under the resamples. It is a power of two, so that two searches
/// of different lengths have such episodes in common.
pub fn resampled_stride(episodes: usize) -> usize {
    let usual = 1 << (episodes / LEAST_EPISODES).clamp(1, LONGEST_USUAL_STRIDE).ilog2();
    episodes.div_ceil(MOST_EPISODES).next_power_of_two().max(usual)
}

/// Running sums of some value of an episode under each resample.
#[derive(Clone, Copy, Default)]
pub(super) struct ResampleSums {
    episodes: f64,
    sums: [f64; RESAMPLES],
    /// The sum of each episode's own variance between the resamples.
    variances: f64,
}

impl ResampleSums {
    pub const FREEDOM: f64 = RESAMPLES as f64 - 1.0;

    /// An episode counts only if it has a value under every resample.
    pub fn add(&mut self, values: [Option<f64>; RESAMPLES]) {
        if values.iter().all(Option::is_some) {
            let values = values.map(Option::unwrap_or_default);
            self.episodes += 1.0;
            self.sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
            self.variances += variance(values);
        }
    }

    /// How much more the resamples' means scatter than independent episodes would make them.
    pub fn variance(&self) -> f64 {
        ((variance(self.sums) - self.variances) / self.episodes.powi(2)).max(0.0)
    }
}

fn variance(values: [f64; RESAMPLES]) -> f64 {
    let mean = values.iter().sum::<f64>() / RESAMPLES as f64;
    values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / ResampleSums::FREEDOM
}
