//! The advection–diffusion law, fitted by maximum binomial likelihood.
//!
//! The logarithm of the rate is linear in log R, V and 1/λ, so this is a binomial regression with
//! a complementary log-log link. Its likelihood is concave, and Fisher scoring finds the maximum.

use ndarray::ArrayD;
use plumetrace_base::geometry::{Cell, Offset, Shape};
use rayon::prelude::*;
use serde::Serialize;

const MAX_ITERATIONS: usize = 200;
const MAX_HALVINGS: i32 = 40;
/// The relative error of a computed log-likelihood.
const ROUNDING: f64 = 1e-12;
/// Sums are taken over this many cells at a time, whatever the number of threads.
const CELLS_PER_SUM: usize = 1 << 12;

/// Pr(hit) = 1 − exp(−(R/d)·exp(V·x/2 − d/λ)), with lengths in cells.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Fit {
    /// R
    pub rate: f64,
    /// V
    pub wind: f64,
    /// λ
    pub length: f64,
}

/// log R, V and 1/λ.
type Coefficients = [f64; 3];

struct Observation {
    regressors: [f64; 3],
    share: f64,
    samples: f64,
}

impl Fit {
    /// The best fit with 1/λ ≥ |V|/2, if the shares in `hit` determine one. The source's cell is left out.
    pub fn to(hit: &ArrayD<f64>, samples: &ArrayD<f64>, source: Cell) -> Option<Self> {
        let cells = Shape::new(hit.shape()).cells().zip(hit).zip(samples);
        let usable = cells.filter(|&((cell, _), &samples)| cell != source && samples > 0.0);
        let observe = |((cell, &share), &samples): ((Cell, _), _)| Observation {
            regressors: regressors(cell - source),
            share,
            samples,
        };
        let [log_rate, wind, decay] = physical_maximum(&usable.map(observe).collect::<Vec<_>>())?;
        Some(Self { rate: log_rate.exp(), wind, length: 1.0 / decay })
    }

    /// The root-mean-square error of the law over that of `hit` itself, less what the samples' own
    /// scatter explains. The source's cell is left out.
    pub fn misfit(self, hit: &ArrayD<f64>, samples: &ArrayD<f64>, source: Cell) -> f64 {
        let shape = Shape::new(hit.shape());
        let cells = shape.cells().zip(self.map(shape, source)).zip(hit.iter().zip(samples));
        let (mut errors, mut squares) = (0.0, 0.0);
        for ((_, law), (share, samples)) in
            cells.filter(|&((cell, _), (_, &samples))| cell != source && samples > 0.0)
        {
            errors += (share - law).powi(2) - share * (1.0 - share) / samples;
            squares += share * share;
        }
        (f64::max(errors, 0.0) / squares).sqrt()
    }

    /// The law's Pr(hit) over a window. It is 1 at the source.
    pub fn map(self, shape: Shape, source: Cell) -> ArrayD<f64> {
        let coefficients = [self.rate.ln(), self.wind, 1.0 / self.length];
        let law = shape.cells().map(|cell| match cell == source {
            true => 1.0,
            false => hit_probability(rate(coefficients, regressors(cell - source))),
        });
        ArrayD::from_shape_vec(&*shape, law.collect()).expect("each cell has a value")
    }
}

/// With 1/λ < |V|/2 the plume would grow without end. The likelihood is concave, so if its maximum
/// lies there, the best that is physical has 1/λ = V/2 or −V/2, or else both are zero.
fn physical_maximum(cells: &[Observation]) -> Option<Coefficients> {
    let is_physical = |&[_, wind, decay]: &Coefficients| decay >= wind.abs() / 2.0;
    let free = maximise(cells, &[[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]])?;
    if is_physical(&free) {
        return Some(free);
    }
    let rate = [1.0, 0.0, 0.0];
    let edges: [&[Coefficients]; 3] =
        [&[rate, [0.0, 2.0, 1.0]], &[rate, [0.0, -2.0, 1.0]], &[rate]];
    let fits =
        edges.into_iter().filter_map(|directions| maximise(cells, directions)).filter(is_physical);
    fits.max_by(|&a, &b| log_likelihood(cells, a).total_cmp(&log_likelihood(cells, b)))
}

