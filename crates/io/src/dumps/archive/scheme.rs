//! How to read every piece of a series. Paths here are patterns, which a piece fills in.

use anyhow::Result;
use plumetrace_base::{ensure_usage, settings::names::AXES};

use super::OutputTimes;
use crate::arrays::pattern::Match;

#[derive(Default)]
pub struct Scheme {
    pub name: &'static str,
    /// As a user would give it.
    pub pattern: String,
    /// The path of the array that has the first coordinate.
    pub(super) first: String,
    pub(super) axes: ArrayAxes,
    /// The length of the column axis, which must not change.
    pub(super) width: usize,
    pub(super) position: Vec<Locator>,
    /// A z that the first frame lacks, so that no other may have it.
    pub(super) absent: Option<String>,
    pub(super) timing: Timing,
    pub(super) id: Option<Ids>,
    pub(super) source: Option<Locator>,
    pub(super) weight: Option<Locator>,
    /// Present if the pieces are compounds.
    pub column_names: Option<Vec<String>>,
    pub output_times: Option<OutputTimes>,
    pub warnings: Vec<String>,
}

/// Where a piece keeps one number for each particle.
#[derive(Clone, Debug)]
pub(super) enum Locator {
    /// An index along the column axis.
    Column(usize),
    /// A member of a compound.
    Field(String),
    Dataset(String, ArrayAxes),
}

/// Where the times are.
#[derive(Clone, Debug, Default)]
pub(super) enum Timing {
    /// In the paths, in the order of the frames, or in the files' names.
    #[default]
    Implied,
    /// One number for the piece.
    Single(String),
    /// An attribute of this group, with this name.
    Attribute(String, String),
    /// A list along the time axis.
    OfFrames(String),
    /// The frames lie end to end, with `counts` particles each.
    Ragged {
        counts: String,
        times: Option<String>,
    },
    OfRows(Locator),
}

#[derive(Clone, Debug)]
pub(super) enum Ids {
    Stored(Locator),
    /// A particle keeps its row from frame to frame.
    Rows,
    /// The tracks lie end to end, and this list has their lengths.
    Tracks(String),
}

impl Scheme {
    pub fn dimensions(&self) -> usize {
        self.position.len()
    }

    pub fn has_sources(&self) -> bool {
        self.source.is_some()
    }

    pub(super) fn path(&self, locator: &Locator, place: &Match) -> String {
        match locator {
            Locator::Dataset(pattern, _) => place.fill(pattern),
            Locator::Column(_) | Locator::Field(_) => place.path.clone(),
        }
    }
}

/// Which axis of an array is which.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct ArrayAxes {
    pub particle: usize,
    pub time: Option<usize>,
    pub column: Option<usize>,
    pub rank: usize,
}

/// Those of a list.
impl Default for ArrayAxes {
    fn default() -> Self {
        Self { particle: 0, time: None, column: None, rank: 1 }
    }
}

impl ArrayAxes {
    pub fn parse(order: &str) -> Result<Self> {
        let letters = order.to_lowercase().replace(',', "");
        let [particle, time, column] = ['p', 't', 'c'].map(|letter| letters.find(letter));
        let rank = [particle, time, column].iter().flatten().count();
        ensure_usage!(
            particle.is_some() && rank == letters.len(),
            "{AXES} {order} must name p (particle), and may name t (time) and c (column), once each; for example ptc"
        );
        Ok(Self { particle: particle.unwrap_or(0), time, column, rank })
    }

    pub fn reversed(self) -> Self {
        self.renumbered(self.rank, |axis| self.rank - 1 - axis)
    }

    pub fn without_column(self) -> Self {
        let Some(column) = self.column else { return self };
        Self { column: None, ..self }
            .renumbered(self.rank - 1, |axis| axis - usize::from(axis > column))
    }

    fn renumbered(self, rank: usize, new: impl Fn(usize) -> usize) -> Self {
        Self {
            particle: new(self.particle),
            time: self.time.map(&new),
            column: self.column.map(&new),
            rank,
        }
    }
}
