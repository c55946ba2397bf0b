//! Fitting the perceptron to recent returns, by Adam.

use std::collections::VecDeque;

use ndarray::{Array1, Array2, ArrayView2, Axis};
use plumetrace_base::{random::Stream, simd::vectorized};
use rand::{RngExt, SeedableRng, seq::IndexedRandom};
use rayon::prelude::*;

use super::{perceptron::Perceptron, planner::moves_of};

/// A batch is differentiated in this many parts of this many rows, whatever the threads.
const PARTS: usize = 4;
const ROWS: usize = 128;
/// The latest rounds of experience that are kept.
pub(super) const ROUNDS_KEPT: usize = 8;
const MOMENTUM: f32 = 0.9;
const SQUARES_MOMENTUM: f32 = 0.99;
/// The share of the way by which the average follows the weights at each batch.
const AVERAGING: f32 = 0.02;

pub(super) struct Learner {
    /// Inputs are taken from their mean, since what they all share would slow descent.
    mean: Array1<f32>,
    /// It takes such inputs, as does `average`.
    weights: Perceptron,
    /// Less noisy than the weights, so it is what searches.
    average: Perceptron,
    gradients: Vec<Perceptron>,
    moments: [Perceptron; 2],
    batches: i32,
    /// Inputs less their mean, and their returns.
    rounds: VecDeque<(Array2<f32>, Vec<f32>)>,
    /// The features' places under each of the model's symmetries.
    images: Vec<Vec<usize>>,
    random: Stream,
}

impl Learner {
    /// `inputs` are typical ones. A perceptron that `is_trained` takes them as they are.
    pub fn new(
        (perceptron, is_trained): (Perceptron, bool),
        inputs: ArrayView2<f32>,
        images: Vec<Vec<usize>>,
        random: Stream,
    ) -> Self {
        let (sums, count) = (inputs.sum_axis(Axis(0)), (images.len() * inputs.nrows()) as f32);
        let mean_of = |feature| {
            images.iter().map(|image: &Vec<usize>| sums[image[feature]]).sum::<f32>() / count
        };
        let (mean, zeros) = (Array1::from_shape_fn(sums.len(), mean_of), perceptron.zeroed());
        let weights = if is_trained { perceptron.with_input_shift(&mean) } else { perceptron };
        Self {
            mean,
            average: weights.clone(),
            weights,
            gradients: vec![zeros.clone(); PARTS],
            moments: [zeros.clone(), zeros],
            batches: 0,
            rounds: VecDeque::new(),
            images,
            random,
        }
    }

    pub fn perceptron(&self) -> Perceptron {
        self.average.clone().with_input_shift(&-&self.mean)
    }

    pub fn remember(&mut self, mut inputs: Array2<f32>, returns: Vec<f32>) {
        inputs -= &self.mean;
        self.rounds.truncate(ROUNDS_KEPT - 1);
        self.rounds.push_front((inputs, returns));
    }

    /// Descends over about `samples` of them, each turned by a random symmetry.
    pub fn fit(&mut self, samples: usize, rate: f32, stop: &(dyn Fn() -> bool + Sync)) {
        for _ in (0..samples.div_ceil(PARTS * ROWS)).take_while(|_| !stop()) {
            let Self { weights, gradients, rounds, images, random, .. } = self;
            let streams: Vec<_> = gradients.iter().map(|_| Stream::from_rng(random)).collect();
            gradients.par_iter_mut().zip(streams).for_each(|(gradient, mut random)| {
                let mut batch = Array2::zeros((ROWS, images[0].len()));
                let draw = |mut row: ndarray::ArrayViewMut1<f32>| {
                    let (inputs, returns) = &rounds[random.random_range(0..rounds.len())];
                    let index = random.random_range(0..returns.len());
                    let image = images.choose(&mut random).expect("the identity is a symmetry");
                    let features = inputs.row(index).to_slice().expect("rows are contiguous");
                    let row = row.as_slice_mut().expect("rows are contiguous");
                    row.iter_mut().zip(image).for_each(|(to, &from)| *to = features[from]);
                    returns[index]
                };
                let returns: Vec<f32> = batch.outer_iter_mut().map(draw).collect();
                // Its mean is zero where the value is the mean return, so that learns no bias.
                let slope = |row: usize, output: f32| {
                    (moves_of(output) - returns[row]) / moves_of(output).max(1.0).sqrt()
                };
                weights.differentiate(batch.view(), slope, gradient);
            });
            self.descend(rate);
        }
    }

    fn descend(&mut self, rate: f32) {
        self.batches = self.batches.saturating_add(1);
        let unbiased = |momentum: f32| 1.0 - momentum.powi(self.batches);
        let warming = (self.batches as f32 / 50.0).min(1.0);
        let rate = warming * rate * unbiased(SQUARES_MOMENTUM).sqrt() / unbiased(MOMENTUM);
        let Self { weights, average, gradients, moments: [means, squares], .. } = self;
        let (total, parts) = gradients.split_first_mut().expect("a batch has a part");
        let states = (
            &mut weights.layers,
            &mut average.layers,
            &mut means.layers,
            &mut squares.layers,
            &mut total.layers,
        );
        states.into_par_iter().enumerate().for_each(
            |(layer, (weights, average, means, squares, total))| {
                parts.iter().for_each(|part| *total += &part.layers[layer]);
                let [weights, average, means, squares, total] =
                    [weights, average, means, squares, total]
                        .map(|array| array.as_slice_mut().expect("it is in C order"));
                vectorized(
                    #[inline(always)]
                    || {
                        let moments = means.iter_mut().zip(squares).zip(&*total);
                        for ((weight, average), ((mean, square), slope)) in
                            weights.iter_mut().zip(average).zip(moments)
                        {
                            // The tiny terms keep an idle weight's moments clear of denormals.
                            *mean += (1.0 - MOMENTUM) * (slope + 1e-20 - *mean);
                            *square += (1.0 - SQUARES_MOMENTUM) * (slope * slope + 1e-12 - *square);
                            *weight -= rate * *mean / square.sqrt();
                            *average += AVERAGING * (*weight - *average);
                        }
                    },
                );
            },
        );
    }
}
