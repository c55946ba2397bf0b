//! The symmetries of a line, a square and a cube, acting on offsets, cells and moves.

use super::{Cell, Move, Offset, Shape};

/// Reflections first, and then a reordering of the axes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transform {
    pub flip: [bool; 3],
    /// Axis `i` of an image is axis `order[i]` of the original.
    pub order: [usize; 3],
}

impl Transform {
    pub const IDENTITY: Self = Self { flip: [false; 3], order: [0, 1, 2] };
    /// The reflection of y.
    pub const MIRROR: Self = Self { flip: [false, true, false], ..Self::IDENTITY };

    /// The 2, 8 or 48 symmetries of that many axes. Those that keep the wind come first.
    ///
    /// The first 1, 2 or 4 form a group, and in three axes so do the first 8 or 16.
    pub fn all(axes: usize) -> impl Iterator<Item = Self> + Clone {
        const ORDERS: [[usize; 3]; 6] =
            [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
        (0..[2, 8, 48][axes - 1]).map(move |number: usize| {
            let bit = |place: usize| number >> place & 1 == 1;
            match axes {
                1 => Self { flip: [bit(0), false, false], ..Self::IDENTITY },
                2 => Self { flip: [bit(1), bit(0), false], order: ORDERS[number / 4 * 2] },
                _ => Self {
                    flip: [bit(3), bit(0), bit(1)],
                    order: ORDERS[number / 16 * 2 + usize::from(bit(2))],
                },
            }
        })
    }

    /// The 1, 2 or 8 symmetries about the wind's axis.
    pub fn about_the_wind(axes: usize) -> impl Iterator<Item = Self> + Clone {
        Self::all(axes).take([1, 2, 8][axes - 1])
    }

    #[inline]
    pub fn inverse(self) -> Self {
        let mut order = [0; 3];
        for (image, original) in self.order.into_iter().enumerate() {
            order[original] = image;
        }
        Self { flip: self.order.map(|axis| self.flip[axis]), order }
    }

    /// Whether it maps a grid of `shape` onto itself.
    pub fn keeps(self, shape: Shape) -> bool {
        self.order.map(|axis| shape.sides()[axis]) == shape.sides()
    }

    #[inline]
    pub fn offset(self, offset: Offset) -> Offset {
        let components = offset.components();
        self.order.map(|axis| components[axis] * if self.flip[axis] { -1 } else { 1 }).into()
    }

    /// The image of `cell` about the centre of a grid of `shape`.
    #[inline]
    pub fn cell(self, cell: Cell, shape: impl Into<Shape>) -> Cell {
        let (kept, flipped) = (cell.indices(), shape.into().opposite(cell).indices());
        self.order.map(|axis| if self.flip[axis] { flipped[axis] } else { kept[axis] }).into()
    }

    #[inline]
    pub fn step(self, step: Move) -> Move {
        let image = self.offset(step.offset());
        Move::ALL.into_iter().find(|other| other.offset() == image).expect("moves map to moves")
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn the_stated_prefixes_are_groups_of_distinct_symmetries() {
        for (axes, sizes) in [(1, &[1, 2][..]), (2, &[2, 4, 8]), (3, &[2, 4, 8, 16, 48])] {
            let point = Offset::from([1, 2, 3]);
            for &size in sizes {
                let group = Transform::all(axes).take(size);
                let orbit: HashSet<_> = group.clone().map(|one| one.offset(point)).collect();
                assert_eq!(orbit.len(), size);
                for one in group {
                    assert!(orbit.iter().all(|&image| orbit.contains(&one.offset(image))));
                    assert_eq!(one.inverse().offset(one.offset(point)), point);
                }
            }
            assert!(Transform::about_the_wind(axes).all(|one| one.offset(point).x == 1));
        }
    }
}
