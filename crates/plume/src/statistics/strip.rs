//! The sums of sixteen neighbouring cells, which stay in a core's cache while frames are added.
//!
//! A missing value counts as 0 in a product. The sums over valid pairs then follow from the sums
//! over all values, less what is *lost* beside missing ones, so whole frames cost only the products.

use std::ops::Range;

use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};
use plumetrace_base::simd::vectorized;

use crate::movie::is_hit;

pub(super) const LANES: usize = 16;
/// Sums in single precision run over no more frames than this.
const FRAMES_AT_ONCE: usize = 192;
/// The products of this many lags are summed in registers together.
const LAGS_AT_ONCE: usize = 4;

/// One frame's values, in one cache line.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub(super) struct Row(pub [f32; LANES]);
pub(super) type Sums = [f64; LANES];

/// Sums over the pairs of an earlier and a later value, at one lag.
#[derive(Clone, Default)]
pub(super) struct Lost {
    /// Of the earlier value, where the later is missing.
    pub earlier: Sums,
    /// Of the later value, and their number, where the earlier is missing.
    pub later: Sums,
    pub pairs: Sums,
}

/// One entry for each lag.
#[derive(Clone)]
pub(super) struct Pairs {
    pub products: Vec<Sums>,
    pub lost: Vec<Lost>,
}

/// Concentrations are taken about `shift`, so that a large mean costs no precision.
#[derive(Clone)]
pub(super) struct Strip {
    pub shift: [f32; LANES],
    pub samples: Sums,
    pub sums: [Sums; 2],
    /// Of the concentration with itself, and of the hits.
    pub own: [Pairs; 2],
    /// Of each probe's concentration with these cells'.
    pub two_point: Vec<Pairs>,
}

/// Some frames of one quantity, after those that the longest lag reaches back to.
#[derive(Default)]
pub(super) struct Series {
    /// 0 where missing.
    values: Vec<Row>,
    /// 1 where present.
    present: Vec<Row>,
    /// The rows that lack a value.
    broken: Vec<usize>,
}

/// What all strips are given.
#[derive(Clone, Copy)]
pub(super) struct Block<'a> {
    /// As `[frame, cell]`. The first frames, one for each lag above 0, have been added before.
    pub values: &'a [f32],
    pub cells: usize,
    pub threshold: f64,
    pub lags: &'a [usize],
    pub two_point_lags: &'a [usize],
    /// For each of the block's `parts`, a series for each probe.
    pub probes: &'a [Vec<Series>],
}

impl Block<'_> {
    /// The rows that are summed together, each with those before it.
    pub fn parts(self) -> impl Iterator<Item = Range<usize>> + use<> {
        let (history, rows) = (self.lags.len() - 1, self.values.len() / self.cells);
        (history..rows)
            .step_by(FRAMES_AT_ONCE)
            .map(move |row| row - history..rows.min(row + FRAMES_AT_ONCE))
    }

    /// Lanes past the last cell hold zeros.
    #[inline(always)]
    fn gather(self, frames: Range<usize>, first_cell: usize, rows: &mut Vec<Row>) {
        rows.clear();
        rows.resize(frames.len(), Row::default());
        let frames = self.values[frames.start * self.cells..].chunks_exact(self.cells);
        if first_cell + LANES <= self.cells {
            for (row, frame) in rows.iter_mut().zip(frames) {
                row.0.copy_from_slice(&frame[first_cell..][..LANES]);
            }
        } else {
            for (row, frame) in rows.iter_mut().zip(frames) {
                row.0[..self.cells - first_cell].copy_from_slice(&frame[first_cell..]);
            }
        }
    }
}

impl Series {
    #[inline(always)]
    pub fn fill(&mut self, rows: &[Row], value: impl Fn(f32, usize) -> f32) {
        let is_present = |value: f32| value.abs() < f32::INFINITY;
        self.values.resize(rows.len(), Row::default());
        self.present.resize(rows.len(), Row::default());
        for (values, row) in self.values.iter_mut().zip(rows) {
            for lane in 0..LANES {
                values.0[lane] = value(row.0[lane], lane);
            }
        }
        // Loops over plain numbers are the ones that vectorise.
        let (stored, mut missing): (&[f32], u32) = (cast_slice(rows), 0);
        for (present, &value) in cast_slice_mut::<_, f32>(&mut self.present).iter_mut().zip(stored)
        {
            *present = if is_present(value) { 1.0 } else { 0.0 };
            missing += u32::from(!is_present(value));
        }
        self.broken.clear();
        for (index, row) in rows.iter().enumerate().filter(|_| missing > 0) {
            if !row.0.iter().fold(true, |all, &value| all & is_present(value)) {
                self.broken.push(index);
                let values = &mut self.values[index].0;
                *values =
                    std::array::from_fn(
                        |lane| if is_present(row.0[lane]) { values[lane] } else { 0.0 },
                    );
            }
        }
    }
}

