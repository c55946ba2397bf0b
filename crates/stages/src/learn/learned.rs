//! A learned graph in the user's words.

use std::time::Duration;

use anyhow::Result;
use plumetrace_explore::{CloneModel, Fit, Graph, Names, Sizes, Step, links};
use plumetrace_io::store::table::{DataFrame, TableKind, data_frame, integers, numbers, texts};
use serde::Serialize;

pub(super) const EDGES: TableKind = TableKind {
    rows: "edges",
    columns: &["from", "observation", "action", "to", "count", "probability"],
};
pub(super) const STATES: TableKind = TableKind {
    rows: "decoded states",
    columns: &["step", "episode", "action", "observation", "state", "probability"],
};

#[derive(Clone, Debug, Serialize)]
pub struct LearnSummary {
    steps: usize,
    #[serde(flatten)]
    sizes: Sizes,
    states: usize,
    edges: usize,
    pseudocount: f32,
    nll_bits: f64,
    held_out_nll_bits: Option<f64>,
    fit_seconds: f64,
}

/// A model, and the walk as it decodes it.
pub struct Learned {
    pub model: CloneModel,
    pub names: Names,
    pub summary: LearnSummary,
    /// Its nodes are the states that the walk visited.
    pub graph: Graph,
    /// By state. The third state to show `red` is `red#3`.
    pub state_names: Vec<String>,
    /// The state of each step.
    pub path: Vec<usize>,
    /// By state, the model's node.
    nodes: Vec<usize>,
    walk: Vec<Step>,
}

impl Learned {
    pub(super) fn new(
        fit: Fit,
        names: Names,
        walk: Vec<Step>,
        held_out: &[Step],
        took: Duration,
    ) -> Self {
        let Fit { model, decoding, graph } = fit;
        let nodes: Vec<usize> = graph.nodes_in_use().map(|(node, _)| node).collect();
        // A clone keeps its number, so that every walk decoded with one model names it alike.
        let name = |&node: &usize| {
            let clones = model.sizes.clones;
            format!("{}#{}", names.symbols[node / clones], node % clones + 1)
        };
        let state_names = nodes.iter().map(name).collect();
        let state = |node: &usize| nodes.partition_point(|other| other < node);
        let path: Vec<usize> = decoding.path.iter().map(state).collect();
        let summary = LearnSummary {
            steps: links(&walk).flatten().count(),
            sizes: model.sizes,
            states: nodes.len(),
            edges: graph.edges().count(),
            pseudocount: model.pseudocount,
            nll_bits: model.bits_per_symbol(&walk),
            held_out_nll_bits: (!held_out.is_empty()).then(|| model.bits_per_symbol(held_out)),
            fit_seconds: took.as_secs_f64(),
        };
        let graph = Graph::traced(&walk, &path);
        Self { model, names, summary, graph, state_names, path, nodes, walk }
    }

    /// The probability of each step's state, given the whole walk.
    pub fn probabilities(&self) -> Vec<f32> {
        let nodes: Vec<usize> = self.path.iter().map(|&state| self.nodes[state]).collect();
        self.model.path_posteriors(&self.walk, &nodes)
    }

    /// The number of the observation that `state` shows.
    pub fn symbol(&self, state: usize) -> usize {
        self.nodes[state] / self.model.sizes.clones
    }

    /// Has the columns of a map, so that `explore` can read it back.
    pub fn edge_table(&self) -> Result<DataFrame> {
        let edges = || self.graph.edges();
        let shares = edges().map(|(from, edge)| self.graph.nodes[from].share(edge));
        data_frame([
            texts("from", edges().map(|(from, _)| &self.state_names[from])),
            texts("observation", edges().map(|(from, _)| &self.names.symbols[self.symbol(from)])),
            texts("action", edges().map(|(_, edge)| &self.names.actions[edge.action.index()])),
            texts("to", edges().map(|(_, edge)| &self.state_names[edge.to])),
            integers("count", edges().map(|(_, edge)| edge.count.into())),
            numbers("probability", shares),
        ])
    }

    /// A row for each row of the walk, with the action that led to it.
    pub fn state_table(&self) -> Result<DataFrame> {
        let Self { walk, names, .. } = self;
        let episodes = walk.iter().scan(-1, |episode, step| {
            *episode += i64::from(step.action.is_none());
            Some(*episode)
        });
        let action = |step: &Step| step.action.map_or("", |action| &names.actions[action.index()]);
        // Single precision has no more digits than these.
        let rounded = |probability| (f64::from(probability) * 1e6).round() / 1e6;
        data_frame([
            integers("step", 0..walk.len() as i64),
            integers("episode", episodes),
            texts("action", walk.iter().map(action)),
            texts("observation", walk.iter().map(|step| &names.symbols[step.symbol.index()])),
            texts("state", self.path.iter().map(|&state| &self.state_names[state])),
            numbers("probability", self.probabilities().into_iter().map(rounded)),
        ])
    }
}
