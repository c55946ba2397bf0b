//! A file's array of numbers, with what the file says of it.

use std::ops::Range;

use anyhow::{Context, Result};
use plumetrace_base::geometry::Indices;
use plumetrace_plume::movie::{History, RawArray};

use super::layout::MovieLayout;
use crate::arrays::{Array, Region};

pub struct Stored {
    pub array: Box<dyn RawArray>,
    /// The user's order of axes, unless the file knows better.
    pub axes: Option<String>,
    pub source_cell: Option<Indices>,
    /// The user's channel, unless the array holds that one alone.
    pub channel: Option<usize>,
    pub history: History,
    /// The datasets of the local wind, if the file is one of ours and has them.
    pub(super) velocity: Vec<String>,
    pub(super) warning: Option<String>,
}

pub(super) struct Numbers {
    array: Array,
    reversed: bool,
}

impl Stored {
    pub(super) fn new(array: impl RawArray + 'static, layout: &MovieLayout) -> Self {
        Self {
            array: Box::new(array),
            axes: layout.axes.clone(),
            channel: layout.channel,
            source_cell: None,
            history: History::default(),
            velocity: Vec::new(),
            warning: None,
        }
    }
}

impl Numbers {
    pub fn new((array, reversed): (Array, bool)) -> Result<Self> {
        array.record.number().with_context(|| array.name.clone())?;
        Ok(Self { array, reversed })
    }
}

impl RawArray for Numbers {
    fn shape(&self) -> &[usize] {
        &self.array.shape
    }

    fn read(&self, region: &[Range<usize>], out: &mut [f32]) -> Result<()> {
        let whole = Region::whole(&self.array.shape);
        let ranges = region.iter().cloned().enumerate();
        self.array.read(ranges.fold(whole, |region, (axis, range)| region.with(axis, range)), out)
    }

    fn granularity(&self, axis: usize) -> usize {
        self.array.granularity(axis)
    }

    fn is_reversed(&self) -> bool {
        self.reversed
    }

    fn white(&self) -> f64 {
        self.array.record.fields[0].largest().unwrap_or(1.0)
    }
}
