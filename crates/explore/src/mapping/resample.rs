//! Labelling a stretch of the walk afresh, in the light of all the rest.
//!
//! The stretch is taken out of the counts. A forward pass then carries a belief over the clones
//! of each symbol and one new node, and a backward pass draws a path from it. That ignores what
//! the stretch says about itself, so a Metropolis–Hastings test has the last word.

use std::ops::Range;

use anyhow::Result;
use plumetrace_base::{
    monitor::Monitor,
    random::{Stream, draw_chance},
};
use rand::RngExt;

use super::{map::Map, tally::Transition};
use crate::walk::Step;

/// Stands for a node that is yet to be made.
const NEW: usize = usize::MAX;
/// The lengths of stretches, as logarithms. Short ones are often accepted, and only long ones can
/// mend a run of steps that are wrong together.
const LN_LENGTHS: Range<f64> = 1.0..5.0;
/// An edge that its action has taken this often, and nearly always, is not worth doubting.
const SETTLED_COUNT: u32 = 4;
const SETTLED_SHARE: f64 = 0.9;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    /// A draw from the posterior, which can leave a local optimum.
    Sampled,
    Likeliest,
}

impl Map {
    /// Relabels every stretch that has a doubtful step.
    pub fn sweep(
        &mut self,
        walk: &[Step],
        choice: Choice,
        random: &mut Stream,
        monitor: &Monitor,
    ) -> Result<()> {
        let mut start = 0;
        while start < self.path.len() {
            let end = self.path.len().min(start + random.random_range(LN_LENGTHS).exp() as usize);
            if (start..=end).any(|time| self.is_doubtful(walk, time)) {
                self.relabel(walk, start..end, choice, random);
                monitor.check()?;
            }
            start = end;
        }
        Ok(())
    }

    pub fn is_doubtful(&self, walk: &[Step], time: usize) -> bool {
        self.transition(walk, time).is_some_and(|Transition { from, action, to }| {
            let row = self.tally.row(from, action);
            let count = row.count(to);
            count < SETTLED_COUNT || f64::from(count) < SETTLED_SHARE * f64::from(row.tries)
        })
    }

    pub fn relabel(
        &mut self,
        walk: &[Step],
        times: Range<usize>,
        choice: Choice,
        random: &mut Stream,
    ) {
        self.uncount(walk, times.clone());
        let present = self.path[times.clone()].to_vec();
        let mut proposed = self.propose(walk, times.clone(), choice, random);
        let is_new = |node: usize| self.tally.nodes[node].visits == 0;
        let as_proposed = present.iter().map(|&node| if is_new(node) { NEW } else { node });
        if as_proposed.clone().ne(proposed.iter().copied()) {
            let threshold = match choice {
                Choice::Likeliest => 0.0,
                Choice::Sampled => {
                    let back: Vec<usize> = as_proposed.collect();
                    let [forth, back] =
                        [&proposed, &back].map(|nodes| self.ln_chance_of(walk, times.start, nodes));
                    random.random::<f64>().ln() + forth - back
                }
            };
            let to_beat = self.count_and_score(walk, times.start, &mut present.clone());
            self.uncount(walk, times.clone());
            if self.count_and_score(walk, times.start, &mut proposed) > to_beat + threshold {
                return;
            }
            self.uncount(walk, times.clone());
            self.path[times.clone()].copy_from_slice(&present);
        }
        present.iter().for_each(|&node| self.visit(node));
        for time in times.start..=times.end {
            self.transition(walk, time).inspect(|&transition| self.tally.add(transition, 1));
        }
    }

    /// Takes the visits at `times`, and the transitions that touch them, out of the counts.
    fn uncount(&mut self, walk: &[Step], times: Range<usize>) {
        for time in times.start..=times.end {
            self.transition(walk, time).inspect(|&transition| self.tally.remove(transition, 1));
        }
        for &node in &self.path[times] {
            self.tally.set_visits(node, self.tally.nodes[node].visits - 1);
        }
    }

    /// Counts `nodes` as the path from `start` on, and returns what they add to the log probability.
    fn count_and_score(&mut self, walk: &[Step], start: usize, nodes: &mut [usize]) -> f64 {
        let mut gain = 0.0;
        for (time, node) in (start..).zip(nodes.iter_mut()) {
            if *node == NEW {
                *node = self.tally.spare(walk[time].symbol);
            }
            if self.tally.nodes[*node].visits == 0 {
                let allowed = self.tally.has_room_for(walk[time].symbol);
                gain += if allowed { self.prior.ln_node() } else { f64::NEG_INFINITY };
            }
            self.visit(*node);
            self.path[time] = *node;
        }
        for time in start..=start + nodes.len() {
            gain += self.transition(walk, time).map_or(0.0, |transition| self.add(transition, 1));
        }
        gain
    }

