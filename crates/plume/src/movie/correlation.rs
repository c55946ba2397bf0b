//! How many frames the hits of a movie stay correlated for.

use anyhow::Result;
use plumetrace_base::monitor::Monitor;

use super::{Clip, Frames, HitMovie};

/// Independent frames have this, as the integral time is ½ + Σ ρ(k).
const INDEPENDENT: f64 = 0.5;
/// A larger movie is judged by its first sources and frames, but by no fewer than `LEAST_FRAMES`.
const MOST_BYTES: usize = 16 << 20;
const LEAST_FRAMES: usize = 128;
/// A long clip is first judged by one frame in this many, from its start, or by as many as
/// have this many cells.
const FIRST_SHARE: usize = 16;
const FIRST_CELLS: usize = 1 << 21;
/// A part of a clip is enough once it lasts this many correlation times.
const TIMES_IN_A_PART: f64 = 30.0;

impl HitMovie {
    /// In frames, for all cells together. It is the integral time, or the mean lag under ρ if that is
    /// longer: a weak, slow part of the signal adds little to the integral, but outlasts it.
    pub fn correlation_time(&self) -> f64 {
        let affordable = (MOST_BYTES / self.shape().size().div_ceil(8)).max(LEAST_FRAMES);
        let sources = (affordable / self.frames()).clamp(1, self.sources());
        let series: Vec<(usize, &[usize])> = (0..self.sources())
            .map(|source| {
                (source, &self.present(source)[..self.present(source).len().min(affordable)])
            })
            .filter(|(_, frames)| frames.len() > 1)
            .take(sources)
            .collect();
        let frames = series.iter().map(|(_, frames)| frames.len()).min().unwrap_or(0);
        let variance: f64 =
            series.iter().map(|&(source, frames)| self.variance(source, frames)).sum();
        let (mut integral, mut moment, mut lag) = (INDEPENDENT, 0.0, 1);
        while lag <= frames / 2 && variance > 0.0 {
            let changes: f64 =
                series.iter().map(|&(source, frames)| self.changes(source, frames, lag)).sum();
            let (correlation, width) = (1.0 - changes / (2.0 * variance), 1 + lag / 8);
            if correlation <= 0.0 {
                break;
            }
            integral += correlation * width as f64;
            moment += correlation * (width * lag) as f64;
            lag += width;
        }
        // Each cell is measured from its own mean, which hides this share of the sum.
        let hidden = ((2 * lag - 2) as f64 / frames.max(1) as f64).min(2.0 / 3.0);
        integral.max(moment / integral) / (1.0 - hidden)
    }

    /// Summed over the cells.
    fn variance(&self, source: usize, frames: &[usize]) -> f64 {
        let mut hits = vec![0u32; self.shape().size().next_multiple_of(8)];
        for &frame in frames {
            for (hits, byte) in
                hits.as_chunks_mut::<8>().0.iter_mut().zip(&*self.hit_bits(source, frame))
            {
                (0..8).for_each(|bit| hits[bit] += u32::from(byte >> bit & 1));
            }
        }
        let shares = hits.into_iter().map(|hits| f64::from(hits) / frames.len() as f64);
        shares.map(|share| share * (1.0 - share)).sum()
    }

    /// The mean number of cells that differ between two frames `lag` apart.
    fn changes(&self, source: usize, frames: &[usize], lag: usize) -> f64 {
        let differing = |(&early, &late): (&usize, &usize)| -> u64 {
            let [early, late] = [early, late].map(|frame| self.hit_bits(source, frame));
            early.iter().zip(&*late).map(|(a, b)| u64::from((a ^ b).count_ones())).sum()
        };
        frames.iter().zip(&frames[lag..]).map(differing).sum::<u64>() as f64
            / (frames.len() - lag) as f64
    }
}

/// That of the hits in a movie's first frames, of which a few thousand are read at most.
pub fn correlation_time(movie: &dyn Frames, threshold: f64, monitor: &Monitor) -> Result<f64> {
    Clip::new(movie, (0..movie.frames()).step_by(1)).opening().correlation_time(threshold, monitor)
}

/// The independent frames that so many are worth.
pub fn independent_frames(frames: usize, correlation_time: f64) -> f64 {
    frames as f64 / (2.0 * correlation_time)
}

impl Clip<'_> {
    pub(crate) fn opening(self) -> Self {
        Self { frames: self.frames.min(1 << 12), ..self }
    }

    /// That of its hits, from no more of its first frames than it takes to tell.
    pub(crate) fn correlation_time(self, threshold: f64, monitor: &Monitor) -> Result<f64> {
        // Missing values are reported when the clip is counted.
        let quiet = monitor.relaying(|_| None);
        let cheap = FIRST_CELLS / (self.movie.shape().size() * self.movie.sources());
        let mut frames = (self.frames / FIRST_SHARE).max(cheap).max(LEAST_FRAMES);
        loop {
            let part = Clip { frames: frames.min(self.frames), ..self };
            let time =
                HitMovie::of_clip(part, &[threshold], &quiet).map(|hits| hits.correlation_time());
            monitor.check()?;
            match time {
                Ok(time) if frames >= self.frames || TIMES_IN_A_PART * time <= frames as f64 => {
                    return Ok(time);
                }
                // So is a clip that cannot be read, or is all missing.
                Err(_) if frames >= self.frames => return Ok(INDEPENDENT),
                _ => frames *= 4,
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;
    use plumetrace_base::random::stream;
    use rand::RngExt;

    use super::*;
    use crate::movie::Movie;

    /// Each cell is a Markov chain with ρ(k) = `memory`ᵏ, which is seen through noise at times.
    fn measured(frames: usize, memory: f64, noise: f64) -> f64 {
        let (mut random, mut states) = (stream(1, "chains", 0), [false; 200]);
        let values = Array2::from_shape_fn((frames, states.len()), |(frame, cell)| {
            if frame == 0 || !random.random_bool(memory) {
                states[cell] = random.random_bool(0.2);
            }
            f32::from(if random.random_bool(noise) {
                random.random_bool(0.2)
            } else {
                states[cell]
            })
        });
        let movie = Movie::of(values, "tx", &[0]);
        Clip::new(&movie, (0..frames).step_by(1)).correlation_time(0.5, &Monitor::silent()).unwrap()
    }

    #[test]
    fn a_markov_chain_has_its_integral_time() {
        for (frames, memory) in [(300, 0.0), (300, 0.5), (1000, 0.9), (8000, 0.97)] {
            let ratio = measured(frames, memory, 0.0) * 2.0 * (1.0 - memory) / (1.0 + memory);
            assert!((0.85..1.3).contains(&ratio), "{memory}: {ratio}");
        }
    }

    #[test]
    fn noise_does_not_hide_a_slow_signal() {
        // The integral time is 5, and ρ falls by e in 20 frames.
        let time = measured(8000, 0.95, 0.5);
        assert!((14.0..26.0).contains(&time), "{time}");
    }
}
