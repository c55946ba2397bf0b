//! A clone model together with the walk as it decodes it.

use anyhow::Result;
use plumetrace_base::{
    monitor::{Monitor, Progress},
    random::Stream,
};

use super::{
    graph::Graph,
    mapping::{self, Map},
    model::{CloneModel, Decoding, PAPER_PSEUDOCOUNT},
    walk::{Sizes, Step, Symbol},
};

pub struct Fit {
    pub model: CloneModel,
    pub decoding: Decoding,
    pub graph: Graph,
}

impl Fit {
    /// The units by which `smallest` advances its progress.
    pub const WORK: u64 = mapping::WORK;

    pub fn decode(model: CloneModel, walk: &[Step]) -> Self {
        let decoding = model.viterbi(walk);
        let graph = Graph::traced(walk, &decoding.path);
        Self { model, decoding, graph }
    }

    /// The smallest graph that explains `walk`. It has `sizes.clones` for a symbol at most.
    pub fn smallest(
        sizes: Sizes,
        walk: &[Step],
        random: &mut Stream,
        progress: Option<&Progress>,
        monitor: &Monitor,
    ) -> Result<Self> {
        let Map { tally, path, .. } = mapping::fit(sizes, walk, random, progress, monitor)?;
        let used = (0..sizes.symbols as u32).map(|symbol| tally.clones(Symbol(symbol)).len());
        let sizes = Sizes { clones: used.max().unwrap_or(0).max(1), ..sizes };
        CloneModel::ensure_fits_walk(sizes, walk)?;
        // Clones are numbered as they first appear, whatever way the search took to them.
        let (mut numbers, mut seen) = (vec![None; tally.nodes.len()], vec![0; sizes.symbols]);
        let number = |(&node, step): (&usize, &Step)| {
            *numbers[node].get_or_insert_with(|| {
                seen[step.symbol.index()] += 1;
                sizes.node(step.symbol, seen[step.symbol.index()] - 1)
            })
        };
        let path: Vec<usize> = path.iter().zip(walk).map(number).collect();
        let mut model = CloneModel::counting(sizes, PAPER_PSEUDOCOUNT, walk, &path);
        model.pseudocount = best_pseudocount(&Graph::traced(walk, &path), sizes);
        Ok(Self::decode(model, walk))
    }
}

/// The pseudocount under which each transition is best predicted by the others.
fn best_pseudocount(graph: &Graph, sizes: Sizes) -> f32 {
    let nodes = sizes.nodes() as f64;
    let left_out_likelihood = |pseudocount: f64| -> f64 {
        let terms = graph.edges().map(|(from, edge)| {
            let (count, tries) = (edge.count, graph.nodes[from].tries(edge.action));
            let probability =
                (f64::from(count - 1) + pseudocount) / (f64::from(tries - 1) + pseudocount * nodes);
            f64::from(count) * probability.ln()
        });
        terms.sum()
    };
    let candidates = (0..12).map(|halvings| 0.5_f64.powi(halvings) / nodes);
    let scored = candidates.map(|pseudocount| (pseudocount, left_out_likelihood(pseudocount)));
    scored.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(PAPER_PSEUDOCOUNT, |best| best.0 as f32)
}
