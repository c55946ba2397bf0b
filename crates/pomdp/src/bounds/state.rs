//! The state that every solver improves.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{
    backup::Backup,
    lower::{Choice, LowerBound},
    memory::Budget,
    retained_plans::RetainedPlans,
    upper::UpperBound,
};
use crate::problem::{AlphaVector, Problem, Start};

/// The room for retained plans, as a multiple of the bound's.
const RETAINED_PLANS_ROOM: usize = 3;
const LEAST_MERIT: f32 = 0.01;
/// The share of its merit that a vector keeps for the next iteration.
const MERIT_DECAY: f32 = 0.5;

pub struct Bounds<'p, P: Problem> {
    pub problem: &'p P,
    pub starts: Vec<Start<P::Belief>>,
    /// Later beliefs that the policy will meet, from which sampled episodes set out too.
    pub waypoints: Vec<P::Belief>,
    pub lower: LowerBound,
    retained_plans: RetainedPlans,
    pub upper: UpperBound<'p, P>,
    /// The vectors that every policy includes, so that it always has an allowed action.
    pub permanent: Vec<AlphaVector>,
    /// The best vector so far at each start. The lower bound rests on them.
    pub best_at_starts: Vec<AlphaVector>,
    /// The least upper bound so far at each start.
    upper_at_starts: Vec<f32>,
    pub backups: usize,
    /// The vectors that the run began with. Which of them go on with which is not stored, so the
    /// policy keeps them all while there is room for retained plans.
    resumed: Vec<AlphaVector>,
    /// A policy that steers episodes, and whose values are never believed.
    pub guide_policy: Option<LowerBound>,
    pub budget: Budget,
    /// Whether an iteration has run out of memory.
    pub out_of_memory: bool,
}

/// The vectors that a run starts with, beside the problem's own.
pub enum WarmStart {
    /// Solved for this very problem, so they are lower bounds.
    LowerBounds(Vec<AlphaVector>),
    /// Of any other origin.
    Guide(Vec<AlphaVector>),
}

pub trait Solver<P: Problem> {
    /// One iteration, cut short once `stop` says so.
    fn iterate(&mut self, bounds: &mut Bounds<P>, stop: &(dyn Fn() -> bool + Sync));

    /// Whether the bound already holds only the vectors that the solver needs.
    fn prunes_itself(&self) -> bool {
        false
    }
}

impl<'p, P: Problem> Bounds<'p, P> {
    pub fn new(
        problem: &'p P,
        permanent: Vec<AlphaVector>,
        warm_start: WarmStart,
        mut budget: Budget,
    ) -> Self {
        let with = |vectors: &[AlphaVector]| {
            let mut bound = LowerBound::new(problem, &permanent);
            bound.extend(problem, vectors, 1.0);
            bound
        };
        let (resumed, guide_policy) = match warm_start {
            WarmStart::LowerBounds(vectors) => (vectors, None),
            WarmStart::Guide(vectors) => {
                budget.room = budget.room.saturating_sub(vectors.len() * budget.per_backup(0));
                (Vec::new(), Some(with(&vectors)))
            }
        };
        let lower = with(&resumed);
        let starts = problem.starts();
        let mut bounds = Self {
            problem,
            upper_at_starts: vec![f32::INFINITY; starts.len()],
            starts,
            waypoints: Vec::new(),
            lower,
            retained_plans: RetainedPlans::default(),
            upper: UpperBound::new(problem),
            permanent,
            best_at_starts: Vec::new(),
            backups: 0,
            resumed: Vec::new(),
            guide_policy,
            budget,
            out_of_memory: false,
        };
        bounds.update_starts(&resumed);
        bounds.resumed = resumed;
        bounds
    }

    /// Takes note of the bounds at the starts. Sketches may overlook a vector, so the best so far
    /// and `also` are valued exactly.
    pub fn update_starts(&mut self, also: &[AlphaVector]) {
        let starts: Vec<&P::Belief> = self.starts.iter().map(|start| &start.belief).collect();
        let choices = self.lower.choose(self.problem, &starts);
        let best_at_start = |(start, choice): (&&P::Belief, Choice)| {
            let value = |vector: &AlphaVector| self.problem.value(start, &vector.values);
            let rivals = self.best_at_starts.iter().chain(also);
            let rivals = rivals.filter(|vector| vector.context == self.problem.context(start));
            let chosen = self.lower.vector(choice.id);
            rivals.fold(chosen, |best, v| if value(v) > value(best) { v } else { best }).clone()
        };
        self.best_at_starts = starts.iter().zip(choices).map(best_at_start).collect();
        for (upper_at_start, start) in self.upper_at_starts.iter_mut().zip(starts) {
            *upper_at_start = upper_at_start.min(self.upper.value(start));
        }
    }

