//! A searcher of your own, and its evaluation.

use anyhow::Result;
use plumetrace_search::{
    episodes::{Conditions, Environment, Runner, Summariser, Summary, World},
    policies::{CallOptions, Choice, DEFAULT_DISCOUNT, Decision, Dice, Planner},
};

use super::{
    model::{Belief, Model},
    plane::Move,
};
use crate::{Error, Monitor};

/// A rule for choosing moves. Implement it to compare your own searcher with
/// [`evaluate`].
///
/// A policy sees the belief, its own memory and its own dice, and never the source.
pub trait Policy: Sync {
    /// What the searcher carries from step to step. Each episode starts with the default.
    type Memory: Clone + Default;

    /// The next move, which must be one of [`Belief::allowed_moves`].
    fn choose(&self, belief: &Belief, memory: &mut Self::Memory, dice: &mut Dice) -> Move;

    /// Return `true` if [`choose`](Self::choose) never rolls the dice. Episodes with the same
    /// history then share one decision, which is faster.
    fn is_deterministic(&self) -> bool {
        false
    }
}

/// Runs `episodes` searches in `model` on all cores.
///
/// The starts are those of `plumetrace search` with the same seed, so the results compare.
///
/// # Errors
///
/// If the policy moves out of the arena.
pub fn evaluate(
    model: &Model,
    policy: &impl Policy,
    episodes: usize,
    seed: u64,
) -> Result<Summary, Error> {
    let run = || {
        let (world, max_time) = (World::of_model(&model.0)?, model.0.max_time);
        let environment = Environment::of_search(&model.0, &world, max_time, seed);
        let mut summariser = Summariser::new(Conditions::in_model(max_time, DEFAULT_DISCOUNT, 2));
        let planners = [InPlane { model, policy }];
        Runner::new(environment, &planners)?.run(0..episodes, &Monitor::silent(), |outcomes| {
            outcomes.iter().for_each(|outcome| summariser.add(&outcome.trial));
            Ok(())
        })?;
        Ok(summariser.summary())
    };
    run().map_err(Error::new)
}

struct InPlane<'a, P> {
    model: &'a Model,
    policy: &'a P,
}

impl<P: Policy> Planner for InPlane<'_, P> {
    type Memory = P::Memory;

    fn plan(&self, decisions: &mut [Decision<P::Memory>]) -> Result<Vec<Choice>> {
        let choose = |one: &mut Decision<_>| {
            let step =
                self.policy.choose(&Belief::new(self.model, one.belief), one.memory, one.dice);
            step.in_space().into()
        };
        Ok(decisions.iter_mut().map(choose).collect())
    }

    fn call_options(&self) -> CallOptions {
        CallOptions::singly(self.policy.is_deterministic())
    }
}
