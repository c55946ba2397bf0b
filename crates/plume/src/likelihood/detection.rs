//! The searcher's model of hits: the raw tables, smoothed so that no observation is impossible.

use std::ops::Range;

use anyhow::{Context, Result};
use ndarray::{Array3, ArrayD, s};
use plumetrace_base::{
    ensure_usage,
    geometry::{Cell, Move, Shape},
    monitor::Monitor,
    settings::names::{FITTED, FRAMES, HISTORY},
};

use super::{
    Counted, Fit, SamplingError, Symmetry, Tables,
    smoothing::{LOWEST_FLOOR, binary_counts, floor_for, smoothed},
};
use crate::movie::{Frames, Units};

/// The chance of each level of observation in each cell of a window. None is less than `floor`.
#[derive(Clone, Debug)]
pub struct DetectionMap {
    pub shape: Shape,
    pub source_cell: Cell,
    /// Entry k is conditioned on the last k observations, as `[context, level, cell]`.
    ///
    /// Cells are in row-major order, at the position after the latest move. See [`Self::context`].
    pub orders: Vec<Array3<f64>>,
    /// The map has this symmetry in the cells whose images lie inside the window.
    pub symmetry: Symmetry,
    /// Also the probability of a hit outside the window.
    pub floor: f64,
    /// The least concentration of each level from 1. A plain map has none.
    pub thresholds: Vec<f64>,
    /// The frames behind it, as far as they are known.
    pub counted: Vec<Counted>,
    pub units: Units,
    /// How many of the movie's own frames lie between two observations. A plain map has none.
    pub lag: Option<f64>,
    pub sampling_error: SamplingError,
}

/// Which of the models that tables hold is wanted.
#[derive(Clone, Copy, Default)]
pub struct MapRequest {
    /// The highest order, as far as the tables have it.
    pub history: usize,
    pub fitted: bool,
    /// One of the resamples, in place of the whole tables.
    pub resample: Option<usize>,
}

impl DetectionMap {
    /// Hit or no hit, with no memory. `hit` is in row-major order.
    pub fn binary(
        shape: Shape,
        source_cell: Cell,
        hit: impl IntoIterator<Item = f64>,
        floor: f64,
    ) -> Self {
        let orders = vec![two_levels(shape, hit, floor)];
        let (symmetry, thresholds, counted) = (Symmetry::None, Vec::new(), Vec::new());
        let (units, lag) = (Units::default(), None);
        let sampling_error = SamplingError::None;
        Self {
            shape,
            source_cell,
            orders,
            symmetry,
            floor,
            thresholds,
            counted,
            units,
            lag,
            sampling_error,
        }
    }

    /// One in which all `levels` are equally likely everywhere, so that it tells only of its window.
    pub fn uninformative(shape: Shape, source_cell: Cell, levels: usize) -> Self {
        let orders = vec![Array3::from_elem((1, levels, shape.size()), 1.0 / levels as f64)];
        Self {
            orders,
            ..Self::binary(shape, source_cell, shape.cells().map(|_| 0.5), LOWEST_FLOOR)
        }
    }

    /// Someone's probabilities of a hit, as `[x, y, z]`.
    pub fn plain(hit: &ArrayD<f64>, source_cell: Cell, fitted: bool) -> Result<Self> {
        let shape = Shape::new(hit.shape());
        let map = Self::binary(shape, source_cell, hit.iter().copied(), LOWEST_FLOOR);
        if fitted {
            map.refitted(Fit::to(hit, &ArrayD::ones(hit.dim()), source_cell))
        } else {
            Ok(map)
        }
    }

    pub fn of_tables(tables: &Tables, request: MapRequest, monitor: &Monitor) -> Result<Self> {
        let MapRequest { history, fitted, resample } = request;
        let Tables { shape, source_cell, symmetry, units, .. } = *tables;
        let mut counts = match &tables.level_counts[..] {
            [] => {
                let pairs = (history > 0).then_some(&tables.hit_given_counts);
                binary_counts(&tables.hit.value, pairs)
            }
            orders => orders.iter().take(history + 1).cloned().collect(),
        };
        let floor = floor_for(tables.hit_counts.samples.iter().copied());
        let (thresholds, counted) = (tables.thresholds.clone(), tables.counted.clone());
        if let Some((sampling, resample)) = tables.sampling.as_ref().zip(resample) {
            sampling.resample(&mut counts, resample);
        }
        if let Some(misfit) = fitted.then(|| tables.unsuited_fit()).flatten() {
            monitor.warn(format!(
                "the advection–diffusion law does not suit this plume: it is off by {:.0}% of the likelihood",
                100.0 * misfit
            ));
        }
        let fit = fitted.then(|| {
            let shares = counts[0]
                .slice(s![0, 1, ..])
                .mapv(|share| if share.is_nan() { 0.0 } else { share });
            Fit::to(
                &shares.into_shape_with_order(&*shape).ok()?,
                &tables.hit_counts.samples,
                source_cell,
            )
        });
        let (orders, stride) =
            (smoothed(counts, floor), counted.first().map_or(1, |movie| movie.stride));
        let sampling_error =
            tables.sampling.as_ref().map_or(SamplingError::Unrecorded, |sampling| {
                sampling.frames_needed().map_or(SamplingError::CanBeResampled, |frames| {
                    SamplingError::TooFewFrames(frames * stride)
                })
            });
        let lag = Some(tables.lag * stride as f64);
        let map = Self {
            shape,
            source_cell,
            orders,
            symmetry,
            floor,
            thresholds,
            counted,
            units,
            lag,
            sampling_error,
        };
        if let Some(fit) = fit { map.refitted(fit) } else { Ok(map) }
    }

