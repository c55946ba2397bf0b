//! What it takes to draw one run: its room, its first steps, and its learned graph on the map.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{
    graph::Graph,
    walk::Step,
    world::{Site, State, World},
};

const MAX_TRACED_STEPS: usize = 2000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DrawingData {
    /// By state; empty for an edge list.
    pub sites: Vec<Site>,
    pub symbols: Vec<u32>,
    pub start: usize,
    /// The states that an action joins, less those that it leaves in place.
    pub edges: BTreeSet<[usize; 2]>,
    /// For each learned node, the state where the agent most often was when it was decoded.
    pub node_states: Vec<usize>,
    /// Between learned nodes, as `edges`.
    pub node_edges: BTreeSet<[usize; 2]>,
    pub trace: Vec<TracePoint>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct TracePoint {
    pub step: usize,
    pub state: usize,
    pub pairs_tried: usize,
}

impl DrawingData {
    /// `path` and `states` give the decoded node and the true state at each step of `walk`.
    pub(super) fn new(
        world: &World,
        walk: &[Step],
        path: &[usize],
        states: &[State],
        first_tries: &[usize],
    ) -> Self {
        let mut visits: BTreeMap<usize, BTreeMap<State, usize>> = BTreeMap::new();
        for (&node, &state) in path.iter().zip(states) {
            *visits.entry(node).or_default().entry(state).or_default() += 1;
        }
        let nodes: Vec<usize> = visits.keys().copied().collect();
        let rank = |node: usize| nodes.partition_point(|&other| other < node);
        let usual = visits.values().filter_map(|states| states.iter().max_by_key(|(_, n)| **n));
        let graph = Graph::traced(walk, path);
        let moves = |[from, to]: &[usize; 2]| from != to;

        let mut step = 0;
        let trace = walk.iter().zip(states).take(MAX_TRACED_STEPS).map(|(seen, state)| {
            step += usize::from(seen.action.is_some());
            let pairs_tried = first_tries.partition_point(|&first| first <= step);
            TracePoint { step, state: state.0, pairs_tried }
        });
        Self {
            sites: world.sites.clone(),
            symbols: world.symbols.iter().map(|symbol| symbol.0).collect(),
            start: states[0].0,
            edges: world.edges().map(|ends| ends.map(|state| state.0)).filter(moves).collect(),
            node_states: usual.map(|(state, _)| state.0).collect(),
            node_edges: graph
                .edges()
                .map(|(from, edge)| [from, edge.to].map(rank))
                .filter(moves)
                .collect(),
            trace: trace.collect(),
        }
    }
}
