//! Shares with 95% intervals that allow for correlation in time, by the method of batch means.
//!
//! The scatter between long blocks of frames gives each share's variance, and so the number of
//! independent samples that it is worth. The interval is Wilson's for that number.

use ndarray::ArrayD;
use plumetrace_base::quantiles::student_975;
use rayon::prelude::*;

use super::{
    sampling::MIN_BLOCKS,
    tables::{Counts, Estimate},
};

/// An entry takes the table's correlation as if it had seen that in this many more runs of hits.
const BORROWED_EVENTS: f64 = 3.0;

/// Running sums over blocks, for each cell of each plane of a table.
pub(super) struct Blocks {
    count: usize,
    planes: Vec<Vec<Sums>>,
}

/// Running sums over blocks, from which the correlation between two tables' errors follows.
pub(super) struct Covariances(Vec<Vec<[f64; 4]>>);

#[derive(Clone, Copy, Default)]
struct Sums {
    hits: f64,
    samples: f64,
    hits_squared: f64,
    product: f64,
    samples_squared: f64,
}

impl Blocks {
    pub fn new(planes: usize, cells: usize) -> Self {
        Self { count: 0, planes: (0..planes).map(|_| vec![Sums::default(); cells]).collect() }
    }

    /// `counts` adds a plane's misses and hits in the next block to two rows of zeros.
    pub fn add(&mut self, counts: impl Fn(usize, [&mut [f64]; 2]) + Sync) {
        self.count += 1;
        self.planes.par_iter_mut().enumerate().for_each(|(plane, sums)| {
            let (mut misses, mut hits) = (vec![0.0; sums.len()], vec![0.0; sums.len()]);
            counts(plane, [&mut misses, &mut hits]);
            for ((sums, h), misses) in sums.iter_mut().zip(hits).zip(misses) {
                let n = h + misses;
                sums.hits += h;
                sums.samples += n;
                sums.hits_squared += h * h;
                sums.product += h * n;
                sums.samples_squared += n * n;
            }
        });
    }

    /// The arrays have this `shape`. Each plane's sums are freed as its results are made.
    ///
    /// `unseen` is the share of the variance that lies in the correlation between blocks.
    pub fn finish(self, shape: &[usize], unseen: f64) -> (Estimate, Counts) {
        let freedom = if self.count < MIN_BLOCKS { f64::NAN } else { self.count as f64 - 1.0 };
        let (unbiased, z) = ((freedom + 1.0) / freedom / (1.0 - unseen), student_975(freedom));
        let totals = |plane: &Vec<Sums>| {
            let mixed = plane.iter().filter(|sums| sums.binomial_variance() > 0.0);
            mixed.fold([0.0; 2], |[a, b], sums| [a + sums.scatter(), b + sums.binomial_variance()])
        };
        let totals: Vec<_> = self.planes.par_iter().map(totals).collect();
        let total = |part: usize| totals.iter().map(|plane| plane[part]).sum::<f64>();
        let typical = total(0) / total(1);
        let bound = |sums: &Sums, z: f64| {
            // An entry with few hits, or few misses, shows little of its scatter, so it borrows the table's.
            let borrowed = BORROWED_EVENTS * typical.max(1.0);
            let inflation =
                (sums.scatter() + borrowed * typical) / (sums.binomial_variance() + borrowed);
            wilson(sums.share(), sums.samples / (unbiased * inflation).max(1.0), z)
        };
        let [mut value, mut low, mut high, mut hits, mut samples] =
            [(); 5].map(|()| Vec::with_capacity(shape.iter().product()));
        for plane in self.planes {
            low.par_extend(plane.par_iter().map(|sums| bound(sums, -z)));
            high.par_extend(plane.par_iter().map(|sums| bound(sums, z)));
            value.extend(plane.iter().map(Sums::share));
            hits.extend(plane.iter().map(|sums| sums.hits));
            samples.extend(plane.iter().map(|sums| sums.samples));
        }
        let [value, low, high, hits, samples] = [value, low, high, hits, samples].map(|values| {
            ArrayD::from_shape_vec(shape, values).expect("the planes fill the shape")
        });
        (Estimate { value, low, high }, Counts { hits, samples })
    }
}

impl Covariances {
    pub fn new(planes: usize, cells: usize) -> Self {
        Self(vec![vec![[0.0; 4]; cells]; planes])
    }

