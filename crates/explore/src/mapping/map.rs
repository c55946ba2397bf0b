//! A node for each step of a walk, with the counts that follow from that.

use rustc_hash::FxHashMap;

use super::{
    prior::Prior,
    tally::{Tally, Transition},
};
use crate::walk::{Sizes, Step};

#[derive(Clone)]
pub struct Map {
    pub tally: Tally,
    /// The node of each step so far.
    pub path: Vec<usize>,
    pub prior: Prior,
    /// Kept only for its memory.
    pub(super) beliefs: Vec<f64>,
}

impl Map {
    /// `sizes.clones` is the most nodes that a symbol may have.
    pub fn blank(sizes: Sizes) -> Self {
        let tally = Tally::new(sizes);
        Self { prior: Prior::fitted_to(&tally), tally, path: Vec::new(), beliefs: Vec::new() }
    }

    /// Steps with the same label, and so the same symbol, share a node.
    pub fn labelled(sizes: Sizes, walk: &[Step], labels: impl IntoIterator<Item = usize>) -> Self {
        let (mut map, mut nodes) = (Self::blank(sizes), FxHashMap::default());
        for (step, label) in walk.iter().zip(labels) {
            let node = *nodes.entry(label).or_insert_with(|| map.tally.spare(step.symbol));
            map.push(walk, node);
        }
        map.refit_prior();
        map
    }

    /// One node for each symbol.
    pub(super) fn plain(sizes: Sizes, walk: &[Step]) -> Self {
        Self::labelled(sizes, walk, walk.iter().map(|step| step.symbol.index()))
    }

    pub fn refit_prior(&mut self) {
        self.prior = Prior::fitted_to(&self.tally);
    }

    /// The log probability of the map and the walk, under the prior that suits them.
    pub fn ln_probability(&self) -> f64 {
        Prior::fitted_to(&self.tally).ln_probability(&self.tally)
    }

    pub(super) fn push(&mut self, walk: &[Step], node: usize) {
        self.path.push(node);
        self.visit(node);
        self.transition(walk, self.path.len() - 1).inspect(|&edge| self.tally.add(edge, 1));
    }

    pub(super) fn visit(&mut self, node: usize) {
        self.tally.set_visits(node, self.tally.nodes[node].visits + 1);
    }

    /// The transition that ends at `time`, if one does.
    pub(super) fn transition(&self, walk: &[Step], time: usize) -> Option<Transition> {
        let to = *self.path.get(time)?;
        walk[time].action.map(|action| Transition { from: self.path[time - 1], action, to })
    }

    /// Returns the gain in log probability, as does `remove`.
    pub(super) fn add(&mut self, transition: Transition, count: u32) -> f64 {
        let gain = self.prior.gain(&self.tally, transition, count);
        self.tally.add(transition, count);
        gain
    }

    pub(super) fn remove(&mut self, transition: Transition, count: u32) -> f64 {
        self.tally.remove(transition, count);
        -self.prior.gain(&self.tally, transition, count)
    }
}
