//! The grid of positions relative to the source.

use plumetrace_base::{
    geometry::{Cell, Offset, Shape, Transform},
    simd::vectorized,
};

use super::kernels::{BLOCK, Rows, Window};

/// Every offset that a searcher can have from a source in the same arena.
///
/// A table on it is a flat vector in row-major order, with [`BLOCK`] cells of padding at the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lattice {
    pub arena: Shape,
}

impl Lattice {
    #[inline]
    pub fn shape(self) -> Shape {
        self.arena.map(|cells| 2 * cells - 1)
    }

    #[inline]
    #[expect(clippy::len_without_is_empty, reason = "it counts, and is no collection")]
    pub fn len(self) -> usize {
        self.shape().size()
    }

    /// The lattice's own cell for the zero offset.
    #[inline]
    pub fn centre(self) -> Cell {
        self.arena.opposite(Cell::default())
    }

    /// The place of `offset` in a table, unless it is beyond the edges.
    #[inline]
    pub fn place(self, offset: Offset) -> Option<usize> {
        let shape = self.shape();
        self.centre().shifted(offset, shape).map(|cell| shape.index(cell))
    }

    /// The place of `offset` in a table. Offsets wrap at the edges.
    pub fn index(self, offset: Offset) -> usize {
        self.place(offset).unwrap_or_else(|| {
            let (shape, cell) = (self.shape(), self.centre() - Cell::default() + offset);
            let wrapped = |axis: usize| {
                cell.components()[axis].rem_euclid(shape.sides()[axis] as isize) as usize
            };
            shape.index([0, 1, 2].map(wrapped).into())
        })
    }

    /// The offsets in table order.
    #[inline]
    pub fn offsets(self) -> impl Iterator<Item = Offset> {
        let centre = self.centre();
        self.shape().cells().map(move |cell| cell - centre)
    }

    pub fn tabulate(self, mut value: impl FnMut(Offset) -> f32) -> Vec<f32> {
        let mut table = Vec::with_capacity(self.len() + BLOCK);
        self.offsets().for_each(|offset| table.push(value(offset)));
        table.extend([0.0; BLOCK]);
        table
    }

    /// The image of `table` under a transform that keeps the lattice's shape.
    pub fn transformed(self, table: &[f32], transform: Transform) -> Vec<f32> {
        let mut image = vec![0.0; self.len() + BLOCK];
        let [_, _, columns] = stacked(self.shape());
        copy_transformed(transform, table, &mut image, self.shape(), columns);
        image
    }

    /// The part of `table` that a searcher at `position` can be in.
    #[inline]
    pub fn window(self, table: &[f32], position: Cell) -> Window<'_> {
        let [plane_stride, stride] = self.strides();
        Window { cells: &table[self.shape().index(position)..], stride, plane_stride }
    }

    /// How far apart a table's planes and its rows are.
    #[inline]
    pub fn strides(self) -> [usize; 2] {
        let [_, rows, columns] = stacked(self.shape());
        [rows * columns, columns]
    }

    /// A grid of the arena's shape.
    pub fn zeros(self) -> Rows {
        Rows::zeros(stacked(self.arena))
    }
}

/// Planes, rows and columns. The columns are the last axis, so that SIMD runs along it.
#[inline]
pub(super) fn stacked(shape: Shape) -> [usize; 3] {
    let [x, y, z] = shape.sides();
    match shape.axes() {
        1 => [1, 1, x],
        2 => [1, x, y],
        _ => [x, y, z],
    }
}

/// Writes the image of a grid about its centre. Both have rows `stride` apart.
pub(super) fn copy_transformed(
    transform: Transform,
    grid: &[f32],
    image: &mut [f32],
    shape: Shape,
    stride: usize,
) {
    let ([planes, rows, columns], lacking) = (stacked(shape), 3 - shape.axes());
    // For the planes, rows and columns: whether they are reversed, and their pitch in the image.
    let mut ways = [(false, 0); 3];
    for (to, &from) in transform.order[..shape.axes()].iter().enumerate() {
        ways[lacking + from] = (transform.flip[from], [rows * stride, stride, 1][lacking + to]);
    }
    let place = |level: usize, index: usize| match ways[level] {
        (true, pitch) => ([planes, rows][level] - 1 - index) * pitch,
        (false, pitch) => index * pitch,
    };
    vectorized(
        #[inline(always)]
        || {
            for plane in 0..planes {
                for row in 0..rows {
                    let cells = &grid[(plane * rows + row) * stride..][..columns];
                    let line = &mut image[place(0, plane) + place(1, row)..];
                    match ways[2] {
                        (false, 1) => line[..columns].copy_from_slice(cells),
                        (true, 1) => fill(line[..columns].iter_mut(), cells.iter().rev()),
                        (false, pitch) => fill(line.iter_mut().step_by(pitch), cells.iter()),
                        (true, pitch) => fill(line.iter_mut().step_by(pitch), cells.iter().rev()),
                    }
                }
            }
        },
    );
}

#[inline(always)]
fn fill<'a>(targets: impl Iterator<Item = &'a mut f32>, values: impl Iterator<Item = &'a f32>) {
    targets.zip(values).for_each(|(target, value)| *target = *value);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_transform_acts_alike_on_offsets_cells_and_tables() {
        for arena in [&[4][..], &[3, 3], &[4, 2], &[2, 2, 2], &[4, 3, 3]].map(Shape::new) {
            let lattice = Lattice { arena };
            let table = lattice.tabulate(|offset| offset.dot([100, 10, 1].into()) as f32);
            for transform in Transform::all(arena.axes()).filter(|one| one.keeps(arena)) {
                let image = lattice.transformed(&table, transform);
                for (cell, offset) in lattice.shape().cells().zip(lattice.offsets()) {
                    let moved = transform.offset(offset);
                    assert_eq!(transform.cell(cell, lattice.shape()) - lattice.centre(), moved);
                    assert_eq!(image[lattice.index(moved)], table[lattice.index(offset)]);
                }
            }
        }
    }

    #[test]
    fn offsets_wrap_at_the_edges() {
        let lattice = Lattice { arena: [2, 3, 2].into() };
        assert_eq!(lattice.index([2, -3, 1].into()), lattice.index([-1, 2, 1].into()));
        assert_eq!(lattice.place([2, 0, 0].into()), None);
    }
}
