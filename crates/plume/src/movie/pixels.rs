//! The pixels of a stored movie, in slabs that stay in cache, and their sums over cells.

use std::{ops::Range, sync::Arc};

use anyhow::{Context, Result};
use ndarray::ArrayView;
use plumetrace_base::{
    geometry::{Cell, Shape},
    simd::vectorized,
};

use super::{
    Axes, Direction, Frames, Framing, Origin, RawArray, Units,
    raw::{cut, size},
};

/// This many values are worth one read, and still fit in a core's cache.
const VALUES_PER_READ: usize = 1 << 16;
const MOST_VALUES_HELD: usize = 1 << 23;

/// A movie as it is stored, but for the crop and with time first.
pub(super) struct Pixels {
    pub name: String,
    pub array: Arc<dyn RawArray>,
    pub axes: Axes,
    /// Along each axis of space.
    pub kept: Vec<Range<usize>>,
    /// The index along the axis of channels, if there is one.
    pub channel: usize,
    pub is_negated: bool,
}

impl Pixels {
    /// How many frames to read at once, if each then takes `cells` values in memory.
    pub fn granularity_for(&self, cells: usize) -> usize {
        let most = (MOST_VALUES_HELD / cells).max(1);
        if !self.is_time_first() {
            // However few frames are wanted, their neighbours in time are read too.
            let chunk = self.array.granularity(self.axes.time);
            return if chunk > 1 { chunk.min(most) } else { most };
        }
        let wanted = (VALUES_PER_READ / size(&self.kept)).max(1);
        wanted.next_multiple_of(self.array.granularity(self.axes.time)).min(most)
    }

    fn is_time_first(&self) -> bool {
        self.axes.time < self.axes.space[0]
    }

    fn region(
        &self,
        source: usize,
        frames: Range<usize>,
        space: &[Range<usize>],
    ) -> Vec<Range<usize>> {
        let mut region = vec![0..1; self.array.shape().len()];
        region[self.axes.time] = frames;
        if let Some(axis) = self.axes.source {
            region[axis] = source..source + 1;
        }
        if let Some(axis) = self.axes.channel {
            region[axis] = self.channel..self.channel + 1;
        }
        self.axes.space.iter().zip(space).for_each(|(&axis, kept)| region[axis] = kept.clone());
        region
    }

    fn read_region(&self, region: &[Range<usize>], out: &mut [f32]) -> Result<()> {
        self.array.read(region, out).with_context(|| self.name.clone())?;
        if self.is_negated {
            out.iter_mut().for_each(|value| *value = -*value);
        }
        Ok(())
    }

    /// Shows `visit` some rows of the first axis of space at a time, as `[frame, row, …]`.
    ///
    /// The rows are counted from the crop's first. A movie of one axis has a single slab.
    pub fn visit_slabs(
        &self,
        source: usize,
        frames: Range<usize>,
        mut visit: impl FnMut(Range<usize>, &[f32]),
    ) -> Result<()> {
        let (first, mut values) = (self.axes.space[0], Vec::new());
        let fitting = 2 * VALUES_PER_READ / (frames.len() * size(&self.kept[1..]));
        let length = match self.kept.len() {
            1 => self.kept[0].end,
            _ => fitting.max(1).next_multiple_of(self.array.granularity(first)),
        };
        for rows in cut(self.kept[0].clone(), length) {
            let mut region = self.region(source, frames.clone(), &self.kept);
            region[first] = rows.clone();
            values.resize(size(&region), 0.0);
            self.read_region(&region, &mut values)?;
            if !self.is_time_first() {
                let (before, after) = region.split_at(self.axes.time);
                let shape = (size(before), frames.len(), size(&after[1..]));
                let stored = ArrayView::from_shape(shape, &values)?.permuted_axes([1, 0, 2]);
                values = stored.as_standard_layout().into_owned().into_raw_vec_and_offset().0;
            }
            visit(rows.start - self.kept[0].start..rows.end - self.kept[0].start, &values);
        }
        Ok(())
    }
}

impl Frames for Pixels {
    fn name(&self) -> &str {
        &self.name
    }

    fn sources(&self) -> usize {
        self.axes.source.map_or(1, |axis| self.array.shape()[axis])
    }

