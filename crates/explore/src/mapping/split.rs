//! Splitting a node in two where the way into it tells what its actions will do.

use plumetrace_base::random::Stream;
use rand::seq::IndexedRandom;

use super::{map::Map, tally::Transition};
use crate::walk::{Action, Step};

/// How many of the pairs of actions that may join twins are tried at a time.
const SWAPS_TRIED: usize = 2;

/// What a step that keeps to a node is taken for.
#[derive(Clone, Copy)]
enum SelfLoop {
    /// The state is unchanged, so the way in is still the one that began the stay.
    Bump,
    /// A move between two states that look alike, and so a way in of its own.
    Move,
    /// A bump, unless by the one action that leads to a twin next door or the one that leads back.
    Swap([Action; 2]),
}

/// The visits that came by one edge.
struct Arrivals {
    times: Vec<usize>,
    /// How often they left by each of the node's edges, with the index of its action.
    departures: Vec<(usize, usize, u32)>,
}

/// How the departures are shared between the old node and the new.
struct Division {
    by_edge: Vec<[u32; 2]>,
    by_action: Vec<[u32; 2]>,
}

impl Map {
    /// Splits each node at most once, if that loses less than `slack` nats.
    pub fn split_all(&mut self, walk: &[Step], slack: f64, random: &mut Stream) {
        let varies = |node| self.tally.rows(node).iter().any(|row| row.outcomes.len() > 1);
        let varies: Vec<bool> = (0..self.tally.nodes.len()).map(varies).collect();
        let mut times = vec![Vec::new(); varies.len()];
        for (time, &node) in self.path.iter().enumerate().filter(|(_, node)| varies[**node]) {
            times[node].push(time);
        }
        for times in times.iter().filter(|times| times.len() > 1) {
            self.split(walk, times, slack, random);
        }
    }

