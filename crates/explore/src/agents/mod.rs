//! The explorers. Each is given [`Sizes`] and a random stream, and then sees only its own walk.

mod adaptive;
mod agent;
mod checks;
mod efex;
mod max;
mod novelty;
mod routes;

use anyhow::Result;
use rand::SeedableRng;

pub(crate) use agent::any_action;

use plumetrace_base::{choices, monitor::Monitor, random::Stream};

use super::{
    em::{BRIEF_EM, Learner},
    walk::{Action, Sizes, Step},
};
use agent::Agent;

choices! {
    pub enum AgentKind {
        /// Takes each action with equal probability
        Random = "random",
        /// Algorithm 1 of the eFeX paper: a random walk, EM, then a route to the frontier
        Efex = "efex",
        /// Goes to the nearest pair that it is least sure of, and maps as it goes
        Adaptive = "adaptive",
        /// Plans toward the disagreement of an ensemble of forward models, taking symbols for states
        Max = "max",
    }
}

/// What the papers set for their agents.
#[derive(Clone, Copy)]
pub struct Schedule {
    /// The L of eFeX.
    pub walk_length: usize,
    /// The random steps with which MAX begins.
    pub warm_up: usize,
}

impl AgentKind {
    pub(super) fn build(
        self,
        sizes: Sizes,
        schedule: Schedule,
        mut random: Stream,
    ) -> Box<dyn Agent> {
        let learner = Learner::new(sizes, BRIEF_EM, Stream::from_rng(&mut random));
        match self {
            Self::Random => Box::new(RandomWalker { sizes, random }),
            Self::Efex => Box::new(efex::Efex::new(sizes, schedule.walk_length, learner, random)),
            Self::Adaptive => Box::new(adaptive::Adaptive::new(sizes, random)),
            Self::Max => Box::new(max::Max::new(sizes, schedule.warm_up, random)),
        }
    }
}

struct RandomWalker {
    sizes: Sizes,
    random: Stream,
}

impl Agent for RandomWalker {
    fn act(&mut self, _: &[Step], _: &Monitor) -> Result<Action> {
        Ok(any_action(self.sizes, &mut self.random))
    }
}
