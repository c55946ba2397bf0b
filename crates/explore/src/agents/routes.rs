//! Routes on a map.

use crate::{mapping::Tally, walk::Action};

/// A route may use an outcome that has come this often for each time of the commonest. Each failed
/// try lowers that share, so a false edge soon drops out.
const MIN_SHARE: f64 = 0.3;

/// A breadth-first search.
pub(super) struct MapTraversal<'a> {
    tally: &'a Tally,
    queue: Vec<usize>,
    visited: usize,
    arrivals: Vec<Option<(usize, Action)>>,
}

impl<'a> MapTraversal<'a> {
    pub fn new(tally: &'a Tally, start: usize) -> Self {
        Self { tally, queue: vec![start], visited: 0, arrivals: vec![None; tally.nodes.len()] }
    }

    /// The node and the action by which `node` was reached.
    pub fn arrival(&self, node: usize) -> Option<(usize, Action)> {
        self.arrivals[node]
    }

    /// The actions that lead to `goal`, last first, each with the node to take it from.
    pub fn route_to(&self, goal: usize) -> Vec<(usize, Action)> {
        std::iter::successors(self.arrival(goal), |&(from, _)| self.arrival(from)).collect()
    }
}

impl Iterator for MapTraversal<'_> {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        let node = *self.queue.get(self.visited)?;
        self.visited += 1;
        for (action, row) in self.tally.sizes.each_action().zip(self.tally.rows(node)) {
            let commonest = row.usual().map_or(0, |usual| usual.count);
            for outcome in &row.outcomes {
                if self.arrivals[outcome.to].is_none()
                    && outcome.to != self.queue[0]
                    && f64::from(outcome.count) >= MIN_SHARE * f64::from(commonest)
                {
                    self.arrivals[outcome.to] = Some((node, action));
                    self.queue.push(outcome.to);
                }
            }
        }
        Some(node)
    }
}
