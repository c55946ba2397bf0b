//! The chances of what is sensed around a source: a built-in law, or a measured map.

use std::sync::Arc;

use plumetrace_base::geometry::{Cell, Offset, Shape};
use plumetrace_plume::likelihood::DetectionMap;

use super::{Family, Lattice, MAX_LEVELS, sensor::LEAST_PROBABILITY};

const LEAST_MAX_TIME: usize = 1000;
const CROSSINGS: usize = 20;

/// The time limit on tables or a map: long enough to cross the window many times, to a round number.
pub fn max_time_in(window: Shape) -> usize {
    (CROSSINGS * window.iter().sum::<usize>()).next_multiple_of(100).max(LEAST_MAX_TIME)
}

#[derive(Clone)]
pub enum Plume {
    /// The map, if there is one, imposes a correlation.
    Law(Family, Option<Arc<DetectionMap>>),
    Map(Arc<DetectionMap>),
}

impl From<Family> for Plume {
    fn from(family: Family) -> Self {
        Self::Law(family, None)
    }
}

impl From<DetectionMap> for Plume {
    fn from(map: DetectionMap) -> Self {
        Self::Map(Arc::new(map))
    }
}

impl Plume {
    /// The cells in which a search may start, and the source's among them.
    pub fn window(&self) -> (Shape, Cell) {
        match self {
            Self::Law(family, _) => (family.window, family.source_cell),
            Self::Map(map) => (map.shape, map.source_cell),
        }
    }

    pub fn levels(&self) -> usize {
        match self {
            Self::Law(family, _) => family.levels,
            Self::Map(map) => map.levels(),
        }
    }

    pub fn max_time(&self) -> usize {
        match self {
            Self::Law(family, _) => family.max_time,
            Self::Map(map) => max_time_in(map.shape),
        }
    }

    /// The measured map, unless the plume is built in.
    pub fn map(&self) -> Option<&DetectionMap> {
        match self {
            Self::Law(..) => None,
            Self::Map(map) => Some(map),
        }
    }

    /// The most observations on which it can condition the next.
    pub fn history(&self) -> usize {
        match self {
            Self::Law(_, None) => 0,
            Self::Law(_, Some(map)) | Self::Map(map) => map.orders.len() - 1,
        }
    }

    /// Fills in the chance of each level, in a context of that order as [`DetectionMap`] numbers it.
    pub fn chances(&self, order: usize, context: usize, offset: Offset, chances: &mut [f64]) {
        let map = match self {
            Self::Law(_, Some(map)) if order > 0 => map,
            Self::Law(family, _) => return family.chances(offset, chances),
            Self::Map(map) => map,
        };
        match map.source_cell.shifted(offset, map.shape).map(|cell| map.shape.index(cell)) {
            Some(cell) => {
                for (level, chance) in chances.iter_mut().enumerate() {
                    *chance = map.orders[order][(context, level, cell)];
                }
            }
            None => {
                chances.fill(map.floor / (chances.len() - 1) as f64);
                chances[0] = 1.0 - map.floor;
            }
        }
    }

    /// The chance of any level above 0, regardless of what came before.
    pub fn hit(&self, offset: Offset) -> f64 {
        let chances = &mut [0.0; MAX_LEVELS][..self.levels()];
        self.chances(0, 0, offset, chances);
        chances[1..].iter().sum()
    }

    /// This plume of two levels with Pr(hit | hit) = Pr(hit)^α, and the number of cells that
    /// cannot have that.
    pub fn with_alpha(&self, alpha: f64) -> (Self, usize) {
        match self {
            Self::Map(map) => {
                let (map, clipped) = map.with_alpha(alpha);
                (map.into(), clipped)
            }
            Self::Law(family, _) => {
                let lattice = Lattice { arena: family.window };
                let hit = lattice.offsets().map(|offset| match offset.manhattan() {
                    0 => 0.0,
                    _ => self.hit(offset),
                });
                let (shape, source) = (lattice.shape(), lattice.centre());
                let map = DetectionMap::binary(shape, source, hit, LEAST_PROBABILITY);
                let (map, clipped) = map.with_alpha(alpha);
                (Self::Law(*family, Some(Arc::new(map))), clipped)
            }
        }
    }
}
