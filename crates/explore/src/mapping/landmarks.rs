//! A second way to a map, for bare floors: state merging outward from landmarks.
//!
//! Where most states look alike and lie side by side, a loop explains the walk nearly as well as
//! counting steps does, and small changes never get from the one to the other. So this starts from
//! visits that are surely to one state, and settles one edge at a time, as the evidence-driven
//! merging of automata learning does: an edge leads to the node whose future its own visits bear
//! out, or else to a new one. A contradiction takes back the weakest guess that led to it, so the
//! method is for walks without slips, and gives up on others.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use plumetrace_base::monitor::Monitor;

use super::map::Map;
use crate::walk::{Action, Sizes, Step, Symbol};

/// The most visits that are compared, and the most steps for which each is followed.
const SAMPLES: usize = 100;
const HORIZON: usize = 32;
/// Evidence is a mean over visits, with a prior of this many that predicted nothing.
const PRIOR_SAMPLES: usize = 20;
/// An edge that no known node suits is as urgent as one with this many steps predicted a visit.
const EVIDENCE_FOR_NEW: f64 = 6.0;
/// One open edge in this many is settled before the rest are weighed again.
const BATCH: usize = 100;
const MAX_RETRACTIONS: usize = 50;

type Pair = (usize, Action);

enum Edge {
    /// With its place among the decisions.
    Settled { to: usize, decision: usize },
    /// The times at which it was taken.
    Open(Vec<usize>),
}

#[derive(Clone, Copy)]
struct Decision {
    pair: Pair,
    /// A known node and the evidence for it, or else the edge gets a new one.
    guess: Option<(f64, usize)>,
}

/// The times of two steps that cannot both be where the merging has put them.
struct Contradiction([usize; 2]);

struct LandmarkMerging<'a> {
    walk: &'a [Step],
    /// The first so many nodes.
    landmarks: usize,
    path: Vec<Option<usize>>,
    symbols: Vec<Symbol>,
    clones: Vec<Vec<usize>>,
    edges: BTreeMap<Pair, Edge>,
    decisions: Vec<Decision>,
}

impl Map {
    /// A new map, grown from the symbols that each action follows with one symbol only.
    pub fn from_landmarks(sizes: Sizes, walk: &[Step], monitor: &Monitor) -> Result<Option<Self>> {
        let plain = Self::plain(sizes, walk).tally;
        let certain = plain
            .visited()
            .filter(|&node| plain.rows(node).iter().all(|row| row.outcomes.len() <= 1));
        let landmarks: BTreeSet<Symbol> = certain.map(|node| plain.nodes[node].symbol).collect();
        let mut decisions = Vec::new();
        for _ in 0..if landmarks.is_empty() { 0 } else { MAX_RETRACTIONS } {
            let mut merging = LandmarkMerging::new(sizes, walk, &landmarks);
            let mut outcome =
                decisions.into_iter().try_for_each(|decision| merging.settle(decision));
            while outcome.is_ok() {
                let surest = merging.surest(monitor)?;
                if surest.is_empty() {
                    return Ok(Some(Self::labelled(sizes, walk, merging.labels())));
                }
                outcome =
                    surest.into_iter().try_for_each(|pair| merging.settle(merging.decide(pair)));
                if merging.clones.iter().any(|clones| clones.len() > sizes.clones) {
                    return Ok(None);
                }
            }
            let Some(retracted) = outcome.err().and_then(|cause| merging.retracted(cause)) else {
                break;
            };
            decisions = retracted;
        }
        Ok(None)
    }
}

impl<'a> LandmarkMerging<'a> {
    fn new(sizes: Sizes, walk: &'a [Step], landmarks: &BTreeSet<Symbol>) -> Self {
        let mut merging = Self {
            walk,
            landmarks: landmarks.len(),
            path: vec![None; walk.len()],
            symbols: Vec::new(),
            clones: vec![Vec::new(); sizes.symbols],
            edges: BTreeMap::new(),
            decisions: Vec::new(),
        };
        landmarks.iter().for_each(|&symbol| _ = merging.add_node(symbol));
        for (time, step) in walk.iter().enumerate() {
            if let Some(&landmark) = merging.clones[step.symbol.index()].first() {
                // What makes a landmark is that its actions have no contradiction.
                _ = merging.arrive(time, landmark);
            }
        }
        merging
    }

    fn add_node(&mut self, symbol: Symbol) -> usize {
        self.clones[symbol.index()].push(self.symbols.len());
        self.symbols.push(symbol);
        self.symbols.len() - 1
    }

    /// A step that no landmark leads to gets a label of its symbol's, until a sweep places it.
    fn labels(&self) -> impl Iterator<Item = usize> {
        self.path.iter().zip(self.walk).map(|(node, step)| {
            let any = self.clones[step.symbol.index()].first().copied();
            node.or(any).unwrap_or(self.symbols.len() + step.symbol.index())
        })
    }

    /// Labels the step at `time`, and those after it as far as settled edges lead.
    fn arrive(&mut self, mut time: usize, mut node: usize) -> Result<(), Contradiction> {
        loop {
            if self.walk[time].symbol != self.symbols[node] {
                return Err(Contradiction([time; 2]));
            }
            if self.path[time].replace(node).is_some() {
                return Ok(());
            }
            time += 1;
            let Some(action) = self.walk.get(time).and_then(|step| step.action) else {
                return Ok(());
            };
            match self.edges.entry((node, action)).or_insert(Edge::Open(Vec::new())) {
                Edge::Settled { to, .. } => node = *to,
                Edge::Open(times) => {
                    times.push(time);
                    let agree = self.walk[times[0]].symbol == self.walk[time].symbol;
                    return if agree { Ok(()) } else { Err(Contradiction([times[0], time])) };
                }
            }
        }
    }

