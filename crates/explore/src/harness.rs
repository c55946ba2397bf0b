//! One run: it moves an agent through a world, and alone knows the true state and the coverage.

use anyhow::Result;
use plumetrace_base::{
    monitor::{Monitor, Progress},
    random::{Stream, stream},
};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    agents::{AgentKind, Schedule, any_action},
    drawing_data::DrawingData,
    em::{FULL_EM, Learner},
    fit::Fit,
    model::{CloneModel, MAX_CLONES},
    settings::ExploreSettings,
    walk::{Action, Sizes, Step},
    world::{Family, MapText, Plan, State, World},
};

const WARM_UP_EPISODES: usize = 3;
const HELD_OUT_WALKS: usize = 1000;
const HELD_OUT_STEPS: usize = 100;

/// What is the same in the worlds of all runs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct RoomFacts {
    pub states: usize,
    /// The number of state–action pairs, which is the fewest steps that could cover the room.
    pub transitions: usize,
    #[serde(flatten)]
    pub sizes: Sizes,
    pub episode_length: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub run: usize,
    /// `None` if the budget ran out first.
    pub steps_to_cover: Option<usize>,
    pub steps_taken: usize,
    pub pairs_tried: usize,
    /// The steps by which 1%, 2%, … of the pairs had been tried.
    pub steps_by_percent: Vec<usize>,
    pub score: Score,
    pub checkpoints: Vec<Score>,
    /// The score of the same walk under the learner that all agents are given alike.
    #[serde(default)]
    pub common_nll_bits: Option<f64>,
    pub true_nll_bits: f64,
    /// In a jump maze, the steps that an agent who knew it would need.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shortest_cover: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub portrait: Option<DrawingData>,
}

impl Run {
    /// The share of the room's `pairs` that were tried by `step`, interpolated between percents.
    pub fn coverage_at(&self, step: f64, pairs: usize) -> f64 {
        let percents = (1..).zip(&self.steps_by_percent);
        let known = percents.map(|(percent, &step)| [step, pairs_in(percent, pairs)]);
        let mut before = [0.0; 2];
        for after in known.chain([[self.steps_taken, self.pairs_tried]]) {
            let after = after.map(|count| count as f64);
            if after[0] > step {
                let along = (step - before[0]) / (after[0] - before[0]);
                return (before[1] + along * (after[1] - before[1])) / pairs as f64;
            }
            before = after;
        }
        before[1] / pairs as f64
    }
}

fn pairs_in(percent: usize, pairs: usize) -> usize {
    (pairs * percent).div_ceil(100)
}

/// The held-out negative log-likelihood of the model learned from a run's first steps.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Score {
    pub step: usize,
    pub nll_bits: f64,
}

/// The default is twice the most states that share a symbol, or one clone if none do.
fn sizes_for(world: &World, clones: Option<usize>) -> Sizes {
    let sharing = world.states_of_symbols().iter().map(Vec::len).max().unwrap_or(1);
    let default = if sharing > 1 { MAX_CLONES.min(2 * sharing) } else { 1 };
    Sizes {
        symbols: world.symbol_count(),
        actions: world.actions,
        clones: clones.unwrap_or(default),
    }
}

/// Settings that have been checked, with their room.
pub struct Experiment<'a> {
    settings: &'a ExploreSettings,
    plan: Plan,
    pub room: RoomFacts,
}

impl<'a> Experiment<'a> {
    pub fn new(settings: &'a ExploreSettings, map: Option<&MapText>) -> Result<Self> {
        settings.check()?;
        let plan = Plan::new(&settings.room, map)?;
        let world = plan.build(&mut stream(settings.seed, "room", 0));
        let sizes = sizes_for(&world, settings.clones);
        let links = world.pairs().min(sizes.symbols.pow(2) * sizes.actions);
        CloneModel::ensure_fits(sizes, settings.budget, links)?;
        let (states, transitions) = (world.states(), world.pairs());
        let room = RoomFacts { states, transitions, sizes, episode_length: world.episode_length };
        Ok(Self { settings, plan, room })
    }

    pub fn runs(&self, monitor: &Monitor) -> Result<Vec<Run>> {
        let ExploreSettings { agent, room, shard, runs, .. } = self.settings;
        let numbers = shard.range(*runs);
        // A run advances by the percent of pairs tried, and then by as much again for its scores.
        let progress =
            monitor.task(&format!("{agent} in {}", room.room), 200 * numbers.len() as u64);
        numbers
            .into_par_iter()
            .with_max_len(1)
            .map(|run| self.run(run, &progress, monitor))
            .collect()
    }

