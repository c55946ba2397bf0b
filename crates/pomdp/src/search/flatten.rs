//! A search problem and its policies in the numbering of `.pomdp` files.
//!
//! The numbering is that of Loisy and Heinonen's files, so that policies solved from those run
//! here. The state of offset (x, y) is (x mod W)·H + (y mod H) on a W×H lattice, and likewise with
//! one axis or three. Each context has a block of states of its own.

use std::sync::Arc;

use anyhow::{Result, ensure};
use plumetrace_base::{
    geometry::{Cell, Move, Offset, Transform},
    settings::names::HISTORY,
};
use plumetrace_search::model::{Belief, Lattice, Model};

use super::SearchFrame;
use crate::{
    problem::AlphaVector,
    tabular::{Labels, Pomdp},
};

const MAX_PROBABILITIES: usize = 100_000_000;
const ACTION_NAMES: [&str; 6] = ["east", "west", "north", "south", "up", "down"];

/// Files list the forward move of each axis first, so this turns either numbering into the other.
fn renumbered(action: usize) -> usize {
    action ^ 1
}

fn state_of(lattice: Lattice, offset: Offset) -> usize {
    lattice.index(offset + (Cell::default() - lattice.centre()))
}

/// The offsets in order of state.
fn offsets(lattice: Lattice) -> Vec<Offset> {
    let mut offsets = vec![Offset::default(); lattice.len()];
    lattice.offsets().for_each(|offset| offsets[state_of(lattice, offset)] = offset);
    offsets
}

/// The search after its `first` observation.
///
/// State 0 is the source, which absorbs. The last observation says that it was found.
pub fn flatten_model(model: &Model, first: usize, discount: f64) -> Result<Pomdp> {
    let (lattice, contexts, levels) = (model.lattice, model.contexts, model.levels());
    let (states, actions) = (contexts.count() * lattice.len(), model.moves().len());
    ensure!(
        states * actions * (levels + 1) <= MAX_PROBABILITIES,
        "its {states} states need over {MAX_PROBABILITIES} probabilities, the limit of a .pomdp \
         file: use coarser cells, fewer levels or less {HISTORY}"
    );
    let names = ACTION_NAMES[..actions].iter().map(|&name| name.to_owned()).collect();
    let mut pomdp = Pomdp {
        discount,
        states: Labels::numbered(states),
        actions: Labels { count: actions, names },
        observations: Labels::numbered(levels + 1),
        start: vec![0.0; states],
        ..Pomdp::default()
    };
    for (cell, mass) in Belief::first(model, first).cells() {
        let state = contexts.fresh(first) * lattice.len() + state_of(lattice, model.start - cell);
        pomdp.start[state] = mass as f32;
    }
    let offsets = offsets(lattice);
    let found = |state: usize| model.protocol.finds(offsets[state]);
    for step in (0..actions).map(|action| Move::ALL[renumbered(action)]) {
        for context in 0..contexts.count() {
            let chances = |state: usize| {
                let (levels, cell) =
                    (&model.sensor(context, step).levels, lattice.index(offsets[state]));
                levels.iter().map(move |level| level.chance[cell]).enumerate()
            };
            let latest = contexts.recall(context, step).first().map(|&(level, _)| level);
            for (state, &offset) in offsets.iter().enumerate() {
                let next = state_of(lattice, offset + step.offset());
                pomdp.rewards.push(f32::from(!found(state) && found(next)));
                // With a history, the observation is drawn with the state, which remembers it.
                let remembering =
                    |(level, p)| (contexts.after(context, step, level) * lattice.len() + next, p);
                match latest {
                    _ if found(state) || found(next) => pomdp.transitions.push([(0, 1.0)]),
                    Some(_) => pomdp.transitions.push(chances(next).map(remembering)),
                    None => pomdp.transitions.push([(next, 1.0)]),
                }
                match latest {
                    _ if found(state) => pomdp.emissions.push([(levels, 1.0)]),
                    Some(level) => pomdp.emissions.push([(level, 1.0)]),
                    None => pomdp.emissions.push(chances(state)),
                }
            }
        }
    }
    Ok(pomdp)
}

impl SearchFrame {
    /// The number of states that [`flatten_model`] gives.
    pub fn states(self) -> usize {
        self.contexts.count() * self.lattice.len()
    }

    /// Each vector's images under the symmetries, over the states of [`flatten_model`].
    pub fn flatten(
        self,
        vectors: impl Iterator<Item = AlphaVector>,
    ) -> impl Iterator<Item = AlphaVector> {
        let (lattice, offsets) = (self.lattice, offsets(self.lattice));
        let symmetries = Transform::all(lattice.arena.axes()).take(self.symmetries);
        let images = vectors.flat_map(move |v| symmetries.clone().map(move |one| (v.clone(), one)));
        images.map(move |(vector, symmetry)| {
            // In any other context the vector claims only zero, which any plan earns.
            let mut values = vec![0.0; self.states()];
            let first = self.contexts.transformed(vector.context, symmetry) * lattice.len();
            let image = lattice.transformed(&vector.values, symmetry);
            for (value, &offset) in values[first..].iter_mut().zip(&offsets) {
                *value = image[lattice.index(offset)];
            }
            let action = renumbered(symmetry.step(Move::ALL[vector.action]).index());
            AlphaVector { context: 0, action, values: Arc::new(values) }
        })
    }

    /// A vector over the states of [`flatten_model`], as one on the lattice for each context in
    /// which it claims anything.
    pub fn unflatten(self, vector: &AlphaVector) -> impl Iterator<Item = AlphaVector> {
        let lattice = self.lattice;
        let blocks = vector.values.chunks(lattice.len()).enumerate();
        let claims = blocks.filter(|(_, values)| values.iter().any(|&value| value != 0.0));
        claims.map(move |(context, values)| AlphaVector {
            context,
            action: renumbered(vector.action),
            values: Arc::new(lattice.tabulate(|offset| values[state_of(lattice, offset)])),
        })
    }
}