    fn times(&self, pair: Pair) -> &[usize] {
        match self.edges.get(&pair) {
            Some(Edge::Open(times)) => times,
            _ => &[],
        }
    }

    /// The open edges with the most evidence. Settling them adds to the evidence for the rest.
    fn surest(&self, monitor: &Monitor) -> Result<Vec<Pair>> {
        let mut ranked = Vec::new();
        for &pair in self.edges.keys().filter(|&&pair| !self.times(pair).is_empty()) {
            monitor.check()?;
            let samples = self.times(pair).len() as f64;
            let for_new = EVIDENCE_FOR_NEW * samples / (samples + PRIOR_SAMPLES as f64);
            ranked.push((self.decide(pair).guess.map_or(for_new, |guess| guess.0), pair));
        }
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        Ok(ranked.iter().take(ranked.len().div_ceil(BATCH)).map(|&(_, pair)| pair).collect())
    }

    fn decide(&self, pair: Pair) -> Decision {
        let times = self.times(pair);
        let samples = &times[..times.len().min(SAMPLES)];
        let clones = &self.clones[self.walk[times[0]].symbol.index()];
        if let Some(&landmark) = clones.first().filter(|&&node| node < self.landmarks) {
            return Decision { pair, guess: Some((f64::INFINITY, landmark)) };
        }
        let guesses = clones.iter().filter_map(|&node| {
            let foreseen: Option<usize> =
                samples.iter().map(|&time| self.steps_predicted(pair, node, time)).sum();
            Some((foreseen? as f64 / (samples.len() + PRIOR_SAMPLES) as f64, node))
        });
        Decision { pair, guess: guesses.max_by(|a, b| a.0.total_cmp(&b.0)) }
    }

    fn settle(&mut self, decision: Decision) -> Result<(), Contradiction> {
        let times = self.times(decision.pair).to_vec();
        let symbol = self.walk[times[0]].symbol;
        let to = decision.guess.map_or_else(|| self.add_node(symbol), |(_, node)| node);
        self.edges.insert(decision.pair, Edge::Settled { to, decision: self.decisions.len() });
        self.decisions.push(decision);
        times.into_iter().try_for_each(|time| self.arrive(time, to))
    }

    /// The decisions up to the weakest guess on the way to a contradiction, which now gets a new
    /// node. If no guess was on the way, the walk itself is not deterministic.
    fn retracted(mut self, Contradiction(times): Contradiction) -> Option<Vec<Decision>> {
        let landmarks = self.landmarks;
        let way_to = |end: usize| {
            let pairs =
                (1..=end).rev().map_while(|time| self.path[time - 1].zip(self.walk[time].action));
            let mut left_landmark = false;
            pairs.take_while(move |&(node, _)| {
                !std::mem::replace(&mut left_landmark, node < landmarks)
            })
        };
        let guesses =
            times.into_iter().flat_map(way_to).filter_map(|pair| match self.edges[&pair] {
                Edge::Settled { decision, .. } => {
                    Some((self.decisions[decision].guess?.0, decision))
                }
                Edge::Open(_) => None,
            });
        let (_, weakest) =
            guesses.filter(|guess| guess.0.is_finite()).min_by(|a, b| a.0.total_cmp(&b.0))?;
        self.decisions.truncate(weakest + 1);
        self.decisions[weakest].guess = None;
        Some(self.decisions)
    }

    /// Supposes that `pair` leads to `to`, as it did at `start`. Returns how many steps then went
    /// as predicted, unless one went otherwise.
    fn steps_predicted(&self, pair: Pair, to: usize, start: usize) -> Option<usize> {
        let (mut node, supposed) = (to, Edge::Settled { to, decision: 0 });
        let edge =
            |other: Pair| if other == pair { Some(&supposed) } else { self.edges.get(&other) };
        let future = &self.walk[start + 1..self.walk.len().min(start + 1 + HORIZON)];
        for (agreed, step) in future.iter().enumerate() {
            match step.action.and_then(|action| edge((node, action))) {
                Some(&Edge::Settled { to, .. }) if self.symbols[to] == step.symbol => node = to,
                Some(Edge::Settled { .. }) => return None,
                Some(Edge::Open(times)) => {
                    return Some(
                        agreed + self.steps_predicted_by_example(times, &future[agreed..])?,
                    );
                }
                None => return Some(agreed),
            }
        }
        Some(future.len())
    }

    /// Past an open edge, the guides are the visits along it that took the same actions.
    fn steps_predicted_by_example(&self, times: &[usize], future: &[Step]) -> Option<usize> {
        times.iter().take(SAMPLES).try_fold(0, |longest, &time| {
            let pairs = self.walk[time..].iter().zip(future);
            let mut alike = pairs.take_while(|(a, b)| a.action == b.action && a.action.is_some());
            let agreed = alike.try_fold(0, |steps, (a, b)| (a == b).then_some(steps + 1))?;
            Some(longest.max(agreed))
        })
    }
}
