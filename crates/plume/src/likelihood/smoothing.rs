//! From counts to chances that are never zero, and how well those foretell other frames.

use ndarray::{Array3, ArrayD, Axis};
use rayon::prelude::*;

use super::{Counts, tally::Pooled};

pub(super) const LOWEST_FLOOR: f64 = 1e-6;
const HIGHEST_FLOOR: f64 = 1e-3;
/// Each order is shrunk toward the one below as if that had been seen in this many more samples.
const PRIOR_SAMPLES: f64 = 10.0;

/// Half a hit in the samples of the best-sampled cell, kept within bounds.
pub(super) fn floor_for(samples: impl IntoIterator<Item = f64>) -> f64 {
    (0.5 / samples.into_iter().fold(1.0, f64::max)).clamp(LOWEST_FLOOR, HIGHEST_FLOOR)
}

/// The orders of a table of hits as `[context, level, cell]`. Order 0 has shares for its counts.
pub(super) fn binary_counts(hit: &ArrayD<f64>, pairs: Option<&Counts>) -> Vec<Array3<f64>> {
    let cells = hit.len();
    let order = |hits: &ArrayD<f64>, samples: Option<&ArrayD<f64>>| {
        let [hits, samples] = [Some(hits), samples].map(|part| part?.as_slice());
        let hits = hits.expect("tables are in C order");
        Array3::from_shape_fn((hits.len() / cells, 2, cells), |(context, level, cell)| {
            let place = context * cells + cell;
            let misses = samples.map_or(1.0, |samples| samples[place]) - hits[place];
            [misses, hits[place]][level].max(0.0)
        })
    };
    let pairs = pairs.map(|pairs| order(&pairs.hits, Some(&pairs.samples)));
    [order(hit, None)].into_iter().chain(pairs).collect()
}

/// The chances that the counts of each order give, as `[context, level, cell]`.
///
/// A cell with no samples has no hits, as it has none for a searcher in the movie.
pub(super) fn smoothed(mut orders: Vec<Array3<f64>>, floor: f64) -> Vec<Array3<f64>> {
    let mut below: Option<&Array3<f64>> = None;
    for counts in &mut orders {
        counts.outer_iter_mut().into_par_iter().enumerate().for_each(|(context, mut counts)| {
            // The oldest observation and move are the highest digit of a context.
            let prior = below.map(|below| below.index_axis(Axis(0), context % below.dim().0));
            for (cell, mut levels) in counts.columns_mut().into_iter().enumerate() {
                if let Some(prior) = &prior {
                    levels.scaled_add(PRIOR_SAMPLES, &prior.column(cell));
                } else if levels.sum() == 0.0 {
                    levels[0] = 1.0;
                }
                levels /= levels.sum();
                let added: f64 = levels.iter().map(|chance| (floor - chance).max(0.0)).sum();
                levels.mapv_inplace(|chance| chance.max(floor));
                if let Some(likeliest) = levels.iter_mut().max_by(|a, b| a.total_cmp(b)) {
                    *likeliest -= added;
                }
            }
        });
        below = Some(counts);
    }
    orders
}

/// The mean log₂ chance of an observation under each order up to `history`, where each half of the
/// frames is scored by the other's model. All orders are scored on the same observations.
pub(super) fn held_out(halves: [Pooled; 2], history: usize) -> Vec<f64> {
    let (mut scores, mut observations) = (vec![0.0; history + 1], 0.0);
    for (trained, tested) in [(halves[0], halves[1]), (halves[1], halves[0])] {
        let counts: Vec<_> = (0..=history).map(|order| trained.order(order)).collect();
        let floor = floor_for(counts[0].sum_axis(Axis(1)));
        let mut model = smoothed(counts, floor);
        model.iter_mut().for_each(|chances| chances.par_mapv_inplace(f64::log2));
        for &(weight, tally) in tested.terms {
            for (context, counts) in tally.0[history].outer_iter().enumerate() {
                observations += weight * counts.iter().copied().map(f64::from).sum::<f64>();
                for (score, logs) in scores.iter_mut().zip(&model) {
                    let logs = logs.index_axis(Axis(0), context % logs.dim().0);
                    let terms = ndarray::Zip::from(&counts).and(&logs);
                    *score += weight * terms.fold(0.0, |sum, &n, log| sum + f64::from(n) * log);
                }
            }
        }
    }
    scores.into_iter().map(|score| score / observations).collect()
}
