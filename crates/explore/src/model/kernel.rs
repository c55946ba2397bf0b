//! The forward and backward passes, on rows padded to a width `W` that the compiler vectorises.
//!
//! A transition's probability is never stored. It is (count + pseudocount) / (the row's total),
//! formed as it is needed, so the M-step of EM is a swap of two tables.

use std::array::from_fn;

use pulp::{Arch, Simd, WithSimd};

use super::table::{CloneModel, Counts, Hop, MAX_CLONES};

/// Rounding drifts the scale of the backward message, so it is reset this often.
const STEPS_BETWEEN_RESCALING: usize = 1024;

/// How the paths into a clone combine.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Paths {
    /// Their sum, which gives the posterior.
    All,
    /// The likeliest alone, as in the Viterbi algorithm.
    Best,
}

/// Forward messages: one before the first hop, then one after each.
#[derive(Default)]
pub(super) struct Trellis {
    /// Each sums to 1.
    pub messages: Vec<f32>,
    /// The probability of each symbol given those before it.
    pub evidence: Vec<f32>,
}

impl Trellis {
    /// Overwrites all but the first message.
    pub fn forward(&mut self, model: &CloneModel, hops: &[Hop], paths: Paths) {
        self.messages.resize((hops.len() + 1) * model.width(), 0.0);
        self.evidence.resize(hops.len(), 0.0);
        Arch::new().dispatch(Job { model, hops, pass: Pass::Forward(paths, self) });
    }

    /// Adds each transition's posterior probability to `expected`. A copy of the messages, if one
    /// is given, becomes the posterior of each step.
    pub fn backward(
        &self,
        model: &CloneModel,
        hops: &[Hop],
        expected: &mut Counts,
        copy: &mut [f32],
    ) {
        Arch::new().dispatch(Job { model, hops, pass: Pass::Backward(self, expected, copy) });
    }
}

enum Pass<'a> {
    Forward(Paths, &'a mut Trellis),
    Backward(&'a Trellis, &'a mut Counts, &'a mut [f32]),
}

/// A pass, compiled for each width and each instruction set.
struct Job<'a> {
    model: &'a CloneModel,
    hops: &'a [Hop],
    pass: Pass<'a>,
}

impl WithSimd for Job<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        match self.model.width() {
            4 => self.run::<4>(),
            8 => self.run::<8>(),
            16 => self.run::<16>(),
            32 => self.run::<32>(),
            64 => self.run::<64>(),
            _ => self.run::<MAX_CLONES>(),
        }
    }
}

impl Job<'_> {
    #[inline(always)]
    fn run<const W: usize>(self) {
        let kernel = Kernel::<W>::new(self.model);
        match self.pass {
            Pass::Forward(paths, trellis) => kernel.forward(self.hops, paths, trellis),
            Pass::Backward(trellis, expected, copy) => {
                kernel.backward(self.hops, trellis, expected, copy)
            }
        }
    }
}

struct Kernel<'a, const W: usize> {
    clones: usize,
    rows: &'a [[f32; W]],
    totals: &'a [[f32; W]],
    /// Zero in the padding, which keeps every message zero there.
    pseudocounts: [f32; W],
    pseudocounts_in_row: f32,
    prior: [f32; W],
}

impl<'a, const W: usize> Kernel<'a, W> {
    #[inline(always)]
    fn new(model: &'a CloneModel) -> Self {
        let clones = model.sizes.clones.min(W);
        let padded = |value: f32| from_fn(|lane| if lane < clones { value } else { 0.0 });
        Self {
            clones,
            rows: model.counts.blocks.as_chunks().0,
            totals: model.counts.totals.as_chunks().0,
            pseudocounts: padded(model.pseudocount),
            pseudocounts_in_row: model.pseudocounts_in_row(),
            prior: padded(1.0 / model.sizes.nodes() as f32),
        }
    }

