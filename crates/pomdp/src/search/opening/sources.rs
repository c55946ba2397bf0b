//! The sources that a path is planned for: all that matter, or a weighted sample of them.

use std::iter::repeat_n;

use plumetrace_base::{
    geometry::{Cell, Move},
    random::Stream,
};
use plumetrace_search::model::Searcher;
use rand::RngExt;

use super::{
    grid::Grid,
    kernels::{RUN, Runs, Values, Windows},
};

/// A run with less chance is left out.
const NEGLIGIBLE_RUN: f32 = 1e-9;
/// A path ends where less than this weight of searches is still on it.
pub(super) const NEGLIGIBLE: f32 = 1e-4;
/// A sample can steer a path only while the unsampled sources have this share of what is left.
/// Later the path would seek out the sampled ones.
const LEAST_CERTAIN_SHARE: f32 = 0.4;

pub(super) struct Sources<'g> {
    pub grid: &'g Grid<'g>,
    runs: Runs,
    pub prior: Values,
    /// 1 for the sources that were sure to be taken. It is absent if all were.
    certain: Option<Values>,
}

/// A searcher on a path that has had no hit.
pub(super) struct Waypoint {
    pub searcher: Searcher,
    /// For each source, the discounted chance of it and of coming this far.
    pub mass: Values,
    /// Their sum.
    pub weight: f32,
}

impl<'g> Sources<'g> {
    /// Of more than `most`, each run is drawn in proportion to its chance, and weighed up to match.
    pub fn new(grid: &'g Grid, most: usize, random: &mut Stream) -> Self {
        let (arena, shape) = (grid.lattice.arena, grid.lattice.shape());
        // A table of offsets runs the other way.
        let reversed: Vec<f32> =
            grid.prior.as_slice().expect("it is in order").iter().rev().copied().collect();
        let columns = arena[arena.axes() - 1];
        let runs = reversed.chunks(columns).enumerate().flat_map(|(row, cells)| {
            let place = shape.index(arena.cell(row * columns));
            (place..)
                .step_by(RUN)
                .zip(cells.chunks(RUN))
                .map(|(place, run)| (place, run, run.iter().sum::<f32>()))
        });
        let runs: Vec<_> = runs.filter(|run| run.2 > NEGLIGIBLE_RUN).collect();
        let (most, mut least_certain) = ((most / RUN).max(1), 0.0);
        if runs.len() > most {
            let mut chances: Vec<f32> = runs.iter().map(|run| run.2).collect();
            chances.sort_unstable_by(f32::total_cmp);
            let mut below = 0.0;
            for (rank, &chance) in chances.iter().enumerate() {
                let draws = (most + rank).saturating_sub(runs.len());
                if draws > 0 && f64::from(chance) * draws as f64 > below {
                    break;
                }
                below += f64::from(chance);
                least_certain = (below / (draws + 1) as f64) as f32;
            }
        }
        let (mut places, mut prior, mut certain) = (Vec::new(), Vec::new(), Vec::new());
        let mut credit = random.random::<f32>() * least_certain;
        for (place, run, chance) in runs {
            if chance < least_certain {
                credit += chance;
                if credit < least_certain {
                    continue;
                }
                credit -= least_certain;
            }
            let factor = (least_certain / chance).max(1.0);
            places.push(place as u32);
            prior.push(std::array::from_fn(|lane| run.get(lane).map_or(0.0, |mass| mass * factor)));
            certain.push([f32::from(chance >= least_certain); RUN]);
        }
        let certain = (least_certain > 0.0).then(|| Values::new(certain));
        Self { grid, runs: Runs::new(places), prior: Values::new(prior), certain }
    }

    pub fn len(&self) -> usize {
        RUN * self.prior.runs().len()
    }

    /// Takes `mass` through a move, and returns what it pays for that move and for its hits.
    pub fn forward(&self, mass: &mut Values, windows: Windows) -> f32 {
        self.runs.forward(mass, windows, self.grid.discount)
    }

    /// Takes each source's cost from after a move to before it.
    pub fn backward(&self, costs: &mut Values, windows: Windows) {
        self.runs.backward(costs, windows, self.grid.discount);
    }

    /// Takes `mass` through a move of a path, and returns the weight that is left.
    pub fn advance(&self, mass: &mut Values, searcher: &mut Searcher, step: Move) -> f32 {
        let (misses, place) = self.grid.advance(searcher, step).expect("a path stays in the arena");
        self.runs.miss(mass, &misses[place..], self.grid.discount)
    }

    pub fn start(&self) -> Waypoint {
        Waypoint { searcher: self.grid.start, mass: self.prior.clone(), weight: 1.0 }
    }

    /// Tells `visit` the weight before each move that these sources can steer, and counts those.
    ///
    /// It ends the path where that ceases to matter. A path that ends too soon goes on to each cell
    /// in turn that has the most chance for its distance. A sample cannot tell either, and leaves it.
    pub fn follow(&self, path: &mut Vec<Move>, mut visit: impl FnMut(f32)) -> usize {
        let mut at = self.start();
        let mut time = 0;
        path.truncate(self.grid.most_moves);
        while at.weight > NEGLIGIBLE && time < self.grid.most_moves {
            if let Some(certain) = &self.certain {
                if time == path.len() || at.mass.dot(certain) < LEAST_CERTAIN_SHARE * at.weight {
                    return time;
                }
            } else if time == path.len() {
                let Some(target) = self.target(&at.mass, at.searcher.position) else { break };
                for (axis, way) in
                    (target - at.searcher.position).components().into_iter().enumerate()
                {
                    path.extend(repeat_n(
                        Move::ALL[2 * axis + usize::from(way > 0)],
                        way.unsigned_abs(),
                    ));
                }
            }
            visit(at.weight);
            at.weight = self.advance(&mut at.mass, &mut at.searcher, path[time]);
            time += 1;
        }
        path.truncate(time);
        time
    }

    fn target(&self, mass: &Values, here: Cell) -> Option<Cell> {
        let (arena, shape) = (self.grid.lattice.arena, self.grid.lattice.shape());
        let runs = self.runs.places().iter().zip(mass.runs());
        let likeliest = |(&place, run): (&u32, &[f32; RUN])| {
            let lane =
                (1..RUN).fold(0, |best, lane| if run[lane] > run[best] { lane } else { best });
            let cell =
                (run[lane] > 1e-20).then(|| arena.opposite(shape.cell(place as usize + lane)))?;
            // Without the constant, a path would creep through the nearest cells.
            (cell != here).then(|| (run[lane] / ((cell - here).manhattan() + 4) as f32, cell))
        };
        runs.filter_map(likeliest).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, cell)| cell)
    }
}
