//! Keeping a map up with a growing walk.

use anyhow::Result;
use plumetrace_base::{monitor::Monitor, random::Stream};

use super::{map::Map, resample::Choice};
use crate::walk::Step;

/// A step may change the labels of this many before it.
const RELABEL_WINDOW: usize = 8;
const SWEEPS_IN_ROUND: usize = 2;
/// The nats that a split may lose on trial. It often pays only once a sweep has sorted the visits
/// or its neighbours have split too, and merging undoes the rest.
const SPLIT_SLACK: f64 = 100.0;

impl Map {
    /// Labels the next step of `walk`, and revises the last few if it casts doubt on them. Says
    /// whether it was the usual outcome of its action, if that had been tried.
    pub fn follow(&mut self, walk: &[Step], random: &mut Stream) -> Option<bool> {
        let time = self.path.len();
        let symbol = walk[time].symbol;
        let expected = walk[time].action.and_then(|action| {
            let outcomes = self.tally.row(self.path[time - 1], action).outcomes.iter();
            let alike = outcomes.filter(|outcome| self.tally.nodes[outcome.to].symbol == symbol);
            alike.max_by_key(|outcome| outcome.count).map(|outcome| outcome.to)
        });
        let usual = walk[time]
            .action
            .and_then(|action| self.tally.row(self.path[time - 1], action).usual());
        let foreseen = usual.map(|usual| Some(usual.to) == expected);
        let node = expected.or(self.tally.clones(symbol).first().copied());
        let node = node.unwrap_or_else(|| self.tally.spare(symbol));
        self.push(walk, node);
        if self.tally.sizes.clones == 1 || (expected.is_some() && !self.is_doubtful(walk, time)) {
            return foreseen;
        }
        for length in [1, 2, RELABEL_WINDOW / 2, RELABEL_WINDOW] {
            self.relabel(
                walk,
                (time + 1).saturating_sub(length)..time + 1,
                Choice::Likeliest,
                random,
            );
        }
        if time > 0 && self.is_doubtful(walk, time) {
            self.merge_with_clones(self.path[time - 1]);
        }
        foreseen
    }

    /// One round of all three moves.
    pub fn revise(
        &mut self,
        walk: &[Step],
        choice: Choice,
        random: &mut Stream,
        monitor: &Monitor,
    ) -> Result<()> {
        let slack = if choice == Choice::Sampled { SPLIT_SLACK } else { 0.0 };
        self.split_all(walk, slack, random);
        for _ in 0..SWEEPS_IN_ROUND {
            self.refit_prior();
            self.sweep(walk, choice, random, monitor)?;
        }
        self.merge_all();
        Ok(())
    }
}
