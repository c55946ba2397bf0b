//! Searchers that share one posterior. A single searcher is a team of one.

use anyhow::{Result, ensure};

use super::environment::{Environment, Observation, Stride};
use crate::{
    model::{Belief, Model, Searcher},
    policies::{Decision, Dice, Planner},
    random::stream,
};

#[derive(Clone)]
pub(super) struct Team<'m, Memory> {
    pub posterior: Posterior<'m>,
    /// The latest step, or the one that is planned.
    pub strides: Vec<Stride>,
    pub guard_moves: usize,
    minds: Vec<(Memory, Dice)>,
    episode: usize,
    time: usize,
}

/// The belief, with the part of it that is each searcher's own.
#[derive(Clone)]
pub(super) struct Posterior<'m> {
    pub belief: Belief<'m>,
    searchers: Vec<Searcher>,
}

impl<'m> Posterior<'m> {
    pub fn first(model: &'m Model, formation: &[Stride], observed: &[Observation]) -> Self {
        let mut belief = Belief::first(model, observed[0].level());
        let mut searchers = vec![belief.searcher];
        for (stride, &seen) in formation.iter().zip(observed).skip(1) {
            belief.searcher.position = stride.to;
            belief.observe(seen.level());
            searchers.push(belief.searcher);
        }
        Self { belief, searchers }
    }

    /// Takes the observations as independent. Returns whether they were possible.
    pub fn update(&mut self, strides: &mut [Stride], observed: &[Observation]) -> bool {
        let mut possible = true;
        for ((searcher, stride), &seen) in self.searchers.iter_mut().zip(strides).zip(observed) {
            *stride = stride.as_made(seen);
            self.belief.searcher = *searcher;
            let chance = match stride.step {
                Some(step) => self.belief.update(step, seen.level()),
                None => self.belief.observe(seen.level()),
            };
            *searcher = self.belief.searcher;
            possible &= chance > 0.0;
        }
        possible
    }
}

impl<'m, Memory: Default> Team<'m, Memory> {
    pub fn new(
        environment: &Environment<'m>,
        episode: usize,
        formation: &[Stride],
        observed: &[Observation],
    ) -> Self {
        let mind = |member| {
            let purpose = match member {
                0 => "searcher's dice",
                _ => &format!("dice of searcher {member}"),
            };
            (Memory::default(), Dice(stream(environment.seed, purpose, episode as u64)))
        };
        Self {
            posterior: Posterior::first(environment.model, formation, observed),
            strides: formation.to_vec(),
            guard_moves: 0,
            minds: (0..formation.len()).map(mind).collect(),
            episode,
            time: 0,
        }
    }

    /// Plans the next strides of all `teams`, whose members have these planners.
    ///
    /// Members choose in order, and one whose move would land on an earlier one's cell stays.
    pub fn plan(teams: &mut [Self], planners: &[impl Planner<Memory = Memory>]) -> Result<()> {
        for (member, planner) in planners.iter().enumerate() {
            let mut decisions: Vec<_> =
                teams.iter_mut().map(|team| team.decision(member)).collect();
            let choices = planner.plan(&mut decisions)?;
            for (team, choice) in teams.iter_mut().zip(choices) {
                let (belief, step) = (&team.posterior.belief, choice.step);
                let to = belief.destination(step);
                ensure!(
                    to.is_some() || planner.calling().may_bump,
                    "the policy left the arena by {} from {}",
                    step.name(),
                    belief.model().arena().indices(belief.position())
                );
                let is_free = |to: &_| team.strides[..member].iter().all(|one| one.to != *to);
                team.strides[member] = match to.filter(is_free) {
                    Some(to) => Stride { to, step: Some(step) },
                    None => Stride { to: belief.position(), step: None },
                };
                team.guard_moves += usize::from(choice.by_guard);
            }
        }
        teams.iter_mut().for_each(|team| team.time += 1);
        Ok(())
    }

    fn decision(&mut self, member: usize) -> Decision<'_, Memory> {
        let (Posterior { belief, searchers }, (memory, dice)) =
            (&mut self.posterior, &mut self.minds[member]);
        belief.searcher = searchers[member];
        let last_move = self.strides[member].step;
        Decision { belief, memory, dice, episode: self.episode, time: self.time, member, last_move }
    }

    pub fn update(&mut self, observed: &[Observation]) -> bool {
        self.posterior.update(&mut self.strides, observed)
    }
}
