//! The network's view of a belief: a pyramid of ever coarser grids around the searcher.
//!
//! Level k sums the belief under hat functions that are 2^k cells apart, and keeps the few nearest.
//! Hats change smoothly as the searcher moves, so the values of neighbouring moves compare well.

use plumetrace_base::{
    geometry::{Shape, Transform},
    simd::vectorized,
};
use plumetrace_search::model::{Belief, Contexts, Lattice, Model};

/// The entropy and the distance come after the pyramid, and then a flag for each context.
const SCALARS: usize = 2;
/// The hats that a level keeps on each side of the searcher, for one to three axes.
const RADII: [usize; 3] = [8, 4, 2];

pub struct Features {
    levels: Vec<Shape>,
    contexts: Contexts,
    /// The Manhattan distance at each offset.
    distances: Vec<f32>,
}

/// Planes of rows of cells, as a belief has them.
#[derive(Clone, Copy)]
struct Extent {
    sides: [usize; 3],
    stride: usize,
    /// The indices of the zero offset.
    origin: [usize; 3],
}

impl Features {
    pub fn new(lattice: Lattice, contexts: Contexts) -> Self {
        let arena = lattice.arena;
        let radius = RADII[arena.axes() - 1];
        let farthest = arena.iter().max().map_or(1, |side| side - 1);
        let count = 1 + farthest.div_ceil(radius).next_power_of_two().ilog2();
        let level = |k: u32| arena.map(|side| 2 * radius.min((side - 1).div_ceil(1 << k)) + 1);
        let distances = lattice.tabulate(|offset| offset.manhattan() as f32);
        Self { levels: (0..count).map(level).collect(), contexts, distances }
    }

    pub fn of(model: &Model) -> Self {
        Self::new(model.lattice, model.contexts)
    }

    #[cfg(test)]
    pub(super) fn levels(&self) -> &[Shape] {
        &self.levels
    }

    #[expect(clippy::len_without_is_empty, reason = "it counts, and is no collection")]
    pub fn len(&self) -> usize {
        self.levels.iter().map(|level| level.size()).sum::<usize>()
            + SCALARS
            + self.contexts.count()
    }

    /// Appends the features of `belief` to `out`.
    pub fn write(&self, belief: &Belief, out: &mut Vec<f32>) {
        let (arena, mass) = (belief.model().arena(), belief.mass());
        let (mut sides, mut origin) = (arena.sides(), arena.opposite(belief.position()).indices());
        sides.rotate_right(3 - arena.axes());
        origin.rotate_right(3 - arena.axes());
        let (mut extent, first) = (Extent { sides, stride: mass.stride(), origin }, out.len());
        vectorized(
            #[inline(always)]
            || {
                crop(mass.cells(), extent, self.levels[0], out);
                let mut grid: Option<Vec<f32>> = None;
                for &level in &self.levels[1..] {
                    for axis in 3 - arena.axes()..3 {
                        grid =
                            Some(halve(grid.as_deref().unwrap_or(mass.cells()), &mut extent, axis));
                    }
                    crop(grid.as_deref().unwrap_or_default(), extent, level, out);
                }
                out[first..].iter_mut().for_each(|sum| *sum = sum.sqrt());
            },
        );
        out.extend([mass.entropy() as f32 / 4.0, belief.mean(&self.distances).ln_1p()]);
        out.extend(
            (0..self.contexts.count()).map(|context| f32::from(context == belief.context())),
        );
    }

    /// For each feature, the place that it has in the image of its belief.
    pub(super) fn images(&self, transform: Transform) -> Vec<usize> {
        let mut places = Vec::with_capacity(self.len());
        for &level in &self.levels {
            let first = places.len();
            places
                .extend(level.cells().map(|cell| first + level.index(transform.cell(cell, level))));
        }
        let flags = places.len() + SCALARS;
        places.extend(places.len()..flags);
        let image = |context| flags + self.contexts.transformed(context, transform);
        places.extend((0..self.contexts.count()).map(image));
        places
    }
}

/// Appends the cells of a box of `shape` about the origin, with zero for those outside the grid.
#[inline(always)]
fn crop(grid: &[f32], Extent { sides, stride, origin }: Extent, shape: Shape, out: &mut Vec<f32>) {
    let mut widths = shape.sides();
    widths.rotate_right(3 - shape.axes());
    let [planes, rows, columns] = [0, 1, 2].map(|axis| {
        let reach = widths[axis] / 2;
        origin[axis].saturating_sub(reach)..sides[axis].min(origin[axis] + reach + 1)
    });
    let place = |axis: usize, index: usize| index + widths[axis] / 2 - origin[axis];
    let first = out.len() + place(2, columns.start);
    out.resize(out.len() + shape.size(), 0.0);
    for plane in planes {
        for row in rows.clone() {
            let line = first + (place(0, plane) * widths[1] + place(1, row)) * widths[2];
            let cells = &grid[(plane * sides[1] + row) * stride..][columns.clone()];
            out[line..][..cells.len()].copy_from_slice(cells);
        }
    }
}

/// Keeps the cells at even offsets along `axis`, and gives each half of its two neighbours.
#[inline(always)]
fn halve(grid: &[f32], extent: &mut Extent, axis: usize) -> Vec<f32> {
    let Extent { sides, stride, origin } = *extent;
    let (length, parity) = (sides[axis], origin[axis] % 2);
    let kept = (length + parity) / 2 + 1;
    (extent.sides[axis], extent.origin[axis]) = (kept, origin[axis].div_ceil(2));
    if axis == 2 {
        extent.stride = kept;
        let (mut halved, mut padded) =
            (vec![0.0; sides[0] * sides[1] * kept], vec![0.0; 2 * kept + 2]);
        for (sums, row) in halved.chunks_exact_mut(kept).zip(grid.chunks_exact(stride)) {
            padded[1 + parity..][..length].copy_from_slice(&row[..length]);
            let pairs = padded.as_chunks::<2>().0;
            for ((sum, [before, middle]), [after, _]) in sums.iter_mut().zip(pairs).zip(&pairs[1..])
            {
                *sum = middle + 0.5 * (before + after);
            }
        }
        return halved;
    }
    let pitch = if axis == 0 { sides[1] * stride } else { stride };
    let (mut halved, zeros) = (Vec::with_capacity(grid.len() / length * kept), vec![0.0; pitch]);
    for block in grid.chunks_exact(length * pitch) {
        // It is counted from one line before the first that is kept.
        let line = |number: usize| match number.checked_sub(1 + parity) {
            Some(index) if index < length => &block[index * pitch..][..pitch],
            _ => &zeros[..],
        };
        for knot in 0..kept {
            let first = halved.len();
            halved.extend_from_slice(line(2 * knot + 1));
            let sides = line(2 * knot).iter().zip(line(2 * knot + 2));
            for (sum, (before, after)) in halved[first..].iter_mut().zip(sides) {
                *sum += 0.5 * (before + after);
            }
        }
    }
    halved
}