/// Fisher scoring along the given `directions`, with each step halved until it climbs.
fn maximise(cells: &[Observation], directions: &[Coefficients]) -> Option<Coefficients> {
    let mut best = [0.0; 3];
    let mut height = log_likelihood(cells, best);
    for _ in 0..MAX_ITERATIONS {
        let step = scoring_step(cells, best, directions)?;
        let mut trials = (0..MAX_HALVINGS).map(|halvings| {
            let trial = [0, 1, 2].map(|i| best[i] + step[i] * 0.5f64.powi(halvings));
            (trial, log_likelihood(cells, trial))
        });
        let noise = ROUNDING * height.abs();
        let (better, higher) = trials.find(|&(_, other)| other >= height - noise)?;
        if higher <= height + noise {
            return Some(better);
        }
        (best, height) = (better, higher);
    }
    None
}

fn regressors(offset: Offset) -> [f64; 3] {
    [1.0, offset.x as f64 / 2.0, -offset.length()]
}

/// Kept within a range where neither a hit nor a miss is impossible in floating point.
fn rate(coefficients: Coefficients, terms: [f64; 3]) -> f64 {
    let exponent: f64 = (0..3).map(|i| coefficients[i] * terms[i]).sum();
    (exponent.exp() / -terms[2]).clamp(1e-300, 1e300)
}

fn hit_probability(rate: f64) -> f64 {
    -(-rate).exp_m1()
}

fn log_likelihood(cells: &[Observation], coefficients: Coefficients) -> f64 {
    let of_cell = |cell: &Observation| {
        let rate = rate(coefficients, cell.regressors);
        cell.samples * (cell.share * hit_probability(rate).ln() - (1.0 - cell.share) * rate)
    };
    let parts = cells.par_chunks(CELLS_PER_SUM).map(|cells| cells.iter().map(of_cell).sum());
    parts.collect::<Vec<f64>>().iter().sum()
}

/// The gradient of the log-likelihood, divided by the Fisher information.
fn scoring_step(
    cells: &[Observation],
    coefficients: Coefficients,
    directions: &[Coefficients],
) -> Option<Coefficients> {
    let parts = cells.par_chunks(CELLS_PER_SUM).map(|cells| derivatives(cells, coefficients));
    let parts: Vec<_> = parts.collect();
    let gradient: [f64; 3] = [0, 1, 2].map(|i| parts.iter().map(|part| part.0[i]).sum());
    let row = |i: usize| [0, 1, 2].map(|j| parts.iter().map(|part| part.1[i][j]).sum());
    let information: [[f64; 3]; 3] = [0, 1, 2].map(row);
    let dot = |a: [f64; 3], b: [f64; 3]| (0..3).map(|i| a[i] * b[i]).sum::<f64>();
    // A direction that is left out gets a row of the identity, and so a step of zero.
    let along = |i: usize, j: usize| match (directions.get(i), directions.get(j)) {
        (Some(&a), Some(&b)) => dot(a, information.map(|row| dot(row, b))),
        _ => f64::from(i == j),
    };
    let slopes =
        [0, 1, 2].map(|i| directions.get(i).map_or(0.0, |&direction| dot(direction, gradient)));
    let lengths = solve([0, 1, 2].map(|i| [0, 1, 2].map(|j| along(i, j))), slopes)?;
    Some([0, 1, 2].map(|i| {
        directions.iter().zip(lengths).map(|(direction, length)| direction[i] * length).sum()
    }))
}

/// The gradient and the Fisher information.
fn derivatives(cells: &[Observation], coefficients: Coefficients) -> ([f64; 3], [[f64; 3]; 3]) {
    let (mut gradient, mut information) = ([0.0; 3], [[0.0; 3]; 3]);
    for cell in cells {
        let (terms, rate) = (cell.regressors, rate(coefficients, cell.regressors));
        let probability = hit_probability(rate);
        let weight = cell.samples * rate / probability;
        let curvature = weight * (rate * (-rate).exp());
        for i in 0..3 {
            gradient[i] += weight * (cell.share - probability) * terms[i];
            for j in 0..3 {
                information[i][j] += curvature * terms[i] * terms[j];
            }
        }
    }
    (gradient, information)
}

