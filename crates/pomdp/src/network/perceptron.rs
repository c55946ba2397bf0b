//! Dense layers with rectifiers between them, and one output.

use ndarray::{Array1, Array2, ArrayView2, Axis, linalg::general_mat_mul, s};
use plumetrace_base::{random::Stream, simd::vectorized};
use rand_distr::{Distribution, StandardNormal};

/// The rectifier is (x + √(x² + 4 × this))/2. A kink would put ripples in the values, and the policy
/// in loops.
const SOFTNESS: f32 = 0.01;

/// Each layer is `[input, output]`, and has its biases as one more row.
#[derive(Clone)]
pub struct Perceptron {
    pub layers: Vec<Array2<f32>>,
}

impl Perceptron {
    /// `widths` are those of the input and the hidden layers. It starts out giving `output` always.
    pub(super) fn new(widths: &[usize], output: f32, random: &mut Stream) -> Self {
        let hidden = |pair: &[usize]| {
            let spread = (1.0 / pair[0] as f32).sqrt();
            Array2::from_shape_fn((pair[0] + 1, pair[1]), |(row, _)| {
                let draw: f32 = StandardNormal.sample(random);
                if row < pair[0] { spread * draw } else { 0.0 }
            })
        };
        let mut layers: Vec<_> = widths.windows(2).map(hidden).collect();
        let last = widths[widths.len() - 1];
        layers
            .push(Array2::from_shape_fn((last + 1, 1), |(row, _)| output * f32::from(row == last)));
        Self { layers }
    }

    /// Whether the layers fit each other, and an input of that length.
    pub fn fits(&self, inputs: usize) -> bool {
        let mut widths = self.layers.iter().map(Array2::ncols);
        let mut pairs = [inputs].into_iter().chain(widths.clone()).zip(&self.layers);
        pairs.all(|(width, layer)| layer.nrows() == width + 1) && widths.next_back() == Some(1)
    }

    /// An output for each row.
    pub(super) fn apply(&self, inputs: ArrayView2<f32>) -> Array1<f32> {
        self.activations(inputs).pop().expect("there is a layer").remove_axis(Axis(1))
    }

    fn activations(&self, inputs: ArrayView2<f32>) -> Vec<Array2<f32>> {
        let mut all: Vec<Array2<f32>> = Vec::new();
        for (number, layer) in (1..).zip(&self.layers) {
            let before = all.last().map_or(inputs.view(), |layer| layer.view());
            let mut after = Array2::zeros((before.nrows(), layer.ncols()));
            after.assign(&layer.row(before.ncols()));
            general_mat_mul(1.0, &before, &layer.slice(s![..-1, ..]), 1.0, &mut after);
            if number < self.layers.len() {
                let sums = after.as_slice_mut().expect("it is in C order");
                vectorized(
                    #[inline(always)]
                    || {
                        sums.iter_mut().for_each(|sum| {
                            *sum = 0.5 * (*sum + (*sum * *sum + 4.0 * SOFTNESS).sqrt())
                        })
                    },
                );
            }
            all.push(after);
        }
        all
    }

    /// Writes the gradient of a loss into `gradient`. `slope` is the loss's derivative by the
    /// output, given the row and that output.
    pub(super) fn differentiate(
        &self,
        inputs: ArrayView2<f32>,
        slope: impl Fn(usize, f32) -> f32,
        gradient: &mut Self,
    ) {
        let mut activations = self.activations(inputs);
        let mut slopes = activations.pop().expect("there is a layer");
        slopes.indexed_iter_mut().for_each(|((row, _), output)| *output = slope(row, *output));
        for (layer, gradient) in self.layers.iter().zip(&mut gradient.layers).rev() {
            let hidden = activations.pop();
            let before = hidden.as_ref().map_or(inputs.view(), |layer| layer.view());
            general_mat_mul(1.0, &before.t(), &slopes, 0.0, &mut gradient.slice_mut(s![..-1, ..]));
            gradient.row_mut(before.ncols()).assign(&slopes.sum_axis(Axis(0)));
            if hidden.is_some() {
                let mut earlier = Array2::zeros(before.raw_dim());
                general_mat_mul(1.0, &slopes, &layer.slice(s![..-1, ..]).t(), 0.0, &mut earlier);
                earlier.zip_mut_with(&before, |slope, &y| *slope *= y * y / (y * y + SOFTNESS));
                slopes = earlier;
            }
        }
    }

    /// The same function, of inputs from which `shift` has been taken.
    pub(super) fn with_input_shift(mut self, shift: &Array1<f32>) -> Self {
        let (weights, mut biases) = self.layers[0].multi_slice_mut((s![..-1, ..], s![-1, ..]));
        biases += &shift.dot(&weights);
        self
    }

    pub(super) fn zeroed(&self) -> Self {
        Self { layers: self.layers.iter().map(|layer| Array2::zeros(layer.raw_dim())).collect() }
    }
}
