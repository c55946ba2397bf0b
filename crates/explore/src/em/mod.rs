//! The learner of `efex`: where EM starts, and what is done about its local optima.

mod contexts;
mod splitting;

use anyhow::Result;
use plumetrace_base::{monitor::Monitor, random::Stream};

use super::{
    fit::Fit,
    model::{CloneModel, Convergence, PAPER_PSEUDOCOUNT},
    walk::{Sizes, Step},
};
use contexts::path_from_contexts;
use splitting::split_confused_nodes;

/// The random count that lets EM move visits which their contexts misplaced.
const CONTEXT_NOISE: f32 = 0.04;
const FROM_CONTEXTS: Convergence = Convergence { max_iterations: 5, min_gain: 1e-4 };
/// A graph whose actions are this certain, in bits, leaves a second start little to find.
const LOW_ENTROPY_BITS: f64 = 0.2;

/// For an agent that fits again soon, and so can spread the random start's EM over its rounds.
pub(crate) const BRIEF_EM: Convergence = Convergence { max_iterations: 10, min_gain: 1e-5 };
pub(crate) const FULL_EM: Convergence = Convergence { max_iterations: 400, min_gain: 1e-6 };

/// EM from random counts and nothing else, as in the CSCG paper.
pub fn plain_em(
    mut model: CloneModel,
    walk: &[Step],
    iterations: usize,
    random: &mut Stream,
    monitor: &Monitor,
) -> Result<Fit> {
    let progress = monitor.task("EM", iterations as u64);
    let until = Convergence { max_iterations: iterations, min_gain: f64::NEG_INFINITY };
    model.perturb(walk, 1.0, random);
    model.train_while(walk, until, || progress.advance(1).is_ok());
    monitor.check()?;
    Ok(Fit::decode(model, walk))
}

/// Fits one walk, again and again as it grows.
pub struct Learner {
    sizes: Sizes,
    patience: Convergence,
    /// The model that began at random, kept as a warm start.
    from_random: Option<CloneModel>,
    random: Stream,
}

impl Learner {
    /// `patience` limits the EM that begins at random.
    pub fn new(sizes: Sizes, patience: Convergence, random: Stream) -> Self {
        Self { sizes, patience, from_random: None, random }
    }

    /// EM from the walk's contexts. If that leaves much unexplained, as it does when symbols are
    /// few, EM from random counts as well, and the likelier of the two.
    pub fn fit(&mut self, walk: &[Step], monitor: &Monitor) -> Result<Fit> {
        let fit = self.fit_while(walk, &|| !monitor.is_cancelled());
        monitor.check()?;
        Ok(fit)
    }

    fn fit_while(&mut self, walk: &[Step], go_on: &dyn Fn() -> bool) -> Fit {
        if self.sizes.clones == 1 {
            // Nothing is hidden, so EM would end at the plain counts.
            let path: Vec<usize> = walk.iter().map(|step| step.symbol.index()).collect();
            return Fit::decode(self.counting(walk, &path), walk);
        }
        let Some(mut path) = path_from_contexts(walk, self.sizes) else {
            return Fit::decode(self.train_from_random(walk, go_on).clone(), walk);
        };
        split_confused_nodes(walk, &mut path, self.sizes, &mut self.random);
        let mut model = self.counting(walk, &path);
        model.perturb(walk, CONTEXT_NOISE, &mut self.random);
        model.train_while(walk, FROM_CONTEXTS, go_on);
        let mut fit = Fit::decode(model, walk);
        if fit.graph.entropy() > LOW_ENTROPY_BITS {
            fit.model.train_while(walk, self.patience, go_on);
            let rival = self.train_from_random(walk, go_on);
            let rival_wins = rival.bits_per_symbol(walk) < fit.model.bits_per_symbol(walk);
            fit = Fit::decode(if rival_wins { rival.clone() } else { fit.model }, walk);
        }
        fit
    }

    fn train_from_random(&mut self, walk: &[Step], go_on: &dyn Fn() -> bool) -> &CloneModel {
        let noise = if self.from_random.is_some() { CONTEXT_NOISE } else { 1.0 };
        let model =
            self.from_random.get_or_insert_with(|| CloneModel::new(self.sizes, PAPER_PSEUDOCOUNT));
        model.perturb(walk, noise, &mut self.random);
        model.train_while(walk, self.patience, go_on);
        model
    }

    fn counting(&self, walk: &[Step], path: &[usize]) -> CloneModel {
        CloneModel::counting(self.sizes, PAPER_PSEUDOCOUNT, walk, path)
    }
}
