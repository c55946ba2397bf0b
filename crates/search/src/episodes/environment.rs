//! The hidden truth of an episode: where the source is, and what each searcher observes.

use anyhow::Result;
use plumetrace_base::{
    ensure_usage,
    geometry::{Cell, Move, Offset, Shape},
    random::{Stream, stream},
    settings::names::TEAM,
};

use super::{
    model_world::ModelWorld,
    movie_world::{Frame, MovieWorld},
    trial::Trial,
};
use crate::{
    model::Model,
    policies::{SenseLayout, Senses},
};

pub const MAX_TEAM: usize = 32;

/// Where observations come from.
#[expect(clippy::large_enum_variant, reason = "a search has one world")]
pub enum World {
    Model(ModelWorld),
    Movie(MovieWorld),
}

impl World {
    /// The world that `model` believes in.
    pub fn of_model(model: &Model) -> Result<Self> {
        let without_noise = || {
            let history = model.contexts.history;
            Model::new(model.plume.clone(), history, model.protocol.clone(), Default::default())
        };
        let truth = (!model.noise.is_none()).then(without_noise).transpose()?;
        Ok(Self::Model(ModelWorld::new(model, truth, None)?))
    }

    /// The window, and the source's cell in it.
    pub fn window(&self, model: &Model) -> (Shape, Cell) {
        match self {
            Self::Model(world) => world.truth(model).plume.window(),
            Self::Movie(world) => world.window(),
        }
    }

