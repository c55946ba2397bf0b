//! The search for the most probable map of a whole walk.

use anyhow::Result;
use plumetrace_base::{
    monitor::{Monitor, Progress},
    random::Stream,
};

use super::{map::Map, resample::Choice};
use crate::walk::{Sizes, Step};

/// The first pass revises the map whenever the walk has grown by one part in this many. Few data
/// leave a map free to change, so growing it avoids most of the optima that trap a fit to the whole.
const GROWTH_BETWEEN_REVISIONS: usize = 12;
const MIN_STEPS_BETWEEN_REVISIONS: usize = 10;
const ROUNDS_IN_EPOCH: usize = 4;
const MAX_EPOCHS: usize = 40;
/// The epochs without a gain that end the search. A vague map gets worse before it gets better.
const PATIENCE: usize = 3;
const PATIENCE_WHILE_VAGUE: usize = 12;
/// The least gain that counts, as a share of the log probability.
const LEAST_RELATIVE_GAIN: f64 = 1e-3;
/// The concentration of outcomes past which a map is vague.
const VAGUE_CONCENTRATION: f64 = 0.12;
/// A second outcome that came more often than this is seldom a slip.
const SLIPS: u32 = 4;
const MAX_LOCAL_ROUNDS: usize = 6;

/// The units of progress: as many for the first pass as there may be epochs.
pub const WORK: u64 = 2 * MAX_EPOCHS as u64;

pub fn fit(
    sizes: Sizes,
    walk: &[Step],
    random: &mut Stream,
    progress: Option<&Progress>,
    monitor: &Monitor,
) -> Result<Map> {
    let advance = || progress.map_or(monitor.check(), |progress| progress.advance(1));
    let mut best = Map::plain(sizes, walk);
    if sizes.clones == 1 {
        return Ok(best);
    }
    let (mut map, mut due) = (Map::blank(sizes), MIN_STEPS_BETWEEN_REVISIONS);
    for time in 0..walk.len() {
        map.follow(walk, random);
        if time == due {
            map.revise(walk, Choice::Sampled, random, monitor)?;
            due += MIN_STEPS_BETWEEN_REVISIONS + time / GROWTH_BETWEEN_REVISIONS;
        }
        if time.is_multiple_of(walk.len().div_ceil(MAX_EPOCHS)) {
            advance()?;
        }
        monitor.check()?;
    }
    best.keep_better(map.clone().locally_optimised(walk, random, monitor)?);
    if best.has_ambiguous_actions()
        && let Some(rival) = Map::from_landmarks(sizes, walk, monitor)?
        && best.keep_better(rival.locally_optimised(walk, random, monitor)?)
    {
        map = best.clone();
    }
    let mut idle = 0;
    for _ in 0..MAX_EPOCHS {
        for _ in 0..ROUNDS_IN_EPOCH {
            map.revise(walk, Choice::Sampled, random, monitor)?;
        }
        let gained = best.keep_better(map.clone().locally_optimised(walk, random, monitor)?);
        idle = if gained { 0 } else { idle + 1 };
        if idle
            >= if best.prior.concentration > VAGUE_CONCENTRATION {
                PATIENCE_WHILE_VAGUE
            } else {
                PATIENCE
            }
        {
            break;
        }
        advance()?;
    }
    Ok(best)
}

impl Map {
    /// Climbs to the nearest optimum.
    fn locally_optimised(
        mut self,
        walk: &[Step],
        random: &mut Stream,
        monitor: &Monitor,
    ) -> Result<Self> {
        for _ in 0..MAX_LOCAL_ROUNDS {
            let before = self.ln_probability();
            self.revise(walk, Choice::Likeliest, random, monitor)?;
            if !gains(before, self.ln_probability()) {
                break;
            }
        }
        Ok(self)
    }

    /// Says whether `rival` was better by enough to count as progress.
    fn keep_better(&mut self, rival: Self) -> bool {
        let [own, other] = [&*self, &rival].map(Self::ln_probability);
        if other > own {
            *self = rival;
        }
        gains(own, other)
    }

    fn has_ambiguous_actions(&self) -> bool {
        let mut rows = self.tally.visited().flat_map(|node| self.tally.rows(node));
        rows.any(|row| row.outcomes.iter().filter(|outcome| outcome.count > SLIPS).count() > 1)
    }
}

fn gains(before: f64, after: f64) -> bool {
    after - before > LEAST_RELATIVE_GAIN * before.abs()
}
