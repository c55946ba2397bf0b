//! How well each edge of a map has been checked.
//!
//! An edge may lead not to the node that the map says but to a twin of it, and only what follows
//! can tell. So a try counts as a check only if the next action is one that has not yet followed
//! that edge, as in the conformance tests of automata. Once all have, the round starts again.

use super::routes::MapTraversal;
use crate::{
    mapping::{Map, Node, Row},
    walk::{Action, Step},
};

/// A check counts this many times less where outcomes disagree. That is a slip, or two states taken
/// for one, and only retries tell which.
const DOUBT_FACTOR: usize = 4;
/// A node is in doubt as a whole if this share of its tries ended oddly.
const CONFUSED_SHARE: f64 = 0.1;

#[derive(Clone, Copy, Default)]
struct Checked {
    times: usize,
    /// A bit for each action that has followed in this round.
    followed_by: u64,
    /// Whether the step after it once went on to another node by a well-known edge.
    confirmed: bool,
}

#[derive(Default)]
pub(super) struct Checks {
    /// By node, then action.
    edges: Vec<Checked>,
    /// By node, the steps to it from where the walk began.
    depths: Vec<usize>,
    /// By node, whether several edges jump far back to it. A lone such edge is likelier a mistake.
    hubs: Vec<bool>,
}

impl Checks {
    pub fn of(map: &Map, walk: &[Step]) -> Self {
        let mut depths = vec![0; map.tally.nodes.len()];
        let mut search = MapTraversal::new(&map.tally, map.path[0]);
        while let Some(node) = search.next() {
            depths[node] = search.arrival(node).map_or(0, |(from, _)| depths[from] + 1);
        }
        let is_jump = |from: usize, to: usize| depths[from] >= depths[to] + DOUBT_FACTOR;
        let is_hub = |(to, node): (usize, &Node)| {
            node.sources.iter().filter(|&&(from, _)| is_jump(from, to)).count() > 1
        };
        let hubs = map.tally.nodes.iter().enumerate().map(is_hub).collect();
        let mut checks = Self { edges: Vec::new(), depths, hubs };
        (0..walk.len()).for_each(|time| checks.record(map, &walk[..=time]));
        checks
    }

    /// Counts the last step of `walk` as a check of the edge before it.
    pub fn record(&mut self, map: &Map, walk: &[Step]) {
        let [.., _, Step { action: Some(first), .. }, Step { action: Some(next), .. }] = *walk
        else {
            return;
        };
        let (actions, [from, via]) =
            (map.tally.sizes.actions, [3, 2].map(|back| map.path[walk.len() - back]));
        self.edges.resize(map.tally.nodes.len() * actions, Checked::default());
        let (index, to) = (from * actions + first.index(), map.path[walk.len() - 1]);
        let mut edge = self.edges[index];
        edge.confirmed |= to != via && map.tally.row(via, next).count(to) > 1;
        edge.followed_by = self.round(map, edge.followed_by, via);
        edge.times += usize::from(edge.followed_by & bit(next) == 0);
        edge.followed_by |= bit(next);
        self.edges[index] = edge;
    }

    /// The actions that would check the last step of `walk`.
    pub fn follow_ups(&self, map: &Map, walk: &[Step]) -> Vec<Action> {
        let (&[.., from, here], Some(action)) = (&map.path[..], walk[walk.len() - 1].action) else {
            return Vec::new();
        };
        let followed_by = self.round(map, self.edge(map, from, action).followed_by, here);
        self.unused_after(map, followed_by, here).collect()
    }

    /// The actions that have followed an edge to `node`, or none if that round is complete.
    fn round(&self, map: &Map, followed_by: u64, node: usize) -> u64 {
        if self.unused_after(map, followed_by, node).next().is_some() { followed_by } else { 0 }
    }

    /// How well each action of `node` is known, from 0 if it is untried. Doubt lowers that, and a
    /// long way back raises it, since such a check costs more steps.
    pub fn knowledge(&self, map: &Map, node: usize) -> impl Iterator<Item = usize> {
        let rows = map.tally.rows(node);
        let odd = |row: &Row| row.tries - row.usual().map_or(0, |usual| usual.count);
        let (odd, tries) =
            rows.iter().fold((0, 0), |sum, row| (sum.0 + odd(row), sum.1 + row.tries));
        let confused = f64::from(odd) > CONFUSED_SHARE * f64::from(tries);
        map.tally.sizes.each_action().zip(rows).map(move |(action, row)| {
            if row.tries == 0 {
                return 0;
            }
            let trust = if confused || row.outcomes.len() > 1 { 1 } else { DOUBT_FACTOR };
            let checks = self.edge(map, node, action).times.max(1);
            1 + checks * trust * (1 + self.detour(map, node, action)) / DOUBT_FACTOR
        })
    }

    fn edge(&self, map: &Map, node: usize, action: Action) -> Checked {
        self.edges.get(node * map.tally.sizes.actions + action.index()).copied().unwrap_or_default()
    }

    fn unused_after(
        &self,
        map: &Map,
        followed_by: u64,
        node: usize,
    ) -> impl Iterator<Item = Action> {
        map.tally.sizes.each_action().filter(move |&action| {
            followed_by & bit(action) == 0 && self.detour(map, node, action) == 0
        })
    }

    /// A lower bound on the way back after an action, as after a jump to the start, in checks. A
    /// seeming jump may be a step to a twin of the start, so it counts only once confirmed.
    fn detour(&self, map: &Map, node: usize, action: Action) -> usize {
        if !self.edge(map, node, action).confirmed {
            return 0;
        }
        let row = map.tally.row(node, action);
        let depth = |node: usize| self.depths.get(node).copied();
        let jump = row.usual().filter(|usual| self.hubs.get(usual.to) == Some(&true));
        let steps = jump.and_then(|usual| depth(node)?.checked_sub(depth(usual.to)?));
        steps.unwrap_or(0) / DOUBT_FACTOR
    }
}

fn bit(action: Action) -> u64 {
    1 << (action.0 % u64::BITS)
}
