//! How fast a searcher's posterior converges: C = Σ_{t≥1} Cov(λ_t, λ_1), where λ_t is the
//! log-likelihood of observation t at the true offset.
//!
//! Each cell's searcher steps back and forth across the wind, between that cell and the next, and
//! is as likely to start at one as at the other.

use anyhow::{Result, ensure};
use ndarray::{Array1, Array2, Array3, Axis, s};
use plumetrace_base::{
    ensure_usage,
    geometry::{Cell, Move},
    monitor::Monitor,
    shard::Shard,
};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    DetectionMap,
    sampling::{MIN_BLOCKS, blocks_for},
};
use crate::movie::HitMovie;

/// Stretches of time, each with all sources, whose scatter gives the mean its error.

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ConvergenceSettings {
    /// Frames in one step of the searcher.
    pub lag: usize,
    /// The longest separation, in steps, whose covariance is summed.
    pub truncation: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Convergence {
    pub truncation: usize,
    pub source_cell: Cell,
    /// Of data with the movie's rates of hits but no memory.
    pub uncorrelated: Measure,
    /// Of the movie, scored with the conditional tables.
    pub aware: Measure,
    /// Of the movie, scored as if it had no memory.
    pub unaware: Measure,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Measure {
    /// As `[x, y]`.
    pub map: Array2<f64>,
    /// Under the prior that follows a first hit.
    pub mean: f64,
    /// The mean for each truncation from 0.
    pub partial_sums: Vec<f64>,
    /// The mean in each block of frames. Results of version 1 have none.
    pub block_means: Vec<f64>,
}

pub fn convergence(
    movie: &HitMovie,
    model: &DetectionMap,
    settings: &ConvergenceSettings,
    monitor: &Monitor,
) -> Result<Convergence> {
    let (ConvergenceSettings { lag, truncation }, [nx, ny, _]) = (*settings, movie.shape().sides());
    ensure_usage!(
        movie.shape().axes() == 2 && model.levels() == 2,
        "the convergence measure C needs a movie of two axes, and hits of 0 or 1"
    );
    ensure_usage!(
        lag.saturating_mul(truncation.saturating_add(2)) <= movie.frames(),
        "a truncation of {truncation} at a lag of {lag} needs more than the {} frames there are",
        movie.frames()
    );
    ensure!(*model.shape == [nx, ny], "the movie and the tables differ in shape");
    ensure!(ny > 1, "the window is too narrow to step across the wind");
    ensure!(model.orders.len() > 1, "the model has no conditional tables");
    let progress = monitor.task("Measuring C", (nx * ny) as u64);
    let samples = Samples::new(movie, settings)?;
    let covariances: Vec<[Covariances; 3]> = (0..nx * ny)
        .into_par_iter()
        .map(|index| {
            let cell_pair = CellPair::new(movie, Cell::new(index / ny, index % ny), lag);
            let aware = |step, cell, before: bool| model.hit_given(before.into(), step, cell);
            let unaware = |_, cell, _| model.hit(cell);
            progress.advance(1)?;
            let (aware, unaware) =
                (cell_pair.covariances(aware, &samples), cell_pair.covariances(unaware, &samples));
            let uncorrelated = Covariances::summing(&unaware, 1);
            Ok([
                uncorrelated,
                Covariances::summing(&aware, truncation + 1),
                Covariances::summing(&unaware, truncation + 1),
            ])
        })
        .collect::<Result<_>>()?;

    let mut prior = Array2::from_shape_fn((nx, ny), |(x, y)| model.hit(Cell::new(x, y)));
    prior[(model.source_cell.x, model.source_cell.y)] = 0.0;
    prior /= prior.sum();
    let [uncorrelated, aware, unaware] =
        [0, 1, 2].map(|case| Measure::of(covariances.iter().map(|cell| &cell[case]), &prior));
    Ok(Convergence { truncation, source_cell: model.source_cell, uncorrelated, aware, unaware })
}

/// Which scores count: those whose frame and the one before it are not missing.
struct Samples {
    /// 1 or 0, as `[frame, source]`.
    weights: Array2<f64>,
    blocks: usize,
    /// How many pairs of scores count, as `[separation, block]`.
    pairs: Array2<f64>,
    lag: usize,
}

impl Samples {
    fn new(
        movie: &HitMovie,
        &ConvergenceSettings { lag, truncation }: &ConvergenceSettings,
    ) -> Result<Self> {
        let is_there = |source, frame| movie.present(source).binary_search(&frame).is_ok();
        let weights =
            Array2::from_shape_fn((movie.frames() - lag, movie.sources()), |(frame, source)| {
                f64::from(is_there(source, frame) && is_there(source, frame + lag))
            });
        // A block must outlast a covariance's two scores, and the plume's memory of them.
        let span = lag * (truncation + 1);
        let blocks =
            blocks_for(movie.frames() - span, movie.correlation_time() + span as f64 / 4.0);
        let blocks = if blocks < MIN_BLOCKS { 1 } else { blocks };
        let mut samples = Self { weights, blocks, pairs: Array2::zeros((0, 0)), lag };
        samples.pairs = Array2::from_shape_fn((truncation + 1, blocks), |(k, block)| {
            samples.product([&samples.weights; 2], k, block)
        });
        ensure!(
            samples.pairs.outer_iter().all(|pairs| pairs.sum() > 0.0),
            "too many frames are missing for a truncation of {truncation} at a lag of {lag}"
        );
        Ok(samples)
    }

    /// The sum over a block of each `earlier` value times the `later` one `k` steps on.
    fn product(&self, [earlier, later]: [&Array2<f64>; 2], k: usize, block: usize) -> f64 {
        let shift = k * self.lag;
        let own = Shard { index: block + 1, count: self.blocks }.range(earlier.nrows() - shift);
        let earlier = earlier.slice(s![own.clone(), ..]);
        let later = later.slice(s![own.start + shift..own.end + shift, ..]);
        earlier.flatten().dot(&later.flatten())
    }
}

/// What a searcher could see in the two cells between which it steps back and forth.
struct CellPair {
    /// The move that arrives at each end, and the end's cell.
    ends: [(Move, Cell); 2],
    /// As `[end, frame, source]`.
    hits: Array3<bool>,
    lag: usize,
}

impl CellPair {
    /// The last row has no next, so it shares the pair of the row before.
    fn new(movie: &HitMovie, cell: Cell, lag: usize) -> Self {
        let [low, high] = [0, 1].map(|end| cell.y.min(movie.shape()[1] - 2) + end);
        let ends = [(Move::MinusY, Cell::new(cell.x, low)), (Move::PlusY, Cell::new(cell.x, high))];
        let hit = |(end, frame, source): (usize, _, _)| movie.hit(source, frame, ends[end].1);
        Self { ends, hits: Array3::from_shape_fn((2, movie.frames(), movie.sources()), hit), lag }
    }

    /// Cov(λ_{1+k}, λ_1) for k up to `truncation`, where `chance` is the model's Pr(hit) after a
    /// move to a cell, given the observation before. As `[k, block]`, with the whole movie last.
    fn covariances(
        &self,
        chance: impl Fn(Move, Cell, bool) -> f64,
        samples: &Samples,
    ) -> Array2<f64> {
        // A block that lies in a gap tells nothing of the error.
        let is_filled =
            |&block: &usize| samples.pairs.column(block).iter().all(|&pairs| pairs > 0.0);
        let filled: Vec<usize> = (0..samples.blocks).filter(is_filled).collect();
        let mut covariances = Array2::zeros((samples.pairs.nrows(), filled.len() + 1));
        if !self.hits.iter().any(|&hit| hit) {
            return covariances;
        }
        let scores = [0, 1].map(|end| self.centred_scores(end, &chance, &samples.weights));
        for (k, mut row) in covariances.outer_iter_mut().enumerate() {
            let mean_of_ends = |block| {
                let from =
                    |end: usize| samples.product([&scores[end], &scores[(end + k) % 2]], k, block);
                from(0).midpoint(from(1))
            };
            let (totals, pairs) =
                (Array1::from_shape_fn(samples.blocks, mean_of_ends), samples.pairs.row(k));
            row.iter_mut()
                .zip(&filled)
                .for_each(|(mean, &block)| *mean = totals[block] / pairs[block]);
            row[filled.len()] = totals.sum() / pairs.sum();
        }
        covariances
    }

    /// λ less its mean, for an arrival at this end, as `[frame, source]`. It is 0 where it does not count.
    fn centred_scores(
        &self,
        end: usize,
        chance: impl Fn(Move, Cell, bool) -> f64,
        weights: &Array2<f64>,
    ) -> Array2<f64> {
        let (step, cell) = self.ends[end];
        let chances = [false, true].map(|before| chance(step, cell, before));
        let logs = chances.map(|chance| [(1.0 - chance).ln(), chance.ln()]);
        let before = self.hits.slice(s![1 - end, ..self.hits.dim().1 - self.lag, ..]);
        let scores = ndarray::Zip::from(before)
            .and(self.hits.slice(s![end, self.lag.., ..]))
            .map_collect(|&before, &now| logs[usize::from(before)][usize::from(now)]);
        let mean = scores.flatten().dot(&weights.flatten()) / weights.sum();
        (scores - mean) * weights
    }
}

/// What is kept of one cell's covariances.
struct Covariances {
    /// Over the whole movie.
    by_separation: Array1<f64>,
    /// Summed over the separations.
    by_block: Array1<f64>,
}

impl Covariances {
    /// From a cell pair's, of which this many separations count.
    fn summing(terms: &Array2<f64>, separations: usize) -> Self {
        let mut by_separation = terms.slice(s![.., -1]).to_owned();
        by_separation.slice_mut(s![separations..]).fill(0.0);
        Self { by_separation, by_block: terms.slice(s![..separations, ..-1]).sum_axis(Axis(0)) }
    }
}

impl Measure {
    /// From the cells in row-major order.
    fn of<'a>(cells: impl Iterator<Item = &'a Covariances> + Clone, prior: &Array2<f64>) -> Self {
        let weighed = |part: fn(&Covariances) -> &Array1<f64>| {
            let terms = cells.clone().zip(prior).map(|(cell, &chance)| part(cell) * chance);
            terms.reduce(|sum, term| sum + term).unwrap_or_default()
        };
        let mut mean = 0.0;
        let partial_sums = weighed(|cell| &cell.by_separation).into_iter().map(|term| {
            mean += term;
            mean
        });
        let (partial_sums, block_means) =
            (partial_sums.collect(), weighed(|cell| &cell.by_block).to_vec());
        let mut map = Array2::zeros(prior.dim());
        map.iter_mut().zip(cells).for_each(|(sum, cell)| *sum = cell.by_separation.sum());
        Self { map, mean, partial_sums, block_means }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array3;
    use plumetrace_base::random::stream;
    use rand::RngExt;

    use super::*;
    use crate::movie::{Frames, Movie};

    /// Pr(hit) after a miss and after a hit.
    const CHAIN: [f64; 2] = [0.1, 0.6];
    const HIT: f64 = CHAIN[0] / (1.0 - CHAIN[1] + CHAIN[0]);

    /// Two cells that carry two independent chains, which swap cells at each frame: a searcher that
    /// steps back and forth stays with one chain, and one that stood still would not.
    fn swapping_chains(is_missing: fn(usize) -> bool) -> Convergence {
        let (mut random, mut hits) = (stream(0, "chain", 0), [false; 2]);
        let mut frames = Array3::<f32>::zeros((300_000, 1, 2));
        for mut frame in frames.outer_iter_mut() {
            hits = [hits[1], hits[0]].map(|before| random.random_bool(CHAIN[usize::from(before)]));
            frame.row_mut(0).assign(&ndarray::arr1(&hits.map(f32::from)));
        }
        for (_, mut frame) in frames.outer_iter_mut().enumerate().filter(|(t, _)| is_missing(*t)) {
            frame.fill(f32::NAN);
        }
        let (movie, source_cell) = (Movie::of(frames, "txy", &[0, 0]), Cell::new(0, 0));
        let mut model = DetectionMap::binary([1, 2].into(), source_cell, [HIT; 2], 1e-6);
        model.orders.push(Array3::from_shape_fn((8, 2, 2), |(context, level, _)| {
            [1.0 - CHAIN[context / 4], CHAIN[context / 4]][level]
        }));
        let (settings, monitor) =
            (ConvergenceSettings { lag: 1, truncation: 10 }, Monitor::silent());
        let hits = HitMovie::new(&movie, &[0.5], 0..movie.frames(), &monitor).unwrap();
        convergence(&hits, &model, &settings, &monitor).unwrap()
    }

    #[test]
    fn matches_the_closed_form_for_a_two_state_chain() {
        let memory = CHAIN[1] - CHAIN[0];
        let uncorrelated = HIT * (1.0 - HIT) * (HIT / (1.0 - HIT)).ln().powi(2);
        // For the aware searcher, E[λ_{t+1} | o_t] is minus the entropy of the next observation.
        let chance = |p: f64, hit: bool| if hit { p } else { 1.0 - p };
        let expect = |f: &dyn Fn(f64, bool) -> f64| -> f64 {
            let pairs = [(false, false), (false, true), (true, false), (true, true)];
            let terms = pairs.map(|(before, now)| {
                let p = chance(CHAIN[usize::from(before)], now);
                chance(HIT, before) * p * f(p.ln(), now)
            });
            terms.iter().sum()
        };
        let mean = expect(&|score, _| score);
        let variance = expect(&|score, _| (score - mean).powi(2));
        let with_hit = expect(&|score, now| (score - mean) * f64::from(now));
        let [after_miss, after_hit] = CHAIN.map(|p| p * p.ln() + (1.0 - p) * (1.0 - p).ln());
        let aware = variance + with_hit * (after_hit - after_miss) / (1.0 - memory);

        let with_gaps = |frame| frame % 100 < 10 || (50_000..80_000).contains(&frame);
        let both = [swapping_chains(|_| false), swapping_chains(with_gaps)];
        for (measure, exact) in both.iter().flat_map(|measured| {
            [
                (&measured.uncorrelated, uncorrelated),
                (&measured.aware, aware),
                (&measured.unaware, uncorrelated / (1.0 - memory)),
            ]
        }) {
            assert!((measure.mean / exact - 1.0).abs() < 0.025, "{} for {exact}", measure.mean);
            let stderr = ndarray::arr1(&measure.block_means).std(1.0)
                / (measure.block_means.len() as f64).sqrt();
            assert!((measure.mean - exact).abs() < 3.0 * stderr && stderr < 0.02 * exact);
            assert!((measure.map[(0, 1)] - measure.mean).abs() < 1e-12);
        }
    }
}
