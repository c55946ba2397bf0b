//! Runs episodes. Those with the same history so far travel together and share each decision.

use std::{ops::Range, rc::Rc};

use anyhow::Result;
use plumetrace_base::{
    monitor::{Monitor, Progress},
    shard::Shard,
};
use rayon::prelude::*;

use super::{
    environment::{Environment, Episode, NextHit, SearcherStep, formation},
    team::Team,
    trial::Trial,
};
use crate::policies::{CallOptions, Choice, Planner};

/// More episodes in one task share more history, but balance the threads less well.
const MAX_EPISODES_PER_TASK: usize = 1 << 14;
/// Results wait in memory until this many tasks, or two for each thread, are done.
const TASKS_PER_WAVE: usize = 16;
/// The beliefs of one batch take no more than this.
const BATCH_BYTES: usize = 32 << 20;
/// Where moves are kept, a task has no more than this many, even if all its episodes fail.
const MOVES_PER_TASK: usize = 1 << 23;

pub struct Runner<'a, P> {
    environment: Environment<'a>,
    planners: &'a [P],
    formation: Vec<SearcherStep>,
    call_options: CallOptions,
    /// Whether each outcome has its moves.
    pub keeps_moves: bool,
    /// Whether an episode is cut short at its [`NextHit`].
    pub ends_at_hit: bool,
    /// The episodes are shared among this many tasks at least. Each computes their first moves.
    pub threads: usize,
    /// Each number that it is given stands for the episode of this many times that number.
    pub stride: usize,
}

pub struct Outcome {
    pub trial: Trial,
    /// For each step, each searcher's.
    pub moves: Vec<Choice>,
    pub next_hit: Option<NextHit>,
}

/// The episodes of one task that a team stands for, by their places in the task.
type EpisodeGroup = Vec<u32>;

/// A group that waits for its turn, with its team as it was before the latest observation.
struct Branch<'m, Memory> {
    group: EpisodeGroup,
    team: Option<Rc<Team<'m, Memory>>>,
}

impl<'a, P: Planner> Runner<'a, P> {
    /// There is a planner for each searcher of the team.
    pub fn new(environment: Environment<'a>, planners: &'a [P]) -> Result<Self> {
        let formation = formation(environment.model, planners.len())?;
        let mut call_options =
            planners.iter().map(P::call_options).fold(CallOptions::singly(true), CallOptions::and);
        let fitting = BATCH_BYTES / (size_of::<f32>() * environment.model.arena().size());
        if call_options.uses_belief {
            call_options.batch_size = call_options.batch_size.min(fitting).max(1);
        }
        call_options.uses_senses &= environment.world.sense_layout().sensors > 0;
        call_options.shares_histories &= !call_options.uses_senses;
        let threads = if call_options.concurrently { rayon::current_num_threads() } else { 1 };
        Ok(Self {
            environment,
            planners,
            formation,
            call_options,
            keeps_moves: false,
            ends_at_hit: false,
            threads,
            stride: 1,
        })
    }

    /// Hands `receive` the outcomes in order, some at a time, and returns how many moves were
    /// computed. Shared histories make that less than the number made.
    pub fn run(
        &self,
        episodes: Range<usize>,
        monitor: &Monitor,
        mut receive: impl FnMut(Vec<Outcome>) -> Result<()>,
    ) -> Result<u64> {
        let progress = monitor.task("searching", episodes.len() as u64);
        let threads = self.threads;
        // The order of the calls to a caller's policy must not depend on what is kept.
        let per_task = match self.keeps_moves && self.call_options.concurrently {
            true => MOVES_PER_TASK / (self.environment.max_time * self.planners.len()),
            false => usize::MAX,
        };
        let per_task = per_task.clamp(1, MAX_EPISODES_PER_TASK);
        let count = episodes.len().div_ceil(per_task).next_multiple_of(threads);
        let task = |&index: &usize| {
            let part = Shard { index: index + 1, count }.range(episodes.len());
            let numbers = episodes.start + part.start..episodes.start + part.end;
            self.run_together(numbers, self.keeps_moves, &progress, monitor)
        };
        let mut decisions = 0;
        let wave = if threads == 1 { 1 } else { TASKS_PER_WAVE.next_multiple_of(2 * threads) };
        for wave in Vec::from_iter(0..count).chunks(wave) {
            let parts: Result<Vec<_>> = match self.call_options.concurrently {
                true => wave.par_iter().with_max_len(1).map(task).collect(),
                false => wave.iter().map(task).collect(),
            };
            for (outcomes, computed) in parts? {
                decisions += computed;
                receive(outcomes)?;
            }
        }
        Ok(decisions)
    }

    /// The trials of a search that is small enough to hold.
    pub fn trials(&self, episodes: Range<usize>, monitor: &Monitor) -> Result<Vec<Trial>> {
        let mut trials = Vec::new();
        self.run(episodes, monitor, |outcomes| {
            trials.extend(outcomes.iter().map(|outcome| outcome.trial));
            Ok(())
        })?;
        Ok(trials)
    }

