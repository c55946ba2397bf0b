//! How searchers behave: where they spend their time, and where they head after a hit.

use ndarray::Array2;
use plumetrace_base::quantiles::quantile;

use crate::{
    number::count,
    plot::{Axis, Figure, Grid, Panel, Ramp, Width},
    results::{Behaviour, Case, Heading, Run},
    space::Plane,
    theme::distinct,
};

const MAX_POLICIES: usize = 6;
/// A map has no more blocks than this along a side.
const MAX_BLOCKS: usize = 128;
/// A map leaves out this share of the time at each edge.
const FRINGE: f64 = 0.01;
/// A share of fewer moves is not drawn.
const LEAST_MOVES: usize = 50;

type Observed<'a> = (&'a Run<'a>, &'a Behaviour);

fn observed<'a>(case: &'a Case<'a>) -> Vec<Observed<'a>> {
    let mut runs: Vec<_> = case
        .one_per_policy()
        .into_iter()
        .filter_map(|run| Some((run, run.behaviour.as_ref()?)))
        .collect();
    runs.retain(|(_, behaviour)| !behaviour.visits.is_empty());
    runs.truncate(MAX_POLICIES);
    runs
}

/// The setting, and how many episodes a figure rests on.
fn basis(case: &Case, runs: &[Observed]) -> String {
    let mut episodes =
        distinct(runs.iter().map(|(_, behaviour)| behaviour.episodes), |&episodes| episodes);
    episodes.sort_unstable();
    format!(
        "{}, over {}{} episodes of each policy",
        case.setting_in_brackets(&Vec::from_iter(runs.iter().map(|&(run, _)| run))),
        if episodes.len() > 1 { "at least " } else { "" },
        count(episodes.first().copied().unwrap_or(0))
    )
}

/// The offsets along `axis` that hold all but the fringes of each searcher's time, and the source.
fn extent(runs: &[Observed], axis: usize) -> [isize; 2] {
    let mut ends = [-1, 1];
    for (_, behaviour) in runs {
        let mut visits: Vec<_> = behaviour
            .visits
            .iter()
            .map(|(offset, &moves)| (offset.components()[axis], moves))
            .collect();
        visits.sort_unstable();
        let (total, mut passed) =
            (visits.iter().map(|&(_, moves)| moves).sum::<usize>() as f64, 0.0);
        for (offset, moves) in visits {
            if passed + moves as f64 > FRINGE * total && passed < (1.0 - FRINGE) * total {
                ends = [ends[0].min(offset), ends[1].max(offset)];
            }
            passed += moves as f64;
        }
    }
    ends
}

pub(super) fn time_spent(case: &Case) -> Figure {
    let (runs, scene) = (observed(case), case.scene());
    let ends = [0, 1, 2].map(|axis| if axis < scene.axes { extent(&runs, axis) } else { [0, 0] });
    // An odd side centres one block on the source.
    let side = ends
        .iter()
        .map(|[low, high]| (high.abs_diff(*low) + 1).div_ceil(MAX_BLOCKS))
        .fold(1, usize::max) as isize
        | 1;
    let block = |offset: isize| (offset + side / 2).div_euclid(side);
    let grid = |behaviour: &Behaviour, plane: Plane| {
        let [low, high] = [0, 1].map(|end| plane.map(|axis| block(ends[axis][end])));
        let mut moves = Array2::<f64>::zeros([0, 1].map(|axis| high[axis].abs_diff(low[axis]) + 1));
        for (offset, &visits) in &behaviour.visits {
            let index =
                [0, 1].map(|axis| (block(offset.components()[plane[axis]]) - low[axis]) as usize);
            moves.get_mut(index).into_iter().for_each(|moves| *moves += visits as f64);
        }
        let cells = side.pow(scene.axes.min(2) as u32) as f64;
        let origin = low.map(|block| (block * side) as f64);
        Grid { origin, cell: side as f64, ..Grid::new(moves / (cells * behaviour.episodes as f64)) }
    };
    let label = "Moves in a cell, per episode";
    let blocks = if side > 1 {
        format!(" Cells are averaged in blocks of side {side}.")
    } else {
        String::new()
    };
    let caption = format!("Where the searchers spend their time{}.{blocks}", basis(case, &runs));
    if scene.axes == 1 {
        let line =
            |&(run, behaviour): &Observed| {
                let Grid { values, origin, cell, .. } = grid(behaviour, [0, 1]);
                run.line((0..).zip(values).map(|(index, moves)| {
                    [scene.length(origin[0] + f64::from(index) * cell), moves]
                }))
            };
        let panel = Panel::new(Axis::linear(scene.label(0)), Axis::linear(label))
            .with_all(runs.iter().map(line));
        return Figure::new("time-spent", caption, (!runs.is_empty()).then_some(panel));
    }
    let mut panels = Vec::new();
    for (run, behaviour) in &runs {
        for &plane in scene.planes() {
            panels.push(scene.heat(
                plane,
                scene.titled(&run.name, plane, "over all $@$"),
                grid(behaviour, plane),
            ));
        }
    }
    let figure = scene.figure("time-spent", caption, panels);
    let top = 10f64
        .powf(quantile(figure.heat_values().filter(|&moves| moves > 0.0), 0.999).log10().ceil());
    figure.colour_bar(Axis::log(label).range(top / 1e3, top), Ramp::Cool).share_x().share_y()
}

pub(super) fn headings(case: &Case) -> Figure {
    let (runs, scene) = (observed(case), case.scene());
    let titles = match scene.windy {
        true => ["Upwind", "Across the wind", "Downwind", "In place"],
        false => ["Toward −$x$", "Across $x$", "Toward +$x$", "In place"],
    };
    let shares = |behaviour: &Behaviour, heading: Heading| {
        let (mut points, mut first) = (Vec::new(), 0);
        while first < behaviour.headings.len() {
            let end = (2 * first).clamp(first + 1, behaviour.headings.len());
            let bin = &behaviour.headings[first..end];
            let (own, all): (usize, usize) = (
                bin.iter().map(|moves| moves[heading as usize]).sum(),
                bin.as_flattened().iter().sum(),
            );
            points.extend(
                (all >= LEAST_MOVES)
                    .then(|| [(first + 1 + end) as f64 / 2.0, own as f64 / all as f64]),
            );
            first = end;
        }
        points
    };
    let is_taken = |heading: &Heading| {
        runs.iter().any(|(_, own)| shares(own, *heading).iter().any(|point| point[1] > 0.0))
    };
    let panel = |heading: Heading| {
        Panel::new(
            Axis::log("Moves since the last hit"),
            Axis::linear("Share of the moves").range(-0.03, 1.03),
        )
        .title(titles[heading as usize])
        .with_all(runs.iter().map(|(run, behaviour)| {
            run.line(shares(behaviour, heading)).footnote("").marked(run.look.1)
        }))
    };
    let all = [Heading::Upwind, Heading::Across, Heading::Downwind, Heading::Still];
    let panels: Vec<Panel> = all.into_iter().filter(is_taken).map(panel).collect();
    let caption = format!(
        "The searchers' heading against the time since their last hit{}. Move 1 follows the hit. \
         Each bin is twice as long as the last, and those with fewer than {LEAST_MOVES} moves are left out.",
        basis(case, &runs)
    );
    let columns = if panels.len() == 4 { 2 } else { 3 };
    Figure::new("headings", caption, panels).arranged(Width::Double, columns).share_x().share_y()
}
