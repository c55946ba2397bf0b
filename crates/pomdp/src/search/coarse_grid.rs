//! A coarse view of the lattice: single cells near the searcher, and ever larger blocks far away.
//!
//! Far from the searcher, beliefs and alpha vectors are both smooth. A belief's block sums times a
//! vector's block means is then nearly their dot product, at a tenth of the cost.

use std::ops::Range;

use plumetrace_base::{geometry::Cell, simd::vectorized};
use plumetrace_search::model::{Lattice, kernels::Rows};

pub(super) struct CoarseGrid {
    lattice: Lattice,
    /// None where every cell is a block.
    bands: Vec<Band>,
    /// The number of cells in each block.
    volumes: Vec<f32>,
}

/// Neighbouring rows of neighbouring planes of the lattice, cut into blocks of columns.
struct Band {
    planes: Range<usize>,
    rows: Range<usize>,
    blocks: Vec<Range<usize>>,
}

/// A cell's plane, row and column. The columns are the last of the `axes`.
fn stacked(cell: Cell, axes: usize) -> [usize; 3] {
    let mut indices = cell.indices();
    indices.rotate_right(3 - axes);
    indices
}

/// Cuts an axis symmetrically about `centre`, into pieces no finer than those at `least_distance`.
/// Pieces widen by a cell in every `pace` cells. Each comes with its distance, or that least.
fn cuts(centre: usize, least_distance: usize, pace: usize) -> Vec<(Range<usize>, usize)> {
    let width = |distance: usize| 1 + distance / pace;
    let mut reach = (width(least_distance) / 2).min(centre);
    let mut pieces = vec![(centre - reach..centre + reach + 1, least_distance)];
    while reach < centre {
        let distance = least_distance.max(reach + 1);
        let next = centre.min(reach + width(distance));
        let sides = [centre - next..centre - reach, centre + reach + 1..centre + next + 1];
        pieces.extend(sides.map(|piece| (piece, distance)));
        reach = next;
    }
    pieces.sort_by_key(|(piece, _)| piece.start);
    pieces
}

impl CoarseGrid {
    pub fn new(lattice: Lattice) -> Self {
        let axes = lattice.arena.axes();
        let centre = stacked(lattice.centre(), axes);
        // The number of blocks grows as the pace to the power of the axes.
        let pace = if axes == 3 { 2 } else { 4 };
        let (mut bands, mut volumes) = (Vec::new(), Vec::new());
        for (planes, distance) in cuts(centre[0], 0, pace) {
            for (rows, distance) in cuts(centre[1], distance, pace) {
                let blocks = cuts(centre[2], distance, pace).into_iter().map(|(block, _)| block);
                let band = Band { planes: planes.clone(), rows, blocks: blocks.collect() };
                let lines = band.planes.len() * band.rows.len();
                volumes.extend(band.blocks.iter().map(|block| (lines * block.len()) as f32));
                bands.push(band);
            }
        }
        Self { lattice, bands, volumes }
    }

    /// For beliefs that are not smooth. A sketch then costs only as much as its belief has cells.
    pub fn fine(lattice: Lattice) -> Self {
        Self { lattice, bands: Vec::new(), volumes: vec![1.0; lattice.len()] }
    }

    pub fn len(&self) -> usize {
        self.volumes.len()
    }

    /// The block sums of a belief whose searcher is at `position`.
    pub fn sums(&self, mass: &Rows, position: Cell) -> Vec<f32> {
        let arena = self.lattice.arena;
        if self.bands.is_empty() {
            let (mut cells, columns) = (vec![0.0; self.len()], arena[arena.axes() - 1]);
            let ([plane_stride, stride], rows) =
                (self.lattice.strides(), mass.plane_stride() / mass.stride());
            let window = &mut cells[self.lattice.shape().index(position)..];
            for (line, masses) in mass.rows().enumerate() {
                let first = line / rows * plane_stride + line % rows * stride;
                window[first..][..columns].copy_from_slice(&masses[..columns]);
            }
            return cells;
        }
        let corner = stacked(position, arena.axes());
        self.sum(mass.cells(), [mass.plane_stride(), mass.stride()], corner)
    }

    /// The block means of a table of offsets.
    pub fn means(&self, table: &[f32]) -> Vec<f32> {
        if self.bands.is_empty() {
            return table[..self.len()].to_vec();
        }
        let whole = self.lattice.window(table, Cell::default());
        let sums =
            self.sum(&table[..self.lattice.len()], [whole.plane_stride, whole.stride], [0; 3]);
        sums.into_iter().zip(&self.volumes).map(|(sum, volume)| sum / volume).collect()
    }

