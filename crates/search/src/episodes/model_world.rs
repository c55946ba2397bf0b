//! A world whose observations are drawn from a model's tables.

use anyhow::{Context, Result};
use plumetrace_base::{
    ensure_usage,
    geometry::{Move, Offset},
    random::{Stream, draw_chance},
    settings::names::{FIRST_HIT, START},
};
use rand::{RngExt, distr::weighted::WeightedIndex};

use super::trial::Trial;
use crate::model::{Belief, MAX_LEVELS, Model, Start};

pub struct ModelWorld {
    /// Without noise. Absent where it is the searcher's own model.
    truth: Option<Model>,
    starts: Starts,
}

enum Starts {
    /// The chance of each true level, and for each the weights of the sources in the arena.
    AtAHit(WeightedIndex<f64>, Vec<Option<WeightedIndex<f64>>>),
    /// The weights of the window's cells.
    Unobserved(WeightedIndex<f64>),
}

impl ModelWorld {
    /// `first_hit`, if given, is the first observation of every episode.
    pub fn new(model: &Model, truth: Option<Model>, first_hit: Option<usize>) -> Result<Self> {
        let world = truth.as_ref().unwrap_or(model);
        let (top, start) = (world.levels() - 1, world.protocol.start);
        ensure_usage!(
            first_hit.is_none() || start.is_at_a_hit(),
            "{FIRST_HIT} cannot go with {START} {start}"
        );
        ensure_usage!(
            first_hit.is_none_or(|hits| (1..=top).contains(&hits)),
            "{FIRST_HIT} must be from 1 to {top} in this model"
        );
        let cells = world.start_weights()?;
        if !start.is_at_a_hit() {
            return Ok(Self { starts: Starts::Unobserved(WeightedIndex::new(cells)?), truth });
        }
        let (window, source) = world.plume.window();
        let starts = window.cells().zip(&cells).filter(|&(_, &weight)| weight > 0.0);
        let starts = starts.map(|(cell, _)| world.lattice.index(cell - source));
        let weight = |level: usize| {
            let chances = &world.marginal.levels[level].chance;
            let frequency = match model.noise.is_none() && start == Start::Hit {
                true => world.first_levels[level],
                false => starts.clone().map(|cell| f64::from(chances[cell])).sum(),
            };
            let reports = first_hit.map_or(1..=top, |only| only..=only);
            frequency * reports.map(|seen| model.noise.chance(seen, level)).sum::<f64>()
        };
        let sources = |level| {
            let weight = |cell| {
                source.shifted(world.start - cell, window).map_or(0.0, |at| cells[window.index(at)])
            };
            let belief = Belief::first(world, level);
            WeightedIndex::new(belief.cells().map(|(cell, chance)| chance * weight(cell))).ok()
        };
        let sources: Vec<_> = (0..=top).map(sources).collect();
        let levels =
            (0..=top).map(|level| if sources[level].is_some() { weight(level) } else { 0.0 });
        let levels = WeightedIndex::new(levels)
            .ok()
            .context("no cell of the window can give that first hit")?;
        Ok(Self { starts: Starts::AtAHit(levels, sources), truth })
    }

    pub(super) fn truth<'a>(&'a self, searchers: &'a Model) -> &'a Model {
        self.truth.as_ref().unwrap_or(searchers)
    }

    /// A start, and the context of the true observations there.
    pub(super) fn start(&self, model: &Model, random: &mut Stream) -> (Trial, usize) {
        let world = self.truth(model);
        match &self.starts {
            Starts::AtAHit(levels, sources) => {
                let level = random.sample(levels);
                let sources =
                    sources[level].as_ref().expect("a level that can be drawn has a source");
                let start = world.start - world.arena().cell(random.sample(sources));
                let trial = Trial { start, first_hit: level.max(1), ..Trial::default() };
                (trial, world.contexts.fresh(level))
            }
            Starts::Unobserved(cells) => {
                let (window, source) = world.plume.window();
                (Trial { start: window.cell(random.sample(cells)) - source, ..Trial::default() }, 0)
            }
        }
    }

    /// The true level at `offset`, after `step` or after staying.
    #[inline]
    pub(super) fn level(
        &self,
        model: &Model,
        (offset, step): (Offset, Option<Move>),
        context: &mut usize,
        random: &mut Stream,
    ) -> usize {
        let world = self.truth(model);
        let level = match world.lattice.place(offset) {
            Some(cell) => {
                let sensor = step.map_or(&world.marginal, |step| world.sensor(*context, step));
                let chances = sensor.levels.iter().map(|level| level.chance[cell].into());
                draw_chance(chances, random).unwrap_or(0)
            }
            // The searcher's arena is wider than the world's.
            None => {
                let chances = &mut [0.0; MAX_LEVELS][..world.levels()];
                world.plume.chances(0, 0, offset, chances);
                draw_chance(chances.iter().copied(), random).unwrap_or(0)
            }
        };
        *context = match step {
            Some(step) => world.contexts.after(*context, step, level),
            None => world.contexts.fresh(level),
        };
        level
    }
}