    /// Takes note of upper bounds from elsewhere, at the starts that have a weight.
    pub fn tighten_upper_at_starts(&mut self, bound: impl Fn((&P::Belief, f32)) -> Option<f32>) {
        let weighed =
            self.upper_at_starts.iter_mut().zip(&self.starts).filter(|one| one.1.weight > 0.0);
        for (upper_at_start, start) in weighed {
            *upper_at_start = upper_at_start
                .min(bound((&start.belief, *upper_at_start)).unwrap_or(f32::INFINITY));
        }
    }

    /// The lower and upper bound at each start, times its weight.
    fn shares(&self) -> impl Iterator<Item = [f64; 2]> {
        let share =
            |((start, best_at_start), &upper_at_start): ((&Start<_>, &AlphaVector), &f32)| {
                let floor = self.problem.value(&start.belief, &best_at_start.values);
                [floor, upper_at_start].map(|value| start.weight * f64::from(value))
            };
        self.starts.iter().zip(&self.best_at_starts).zip(&self.upper_at_starts).map(share)
    }

    /// The start that adds most to the gap between the bounds.
    pub fn least_known_start(&self) -> &P::Belief {
        let gaps = self.starts.iter().zip(self.shares().map(|[lower, upper]| upper - lower));
        let widest = gaps.reduce(|a, b| if b.1 > a.1 { b } else { a });
        &widest.expect("there is a start").0.belief
    }

    pub fn lower_bound(&self) -> f64 {
        self.shares().map(|[lower, _]| lower).sum()
    }

    /// Converged bounds may cross by rounding, which is not reported.
    pub fn upper_bound(&self) -> f64 {
        let (lower, upper) =
            (self.lower_bound(), self.shares().map(|[_, upper]| upper).sum::<f64>());
        if lower - upper < 1e-5 * lower.abs() { upper.max(lower) } else { upper }
    }

    /// The vectors that every policy needs: it always has an allowed action, and earns its bound.
    pub fn essential_vectors(&self) -> impl Iterator<Item = &AlphaVector> {
        self.best_at_starts.iter().chain(&self.permanent)
    }

    /// The essential vectors, the rest of the bound, and then the plans that they go on with, the
    /// most followed first.
    pub fn policy(&self) -> Vec<AlphaVector> {
        let mut seen = FxHashSet::default();
        let new = |v: &&AlphaVector| seen.insert((v.context, Arc::as_ptr(&v.values)));
        self.vectors().filter(new).cloned().collect()
    }

    fn vectors(&self) -> impl Iterator<Item = &AlphaVector> {
        let bound = self.lower.merits().map(|(vector, _)| vector);
        self.essential_vectors()
            .chain(bound)
            .chain(self.retained_plans.vectors())
            .chain(&self.resumed)
    }

    /// The bytes that an iteration may spend on beliefs and new vectors.
    pub fn free_bytes(&self) -> usize {
        let held: FxHashSet<_> = self.vectors().map(|v| Arc::as_ptr(&v.values)).collect();
        let vectors = held.len() * self.budget.sizes.vector + self.lower.sketch_bytes();
        self.budget.room.saturating_sub(vectors + self.upper.bytes())
    }

    pub fn is_full(&self) -> bool {
        self.out_of_memory || self.free_bytes() < self.budget.least_free
    }

    /// Adds a backup's vector, and credits those that it relies on, for a belief of this weight.
    pub fn apply(&mut self, backup: Backup, weight: f32) {
        self.backups += 1;
        for (plan, chance) in &backup.followed {
            self.lower.credit(plan.id, weight * chance);
        }
        let Some(new) = backup.improvement else {
            return self.lower.credit(backup.current.id, weight);
        };
        let then =
            backup.followed.iter().map(|(plan, chance)| (self.lower.vector(plan.id), *chance));
        self.retained_plans.record(new.vector.clone(), then);
        self.lower.insert(new, weight / 2.0);
    }

    /// Drops the vectors least chosen of late, but keeps room for `least`. The room grows with
    /// the work done.
    pub fn prune(&mut self, least: usize) {
        let most = self.budget.most_vectors;
        let room = 500.0 + 1.5 * (self.backups as f64).powf(2.0 / 3.0);
        let capacity = (room as usize).max(least).max(self.resumed.len()).min(most);
        self.lower.prune(capacity, LEAST_MERIT, MERIT_DECAY);
        let retired = most.min(RETAINED_PLANS_ROOM * capacity);
        self.retained_plans.prune(self.lower.merits(), retired);
        self.resumed
            .truncate(most + retired - self.lower.len().min(most) - self.retained_plans.len());
        self.upper.prune();
    }
}
