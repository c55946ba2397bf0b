//! What a trained model says about a walk: where it is, where it went, and how likely it was.

use super::{
    kernel::{Paths, Trellis},
    table::{CloneModel, Hop},
};
use crate::walk::{Link, Step, links};

/// The belief over the clones of the latest symbol, updated one step at a time.
pub struct Filter {
    paths: Paths,
    trellis: Trellis,
    latest: Option<Step>,
}

impl Filter {
    pub fn new(paths: Paths) -> Self {
        Self { paths, trellis: Trellis::default(), latest: None }
    }

    /// With [`Paths::All`], returns the probability of the step's symbol given all before it.
    pub fn observe(&mut self, model: &CloneModel, step: Step) -> f32 {
        let link = self.latest.replace(step).and_then(|before| Link::between(before, step));
        self.trellis.forward(model, &[model.hop(link)], self.paths);
        self.trellis.messages.drain(..model.width());
        self.trellis.evidence[0]
    }

    /// With [`Paths::Best`], this is where the Viterbi path of the walk so far ends.
    pub fn likeliest_node(&self, model: &CloneModel) -> Option<usize> {
        let clone = likeliest(self.trellis.messages.iter().copied());
        Some(model.sizes.node(self.latest?.symbol, clone))
    }
}

/// The Viterbi path, and a filter that carries the decoding on past its end.
pub struct Decoding {
    pub path: Vec<usize>,
    pub filter: Filter,
}

impl CloneModel {
    /// The negative log-likelihood of the symbols given the actions.
    pub fn bits_per_symbol(&self, walk: &[Step]) -> f64 {
        let mut filter = Filter::new(Paths::All);
        let bits = walk.iter().map(|&step| -f64::from(filter.observe(self, step)).log2());
        bits.sum::<f64>() / walk.len() as f64
    }

    /// The probability, given the whole walk, that each step was at its node in `path`.
    pub fn path_posteriors(&self, walk: &[Step], path: &[usize]) -> Vec<f32> {
        let hops: Vec<Hop> = links(walk).map(|link| self.hop(link)).collect();
        let mut trellis = Trellis::default();
        trellis.forward(self, &hops, Paths::All);
        let mut posteriors = trellis.messages.clone();
        trellis.backward(self, &hops, &mut self.counts.clone(), &mut posteriors);
        let steps = posteriors.chunks(self.width()).skip(1).zip(path);
        steps.map(|(all, node)| all[node % self.sizes.clones] / all.iter().sum::<f32>()).collect()
    }

    pub fn viterbi(&self, walk: &[Step]) -> Decoding {
        let hops: Vec<Hop> = links(walk).map(|link| self.hop(link)).collect();
        let mut trellis = Trellis::default();
        trellis.forward(self, &hops, Paths::Best);
        let mut path = vec![0; walk.len()];
        let (mut onward, mut clone) = (Hop::Start, 0);
        for time in (0..walk.len()).rev() {
            let message = &trellis.messages[(time + 1) * self.width()..][..self.sizes.clones];
            clone = likeliest(message.iter().enumerate().map(|(from, belief)| match onward {
                Hop::Start => *belief,
                Hop::Along { block, pair } => belief * self.probability(block, pair, from, clone),
            }));
            path[time] = self.sizes.node(walk[time].symbol, clone);
            onward = hops[time];
        }
        let messages = trellis.messages.split_off(walk.len() * self.width());
        let trellis = Trellis { messages, evidence: Vec::new() };
        let filter = Filter { paths: Paths::Best, trellis, latest: walk.last().copied() };
        Decoding { path, filter }
    }
}

/// The position of the first largest weight.
fn likeliest(weights: impl Iterator<Item = f32>) -> usize {
    let larger = |best: (usize, f32), next: (usize, f32)| if next.1 > best.1 { next } else { best };
    weights.enumerate().fold((0, 0.0), larger).0
}
