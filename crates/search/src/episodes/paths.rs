//! An episode's path, step by step, without its beliefs.

use anyhow::Result;
use plumetrace_base::geometry::{Move, Offset};

use super::{
    environment::{Environment, Episode, SearcherStep, formation},
    runner::Outcome,
};
use crate::policies::{Choice, Senses};

/// One searcher at its start, or at the end of a move.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PathStep {
    pub episode: usize,
    pub step: usize,
    pub searcher: usize,
    /// From the source, as the searcher sees the flow.
    pub offset: Offset,
    /// The move that led here. There is none at the start, or if it stayed.
    pub made: Option<Move>,
    pub by_guard: bool,
    /// Nothing is observed at the last step, which has 0.
    pub observation: usize,
    pub senses: Senses,
    /// In the whole movie.
    pub frame: Option<usize>,
}

impl Environment<'_> {
    /// Makes the moves of `outcome` again, and shows `visit` each step of each searcher.
    pub fn path(
        &self,
        outcome: &Outcome,
        searchers: usize,
        mut visit: impl FnMut(PathStep) -> Result<()>,
    ) -> Result<()> {
        let mut searcher_steps = formation(self.model, searchers)?;
        let mut episode = self.begin(outcome.trial.episode, &searcher_steps);
        let (mut latest, mut moves) = (&[][..], outcome.moves.chunks(searchers));
        loop {
            let trial = &episode.trial;
            let frame = self.frame(trial, trial.time).map(|frame| frame.index);
            for (searcher, (own, &seen)) in
                searcher_steps.iter_mut().zip(&episode.observed).enumerate()
            {
                *own = own.as_executed(seen);
                visit(PathStep {
                    episode: trial.episode,
                    step: trial.time,
                    searcher,
                    offset: trial.start + (own.to - self.model.start),
                    made: own.step,
                    by_guard: latest.get(searcher).is_some_and(|choice: &Choice| choice.by_guard),
                    observation: if episode.is_over { 0 } else { seen.level() },
                    senses: self.senses(trial, own.to),
                    frame,
                })?;
            }
            let Some(next) = moves.next() else { return Ok(()) };
            self.step_again(&mut episode, &mut searcher_steps, next);
            latest = next;
        }
    }

    pub(super) fn step_again(
        &self,
        episode: &mut Episode,
        searcher_steps: &mut [SearcherStep],
        moves: &[Choice],
    ) {
        for (own, &Choice { step, .. }) in searcher_steps.iter_mut().zip(moves) {
            let to = step.and_then(|step| own.to.shifted(step.offset(), self.model.arena()));
            *own = SearcherStep { to: to.unwrap_or(own.to), step: to.and(step) };
        }
        self.step(episode, searcher_steps);
    }
}
