//! How arrival times depend on the start.

use ndarray::Array2;
use plumetrace_base::{geometry::Offset, quantiles::quantile};
use plumetrace_search::episodes::Trial;

use super::{
    columns::{CAPPED_MEANING, about_failures},
    scale::lags,
};
use crate::{
    plot::{Axis, Dash, Figure, Grid, INK, Panel, Point, Ramp, Series},
    results::{Case, Clock, Part, Ranking, Run, excess, point},
    space::Plane,
    theme::distinct,
};

const DISTANCE_BINS: f64 = 14.0;
const MARGIN_GROUPS: usize = 8;
/// A mean of fewer episodes is not drawn.
const LEAST_EPISODES: usize = 5;
/// Blocks of starting cells grow until they hold this many episodes on average.
const EPISODES_PER_BLOCK: usize = 40;

fn excess_label(runs: &[&Run]) -> String {
    let clock = Clock::of(runs.iter().copied());
    format!("Capped mean excess ({})", runs.first().map_or("", |run| clock(run).unit()))
}

/// It is left out unless the starts lie at several distances.
pub(super) fn excess_by_distance(case: &Case) -> Figure {
    let (runs, scene) = (case.best_few(), case.scene());
    let clock = Clock::of(runs.iter().copied());
    let distances =
        || runs.iter().flat_map(|run| &run.trials.rows).map(|trial| trial.start.manhattan() as f64);
    let width = (quantile(distances(), 0.99) / DISTANCE_BINS).ceil().max(1.0) as usize;
    let all = Vec::from_iter(runs.iter().map(|&run| (0.0, run)));
    let curve = |run: &&Run| {
        let least = EPISODES_PER_BLOCK.min(run.summary.episodes / 10).max(LEAST_EPISODES);
        run.line((0..DISTANCE_BINS as usize).filter_map(|bin| {
            let inside = |trial: &Trial| trial.start.manhattan().saturating_sub(1) / width == bin;
            let enough = run.trials.rows.iter().filter(|trial| inside(trial)).count() >= least;
            let centre = scene.length((bin * width) as f64 + (width + 1) as f64 / 2.0);
            enough.then(|| point(centre, clock(run).estimate(run.mean_of(excess, inside))))
        }))
        .off_scale(lags([(0.0, *run)].into_iter(), &all))
    };
    let x =
        Axis::linear(format!("Starting Manhattan distance ({})", scene.unit())).starting_at(0.0);
    let panel = Panel::new(x, Axis::linear(excess_label(&runs))).with_all(runs.iter().map(curve));
    let caption = format!(
        "Mean excess time against starting distance{}, with 95% intervals. {CAPPED_MEANING}{}",
        case.setting_in_brackets(&runs),
        about_failures(&runs)
    );
    let varied = quantile(distances(), 0.0) < quantile(distances(), 1.0);
    Figure::new("excess-by-distance", caption, varied.then_some(panel))
}

pub(super) fn margin_by_distance(case: &Case, ranking: &Ranking) -> Figure {
    let Some(rival) = ranking.yardstick().map(|row| row.run) else {
        return Figure::new("margin-by-distance", "", None);
    };
    let (best, scene) = (ranking.leader().run, case.scene());
    let distances = || ranking.part.rows(&rival.trials).map(|trial| trial.start.manhattan());
    // Most starts are near, so the groups are of equal size and not of equal width.
    let groups = (ranking.part.episodes / EPISODES_PER_BLOCK).clamp(2, MARGIN_GROUPS);
    let edge = |group| {
        quantile(distances().map(|cells| cells as f64), group as f64 / groups as f64) as usize
    };
    let mut edges: Vec<usize> = [0].into_iter().chain((1..=groups).map(edge)).collect();
    edges.dedup();
    let margin = |&[low, high]: &[usize; 2]| {
        let part = Part { distances: [low + 1, high], ..ranking.part };
        let distance = part.mean(&rival.trials, |trial| Some(trial.start.manhattan() as f64));
        let is_enough = part.rows(&rival.trials).count() >= LEAST_EPISODES;
        Some(point(scene.length(distance), best.margin_over(rival, part).filter(|_| is_enough)?))
    };
    let points: Vec<Point> = edges.array_windows().filter_map(margin).collect();
    let panel = points.last().filter(|_| points.len() > 1).map(|last| {
        let x = Axis::linear(format!("Starting Manhattan distance ({})", scene.unit()))
            .starting_at(0.0);
        Panel::new(x, Axis::linear("Capped margin (%)"))
            .with(
                Series::line("no margin", INK, [[0.0, 0.0], [last.x, 0.0]])
                    .thin()
                    .dash(Dash::Dotted)
                    .unlisted(),
            )
            .with(best.line(points.clone()).marked(best.look.1).unlisted())
    });
    let caption = format!(
        "The share of the capped mean of “{}” that “{}” saves{}, against the starting distance, with paired \
         95% intervals. Each point is a group of starts at their mean distance.",
        rival.name,
        best.name,
        case.setting_in_brackets(&ranking.runs())
    );
    Figure::new("margin-by-distance", caption, panel)
}

