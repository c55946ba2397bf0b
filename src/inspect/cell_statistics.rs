//! What a movie's mean image says of its source, its wind and its background.

use anyhow::Result;
use ndarray::ArrayD;
use plumetrace_base::{
    geometry::{Cell, Move, Shape},
    monitor::Monitor,
    quantiles::quantile,
};
use plumetrace_plume::{
    likelihood::Plume,
    movie::{Frames, visit_sample},
};

const MOST_FRAMES: usize = 300;
const LEAST_FRAMES: usize = 16;
const VALUES_SAMPLED: usize = 1 << 26;
/// The plume is where its measure is above this share of its peak.
const FAINTEST: f64 = 0.1;
/// Pixels this close to the brightest may be as bright but for noise or saturation.
const PLATEAU: f64 = 0.98;

/// Each cell's statistics over a sample of the frames. A cell with no value has NaN.
pub(super) struct CellStatistics {
    shape: Shape,
    pub mean: ArrayD<f64>,
    deviation: Vec<f64>,
}

impl CellStatistics {
    pub fn of(movie: &dyn Frames, monitor: &Monitor) -> Result<Self> {
        let shape = movie.shape();
        let mut sums = vec![[0.0; 3]; shape.size()];
        let frames = (VALUES_SAMPLED / shape.size()).clamp(LEAST_FRAMES, MOST_FRAMES);
        visit_sample(movie, frames, monitor, |frames| {
            for frame in frames.chunks_exact(shape.size()) {
                for (sums, &value) in sums.iter_mut().zip(frame).filter(|(_, c)| c.is_finite()) {
                    let value = f64::from(value);
                    *sums = [sums[0] + 1.0, sums[1] + value, sums[2] + value * value];
                }
            }
        })?;
        let mean = sums.iter().map(|[count, sum, _]| sum / count).collect();
        let deviation =
            sums.iter().map(|[n, sum, squares]| (squares / n - (sum / n).powi(2)).abs().sqrt());
        Ok(Self {
            shape,
            mean: ArrayD::from_shape_vec(&*shape, mean)?,
            deviation: deviation.collect(),
        })
    }

    /// The typical deviation of a pixel away from the plume.
    pub fn noise(&self) -> f64 {
        quantile(self.deviation.iter().copied(), 0.25)
    }

    /// The typical mean of a pixel away from the plume.
    pub fn background(&self) -> f64 {
        quantile(self.mean.iter().copied(), 0.25)
    }

    /// The brightest spot of the plume, and the way in which the rest lies from it.
    pub fn source_and_wind(&self) -> Option<(Cell, Option<Move>)> {
        let brightness = self.above(self.mean.iter().copied(), self.background());
        let flicker = self.above(self.deviation.iter().copied(), self.noise());
        // A lamp's reflection is bright too, but only the plume flickers, unless it is steady.
        let mut plume = if peak(&flicker) > self.noise() { flicker } else { brightness.clone() };
        let faintest = FAINTEST * peak(&plume);
        plume.iter_mut().filter(|value| **value < faintest).for_each(|value| *value = 0.0);
        let touches = |&cell: &Cell| self.around(cell).any(|index| plume[index] > 0.0);
        let cells: Vec<Cell> = self.shape.cells().filter(touches).collect();
        let bright = |cell: &Cell| brightness[self.shape.index(*cell)];
        let brightest = *cells.iter().max_by(|a, b| bright(a).total_cmp(&bright(b)))?;
        let Some(wind) = (Plume { values: &plume, shape: self.shape, source: brightest }).heading()
        else {
            return Some((brightest, None));
        };
        let mut plateau: Vec<Cell> =
            cells.into_iter().filter(|cell| bright(cell) >= PLATEAU * bright(&brightest)).collect();
        let downwind = |cell: &Cell| (*cell - brightest).dot(wind.offset());
        let first = plateau.iter().map(downwind).min()?;
        plateau.retain(|cell| downwind(cell) == first);
        Some((plateau[plateau.len() / 2], Some(wind)))
    }

    /// How far the liveliest part of the plume swings beyond the noise.
    pub fn peak_deviation(&self) -> f64 {
        peak(&self.above(self.deviation.iter().copied(), self.noise()))
    }

    /// Values less `base`, where a lone hot pixel is held to a few times its neighbours.
    fn above(&self, values: impl Iterator<Item = f64>, base: f64) -> Vec<f64> {
        let excess: Vec<f64> = values.map(|value| (value - base).max(0.0)).collect();
        let held = |(cell, own): (Cell, &f64)| {
            own.min(3.0 * self.around(cell).map(|index| excess[index]).fold(0.0, f64::max))
        };
        self.shape.cells().zip(&excess).map(held).collect()
    }

    fn around(&self, cell: Cell) -> impl Iterator<Item = usize> {
        let neighbours = self
            .shape
            .moves()
            .iter()
            .filter_map(move |step| cell.shifted(step.offset(), self.shape));
        neighbours.map(|cell| self.shape.index(cell))
    }
}

fn peak(values: &[f64]) -> f64 {
    values.iter().copied().fold(0.0, f64::max)
}
