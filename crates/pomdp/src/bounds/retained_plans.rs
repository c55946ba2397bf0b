//! The plans that the lower bound's vectors go on with, kept after they are pruned from it.
//!
//! A vector's value is a promise that later vectors keep. Without them a policy falls short of its
//! bound and loops, above all in long runs without a hit. Here they cost memory, but no time.

use std::sync::{Arc, Weak};

use rustc_hash::FxHashMap;

use crate::problem::AlphaVector;

#[derive(Default)]
pub(super) struct RetainedPlans {
    /// Oldest first, so a plan's continuations come before it.
    plans: Vec<Plan>,
}

struct Plan {
    vector: AlphaVector,
    then: Vec<(Weak<Vec<f32>>, f32)>,
    /// How much of the bound's merit leads here, as of the last pruning.
    usage: f32,
}

impl RetainedPlans {
    /// `then` holds the vectors that `vector` was composed of, each with its chance.
    pub fn record<'v>(
        &mut self,
        vector: AlphaVector,
        then: impl Iterator<Item = (&'v AlphaVector, f32)>,
    ) {
        let then = then.map(|(next, chance)| (Arc::downgrade(&next.values), chance)).collect();
        self.plans.push(Plan { vector, then, usage: 0.0 });
    }

    /// Keeps the `capacity` plans that are followed most by episodes that set out on `roots`.
    pub fn prune<'v>(
        &mut self,
        roots: impl Iterator<Item = (&'v AlphaVector, f32)>,
        capacity: usize,
    ) {
        let mut usage: FxHashMap<_, f32> =
            roots.map(|(root, merit)| (Arc::as_ptr(&root.values), merit)).collect();
        for plan in self.plans.iter_mut().rev() {
            plan.usage = usage.remove(&Arc::as_ptr(&plan.vector.values)).unwrap_or_default();
            for (next, chance) in &plan.then {
                *usage.entry(next.as_ptr()).or_default() += plan.usage * chance;
            }
        }
        let ranked = self.by_usage();
        let least = ranked.get(capacity).map_or(0.0, |plan| plan.usage);
        // Plans tied at the cutoff share the places that are left, the oldest first.
        let above = ranked.partition_point(|plan| plan.usage > least);
        let mut places = 0..if least > 0.0 { capacity - above } else { 0 };
        self.plans
            .retain(|plan| plan.usage > least || plan.usage == least && places.next().is_some());
    }

    pub fn len(&self) -> usize {
        self.plans.len()
    }

    /// The most followed first.
    pub fn vectors(&self) -> impl Iterator<Item = &AlphaVector> {
        self.by_usage().into_iter().map(|plan| &plan.vector)
    }

    fn by_usage(&self) -> Vec<&Plan> {
        let mut plans: Vec<&Plan> = self.plans.iter().collect();
        plans.sort_by(|a, b| b.usage.total_cmp(&a.usage));
        plans
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_likeliest_continuations_of_the_roots_are_kept() {
        let vectors: Vec<_> = (0..5)
            .map(|action| AlphaVector { context: 0, action, values: Arc::new(vec![0.0]) })
            .collect();
        // 4 goes on with 3 or 1, and 3 with 0. Nothing leads to 2.
        let links: [&[(usize, f32)]; 5] =
            [&[], &[], &[(1, 1.0)], &[(0, 0.5)], &[(3, 0.8), (1, 0.2)]];
        let mut retained_plans = RetainedPlans::default();
        for (vector, links) in vectors.iter().zip(links) {
            retained_plans
                .record(vector.clone(), links.iter().map(|&(to, chance)| (&vectors[to], chance)));
        }
        for (capacity, expected) in [(9, &[4, 3, 0, 1][..]), (3, &[4, 3, 0])] {
            retained_plans.prune([(&vectors[4], 1.0)].into_iter(), capacity);
            assert_eq!(
                retained_plans.vectors().map(|kept| kept.action).collect::<Vec<_>>(),
                expected
            );
        }
    }

    #[test]
    fn tied_plans_fill_the_capacity() {
        let vectors: Vec<_> = (0..5)
            .map(|action| AlphaVector { context: 0, action, values: Arc::new(vec![0.0]) })
            .collect();
        let mut retained_plans = RetainedPlans::default();
        vectors.iter().for_each(|vector| retained_plans.record(vector.clone(), std::iter::empty()));
        retained_plans.prune(vectors.iter().zip([1.0, 1.0, 1.0, 2.0, 1.0]), 3);
        assert_eq!(retained_plans.vectors().map(|kept| kept.action).collect::<Vec<_>>(), [3, 0, 1]);
    }
}
