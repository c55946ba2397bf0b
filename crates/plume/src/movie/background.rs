//! What a camera sees where there is no plume.

use std::fmt;

use anyhow::Result;
use ndarray::ArrayD;
use plumetrace_base::{monitor::Monitor, random::stream, simd::vectorized};
use rand::RngExt;
use rayon::prelude::*;

use super::Frames;

/// A percentile is of this many frames at most.
const MOST_SAMPLES: usize = 500;
/// Fewer frames are sampled where the values kept for a percentile would outnumber this.
const MOST_KEPT: usize = 1 << 25;
const VALUES_PER_BATCH: usize = 1 << 21;
/// This many pixels are ranked side by side.
const LANES: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub enum Background {
    Level(f64),
    /// Of each pixel over time, from 0 to 100.
    Percentile(f64),
    /// A whole frame, with the movie's own axes.
    Image(ArrayD<f64>),
}

impl fmt::Display for Background {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Level(level) => write!(f, "{level}"),
            Self::Percentile(percent) => write!(f, "p{percent}"),
            Self::Image(image) => {
                write!(f, "an image of mean {}", image.mean().unwrap_or(0.0) as f32)
            }
        }
    }
}

/// Shows at most `count` frames to `visit`, in batches as `[frame, cell]`.
///
/// One is drawn from each of `count` equal parts of the movie, since evenly spaced frames could keep
/// step with a pulsed source.
pub fn visit_sample(
    movie: &dyn Frames,
    count: usize,
    monitor: &Monitor,
    mut visit: impl FnMut(&[f32]),
) -> Result<()> {
    let (frames, cells) = (movie.frames(), movie.shape().size());
    let (total, mut random) = (movie.sources() * frames, stream(0, "sampled frames", 0));
    let count = count.min(total);
    let chosen: Vec<usize> = (0..count)
        .map(|part| random.random_range(part * total / count..(part + 1) * total / count))
        .collect();
    // Frames that are stored together are read together.
    let store = |index: usize| (index / frames, index % frames / movie.granularity());
    let groups: Vec<&[usize]> = chosen.chunk_by(|&a, &b| store(a) == store(b)).collect();
    let progress = monitor.task("Sampling frames", count as u64);
    let read = |group: &&[usize]| -> Result<Vec<f32>> {
        let (first, last) = (group[0], group[group.len() - 1]);
        let mut values = vec![0.0; (last + 1 - first) * cells];
        movie.read(first / frames, first % frames..last % frames + 1, &mut values)?;
        for (place, index) in group.iter().enumerate().skip(1) {
            values.copy_within((index - first) * cells..(index + 1 - first) * cells, place * cells);
        }
        values.truncate(group.len() * cells);
        values.shrink_to_fit();
        progress.advance(group.len() as u64)?;
        Ok(values)
    };
    let batch =
        (VALUES_PER_BATCH / (cells * movie.granularity())).max(rayon::current_num_threads());
    for batch in groups.chunks(batch) {
        visit(&batch.par_iter().map(read).collect::<Result<Vec<_>>>()?.concat());
    }
    Ok(())
}

/// Each cell's percentile, interpolated as NumPy's `nanpercentile` does it.
pub(super) fn percentile(movie: &dyn Frames, percent: f64, monitor: &Monitor) -> Result<Vec<f64>> {
    let (cells, share) = (movie.shape().size(), percent / 100.0);
    let affordable = ((MOST_KEPT / cells).max(4) - 2) as f64 / share;
    let count = MOST_SAMPLES.min(affordable as usize).min(movie.sources() * movie.frames());
    let kept = ((count - 1) as f64 * share) as usize + 2;
    let empty = LowestValues { ranks: vec![[f32::INFINITY; LANES]; kept], counts: [0; LANES] };
    let mut groups = vec![empty; cells.div_ceil(LANES)];
    visit_sample(movie, count, monitor, |frames| {
        groups.par_iter_mut().enumerate().with_min_len(16).for_each(|(group, lowest)| {
            let own = group * LANES..cells.min((group + 1) * LANES);
            frames.chunks_exact(cells).for_each(|frame| lowest.add(&frame[own.clone()]));
        });
    })?;
    Ok((0..cells).map(|cell| groups[cell / LANES].quantile(cell % LANES, share)).collect())
}

/// The lowest values so far of some pixels, in rising order.
#[derive(Clone)]
struct LowestValues {
    ranks: Vec<[f32; LANES]>,
    counts: [u32; LANES],
}

impl LowestValues {
    fn add(&mut self, values: &[f32]) {
        vectorized(
            #[inline(always)]
            || {
                let mut rising = [f32::INFINITY; LANES];
                for ((rising, count), &value) in rising.iter_mut().zip(&mut self.counts).zip(values)
                {
                    *count += u32::from(!value.is_nan());
                    *rising = if value.is_nan() { f32::INFINITY } else { value };
                }
                for rank in &mut self.ranks {
                    for (held, rising) in rank.iter_mut().zip(&mut rising) {
                        let (a, b) = (*held, *rising);
                        (*held, *rising) = (if a < b { a } else { b }, if a > b { a } else { b });
                    }
                }
            },
        );
    }

    fn quantile(&self, lane: usize, share: f64) -> f64 {
        let Some(last) = self.counts[lane].checked_sub(1) else { return f64::NAN };
        let place = f64::from(last) * share;
        let [below, above] =
            [place.floor(), place.ceil()].map(|rank| f64::from(self.ranks[rank as usize][lane]));
        below + (above - below) * place.fract()
    }
}
