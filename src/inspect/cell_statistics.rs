//! What a sample of a movie's frames says of its plume and its background.

use anyhow::Result;
use ndarray::ArrayD;
use plumetrace_base::{
    geometry::{Cell, Move, Shape},
    monitor::Monitor,
    quantiles::quantile,
};
use plumetrace_plume::movie::{Frames, visit_sample};

use super::plume_shape::Region;

const MOST_FRAMES: usize = 300;
const LEAST_FRAMES: usize = 16;
const VALUES_SAMPLED: usize = 1 << 26;
/// A plume that comes and goes gives its pixels a skewness beyond this, and noise does not.
const CLEAR_SKEWNESS: f64 = 0.5;

/// Each cell's statistics over a sample of the frames. A cell with no value has NaN.
pub(super) struct CellStatistics {
    shape: Shape,
    pub mean: ArrayD<f64>,
    deviation: Vec<f64>,
    skewness: Vec<f64>,
}

impl CellStatistics {
    pub fn of(movie: &dyn Frames, monitor: &Monitor) -> Result<Self> {
        let shape = movie.shape();
        // Powers are taken about each cell's first value, or a bright ground would swamp them.
        let mut sums = vec![(0.0, [0.0; 4]); shape.size()];
        let frames = (VALUES_SAMPLED / shape.size()).clamp(LEAST_FRAMES, MOST_FRAMES);
        visit_sample(movie, frames, monitor, |frames| {
            for frame in frames.chunks_exact(shape.size()) {
                for ((first, sums), &c) in sums.iter_mut().zip(frame).filter(|(_, c)| c.is_finite())
                {
                    *first = if sums[0] == 0.0 { f64::from(c) } else { *first };
                    let d = f64::from(c) - *first;
                    *sums = [sums[0] + 1.0, sums[1] + d, sums[2] + d * d, sums[3] + d * d * d];
                }
            }
        })?;
        let moments = |&(first, [count, sum, squares, cubes]): &(f64, [f64; 4])| {
            let mean = sum / count;
            let variance = (squares / count - mean * mean).abs();
            let third = cubes / count - 3.0 * mean * variance - mean.powi(3);
            (first + mean, variance.sqrt(), third / variance.powf(1.5))
        };
        let (mean, deviation, skewness): (Vec<_>, _, _) = sums.iter().map(moments).collect();
        Ok(Self { shape, mean: ArrayD::from_shape_vec(&*shape, mean)?, deviation, skewness })
    }

    /// The typical deviation of a pixel away from the plume.
    pub fn noise(&self) -> f64 {
        quantile(self.deviation.iter().copied(), 0.25)
    }

    /// The typical mean of a pixel away from the plume.
    pub fn background(&self) -> f64 {
        quantile(self.mean.iter().copied(), 0.25)
    }

    fn brightness(&self) -> Vec<f64> {
        excess(self.mean.iter().copied(), self.background())
    }

    fn flicker(&self) -> Vec<f64> {
        excess(self.deviation.iter().copied(), self.noise())
    }

    /// The largest patch that flickers beyond the noise. A lamp's reflection does not.
    fn flickering(&self) -> Option<Region> {
        Region::largest(&self.flicker(), self.noise() / 2.0, self.shape)
    }

    /// Where the plume begins, and the way in which the rest lies from there.
    pub fn source_and_wind(&self) -> Option<(Cell, Option<Move>)> {
        let brightness = self.brightness();
        let steady = || Region::largest(&brightness, self.noise(), self.shape);
        Some(self.flickering().or_else(steady)?.source_and_wind(&brightness))
    }

    /// Whether the plume darkens its pixels: now and then, or else beside those around it.
    pub fn is_dark_on_light(&self) -> bool {
        let mean: Vec<f64> = self.mean.iter().copied().collect();
        let Some(plume) = self.flickering() else {
            let [low, middle, high] = [0.02, 0.5, 0.98].map(|q| quantile(mean.iter().copied(), q));
            return middle - low > 3.0 * (high - middle) + self.noise();
        };
        let skewness = quantile(plume.values(&self.skewness), 0.5);
        let ground = quantile(plume.rim().into_iter().map(|cell| mean[cell]), 0.5);
        match skewness.abs() > CLEAR_SKEWNESS {
            true => skewness < 0.0 && quantile(plume.values(&mean), 0.5) < ground + self.noise(),
            false => quantile(plume.values(&mean), 0.5) < ground - self.noise(),
        }
    }

    /// How far the liveliest part of the plume swings beyond the noise. A few hot pixels do not count.
    pub fn peak_deviation(&self) -> f64 {
        self.flickering().map_or(0.0, |plume| quantile(plume.values(&self.flicker()), 0.99))
    }
}

fn excess(values: impl Iterator<Item = f64>, base: f64) -> Vec<f64> {
    values.map(|value| (value - base).max(0.0)).collect()
}
