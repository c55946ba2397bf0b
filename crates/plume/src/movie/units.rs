//! The scales of a movie, by which two are known not to belong together.

use anyhow::{Result, ensure};
use plumetrace_base::{geometry::Shape, settings::names::ALLOW_MISMATCH};

/// Lengths that were typed with a few digits, or stored in single precision, differ by less.
const ROUNDING: f64 = 1e-3;

/// Each is there if the movie's file or its user gave it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Units {
    pub cell_cm: Option<f64>,
    pub frame_seconds: Option<f64>,
    /// The side of a cell and the slab's thickness, in the units of the dumps.
    pub cell: Option<f64>,
    pub slab: Option<f64>,
    /// Whether those are Kolmogorov lengths, as in our own simulation.
    pub is_simulated: bool,
    /// The pixels of a stored frame, and how many of them make a cell's side.
    pub binning: Option<(Shape, usize)>,
}

impl Units {
    /// Both bins, if the stored frames are of one size, as those of one camera are.
    pub fn comparable_bins(self, other: Self) -> Option<(f64, f64)> {
        let ((frame, bin), (other_frame, other_bin)) = self.binning.zip(other.binning)?;
        (frame == other_frame).then_some((bin as f64, other_bin as f64))
    }
}

/// With what messages call the movie or the tables.
type Named<'a> = (&'a str, Units);

/// A move is one cell, so a model holds only for cells of its own size.
pub fn ensure_same_cells([(one, a), (other, b)]: [Named; 2]) -> Result<()> {
    let surest_first = [
        (a.cell.zip(b.cell), ["", ""]),
        (a.cell_cm.zip(b.cell_cm), [" cm", " cm"]),
        (a.cell.zip(b.cell_cm), ["", " cm"]),
        (a.cell_cm.zip(b.cell), [" cm", ""]),
        (a.comparable_bins(b), [" px", " px"]),
    ];
    let known = surest_first.into_iter().find_map(|(sides, units)| Some((sides?, units)));
    known.map_or(Ok(()), |(sides, units)| ensure_equal([one, other], "cells", sides, units))
}

/// A thicker slab holds more particles, so a threshold means something else in it.
pub fn ensure_same_slab([(one, a), (other, b)]: [Named; 2]) -> Result<()> {
    a.slab.zip(b.slab).map_or(Ok(()), |slabs| ensure_equal([one, other], "a slab", slabs, ["", ""]))
}

/// A lag counts frames.
pub(crate) fn ensure_same_frame_time([(one, a), (other, b)]: [Named; 2]) -> Result<()> {
    let times = a.frame_seconds.zip(b.frame_seconds);
    times.map_or(Ok(()), |times| ensure_equal([one, other], "frames", times, [" s", " s"]))
}

fn ensure_equal(names: [&str; 2], what: &str, (a, b): (f64, f64), units: [&str; 2]) -> Result<()> {
    ensure!(
        (a - b).abs() <= ROUNDING * a.max(b),
        "{} has {what} of {}{} and {} of {}{}, so they do not belong together: prepare them alike, \
         or give {ALLOW_MISMATCH} if that is the experiment",
        names[0],
        a as f32,
        units[0],
        names[1],
        b as f32,
        units[1]
    );
    Ok(())
}
