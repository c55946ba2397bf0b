//! Numbers as someone stored them, in a file, in memory or in a Python object.

use std::ops::Range;

use anyhow::Result;
use ndarray::{ArrayD, ArrayViewMut, Slice};

/// An array that is read a block at a time, from many threads.
pub trait RawArray: Send + Sync {
    /// The slowest axis comes first.
    fn shape(&self) -> &[usize];

    /// Fills `out` with one range of each axis, in C order. A missing value is NaN.
    fn read(&self, region: &[Range<usize>], out: &mut [f32]) -> Result<()>;

    /// The extent along `axis` of the least that is worth reading at once, such as a chunk's.
    fn granularity(&self, _axis: usize) -> usize {
        1
    }

    /// Whether its users count the axes from the other end, as NumPy does in Fortran order.
    fn is_reversed(&self) -> bool {
        false
    }

    /// The largest value of its integers. Other numbers are taken to run from 0 to 1.
    fn white(&self) -> f64 {
        1.0
    }
}

pub struct InMemory(pub ArrayD<f32>);

impl RawArray for InMemory {
    fn shape(&self) -> &[usize] {
        self.0.shape()
    }

    fn read(&self, region: &[Range<usize>], out: &mut [f32]) -> Result<()> {
        let part = self.0.slice_each_axis(|along| Slice::from(region[along.axis.index()].clone()));
        ArrayViewMut::from_shape(part.raw_dim(), out)?.assign(&part);
        Ok(())
    }
}

/// Cuts `range` at the multiples of `length`.
pub(super) fn cut(range: Range<usize>, length: usize) -> impl Iterator<Item = Range<usize>> {
    (range.start / length..range.end.div_ceil(length))
        .map(move |part| (part * length).max(range.start)..((part + 1) * length).min(range.end))
        .filter(|part| !part.is_empty())
}

pub(super) fn size(region: &[Range<usize>]) -> usize {
    region.iter().map(Range::len).product()
}
