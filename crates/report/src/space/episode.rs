//! A traced episode as figures need it: in offsets from the source.

use anyhow::{Result, ensure};
use plumetrace_base::{
    geometry::{Cell, Offset, Shape},
    settings::names::{EPISODE, TRACES},
    usage::UsageError,
};
use plumetrace_search::episodes::Trace;

use super::{field::Field, film::Film, scene::Scene};

#[derive(Clone, Copy)]
pub struct Episode<'a> {
    pub number: usize,
    pub trace: &'a Trace,
}

impl<'a> Episode<'a> {
    /// Version 1 results hold the first episodes, without their numbers.
    pub fn all(traces: &'a [Trace]) -> impl Iterator<Item = Self> {
        traces
            .iter()
            .enumerate()
            .map(|(index, trace)| Self { number: trace.episode.unwrap_or(index), trace })
    }

    /// The one with this number, or else the first.
    pub fn chosen(traces: &'a [Trace], number: Option<usize>) -> Result<Self> {
        let chosen =
            Self::all(traces).find(|episode| number.is_none_or(|number| number == episode.number));
        let numbers = || {
            Self::all(traces).take(20).map(|episode| episode.number.to_string()).collect::<Vec<_>>()
        };
        let cause = || match number {
            Some(number) if !traces.is_empty() => {
                format!("{EPISODE} {number} was not traced; these were: {}", numbers().join(", "))
            }
            _ => format!("no episode was traced: search with {TRACES} N"),
        };
        Ok(chosen.ok_or_else(|| UsageError(cause()))?)
    }

    /// The arena's two walls along `axis`, in cells from the origin.
    pub fn extent(self, axis: usize) -> [f64; 2] {
        [0, self.arena().sides()[axis]]
            .map(|cells| cells as f64 - self.origin().indices()[axis] as f64 - 0.5)
    }

    pub fn arena(self) -> Shape {
        self.trace.arena
    }

    pub fn scene(self) -> Scene {
        Scene { axes: self.arena().axes(), windy: false, cell_cm: None }
    }

    /// The source, or the start of a path that has none.
    pub fn origin(self) -> Cell {
        let start = self.trace.steps.first().map(|step| step.position);
        self.trace.source.or(start).unwrap_or_default()
    }

    pub fn moves(self) -> usize {
        self.trace.steps.len().saturating_sub(1)
    }

    /// For each searcher, its start and then the end of each move.
    pub fn paths(self) -> Vec<Vec<Offset>> {
        self.for_each_searcher(|cell, _| cell - self.origin())
    }

    /// What each searcher observed at each place on its path.
    pub fn observations(self) -> Vec<Vec<usize>> {
        self.for_each_searcher(|_, level| level)
    }

    fn for_each_searcher<T>(self, value: impl Fn(Cell, usize) -> T) -> Vec<Vec<T>> {
        let mut searchers = Vec::new();
        for (index, (cell, level)) in
            self.trace.steps.iter().flat_map(|step| step.searchers().enumerate())
        {
            searchers.resize_with(searchers.len().max(index + 1), Vec::new);
            searchers[index].push(value(cell, level));
        }
        searchers
    }

    /// The movie's frame at each step. A search in a model has none.
    pub fn frames(self) -> Vec<usize> {
        self.trace.steps.iter().filter_map(|step| step.frame).collect()
    }

    /// The mean, away from the seam where the movie loops. A frozen flow has none.
    pub fn frames_per_move(self) -> Option<f64> {
        let gaps: Vec<usize> =
            self.frames().array_windows().filter_map(|&[a, b]| b.checked_sub(a)).collect();
        Some(gaps.iter().sum::<usize>() as f64 / gaps.len() as f64).filter(|&mean| mean > 0.0)
    }

    /// A movie's frame as the searchers met it.
    pub fn as_seen(self, mut frame: Field) -> Field {
        if self.trace.mirrored {
            frame.values.invert_axis(ndarray::Axis(1));
            frame.source.y = frame.values.dim().1 - 1 - frame.source.y;
        }
        frame
    }

    /// How many steps have a belief. That which ends an episode never has.
    pub fn stored_beliefs(self) -> usize {
        self.trace.steps.iter().filter(|step| step.belief.is_some()).count()
    }

    /// A film for each plane of the first `steps`, or none if no belief was stored. Where a step
    /// has none, the one before it stays.
    pub fn beliefs(self, steps: usize) -> Result<Vec<Film>> {
        let stored = self.trace.steps.iter().map(|step| step.belief.as_deref());
        let Some(first) = stored.clone().flatten().next() else { return Ok(Vec::new()) };
        let latest = stored.take(steps).scan(first, |latest, belief| {
            *latest = belief.unwrap_or(latest);
            Some(*latest)
        });
        let field = |belief: &[f32]| {
            ensure!(belief.len() == self.arena().size(), "a traced belief does not fill its arena");
            Ok(Field::from_cells(
                self.arena(),
                self.origin(),
                belief.iter().copied().map(f64::from),
            ))
        };
        Film::of_beliefs(latest.collect::<Vec<_>>().into_iter().map(field))
    }
}