    pub fn sense_layout(&self) -> SenseLayout {
        match self {
            Self::Model(_) => SenseLayout::default(),
            Self::Movie(world) => world.sense_layout(),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Environment<'a> {
    /// The searchers' model, which gives the arena, the protocol and the noise.
    pub model: &'a Model,
    pub world: &'a World,
    /// Whether the world's window keeps the searchers in.
    pub walls: bool,
    pub max_time: usize,
    pub seed: u64,
    /// Episodes of different purposes are independent, even with the same seed.
    pub purpose: &'static str,
}

/// Where a searcher is after a step, and the move that took it there unless it stayed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct SearcherStep {
    pub to: Cell,
    pub step: Option<Move>,
}

impl SearcherStep {
    /// What became of it, given what was observed at its end.
    #[inline]
    pub fn as_executed(self, observed: Observation) -> Self {
        let Some(step) = self.step.filter(|_| observed.blocked) else { return self };
        let back = (self.to - Cell::default() + -step.offset()).components();
        Self { to: back.map(|index| index as usize).into(), step: None }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Observation {
    level: u8,
    /// One of the world's walls stopped the move.
    blocked: bool,
}

impl Observation {
    pub fn of(level: usize) -> Self {
        Self { level: level as u8, blocked: false }
    }

    pub fn level(self) -> usize {
        self.level.into()
    }
}

/// The first searcher's first hit after its start.
#[derive(Clone, Copy)]
pub struct NextHit {
    pub time: u32,
    /// The Manhattan distance from the source.
    pub distance: u32,
}

/// What the harness knows of an episode, and the searchers do not.
pub(super) struct Episode {
    pub trial: Trial,
    /// Each searcher's latest observation.
    pub observed: Vec<Observation>,
    pub is_over: bool,
    pub next_hit: Option<NextHit>,
    /// Each searcher's true levels so far, as the world's context.
    contexts: Vec<usize>,
    random: Stream,
}

/// The starting cells of a team: the model's start, and then the nearest across the wind.
pub(super) fn formation(model: &Model, searchers: usize) -> Result<Vec<SearcherStep>> {
    ensure_usage!(
        (1..=MAX_TEAM.min(model.arena().size() - 1)).contains(&searchers),
        "{TEAM} has {searchers} searchers; it may have up to {MAX_TEAM}, and fewer than the arena's cells"
    );
    let reach = (searchers - 1) as isize;
    let around = ndarray::indices([2 * searchers - 1; 3]).into_iter();
    let mut cells: Vec<Cell> = around
        .map(|(x, y, z)| [x, y, z].map(|index| index as isize - reach).into())
        .filter_map(|offset| model.start.shifted(offset, model.arena()))
        .collect();
    cells.sort_by_key(|&cell| {
        let offset = cell - model.start;
        (offset.x.abs(), offset.dot(offset), offset.z.abs(), offset.components())
    });
    Ok(cells[..searchers].iter().map(|&to| SearcherStep { to, step: None }).collect())
}

impl<'a> Environment<'a> {
    /// Every search with the same world and seed has the same starts.
    pub fn of_search(model: &'a Model, world: &'a World, max_time: usize, seed: u64) -> Self {
        Self { model, world, walls: false, max_time, seed, purpose: "search" }
    }

    pub(super) fn begin(&self, number: usize, formation: &[SearcherStep]) -> Episode {
        let mut random = stream(self.seed, self.purpose, number as u64);
        let (trial, context) = match self.world {
            World::Model(world) => world.start(self.model, &mut random),
            World::Movie(world) => (world.start(&self.model.protocol, &mut random), 0),
        };
        let first_hit = trial.first_hit.min(self.model.levels() - 1);
        let mut episode = Episode {
            trial: Trial { episode: number, guard_moves: Some(0), hits: Some(0), ..trial },
            observed: vec![Observation::of(first_hit); formation.len()],
            is_over: false,
            next_hit: None,
            contexts: vec![context; formation.len()],
            random,
        };
        // A start at a hit has been observed already.
        self.arrive(&mut episode, formation, usize::from(first_hit > 0));
        episode.trial.first_hit = episode.observed[0].level();
        episode.trial.hits =
            episode.trial.hits.map(|hits| hits + usize::from(first_hit > 0 && !episode.is_over));
        episode
    }

    /// The source's cell in the arena. A world with a wider window may put it outside.
    #[inline]
    pub fn source(&self, trial: &Trial) -> Option<Cell> {
        self.model.start.shifted(-trial.start, self.model.arena())
    }

    /// Moves every searcher, and lets them observe unless the episode is over.
    #[inline]
    pub(super) fn step(&self, episode: &mut Episode, searcher_steps: &[SearcherStep]) {
        episode.trial.time += 1;
        self.arrive(episode, searcher_steps, 0);
        if episode.observed[0].level > 0 && episode.next_hit.is_none() && !episode.is_over {
            let Trial { start, time, .. } = episode.trial;
            let distance = (start + (searcher_steps[0].to - self.model.start)).manhattan();
            episode.next_hit = Some(NextHit { time: time as u32, distance: distance as u32 });
        }
    }

    #[inline]
    fn arrive(
        &self,
        episode: &mut Episode,
        searcher_steps: &[SearcherStep],
        first_observer: usize,
    ) {
        let Episode { trial, observed, is_over, contexts, random, .. } = episode;
        let (model, origin) = (self.model, trial.start);
        let offset = |searcher_step: SearcherStep| origin + (searcher_step.to - model.start);
        if self.walls {
            for (observed, &searcher_step) in observed.iter_mut().zip(searcher_steps) {
                observed.blocked = searcher_step
                    .step
                    .is_some_and(|step| self.leaves_window(offset(searcher_step), step));
            }
        }
        let finds = |(searcher_step, seen): (&SearcherStep, &Observation)| {
            model.protocol.finds(offset(searcher_step.as_executed(*seen)))
        };
        if searcher_steps.iter().zip(&*observed).any(finds) || trial.time >= self.max_time {
            (*is_over, trial.found) = (true, trial.time < self.max_time);
            let last_seen = self.frame(trial, trial.time.saturating_sub(1));
            trial.crossed_seam = last_seen.is_some_and(|frame| frame.past_seam);
            return;
        }
        for (member, searcher_step) in searcher_steps.iter().enumerate().skip(first_observer) {
            let searcher_step = searcher_step.as_executed(observed[member]);
            let level = match self.world {
                World::Model(world) => world.level(
                    model,
                    (offset(searcher_step), searcher_step.step),
                    &mut contexts[member],
                    random,
                ),
                World::Movie(world) => world.level(trial, offset(searcher_step)),
            };
            observed[member].level =
                model.noise.distort(level, random).min(model.levels() - 1) as u8;
            trial.hits = trial.hits.map(|hits| hits + usize::from(observed[member].level > 0));
        }
    }

    #[inline]
    fn leaves_window(&self, after: Offset, step: Move) -> bool {
        let (window, source) = self.world.window(self.model);
        source.shifted(after, window).is_none()
            && source.shifted(after + -step.offset(), window).is_some()
    }

    /// What a searcher in that cell of the arena senses now, beside its level.
    #[inline]
    pub(super) fn senses(&self, trial: &Trial, cell: Cell) -> Senses {
        match self.world {
            World::Model(_) => Senses::default(),
            World::Movie(world) => world.senses(trial, trial.start + (cell - self.model.start)),
        }
    }

    /// The movie's frame after `time` moves.
    #[inline]
    pub(super) fn frame(&self, trial: &Trial, time: usize) -> Option<Frame> {
        match self.world {
            World::Model(_) => None,
            World::Movie(world) => Some(world.frame(trial, time)),
        }
    }
}
