//! A box of indices in an array.

use std::{array, ops::Range};

pub(super) const MAX_RANK: usize = 5;

pub(super) type Index = [usize; MAX_RANK];

/// Axes past the array's own have the range `0..1`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Region {
    pub(super) start: Index,
    pub(super) end: Index,
}

fn padded(shape: &[usize]) -> Index {
    array::from_fn(|axis| shape.get(axis).copied().unwrap_or(1))
}

impl Region {
    pub fn whole(shape: &[usize]) -> Self {
        Self { start: [0; MAX_RANK], end: padded(shape) }
    }

    pub fn with(mut self, axis: usize, range: Range<usize>) -> Self {
        (self.start[axis], self.end[axis]) = (range.start, range.end);
        self
    }

    pub fn at(self, axis: usize, index: usize) -> Self {
        self.with(axis, index..index + 1)
    }

    pub fn range(self, axis: usize) -> Range<usize> {
        self.start[axis]..self.end[axis]
    }

    pub fn extent(self, axis: usize) -> usize {
        self.range(axis).len()
    }

    pub fn len(self) -> usize {
        self.extent(0) * self.stride(0)
    }

    pub(super) fn first_along(self, axis: usize) -> Self {
        self.at(axis, self.start[axis])
    }

    /// The distance in C order between neighbours along `axis`.
    pub(super) fn stride(self, axis: usize) -> usize {
        (axis + 1..MAX_RANK).map(|later| self.extent(later)).product()
    }

    /// The place of `index` in the region's C order.
    pub(super) fn position(self, index: Index) -> usize {
        (0..MAX_RANK).fold(0, |sum, axis| sum * self.extent(axis) + index[axis] - self.start[axis])
    }

    pub(super) fn overlap(self, other: Self) -> Self {
        Self {
            start: array::from_fn(|axis| self.start[axis].max(other.start[axis])),
            end: array::from_fn(|axis| self.end[axis].min(other.end[axis])),
        }
    }

    /// Every index, in C order.
    pub(super) fn indices(self) -> impl Iterator<Item = Index> {
        std::iter::successors((self.len() > 0).then_some(self.start), move |index| {
            let axis = (0..MAX_RANK).rfind(|&axis| index[axis] + 1 < self.end[axis])?;
            let mut next = self.start;
            next[..=axis].copy_from_slice(&index[..=axis]);
            next[axis] += 1;
            Some(next)
        })
    }

    /// The boxes that touch the region, of a grid with this spacing that starts at the origin.
    pub(super) fn grid(self, spacing: &[usize]) -> impl Iterator<Item = Self> + use<> {
        let spacing = padded(spacing);
        let boxes = Self {
            start: array::from_fn(|axis| self.start[axis] / spacing[axis]),
            end: array::from_fn(|axis| self.end[axis].div_ceil(spacing[axis])),
        };
        boxes.indices().filter(move |_| self.len() > 0).map(move |index| Self {
            start: array::from_fn(|axis| index[axis] * spacing[axis]),
            end: array::from_fn(|axis| (index[axis] + 1) * spacing[axis]),
        })
    }
}
