//! The guided solver: simulate episodes with a good policy, back their beliefs up in reverse, prune.
//!
//! SARSOP samples by its upper bound, which stays loose in a search, so that most of its backups
//! fall where no good policy goes. Here a heuristic steers at first, and then the policy itself.

use std::collections::BinaryHeap;

use super::{
    sample::{Node, Sampling, cost},
    sarsop::Sarsop,
};
use crate::{
    bounds::{Bounds, Solver, backup::back_up},
    problem::Problem,
};

/// Beliefs backed up against the same bound. It is fixed, so that threads change no result.
const LAYER: usize = 96;

/// Interpolating between this many points of the upper bound costs as much as a backup.
const POINTS_PER_BACKUP: f64 = 100.0;
const MOST_TURNS: f64 = 8.0;

#[derive(Clone, Copy)]
struct GapSnapshot {
    gap: f64,
    backups: usize,
}

impl GapSnapshot {
    fn of<P: Problem>(bounds: &Bounds<P>) -> Self {
        Self { gap: bounds.upper_bound() - bounds.lower_bound(), backups: bounds.backups }
    }
}

/// Small rounds give a fair policy at once; large ones make better use of matrix products.
pub fn episodes(round: usize) -> usize {
    let round = round as f64;
    (4.0 * 1.4f64.powf(round)).min(32.0 + 4.0 * round).min(256.0) as usize
}

pub(super) struct Guided {
    precision: f64,
    seed: u64,
    round: u64,
    /// What an episode of the last round cost in memory.
    episode_bytes: usize,
    /// Tightens the upper bound.
    sarsop: Sarsop,
    /// Whether the gap between the bounds is what the user is waiting for.
    closing_gap: bool,
}

impl Guided {
    pub fn new<P: Problem>(seed: u64, precision: f64, closing_gap: bool) -> Self {
        // Where the gap can close, short turns learn most from each other.
        let paths = if closing_gap && !P::GAP_CAN_CLOSE { Sarsop::PATHS } else { 2 };
        let sarsop = Sarsop::new(seed, precision, paths);
        Self { precision, seed, round: 0, episode_bytes: 1, sarsop, closing_gap }
    }

    /// Runs SARSOP's trials while they narrow the gap faster than the episodes since `before` did.
    fn close_gap<P: Problem>(
        &mut self,
        bounds: &mut Bounds<P>,
        before: GapSnapshot,
        stop: &(dyn Fn() -> bool + Sync),
    ) {
        bounds.update_starts(&[]);
        let start = GapSnapshot::of(bounds);
        let (spent, mut now) = (start.backups - before.backups, start);
        let rate_to_beat = (before.gap - start.gap) / spent.max(1) as f64;
        let mut work = 0.0;
        while now.gap > self.precision && !stop() && !bounds.is_full() {
            let points = bounds.upper.len() as f64;
            // The upper bound costs the square of its points, so a large one must earn its turn.
            if work == 0.0
                && !self.closing_gap
                && points * points > MOST_TURNS * bounds.backups as f64
            {
                return;
            }
            self.sarsop.trial(bounds, stop);
            bounds.update_starts(&[]);
            bounds.upper.prune();
            let last = std::mem::replace(&mut now, GapSnapshot::of(bounds));
            work += (now.backups - last.backups).max(1) as f64 * (1.0 + points / POINTS_PER_BACKUP);
            if (start.gap - now.gap) / work <= rate_to_beat.max(0.0)
                || work > MOST_TURNS * spent as f64
            {
                return;
            }
        }
    }

    fn sampling(&self, room: usize) -> Sampling {
        let round = self.round as f64;
        // Where memory is short, a few whole episodes teach more than many beginnings.
        let affordable = room / 5 * 4 / self.episode_bytes;
        Sampling {
            episodes: episodes(self.round as usize).min(affordable).max(1),
            guided_share: (2.0 / (round + 1.0)).clamp(0.15, 1.0),
            seed: self.seed,
            number: self.round,
            room,
        }
    }
}

impl<P: Problem> Solver<P> for Guided {
    fn iterate(&mut self, bounds: &mut Bounds<P>, stop: &(dyn Fn() -> bool + Sync)) {
        let before = GapSnapshot::of(bounds);
        let sampling = self.sampling(bounds.free_bytes());
        let tree = sampling.sample(bounds, stop);
        self.episode_bytes = cost(bounds, &tree).div_ceil(sampling.episodes);
        back_up_tree(bounds, tree, stop);
        if P::GAP_CAN_CLOSE {
            self.close_gap(bounds, before, stop);
        // The upper bound costs the square of its points, so this keeps it a small part of the work.
        } else if self.closing_gap || bounds.upper.len().pow(2) <= bounds.backups {
            self.sarsop.trial(bounds, stop);
        }
        self.round += 1;
    }
}

/// Backs up each belief after all of its children, the deepest first.
fn back_up_tree<P: Problem>(
    bounds: &mut Bounds<P>,
    tree: Vec<Node<P::Belief>>,
    stop: &(dyn Fn() -> bool + Sync),
) {
    let mut waiting_for = vec![0usize; tree.len()];
    tree.iter().filter_map(|node| node.parent).for_each(|parent| waiting_for[parent] += 1);
    let mut ready: BinaryHeap<usize> = (0..tree.len()).filter(|&i| waiting_for[i] == 0).collect();
    while !ready.is_empty() && !stop() {
        let layer: Vec<&Node<_>> =
            std::iter::from_fn(|| ready.pop()).take(LAYER).map(|i| &tree[i]).collect();
        let beliefs: Vec<_> = layer.iter().map(|node| &node.belief).collect();
        let backups = back_up(bounds.problem, &bounds.lower, &beliefs, bounds.budget.width);
        for (node, backup) in layer.iter().zip(backups) {
            bounds.apply(backup, node.visits as f32);
            if let Some(parent) = node.parent {
                waiting_for[parent] -= 1;
                if waiting_for[parent] == 0 {
                    ready.push(parent);
                }
            }
        }
    }
}
