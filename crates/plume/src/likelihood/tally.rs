//! Counting each level of observation after each history of observations and moves.
//!
//! A history is followed backward from its last cell. The frames in which it happened are the AND of
//! one word for each of its steps, so 32 frames are counted at once.

use std::ops::Range;

use ndarray::{Array3, ArrayViewMut3, Axis};
use plumetrace_base::{
    geometry::{Move, Shape},
    simd::vectorized,
};
use rayon::prelude::*;

use super::{
    bits::{Bits, WORD},
    params::MAX_HISTORY,
    symmetry::Image,
};

const LONGEST_TILE: usize = 1024;
static ZEROS: [u32; LONGEST_TILE] = [0; LONGEST_TILE];

/// For each order from 0, the counts as `[context, level, cell]`, like a `DetectionMap`'s.
#[derive(Clone)]
pub(super) struct Tally(pub Vec<Array3<u32>>);

/// The moves of a window, seen from the cell where each ends.
pub(super) struct Arrivals {
    pub margin: usize,
    /// For each move, the place of its beginning less that of its end.
    backward: Vec<isize>,
    /// For each move, ones in the cells that it can reach from inside, between margins.
    possible: Vec<Vec<u32>>,
}

/// One sensor's and one whole lag's view of a source's bits.
pub(super) struct Counter<'a> {
    pub arrivals: &'a Arrivals,
    pub bits: &'a Bits<'a>,
    /// For each level, the plane of the cells that have at least that level.
    pub planes: &'a [usize],
    pub lag: usize,
    /// The frames that follow a gap in time, which no history spans.
    pub breaks: &'a [usize],
}

/// The part of a history that has been followed.
#[derive(Clone, Copy)]
struct Walk {
    word: usize,
    /// The level of the last observation, which is what is counted.
    level: usize,
    order: usize,
    context: usize,
    /// Where the tile's first cell has led.
    place: isize,
}

impl Arrivals {
    pub fn new(shape: Shape, depth: usize) -> Self {
        let [_, ny, nz] = shape.sides();
        let margin = depth * ny * nz;
        let backward = |step: &Move| {
            [ny * nz, nz, 1][step.axis()] as isize * if step.is_forward() { -1 } else { 1 }
        };
        let possible = |step: &Move| {
            let inside = shape.cells().map(|cell| cell.shifted(-step.offset(), shape).is_some());
            let around = || std::iter::repeat_n(0, margin);
            around().chain(inside.map(|is| u32::MAX * u32::from(is))).chain(around()).collect()
        };
        let moves = shape.moves().iter();
        let (backward, possible) = (moves.clone().map(backward), moves.map(possible));
        Self { margin, backward: backward.collect(), possible: possible.collect() }
    }
}

impl Tally {
    pub fn new(shape: Shape, levels: usize, depth: usize) -> Self {
        let contexts = |order: usize| (levels * shape.moves().len()).pow(order as u32);
        Self((0..=depth).map(|k| Array3::zeros((contexts(k), levels, shape.size()))).collect())
    }

    pub fn add(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own += other);
    }

    pub fn clear(&mut self) {
        self.0.par_iter_mut().for_each(|counts| counts.fill(0));
    }

    pub fn plane(&self, order: usize, context: usize, level: usize) -> &[u32] {
        let (_, levels, cells) = self.0[order].dim();
        let counts = self.0[order].as_slice().expect("a tally is in C order");
        &counts[(context * levels + level) * cells..][..cells]
    }
}