    fn split(&mut self, walk: &[Step], times: &[usize], slack: f64, random: &mut Stream) {
        let (node, symbol) = (self.path[times[0]], walk[times[0]].symbol);
        if !self.tally.has_room_for(symbol) {
            return;
        }
        let stays = |&action: &Action| self.tally.row(node, action).count(node) > 0;
        let loops: Vec<Action> = self.tally.sizes.each_action().filter(stays).collect();
        let mut readings = vec![SelfLoop::Bump];
        if !loops.is_empty() {
            let mut any = || loops.choose(random).copied();
            readings
                .extend((0..SWAPS_TRIED).filter_map(|_| Some(SelfLoop::Swap([any()?, any()?]))));
            readings.push(SelfLoop::Move);
        }
        let divisions = readings.into_iter().filter_map(|reading| {
            let groups = self.arrivals(walk, times, reading);
            self.divide(node, &groups).map(|(gain, leaving)| (gain, leaving, groups))
        });
        let least_gain = -slack - self.prior.ln_node();
        let best = divisions.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|best| best.0 > least_gain);
        let Some((_, leaving, groups)) = best else { return };
        let leaving = || leaving.iter().flat_map(|&group| &groups[group].times);
        let new = self.tally.spare(symbol);
        let gain: f64 = leaving().map(|&time| self.reassign(walk, time, new)).sum();
        if gain <= least_gain {
            leaving().for_each(|&time| _ = self.reassign(walk, time, node));
        }
    }

    fn arrivals(&self, walk: &[Step], times: &[usize], reading: SelfLoop) -> Vec<Arrivals> {
        let node = self.path[times[0]];
        let mut first_edges = vec![0];
        for row in self.tally.rows(node) {
            first_edges.push(first_edges[first_edges.len() - 1] + row.outcomes.len());
        }
        let departure = |Transition { action, to, .. }| {
            let outcomes = &self.tally.row(node, action).outcomes;
            let place = outcomes.iter().position(|outcome| outcome.to == to)?;
            Some((first_edges[action.index()] + place, action.index()))
        };
        let (mut way_in, mut at_twin) = (None, false);
        let visit = |&time: &usize| {
            let came = self.transition(walk, time);
            if matches!(reading, SelfLoop::Move) || came.is_none_or(|came| came.from != node) {
                way_in = came.map(|came| (came.from, came.action));
                at_twin = false;
            } else if let SelfLoop::Swap(ways) = reading {
                at_twin ^= walk[time].action == Some(ways[usize::from(at_twin)]);
            }
            ((way_in, at_twin), self.transition(walk, time + 1).and_then(departure), time)
        };
        let mut visits: Vec<_> = times.iter().map(visit).collect();
        visits.sort_unstable();
        let groups = visits.chunk_by(|a, b| a.0 == b.0).map(|group| Arrivals {
            times: group.iter().map(|visit| visit.2).collect(),
            departures: group
                .chunk_by(|a, b| a.1 == b.1)
                .filter_map(|same| {
                    same[0].1.map(|(edge, action)| (edge, action, same.len() as u32))
                })
                .collect(),
        });
        groups.collect()
    }

    /// The gain, and the groups to move to a new node: the most unusual, and those that gain by joining it.
    fn divide(&self, node: usize, groups: &[Arrivals]) -> Option<(f64, Vec<usize>)> {
        let rows = self.tally.rows(node);
        let counts = rows.iter().flat_map(|row| &row.outcomes).map(|outcome| [outcome.count, 0]);
        let by_action = rows.iter().map(|row| [row.tries, 0]).collect();
        let mut division = Division { by_edge: counts.collect(), by_action };
        let alone = groups.iter().map(|group| {
            let gain = self.shift(&mut division, group, 0);
            self.shift(&mut division, group, 1);
            gain
        });
        let (seed, _) = alone.enumerate().max_by(|a, b| a.1.total_cmp(&b.1))?;
        let mut sides = vec![0; groups.len()];
        let mut gain = self.shift(&mut division, &groups[seed], 0);
        sides[seed] = 1;
        for index in (0..groups.len()).chain(0..groups.len()).filter(|&index| index != seed) {
            let change = self.shift(&mut division, &groups[index], sides[index]);
            if change > 0.0 {
                gain += change;
                sides[index] ^= 1;
            } else {
                self.shift(&mut division, &groups[index], sides[index] ^ 1);
            }
        }
        let leaving: Vec<usize> = (0..groups.len()).filter(|&index| sides[index] == 1).collect();
        (leaving.len() < groups.len()).then_some((gain, leaving))
    }

    /// Moves a group from `side` to the other. The gain takes no account of the kinds of edge.
    fn shift(&self, division: &mut Division, group: &Arrivals, side: usize) -> f64 {
        let prior = &self.prior;
        let opening = (prior.concentration * (prior.known * prior.back).sqrt()).ln();
        let of_edge = |count: u32| if count == 0 { 0.0 } else { opening + prior.ln_repeats(count) };
        let mut gain = 0.0;
        for &(edge, action, count) in &group.departures {
            let (edge, tries) = (&mut division.by_edge[edge], &mut division.by_action[action]);
            let score = |edge: [u32; 2], tries: [u32; 2]| {
                of_edge(edge[0]) + of_edge(edge[1])
                    - prior.ln_tries(tries[0])
                    - prior.ln_tries(tries[1])
            };
            gain -= score(*edge, *tries);
            for counts in [&mut *edge, &mut *tries] {
                counts[side] -= count;
                counts[side ^ 1] += count;
            }
            gain += score(*edge, *tries);
        }
        gain
    }

    /// Gives the visit at `time` to `node`, and returns what its two transitions gain.
    fn reassign(&mut self, walk: &[Step], time: usize, node: usize) -> f64 {
        let mut gain = 0.0;
        for time in [time, time + 1] {
            gain += self.transition(walk, time).map_or(0.0, |edge| self.remove(edge, 1));
        }
        let old = std::mem::replace(&mut self.path[time], node);
        self.visit(node);
        self.tally.set_visits(old, self.tally.nodes[old].visits - 1);
        for time in [time, time + 1] {
            gain += self.transition(walk, time).map_or(0.0, |edge| self.add(edge, 1));
        }
        gain
    }
}
