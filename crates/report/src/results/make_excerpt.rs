//! Takes a problem's excerpt from its movie or its map.

use std::path::Path;

use anyhow::Result;
use ndarray::ArrayD;
use plumetrace_base::{geometry::Cell, monitor::Monitor};
use plumetrace_io::formats;
use plumetrace_plume::movie::Frames;
use plumetrace_search::model::Plume;

use super::{
    excerpt::Excerpt,
    outside_slab,
    study::{Case, Study},
};
use crate::{
    space::{Episode, Field, Film},
    theme::is_dense,
};

const SAMPLED_FRAMES: usize = 32;
/// Keeps the page small.
pub(crate) const MAX_REPLAY_STEPS: usize = 250;

/// Counts one frame of a gridded movie again, from its dumps and without its slab. It gives nothing
/// if the dumps are gone. It is given the movie's path, the movie and the frame's number.
pub type Regrid = fn(&Path, &dyn Frames, usize) -> Result<Option<ArrayD<f32>>>;

/// What the figures show of the movie of `case`.
pub fn cut(
    study: &Study,
    case: &Case,
    folder: &Path,
    regrid: Regrid,
    monitor: &Monitor,
) -> Result<Excerpt> {
    let mut excerpt = Excerpt::default();
    let Some(stored) = &case.problem.movie else { return Ok(excerpt) };
    let first_with_movie =
        study.cases.iter().find(|other| other.problem.movie == case.problem.movie);
    let is_first = first_with_movie.is_some_and(|first| std::ptr::eq(first, case));
    let typical = case.typical();
    if !is_first && typical.is_none() {
        return Ok(excerpt);
    }
    let movie = formats::movie::open(&folder.join(&stored.path), &stored.layout, monitor)?;
    if is_first {
        let simulation = study.manifest.flow.as_ref().zip(case.problem.wind);
        let ended =
            simulation.map(|(flow, wind)| outside_slab::simulated(&folder.join(flow), wind));
        if let Some([inside, outside]) = ended.transpose()?.flatten() {
            (excerpt.snapshot, excerpt.outside_slab) = (Some(inside), Some(outside));
        } else {
            let (index, frame) = fullest_frame(&movie, monitor)?;
            let whole = regrid(&folder.join(&stored.path), &movie, index)?;
            excerpt.outside_slab = whole.map(|all| {
                outside_slab::outside(Field::new(all.view(), movie.source_cell()), &frame)
            });
            excerpt.snapshot = Some(frame);
        }
    }
    if let Some(typical) = typical {
        // Every policy meets the same frames, so the longest search has them all.
        let episodes = typical.episodes.iter().map(|&(_, episode)| episode);
        let longest = episodes.max_by_key(|episode| episode.moves()).expect("an episode is traced");
        let films = movie_films(&movie, longest, MAX_REPLAY_STEPS, monitor)?;
        excerpt.replay = Some((typical.number, films));
    }
    Ok(excerpt)
}

/// The chance of each level in the model's window. The source's own cell is never observed.
pub fn levels(plume: &Plume) -> Vec<Field> {
    let (window, source) = plume.window();
    let mut chances = vec![f64::NAN; plume.levels() * window.size()];
    let is_observed = |&(cell, _): &(Cell, _)| cell != source || plume.map().is_some();
    for (cell, chances) in
        window.cells().zip(chances.chunks_mut(plume.levels())).filter(is_observed)
    {
        plume.chances(0, 0, cell - source, chances);
    }
    let field = |level| {
        Field::from_cells(window, source, chances[level..].iter().copied().step_by(plume.levels()))
    };
    (0..plume.levels()).map(field).collect()
}

fn frame(movie: &dyn Frames, source: usize, index: usize, monitor: &Monitor) -> Result<Field> {
    monitor.check()?;
    Ok(Field::new(movie.frame(source, index)?.view(), movie.source_cell()))
}

/// An intermittent plume leaves many frames all but empty.
fn fullest_frame(movie: &dyn Frames, monitor: &Monitor) -> Result<(usize, Field)> {
    let mut fullest = (0, frame(movie, 0, 0, monitor)?);
    for index in (1..SAMPLED_FRAMES).map(|sample| sample * movie.frames() / SAMPLED_FRAMES) {
        let next = (index, frame(movie, 0, index, monitor)?);
        fullest = std::cmp::max_by_key(fullest, next, |(_, frame)| frame.filled());
    }
    Ok(fullest)
}

/// The concentration as the searchers met it in their first `steps`. It is empty for a model.
pub(crate) fn movie_films(
    movie: &dyn Frames,
    episode: Episode,
    steps: usize,
    monitor: &Monitor,
) -> Result<Vec<Film>> {
    let mut frames = episode.frames();
    frames.truncate(steps);
    let seen = |&index: &usize| {
        Ok(episode.as_seen(frame(movie, episode.trace.movie_source, index, monitor)?))
    };
    let first: Option<Field> = frames.first().map(seen).transpose()?;
    Film::of_plume(frames.iter().map(seen), first.is_some_and(|frame| is_dense(frame.finite())))
}
