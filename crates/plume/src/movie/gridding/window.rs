//! Coarse-graining: the cell in which a particle counts.

use anyhow::Result;
use plumetrace_base::{
    ensure_usage,
    geometry::{Cell, Shape},
    settings::names::SLAB,
};

const MOST_CELLS: usize = 1 << 24;

/// A line, a plane or a box of equal cells, with the source at the centre of one of them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Window {
    pub source_cell: Cell,
    pub shape: Shape,
    /// The side of a cell.
    pub cell: f64,
    /// The thickness around the source along each axis that the shape lacks.
    pub slab: Option<f64>,
}

impl Window {
    pub fn has_slab(self) -> bool {
        self.shape.axes() == 2 && self.slab.is_some()
    }

    /// The same cells, counted over all of z.
    pub fn without_slab(self) -> Self {
        Self { slab: Some(f64::MAX), ..self }
    }

    pub fn validate(&self) -> Result<()> {
        let shape = self.shape;
        ensure_usage!(
            (1..=MOST_CELLS).contains(&shape.size()),
            "the shape {shape} must have from 1 to {MOST_CELLS} cells"
        );
        ensure_usage!(
            shape.contains(self.source_cell),
            "the source cell {} is outside the shape {shape}; cells count from 0",
            shape.indices(self.source_cell)
        );
        ensure_usage!(
            self.cell > 0.0 && self.cell.is_finite(),
            "the cell size must be positive, not {}",
            self.cell
        );
        if let Some(slab) = self.slab {
            ensure_usage!(slab > 0.0, "the slab thickness must be positive, not {slab}");
            ensure_usage!(shape.axes() < 3, "a window of three axes takes no {SLAB}");
        }
        Ok(())
    }

    #[inline]
    pub fn cells(&self) -> usize {
        self.shape.size()
    }

    /// The place in a frame, in C order, of a particle at this offset from the source.
    pub fn index_of(&self, [x, y, z]: [f64; 3]) -> Option<usize> {
        let place = match self.shape.axes() {
            1 => self.place_of([x]),
            2 => self.place_of([x, y]),
            _ => self.place_of([x, y, z]),
        };
        let in_slab = [x, y, z][self.shape.axes()..].iter().all(|&offset| self.in_slab(offset));
        (in_slab && place >= 0.0).then_some(place as usize)
    }

    /// The same within the slab, with no branch or integer, so that loops vectorise: −1 is outside.
    #[inline(always)]
    pub(super) fn place_of<const AXES: usize>(&self, offset: [f64; AXES]) -> f64 {
        let (mut place, mut inside) = (0.0, true);
        for (axis, offset) in offset.into_iter().enumerate() {
            let (source, side) =
                (self.source_cell.indices()[axis], self.shape.sides()[axis] as f64);
            let index = (offset / self.cell + source as f64 + 0.5).floor();
            inside &= (index >= 0.0) & (index < side);
            place = if axis == 0 { index } else { place * side + index };
        }
        if inside { place } else { -1.0 }
    }

    #[inline(always)]
    pub(super) fn in_slab(&self, offset: f64) -> bool {
        let half = 0.5 * self.slab.unwrap_or(f64::INFINITY);
        (-half <= offset) & (offset < half)
    }

    /// The lowest and highest offset from the source along each axis.
    pub fn bounds(&self) -> [[f64; 2]; 3] {
        let source = self.source_cell.indices();
        std::array::from_fn(|axis| match self.shape.get(axis) {
            Some(&cells) => {
                [0, cells].map(|edge| (edge as f64 - source[axis] as f64 - 0.5) * self.cell)
            }
            None => [-0.5, 0.5].map(|half| half * self.slab.unwrap_or(f64::INFINITY)),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lower_edges_are_inside_and_upper_edges_are_not() {
        let window = Window {
            source_cell: Cell::new(1, 2),
            shape: [4, 5].into(),
            cell: 0.5,
            slab: Some(1.0),
        };
        assert_eq!(window.bounds(), [[-0.75, 1.25], [-1.25, 1.25], [-0.5, 0.5]]);
        assert_eq!(window.index_of([0.0; 3]), Some(7));
        assert_eq!(window.index_of([-0.75, -1.25, -0.5]), Some(0));
        for outside in [[1.25, 0.0, 0.0], [0.0, 1.25, 0.0], [0.0, 0.0, 0.5], [f64::NAN, 0.0, 0.0]] {
            assert_eq!(window.index_of(outside), None);
        }
    }
}