    #[inline]
    pub fn levels(&self) -> usize {
        self.orders[0].dim().1
    }

    /// The context of a history: each observation with the move after it, the latest first.
    ///
    /// The latest pair is the lowest digit, so a remainder gives the context of a lower order.
    pub fn context(&self, history: impl DoubleEndedIterator<Item = (usize, Move)>) -> usize {
        let moves = self.shape.moves().len();
        history
            .rfold(0, |older, (seen, step)| (older * self.levels() + seen) * moves + step.index())
    }

    /// Pr(level 1 or more), regardless of what came before.
    pub fn hit(&self, cell: Cell) -> f64 {
        self.orders[0].slice(s![0, 1.., self.shape.index(cell)]).sum()
    }

    /// Pr(level 1 or more) in `cell`, after `seen` and then `step`. It needs order 1.
    pub fn hit_given(&self, seen: usize, step: Move, cell: Cell) -> f64 {
        let context = self.context([(seen, step)].into_iter());
        self.orders[1].slice(s![context, 1.., self.shape.index(cell)]).sum()
    }

    /// The frames of a movie with these `units` that one step should take, if the map has a lag.
    pub fn flow_time_in(&self, units: Units) -> Option<f64> {
        let times = self.units.frame_seconds.zip(units.frame_seconds);
        Some(self.lag? * times.map_or(1.0, |(counted, searched)| counted / searched))
    }

    /// The frames of `movie` that this map was counted on, if any.
    pub fn frames_counted_in(&self, movie: &dyn Frames) -> Result<Option<Range<usize>>> {
        if self.counted.is_empty() {
            return Ok(None);
        }
        let fingerprint = movie.origin()?.fingerprint;
        let same = self.counted.iter().filter(|counted| counted.origin.fingerprint == fingerprint);
        Ok(same
            .map(|counted| counted.frames.clone())
            .reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)))
    }

    /// Warns if `frames` of `movie` are among those behind this map, or are prepared otherwise.
    pub fn warn_of(
        &self,
        movie: &dyn Frames,
        frames: Range<usize>,
        monitor: &Monitor,
    ) -> Result<()> {
        if self.counted.is_empty() {
            return Ok(());
        }
        let (origin, name) = (movie.origin()?, movie.name());
        let same = |counted: &&Counted| counted.origin.fingerprint == origin.fingerprint;
        let Some(counted) = self.counted.iter().find(same) else { return Ok(()) };
        let Range { start, end } = counted.frames;
        // Frames that a stride skipped are too like their neighbours to count as held out.
        let shared = (frames.start.max(start)..frames.end.min(end)).len();
        if shared > 0 {
            monitor.warn(format!(
                "the tables were counted on frames {start}:{end} of {name}, and {shared} of the {} searched frames are among them, which flatters the model; hold frames out with {FRAMES}",
                frames.len()
            ));
        }
        if counted.origin.preparation != origin.preparation {
            monitor.warn(format!(
                "{name} was prepared otherwise for the tables ({}) than for this search ({}), as its flags ask",
                counted.origin.preparation, origin.preparation
            ));
        }
        Ok(())
    }

    /// The same `hit` with Pr(hit | hit) = `hit`^α, and the number of cells that cannot have it.
    pub fn with_alpha(&self, alpha: f64) -> (Self, usize) {
        self.correlated(|_, _| alpha)
    }

    fn with_orders(&self, orders: Vec<Array3<f64>>) -> Self {
        Self { orders, thresholds: self.thresholds.clone(), counted: self.counted.clone(), ..*self }
    }

    /// The fitted law in place of `hit`, with the α that this map has at each move and cell.
    pub fn refitted(&self, fit: Option<Fit>) -> Result<Self> {
        ensure_usage!(
            self.levels() == 2 && self.orders.len() <= 2,
            "{FITTED} needs hits of 0 or 1, and a {HISTORY} of at most 1"
        );
        let fit = fit.context("the hits do not determine an advection–diffusion fit")?;
        let law = fit.map(self.shape, self.source_cell);
        let fitted = self.with_orders(vec![two_levels(self.shape, law, self.floor)]);
        if self.orders.len() == 1 {
            return Ok(fitted);
        }
        Ok(fitted.correlated(|step, cell| self.hit_given(1, step, cell).log(self.hit(cell))).0)
    }

    fn correlated(&self, alpha: impl Fn(Move, Cell) -> f64) -> (Self, usize) {
        let moves = self.shape.moves();
        let mut given = Array3::zeros((2, moves.len(), self.shape.size()));
        let mut clipped_cells = 0;
        for (index, cell) in self.shape.cells().enumerate() {
            let (here, mut clipped) = (self.hit(cell), false);
            for &step in moves {
                let origin = cell.shifted(-step.offset(), self.shape);
                let before = origin.map_or(self.floor, |origin| self.hit(origin));
                let pair = Marginals { before, here };
                let wanted = here.powf(alpha(step, cell));
                clipped |= (pair.nearest_after_hit(wanted, 0.0) - wanted).abs() > 1e-9;
                let after_hit = pair.nearest_after_hit(wanted, self.floor);
                given[(1, step.index(), index)] = after_hit;
                given[(0, step.index(), index)] = pair.after_miss(after_hit);
            }
            clipped_cells += usize::from(clipped);
        }
        let given = two_levels(self.shape, given, self.floor);
        (self.with_orders(vec![self.orders[0].clone(), given]), clipped_cells)
    }
}

