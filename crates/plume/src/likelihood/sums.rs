//! From the tallies of each block of frames to the tables of one sensor and lag.

use ndarray::{Array2, ArrayD, Axis};
use plumetrace_base::geometry::Shape;

use super::{
    Counted, Estimate, Fit, Params, Tables,
    intervals::Blocks,
    pass::TallySpec,
    smoothing::held_out,
    symmetry::Image,
    tally::{Pooled, Tally},
};
use crate::movie::Frames;

pub(super) struct Sums<'a> {
    shape: Shape,
    images: &'a [Image],
    pub thresholds: Vec<f64>,
    lag: f64,
    /// The weight of each whole lag around `lag`, and its place among the tallies of the pass.
    mixture: Vec<(f64, usize)>,
    singles: Blocks,
    pairs: Blocks,
    /// As `[level, cell]`, without images.
    pub own_counts: Array2<f64>,
}

impl<'a> Sums<'a> {
    /// Adds what it needs counted to `specs`.
    pub fn new(
        shape: Shape,
        images: &'a [Image],
        thresholds: Vec<f64>,
        lag: f64,
        specs: &mut Vec<TallySpec>,
    ) -> Self {
        let around = [(1.0 - lag.fract(), lag.floor()), (lag.fract(), lag.ceil())];
        let mixture =
            around.into_iter().filter(|&(weight, _)| weight > 0.0).map(|(weight, lag)| {
                let spec = TallySpec { thresholds: thresholds.clone(), lag: lag as usize };
                let place = specs.iter().position(|other| *other == spec).unwrap_or_else(|| {
                    specs.push(spec);
                    specs.len() - 1
                });
                (weight, place)
            });
        Self {
            shape,
            images,
            lag,
            mixture: mixture.collect(),
            singles: Blocks::new(1, shape.size()),
            pairs: Blocks::new(2 * shape.moves().len(), shape.size()),
            own_counts: Array2::zeros((thresholds.len() + 1, shape.size())),
            thresholds,
        }
    }

    fn terms<'t>(&self, tallies: &'t [Tally]) -> Vec<(f64, &'t Tally)> {
        self.mixture.iter().map(|&(weight, place)| (weight, &tallies[place])).collect()
    }

    /// Takes one block's tallies, in which a hit is any level above 0.
    pub fn add(&mut self, tallies: &[Tally]) {
        let (shape, images, terms) = (self.shape, self.images, self.terms(tallies));
        let (levels, moves) = (self.thresholds.len() + 1, shape.moves().len());
        let lagless = Pooled { shape, images, terms: &[(1.0, terms[0].1)] };
        let own = terms[0].1.0[0].index_axis(Axis(0), 0);
        self.own_counts.zip_mut_with(&own, |sum, &count| *sum += f64::from(count));
        self.singles.add(|_, counts| {
            (0..levels).for_each(|level| lagless.add_to(counts[level.min(1)], 0, 0, level));
        });
        let pooled = Pooled { terms: &terms, ..lagless };
        self.pairs.add(|plane, counts| {
            for seen in if plane < moves { 0..1 } else { 1..levels } {
                let context = seen * moves + plane % moves;
                (0..levels)
                    .for_each(|level| pooled.add_to(counts[level.min(1)], 1, context, level));
            }
        });
    }

    /// `parts` has all the tallies of the pass, for each of [`Params::kept_parts`].
    pub fn finish(
        self,
        parts: &[Vec<Tally>],
        params: &Params,
        movie: &dyn Frames,
        counted: Vec<Counted>,
    ) -> Tables {
        let (shape, images, source_cell) = (self.shape, self.images, movie.source_cell());
        let terms: Vec<_> = parts.iter().map(|tallies| self.terms(tallies)).collect();
        let held_out = params.history.map_or(Vec::new(), |history| {
            held_out([0, 1].map(|half| Pooled { shape, images, terms: &terms[half] }), history)
        });
        let orders =
            if params.level_count() > 2 || params.depth() > 1 { params.depth() + 1 } else { 0 };
        let all = Pooled { shape, images, terms: &terms.concat() };
        let level_counts = (0..orders).map(|order| all.order(order)).collect();
        let (hit, hit_counts) = self.singles.finish(&shape);
        let (hit_given, hit_given_counts) =
            self.pairs.finish(&[&[2, shape.moves().len()], &*shape].concat());
        Tables {
            shape,
            source_cell,
            symmetry: params.symmetry,
            thresholds: self.thresholds,
            lag: self.lag,
            units: movie.units(),
            fit: Fit::to(&hit.value, &hit_counts.samples, source_cell),
            alpha: alpha(&hit, &hit_given),
            hit,
            hit_counts,
            hit_given,
            hit_given_counts,
            level_counts,
            held_out,
            histogram: None,
            counted,
        }
    }
}

/// The interval is that of `hit_given`, which has far fewer samples than `hit`.
fn alpha(hit: &Estimate, hit_given: &Estimate) -> Estimate {
    let log_hit = hit.value.mapv(|share| if share > 0.0 { share.ln() } else { f64::NAN });
    let exponent = |given: &ArrayD<f64>| {
        let after_hit = ndarray::Zip::from(given.index_axis(Axis(0), 1));
        after_hit.and_broadcast(&log_hit).par_map_collect(|given, log_hit| {
            Some(given.ln() / log_hit).filter(|alpha| alpha.is_finite()).map_or(f64::NAN, f64::abs)
        })
    };
    Estimate {
        value: exponent(&hit_given.value),
        low: exponent(&hit_given.high),
        high: exponent(&hit_given.low),
    }
}
