//! Searchers that share one posterior. A single searcher is a team of one.

use anyhow::{Result, ensure};
use plumetrace_base::random::stream;

use super::environment::{Environment, Observation, SearcherStep};
use crate::{
    model::{Belief, Model, Searcher},
    policies::{Decision, Dice, Planner},
};

#[derive(Clone)]
pub(super) struct Team<'m, Memory> {
    pub posterior: Posterior<'m>,
    /// The latest step, or the one that is planned.
    pub searcher_steps: Vec<SearcherStep>,
    pub guard_moves: usize,
    member_states: Vec<(Memory, Dice)>,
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
    pub fn first(model: &'m Model, formation: &[SearcherStep], observed: &[Observation]) -> Self {
        let mut belief = Belief::first(model, observed[0].level());
        let mut searchers = vec![belief.searcher];
        for (searcher_step, &seen) in formation.iter().zip(observed).skip(1) {
            belief.searcher.position = searcher_step.to;
            belief.observe(seen.level());
            searchers.push(belief.searcher);
        }
        Self { belief, searchers }
    }

    /// Takes the observations as independent. Returns whether they were possible.
    pub fn update(
        &mut self,
        searcher_steps: &mut [SearcherStep],
        observed: &[Observation],
    ) -> bool {
        let mut possible = true;
        for ((searcher, searcher_step), &seen) in
            self.searchers.iter_mut().zip(searcher_steps).zip(observed)
        {
            *searcher_step = searcher_step.as_executed(seen);
            self.belief.searcher = *searcher;
            let chance = match searcher_step.step {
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
        formation: &[SearcherStep],
        observed: &[Observation],
    ) -> Self {
        let member_state = |member| {
            let purpose = match member {
                0 => "searcher's dice",
                _ => &format!("dice of searcher {member}"),
            };
            (Memory::default(), Dice(stream(environment.seed, purpose, episode as u64)))
        };
        Self {
            posterior: Posterior::first(environment.model, formation, observed),
            searcher_steps: formation.to_vec(),
            guard_moves: 0,
            member_states: (0..formation.len()).map(member_state).collect(),
            episode,
            time: 0,
        }
    }

    /// Plans the next steps of all `teams`, whose members have these planners.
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
                    to.is_some() || planner.call_options().may_bump,
                    "the policy left the arena by {} from {}",
                    step.name(),
                    belief.model().arena().indices(belief.position())
                );
                let is_free =
                    |to: &_| team.searcher_steps[..member].iter().all(|one| one.to != *to);
                team.searcher_steps[member] = match to.filter(is_free) {
                    Some(to) => SearcherStep { to, step: Some(step) },
                    None => SearcherStep { to: belief.position(), step: None },
                };
                team.guard_moves += usize::from(choice.by_guard);
            }
        }
        teams.iter_mut().for_each(|team| team.time += 1);
        Ok(())
    }

    fn decision(&mut self, member: usize) -> Decision<'_, Memory> {
        let (Posterior { belief, searchers }, (memory, dice)) =
            (&mut self.posterior, &mut self.member_states[member]);
        belief.searcher = searchers[member];
        let last_move = self.searcher_steps[member].step;
        Decision { belief, memory, dice, episode: self.episode, time: self.time, member, last_move }
    }

    pub fn update(&mut self, observed: &[Observation]) -> bool {
        self.posterior.update(&mut self.searcher_steps, observed)
    }
}
