//! The state that every solver improves.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{
    backup::Backup,
    lineage::Lineage,
    lower::{Choice, LowerBound},
    memory::Budget,
    upper::UpperBound,
};
use crate::pomdp::problem::{AlphaVector, Problem, Start};

/// The lineage's room, as a multiple of the bound's.
const LINEAGE_ROOM: usize = 3;
const LEAST_MERIT: f32 = 0.01;
/// The share of its merit that a vector keeps for the next iteration.
const FADING: f32 = 0.5;

pub(in crate::pomdp) struct Bounds<'p, P: Problem> {
    pub problem: &'p P,
    pub starts: Vec<Start<P::Belief>>,
    /// Later beliefs that the policy will meet, from which sampled episodes set out too.
    pub waypoints: Vec<P::Belief>,
    pub lower: LowerBound,
    lineage: Lineage,
    pub upper: UpperBound<'p, P>,
    /// The vectors that every policy includes, so that it always has an allowed action.
    pub lasting: Vec<AlphaVector>,
    /// The best vector so far at each start. The lower bound rests on them.
    pub champions: Vec<AlphaVector>,
    /// The least upper bound so far at each start.
    ceilings: Vec<f32>,
    pub backups: usize,
    /// The vectors that the run began with. Which of them go on with which is not stored, so the
    /// policy keeps them all while its lineage has room.
    resumed: Vec<AlphaVector>,
    /// A policy that steers episodes, and whose values are never believed.
    pub adviser: Option<LowerBound>,
    pub budget: Budget,
    /// Whether an iteration has run out of memory.
    pub starved: bool,
}

/// The vectors that a run starts with, beside the problem's own.
pub(in crate::pomdp) enum Inheritance {
    /// Solved for this very problem, so they are lower bounds.
    Proven(Vec<AlphaVector>),
    /// Of any other origin.
    Advice(Vec<AlphaVector>),
}

pub(in crate::pomdp) trait Solver<P: Problem> {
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
        lasting: Vec<AlphaVector>,
        inheritance: Inheritance,
        mut budget: Budget,
    ) -> Self {
        let with = |vectors: &[AlphaVector]| {
            let mut bound = LowerBound::new(problem, &lasting);
            bound.extend(problem, vectors, 1.0);
            bound
        };
        let (resumed, adviser) = match inheritance {
            Inheritance::Proven(vectors) => (vectors, None),
            Inheritance::Advice(vectors) => {
                budget.room = budget.room.saturating_sub(vectors.len() * budget.per_backup(0));
                (Vec::new(), Some(with(&vectors)))
            }
        };
        let lower = with(&resumed);
        let starts = problem.starts();
        let mut bounds = Self {
            problem,
            ceilings: vec![f32::INFINITY; starts.len()],
            starts,
            waypoints: Vec::new(),
            lower,
            lineage: Lineage::default(),
            upper: UpperBound::new(problem),
            lasting,
            champions: Vec::new(),
            backups: 0,
            resumed: Vec::new(),
            adviser,
            budget,
            starved: false,
        };
        bounds.settle(&resumed);
        bounds.resumed = resumed;
        bounds
    }

    /// Takes note of the bounds at the starts. Sketches may overlook a vector, so the champions
    /// and `also` are valued exactly.
    pub fn settle(&mut self, also: &[AlphaVector]) {
        let starts: Vec<&P::Belief> = self.starts.iter().map(|start| &start.belief).collect();
        let choices = self.lower.choose(self.problem, &starts);
        let champion = |(start, choice): (&&P::Belief, Choice)| {
            let value = |vector: &AlphaVector| self.problem.value(start, &vector.values);
            let rivals = self.champions.iter().chain(also);
            let rivals = rivals.filter(|vector| vector.context == self.problem.context(start));
            let chosen = self.lower.vector(choice.id);
            rivals.fold(chosen, |best, v| if value(v) > value(best) { v } else { best }).clone()
        };
        self.champions = starts.iter().zip(choices).map(champion).collect();
        for (ceiling, start) in self.ceilings.iter_mut().zip(starts) {
            *ceiling = ceiling.min(self.upper.value(start));
        }
    }

    /// Takes note of upper bounds from elsewhere, at the starts that have a weight.
    pub fn lower_ceilings(&mut self, bound: impl Fn((&P::Belief, f32)) -> Option<f32>) {
        let weighed = self.ceilings.iter_mut().zip(&self.starts).filter(|one| one.1.weight > 0.0);
        for (ceiling, start) in weighed {
            *ceiling = ceiling.min(bound((&start.belief, *ceiling)).unwrap_or(f32::INFINITY));
        }
    }

    /// The lower and upper bound at each start, times its weight.
    fn shares(&self) -> impl Iterator<Item = [f64; 2]> {
        let share = |((start, champion), &ceiling): ((&Start<_>, &AlphaVector), &f32)| {
            let floor = self.problem.value(&start.belief, &champion.values);
            [floor, ceiling].map(|value| start.weight * f64::from(value))
        };
        self.starts.iter().zip(&self.champions).zip(&self.ceilings).map(share)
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
    pub fn essentials(&self) -> impl Iterator<Item = &AlphaVector> {
        self.champions.iter().chain(&self.lasting)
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
        self.essentials().chain(bound).chain(self.lineage.vectors()).chain(&self.resumed)
    }

    /// The bytes that an iteration may spend on beliefs and new vectors.
    pub fn free_bytes(&self) -> usize {
        let held: FxHashSet<_> = self.vectors().map(|v| Arc::as_ptr(&v.values)).collect();
        let vectors = held.len() * self.budget.sizes.vector + self.lower.sketch_bytes();
        self.budget.room.saturating_sub(vectors + self.upper.bytes())
    }

    pub fn is_full(&self) -> bool {
        self.starved || self.free_bytes() < self.budget.least_free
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
        self.lineage.record(new.vector.clone(), then);
        self.lower.insert(new, weight / 2.0);
    }

    /// Drops the vectors least chosen of late, but keeps room for `least`. The room grows with
    /// the work done.
    pub fn prune(&mut self, least: usize) {
        let most = self.budget.most_vectors;
        let room = 500.0 + 1.5 * (self.backups as f64).powf(2.0 / 3.0);
        let capacity = (room as usize).max(least).max(self.resumed.len()).min(most);
        self.lower.prune(capacity, LEAST_MERIT, FADING);
        let retired = most.min(LINEAGE_ROOM * capacity);
        self.lineage.prune(self.lower.merits(), retired);
        self.resumed.truncate(most + retired - self.lower.len().min(most) - self.lineage.len());
        self.upper.prune();
    }
}