    /// The block sums of a grid whose first cell lies at `corner`.
    fn sum(
        &self,
        cells: &[f32],
        [plane_stride, stride]: [usize; 2],
        corner: [usize; 3],
    ) -> Vec<f32> {
        let sides = [cells.len() / plane_stride, plane_stride / stride, stride];
        let within = |range: &Range<usize>, level: usize| {
            let clip = |index: usize| index.saturating_sub(corner[level]).min(sides[level]);
            clip(range.start)..clip(range.end)
        };
        let mut sums = Vec::with_capacity(self.len());
        let mut by_column = vec![0.0; stride];
        vectorized(
            #[inline(always)]
            || {
                for band in &self.bands {
                    let (planes, rows) = (within(&band.planes, 0), within(&band.rows, 1));
                    if planes.is_empty() || rows.is_empty() {
                        sums.resize(sums.len() + band.blocks.len(), 0.0);
                        continue;
                    }
                    by_column.fill(0.0);
                    for plane in planes {
                        let lines =
                            &cells[plane * plane_stride..][rows.start * stride..rows.end * stride];
                        for row in lines.chunks_exact(stride) {
                            by_column.iter_mut().zip(row).for_each(|(sum, cell)| *sum += cell);
                        }
                    }
                    for block in &band.blocks {
                        sums.push(by_column[within(block, 2)].iter().sum());
                    }
                }
            },
        );
        sums
    }
}

#[cfg(test)]
mod tests {
    use plumetrace_base::geometry::Shape;
    use rand::RngExt;

    use super::*;

    /// The block of each cell of the lattice, found by looking at every block.
    fn plain_blocks(grid: &CoarseGrid) -> Vec<usize> {
        let block_of = |cell| {
            let [plane, row, column] = stacked(cell, grid.lattice.arena.axes());
            let holds = grid.bands.iter().flat_map(|band| {
                let in_band = band.planes.contains(&plane) && band.rows.contains(&row);
                band.blocks.iter().map(move |block| in_band && block.contains(&column))
            });
            let holders: Vec<usize> =
                (0..).zip(holds).filter_map(|(n, yes)| yes.then_some(n)).collect();
            assert_eq!(holders.len(), 1, "{cell} lies in one block");
            holders[0]
        };
        grid.lattice.shape().cells().map(block_of).collect()
    }

    #[test]
    fn sums_and_means_match_plain_loops_in_every_dimension() {
        let mut random = plumetrace_base::random::stream(1, "coarse grid", 0);
        for arena in [&[2][..], &[37], &[1, 5], &[14, 19], &[7, 3, 9], &[2, 6, 1]].map(Shape::new) {
            let lattice = Lattice { arena };
            let (grid, shape) = (CoarseGrid::new(lattice), lattice.shape());
            let blocks = plain_blocks(&grid);
            // Small whole numbers make every sum exact.
            let table = lattice.tabulate(|_| random.random_range(0..9) as f32);
            for (block, mean) in grid.means(&table).into_iter().enumerate() {
                let values: Vec<f32> =
                    (0..blocks.len()).filter(|&i| blocks[i] == block).map(|i| table[i]).collect();
                assert_eq!(mean, values.iter().sum::<f32>() / values.len() as f32);
            }

            let position = arena.cell(random.random_range(0..arena.size()));
            let (mut mass, mut expected) = (lattice.zeros(), vec![0.0; grid.len()]);
            let places = mass.rows_mut().flat_map(|row| &mut row[..arena[arena.axes() - 1]]);
            for (place, cell) in places.zip(arena.cells()) {
                *place = random.random_range(0..9) as f32;
                expected[blocks[shape.index(position) + shape.index(cell)]] += *place;
            }
            assert_eq!(grid.sums(&mass, position), expected, "{arena}");

            let fine = CoarseGrid::fine(lattice);
            let terms = fine.sums(&mass, position).into_iter().zip(fine.means(&table));
            let [[exact]] = plumetrace_search::model::kernels::dots(
                [&mass],
                [lattice.window(&table, position)],
            );
            assert_eq!(terms.map(|(mass, value)| mass * value).sum::<f32>(), exact);
        }
    }
}
