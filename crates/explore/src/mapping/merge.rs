//! Merging nodes that stand for one state, and with them the nodes that they lead to.

use std::collections::VecDeque;

use super::{
    map::Map,
    tally::{Row, Transition},
};
use crate::walk::Symbol;

/// The gain, in nats, below which there is no evidence either way.
const MIN_GAIN: f64 = 0.1;

/// What it takes to undo the merging of one pair.
struct MergeRecord {
    absorbed: usize,
    host: usize,
    visits: u32,
    edges: Vec<(Transition, u32)>,
}

impl MergeRecord {
    fn moved(&self, edge: Transition) -> Transition {
        let [from, to] =
            [edge.from, edge.to].map(|end| if end == self.absorbed { self.host } else { end });
        Transition { from, to, ..edge }
    }
}

impl Map {
    /// Makes every merge that gains, the best first.
    pub fn merge_all(&mut self) {
        let mut pairs = Vec::new();
        for symbol in (0..self.tally.sizes.symbols as u32).map(Symbol) {
            let clones = self.tally.clones(symbol);
            for (index, &first) in clones.iter().enumerate() {
                pairs.extend(clones[..index].iter().map(|&second| [first, second]));
            }
        }
        self.merge_among(pairs)
    }

    pub fn merge_with_clones(&mut self, node: usize) {
        let clones = self.tally.clones(self.tally.nodes[node].symbol).iter();
        self.merge_among(
            clones.filter(|&&other| other != node).map(|&other| [node, other]).collect(),
        )
    }

    fn merge_among(&mut self, pairs: Vec<[usize; 2]>) {
        let mut gainful = Vec::new();
        for pair in pairs {
            let (gain, records) = self.fold(pair);
            self.undo(&records);
            gainful.extend((!records.is_empty()).then_some((gain, pair)));
        }
        gainful.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut made = Vec::new();
        for (_, pair) in gainful {
            if pair.iter().all(|&node| self.tally.nodes[node].visits > 0) {
                made.extend(self.fold(pair).1);
            }
        }
        if !made.is_empty() {
            let mut becomes: Vec<usize> = (0..self.tally.nodes.len()).collect();
            made.iter().rev().for_each(|record| becomes[record.absorbed] = becomes[record.host]);
            self.path.iter_mut().for_each(|node| *node = becomes[*node]);
        }
    }

    /// Merges `pair` in the counts, then the pairs that this implies, as far as gains most.
    fn fold(&mut self, pair: [usize; 2]) -> (f64, Vec<MergeRecord>) {
        let mut records: Vec<MergeRecord> = Vec::new();
        if self.votes_for(pair) < 0 {
            return (0.0, records);
        }
        let mut implied = VecDeque::from([pair]);
        let (mut gain, mut votes, mut best) = (0.0, 0, (MIN_GAIN, 0));
        while let Some(pair) = implied.pop_front() {
            let follow = |node, by: &MergeRecord| if node == by.absorbed { by.host } else { node };
            let mut pair = pair.map(|node| records.iter().fold(node, follow));
            if pair[0] == pair[1] {
                continue;
            }
            let own_votes = self.votes_for(pair);
            votes += own_votes;
            if votes < 0 {
                break;
            }
            if own_votes < 0 {
                continue;
            }
            implied.extend(self.successors(pair));
            pair.sort_by_key(|&node| self.tally.nodes[node].visits);
            records.push(self.absorb(pair, &mut gain));
            if gain > best.0 {
                best = (gain, records.len());
            }
        }
        self.undo(&records.split_off(best.1));
        (best.0, records)
    }

    /// A quick guide to which pairs are worth scoring: a vote for each action that leads from both
    /// to the same symbols, and more against for each that does not.
    fn votes_for(&self, [first, second]: [usize; 2]) -> i64 {
        let symbol = |node: usize| self.tally.nodes[node].symbol;
        let vote = |(one, other): (&Row, &Row)| {
            let fewer = one.tries.min(other.tries);
            if fewer == 0 {
                return 0;
            }
            let shared = one.outcomes.iter().map(|own| {
                let alike =
                    other.outcomes.iter().filter(|theirs| symbol(theirs.to) == symbol(own.to));
                let theirs: u32 = alike.map(|theirs| theirs.count).sum();
                u64::min(
                    u64::from(own.count) * u64::from(other.tries),
                    u64::from(theirs) * u64::from(one.tries),
                )
            });
            let agree = 2 * shared.sum::<u64>() >= u64::from(one.tries) * u64::from(other.tries);
            if agree { 1 } else { -1 - i64::from(fewer) }
        };
        self.tally.rows(first).iter().zip(self.tally.rows(second)).map(vote).sum()
    }

    /// For each action, its usual outcome from `first` and the like outcome from `second`.
    fn successors(&self, [first, second]: [usize; 2]) -> impl Iterator<Item = [usize; 2]> {
        let symbol = |node: usize| self.tally.nodes[node].symbol;
        let rows = self.tally.rows(first).iter().zip(self.tally.rows(second));
        rows.filter_map(move |(one, other)| {
            let own = one.usual()?.to;
            let alike = other.outcomes.iter().filter(|theirs| symbol(theirs.to) == symbol(own));
            Some([own, alike.max_by_key(|theirs| theirs.count)?.to])
        })
    }

    fn absorb(&mut self, [absorbed, host]: [usize; 2], gain: &mut f64) -> MergeRecord {
        let (visits, edges) = (self.tally.nodes[absorbed].visits, self.tally.edges_at(absorbed));
        let record = MergeRecord { absorbed, host, visits, edges: edges.collect() };
        for &(edge, count) in &record.edges {
            *gain += self.remove(edge, count) + self.add(record.moved(edge), count);
        }
        *gain -= self.prior.ln_node();
        self.tally.set_visits(absorbed, 0);
        self.tally.set_visits(host, self.tally.nodes[host].visits + visits);
        record
    }

    fn undo(&mut self, records: &[MergeRecord]) {
        for record in records.iter().rev() {
            for &(edge, count) in &record.edges {
                self.tally.remove(record.moved(edge), count);
                self.tally.add(edge, count);
            }
            self.tally.set_visits(record.absorbed, record.visits);
            self.tally
                .set_visits(record.host, self.tally.nodes[record.host].visits - record.visits);
        }
    }
}