    /// `counts` is as for [`Blocks::add`]. `common` has the misses and hits of the other table.
    pub fn add(&mut self, common: &[Vec<f64>; 2], counts: impl Fn(usize, [&mut [f64]; 2]) + Sync) {
        self.0.par_iter_mut().enumerate().for_each(|(plane, sums)| {
            let (mut misses, mut hits) = (vec![0.0; sums.len()], vec![0.0; sums.len()]);
            counts(plane, [&mut misses, &mut hits]);
            for (cell, sums) in sums.iter_mut().enumerate() {
                let (h, n) = (hits[cell], hits[cell] + misses[cell]);
                let (k, m) = (common[1][cell], common[0][cell] + common[1][cell]);
                *sums = [sums[0] + h * k, sums[1] + h * m, sums[2] + n * k, sums[3] + n * m];
            }
        });
    }

    /// For each cell of each plane. They are the last planes of `own`, and `common` has one.
    pub fn correlations(self, own: &Blocks, common: &Blocks) -> Vec<f64> {
        let planes = self.0.iter().zip(&own.planes[own.planes.len() - self.0.len()..]);
        let cells = planes.flat_map(|(sums, own)| sums.iter().zip(own).zip(&common.planes[0]));
        let correlation = |(([hk, hm, nk, nm], own), common): ((&[f64; 4], &Sums), &Sums)| {
            let (p, q) = (own.share(), common.share());
            let ratio =
                (hk - q * hm - p * nk + p * q * nm) / (own.scatter() * common.scatter()).sqrt();
            if ratio.is_finite() { ratio.clamp(-1.0, 1.0) } else { 0.0 }
        };
        cells.map(correlation).collect()
    }
}

impl Sums {
    fn share(&self) -> f64 {
        self.hits / self.samples
    }

    /// The variance of the number of hits, were the samples independent.
    fn binomial_variance(&self) -> f64 {
        self.hits * (1.0 - self.share())
    }

    /// The same variance as the blocks show it: Σ (hits − share · samples)².
    fn scatter(&self) -> f64 {
        let share = self.share();
        self.hits_squared - 2.0 * share * self.product + share * share * self.samples_squared
    }
}

/// The end of Wilson's interval that lies `z` standard errors from `share`.
fn wilson(share: f64, samples: f64, z: f64) -> f64 {
    let spread = z * (samples * share * (1.0 - share) + z * z / 4.0).max(0.0).sqrt();
    let end = (samples * share + z * z / 2.0 + spread) / (samples + z * z);
    if z < 0.0 { end.clamp(0.0, share.max(0.0)) } else { end.clamp(share.min(1.0), 1.0) }
}

#[cfg(test)]
mod tests {
    use ndarray::Array1;
    use plumetrace_base::random::stream;
    use rand::RngExt;

    use super::*;

    #[test]
    fn wilson_intervals_match_the_published_ones() {
        assert!((wilson(0.1, 100.0, -1.96) - 0.0552).abs() < 1e-4);
        assert!((wilson(0.1, 100.0, 1.96) - 0.1744).abs() < 1e-4);
    }

    /// A binomial interval would cover the truth in under 40% of these chains.
    #[test]
    fn intervals_cover_the_truth_for_a_sticky_markov_chain() {
        const CHAINS: usize = 600;
        const BLOCK: usize = 300;
        let (truth, mut random) = (0.2, stream(1, "chains", 0));
        let mut states = Array1::from_shape_fn(CHAINS, |_| random.random_bool(truth));
        let mut blocks = Blocks::new(1, CHAINS);
        for _ in 0..20 {
            let hits = states.map_mut(|state| {
                let step = |_: &usize| {
                    if random.random_bool(0.1) {
                        *state = random.random_bool(truth);
                    }
                    *state
                };
                (0..BLOCK).filter(step).count() as f64
            });
            blocks.add(|_, [block_misses, block_hits]| {
                block_hits.copy_from_slice(&hits.to_vec());
                block_misses.copy_from_slice(&(BLOCK as f64 - &hits).to_vec());
            });
        }
        let (Estimate { low, high, .. }, _) = blocks.finish(&[CHAINS], 0.0);
        let covers = low.iter().zip(&high).filter(|&(&low, &high)| (low..high).contains(&truth));
        let coverage = covers.count() as f64 / CHAINS as f64;
        assert!((0.92..0.98).contains(&coverage), "{coverage}");
    }
}
