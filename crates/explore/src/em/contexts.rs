//! Deciding which visits to a symbol were visits to one state.
//!
//! Each action from a state has a few outcomes, under a Dirichlet process that favours one. Two
//! groups of visits are merged when that raises the marginal likelihood: sharing a way in or a way
//! out speaks for it, and an action whose outcomes differ speaks against it.

use std::{cmp::Ordering, collections::BinaryHeap};

use rustc_hash::FxHashMap;
use statrs::function::factorial::ln_factorial;

use crate::{
    graph::Graph,
    walk::{Action, Link, Sizes, Step},
};

/// The concentration of an action's outcomes: roughly the chance that a retry ends elsewhere.
const SECOND_OUTCOME: f64 = 0.1;
/// The chance that one way in leads to two states with the same symbol.
const SHARED_WAY_IN: f64 = 0.003;
/// The gain, in nats, below which there is no evidence either way.
const MIN_GAIN: f64 = 0.1;
/// Merging is quadratic in a symbol's groups. With more than this, its contexts say little anyway.
const MAX_GROUPS: usize = 256;

/// A first guess at the node of each step, from the symbols just before and after it.
///
/// Where symbols are many, a link is seldom shared by two states, so visits start out grouped by
/// the link on which they leave. A repeat of the symbol is taken for a bump into a wall.
pub(crate) fn path_from_contexts(walk: &[Step], sizes: Sizes) -> Option<Vec<usize>> {
    let mut group_leaving_by = FxHashMap::default();
    let mut groups_of_symbol = vec![0; sizes.symbols];
    let mut path = vec![0; walk.len()];
    let mut groups = 0;
    for time in (0..walk.len()).rev() {
        let mut new_group = || {
            groups_of_symbol[walk[time].symbol.index()] += 1;
            groups += 1;
            groups - 1
        };
        path[time] = match walk.get(time + 1).and_then(|&next| Link::between(walk[time], next)) {
            Some(link) if link.to == link.from => path[time + 1],
            Some(link) => *group_leaving_by.entry(link).or_insert_with(new_group),
            None => new_group(),
        };
    }
    if groups_of_symbol.iter().any(|&groups| groups > MAX_GROUPS) {
        return None;
    }
    let graph = Graph::traced(walk, &path);
    let merged = merge_nodes(&graph, sizes);
    Some(path.into_iter().map(|node| merged[node]).collect())
}

