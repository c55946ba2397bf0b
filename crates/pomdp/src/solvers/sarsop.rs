//! SARSOP (Kurniawati, Hsu and Lee, 2008): sample where the bounds leave room for an optimal
//! policy to go, back up both bounds, prune.
//!
//! Several paths are sampled at once. The first follows the paper; the others draw each
//! observation in proportion to its excess uncertainty, so that they spread out.

use plumetrace_base::random::{Stream, draw, stream};
use rand::seq::IndexedRandom;
use rustc_hash::FxHashMap;

use crate::{
    bounds::{
        Bounds, Solver,
        backup::{Branch, Expansion, conclude, expand, in_batches},
    },
    problem::Problem,
};

const MAX_DEPTH: usize = 2000;
const SHORT_PATH: usize = 32;

pub(super) struct Sarsop {
    seed: u64,
    precision: f64,
    paths: usize,
    trials: u64,
    predictor: Predictor,
}

/// The bounds that a belief must reach for the sampling to have served its purpose at the start.
#[derive(Clone, Copy)]
struct Targets {
    lower: f32,
    upper: f32,
    /// The gap that is good enough at this depth.
    gap: f32,
}

/// Predicts a belief's optimal value from those of similar initial upper bound and entropy.
#[derive(Default)]
struct Predictor {
    /// The sum and count of the upper bounds seen in each bin.
    bins: FxHashMap<[i32; 2], (f32, f32)>,
    value_width: f32,
}

impl Predictor {
    fn bin<P: Problem>(&self, bounds: &Bounds<P>, belief: &P::Belief) -> [i32; 2] {
        let value = bounds.upper.initial(belief) / self.value_width;
        [value.floor() as i32, bounds.problem.entropy(belief) as i32]
    }
}

impl<P: Problem> Solver<P> for Sarsop {
    fn iterate(&mut self, bounds: &mut Bounds<P>, stop: &(dyn Fn() -> bool + Sync)) {
        self.trial(bounds, stop);
    }
}

impl Sarsop {
    pub const PATHS: usize = 16;

    pub fn new(seed: u64, precision: f64, paths: usize) -> Self {
        Self { seed, precision, paths, trials: 0, predictor: Predictor::default() }
    }

    pub fn trial<P: Problem>(&mut self, bounds: &mut Bounds<P>, stop: &(dyn Fn() -> bool + Sync)) {
        if self.trials == 0 {
            let gap = bounds.upper_bound() - bounds.lower_bound();
            self.predictor.value_width = (gap as f32 / 10.0).max(f32::MIN_POSITIVE);
        }
        // Where memory is short, a few long paths teach more than many beginnings.
        let free = bounds.free_bytes();
        let affordable = free / bounds.budget.per_backup(bounds.budget.sizes.belief) / SHORT_PATH;
        let numbers: Vec<usize> = (0..self.paths.min(affordable.max(1))).collect();
        let room = free / numbers.len();
        let sample = |&path: &usize| {
            let mut random = stream(self.seed, "sarsop", self.trials << 32 | path as u64);
            let chances = bounds.starts.iter().map(|start| start.chance);
            match path {
                0 => self.sample(bounds, bounds.least_known_start(), None, room, stop),
                _ => {
                    let start = draw(chances, &mut random).expect("some start has a chance");
                    self.sample(bounds, &bounds.starts[start].belief, Some(random), room, stop)
                }
            }
        };
        let mut paths: Vec<_> =
            in_batches(&numbers, [1, bounds.budget.width], |n| n.iter().map(sample).collect());
        while !stop() {
            let layer: Vec<P::Belief> = paths.iter_mut().filter_map(Vec::pop).collect();
            if layer.is_empty() {
                break;
            }
            self.back_up(bounds, layer);
        }
        self.trials += 1;
    }

