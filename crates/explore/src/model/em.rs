//! Expectation–maximisation (Baum–Welch) on the transition counts.

use super::{
    kernel::{Paths, Trellis},
    table::{CloneModel, Hop},
};
use crate::walk::{Step, links};

/// When EM stops.
#[derive(Clone, Copy)]
pub struct Convergence {
    pub max_iterations: usize,
    /// The least gain, in bits per symbol, that earns another iteration.
    pub min_gain: f64,
}

impl CloneModel {
    /// Runs EM from the present counts. Returns the bits per symbol before the last iteration.
    pub fn train(&mut self, walk: &[Step], until: Convergence) -> f64 {
        self.train_while(walk, until, || true)
    }

    /// `go_on` is asked after each iteration.
    pub fn train_while(
        &mut self,
        walk: &[Step],
        until: Convergence,
        go_on: impl Fn() -> bool,
    ) -> f64 {
        let hops: Vec<Hop> = links(walk)
            .map(|link| match link {
                Some(link) => Hop::Along { block: self.insert(link), pair: self.pair(link) },
                None => Hop::Start,
            })
            .collect();
        let mut trellis = Trellis::default();
        let mut expected = self.counts.clone();
        let mut bits = f64::INFINITY;
        for _ in 0..until.max_iterations {
            expected.blocks.fill(0.0);
            expected.totals.fill(0.0);
            trellis.forward(self, &hops, Paths::All);
            trellis.backward(self, &hops, &mut expected, &mut []);
            std::mem::swap(&mut self.counts, &mut expected);
            let before = std::mem::replace(&mut bits, mean_bits(&trellis.evidence));
            if before - bits < until.min_gain || !go_on() {
                break;
            }
        }
        bits
    }
}

/// One logarithm serves several factors, whose product cannot underflow an `f64`.
fn mean_bits(probabilities: &[f32]) -> f64 {
    let products =
        probabilities.chunks(8).map(|chunk| chunk.iter().map(|&p| f64::from(p)).product::<f64>());
    -products.map(f64::log2).sum::<f64>() / probabilities.len() as f64
}
