//! The graph that a decoded walk traces, with how often each edge was taken, and routes on it.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::walk::{Action, Step, Symbol};

/// The share of actions that may go astray without raising suspicion.
const USUAL_SLIP: f64 = 0.01;
/// The log-likelihood ratio past which slips no longer explain a node's odd outcomes.
const CONFUSED_LOG_RATIO: f64 = 3.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    pub action: Action,
    pub to: usize,
    pub count: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Node {
    /// `None` for a clone that is not in use.
    pub symbol: Option<Symbol>,
    pub edges: Vec<Edge>,
}

impl Node {
    pub fn outcomes(&self, action: Action) -> impl Iterator<Item = &Edge> {
        self.edges.iter().filter(move |edge| edge.action == action)
    }

    pub fn tries(&self, action: Action) -> u32 {
        self.outcomes(action).map(|edge| edge.count).sum()
    }

    /// The share of its action's tries that took `edge`.
    pub fn share(&self, edge: &Edge) -> f64 {
        f64::from(edge.count) / f64::from(self.tries(edge.action))
    }

    /// The commonest outcome of `action`, and of equals the newest.
    pub fn usual(&self, action: Action) -> Option<&Edge> {
        self.outcomes(action).max_by_key(|edge| edge.count)
    }

    /// Whether its actions have other outcomes so often that it may stand for several states.
    pub fn is_confused(&self) -> bool {
        let count = |edge: &Edge| f64::from(edge.count);
        let odd = self.edges.iter().filter(|&edge| self.usual(edge.action) != Some(edge));
        let odd: f64 = odd.map(count).sum();
        let expected = USUAL_SLIP * self.edges.iter().map(count).sum::<f64>();
        odd > expected && odd * (odd / expected).ln() - odd + expected > CONFUSED_LOG_RATIO
    }

    pub fn add(&mut self, new: Edge) {
        match self.edges.iter_mut().find(|edge| edge.to == new.to && edge.action == new.action) {
            Some(edge) => edge.count += new.count,
            None => self.edges.push(new),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
}

impl Graph {
    /// `path` has a node for each step of `walk`.
    pub fn traced(walk: &[Step], path: &[usize]) -> Self {
        let size = path.iter().max().map_or(0, |last| last + 1);
        let mut nodes = vec![Node::default(); size];
        for (time, (step, &to)) in walk.iter().zip(path).enumerate() {
            nodes[to].symbol = Some(step.symbol);
            if let Some(action) = step.action {
                nodes[path[time - 1]].add(Edge { action, to, count: 1 });
            }
        }
        Self { nodes }
    }

    /// Each edge with the node that it leaves.
    pub fn edges(&self) -> impl Iterator<Item = (usize, &Edge)> {
        let nodes = self.nodes.iter().enumerate();
        nodes.flat_map(|(from, node)| node.edges.iter().map(move |edge| (from, edge)))
    }

    pub fn nodes_in_use(&self) -> impl Iterator<Item = (usize, Symbol)> {
        self.nodes.iter().enumerate().filter_map(|(index, node)| Some((index, node.symbol?)))
    }

    /// The mean uncertainty, in bits, of where an action leads.
    pub fn entropy(&self) -> f64 {
        let (mut bits, mut steps) = (0.0, 0.0);
        for (from, edge) in self.edges() {
            bits -= f64::from(edge.count) * self.nodes[from].share(edge).log2();
            steps += f64::from(edge.count);
        }
        bits / f64::max(steps, 1.0)
    }

    /// Visits the nodes in order of distance from `start`, on edges of at least `min_share`.
    pub fn search(&self, start: usize, min_share: f64) -> GraphTraversal<'_> {
        let queue = vec![Reached { node: start, distance: 0 }];
        let arrivals = FxHashMap::from_iter([(start, None)]);
        GraphTraversal { graph: self, min_share, queue, visited: 0, arrivals }
    }
}

#[derive(Clone, Copy)]
pub struct Reached {
    pub node: usize,
    pub distance: usize,
}

/// One action of a route, and the node to take it from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Leg {
    pub from: usize,
    pub action: Action,
}

/// A breadth-first search.
pub struct GraphTraversal<'a> {
    graph: &'a Graph,
    min_share: f64,
    queue: Vec<Reached>,
    visited: usize,
    arrivals: FxHashMap<usize, Option<Leg>>,
}

impl GraphTraversal<'_> {
    /// The route to the node of `last` and then `last` itself, as a stack: first leg on top.
    pub fn route_ending_with(&self, last: Leg) -> Vec<Leg> {
        std::iter::successors(Some(last), |leg| self.arrivals[&leg.from]).collect()
    }
}

impl Iterator for GraphTraversal<'_> {
    type Item = Reached;

    fn next(&mut self) -> Option<Reached> {
        let reached = *self.queue.get(self.visited)?;
        self.visited += 1;
        let node = self.graph.nodes.get(reached.node)?;
        for edge in &node.edges {
            if let Entry::Vacant(arrival) = self.arrivals.entry(edge.to)
                && node.share(edge) >= self.min_share
            {
                arrival.insert(Some(Leg { from: reached.node, action: edge.action }));
                self.queue.push(Reached { node: edge.to, distance: reached.distance + 1 });
            }
        }
        Some(reached)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_route_avoids_a_shortcut_that_seldom_works() {
        // From 0, action 0 leads to 1 three times and once straight to 2.
        let path = [0, 1, 2, 0, 1, 2, 0, 1, 2, 0, 2];
        let step = |(time, &node): (usize, &usize)| Step {
            action: (time > 0).then_some(Action(0)),
            symbol: Symbol(node as u32),
        };
        let walk: Vec<Step> = path.iter().enumerate().map(step).collect();
        let graph = Graph::traced(&walk, &path);
        let route = |min_share| {
            let mut search = graph.search(0, min_share);
            search.find(|reached| reached.node == 2)?;
            let legs = search.route_ending_with(Leg { from: 2, action: Action(0) });
            Some(legs.iter().rev().map(|leg| leg.from).collect::<Vec<_>>())
        };
        assert_eq!(route(0.2), Some(vec![0, 2]));
        assert_eq!(route(0.7), Some(vec![0, 1, 2]));
        assert_eq!(route(0.8), None);
        assert!((graph.entropy() - 0.4 * 0.811_278).abs() < 1e-6);
    }
}
