//! From the tallies of each block of frames to the tables of one sensor and lag.

use ndarray::{Array2, Array3, ArrayD, Axis, Zip};
use plumetrace_base::geometry::Shape;
use rayon::prelude::*;

use super::{
    Counted, Estimate, Fit, Params, Tables,
    intervals::{Blocks, Covariances},
    pass::TallySpec,
    sampling::{PARTS, Sampling},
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
    /// Between `hit` and each move after a hit.
    covariances: Covariances,
    sampling: Sampling,
    /// The counts of order 0 in this block that are in `sampling` already.
    in_parts: Array2<f64>,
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
        (correlation_time, blocks): (f64, usize),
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
            covariances: Covariances::new(shape.moves().len(), shape.size()),
            sampling: Sampling {
                correlation_time,
                blocks,
                level_counts: Array3::zeros((PARTS, thresholds.len() + 1, shape.size())),
            },
            in_parts: Array2::zeros((thresholds.len() + 1, shape.size())),
            own_counts: Array2::zeros((thresholds.len() + 1, shape.size())),
            thresholds,
        }
    }

    fn terms<'t>(&self, tallies: &'t [Tally]) -> Vec<(f64, &'t Tally)> {
        self.mixture.iter().map(|&(weight, place)| (weight, &tallies[place])).collect()
    }

    /// Takes the tallies of a block so far. What is new in them belongs to this part.
    pub fn add_to_part(&mut self, tallies: &[Tally], part: usize) {
        let terms = [(1.0, self.terms(tallies)[0].1)];
        let counts = Pooled { shape: self.shape, images: self.images, terms: &terms }.order(0);
        let counts = counts.index_axis_move(Axis(0), 0);
        let sums = self.sampling.level_counts.index_axis_mut(Axis(0), part);
        Zip::from(sums)
            .and(&counts)
            .and(&self.in_parts)
            .for_each(|sum, now, before| *sum += (now - before) as f32);
        self.in_parts = counts;
    }

    /// Takes one block's tallies, in which a hit is any level above 0.
    pub fn add(&mut self, tallies: &[Tally]) {
        let (shape, images, terms) = (self.shape, self.images, self.terms(tallies));
        let (levels, moves) = (self.thresholds.len() + 1, shape.moves().len());
        let lagless = Pooled { shape, images, terms: &[(1.0, terms[0].1)] };
        let own = terms[0].1.0[0].index_axis(Axis(0), 0);
        self.own_counts.zip_mut_with(&own, |sum, &count| *sum += f64::from(count));
        self.in_parts.fill(0.0);
        let mut singles = [(); 2].map(|()| vec![0.0; shape.size()]);
        (0..levels).for_each(|level| lagless.add_to(&mut singles[level.min(1)], 0, 0, level));
        self.singles.add(|_, counts| {
            counts.into_iter().zip(&singles).for_each(|(to, from)| to.copy_from_slice(from))
        });
        let pooled = Pooled { terms: &terms, ..lagless };
        let pairs = |plane: usize, counts: [&mut [f64]; 2]| {
            for seen in if plane < moves { 0..1 } else { 1..levels } {
                let context = seen * moves + plane % moves;
                (0..levels)
                    .for_each(|level| pooled.add_to(counts[level.min(1)], 1, context, level));
            }
        };
        self.pairs.add(pairs);
        self.covariances.add(&singles, |plane, counts| pairs(moves + plane, counts));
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
        let correlations = self.covariances.correlations(&self.pairs, &self.singles);
        let frames =
            counted.iter().map(|one| one.frames.len().div_ceil(one.stride)).max().unwrap_or(1);
        let Sampling { correlation_time, blocks, .. } = self.sampling;
        let unseen = ((correlation_time - 0.5) * blocks as f64 / frames as f64).min(0.5);
        let (hit, hit_counts) = self.singles.finish(&shape, unseen);
        let (hit_given, hit_given_counts) =
            self.pairs.finish(&[&[2, shape.moves().len()], &*shape].concat(), unseen);
        Tables {
            shape,
            source_cell,
            symmetry: params.symmetry,
            thresholds: self.thresholds,
            lag: self.lag,
            units: movie.units(),
            fit: Fit::to(&hit.value, &hit_counts.samples, source_cell),
            alpha: alpha(&hit, &hit_given, &correlations),
            hit,
            hit_counts,
            hit_given,
            hit_given_counts,
            level_counts,
            held_out,
            histogram: None,
            sampling: Some(self.sampling),
            counted,
        }
    }
}

/// The interval joins those of `hit_given` and `hit`, whose errors have these `correlations`, by Zou
/// and Donner's method for the difference of the logarithms of −log Pr.
fn alpha(hit: &Estimate, hit_given: &Estimate, correlations: &[f64]) -> Estimate {
    let after_hit = hit_given.parts().map(|(_, array)| array.index_axis(Axis(0), 1));
    let [given, hit] = [
        after_hit.each_ref().map(|array| array.as_slice()),
        hit.parts().map(|(_, array)| array.as_slice()),
    ]
    .map(|parts| parts.map(|part| part.expect("tables are in C order")));
    let entry = |index: usize| {
        let [above, above_most, above_least] = given.map(|part| -part[index].ln());
        let [below, below_most, below_least] = hit.map(|part| -part[index % part.len()].ln());
        let value = above / below;
        let reach = |one: f64, other: f64| {
            let [a, b] = [one, other].map(|ratio| ratio.ln().abs());
            (a * a + b * b - 2.0 * correlations[index] * a * b).sqrt().exp()
        };
        let ends = match value > 0.0 && value.is_finite() && above_least > 0.0 {
            true => [
                value / reach(above_least / above, below_most / below),
                value * reach(above_most / above, below_least / below),
            ],
            false => [above_least / below_most, above_most / below_least],
        };
        [value, ends[0], ends[1]]
            .map(|end| if end.is_finite() && below.is_finite() { end.abs() } else { f64::NAN })
    };
    let entries: Vec<[f64; 3]> = (0..correlations.len()).into_par_iter().map(entry).collect();
    let [value, low, high] = [0, 1, 2].map(|part| {
        let values = entries.iter().map(|entry| entry[part]).collect();
        ArrayD::from_shape_vec(after_hit[0].shape(), values).expect("each entry has a value")
    });
    Estimate { value, low, high }
}
