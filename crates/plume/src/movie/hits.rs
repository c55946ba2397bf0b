//! A movie at one bit for each cell and threshold, for searchers to look up at random.

use std::{borrow::Cow, ops::Range};

use anyhow::{Result, ensure};
use plumetrace_base::{
    geometry::{Cell, Shape},
    monitor::Monitor,
    simd::vectorized,
};
use rayon::prelude::*;

use super::{Clip, Frames, Gaps};
use crate::scratch::Scratch;

/// More bits than this go to a temporary file.
const MOST_BYTES_IN_MEMORY: usize = 256 << 20;
const CELLS_PER_PIECE: usize = 1 << 23;

/// Compares in the precision in which movies are read, so that a stored 0.7 is a hit at 0.7.
#[inline(always)]
pub(crate) fn is_hit(concentration: f32, threshold: f64) -> bool {
    concentration >= threshold as f32
}

/// Frames are counted from the start of the range that was kept. A missing value has level 0.
pub struct HitMovie {
    sources: usize,
    frames: usize,
    shape: Shape,
    source_cell: Cell,
    thresholds: usize,
    /// As `[source, frame, threshold, cell]`.
    bits: Scratch,
    /// As `[source, frame]`.
    hit_counts: Vec<u32>,
    /// For each source, the frames that have any value.
    present: Vec<Vec<usize>>,
}

impl HitMovie {
    /// `thresholds` are the least concentrations of the levels from 1, in rising order.
    pub fn new(
        movie: &dyn Frames,
        thresholds: &[f64],
        frames: Range<usize>,
        monitor: &Monitor,
    ) -> Result<Self> {
        ensure!(!frames.is_empty(), "no frames of the movie are chosen");
        Self::of_clip(Clip::new(movie, frames.step_by(1)), thresholds, monitor)
    }

    pub(crate) fn of_clip(clip: Clip, thresholds: &[f64], monitor: &Monitor) -> Result<Self> {
        Self::within(MOST_BYTES_IN_MEMORY, clip, thresholds, monitor)
    }

    fn within(memory: usize, clip: Clip, thresholds: &[f64], monitor: &Monitor) -> Result<Self> {
        ensure!(!thresholds.is_empty(), "no concentration is said to be a hit");
        let (movie, shape) = (clip.movie, clip.movie.shape());
        let (total, plane) = (movie.sources() * clip.frames, shape.size().div_ceil(8));
        let progress = monitor.task("Reading the movie", total as u64);
        let read = |(source, piece): &(usize, Range<usize>)| -> Result<(Vec<u8>, Gaps)> {
            let (mut bytes, mut gaps) = (Vec::new(), Gaps::default());
            clip.visit(*source, piece.clone(), &progress, |frame, values| {
                gaps.find(clip.stored(frame), values);
                thresholds.iter().for_each(|&threshold| pack(values, threshold, &mut bytes));
            })?;
            Ok((bytes, gaps))
        };
        let pieces: Vec<_> = (0..movie.sources())
            .flat_map(|source| clip.pieces(CELLS_PER_PIECE).map(move |piece| (source, piece)))
            .collect();
        let mut bits = Scratch::new(total * thresholds.len() * plane, memory)?;
        let (mut hit_counts, mut all_gaps) = (Vec::with_capacity(total), Gaps::default());
        let mut present = vec![Vec::new(); movie.sources()];
        for wave in pieces.chunks(4 * rayon::current_num_threads()) {
            let results = wave.par_iter().map(read).collect::<Result<Vec<_>>>()?;
            for ((source, piece), (bytes, gaps)) in wave.iter().zip(results) {
                let has_data = |&frame: &usize| {
                    gaps.empty_frames().binary_search(&clip.stored(frame)).is_err()
                };
                present[*source].extend(piece.clone().filter(has_data));
                let hits = bytes.chunks_exact(plane).step_by(thresholds.len());
                hit_counts
                    .extend(hits.map(|hits| hits.iter().map(|b| b.count_ones()).sum::<u32>()));
                bits.append(&bytes)?;
                all_gaps.absorb(gaps);
            }
        }
        ensure!(
            present.iter().any(|frames| !frames.is_empty()),
            "every value in the chosen frames of {} is missing",
            movie.name()
        );
        all_gaps.warn(
            movie,
            "a searcher takes for no hit, unless they fill a frame, which it skips",
            monitor,
        );
        Ok(Self {
            sources: movie.sources(),
            frames: clip.frames,
            shape,
            source_cell: movie.source_cell(),
            thresholds: thresholds.len(),
            bits,
            hit_counts,
            present,
        })
    }

    pub fn sources(&self) -> usize {
        self.sources
    }

    pub fn frames(&self) -> usize {
        self.frames
    }

