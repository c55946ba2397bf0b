//! When an opening is planned in the course of a solve, and from which paths.

use std::{sync::Arc, time::Instant};

use plumetrace_base::{geometry::Move, random::stream};
use plumetrace_search::model::Belief;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::{
    annealing::{MOVES_PER_HIT_PLAN, anneal},
    first_blank::FirstBlank,
    moves::{Opening, OpeningMove},
};
use crate::{bounds::Bounds, problem::Problem, search::SearchProblem, solvers::Run};

/// With fewer backups, the vectors cannot value a hit.
const LEAST_BACKUPS: usize = 2000;
/// The annealing's passes over a belief, for each backup made. A backup costs up to a thousand.
const PASSES_PER_BACKUP: f64 = 200.0;
/// The most of a timed run that one revision takes.
const TIME_SHARE: f64 = 0.06;
/// The share of the run after which there is a draft, whose hits the vectors then train on.
const SHARE_BEFORE_DRAFT: f64 = 0.5;
const DEPARTURES: f64 = 128.0;
/// A rarer first observation gets no opening.
const LEAST_CHANCE: f64 = 0.01;
/// The paths that are annealed side by side.
const CANDIDATE_PATHS: usize = 3;
/// The tables of hit costs that the first moves have beyond their share.
const EARLY_TABLES: usize = 48;

pub struct OpeningPlanner<'r> {
    run: &'r Run<'r>,
    discount: f64,
    pub opening: Arc<Opening>,
    is_drafted: bool,
}

impl<'r> OpeningPlanner<'r> {
    /// It goes on from `opening`, which may be empty.
    pub fn new(run: &'r Run, discount: f64, opening: Arc<Opening>) -> Self {
        Self { run, discount, opening, is_drafted: false }
    }

    /// Readies `bounds` for the iteration after this many.
    pub fn prepare(&mut self, bounds: &mut Bounds<SearchProblem>, iterations: usize) {
        let is_due = self.run.share_done_evenly(iterations) >= SHARE_BEFORE_DRAFT;
        if is_due && !self.is_drafted && bounds.backups >= LEAST_BACKUPS {
            self.is_drafted = true;
            self.revise(bounds);
        }
        if self.opening.moves().is_empty() {
            return;
        }
        let mut random = stream(self.run.params.seed, "departures", iterations as u64);
        let mut departures = Vec::new();
        for (blank, chance) in self.first_blanks(bounds) {
            if let Some(path) = self.path_in(&blank) {
                departures.extend(blank.departures(
                    &path,
                    (chance * DEPARTURES) as usize,
                    &mut random,
                ));
            }
        }
        departures.shuffle(&mut random);
        bounds.waypoints = departures;
    }

    /// Replaces each path by the best that comes of it and of the policy's own.
    pub fn revise(&mut self, bounds: &Bounds<SearchProblem>) {
        if bounds.backups < LEAST_BACKUPS {
            return;
        }
        let mut moves = Vec::new();
        for (blank, chance) in self.first_blanks(bounds) {
            let passes = chance * PASSES_PER_BACKUP * bounds.backups as f64;
            let path =
                self.best_path(&blank, passes, chance * TIME_SHARE * self.run.params.seconds);
            moves.extend(
                blank.stages(&path).map(|stage| OpeningMove::new(&stage.belief, stage.step)),
            );
        }
        self.opening = Arc::new(Opening::new(moves));
    }

    /// The blank after each first observation, with its chance.
    fn first_blanks<'a, 'm>(
        &self,
        bounds: &'a Bounds<SearchProblem<'m>>,
    ) -> Vec<(FirstBlank<'a, 'm>, f64)> {
        let (problem, lower, sizes) = (bounds.problem, &bounds.lower, bounds.budget.sizes);
        let room =
            (bounds.free_bytes() / CANDIDATE_PATHS).saturating_sub(EARLY_TABLES * sizes.vector);
        let affordable = room / (sizes.belief + sizes.vector / MOVES_PER_HIT_PLAN);
        let most_moves = affordable.min(bounds.backups).max(self.opening.moves().len());
        let blank = |(level, &chance): (usize, &f64)| {
            let first = Belief::first(problem.model, level);
            (FirstBlank { problem, lower, first, discount: self.discount, most_moves }, chance)
        };
        let levels = problem.model.first_levels.iter().enumerate();
        levels.filter(|(_, chance)| **chance >= LEAST_CHANCE).map(blank).collect()
    }

    fn path_in(&self, blank: &FirstBlank) -> Option<Vec<Move>> {
        blank.path_of(|belief| self.opening.step(belief))
    }

    /// It is empty if no policy finishes the blank in the moves that there is room for.
    fn best_path(&self, blank: &FirstBlank, passes: f64, seconds: f64) -> Vec<Move> {
        let (began, problem, seed) = (Instant::now(), blank.problem, self.run.params.seed);
        let interrupted = || self.run.stop.should_stop();
        let mut paths = Vec::from_iter(self.path_in(blank));
        if paths.is_empty() {
            let guided = |guide| {
                blank.guarded_path(|belief| problem.guided_move(guide, belief), &interrupted)
            };
            paths.extend((0..problem.guides()).filter_map(guided));
        }
        if !paths.is_empty() {
            paths.extend(blank.guarded_path(|belief| blank.move_of_vectors(belief), &interrupted));
        }
        // Paths that wait for a thread need their share of the time too.
        let turns = paths.len().div_ceil(rayon::current_num_threads());
        let seconds = (seconds - began.elapsed().as_secs_f64()) / turns as f64;
        let improve = |(number, path): (usize, Vec<Move>)| {
            let began = Instant::now();
            let progress = |made: usize| match seconds > 0.0 && !interrupted() {
                true => (made as f64 / passes).max(began.elapsed().as_secs_f64() / seconds),
                false => 1.0,
            };
            let mut random = stream(seed, "opening", number as u64);
            [anneal(blank, path.clone(), &mut random, progress), path]
                .map(|path| (blank.cost(&path), path))
        };
        let with_costs: Vec<_> = paths.into_par_iter().enumerate().flat_map_iter(improve).collect();
        let best = with_costs.into_iter().min_by(|a, b| a.0.total_cmp(&b.0));
        best.map(|(_, path)| path).unwrap_or_default()
    }
}