    /// The chance that `step` leads from one node to another, either of which may be `NEW`.
    fn chance(&self, from: usize, step: Step, to: usize) -> f64 {
        let Self { tally, prior, .. } = self;
        let action = step.action.filter(|_| from != NEW);
        let Some(row) = action.map(|action| tally.row(from, action)) else {
            return if to == NEW { prior.new } else { prior.known };
        };
        let edge = if to == NEW { prior.new } else { prior.edge(tally, from, to) };
        (f64::from(row.count(to)) + prior.concentration * edge)
            / (f64::from(row.tries) + prior.concentration)
    }

    fn ln_chance_of(&self, walk: &[Step], start: usize, nodes: &[usize]) -> f64 {
        let mut from = self.node_before(start);
        let onward = nodes.iter().chain(self.path.get(start + nodes.len()));
        let chances = onward
            .zip(&walk[start..])
            .map(|(&to, &step)| self.chance(std::mem::replace(&mut from, to), step, to));
        chances.map(f64::ln).sum()
    }

    fn node_before(&self, time: usize) -> usize {
        time.checked_sub(1).map_or(NEW, |before| self.path[before])
    }

    fn propose(
        &mut self,
        walk: &[Step],
        times: Range<usize>,
        choice: Choice,
        random: &mut Stream,
    ) -> Vec<usize> {
        // For each step, a weight for each clone of its symbol and then one for a new node.
        let mut beliefs = std::mem::take(&mut self.beliefs);
        let candidates = |time: usize| self.tally.clones(walk[time].symbol);
        beliefs.clear();
        let (first, origin) = (walk[times.start], self.node_before(times.start));
        let nodes = candidates(times.start).iter().chain(&[NEW]);
        beliefs.extend(nodes.map(|&to| self.chance(origin, first, to)));
        for (time, &step) in times.clone().zip(&walk[times.clone()]).skip(1) {
            let (known, before) = (beliefs.len(), candidates(time - 1));
            beliefs.resize(known + candidates(time).len() + 1, 0.0);
            let (earlier, belief) = beliefs.split_at_mut(known);
            let earlier = &earlier[known - before.len() - 1..];
            match choice {
                Choice::Sampled => self.advance(before, earlier, step, belief, |a, b| a + b),
                Choice::Likeliest => self.advance(before, earlier, step, belief, f64::max),
            }
        }
        let mut nodes = vec![NEW; times.len()];
        let mut next = self.path.get(times.end).copied();
        for time in times.clone().rev() {
            let (clones, symbol) = (candidates(time), walk[time].symbol);
            let start = beliefs.len() - clones.len() - 1;
            let belief = &mut beliefs[start..];
            if !self.tally.has_room_for(symbol) {
                belief[clones.len()] = 0.0;
            }
            if let Some(to) = next {
                for (weight, &from) in belief.iter_mut().zip(clones.iter().chain(&[NEW])) {
                    *weight *= self.chance(from, walk[time + 1], to);
                }
            }
            let node = clones.get(choice.among(belief, random)).copied().unwrap_or(NEW);
            (nodes[time - times.start], next) = (node, Some(node));
            beliefs.truncate(start);
        }
        self.beliefs = beliefs;
        nodes
    }

    /// One step of the forward pass, in time proportional to the edges.
    fn advance(
        &self,
        nodes: &[usize],
        weights: &[f64],
        step: Step,
        belief: &mut [f64],
        combine: impl Fn(f64, f64) -> f64,
    ) {
        let Self { tally, prior, .. } = self;
        let may_be_new = nodes.len() < tally.sizes.clones;
        let scale = 1.0 / weights.iter().sum::<f64>();
        let mut anywhere = if may_be_new { weights[nodes.len()] * scale } else { 0.0 };
        let mut reach = |to: usize, weight: f64| {
            let node = &tally.nodes[to];
            if node.symbol == step.symbol && node.visits > 0 {
                belief[node.clone] = combine(belief[node.clone], weight);
            }
        };
        for (&from, &weight) in nodes.iter().zip(weights) {
            let weight = weight * scale;
            let Some(row) = step.action.map(|action| tally.row(from, action)) else {
                anywhere = combine(anywhere, weight);
                continue;
            };
            let each = weight / (f64::from(row.tries) + prior.concentration);
            let further = each * prior.concentration;
            anywhere = combine(anywhere, further);
            row.outcomes.iter().for_each(|seen| reach(seen.to, each * f64::from(seen.count)));
            reach(from, further * prior.stay);
            tally.nodes[from].unreturned.iter().for_each(|&to| reach(to, further * prior.back));
        }
        if let [clones @ .., new] = belief {
            clones.iter_mut().for_each(|weight| *weight = combine(*weight, anywhere * prior.known));
            *new = anywhere * prior.new;
        }
    }
}

impl Choice {
    fn among(self, weights: &[f64], random: &mut Stream) -> usize {
        let places = weights.iter().copied().enumerate();
        match self {
            Self::Likeliest => places.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |best| best.0),
            Self::Sampled => {
                let scale = weights.iter().sum::<f64>().recip();
                draw_chance(weights.iter().map(|weight| weight * scale), random).unwrap_or(0)
            }
        }
    }
}
