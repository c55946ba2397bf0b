//! Perseus (Spaan and Vlassis, 2005): collect beliefs once, then in each iteration back up random
//! ones until every one has been improved or tried.

use plumetrace_base::random::stream;
use rand::seq::SliceRandom;

use super::sample::{Node, Sampling};
use crate::{
    bounds::{
        Bounds, LowerBound, Solver,
        backup::{back_up, in_batches},
    },
    problem::Problem,
};

pub(super) struct Perseus<Belief> {
    seed: u64,
    wanted_beliefs: usize,
    beliefs: Vec<Belief>,
    iteration: u64,
}

impl<Belief> Perseus<Belief> {
    pub fn new(seed: u64, wanted_beliefs: usize) -> Self {
        Self { seed, wanted_beliefs, beliefs: Vec::new(), iteration: 0 }
    }

    /// Beliefs come from the guides, because a random walk seldom meets a reward.
    fn collect<P: Problem<Belief = Belief>>(
        &mut self,
        bounds: &mut Bounds<P>,
        stop: &(dyn Fn() -> bool + Sync),
    ) {
        // The other half of the memory is for vectors.
        let (free, mut taken) = (bounds.free_bytes(), 0);
        for number in 0.. {
            let (seed, room) = (self.seed, free - taken);
            let sampling = Sampling { episodes: 16, guided_share: 1.0, seed, number, room };
            for Node { belief, .. } in sampling.sample(bounds, stop) {
                taken += bounds.problem.bytes(&belief);
                self.beliefs.push(belief);
                if self.beliefs.len() == self.wanted_beliefs || 2 * taken >= free || stop() {
                    bounds.budget.room = bounds.budget.room.saturating_sub(taken);
                    return;
                }
            }
        }
    }
}

impl<P: Problem> Solver<P> for Perseus<P::Belief> {
    fn prunes_itself(&self) -> bool {
        true
    }

    fn iterate(&mut self, bounds: &mut Bounds<P>, stop: &(dyn Fn() -> bool + Sync)) {
        if self.beliefs.is_empty() {
            self.collect(bounds, stop);
        }
        let (problem, width) = (bounds.problem, bounds.budget.width);
        let values = |bound: &LowerBound, beliefs: &[&P::Belief]| {
            in_batches(beliefs, [48, width], |beliefs| bound.choose(problem, beliefs))
        };
        let beliefs: Vec<&P::Belief> = self.beliefs.iter().collect();
        let mut unimproved: Vec<_> =
            beliefs.iter().copied().zip(values(&bounds.lower, &beliefs)).collect();
        unimproved.shuffle(&mut stream(self.seed, "perseus", self.iteration));

        let mut next = LowerBound::new(problem, &bounds.permanent);
        let mut kept = Vec::new();
        let mut batch_size = 8;
        let affordable = bounds.permanent.len() + bounds.free_bytes() / bounds.budget.per_backup(0);
        while !unimproved.is_empty() {
            if stop() {
                return;
            }
            batch_size = batch_size.min(affordable - next.len());
            if batch_size == 0 {
                // Neither set covers every belief, so the policy is both.
                let found: Vec<_> = next.merits().map(|(vector, _)| vector.clone()).collect();
                drop(next);
                bounds.lower.extend(problem, &found, 1.0);
                bounds.out_of_memory = true;
                return;
            }
            let batch = unimproved.split_off(unimproved.len().saturating_sub(batch_size));
            let batch: Vec<_> = batch.into_iter().map(|(belief, _)| belief).collect();
            for backup in back_up(problem, &bounds.lower, &batch, width) {
                let old = backup.current.id;
                match backup.improvement {
                    Some(vector) => next.insert(vector, 1.0),
                    None if kept.contains(&old) => {}
                    None => {
                        kept.push(old);
                        next.extend(problem, std::slice::from_ref(bounds.lower.vector(old)), 1.0);
                    }
                }
            }
            bounds.backups += batch.len();
            let rest: Vec<_> = unimproved.iter().map(|(belief, _)| *belief).collect();
            let mut now = values(&next, &rest).into_iter();
            unimproved
                .retain(|(_, before)| now.next().is_some_and(|now| now.value <= before.value));
            // Each batch costs a pass over the beliefs that are left, so batches grow.
            batch_size += batch_size / 2;
        }
        bounds.lower = next;
        self.iteration += 1;
    }
}
