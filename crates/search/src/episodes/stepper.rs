//! Episodes that the caller moves a step at a time, as reinforcement learning does.

use plumetrace_base::geometry::Move;

use super::environment::{Environment, Episode, SearcherStep, World};
use crate::{
    model::{Belief, Model, Searcher, kernels::Rows},
    policies::{Senses, move_number},
};

/// A search without its searchers.
pub struct Stepper {
    pub model: Model,
    pub world: World,
    pub walls: bool,
    pub max_time: usize,
    pub keeps_belief: bool,
}

/// One searcher's episode under way. It does not show the source.
pub struct SteppedEpisode {
    truth: Episode,
    searcher: Searcher,
    mass: Rows,
    last_move: Option<Move>,
}

impl SteppedEpisode {
    pub fn searcher(&self) -> Searcher {
        self.searcher
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Searching,
    Found,
    TimedOut,
}

impl Stepper {
    /// The start and the world's draws are those of that episode of a search with that seed.
    pub fn begin(&self, seed: u64, number: usize) -> SteppedEpisode {
        let start = SearcherStep { to: self.model.start, step: None };
        let truth = self.environment(seed).begin(number, &[start]);
        let first = if self.keeps_belief { Belief::first } else { Belief::without_probabilities };
        let belief = first(&self.model, truth.observed[0].level());
        SteppedEpisode {
            truth,
            searcher: belief.searcher,
            mass: belief.into_mass(),
            last_move: None,
        }
    }

    /// Without a move, or with one into a wall, it stays and still observes. An episode that is over
    /// stays as it is.
    pub fn step(&self, episode: &mut SteppedEpisode, step: Option<Move>) -> Status {
        if !episode.truth.is_over {
            let (here, mass) = (episode.searcher.position, std::mem::take(&mut episode.mass));
            let mut belief = Belief::from_mass(&self.model, episode.searcher, mass);
            let to = step.and_then(|step| belief.destination(step));
            let searcher_step = SearcherStep { to: to.unwrap_or(here), step: to.and(step) };
            // The seed was used up when the episode began.
            self.environment(0).step(&mut episode.truth, &[searcher_step]);
            let observed = episode.truth.observed[0];
            let (searcher_step, level) = (searcher_step.as_executed(observed), observed.level());
            match searcher_step.step {
                _ if episode.truth.is_over => belief.searcher.position = searcher_step.to,
                Some(step) => _ = belief.update(step, level),
                None => _ = belief.observe(level),
            }
            (episode.searcher, episode.mass) = (belief.searcher, belief.into_mass());
            episode.last_move = searcher_step.step;
        }
        let offset = episode.truth.trial.start + (episode.searcher.position - self.model.start);
        if let World::Movie(world) = &self.world {
            world.prefetch(&episode.truth.trial, offset);
        }
        // A search's statistics count an arrival at the time limit as a failure, but an agent
        // must see that it arrived.
        let has_arrived = || episode.truth.trial.found || self.model.protocol.finds(offset);
        match episode.truth.is_over {
            false => Status::Searching,
            true if has_arrived() => Status::Found,
            true => Status::TimedOut,
        }
    }

    pub fn senses(&self, episode: &SteppedEpisode) -> Senses {
        self.environment(0).senses(&episode.truth.trial, episode.searcher.position)
    }

    pub fn last_move(&self, episode: &SteppedEpisode) -> i64 {
        move_number(
            episode.last_move,
            episode.truth.trial.time,
            self.model.arena(),
            !self.keeps_belief,
        )
    }

    /// Lends the episode's belief to `read`.
    pub fn with_belief<T>(
        &self,
        episode: &mut SteppedEpisode,
        read: impl FnOnce(&Belief) -> T,
    ) -> T {
        let belief =
            Belief::from_mass(&self.model, episode.searcher, std::mem::take(&mut episode.mass));
        let result = read(&belief);
        episode.mass = belief.into_mass();
        result
    }

    pub fn environment(&self, seed: u64) -> Environment<'_> {
        Environment {
            walls: self.walls,
            ..Environment::of_search(&self.model, &self.world, self.max_time, seed)
        }
    }
}
