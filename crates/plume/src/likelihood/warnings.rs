//! Warnings of the mistakes that a map of hits gives away.

use ndarray::{ArrayD, ArrayView2};
use plumetrace_base::{
    geometry::{Cell, Move, Shape},
    monitor::Monitor,
    quantiles::quantile,
    settings::names::{BACKGROUND, BIN, SHAPE, WIND_AXIS},
};

use super::Symmetry;
use crate::movie::{Direction, Frames};

/// A plume points somewhere if its centroid is this share of its mean distance from the source.
const LEAST_CENTROID_OFFSET: f64 = 0.45;
/// Hits at least this frequent at an edge are still common.
const COMMON_HIT_CHANCE: f64 = 0.1;
/// Hits this frequent in the quietest tenth of the cells are no plume's.
const NOISY: f64 = 0.005;
const MOST_SOLVABLE_CELLS: usize = 30_000;

/// Some measure of a plume in each cell, in row-major order. Missing cells are NaN.
#[derive(Clone, Copy)]
pub struct Plume<'a> {
    pub values: &'a [f64],
    pub shape: Shape,
    pub source: Cell,
}

impl Plume<'_> {
    /// The way from the source in which most of it lies, if there is one.
    pub fn heading(self) -> Option<Move> {
        let base = self.quantile(0.25);
        let (mut centroid, mut distance) = ([0.0; 3], 0.0);
        for (cell, value) in self.shape.cells().zip(self.values) {
            let (offset, weight) = (cell - self.source, (value - base).max(0.0));
            distance += weight * offset.length();
            centroid
                .iter_mut()
                .zip(offset.components())
                .for_each(|(sum, d)| *sum += weight * d as f64);
        }
        let along =
            |step: &Move| centroid[step.axis()] * if step.is_forward() { 1.0 } else { -1.0 };
        let step =
            self.shape.moves().iter().copied().max_by(|a, b| along(a).total_cmp(&along(b)))?;
        (along(&step) > LEAST_CENTROID_OFFSET * distance).then_some(step)
    }

    fn quantile(self, share: f64) -> f64 {
        quantile(self.values.iter().copied(), share)
    }

    /// `wind` is the user's axis that was turned to +x.
    fn check_heading(self, name: &str, wind: Direction, monitor: &Monitor) {
        let Some(heading) = self.heading().filter(|&heading| heading != Move::PlusX) else {
            return;
        };
        let (place, right) = match heading.axis() {
            0 => ("upwind of", Direction::along(wind.axis(), wind.sign() < 0.0)),
            // The axes across the wind keep their order.
            axis => {
                let stored = axis - usize::from(axis <= wind.axis());
                ("across the wind from", Direction::along(stored, heading.is_forward()))
            }
        };
        monitor.warn(format!(
            "the plume in {name} lies {place} the source: if the source is placed rightly, turn it with {WIND_AXIS} {right}"
        ));
    }

    /// Noise gives hits everywhere alike, and a bright background gives them always.
    fn background_share(self) -> Option<String> {
        let (quietest, quiet) = (self.quantile(0.1), self.quantile(0.3));
        if quietest > NOISY && quiet < 2.0 * quietest {
            Some(format!(
                "even the quietest cells have hits in {} of the frames",
                percent(quietest)
            ))
        } else {
            (self.quantile(0.85) > 0.99).then(|| "many cells have a hit in every frame".to_owned())
        }
    }

    /// The edge with the most frequent hits, of those that do not hold the source.
    fn busiest_edge(self) -> Option<(Move, f64)> {
        let leaves = |cell: Cell, step: Move| cell.shifted(step.offset(), self.shape).is_none();
        let edges = self.shape.moves().iter().filter(|&&step| !leaves(self.source, step));
        let peak = |&step: &Move| {
            let cells = self.shape.cells().zip(self.values).filter(|(cell, _)| leaves(*cell, step));
            (step, cells.fold(0.0, |peak, (_, share)| share.max(peak)))
        };
        edges.map(peak).max_by(|a, b| a.1.total_cmp(&b.1))
    }
}

/// `counts` are as `[level, cell]`, without the images of a symmetry, which would hide a heading.
pub(super) fn check_hits(
    counts: ArrayView2<f64>,
    movie: &dyn Frames,
    wind: Direction,
    threshold: f64,
    symmetry: Symmetry,
    monitor: &Monitor,
) {
    let shares: Vec<f64> =
        counts.columns().into_iter().map(|own| 1.0 - own[0] / own.sum()).collect();
    let plume = Plume { values: &shares, shape: movie.shape(), source: movie.source_cell() };
    let (name, threshold) = (movie.name(), threshold as f32);
    if let Some(sign) = plume.background_share() {
        monitor.warn(format!(
            "the threshold {threshold} seems to lie inside the background of {name}: {sign}; raise it, or give {BACKGROUND}"
        ));
        return;
    }
    if symmetry != Symmetry::Square {
        plume.check_heading(name, wind, monitor);
    }
    let is_cut = |&(_, share): &(Move, f64)| share >= COMMON_HIT_CHANCE && movie.could_be_wider();
    if let Some((edge, share)) = plume.busiest_edge().filter(is_cut) {
        monitor.warn(format!(
            "the window cuts the plume of {name} where hits are still common: at the threshold {threshold}, up to {} of the frames have one on its {} edge, and a searcher expects none beyond; widen the window with {SHAPE}, or raise the threshold",
            percent(share),
            edge.name()
        ));
    }
}

/// For a plain map, whose window was someone else's choice.
pub fn check_map(hit: &ArrayD<f64>, source: Cell, name: &str, wind: Direction, monitor: &Monitor) {
    let (values, shape) = (hit.iter().copied().collect::<Vec<_>>(), Shape::new(hit.shape()));
    Plume { values: &values, shape, source }.check_heading(name, wind, monitor);
    check_cell_count(shape, monitor);
}

/// How many times wider the cells should be, if there are too many to solve a policy.
pub fn bin_for_solving(shape: Shape) -> Option<usize> {
    let excess = shape.size() as f64 / (MOST_SOLVABLE_CELLS / 4) as f64;
    let bin = excess.powf(1.0 / shape.axes() as f64).ceil() as usize;
    (shape.size() > MOST_SOLVABLE_CELLS).then_some(bin)
}

pub(super) fn check_cell_count(shape: Shape, monitor: &Monitor) {
    if let Some(bin) = bin_for_solving(shape) {
        monitor.warn(format!(
            "{shape} cells are too fine for alpha vectors, and make every policy slow: cells {bin} times as wide would do, with {BIN}"
        ));
    }
}

fn percent(share: f64) -> String {
    format!("{:.*}%", usize::from(share < 0.1), 100.0 * share)
}
