//! The vectors that a solve returns.

use rayon::prelude::*;

use super::{problem::SearchProblem, rounded::Rounded};
use crate::{
    bounds::{Bounds, MEGABYTE},
    problem::AlphaVector,
};

/// Vectors that take more than this are rounded.
const MOST_EXACT_BYTES: usize = 20 * MEGABYTE;

/// The vectors of a policy, the most needed first.
#[derive(Clone, Default)]
pub struct Kept {
    /// Beside rounded ones, only those on which the lower bound rests.
    pub exact: Vec<AlphaVector>,
    pub rounded: Option<Rounded>,
    /// How many of the first are the bound's own.
    fewest: usize,
}

impl Kept {
    pub fn new(bounds: Bounds<SearchProblem>, may_round: bool) -> Self {
        let (discount, vectors) = (bounds.problem.discount, bounds.policy());
        let fewest = bounds.essential_vectors().count() + bounds.lower.len();
        let (bytes, best_at_starts) = (bounds.budget.sizes.vector, bounds.best_at_starts.clone());
        drop(bounds);
        if !may_round || vectors.len() * bytes <= MOST_EXACT_BYTES {
            return Self { exact: vectors, rounded: None, fewest };
        }
        let mut rounded = Rounded::new(discount);
        let round = rounded.rounder();
        rounded.vectors = vectors.into_par_iter().map(|vector| round(&vector)).collect();
        Self { exact: best_at_starts, rounded: Some(rounded), fewest }
    }

    pub fn len(&self) -> usize {
        self.rounded.as_ref().map_or(self.exact.len(), |rounded| rounded.vectors.len())
    }

    /// Without the plans that were pruned from the bound, if it has any.
    pub fn bound_alone(&self) -> Option<Self> {
        let mut kept = self.clone();
        match &mut kept.rounded {
            Some(rounded) => rounded.vectors.truncate(self.fewest),
            None => kept.exact.truncate(self.fewest),
        }
        (self.fewest < self.len()).then_some(kept)
    }
}