/// One order of a map, from Pr(hit) in each context and cell.
fn two_levels(shape: Shape, hit: impl IntoIterator<Item = f64>, floor: f64) -> Array3<f64> {
    let hit: Vec<f64> = hit.into_iter().map(|share| share.clamp(floor, 1.0 - floor)).collect();
    let cells = shape.size();
    Array3::from_shape_fn((hit.len() / cells, 2, cells), |(context, level, cell)| {
        let chance = hit[context * cells + cell];
        if level == 1 { chance } else { 1.0 - chance }
    })
}

/// Pr(hit) at the two ends of a move, which the law of total probability ties to the conditionals.
struct Marginals {
    before: f64,
    here: f64,
}

impl Marginals {
    fn after_miss(&self, after_hit: f64) -> f64 {
        (self.here - after_hit * self.before) / (1.0 - self.before)
    }

    /// The Pr(hit | hit) nearest to `wanted` that keeps both conditionals `margin` from 0 and 1.
    fn nearest_after_hit(&self, wanted: f64, margin: f64) -> f64 {
        let given = |after_miss: f64| (self.here - after_miss * (1.0 - self.before)) / self.before;
        wanted.max(given(1.0 - margin)).min(given(margin)).clamp(margin, 1.0 - margin)
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;
    use plumetrace_base::random::stream;
    use rand::RngExt;

    use super::*;

    fn plume() -> DetectionMap {
        let hit = array![[0.0, 0.9, 0.01], [0.2, 0.6, 0.3], [0.1, 1.0, 0.15]];
        DetectionMap::binary([3, 3].into(), Cell::new(0, 1), hit, 1e-4)
    }

    #[test]
    fn an_alpha_of_one_is_no_correlation() {
        let (map, clipped) = plume().with_alpha(1.0);
        assert_eq!(clipped, 0);
        assert!((&map.orders[1] - &map.orders[0]).iter().all(|error| error.abs() < 1e-9));
    }

    #[test]
    fn alpha_is_imposed_where_it_can_be_and_clipped_elsewhere() {
        let row = DetectionMap::binary([3].into(), Cell::new(0, 0), [0.9, 0.25, 0.25], 1e-9);
        let (map, clipped) = row.with_alpha(0.5);
        let given = |seen, x| map.hit_given(seen, Move::PlusX, Cell::new(x, 0));
        assert!((given(1, 2) - 0.5).abs() < 1e-12);
        assert!((given(0, 2) - 1.0 / 6.0).abs() < 1e-12);
        assert!((given(1, 1) - 0.25 / 0.9).abs() < 1e-8);
        assert_eq!(clipped, 1);
    }

    #[test]
    fn the_artificial_process_keeps_its_marginals_under_fixed_moves() {
        use Move::*;
        const WALKS: usize = 40_000;
        let moves = [PlusX, PlusY, PlusX, MinusY, MinusY, MinusX, MinusX, PlusY];
        let path = moves.iter().scan(Cell::new(0, 1), |cell, &step| {
            *cell = cell.shifted(step.offset(), [3, 3])?;
            Some((step, *cell))
        });
        for alpha in [0.0, 0.3, 2.5] {
            let (map, _) = plume().with_alpha(alpha);
            let mut random = stream(1, "marginals", 0);
            let mut hits: Vec<_> = (0..WALKS).map(|_| random.random_bool(0.9)).collect();
            for (step, cell) in path.clone() {
                for hit in &mut hits {
                    *hit = random.random_bool(map.hit_given(usize::from(*hit), step, cell));
                }
                let share = hits.iter().filter(|&&hit| hit).count() as f64 / WALKS as f64;
                let p = map.hit(cell);
                let stderr = (p * (1.0 - p) / WALKS as f64).sqrt();
                assert!((share - p).abs() < 4.5 * stderr, "α {alpha} at {cell}: {share} for {p}");
            }
        }
    }
}