/// Cramer's rule for a symmetric matrix. `None` if it is singular.
fn solve(matrix: [[f64; 3]; 3], right: [f64; 3]) -> Option<[f64; 3]> {
    let determinant = |[a, b, c]: [[f64; 3]; 3]| -> f64 {
        let minor = |i: usize, j: usize| b[i % 3] * c[j % 3] - b[j % 3] * c[i % 3];
        (0..3).map(|i| a[i] * minor(i + 1, i + 2)).sum()
    };
    let whole = determinant(matrix);
    let component = |i: usize| {
        let mut replaced = matrix;
        replaced[i] = right;
        determinant(replaced) / whole
    };
    (whole > 1e-12 * matrix[0][0] * matrix[1][1] * matrix[2][2]).then(|| [0, 1, 2].map(component))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 24, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_law_is_recovered_from_its_own_map(
            rate in 0.05..20.0f64, wind in 0.0..3.0f64, extra_decay in 0.01..0.5f64, axes in 2..=3usize,
        ) {
            let (shape, source) = (Shape::new(&[40, 15, 3][..axes]), Cell::new(5, 7));
            let length = 1.0 / (wind / 2.0 + extra_decay);
            let law = shape.cells().map(|Cell { x, y, z }| {
                let (x, y) = (x as f64 - 5.0, y as f64 - 7.0);
                let d = (x * x + y * y + (z * z) as f64).sqrt();
                1.0 - (-rate / d * (wind * x / 2.0 - d / length).exp()).exp()
            });
            let law = ArrayD::from_shape_vec(&*shape, law.collect()).unwrap();
            let fit = Fit::to(&law, &ArrayD::ones(law.dim()), source).unwrap();
            prop_assert!((fit.rate / rate - 1.0).abs() < 1e-5, "{fit:?}");
            prop_assert!((fit.wind - wind).abs() < 1e-5 && (fit.length / length - 1.0).abs() < 1e-5);
            prop_assert!((fit.map(shape, source) - law).iter().all(|error| error.abs() < 1e-6));
        }
    }

    #[test]
    fn a_plume_that_grows_downwind_gets_the_best_law_that_does_not() {
        let (shape, source) = (Shape::new(&[30, 11]), Cell::new(2, 5));
        let growing = Fit { rate: 0.3, wind: 1.0, length: 2.5 }.map(shape, source);
        let samples = ArrayD::from_elem(growing.dim(), 1e6);
        let fit = Fit::to(&growing, &samples, source).unwrap();
        assert!((fit.wind / 2.0 * fit.length - 1.0).abs() < 1e-9, "{fit:?}");
        let height = |fit: Fit| {
            let cells = shape
                .cells()
                .zip(fit.map(shape, source))
                .zip(&growing)
                .filter(|((cell, _), _)| *cell != source);
            cells.map(|((_, law), p)| p * law.ln() + (1.0 - p) * (1.0 - law).ln()).sum::<f64>()
        };
        for (rate, decay, gap) in [
            (1.02, 1.0, 0.0),
            (0.98, 1.0, 0.0),
            (1.0, 1.02, 0.0),
            (1.0, 0.98, 0.0),
            (1.0, 1.0, 0.01),
        ] {
            let (wind, length) = (fit.wind * decay - gap, fit.length / decay);
            assert!(height(Fit { rate: fit.rate * rate, wind, length }) < height(fit));
        }
        assert!(fit.misfit(&growing, &samples, source) > 0.1);
        assert!(fit.misfit(&fit.map(shape, source), &samples, source) == 0.0);
    }

    #[test]
    fn a_single_row_downwind_cannot_tell_wind_from_decay() {
        let hit = ArrayD::from_shape_fn(vec![9], |cell| 0.5 / (1 + cell[0]) as f64);
        assert_eq!(Fit::to(&hit, &ArrayD::ones(vec![9]), Cell::new(0, 0)), None);
    }
}
