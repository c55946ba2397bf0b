//! Single episodes, recorded step by step.

use anyhow::Result;
use plumetrace_base::{
    geometry::{Cell, Shape},
    monitor::Monitor,
};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{
    environment::{Environment, Observation, SearcherStep, formation},
    team::{Posterior, Team},
};
use crate::{
    model::Belief,
    policies::{Choice, Planner},
};

/// A belief that is ten times less likely is this many shades darker.
const SHADES_PER_DECADE: f64 = 40.0;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trace {
    /// A study's version 1 results do not say.
    #[serde(default)]
    pub episode: Option<usize>,
    pub arena: Shape,
    /// The source's cell in the arena. A no-hit path has none, nor has a source outside the arena.
    pub source: Option<Cell>,
    pub movie_source: usize,
    /// Whether the searchers saw the movie reflected across the wind.
    pub mirrored: bool,
    pub found: bool,
    /// The start, and then the end of each move.
    pub steps: Vec<TraceStep>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TraceStep {
    /// The first searcher's cell in the arena.
    pub position: Cell,
    /// Its observation. Nothing is observed at the last step, which has 0.
    pub hits: usize,
    /// The cells and observations of the rest of a team.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub others: Vec<(Cell, usize)>,
    /// In the whole movie.
    pub frame: Option<usize>,
    /// The probabilities of the arena's cells in row-major order. A study stores them as shades.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(serialize_with = "store_shades", deserialize_with = "load_shades")]
    pub belief: Option<Vec<f32>>,
}

impl TraceStep {
    fn new(
        searcher_steps: &[SearcherStep],
        observed: &[Observation],
        frame: Option<usize>,
        belief: Option<&Belief>,
    ) -> Self {
        let mut members = searcher_steps
            .iter()
            .zip(observed)
            .map(|(searcher_step, seen)| (searcher_step.to, seen.level()));
        let (position, hits) = members.next().expect("a team has a searcher");
        let probabilities = |belief: &Belief| {
            let mut probabilities = vec![0.0; belief.model().arena().size()];
            belief.write_probabilities(&mut probabilities);
            probabilities
        };
        Self { position, hits, others: members.collect(), frame, belief: belief.map(probabilities) }
    }

    /// Each searcher's cell and observation.
    pub fn searchers(&self) -> impl Iterator<Item = (Cell, usize)> {
        [(self.position, self.hits)].into_iter().chain(self.others.iter().copied())
    }
}

impl Environment<'_> {
    /// Makes an episode's moves again. The world draws the same, so no policy is needed.
    pub fn trace(
        &self,
        (number, moves): (usize, &[Choice]),
        searchers: usize,
        mut keeps_belief: impl FnMut(usize) -> bool,
        monitor: &Monitor,
    ) -> Result<Trace> {
        let (arena, mut searcher_steps) = (self.model.arena(), formation(self.model, searchers)?);
        let mut episode = self.begin(number, &searcher_steps);
        let mut posterior = Posterior::first(self.model, &searcher_steps, &episode.observed, true);
        let (mut steps, mut moves) = (Vec::new(), moves.chunks(searchers));
        loop {
            let frame = self.frame(&episode.trial, steps.len()).map(|frame| frame.index);
            steps.push(match episode.is_over {
                true => TraceStep::new(
                    &searcher_steps,
                    &vec![Observation::of(0); searchers],
                    frame,
                    None,
                ),
                false => {
                    let belief = keeps_belief(steps.len()).then_some(&posterior.belief);
                    TraceStep::new(&searcher_steps, &episode.observed, frame, belief)
                }
            });
            let Some(moves) = moves.next() else { break };
            self.step_again(&mut episode, &mut searcher_steps, moves);
            posterior.update(&mut searcher_steps, &episode.observed);
            monitor.check()?;
        }
        let trial = episode.trial;
        Ok(Trace {
            episode: Some(trial.episode),
            arena,
            source: self.source(&trial),
            movie_source: trial.source,
            mirrored: trial.mirrored,
            found: trial.found,
            steps,
        })
    }

    /// One path of up to `length` moves, on which nothing is detected after a first hit.
    pub fn trace_no_hits(
        &self,
        planners: &[impl Planner],
        length: usize,
        monitor: &Monitor,
    ) -> Result<Trace> {
        let formation = formation(self.model, planners.len())?;
        let mut observed = vec![Observation::of(0); planners.len()];
        observed[0] = Observation::of(1);
        let mut team = [Team::new(self, 0, &formation, &observed, true)];
        let mut steps = vec![TraceStep::new(&formation, &observed, None, None)];
        observed[0] = Observation::of(0);
        while steps.len() <= length {
            monitor.check()?;
            Team::plan(&mut team, planners)?;
            if !team[0].update(&observed) {
                break;
            }
            steps.push(TraceStep::new(&team[0].searcher_steps, &observed, None, None));
        }
        let arena = self.model.arena();
        Ok(Trace {
            episode: None,
            arena,
            source: None,
            movie_source: 0,
            mirrored: false,
            found: false,
            steps,
        })
    }
}

/// 255 is the likeliest cell, and 0 one that is over a million times less likely.
fn shades(belief: &[f32]) -> Vec<u8> {
    let peak = f64::from(belief.iter().copied().fold(0.0, f32::max));
    let shade = |&chance: &f32| 255.0 + SHADES_PER_DECADE * (f64::from(chance) / peak).log10();
    belief.iter().map(|chance| shade(chance).round() as u8).collect()
}

fn store_shades<S: Serializer>(belief: &Option<Vec<f32>>, to: S) -> Result<S::Ok, S::Error> {
    belief.as_deref().map(shades).serialize(to)
}

fn load_shades<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Vec<f32>>, D::Error> {
    let weight =
        |&shade: &u8| f64::from(shade > 0) * 10f64.powf(f64::from(shade) / SHADES_PER_DECADE);
    Ok(Option::<Vec<u8>>::deserialize(from)?.map(|shades| {
        let total: f64 = shades.iter().map(weight).sum();
        shades.iter().map(|shade| (weight(shade) / total) as f32).collect()
    }))
}
