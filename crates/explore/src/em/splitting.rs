//! Pulling apart states that a path has taken for one.
//!
//! EM on the whole walk is slow to do this, since it must first break a symmetry. But the visits
//! to a confused node are a tiny learning problem of their own, where restarts cost little.

use plumetrace_base::random::Stream;
use rustc_hash::FxHashMap;

use crate::{
    graph::Graph,
    model::{CloneModel, Convergence},
    walk::{Sizes, Step, Symbol},
};

/// Restarts share this many steps of excerpt, since short excerpts are both cheap and hard.
const STEPS_FOR_RESTARTS: usize = 1500;
const MIN_RESTARTS: usize = 2;
const MAX_RESTARTS: usize = 10;
const RESTART: Convergence = Convergence { max_iterations: 20, min_gain: f64::NEG_INFINITY };
const REFIT: Convergence = Convergence { max_iterations: 3, ..RESTART };
const PSEUDOCOUNTS_IN_ROW: f32 = 0.3;
/// The bits by which a new labelling must shorten the visits' code.
const MIN_GAIN: f64 = 4.0;
/// A symbol with more confused nodes than this is no tiny problem.
const MAX_CONFUSED: usize = 3;
/// In an excerpt, the symbol under study. Its neighbours are numbered from 1.
const OWN: Symbol = Symbol(0);

/// Labels the visits to each symbol's confused nodes afresh, where that explains them better.
pub(crate) fn split_confused_nodes(
    walk: &[Step],
    path: &mut [usize],
    sizes: Sizes,
    random: &mut Stream,
) {
    let mut graph = Graph::traced(walk, path);
    graph.nodes.resize_with(sizes.nodes(), Default::default);
    let confused: Vec<bool> = graph.nodes.iter().map(|node| node.is_confused()).collect();
    let mut times_of_symbol = vec![Vec::new(); sizes.symbols];
    for time in (0..walk.len()).filter(|&time| confused[path[time]]) {
        times_of_symbol[walk[time].symbol.index()].push(time);
    }
    for times in times_of_symbol.iter().filter(|times| !times.is_empty()) {
        let clones = (0..sizes.clones).map(|clone| sizes.node(walk[times[0]].symbol, clone));
        let mut pool: Vec<usize> = clones.clone().filter(|&node| confused[node]).collect();
        if pool.len() == 1 {
            pool.extend(clones.rev().find(|&node| graph.nodes[node].symbol.is_none()));
        }
        if !(2..=MAX_CONFUSED).contains(&pool.len()) {
            continue;
        }
        let excerpt = Excerpt::new(walk, times, Sizes { clones: pool.len(), ..sizes });
        let present = times.iter().filter_map(|&t| pool.iter().position(|&node| node == path[t]));
        if let Some(better) = excerpt.better_than(present, random) {
            times.iter().zip(better).for_each(|(&time, clone)| path[time] = pool[clone]);
        }
    }
}

/// Each unbroken stay at a symbol as an episode, with the step before it and the step after.
struct Excerpt {
    walk: Vec<Step>,
    sizes: Sizes,
}

impl Excerpt {
    fn new(whole: &[Step], times: &[usize], sizes: Sizes) -> Self {
        let mut numbers = FxHashMap::default();
        let mut neighbour = |step: &Step| {
            let next = Symbol(numbers.len() as u32 + 1);
            *numbers.entry(step.symbol).or_insert(next)
        };
        let mut walk = Vec::new();
        for stay in times.chunk_by(|earlier, later| earlier + 1 == *later) {
            if whole[stay[0]].action.is_some() {
                walk.push(Step { action: None, symbol: neighbour(&whole[stay[0] - 1]) });
            }
            walk.extend(stay.iter().map(|&time| Step { symbol: OWN, ..whole[time] }));
            let after = whole.get(stay[stay.len() - 1] + 1);
            walk.extend(after.map(|step| Step { symbol: neighbour(step), ..*step }));
        }
        Self { walk, sizes: Sizes { symbols: numbers.len() + 1, ..sizes } }
    }

    /// A clone for each step at the symbol, if a restart beats the `present` ones.
    fn better_than(
        &self,
        mut present: impl Iterator<Item = usize>,
        random: &mut Stream,
    ) -> Option<Vec<usize>> {
        let Self { walk, sizes } = self;
        let pseudocount = PSEUDOCOUNTS_IN_ROW / sizes.nodes() as f32;
        let label = |step: &Step| match step.symbol {
            OWN => present.next(),
            other => Some(sizes.node(other, 0)),
        };
        let path: Vec<usize> = walk.iter().map(label).collect::<Option<_>>()?;
        let to_beat = CloneModel::counting(*sizes, pseudocount, walk, &path).train(walk, REFIT)
            - MIN_GAIN / walk.len() as f64;
        let restarts = (STEPS_FOR_RESTARTS / walk.len()).clamp(MIN_RESTARTS, MAX_RESTARTS);
        let restarts = (0..restarts).map(|_| {
            let mut model = CloneModel::new(*sizes, pseudocount);
            model.perturb(walk, 1.0, random);
            (model.train(walk, RESTART), model)
        });
        let (bits, best) = restarts.min_by(|a, b| a.0.total_cmp(&b.0))?;
        let own = |&node: &usize| node < sizes.clones;
        (bits < to_beat).then(|| best.viterbi(walk).path.into_iter().filter(own).collect())
    }
}

#[cfg(test)]
mod tests {
    use plumetrace_base::random::stream;

    use super::*;
    use crate::{agents::any_action, walk::Action};

    #[test]
    fn two_neighbours_with_one_symbol_come_apart() {
        let sizes = Sizes { symbols: 3, actions: 2, clones: 2 };
        let random = &mut stream(0, "corridor", 0);
        let (mut states, mut walk) =
            (vec![0_usize], vec![Step { action: None, symbol: Symbol(0) }]);
        for time in 0..300 {
            let action = any_action(sizes, random);
            let state = match action {
                Action(0) => states[time].saturating_sub(1),
                _ => (states[time] + 1).min(3),
            };
            states.push(state);
            walk.push(Step { action: Some(action), symbol: Symbol([0, 1, 1, 2][state]) });
        }
        let mut path: Vec<usize> = walk.iter().map(|step| sizes.node(step.symbol, 0)).collect();
        split_confused_nodes(&walk, &mut path, sizes, random);
        let pairs: std::collections::BTreeSet<_> = states.iter().zip(&path).collect();
        assert_eq!((pairs.len(), Graph::traced(&walk, &path).entropy()), (4, 0.0));
    }
}