    #[inline(always)]
    fn block(&self, block: u32) -> &'a [[f32; W]] {
        &self.rows[block as usize * self.clones..][..self.clones]
    }

    #[inline(always)]
    fn inverse_totals(&self, pair: u32) -> [f32; W] {
        zip(self.totals[pair as usize], [self.pseudocounts_in_row; W], |a, b| 1.0 / (a + b))
    }

    #[inline(always)]
    fn forward(&self, hops: &[Hop], paths: Paths, trellis: &mut Trellis) {
        let messages = trellis.messages.as_chunks_mut::<W>().0;
        let mut message = messages[0];
        for ((&hop, stored), evidence) in
            hops.iter().zip(&mut messages[1..]).zip(&mut trellis.evidence)
        {
            let joint = match (hop, paths) {
                (Hop::Start, _) => self.prior,
                (Hop::Along { block, pair }, Paths::All) => {
                    self.propagate(message, block, pair, |a, b| a + b)
                }
                (Hop::Along { block, pair }, Paths::Best) => {
                    self.propagate(message, block, pair, |a, b| if a > b { a } else { b })
                }
            };
            *evidence = sum(joint);
            message = scale(joint, 1.0 / *evidence);
            *stored = message;
        }
    }

    #[inline(always)]
    fn propagate(
        &self,
        message: [f32; W],
        block: u32,
        pair: u32,
        combine: impl Fn(f32, f32) -> f32 + Copy,
    ) -> [f32; W] {
        let weights = multiply(message, self.inverse_totals(pair));
        let mut joint = [0.0; W];
        for (&row, &weight) in self.block(block).iter().zip(&weights) {
            prevent_row_vectorisation();
            joint = zip(joint, scale(add(row, self.pseudocounts), weight), combine);
        }
        joint
    }

    #[inline(always)]
    fn backward(&self, hops: &[Hop], trellis: &Trellis, expected: &mut Counts, copy: &mut [f32]) {
        let posteriors = copy.as_chunks_mut::<W>().0;
        let messages = trellis.messages.as_chunks::<W>().0;
        let expected_rows = expected.blocks.as_chunks_mut::<W>().0;
        let expected_totals = expected.totals.as_chunks_mut::<W>().0;
        let mut future = [1.0; W];
        for (time, &hop) in hops.iter().enumerate().rev() {
            let Hop::Along { block, pair } = hop else {
                future = [1.0; W];
                continue;
            };
            if time % STEPS_BETWEEN_RESCALING == 0 {
                future = scale(future, 1.0 / sum(multiply(future, messages[time + 1])));
            }
            let factors = scale(self.inverse_totals(pair), 1.0 / trellis.evidence[time]);
            let weights = multiply(messages[time], factors);
            let tallies = &mut expected_rows[block as usize * self.clones..][..self.clones];
            let mut onward = [0.0; W];
            for (clone, (&row, tally)) in self.block(block).iter().zip(tallies).enumerate() {
                prevent_row_vectorisation();
                let continuations = multiply(add(row, self.pseudocounts), future);
                *tally = add(*tally, scale(continuations, weights[clone]));
                onward[clone] = sum(continuations);
            }
            let total = &mut expected_totals[pair as usize];
            let posterior = multiply(weights, onward);
            *total = add(*total, posterior);
            if let Some(message) = posteriors.get_mut(time) {
                *message = posterior;
            }
            future = multiply(factors, onward);
        }
    }
}

/// Stops the compiler from vectorising across rows, with gathers that are ten times slower.
#[inline(always)]
fn prevent_row_vectorisation() {
    std::hint::black_box(());
}

#[inline(always)]
fn zip<const W: usize>(mut a: [f32; W], b: [f32; W], f: impl Fn(f32, f32) -> f32) -> [f32; W] {
    for lane in 0..W {
        a[lane] = f(a[lane], b[lane]);
    }
    a
}

#[inline(always)]
fn add<const W: usize>(a: [f32; W], b: [f32; W]) -> [f32; W] {
    zip(a, b, |a, b| a + b)
}

#[inline(always)]
fn multiply<const W: usize>(a: [f32; W], b: [f32; W]) -> [f32; W] {
    zip(a, b, |a, b| a * b)
}

#[inline(always)]
fn scale<const W: usize>(a: [f32; W], factor: f32) -> [f32; W] {
    multiply(a, [factor; W])
}

/// Adds in one fixed order, so that every processor gives the same bits.
#[inline(always)]
fn sum<const W: usize>(values: [f32; W]) -> f32 {
    let quads = values.as_chunks::<4>().0;
    let [a, b, c, d] = quads[1..].iter().fold(quads[0], |total, &quad| add(total, quad));
    (a + c) + (b + d)
}