    /// Whether an episode comes out the same when it is run alone.
    pub fn can_repeat_episodes(&self) -> bool {
        self.call_options.concurrently
    }

    /// One episode, with its moves.
    pub fn repeat(&self, episode: usize, monitor: &Monitor) -> Result<Outcome> {
        let progress = monitor.task("tracing", 1);
        Ok(self.run_together(episode..episode + 1, true, &progress, monitor)?.0.remove(0))
    }

    fn run_together(
        &self,
        numbers: Range<usize>,
        keeps_moves: bool,
        progress: &Progress,
        monitor: &Monitor,
    ) -> Result<(Vec<Outcome>, u64)> {
        let mut episodes: Vec<Episode> =
            numbers.map(|number| self.begin(number * self.stride)).collect();
        let mut moves = vec![Vec::new(); episodes.len()];
        let unfinished =
            (0..episodes.len() as u32).rev().filter(|&n| !episodes[n as usize].is_over);
        let unfinished: EpisodeGroup = unfinished.collect();
        progress.advance((episodes.len() - unfinished.len()) as u64)?;
        let groups = match self.call_options.shares_histories {
            true => by_observation(unfinished, &episodes),
            false => unfinished.into_iter().map(|episode| vec![episode]).collect(),
        };
        let mut waiting: Vec<_> =
            groups.into_iter().map(|group| Branch { group, team: None }).collect();
        // The teams of one batch, and beside them the episodes that each stands for.
        let (mut teams, mut groups, mut decisions) = (Vec::new(), Vec::<EpisodeGroup>::new(), 0u64);
        loop {
            while teams.len() < self.call_options.batch_size
                && let Some(Branch { group, team }) = waiting.pop()
            {
                teams.push(self.resume(team, &episodes[group[0] as usize]));
                groups.push(group);
            }
            if teams.is_empty() {
                let outcome = |(episode, moves): (Episode, _)| Outcome {
                    trial: episode.trial,
                    moves,
                    next_hit: episode.next_hit,
                };
                return Ok((episodes.into_iter().zip(moves).map(outcome).collect(), decisions));
            }
            if self.call_options.uses_senses {
                for (team, group) in teams.iter_mut().zip(&groups) {
                    team.sense(&self.environment, &episodes[group[0] as usize].trial);
                }
            }
            Team::plan(&mut teams, self.planners)?;
            decisions += (teams.len() * self.planners.len()) as u64;

            let mut finished = 0;
            for place in (0..teams.len()).rev() {
                let (team, group) = (&mut teams[place], &mut groups[place]);
                group.retain(|&number| {
                    let episode = &mut episodes[number as usize];
                    self.environment.step(episode, &team.searcher_steps);
                    episode.is_over |= self.ends_at_hit && episode.next_hit.is_some();
                    episode.trial.guard_moves = Some(team.guard_moves);
                    if keeps_moves {
                        moves[number as usize].extend(team.choices());
                    }
                    finished += u64::from(episode.is_over);
                    !episode.is_over
                });
                let observed = |&number: &u32| &episodes[number as usize].observed;
                if let Some((first, others)) = group.split_first()
                    && others.iter().all(|other| observed(other) == observed(first))
                {
                    team.update(observed(first));
                    continue;
                }
                let team = Some(Rc::new(teams.remove(place)));
                let branches = by_observation(groups.remove(place), &episodes).into_iter();
                waiting.extend(branches.map(|group| Branch { group, team: team.clone() }));
            }
            if finished > 0 {
                progress.advance(finished)?;
            }
            monitor.check()?;
        }
    }

    /// An episode whose source lies outside the arena can only fail, so it is not run.
    fn begin(&self, number: usize) -> Episode {
        let mut episode = self.environment.begin(number, &self.formation);
        if !episode.is_over && self.environment.source(&episode.trial).is_none() {
            (episode.is_over, episode.trial.time) = (true, self.environment.max_time);
        }
        episode
    }

    fn resume(
        &self,
        team: Option<Rc<Team<'a, P::Memory>>>,
        episode: &Episode,
    ) -> Team<'a, P::Memory> {
        match team.map(Rc::unwrap_or_clone) {
            Some(mut team) => {
                team.update(&episode.observed);
                team
            }
            None => Team::new(
                &self.environment,
                episode.trial.episode,
                &self.formation,
                &episode.observed,
                self.call_options.uses_belief,
            ),
        }
    }
}

/// Splits a group, with the smallest part last. Taking that first keeps few beliefs waiting.
fn by_observation(mut group: EpisodeGroup, episodes: &[Episode]) -> Vec<EpisodeGroup> {
    let observed = |&number: &u32| &episodes[number as usize].observed;
    group.sort_unstable_by_key(observed);
    let mut parts: Vec<EpisodeGroup> =
        group.chunk_by(|a, b| observed(a) == observed(b)).map(Vec::from).collect();
    parts.sort_by_key(|part| std::cmp::Reverse(part.len()));
    parts
}
