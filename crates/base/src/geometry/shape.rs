//! The extent of a grid.

use std::{fmt, ops::Deref, str::FromStr};

use serde::{Deserialize, Serialize};

use super::{Cell, Indices, Move, Offset, indices::joined};

/// The number of cells along each of one to three axes. It derefs to a slice of that length.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "Indices", into = "Indices")]
pub struct Shape {
    axes: usize,
    sides: [usize; 3],
}

impl Cell {
    /// The cell at `offset` from this one, if a grid of `shape` holds it.
    pub fn shifted(self, offset: Offset, shape: impl Into<Shape>) -> Option<Self> {
        let cell = Self {
            x: self.x.checked_add_signed(offset.x)?,
            y: self.y.checked_add_signed(offset.y)?,
            z: self.z.checked_add_signed(offset.z)?,
        };
        shape.into().contains(cell).then_some(cell)
    }
}

impl Indices {
    /// The cell, if these are the indices of one in a grid of `shape`.
    #[inline]
    pub fn cell_in(self, shape: Shape) -> Option<Cell> {
        Some(Cell::from(self)).filter(|&cell| self.axes == shape.axes && shape.contains(cell))
    }
}

impl Shape {
    /// # Panics
    ///
    /// Unless there are one to three sides.
    pub fn new(sides: &[usize]) -> Self {
        let mut padded = [1; 3];
        padded[..sides.len()].copy_from_slice(sides);
        assert!(!sides.is_empty(), "a grid has an axis");
        Self { axes: sides.len(), sides: padded }
    }

    pub const fn axes(self) -> usize {
        self.axes
    }

    /// All three sides, with 1 for an axis that the grid lacks.
    pub const fn sides(self) -> [usize; 3] {
        self.sides
    }

    /// The number of cells. It saturates, so that it can be held against a limit.
    #[inline]
    pub fn size(self) -> usize {
        self.sides.into_iter().fold(1, usize::saturating_mul)
    }

    #[inline]
    pub fn moves(self) -> &'static [Move] {
        &Move::ALL[..2 * self.axes]
    }

    pub fn map(self, side: impl Fn(usize) -> usize) -> Self {
        let mapped = |axis: usize| if axis < self.axes { side(self.sides[axis]) } else { 1 };
        Self { sides: [mapped(0), mapped(1), mapped(2)], ..self }
    }

    pub fn contains(self, cell: Cell) -> bool {
        cell.x < self.sides[0] && cell.y < self.sides[1] && cell.z < self.sides[2]
    }

    /// The place of `cell` in row-major order.
    pub fn index(self, cell: Cell) -> usize {
        (cell.x * self.sides[1] + cell.y) * self.sides[2] + cell.z
    }

    /// The inverse of [`index`](Self::index).
    pub fn cell(self, index: usize) -> Cell {
        let [_, ny, nz] = self.sides;
        Cell { x: index / (ny * nz), y: index / nz % ny, z: index % nz }
    }

    /// The cells in row-major order.
    pub fn cells(self) -> impl Iterator<Item = Cell> + Clone {
        let [nx, ny, nz] = self.sides;
        (0..nx).flat_map(move |x| (0..ny).flat_map(move |y| (0..nz).map(move |z| Cell { x, y, z })))
    }

    /// The image of `cell` when every axis is reversed.
    #[inline]
    pub fn opposite(self, cell: Cell) -> Cell {
        Cell::from([0, 1, 2].map(|axis| self.sides[axis] - 1 - cell.indices()[axis]))
    }

    /// The indices of `cell` on the axes that this grid has.
    pub fn indices(self, cell: Cell) -> Indices {
        Indices { axes: self.axes, values: cell.indices() }
    }
}

impl Default for Shape {
    fn default() -> Self {
        Indices::default().into()
    }
}

impl Deref for Shape {
    type Target = [usize];

    #[inline]
    fn deref(&self) -> &[usize] {
        &self.sides[..self.axes]
    }
}

impl From<Indices> for Shape {
    fn from(sides: Indices) -> Self {
        Self::new(&sides)
    }
}

impl From<Shape> for Indices {
    fn from(shape: Shape) -> Self {
        let values = [0, 1, 2].map(|axis| shape.get(axis).copied().unwrap_or(0));
        Self { axes: shape.axes, values }
    }
}

impl<const AXES: usize> From<[usize; AXES]> for Shape {
    fn from(sides: [usize; AXES]) -> Self {
        Self::new(&sides)
    }
}

impl FromStr for Shape {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.parse::<Indices>().map(Self::from)
    }
}

/// As in a message: `81×41`.
impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&joined(self, "×"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_and_their_places_agree_in_every_dimension() {
        for shape in [Shape::from([5]), Shape::from([2, 3]), Shape::from([3, 2, 4])] {
            assert_eq!(shape.cells().count(), shape.size());
            for (index, cell) in shape.cells().enumerate() {
                assert_eq!((shape.index(cell), shape.cell(index)), (index, cell));
                assert_eq!(shape.index(shape.opposite(cell)), shape.size() - 1 - index);
            }
        }
    }

    #[test]
    fn indices_name_a_cell_only_with_one_for_each_axis() {
        let cell = |text: &str| text.parse::<Indices>().unwrap().cell_in([4, 4, 4].into());
        assert_eq!(cell("1, 2,0"), Some(Cell::new(1, 2)));
        assert_eq!([cell("1,2"), cell("1,2,4")], [None, None]);
        assert!("1,2,3,4".parse::<Indices>().is_err());
    }
}
