//! A policy's mean time, from a few whole episodes and many that end at their next hit.
//!
//! Most of the scatter of T is in the first blank, which is cheap to simulate, since all episodes
//! share its path. So T is split into two parts with separate means: the blank with a rough cost
//! for the hit that ends it, and the error of that cost. The sum has no bias, whatever the cost.

use ndarray::Array1;
use plumetrace_search::episodes::Outcome;

/// The fit starts from this slope, as if from hits at this total distance.
const PRIOR_SLOPE: f64 = 3.0;
const PRIOR_DISTANCE: f64 = 50.0;

/// The moves that a search still needs after a hit, for each cell of the source's distance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HitCost(pub f64);

impl Default for HitCost {
    fn default() -> Self {
        Self(PRIOR_SLOPE)
    }
}

impl HitCost {
    /// No hit is a distance of zero, and costs nothing.
    pub fn at(self, distance: f32) -> f64 {
        self.0 * f64::from(distance)
    }

    pub(super) fn fitted<'s>(samples: impl Iterator<Item = &'s Sample>) -> Self {
        let prior = (PRIOR_SLOPE * PRIOR_DISTANCE, PRIOR_DISTANCE);
        let (moves, distance) =
            samples.flat_map(|sample| &sample.whole).fold(prior, |sums, one| {
                (sums.0 + f64::from(one.after), sums.1 + f64::from(one.distance))
            });
        Self(moves / distance)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Episode {
    /// The moves until the next hit, or until the end if none came.
    pub blank: f32,
    pub distance: f32,
    pub after: f32,
}

impl From<&Outcome> for Episode {
    fn from(Outcome { trial, next_hit, .. }: &Outcome) -> Self {
        let (blank, distance) =
            next_hit.map_or((trial.time as f32, 0.0), |hit| (hit.time as f32, hit.distance as f32));
        Self { blank, distance, after: trial.time as f32 - blank }
    }
}

#[derive(Clone, Default)]
pub(super) struct Sample {
    pub whole: Vec<Episode>,
    pub blanks: Vec<Episode>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Mean {
    pub value: f64,
    pub stderr: f64,
}

impl Sample {
    fn parts(&self, cost: HitCost) -> [Array1<f64>; 2] {
        [
            self.blanks.iter().map(|one| f64::from(one.blank) + cost.at(one.distance)).collect(),
            self.whole.iter().map(|one| f64::from(one.after) - cost.at(one.distance)).collect(),
        ]
    }

    pub fn mean(&self, cost: HitCost) -> Mean {
        sum_of_means(self.parts(cost))
    }

    /// Its mean time less that of a sample with the same episodes.
    pub fn less(&self, other: &Self, cost: HitCost) -> Mean {
        let ([a, b], [c, d]) = (self.parts(cost), other.parts(cost));
        sum_of_means([a - c, b - d])
    }
}

fn sum_of_means(parts: [Array1<f64>; 2]) -> Mean {
    let value = parts.iter().map(|part| part.sum() / part.len() as f64).sum();
    let variance: f64 = parts.iter().map(|part| part.var(1.0) / part.len() as f64).sum();
    Mean { value, stderr: variance.sqrt() }
}
