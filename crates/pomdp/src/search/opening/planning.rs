//! Plans an opening without vectors, from the paths that the heuristics take.
//!
//! A large arena is planned from coarse cells down. Annealing changes a few moves at a time, so only
//! on coarse cells can it change the shape of a long path.

use plumetrace_base::{geometry::Move, random::stream};
use plumetrace_search::{
    model::{Belief, Model},
    policies::{BeliefPolicy, LoopGuard, Tuned},
};
use rayon::prelude::*;

use super::{
    annealing::{Annealer, most_sources},
    grid::{Grid, Scale},
    moves::{Opening, OpeningMove},
    sources::{NEGLIGIBLE, Sources},
};
use crate::racing::{Effort, HitCost, decision_work};

/// A rarer first observation gets no opening.
const LEAST_CHANCE: f64 = 0.01;
/// Cells are made coarser while there are more than this.
const COARSEST_CELLS: usize = 400;
const GUIDES: [Tuned; 3] = [Tuned::SpaceAware, Tuned::Blend(0.1), Tuned::Blend(0.0)];
const MOST_SWEEPS: usize = 150;
const FEWEST_SOURCES: usize = 8192;
/// Each source costs this much work for each move of a path, over the sweeps that it needs.
const WORK_PER_SOURCE_AND_MOVE: f64 = 40.0;
/// Annealing leaves the time to store the path, at a decision's work for each move.
const SECONDS_PER_WORK: f64 = 1.5e-9;

/// What every path of an opening is planned under.
#[derive(Clone, Copy)]
pub struct Terms<'a> {
    pub model: &'a Model,
    pub discount: f64,
    pub seed: u64,
    pub stop: &'a (dyn Fn() -> bool + Sync),
}

impl Terms<'_> {
    /// Hits alone end most paths within this many moves.
    fn longest_path(&self) -> usize {
        (2.0 / (1.0 - self.discount)) as usize
    }
}

/// The belief after each first observation that gets a path, with its chance.
pub(super) fn first_beliefs(model: &Model) -> impl Iterator<Item = (Belief<'_>, f64)> {
    let levels = model.first_levels.iter().enumerate();
    let likely = levels.filter(|(_, chance)| **chance >= LEAST_CHANCE);
    likely.map(move |(level, &chance)| (Belief::first(model, level), chance))
}

/// It takes at most `bytes`, and goes on from `earlier` where that is better.
pub fn plan_opening(
    terms: Terms,
    cost: HitCost,
    earlier: &Opening,
    (effort, bytes): (Effort, usize),
) -> Opening {
    let (model, mut moves, mut chance_left) = (terms.model, Vec::new(), 1.0);
    for (mut belief, chance) in first_beliefs(model) {
        let effort = Effort::new(
            chance * effort.work,
            (chance / chance_left).min(1.0) * effort.seconds_left(),
        );
        chance_left -= chance;
        let storing = SECONDS_PER_WORK * decision_work(model) * model.max_time as f64;
        let annealing =
            Effort { seconds: (effort.seconds - storing).max(effort.seconds / 2.0), ..effort };
        let earlier = earlier.path_from(belief.clone(), model.max_time);
        for step in plan_path(terms, &belief, cost, earlier, (annealing, bytes)) {
            if (terms.stop)() || effort.share_of_time() > 1.1 {
                break;
            }
            moves.push(OpeningMove::new(&belief, step));
            belief.update(step, 0);
        }
    }
    Opening::new(moves)
}

fn plan_path(
    terms: Terms,
    first: &Belief,
    cost: HitCost,
    earlier: Vec<Move>,
    (mut effort, bytes): (Effort, usize),
) -> Vec<Move> {
    let Terms { model, discount, seed, stop } = terms;
    let affordable = |effort: Effort, moves: usize| {
        let by_work = effort.work_left() / WORK_PER_SOURCE_AND_MOVE / moves.max(1) as f64;
        (by_work as usize).max(FEWEST_SOURCES).min(most_sources(bytes, moves))
    };
    let mut scales = vec![Scale::new(first, Grid::new(first, discount, model.max_time), cost)];
    let mut paths = vec![Vec::new()];
    if first.mass().cells().len() <= affordable(effort, model.max_time.min(terms.longest_path())) {
        let is_late = || stop() || effort.share_of_time() > 0.3;
        paths = GUIDES
            .par_iter()
            .map(|guide| guarded_path(terms, first, |belief| guide.moves(&[belief])[0], &is_late))
            .collect();
    } else {
        while let Some(last) = scales.last().filter(|last| last.grid.prior.len() > COARSEST_CELLS) {
            scales.push(last.coarser());
        }
    }
    let mut random = stream(seed, "opening", first.last_hits() as u64);
    while let Some(Scale { grid, hit_costs, .. }) = scales.pop() {
        let is_finest = scales.is_empty();
        let share = effort.part(if is_finest { 1.0 } else { 0.6 });
        let sources = &Sources::new(&grid, affordable(share, paths[0].len()), &mut random);
        paths.extend((is_finest && !earlier.is_empty()).then(|| earlier.clone()));
        let hit_costs = &|path: &[Move]| vec![hit_costs.clone(); path.len()];
        let annealer = Annealer { sources, hit_costs, most_sweeps: MOST_SWEEPS, stop };
        let (path, work) = annealer.anneal(paths, share, &mut random);
        effort.work = (effort.work - work).max(0.0);
        paths = vec![
            path.into_iter().flat_map(|step| vec![step; if is_finest { 1 } else { 2 }]).collect(),
        ];
    }
    paths.swap_remove(0)
}

/// The moves of a policy with the loop guard while no hit comes, as far as they matter.
pub(super) fn guarded_path<'m>(
    terms: Terms,
    first: &Belief<'m>,
    policy: impl Fn(&Belief<'m>) -> Move,
    stop: &dyn Fn() -> bool,
) -> Vec<Move> {
    let (mut belief, mut guard, mut weight) = (first.clone(), LoopGuard::default(), 1.0);
    let next = || {
        let step = (weight > NEGLIGIBLE && !stop())
            .then(|| guard.escape(&belief).unwrap_or_else(|| policy(&belief)))?;
        weight *= terms.discount as f32 * belief.update(step, 0);
        Some(step)
    };
    std::iter::from_fn(next).take(terms.model.max_time).collect()
}