    /// Runs with the same seed and number meet the same world and held-out walks, whatever the agent.
    fn run(&self, run: usize, progress: &Progress, monitor: &Monitor) -> Result<Run> {
        let (settings, sizes) = (self.settings, self.room.sizes);
        let random = |purpose| stream(settings.seed, purpose, run as u64);
        let world = self.plan.build(&mut random("room"));
        let mut agent = settings.agent.build(sizes, self.schedule(), random("agent"));
        let (mut run_state, mut steps_by_percent) =
            (RunState::new(&world, random("dynamics")), Vec::new());
        while run_state.steps < settings.budget
            && (!run_state.has_covered() || run_state.steps < settings.last_score())
        {
            run_state.take(agent.act(&run_state.walk, monitor)?);
            while run_state.first_tries.len() >= pairs_in(steps_by_percent.len() + 1, world.pairs())
            {
                steps_by_percent.push(run_state.steps);
                progress.advance(1)?;
            }
            monitor.check()?;
        }
        drop(agent);

        let held_out = held_out_walks(&world, sizes, &mut random("held-out walks"));
        let bits = |fit: &Fit| fit.model.bits_per_symbol(&held_out);
        let shares_learner = settings.agent == AgentKind::Adaptive;
        let learn = |step, common: bool| {
            let (walk, mut random) = (run_state.walk_until(step), random("final model"));
            match common {
                true => Fit::smallest(sizes, walk, &mut random, None, monitor),
                false => Learner::new(sizes, FULL_EM, random).fit(walk, monitor),
            }
        };
        let steps_to_cover =
            run_state.has_covered().then(|| run_state.first_tries[world.pairs() - 1]);
        let step = settings.score_at.or(steps_to_cover).unwrap_or(run_state.steps);
        let own = learn(step, shares_learner)?;
        let score = Score { step, nll_bits: bits(&own) };
        let common = if shares_learner { score.nll_bits } else { bits(&learn(step, true)?) };
        let checkpoint = |&step: &usize| match step == score.step {
            true => Ok(score),
            false => learn(step, shares_learner).map(|fit| Score { step, nll_bits: bits(&fit) }),
        };
        let checkpoints = settings.checkpoints.iter().map(checkpoint).collect::<Result<_>>()?;
        let portrait = (settings.portrait && run == 0).then(|| {
            let walk = run_state.walk_until(step);
            DrawingData::new(
                &world,
                walk,
                &own.decoding.path,
                &run_state.states,
                &run_state.first_tries,
            )
        });
        progress.advance(200 - steps_by_percent.len() as u64)?;
        Ok(Run {
            run,
            steps_to_cover,
            steps_taken: run_state.steps,
            pairs_tried: run_state.first_tries.len(),
            steps_by_percent,
            score,
            checkpoints,
            common_nll_bits: Some(common),
            true_nll_bits: world.bits_per_symbol(&held_out),
            shortest_cover: world.shortest_cover(),
            portrait,
        })
    }

    fn schedule(&self) -> Schedule {
        let walk_length = match self.settings.room.room.family() {
            Family::Chain => 0,
            Family::JumpMaze => 10,
            Family::Room => 210,
        };
        Schedule {
            walk_length: self.settings.walk_length.unwrap_or(walk_length),
            warm_up: WARM_UP_EPISODES * self.room.episode_length.unwrap_or(0),
        }
    }
}

/// An agent's progress through a world.
struct RunState<'a> {
    world: &'a World,
    start: State,
    walk: Vec<Step>,
    /// The true state at each step of the walk.
    states: Vec<State>,
    steps: usize,
    tried: Vec<bool>,
    /// The steps at which a pair was tried for the first time.
    first_tries: Vec<usize>,
    random: Stream,
}

impl<'a> RunState<'a> {
    fn new(world: &'a World, mut random: Stream) -> Self {
        let start = world.start.unwrap_or_else(|| world.any_state(&mut random));
        let (walk, states) = (vec![world.perceive(None, start)], vec![start]);
        let tried = vec![false; world.pairs()];
        Self { world, start, walk, states, steps: 0, tried, first_tries: Vec::new(), random }
    }

    fn take(&mut self, action: Action) {
        let state = self.states[self.states.len() - 1];
        self.steps += 1;
        if !std::mem::replace(&mut self.tried[self.world.pair(state, action)], true) {
            self.first_tries.push(self.steps);
        }
        let next = self.world.step(state, action, &mut self.random);
        self.arrive(Some(action), next);
        if self.world.episode_length.is_some_and(|length| self.steps.is_multiple_of(length)) {
            self.arrive(None, self.start);
        }
    }

    fn arrive(&mut self, action: Option<Action>, state: State) {
        self.walk.push(self.world.perceive(action, state));
        self.states.push(state);
    }

    fn has_covered(&self) -> bool {
        self.first_tries.len() == self.world.pairs()
    }

    fn walk_until(&self, step: usize) -> &[Step] {
        let resets = self.world.episode_length.map_or(0, |length| step / length);
        &self.walk[..=step + resets]
    }
}

/// Random walks from random states, as the episodes of one walk.
fn held_out_walks(world: &World, sizes: Sizes, random: &mut Stream) -> Vec<Step> {
    let mut walk = Vec::new();
    for _ in 0..HELD_OUT_WALKS {
        let mut state = world.any_state(random);
        walk.push(world.perceive(None, state));
        for _ in 0..HELD_OUT_STEPS {
            let action = any_action(sizes, random);
            state = world.step(state, action, random);
            walk.push(world.perceive(Some(action), state));
        }
    }
    walk
}