#[inline(always)]
fn add(sums: &mut Sums, part: Row) {
    for (sum, value) in sums.iter_mut().zip(part.0) {
        *sum += f64::from(value);
    }
}

#[inline(always)]
fn add_product(sum: &mut Row, a: &Row, b: &Row) {
    for lane in 0..LANES {
        sum.0[lane] += a.0[lane] * b.0[lane];
    }
}

#[inline(always)]
fn total(rows: &[Row]) -> Row {
    let mut sum = Row::default();
    for row in rows {
        add_product(&mut sum, row, &Row([1.0; LANES]));
    }
    sum
}

impl Pairs {
    fn new(lags: usize) -> Self {
        Self { products: vec![Sums::default(); lags], lost: vec![Lost::default(); lags] }
    }

    /// Adds the pairs whose later value is in one of the rows from `first`.
    #[inline(always)]
    fn add(&mut self, earlier: &Series, later: &Series, first: usize, lags: &[usize]) {
        let new = &later.values[first..];
        for (lags, products) in
            lags.chunks(LAGS_AT_ONCE).zip(self.products.chunks_mut(LAGS_AT_ONCE))
        {
            let before = |index: usize| {
                &earlier.values[first - lags[index.min(lags.len() - 1)]..][..new.len()]
            };
            let [a, b, c, d] = [before(0), before(1), before(2), before(3)];
            let mut sums = [Row::default(); LAGS_AT_ONCE];
            for row in 0..new.len() {
                add_product(&mut sums[0], &new[row], &a[row]);
                add_product(&mut sums[1], &new[row], &b[row]);
                add_product(&mut sums[2], &new[row], &c[row]);
                add_product(&mut sums[3], &new[row], &d[row]);
            }
            for (products, sum) in products.iter_mut().zip(sums) {
                add(products, sum);
            }
        }
        if earlier.broken.len() + later.broken.len() == 0 {
            return;
        }
        let absent =
            |series: &Series, row: usize| Row(series.present[row].0.map(|present| 1.0 - present));
        for (&lag, lost) in lags.iter().zip(&mut self.lost) {
            let [mut of_earlier, mut of_later, mut pairs] = [Row::default(); 3];
            for &row in later.broken.iter().filter(|&&row| row >= first) {
                add_product(&mut of_earlier, &absent(later, row), &earlier.values[row - lag]);
            }
            for &row in earlier
                .broken
                .iter()
                .filter(|&&row| (first..later.values.len()).contains(&(row + lag)))
            {
                add_product(&mut of_later, &absent(earlier, row), &later.values[row + lag]);
                add_product(&mut pairs, &absent(earlier, row), &later.present[row + lag]);
            }
            add(&mut lost.earlier, of_earlier);
            add(&mut lost.later, of_later);
            add(&mut lost.pairs, pairs);
        }
    }
}

/// A thread's buffers.
#[derive(Default)]
pub(super) struct Work {
    rows: Vec<Row>,
    series: [Series; 2],
}

impl Strip {
    /// Its shift is the mean of its cells in the first `block`.
    pub fn new(block: Block, first_cell: usize, probes: usize) -> Self {
        let (mut sums, mut counts) = (Sums::default(), Sums::default());
        let mut rows = Vec::new();
        block.gather(0..block.values.len() / block.cells, first_cell, &mut rows);
        for Row(row) in rows {
            add(&mut sums, Row(row.map(|value| if value.is_finite() { value } else { 0.0 })));
            add(&mut counts, Row(row.map(|value| f32::from(value.is_finite()))));
        }
        Self {
            shift: std::array::from_fn(|lane| (sums[lane] / counts[lane].max(1.0)) as f32),
            samples: Sums::default(),
            sums: Default::default(),
            own: [(); 2].map(|()| Pairs::new(block.lags.len())),
            two_point: vec![Pairs::new(block.two_point_lags.len()); probes],
        }
    }

    pub fn add(&mut self, block: Block, first_cell: usize, Work { rows, series }: &mut Work) {
        let (first, shift, threshold) = (block.lags.len() - 1, self.shift, block.threshold);
        vectorized(
            #[inline(always)]
            || {
                for (part, probes) in block.parts().zip(block.probes) {
                    block.gather(part, first_cell, rows);
                    series[0].fill(rows, |value, lane| value - shift[lane]);
                    series[1]
                        .fill(rows, |value, _| if is_hit(value, threshold) { 1.0 } else { 0.0 });
                    add(&mut self.samples, total(&series[0].present[first..]));
                    for ((series, sums), own) in
                        series.iter().zip(&mut self.sums).zip(&mut self.own)
                    {
                        add(sums, total(&series.values[first..]));
                        own.add(series, series, first, block.lags);
                    }
                    for (probe, pairs) in probes.iter().zip(&mut self.two_point) {
                        pairs.add(probe, &series[0], first, block.two_point_lags);
                    }
                }
            },
        );
    }
}