/// The clone that each node becomes. Neighbours are told apart by their symbols alone.
fn merge_nodes(graph: &Graph, sizes: Sizes) -> Vec<usize> {
    let symbol_of = |node: usize| graph.nodes[node].symbol.map_or(0, |symbol| symbol.0);
    let mut features = vec![Vec::new(); graph.nodes.len()];
    for (from, edge) in graph.edges() {
        let (action, count) = (edge.action, edge.count);
        features[from].push((Feature::Tried(action), count));
        if edge.to == from {
            features[from].push((Feature::Stayed(action), count));
        } else {
            features[from].push((Feature::Left(action, symbol_of(edge.to)), count));
            features[edge.to].push((Feature::Came(action, symbol_of(from)), count));
        }
    }
    let mut groups_of_symbol: Vec<Vec<Group>> = vec![Vec::new(); sizes.symbols];
    for (node, symbol) in graph.nodes_in_use() {
        let group = Group::new(vec![node], std::mem::take(&mut features[node]));
        groups_of_symbol[symbol.index()].push(group);
    }
    let log_prior = LogPrior::new(sizes);
    let mut merged = vec![0; graph.nodes.len()];
    for (symbol, groups) in groups_of_symbol.into_iter().enumerate() {
        let groups = log_prior.merge_down_to(log_prior.agglomerate(groups), sizes.clones);
        for (clone, group) in groups.iter().enumerate() {
            group.nodes.iter().for_each(|&node| merged[node] = symbol * sizes.clones + clone);
        }
    }
    merged
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Feature {
    Tried(Action),
    Stayed(Action),
    Left(Action, u32),
    Came(Action, u32),
}

#[derive(Clone)]
struct Group {
    nodes: Vec<usize>,
    /// Sorted, with each feature once.
    counts: Vec<(Feature, u32)>,
    /// A bit for each neighbour. Groups that share none cannot gain by merging.
    neighbours: u128,
}

impl Group {
    fn new(nodes: Vec<usize>, mut counts: Vec<(Feature, u32)>) -> Self {
        counts.sort_unstable_by_key(|&(feature, _)| feature);
        counts.dedup_by(|later, kept| {
            let same = later.0 == kept.0;
            kept.1 += if same { later.1 } else { 0 };
            same
        });
        let neighbours = counts.iter().fold(0, |bits, (feature, _)| match feature {
            Feature::Left(_, neighbour) => bits | 1 << (neighbour % 61),
            Feature::Came(_, neighbour) => bits | 1 << (61 + neighbour % 67),
            Feature::Tried(_) | Feature::Stayed(_) => bits,
        });
        Self { nodes, counts, neighbours }
    }

    fn join(mut self, other: Self) -> Self {
        self.nodes.extend(other.nodes);
        self.counts.extend(other.counts);
        Self::new(self.nodes, self.counts)
    }

    fn weight(&self) -> u64 {
        self.counts.iter().map(|&(_, count)| u64::from(count)).sum()
    }
}

/// The logarithms of the prior's constants.
struct LogPrior {
    second_outcome: f64,
    shared_way_in: f64,
    symbols: f64,
}

impl LogPrior {
    fn new(sizes: Sizes) -> Self {
        Self {
            second_outcome: SECOND_OUTCOME.ln(),
            shared_way_in: SHARED_WAY_IN.ln(),
            symbols: (sizes.symbols as f64).ln(),
        }
    }

    /// The log Bayes factor of one state against two.
    fn gain(&self, first: &Group, second: &Group) -> f64 {
        let (mut i, mut j, mut gain) = (0, 0, 0.0);
        while let (Some(&(feature, m)), Some(&(other, n))) =
            (first.counts.get(i), second.counts.get(j))
        {
            let order = feature.cmp(&other);
            i += usize::from(order != Ordering::Greater);
            j += usize::from(order != Ordering::Less);
            if order == Ordering::Equal {
                let ln_gamma = |count: u32| ln_factorial(u64::from(count) - 1);
                let pooling = ln_gamma(m + n) - ln_gamma(m) - ln_gamma(n);
                gain += match feature {
                    Feature::Tried(_) => self.second_outcome - pooling,
                    Feature::Stayed(_) => pooling - self.second_outcome,
                    Feature::Left(..) => pooling - self.second_outcome + self.symbols,
                    Feature::Came(..) => pooling - self.shared_way_in,
                };
            }
        }
        gain
    }

    /// Merges the best pair until no pair gains.
    fn agglomerate(&self, mut waiting: Vec<Group>) -> Vec<Group> {
        let mut groups: Vec<Option<Group>> = Vec::new();
        let mut pairs = BinaryHeap::new();
        loop {
            for new in waiting.drain(..) {
                for (index, old) in groups.iter().enumerate() {
                    let gain = old
                        .as_ref()
                        .filter(|old| old.neighbours & new.neighbours != 0)
                        .map_or(0.0, |old| self.gain(old, &new));
                    if gain > MIN_GAIN {
                        // Positive floats sort as their bits do.
                        pairs.push((gain.to_bits(), [index, groups.len()]));
                    }
                }
                groups.push(Some(new));
            }
            let Some((_, pair)) = pairs.pop() else {
                return groups.into_iter().flatten().collect();
            };
            if pair.iter().all(|&index| groups[index].is_some()) {
                waiting.extend(pair.iter().filter_map(|&i| groups[i].take()).reduce(Group::join));
            }
        }
    }

    /// Gives each of the lightest groups to the one that minds least, until `limit` are left.
    fn merge_down_to(&self, mut groups: Vec<Group>, limit: usize) -> Vec<Group> {
        groups.sort_by_cached_key(|group| std::cmp::Reverse(group.weight()));
        while groups.len() > limit
            && let Some(lightest) = groups.pop()
        {
            let gains = groups.iter().map(|group| self.gain(group, &lightest)).enumerate();
            let host = gains.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(index, _)| index);
            let joined = groups.remove(host).join(lightest);
            groups.insert(host, joined);
        }
        groups
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::walk::Symbol;

    const SIZES: Sizes = Sizes { symbols: 3, actions: 1, clones: 4 };

    /// Laps of the ring 0, 1, 0, 2, whose two zeros are different states.
    fn laps() -> Vec<Step> {
        let symbols = [0, 1, 0, 2].into_iter().cycle().take(41).enumerate();
        let step = |(time, symbol)| Step {
            action: (time > 0).then_some(Action(0)),
            symbol: Symbol(symbol),
        };
        symbols.map(step).collect()
    }

    fn assert_ring(path: &[usize]) {
        assert!(path.windows(5).all(|lap| lap[0] == lap[4] && lap[0] != lap[2]), "{path:?}");
    }

    #[test]
    fn contexts_separate_the_states_of_one_symbol() {
        assert_ring(&path_from_contexts(&laps(), SIZES).unwrap());
    }
}
