//! A sensor's own errors, drawn afresh at every observation.

use anyhow::Result;
use plumetrace_base::{
    ensure_usage,
    geometry::{Move, Offset},
    random::Stream,
    settings,
    settings::names::{FALSE_ALARM, MISS},
};
use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::{MAX_LEVELS, Plume, sensor::LEAST_PROBABILITY};

settings! {
    #[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(default, deny_unknown_fields)]
    pub struct Noise {
        /// The chance that the sensor reports a hit where there is none
        pub false_alarm: f64 = 0.0 => value("P").hyphens(),
        /// The chance that the sensor reports nothing where there is a hit
        pub miss: f64 = 0.0 => value("P").hyphens(),
    }
}

impl Noise {
    pub fn validate(self) -> Result<()> {
        for (flag, chance) in [(FALSE_ALARM, self.false_alarm), (MISS, self.miss)] {
            ensure_usage!((0.0..1.0).contains(&chance), "{flag} must be 0 or more, and below 1");
        }
        Ok(())
    }

    pub fn is_none(self) -> bool {
        self == Self::default()
    }

    /// The chance of reporting `seen` where the level is `level`. A false alarm is level 1.
    pub fn chance(self, seen: usize, level: usize) -> f64 {
        match (level, seen) {
            (0, 0) => 1.0 - self.false_alarm,
            (0, 1) => self.false_alarm,
            (_, 0) => self.miss,
            _ if seen == level => 1.0 - self.miss,
            _ => 0.0,
        }
    }

    /// What the sensor reports of `level`. Without noise it draws nothing.
    #[inline]
    pub fn distort(self, level: usize, random: &mut Stream) -> usize {
        if self.is_none() {
            return level;
        }
        match (level, random.random::<f64>()) {
            (0, drawn) => usize::from(drawn < self.false_alarm),
            (_, drawn) if drawn < self.miss => 0,
            _ => level,
        }
    }

    /// Fills in the chance of each report at `offset`, given the reports before it.
    ///
    /// `history` has each report with the move after it, the latest first. The plume remembers the
    /// true levels, so this sums over all that could have given those reports.
    pub(super) fn chances(
        self,
        plume: &Plume,
        history: &[(usize, Move)],
        offset: Offset,
        chances: &mut [f64],
    ) {
        let levels = &mut [0.0; MAX_LEVELS][..chances.len()];
        let oldest = history.iter().fold(offset, |place, (_, step)| place + -step.offset());
        let path = TruePath { order: 0, context: 0, weight: 1.0, offset: oldest };
        self.add_paths(plume, history, path, levels);
        let total: f64 = levels.iter().sum();
        for (seen, chance) in chances.iter_mut().enumerate() {
            let joint = levels.iter().enumerate().map(|(level, p)| p * self.chance(seen, level));
            *chance = joint.sum::<f64>() / total;
        }
    }

    fn add_paths(self, plume: &Plume, history: &[(usize, Move)], path: TruePath, sums: &mut [f64]) {
        let chances = &mut [0.0; MAX_LEVELS][..sums.len()];
        plume.chances(path.order, path.context, path.offset, chances);
        let Some((&(seen, step), later)) = history.split_last() else {
            return sums.iter_mut().zip(chances).for_each(|(sum, p)| *sum += path.weight * *p);
        };
        let moves = plume.window().0.moves().len();
        for (level, chance) in chances.iter().enumerate() {
            let longer = TruePath {
                order: path.order + 1,
                context: (path.context * sums.len() + level) * moves + step.index(),
                weight: path.weight * chance.max(LEAST_PROBABILITY) * self.chance(seen, level),
                offset: path.offset + step.offset(),
            };
            if longer.weight > 0.0 {
                self.add_paths(plume, later, longer, sums);
            }
        }
    }
}

/// The first true levels of a history, as a context of the plume, and where they lead.
#[derive(Clone, Copy)]
struct TruePath {
    order: usize,
    context: usize,
    weight: f64,
    offset: Offset,
}