    /// The paper's SAMPLEPOINTS, as a loop. The path and its backups take at most `room` bytes.
    fn sample<P: Problem>(
        &self,
        bounds: &Bounds<P>,
        start: &P::Belief,
        mut random: Option<Stream>,
        room: usize,
        stop: &(dyn Fn() -> bool + Sync),
    ) -> Vec<P::Belief> {
        let (problem, discount) = (bounds.problem, bounds.problem.discount() as f32);
        let lower = bounds.lower.choose(problem, &[start])[0].value;
        let gap = ((bounds.upper.value(start) - lower) / 2.0).max(self.precision as f32 / 2.0);
        let mut targets = Targets { lower, upper: lower + gap, gap };
        let mut path = vec![start.clone()];
        let mut spent = bounds.budget.per_backup(bounds.budget.sizes.belief);
        while path.len() < MAX_DEPTH && !stop() {
            let belief = &path[path.len() - 1];
            spent += bounds.budget.per_backup(problem.bytes(belief));
            if spent > room {
                break;
            }
            let expansion = expand(problem, &bounds.lower, &[belief]).remove(0);
            let (lower, upper) = (expansion.current.value, bounds.upper.value(belief));
            let bin = self.predictor.bins.get(&self.predictor.bin(bounds, belief));
            let predicted = bin.map_or(upper, |(sum, count)| (sum / count).min(upper));
            let on_target =
                predicted <= targets.lower && upper <= targets.upper.max(lower + targets.gap);
            if on_target || upper - lower <= targets.gap / 2.0 {
                break;
            }

            let best_lower = expansion.best().value;
            let hopes = expansion.branches.into_iter().map(|b| (bounds.upper.of_branch(&b), b));
            let ((uppers, hope), mut branch) =
                hopes.max_by(|a, b| a.0.1.total_cmp(&b.0.1)).expect("some action is allowed");
            let gap = targets.gap / discount;
            let Some(outcome) = most_uncertain(&branch, &uppers, gap, random.as_mut()) else {
                break;
            };
            let (next, plan) = branch.outcomes.swap_remove(outcome);
            // What this one outcome would have to give, for the branch to meet the targets.
            let needed = |target: f32, now: f32| (target - now) / (discount * next.chance);
            targets = Targets {
                lower: plan.value + needed(targets.lower.max(best_lower), branch.value),
                upper: uppers[outcome] + needed(targets.upper.max(best_lower + targets.gap), hope),
                gap,
            };
            path.push(next.belief);
        }
        path
    }

    fn back_up<P: Problem>(&mut self, bounds: &mut Bounds<P>, layer: Vec<P::Belief>) {
        let (problem, lower, upper) = (bounds.problem, &bounds.lower, &bounds.upper);
        let results = in_batches(&layer, [8, bounds.budget.width], |beliefs| {
            let expansions = expand(problem, lower, &beliefs.iter().collect::<Vec<_>>());
            let both = |(belief, expansion): (_, Expansion<_>)| {
                (
                    conclude(problem, lower, belief, &expansion),
                    upper.backed_up(belief, &expansion.branches),
                )
            };
            beliefs.iter().zip(expansions).map(both).collect()
        });
        for (belief, (backup, value)) in layer.into_iter().zip(results) {
            let bin = self.predictor.bin(bounds, &belief);
            let (sum, count) = self.predictor.bins.entry(bin).or_default();
            (*sum, *count) = (*sum + value, *count + 1.0);
            bounds.apply(backup, 1.0);
            bounds.upper.insert(belief, value);
        }
    }
}

/// The outcome whose gap most exceeds half of `gap`, weighed by its chance, or one drawn likewise.
fn most_uncertain<P: Problem>(
    branch: &Branch<P>,
    uppers: &[f32],
    gap: f32,
    random: Option<&mut Stream>,
) -> Option<usize> {
    let excesses = branch
        .outcomes
        .iter()
        .zip(uppers)
        .map(|((next, plan), upper)| f64::from(next.chance * (upper - plan.value - gap / 2.0)));
    let excesses: Vec<_> = excesses.enumerate().filter(|&(_, excess)| excess > 0.0).collect();
    let largest = excesses.iter().max_by(|a, b| a.1.total_cmp(&b.1))?.0;
    let drawn =
        random.and_then(|random| excesses.choose_weighted(random, |&(_, excess)| excess).ok());
    Some(drawn.map_or(largest, |&(outcome, _)| outcome))
}