    fn frames(&self) -> usize {
        self.array.shape()[self.axes.time]
    }

    fn shape(&self) -> Shape {
        Shape::new(&self.kept.iter().map(Range::len).collect::<Vec<_>>())
    }

    fn source_cell(&self) -> Cell {
        Cell::default()
    }

    fn units(&self) -> Units {
        Units::default()
    }

    /// Hashes whole frames from the middle and the end, since a movie may begin empty.
    fn origin(&self) -> Result<Origin> {
        let shape = self.array.shape();
        let whole: Vec<_> = self.axes.space.iter().map(|&axis| 0..shape[axis]).collect();
        let count = (VALUES_PER_READ / size(&whole)).clamp(1, self.frames());
        let mut hasher = blake3::Hasher::new();
        hasher.update(format!("{shape:?}").as_bytes());
        for start in [(self.frames() - count) / 2, self.frames() - count] {
            let region = self.region(0, start..start + count, &whole);
            let mut values = vec![0.0; size(&region)];
            self.array.read(&region, &mut values).with_context(|| self.name.clone())?;
            hasher.update(bytemuck::cast_slice(&values));
        }
        let fingerprint = hasher.finalize().to_string();
        let (preparation, layout) = Default::default();
        Ok(Origin { fingerprint, wind_axis: Direction::X, preparation, layout })
    }

    fn granularity(&self) -> usize {
        self.granularity_for(size(&self.kept))
    }

    fn read(&self, source: usize, frames: Range<usize>, out: &mut [f32]) -> Result<()> {
        if self.is_time_first() {
            let region = self.region(source, frames, &self.kept);
            return self.read_region(&region, out);
        }
        let row = size(&self.kept[1..]);
        self.visit_slabs(source, frames, |rows, slab| {
            let places = out.chunks_exact_mut(size(&self.kept));
            for (place, values) in places.zip(slab.chunks_exact(rows.len() * row)) {
                place[rows.start * row..rows.end * row].copy_from_slice(values);
            }
        })
    }
}

/// Adds pixels to their cells: first whole lines to each other, which vectorises, then along one.
pub(super) struct Binner {
    bin: usize,
    axes: usize,
    /// The lines of pixels in one row of a slab.
    lines: usize,
    line: Vec<f32>,
}

impl Binner {
    pub fn new(framing: &Framing) -> Self {
        let (pixels, axes) = (&framing.pixels, framing.pixels.len());
        let lines = if axes == 3 { pixels[1].len() } else { 1 };
        Self { bin: framing.bin, axes, lines, line: vec![0.0; pixels[axes - 1].len()] }
    }

    /// `slab` has these `rows` of one frame, and `sums` all of that frame's cells.
    pub fn add(&mut self, rows: Range<usize>, slab: &[f32], sums: &mut [f32]) {
        let (bin, lines, length) = (self.bin, self.lines, self.line.len());
        let rows = if self.axes == 1 { 0..1 } else { rows };
        for own_rows in cut(rows.clone(), bin) {
            for own_lines in cut(0..lines, bin) {
                self.line.fill(0.0);
                vectorized(
                    #[inline(always)]
                    || {
                        for row in own_rows.clone() {
                            for line in own_lines.clone() {
                                let values = &slab[((row - rows.start) * lines + line) * length..];
                                self.line.iter_mut().zip(values).for_each(|(sum, c)| *sum += c);
                            }
                        }
                    },
                );
                let place = own_rows.start / bin * lines.div_ceil(bin) + own_lines.start / bin;
                let cells = &mut sums[place * (length / bin)..];
                // A constant unrolls the sum.
                match bin {
                    2 => add_runs(&self.line, 2, cells),
                    3 => add_runs(&self.line, 3, cells),
                    4 => add_runs(&self.line, 4, cells),
                    5 => add_runs(&self.line, 5, cells),
                    _ => add_runs(&self.line, bin, cells),
                }
            }
        }
    }
}

#[inline(always)]
fn add_runs(line: &[f32], bin: usize, cells: &mut [f32]) {
    for (sum, pixels) in cells.iter_mut().zip(line.chunks_exact(bin)) {
        *sum += pixels.iter().sum::<f32>();
    }
}
