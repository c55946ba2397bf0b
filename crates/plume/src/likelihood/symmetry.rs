//! The reflections and rotations about the source that leave a plume's statistics unchanged.

use std::ops::Range;

use plumetrace_base::{
    choices,
    geometry::{Cell, Shape, Transform},
};

choices! {
    #[derive(Default)]
    pub enum Symmetry {
        /// Count each frame once
        #[default]
        None = "none",
        /// Also count its images about the wind axis: one in a plane, seven in three dimensions
        Mirror = "mirror",
        /// Count all the images of a square or a cube, for no wind
        Square = "square",
    }
}

impl Symmetry {
    /// The operations of this symmetry, the identity first.
    pub fn transforms(self, axes: usize) -> impl Iterator<Item = Transform> + Clone {
        Transform::all(axes).take(match self {
            Self::None => 1,
            Self::Mirror => Transform::about_the_wind(axes).count(),
            Self::Square => usize::MAX,
        })
    }
}

/// Where a transform about the source takes the cells whose images lie inside the window.
pub(super) struct Image {
    pub transform: Transform,
    /// Those cells. Axes that the window lacks come first, so that the last has long runs.
    ranges: [Range<usize>; 3],
    sides: [usize; 3],
    /// The place of a cell's image is `origin` plus its indices times `strides`.
    origin: isize,
    strides: [isize; 3],
}

impl Image {
    pub fn new(transform: Transform, shape: Shape, source: Cell) -> Self {
        let mut sides = shape.sides();
        let (signed, source) = (sides.map(|n| n as isize), source.indices().map(|i| i as isize));
        let own_strides = [signed[1] * signed[2], signed[2], 1];
        let (mut ranges, mut strides, mut origin) = ([0..0, 0..0, 0..0], [0; 3], 0);
        for (image, axis) in transform.order.into_iter().enumerate() {
            let (before, after) = (source[image], signed[image] - 1 - source[image]);
            let (sign, below, above) =
                if transform.flip[axis] { (-1, after, before) } else { (1, before, after) };
            let end = (source[axis] + above + 1).min(signed[axis]);
            ranges[axis] = (source[axis] - below).max(0) as usize..end as usize;
            strides[axis] = sign * own_strides[image];
            origin += (source[image] - sign * source[axis]) * own_strides[image];
        }
        let lacking = 3 - shape.axes();
        ranges.rotate_right(lacking);
        strides.rotate_right(lacking);
        sides.rotate_right(lacking);
        Self { transform, ranges, sides, origin, strides }
    }

    /// Gives each cell `weight` times the count at its image.
    pub fn add(&self, sums: &mut [f64], counts: &[u32], weight: f64) {
        let Self { ranges: [planes, rows, run], sides, strides, .. } = self;
        for (plane, row) in
            planes.clone().flat_map(|plane| rows.clone().map(move |row| (plane, row)))
        {
            let sums = &mut sums[(plane * sides[1] + row) * sides[2]..][run.clone()];
            let steps = [plane, row, run.start].into_iter().zip(strides);
            let first =
                steps.fold(self.origin, |sum, (index, stride)| sum + index as isize * stride);
            let add = |(sum, &count): (&mut f64, &u32)| *sum += weight * f64::from(count);
            let (first, step) = (first as usize, strides[2].unsigned_abs());
            match strides[2] {
                1 => sums.iter_mut().zip(&counts[first..]).for_each(add),
                -1 => sums.iter_mut().zip(counts[..=first].iter().rev()).for_each(add),
                ..=0 => {
                    sums.iter_mut().zip(counts[..=first].iter().rev().step_by(step)).for_each(add)
                }
                _ => sums.iter_mut().zip(counts[first..].iter().step_by(step)).for_each(add),
            }
        }
    }
}
