//! The caller's own policies.

use std::ops::Deref;

use anyhow::Result;
use ndarray::{Array1, Array2, ArrayD};
use plumetrace_search::policies;

use crate::error::{CallbackError, FromCallback};

/// What `n` searchers know, each in its own episode or its own place in a team.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Batch {
    /// The chance that the source is in each cell, as `[n, x, y, z]` with the arena's axes.
    /// Under the setting `no_belief` it is `[n, 0]`.
    pub belief: ArrayD<f32>,
    /// `[n, axis]`.
    pub position: Array2<i64>,
    /// `[n, move]`: whether the move stays in the arena. Without a belief there is one more move,
    /// which stays in place.
    pub allowed: Array2<bool>,
    /// The latest level of concentration.
    pub observation: Array1<i64>,
    /// The episode's number.
    pub episode: Array1<i64>,
    /// The moves made so far.
    pub step: Array1<i64>,
    /// The place in the team.
    pub searcher: Array1<i64>,
    /// The move that was really made last, which the loop guard may have chosen. It is −1 at the
    /// start, and after staying unless that is a move.
    pub last_move: Array1<i64>,
    /// In a movie, `[n, sensor]`: at the searcher's cell, and with the setting `antennae` toward
    /// −y, +y, −z and +z.
    pub concentration: Option<Array2<f32>>,
    /// `[n, axis]`: the local wind, if the movie has one.
    pub wind: Option<Array2<f32>>,
}

/// A policy that is called on batches, one at a time, in an order that no thread count changes.
/// It is called at every step, even where the loop guard overrules it. A closure is one.
pub trait BatchPolicy: Sync {
    /// A move for each searcher: 0 to 5 are −x, +x, −y, +y, −z and +z.
    fn moves(&self, batch: Batch) -> Result<Vec<usize>, CallbackError>;
}

impl<F: Fn(Batch) -> Result<Vec<usize>, CallbackError> + Sync> BatchPolicy for F {
    fn moves(&self, batch: Batch) -> Result<Vec<usize>, CallbackError> {
        self(batch)
    }
}

pub(super) struct External<P>(pub P);

impl<P: Deref<Target: BatchPolicy> + Sync> policies::BatchPolicy for External<P> {
    fn moves(&self, flat: policies::Batch) -> Result<Vec<usize>> {
        let (count, arena) = (flat.episode.len(), flat.arena);
        let sides = if flat.belief.is_empty() { &[0] } else { &*arena };
        let sensed = |values: Vec<f32>| {
            let shape = (count, values.len() / count);
            (!values.is_empty()).then(|| Array2::from_shape_vec(shape, values)).transpose()
        };
        let batch = Batch {
            concentration: sensed(flat.concentration)?,
            wind: sensed(flat.wind)?,
            belief: ArrayD::from_shape_vec([&[count], sides].concat(), flat.belief)?,
            position: Array2::from_shape_vec((count, arena.axes()), flat.position)?,
            allowed: Array2::from_shape_vec((count, flat.allowed.len() / count), flat.allowed)?,
            observation: flat.observation.into(),
            episode: flat.episode.into(),
            step: flat.step.into(),
            searcher: flat.searcher.into(),
            last_move: flat.last_move.into(),
        };
        Ok(self.0.moves(batch).map_err(FromCallback)?)
    }
}
