//! Searchers that share one posterior. A single searcher is a team of one.

use anyhow::{Result, ensure};
use plumetrace_base::random::stream;

use super::{
    environment::{Environment, Observation, SearcherStep},
    trial::Trial,
};
use crate::{
    model::{Belief, Model, Searcher},
    policies::{Choice, Decision, Dice, Planner, SenseLayout, Senses},
};

#[derive(Clone)]
pub(super) struct Team<'m, Memory> {
    pub posterior: Posterior<'m>,
    /// The latest step, or the one that is planned.
    pub searcher_steps: Vec<SearcherStep>,
    pub guard_moves: usize,
    members: Vec<Member<Memory>>,
    sense_layout: SenseLayout,
    episode: usize,
    time: usize,
}

#[derive(Clone)]
struct Member<Memory> {
    memory: Memory,
    dice: Dice,
    senses: Senses,
    /// Whether the guard chose its latest move.
    by_guard: bool,
}

/// The belief, with the part of it that is each searcher's own.
#[derive(Clone)]
pub(super) struct Posterior<'m> {
    pub belief: Belief<'m>,
    searchers: Vec<Searcher>,
}

impl<'m> Posterior<'m> {
    pub fn first(
        model: &'m Model,
        formation: &[SearcherStep],
        observed: &[Observation],
        is_used: bool,
    ) -> Self {
        let first = if is_used { Belief::first } else { Belief::without_probabilities };
        let mut belief = first(model, observed[0].level());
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
        uses_belief: bool,
    ) -> Self {
        let member = |member| {
            let purpose = match member {
                0 => "searcher's dice",
                _ => &format!("dice of searcher {member}"),
            };
            let dice = Dice(stream(environment.seed, purpose, episode as u64));
            Member { memory: Memory::default(), dice, senses: Senses::default(), by_guard: false }
        };
        Self {
            posterior: Posterior::first(environment.model, formation, observed, uses_belief),
            searcher_steps: formation.to_vec(),
            guard_moves: 0,
            members: (0..formation.len()).map(member).collect(),
            sense_layout: environment.world.sense_layout(),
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
                let to = step.and_then(|step| belief.destination(step));
                ensure!(
                    to.is_some() || planner.call_options().may_bump,
                    "the policy left the arena by {} from {}",
                    step.map_or("staying", |step| step.name()),
                    belief.model().arena().indices(belief.position())
                );
                let is_free =
                    |to: &_| team.searcher_steps[..member].iter().all(|one| one.to != *to);
                team.searcher_steps[member] = match to.filter(is_free) {
                    Some(to) => SearcherStep { to, step },
                    None => SearcherStep { to: belief.position(), step: None },
                };
                team.guard_moves += usize::from(choice.by_guard);
                team.members[member].by_guard = choice.by_guard;
            }
        }
        teams.iter_mut().for_each(|team| team.time += 1);
        Ok(())
    }

    fn decision(&mut self, member: usize) -> Decision<'_, Memory> {
        let (Posterior { belief, searchers }, Member { memory, dice, senses, .. }) =
            (&mut self.posterior, &mut self.members[member]);
        belief.searcher = searchers[member];
        Decision {
            belief,
            memory,
            dice,
            episode: self.episode,
            time: self.time,
            member,
            last_move: self.searcher_steps[member].step,
            senses,
            sense_layout: self.sense_layout,
        }
    }

    /// Each searcher's planned move, and who chose it.
    pub fn choices(&self) -> impl Iterator<Item = Choice> {
        let members = self.searcher_steps.iter().zip(&self.members);
        members.map(|(planned, member)| Choice { step: planned.step, by_guard: member.by_guard })
    }

    /// Only a team that stands for one episode can sense.
    pub fn sense(&mut self, environment: &Environment, trial: &Trial) {
        for (member, searcher_step) in self.members.iter_mut().zip(&self.searcher_steps) {
            member.senses = environment.senses(trial, searcher_step.to);
        }
    }

    pub fn update(&mut self, observed: &[Observation]) -> bool {
        self.posterior.update(&mut self.searcher_steps, observed)
    }
}
