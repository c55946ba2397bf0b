//! Where a search's paths go, and which way they head after a hit.

use anyhow::Result;
use plumetrace_base::geometry::{Move, Offset};
use plumetrace_io::formats::paths::PathFile;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq)]
pub enum Heading {
    Upwind,
    Across,
    Downwind,
    Still,
}

#[derive(Clone, Default)]
pub struct Behaviour {
    pub episodes: usize,
    /// The moves that began at each offset from the source.
    pub visits: FxHashMap<Offset, usize>,
    /// The moves of each [`Heading`] that came 1, 2, … moves after the searcher's own last hit.
    pub headings: Vec<[usize; 4]>,
}

impl Behaviour {
    pub fn of(paths: &PathFile) -> Result<Self> {
        let mut all = Self::default();
        // Each searcher's place, and the step of its last hit.
        let mut searchers = FxHashMap::<usize, (Offset, Option<usize>)>::default();
        paths.for_each(|row| {
            let (place, last_hit) = searchers.entry(row.searcher).or_default();
            if row.step == 0 {
                all.episodes += usize::from(row.searcher == 0);
                *last_hit = None;
            } else {
                *all.visits.entry(*place).or_default() += 1;
            }
            // No count can be further from a hit than there are rows.
            let since = last_hit
                .and_then(|hit| row.step.checked_sub(hit + 1))
                .filter(|&since| since < paths.rows());
            if let Some(since) = since {
                let heading = match row.made {
                    Some(Move::MinusX) => Heading::Upwind,
                    Some(Move::PlusX) => Heading::Downwind,
                    Some(_) => Heading::Across,
                    None => Heading::Still,
                };
                all.headings.resize(all.headings.len().max(since + 1), [0; 4]);
                all.headings[since][heading as usize] += 1;
            }
            (*place, *last_hit) =
                (row.offset, (row.observation > 0).then_some(row.step).or(*last_hit));
        })?;
        Ok(all)
    }
}