    /// The frames of a source that are not wholly missing, in rising order.
    pub fn present(&self, source: usize) -> &[usize] {
        &self.present[source]
    }

    pub fn shape(&self) -> Shape {
        self.shape
    }

    pub fn source_cell(&self) -> Cell {
        self.source_cell
    }

    /// How many of the thresholds the concentration reaches.
    #[inline]
    pub fn level(&self, source: usize, frame: usize, cell: Cell) -> usize {
        let index = self.shape.index(cell);
        let reaches = |&threshold: &usize| {
            self.bits.byte(self.plane(source, frame, threshold) + index / 8) >> (index % 8) & 1 == 1
        };
        (0..self.thresholds).take_while(reaches).count()
    }

    #[inline]
    pub fn prefetch(&self, source: usize, frame: usize, cell: Cell) {
        self.bits.prefetch(self.plane(source, frame, 0) + self.shape.index(cell) / 8);
    }

    pub fn hit(&self, source: usize, frame: usize, cell: Cell) -> bool {
        self.level(source, frame, cell) > 0
    }

    /// The cells of level 1 or more, in row-major order.
    #[inline]
    pub fn hits_in(&self, source: usize, frame: usize) -> impl Iterator<Item = Cell> {
        let bytes = self.hit_bits(source, frame);
        let (mut next, mut byte) = (0, 0u8);
        std::iter::from_fn(move || {
            if byte == 0 {
                next += bytes[next..].iter().position(|&byte| byte != 0)? + 1;
                byte = bytes[next - 1];
            }
            let index = 8 * (next - 1) + byte.trailing_zeros() as usize;
            byte &= byte - 1;
            Some(self.shape.cell(index))
        })
    }

    /// A bit for each cell, which is set at a hit.
    #[inline]
    pub(super) fn hit_bits(&self, source: usize, frame: usize) -> Cow<'_, [u8]> {
        self.bits.bytes(self.plane(source, frame, 0), self.shape.size().div_ceil(8))
    }

    pub fn hit_count(&self, source: usize, frame: usize) -> usize {
        self.hit_counts[source * self.frames + frame] as usize
    }

    /// Where the bits of one frame and threshold begin.
    #[inline]
    fn plane(&self, source: usize, frame: usize, threshold: usize) -> usize {
        ((source * self.frames + frame) * self.thresholds + threshold)
            * self.shape.size().div_ceil(8)
    }
}

fn pack(values: &[f32], threshold: f64, bytes: &mut Vec<u8>) {
    let (words, rest) = values.as_chunks::<32>();
    vectorized(
        #[inline(always)]
        || {
            for values in words {
                let bits = (0..32).map(|bit| u32::from(is_hit(values[bit], threshold)) << bit);
                bytes.extend_from_slice(&bits.fold(0, |word, bit| word | bit).to_le_bytes());
            }
        },
    );
    let byte = |values: &[f32]| {
        values.iter().rfold(0, |byte, &value| byte << 1 | u8::from(is_hit(value, threshold)))
    };
    bytes.extend(rest.chunks(8).map(byte));
}

#[cfg(test)]
mod tests {
    use ndarray::Array5;

    use super::*;
    use crate::movie::Movie;

    #[test]
    fn levels_agree_with_the_values_in_memory_and_on_disk() {
        let mut values = Array5::from_shape_fn((5, 2, 6, 3, 3), |(y, s, t, x, z)| {
            ((y * 7 + s * 5 + t * 3 + x + z * 9) % 10) as f32 / 10.0
        });
        values[[1, 0, 3, 2, 1]] = f32::NAN;
        let movie = Movie::of(values.clone(), "ystxz", &[0, 0, 0]);
        for memory in [0, usize::MAX] {
            let (monitor, heard) = Monitor::recording();
            let hits = HitMovie::within(
                memory,
                Clip::new(&movie, (2..6).step_by(1)),
                &[0.4, 0.7],
                &monitor,
            )
            .unwrap();
            assert!(heard.warnings()[0].contains("1 missing"));
            for (source, frame) in ndarray::indices((2, 4)) {
                let level = |Cell { x, y, z }| {
                    let value = values[[y, source, frame + 2, x, z]];
                    usize::from(value >= 0.4) + usize::from(value >= 0.7)
                };
                let cells = Shape::from([3, 5, 3]).cells();
                assert!(cells.clone().all(|cell| hits.level(source, frame, cell) == level(cell)));
                let expected: Vec<Cell> = cells.filter(|&cell| level(cell) > 0).collect();
                assert_eq!(hits.hits_in(source, frame).collect::<Vec<_>>(), expected);
                assert_eq!(hits.hit_count(source, frame), expected.len());
            }
        }
    }
}
