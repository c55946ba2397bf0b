//! Revises an opening against the vectors, and has them train on the hits along it.

use std::sync::Arc;

use plumetrace_base::{geometry::Move, random::stream};
use rand::seq::SliceRandom;

use super::{
    annealing::Annealer,
    first_blank::{FirstBlank, MOVES_PER_HIT_PLAN},
    grid::Grid,
    moves::{Opening, OpeningMove},
    planning::{Terms, first_beliefs, guarded_path},
    sources::Sources,
};
use crate::{bounds::Bounds, racing::Effort, search::SearchProblem};

/// With fewer backups for each move of the opening, the vectors cannot value its hits.
const LEAST_BACKUPS_PER_MOVE: usize = 20;
const LEAST_BACKUPS: usize = 2000;
const MOST_SWEEPS: usize = 40;
const DEPARTURES: f64 = 128.0;
/// The paths that are annealed side by side: the opening's and the vectors' own.
const CANDIDATE_PATHS: usize = 2;
/// The tables of hit costs that the first moves have beyond their share.
const EARLY_TABLES: usize = 48;

pub struct OpeningReviser<'r> {
    pub terms: Terms<'r>,
    pub opening: Arc<Opening>,
}

impl OpeningReviser<'_> {
    /// Readies `bounds` for the iteration after this many.
    pub fn set_waypoints(&self, bounds: &mut Bounds<SearchProblem>, iterations: usize) {
        let mut random = stream(self.terms.seed, "departures", iterations as u64);
        let mut departures = Vec::new();
        let affordable = bounds.free_bytes() / 10 / bounds.budget.sizes.belief;
        for (blank, chance) in self.first_blanks(bounds) {
            let path = self.opening.path_from(blank.first.clone(), usize::MAX);
            let count = chance * DEPARTURES.min(affordable as f64);
            departures.extend(blank.departures(&path, count as usize, &mut random));
        }
        departures.shuffle(&mut random);
        bounds.waypoints = departures;
    }

    /// Replaces each path by the best that comes of it and of the vectors' own.
    pub fn revise(&mut self, bounds: &Bounds<SearchProblem>, effort: Effort) {
        let length = self.opening.moves().len();
        let blanks = self.first_blanks(bounds);
        let has_room = blanks.iter().all(|(blank, _)| blank.most_moves >= length / blanks.len());
        if bounds.backups < LEAST_BACKUPS.max(LEAST_BACKUPS_PER_MOVE * length) || !has_room {
            return;
        }
        let mut moves = Vec::new();
        for (blank, chance) in blanks {
            let path =
                self.best_path(&blank, Effort::new(chance * effort.work, chance * effort.seconds));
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
        let (discount, most_moves) = (self.terms.discount, affordable.min(problem.model.max_time));
        let blank =
            |(first, chance)| (FirstBlank { problem, lower, first, discount, most_moves }, chance);
        first_beliefs(problem.model).map(blank).collect()
    }

    fn best_path(&self, blank: &FirstBlank, effort: Effort) -> Vec<Move> {
        let Terms { seed, stop, discount, .. } = self.terms;
        let planned = self.opening.path_from(blank.first.clone(), blank.most_moves);
        let is_late = || stop() || effort.share_of_time() > 0.3;
        let own = guarded_path(
            self.terms,
            &blank.first,
            |belief| blank.move_of_vectors(belief),
            &is_late,
        );
        let grid = Grid::new(&blank.first, discount, blank.most_moves);
        let sources = &Sources::new(&grid, usize::MAX, &mut stream(seed, "sources", 0));
        let hit_costs = &|path: &[Move]| blank.hit_costs(path);
        let annealer = Annealer { sources, hit_costs, most_sweeps: MOST_SWEEPS, stop };
        let (revised, _) =
            annealer.anneal(vec![planned.clone(), own], effort, &mut stream(seed, "revision", 0));
        // The annealing shares a plan among several hits, so its own costs are not quite these.
        if blank.cost(&revised) < blank.cost(&planned) { revised } else { planned }
    }
}
