//! What the reader of every kind of dump provides: tiles, and the rows in them.

use std::{
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    ops::Range,
};

use anyhow::{Result, ensure};
use plumetrace_base::settings::names::SOURCE_COLUMN;

use crate::arrays::{Block, Number};

const MOST_SOURCES: usize = 1024;

pub(super) trait Reader: Send + Sync {
    /// In order of time, and the same whatever the needs.
    fn tiles(&self) -> Vec<Tile>;

    /// Shows `visit` the rows of `tile` at each index along the time axis that is `wanted`.
    fn read(&self, tile: &Tile, buffers: &mut Buffers, wanted: Wanted, visit: Visit) -> Result<()>;
}

pub(super) type Wanted<'a> = &'a dyn Fn(usize) -> bool;
pub(super) type Visit<'a> = &'a mut dyn FnMut(&Rows) -> Result<()>;

/// Which columns to read, besides those of time and source.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Needs {
    pub positions: bool,
    pub ids: bool,
}

impl Needs {
    pub const POSITIONS: Self = Self { positions: true, ids: false };
    pub const TRACKS: Self = Self { positions: true, ids: true };
}

#[derive(Clone, Debug)]
pub(super) struct Tile {
    pub index: usize,
    /// Rows, or bytes of a text file.
    pub rows: Range<usize>,
    /// Along the time axis of an array, or `0..1`.
    pub times: Range<usize>,
}

impl Tile {
    /// Tiles of `rows` by `times` that cover a whole of this size, in order of time.
    pub fn cover([all_rows, all_times]: [usize; 2], [rows, times]: [usize; 2]) -> Vec<Self> {
        let cut = |all: usize, each: usize| {
            (0..all).step_by(each).map(move |start| start..all.min(start + each))
        };
        let boxes = cut(all_times, times)
            .flat_map(|times| cut(all_rows, rows).map(move |rows| (rows, times.clone())));
        boxes.enumerate().map(|(index, (rows, times))| Self { index, rows, times }).collect()
    }
}

/// A thread's reusable memory.
#[derive(Default)]
pub(super) struct Buffers {
    pub blocks: Vec<Block>,
    pub rows: Rows,
    pub spare: Vec<f64>,
}

/// Columns of equal length, or empty where they are absent or not needed.
#[derive(Default)]
pub(super) struct Rows {
    pub count: usize,
    pub time_index: usize,
    pub position: [Vec<f64>; 3],
    pub weight: Vec<f64>,
    pub time: Vec<f64>,
    /// Whether a row without a time may be no particle at all.
    pub may_be_padded: bool,
    /// Whether some of the tile was never written.
    pub has_holes: bool,
    pub id: Vec<i64>,
    /// Numbers, or indices into `source_names` if there are any.
    pub source: Vec<f64>,
    source_names: Vec<String>,
}

/// Adjacent rows of one step and source.
pub(super) struct Run {
    pub rows: Range<usize>,
    pub step: f64,
    pub source: Option<f64>,
}

impl Rows {
    pub fn clear(&mut self) {
        (self.count, self.time_index) = (0, 0);
        (self.may_be_padded, self.has_holes) = (false, false);
        self.id.clear();
        self.source_names.clear();
        self.position
            .iter_mut()
            .chain([&mut self.weight, &mut self.time, &mut self.source])
            .for_each(Vec::clear);
    }

    /// Appends to a source column of text.
    pub fn push_source(&mut self, name: &str) -> Result<()> {
        self.source.push(source_index(&mut self.source_names, name)? as f64);
        Ok(())
    }

    pub fn source_label(&self, code: Option<f64>) -> Option<String> {
        code.map(|code| {
            self.source_names.get(code as usize).cloned().unwrap_or_else(|| code.to_string())
        })
    }

    /// Rows without a time column are all of `fixed_step`.
    pub fn runs(&self, fixed_step: f64) -> impl Iterator<Item = Run> {
        let is_uniform = self.time.is_empty() && self.source.is_empty();
        let mut start = 0;
        std::iter::from_fn(move || {
            let mut later = (start < self.count).then_some(start + 1..self.count)?;
            let labels = |row: usize| {
                [&self.time, &self.source]
                    .map(|labels| labels.get(row).map(|label| label.to_bits()))
            };
            let change =
                if is_uniform { None } else { later.find(|&row| labels(row) != labels(start)) };
            // Adding zero turns −0 into 0, so that equal steps have equal bits.
            let step = self.time.get(start).map_or(fixed_step, |time| time + 0.0);
            let run = Run {
                rows: start..change.unwrap_or(self.count),
                step,
                source: self.source.get(start).copied(),
            };
            start = run.rows.end;
            Some(run)
        })
    }
}

/// The place of a source among `names`, to which it is added if it is new.
pub(super) fn source_index(names: &mut Vec<String>, name: &str) -> Result<usize> {
    if let Some(index) = names.iter().position(|other| other == name) {
        return Ok(index);
    }
    ensure!(
        names.len() < MOST_SOURCES,
        "there are over {MOST_SOURCES} sources; check {SOURCE_COLUMN}"
    );
    names.push(name.to_owned());
    Ok(names.len() - 1)
}

/// An id that is not a whole number serves as well through its hash.
pub(super) fn id_of_text(text: &str) -> i64 {
    text.parse().unwrap_or_else(|_| match text.parse::<f64>() {
        Ok(number) if number.fract() == 0.0 && number.abs() < 1e15 => number as i64,
        _ if text.is_empty() => i64::MISSING,
        _ => BuildHasherDefault::<DefaultHasher>::new().hash_one(text) as i64,
    })
}