/// It is left out on a line, and where all episodes have one start.
pub(super) fn excess_by_start(case: &Case) -> Figure {
    let (mut runs, scene) = (case.best_few(), case.scene());
    runs.retain(|run| {
        scene.axes > 1 && distinct(run.trials.rows.iter().take(100), |trial| trial.start).len() > 1
    });
    let clock = Clock::of(runs.iter().copied());
    let side = runs.first().map_or(1, |run| block_side(run));
    let mut panels = Vec::new();
    for run in &runs {
        for &plane in scene.planes() {
            let mut grid = Blocks { plane, side }.mean_excess(run, &runs);
            grid.values.mapv_inplace(|moves| clock(run).time(moves));
            panels.push(scene.heat(
                plane,
                scene.titled(&run.marked_name(), plane, "over all $@$"),
                grid,
            ));
        }
    }
    let caption = format!(
        "Mean excess time by starting position{}, in blocks of {side}×{side} cells. {CAPPED_MEANING} \
         Blocks with fewer than {LEAST_EPISODES} episodes have no data.{}",
        case.setting_in_brackets(&runs),
        about_failures(&runs)
    );
    let best_two = Figure::new("", "", panels.iter().take(2 * scene.planes().len()).cloned());
    let figure = scene.figure("excess-by-start", caption, panels);
    let [bottom, top] = [0.0, 0.97].map(|share| quantile(best_two.heat_values(), share));
    let axis = Axis::linear(excess_label(&runs)).range(bottom.min(0.0), top);
    figure.colour_bar(axis, Ramp::Warm).share_x().share_y()
}

fn block_side(run: &Run) -> isize {
    let rows = &run.trials.rows;
    let filled = |&side: &isize| {
        let blocks = Blocks { plane: [0, 1], side };
        let blocks: rustc_hash::FxHashSet<_> =
            rows.iter().map(|trial| blocks.of(trial.start)).collect();
        rows.len() >= EPISODES_PER_BLOCK * blocks.len()
    };
    let farthest = rows.iter().map(|trial| trial.start.manhattan()).max().unwrap_or(0) as isize;
    let largest = (farthest / 20).max(5) | 1;
    (1..largest).step_by(2).find(filled).unwrap_or(largest)
}

/// Blocks have an odd side, so that one is centred on the source.
struct Blocks {
    plane: Plane,
    side: isize,
}

impl Blocks {
    fn of(&self, start: Offset) -> [isize; 2] {
        self.plane.map(|axis| (start.components()[axis] + self.side / 2).div_euclid(self.side))
    }

    /// The grid holds the starts of all `runs`, so that their panels are filled alike.
    fn mean_excess(&self, run: &Run, runs: &[&Run]) -> Grid<f64> {
        let blocks =
            || runs.iter().flat_map(|run| &run.trials.rows).map(|trial| self.of(trial.start));
        let low = [0, 1].map(|axis| blocks().map(|block| block[axis]).fold(-1, isize::min));
        let high = [0, 1].map(|axis| blocks().map(|block| block[axis]).fold(1, isize::max));
        let index = |block: [isize; 2]| [0, 1].map(|axis| (block[axis] - low[axis]) as usize);
        let mut totals = Array2::from_elem(index(high).map(|last| last + 1), (0.0, 0));
        for trial in &run.trials.rows {
            let (sum, count) = &mut totals[index(self.of(trial.start))];
            *sum += excess(trial);
            *count += 1;
        }
        let mean =
            |(sum, count)| if count >= LEAST_EPISODES { sum / count as f64 } else { f64::NAN };
        let origin = low.map(|block| (block * self.side) as f64);
        Grid { origin, cell: self.side as f64, ..Grid::new(totals.mapv(mean)) }
    }
}
