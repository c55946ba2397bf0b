//! The chance of each observation at each offset, as tables on the lattice.

use std::sync::OnceLock;

use plumetrace_base::geometry::Offset;

use super::{Lattice, MAX_LEVELS, Protocol, kernels::BLOCK};

/// No observation is less likely than this, so that none can empty a belief.
pub(super) const LEAST_PROBABILITY: f64 = 1e-12;

/// All its tables are zero where the source is found, since the search ends there unobserved.
///
/// Only some policies need the derived tables, so those are made on first use.
pub struct Sensor {
    /// One for each level of observation.
    pub levels: Vec<Level>,
    lattice: Lattice,
    entropy: OnceLock<Vec<f32>>,
    weighted: OnceLock<Vec<Weighted>>,
}

pub struct Level {
    pub chance: Vec<f32>,
}

/// A level's chance p, times its logarithm and times the Manhattan distance.
pub struct Weighted {
    pub log_chance: Vec<f32>,
    pub distance: Vec<f32>,
}

fn times_own_log(chance: f32) -> f32 {
    chance * chance.max(1e-30).log2()
}

impl Sensor {
    /// `fill` gives the chance of each level at an offset.
    pub(super) fn new(
        lattice: Lattice,
        levels: usize,
        protocol: &Protocol,
        fill: impl Fn(Offset, &mut [f64]),
    ) -> Self {
        let chances = &mut [0.0; MAX_LEVELS][..levels];
        let mut levels: Vec<_> = (0..levels).map(|_| vec![0.0; lattice.len() + BLOCK]).collect();
        let unfound = lattice.offsets().enumerate().filter(|(_, offset)| !protocol.finds(*offset));
        unfound.for_each(|(cell, offset)| {
            fill(offset, chances);
            for (level, chance) in levels.iter_mut().zip(&*chances) {
                level[cell] = chance.max(LEAST_PROBABILITY) as f32;
            }
        });
        Self::of_tables(lattice, levels)
    }

    pub(super) fn of_tables(lattice: Lattice, tables: Vec<Vec<f32>>) -> Self {
        let levels = tables.into_iter().map(|chance| Level { chance }).collect();
        Self { levels, lattice, entropy: OnceLock::new(), weighted: OnceLock::new() }
    }

    /// The entropy of the observation, in bits.
    pub fn entropy(&self) -> &[f32] {
        self.entropy.get_or_init(|| {
            let terms = |cell| self.levels.iter().map(move |one| times_own_log(one.chance[cell]));
            (0..self.lattice.len() + BLOCK).map(|cell| -terms(cell).sum::<f32>()).collect()
        })
    }

    pub fn weighted(&self, level: usize) -> &Weighted {
        let weigh = |Level { chance }: &Level| {
            let mut distance = self.lattice.tabulate(|offset| offset.manhattan() as f32);
            distance.iter_mut().zip(chance).for_each(|(distance, chance)| *distance *= chance);
            Weighted { log_chance: chance.iter().copied().map(times_own_log).collect(), distance }
        };
        &self.weighted.get_or_init(|| self.levels.iter().map(weigh).collect())[level]
    }
}