impl Counter<'_> {
    /// Counts the histories that end in `frames`, on all threads.
    pub fn count(&self, frames: Range<usize>, tally: &mut Tally) {
        let cells = tally.0[0].dim().2;
        let length = cells.div_ceil(4 * rayon::current_num_threads()).clamp(128, LONGEST_TILE);
        let mut tiles: Vec<Vec<_>> = (0..cells.div_ceil(length)).map(|_| Vec::new()).collect();
        for counts in &mut tally.0 {
            let parts = counts.axis_chunks_iter_mut(Axis(2), length);
            tiles.iter_mut().zip(parts).for_each(|(tile, part)| tile.push(part));
        }
        let buffers = || [[0; LONGEST_TILE]; MAX_HISTORY + 2];
        tiles.into_par_iter().enumerate().for_each_init(buffers, |buffers, (tile, mut counts)| {
            let [chosen, deeper @ ..] = buffers;
            let chosen = &mut chosen[..counts[0].dim().2];
            for word in frames.start / WORD..frames.end.div_ceil(WORD) {
                let bits = (0..WORD).filter(|bit| frames.contains(&(word * WORD + bit)));
                chosen.fill(bits.map(|bit| 1 << bit).sum());
                for level in 0..self.planes.len() {
                    let place = (tile * length) as isize;
                    let walk = Walk { word, level, order: 0, context: 0, place };
                    self.follow(walk, level, [&*chosen; 2], deeper, &mut counts);
                }
            }
        });
    }

    /// The frames of a word that have no gap within the `delay` frames before them.
    fn unbroken(&self, word: usize, delay: usize) -> u32 {
        let first = word * WORD;
        let near = &self.breaks[self.breaks.partition_point(|gap| gap + delay <= first)..];
        let below = |frame: usize| ((1_u64 << frame.saturating_sub(first).min(WORD)) - 1) as u32;
        let near = near.iter().take_while(|&&gap| gap < first + WORD);
        near.fold(u32::MAX, |frames, &gap| frames & !(below(gap + delay) & !below(gap)))
    }

    /// Counts the frames that are in both `masks` and in which `seen` was observed where `walk` has
    /// led, and then the histories that begin earlier still.
    fn follow(
        &self,
        walk: Walk,
        seen: usize,
        masks: [&[u32]; 2],
        buffers: &mut [[u32; LONGEST_TILE]],
        counts: &mut [ArrayViewMut3<u32>],
    ) {
        let (happened, deeper) = buffers.split_first_mut().expect("each order has a buffer");
        let happened = &mut happened[..masks[0].len()];
        let delay = walk.order * self.lag;
        let rows = [seen, seen + 1].map(|level| {
            [0, 1].map(|earlier| {
                let word = walk.word.checked_sub(delay.div_ceil(WORD).min(delay / WORD + earlier));
                self.bits.row(word, self.planes.get(level).copied(), walk.place).unwrap_or(&ZEROS)
            })
        });
        let sums = counts[walk.order].index_axis_mut(Axis(0), walk.context);
        let sums = sums.index_axis_move(Axis(0), walk.level).into_slice().expect("rows are whole");
        let unbroken = self.unbroken(walk.word, delay);
        let any = narrow(masks, unbroken, rows, (delay % WORD) as u32, happened, sums);
        if !any || walk.order + 1 == counts.len() {
            return;
        }
        let Arrivals { margin, backward, possible } = self.arrivals;
        let weight = counts[walk.order].dim().0;
        for (step, (backward, possible)) in backward.iter().zip(possible).enumerate() {
            let possible = &possible[margin.strict_add_signed(walk.place)..];
            for seen in 0..self.planes.len() {
                let context = walk.context + weight * (seen * self.arrivals.backward.len() + step);
                let place = walk.place + backward;
                let earlier = Walk { order: walk.order + 1, context, place, ..walk };
                self.follow(earlier, seen, [happened, possible], deeper, counts);
            }
        }
    }
}

/// `rows` are the planes of a level and of the next, each for a word and for the one before it.
fn narrow(
    masks: [&[u32]; 2],
    frames: u32,
    rows: [[&[u32]; 2]; 2],
    delay: u32,
    happened: &mut [u32],
    sums: &mut [u32],
) -> bool {
    vectorized(
        #[inline(always)]
        || {
            let length = happened.len();
            let ([[level, level_before], [above, above_before]], [first, second]) = (rows, masks);
            let (level, level_before) = (&level[..length], &level_before[..length]);
            let (above, above_before) = (&above[..length], &above_before[..length]);
            let (first, second, sums) = (&first[..length], &second[..length], &mut sums[..length]);
            let (mut any, frames) = (0, frames);
            for cell in 0..length {
                let (now, before) =
                    (level[cell] & !above[cell], level_before[cell] & !above_before[cell]);
                let bits = frames
                    & first[cell]
                    & second[cell]
                    & (now << delay | before >> 1 >> (31 - delay));
                happened[cell] = bits;
                sums[cell] += bits.count_ones();
                any |= bits;
            }
            any != 0
        },
    )
}

/// A weighted sum of tallies, in which each cell also has the counts of its images.
#[derive(Clone, Copy)]
pub(super) struct Pooled<'a> {
    pub shape: Shape,
    pub images: &'a [Image],
    pub terms: &'a [(f64, &'a Tally)],
}

impl Pooled<'_> {
    pub fn levels(self) -> usize {
        self.terms[0].1.0[0].dim().1
    }

    pub fn add_to(self, sums: &mut [f64], order: usize, context: usize, level: usize) {
        let moves = self.shape.moves();
        let base = self.levels() * moves.len();
        for image in self.images {
            let turned = (0..order as u32).map(|place| {
                let digit = context / base.pow(place) % base;
                let step = image.transform.step(moves[digit % moves.len()]);
                (digit - digit % moves.len() + step.index()) * base.pow(place)
            });
            let context = turned.sum();
            for (weight, tally) in self.terms {
                image.add(sums, tally.plane(order, context, level), *weight);
            }
        }
    }

    pub fn order(self, order: usize) -> Array3<f64> {
        let mut counts = Array3::zeros(self.terms[0].1.0[order].dim());
        let planes = counts.as_slice_mut().expect("it is new").par_chunks_mut(self.shape.size());
        planes.enumerate().for_each(|(plane, sums)| {
            self.add_to(sums, order, plane / self.levels(), plane % self.levels());
        });
        counts
    }
}
