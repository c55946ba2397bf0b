//! A movie as the world of a search.

use anyhow::{Context, Result};
use plumetrace_base::{
    ensure_usage,
    monitor::Monitor,
    settings::names::{
        ALPHA, ANTENNAE, FIRST_HIT, FITTED, HISTORY, MOVIE, THRESHOLD, WORLD, WORLD_HISTORY,
    },
};
use plumetrace_io::formats::{self, movie::MovieLayout};
use plumetrace_plume::{
    likelihood::{DetectionMap, Symmetry},
    movie::{Fields, Frames, HitMovie, Movie, ensure_same_cells, ensure_same_slab},
};
use plumetrace_search::{
    episodes::{MovieWorld, Playback},
    model::Model,
    policies::Heuristic,
};
use serde::Deserialize;

use super::{
    held_out,
    inputs::Inputs,
    policy_name::PolicyName,
    preparation::{Open, open_as_counted},
    scene::{Mover, ensure_same_axes},
    settings::SearchSettings,
};
use crate::model::ModelSettings;

/// The movie as the tables want it, unless there is none or the held one will do.
pub(super) fn open_movie(
    settings: &mut SearchSettings,
    inputs: Inputs,
    map: Option<&DetectionMap>,
    monitor: &Monitor,
) -> Result<Option<Movie>> {
    let path = settings.movie.clone();
    let (given, open): (_, Open) = match (inputs.movie, &path) {
        (Some(held), _) => {
            (MovieLayout::deserialize(&held.preparation().layout)?, &move |layout, monitor| {
                formats::movie::reopen(held, layout, monitor)
            })
        }
        (None, Some(path)) => (settings.layout.clone(), &move |layout, monitor| {
            formats::movie::open(path, layout, monitor)
        }),
        (None, None) => return Ok(None),
    };
    if let Some(map) = map.filter(|_| !settings.layout_is_whole)
        && let Some((movie, layout)) =
            open_as_counted(&given, (&settings.model.model.to_string(), map), open, monitor)?
    {
        settings.layout = layout;
        return Ok(Some(movie));
    }
    inputs.movie.is_none().then(|| open(&given, monitor)).transpose()
}

/// For searchers without tables: the movie's arena and the protocol, and nothing of the plume.
pub(super) fn arena_alone(movie: &Movie, settings: &SearchSettings) -> Result<Model> {
    let ModelSettings { protocol, noise, fitted, .. } = &settings.model;
    ensure_usage!(
        !settings.threshold.is_empty(),
        "without tables, {THRESHOLD} must say what concentration is a hit"
    );
    ensure_usage!(!fitted && settings.model.history() == 0, "{FITTED} and {HISTORY} need tables");
    let map = DetectionMap::uninformative(
        movie.shape(),
        movie.source_cell(),
        settings.threshold.len() + 1,
    );
    Model::new(map.into(), 0, protocol.clone(), *noise)
}

/// Whether anything reads more of the movie than its levels, which alone take far less memory.
fn is_sensed(movie: &Movie, settings: &SearchSettings, mover: Mover, inputs: Inputs) -> bool {
    let senses = |name: &PolicyName| {
        inputs.is_own(name)
            || !movie.wind().is_empty() && Heuristic::follows_wind(&name.source.to_string())
    };
    match mover {
        Mover::Caller => !settings.shows_belief() || settings.antennae.is_some(),
        Mover::Policies => settings.keeps_paths() || settings.policies().iter().any(senses),
    }
}

pub(super) fn movie_world(
    movie: &Movie,
    settings: &mut SearchSettings,
    model: &Model,
    (mover, inputs): (Mover, Inputs),
    monitor: &Monitor,
) -> Result<MovieWorld> {
    let movie_name = if inputs.movie.is_some() { "the movie" } else { movie.name() };
    let name = &settings.model.model;
    let map = model.plume.map().filter(|_| name.is_given());
    ensure_usage!(
        settings.model.alpha.is_none(),
        "{ALPHA} makes its own observations, so it cannot go with {MOVIE}"
    );
    ensure_usage!(
        settings.world.is_none()
            && settings.first_hit.is_none()
            && settings.world_history.is_none(),
        "{WORLD}, {WORLD_HISTORY} and {FIRST_HIT} cannot go with {MOVIE}"
    );
    let thresholds = match &settings.threshold[..] {
        [] => map.map_or(&[][..], |map| &map.thresholds),
        given => given,
    };
    ensure_usage!(
        !thresholds.is_empty(),
        "{name} does not say what concentration is a hit: give {THRESHOLD}"
    );
    ensure_usage!(
        thresholds.len() + 1 == model.levels(),
        "{name} has {} levels above 0, so {THRESHOLD} needs as many concentrations",
        model.levels() - 1
    );
    let (window, source) = (movie.shape(), movie.source_cell());
    ensure_same_axes(window, movie_name, settings, model)?;
    let antennae = settings.antennae.unwrap_or(0);
    ensure_usage!(
        antennae == 0 || window.axes() > 1,
        "{ANTENNAE} needs a movie with an axis across the wind"
    );
    if let Some(map) = map.filter(|_| !settings.allow_mismatch) {
        let name = name.to_string();
        let pair = [(name.as_str(), map.units), (movie_name, movie.units())];
        ensure_same_cells(pair)?;
        if settings.threshold.is_empty() {
            ensure_same_slab(pair)?;
        }
    }
    let (own_window, own_source) = model.plume.window();
    if (window, source) != (own_window, own_source) {
        monitor.warn(format!(
            "{movie_name} has {window} cells with the source at {}, but {name} has {own_window} \
             with it at {}",
            window.indices(source),
            own_window.indices(own_source)
        ));
    }
    let frames = match settings.frames {
        Some(frames) => frames.span(movie.frames()).with_context(|| movie_name.to_owned())?,
        None => match (held_out::frames(map, movie)?, map) {
            (frames, _) if frames.len() == movie.frames() => frames,
            (frames, _) if !frames.is_empty() => {
                monitor.note(format!(
                    "searching frames {}:{}, which {name} was not counted on",
                    frames.start, frames.end
                ));
                settings.frames = Some(frames.clone().into());
                frames
            }
            (_, Some(map)) if mover == Mover::Policies => {
                return Err(held_out::none_left(settings, map, movie).into());
            }
            _ => 0..movie.frames(),
        },
    };
    let is_mirrored = map.is_some_and(|map| map.symmetry != Symmetry::None);
    let from_lag = map.and_then(|map| map.flow_time_in(movie.units())).unwrap_or(1.0);
    if settings.flow_time.is_none() && from_lag != 1.0 {
        monitor.note(format!("a step takes {from_lag} frames, which is the lag of {name}"));
    }
    let playback = Playback {
        first_frame: frames.start,
        flow_time: *settings.flow_time.get_or_insert(from_lag),
        may_mirror: is_mirrored && window.axes() > 1 && 2 * source.y + 1 == window[1],
    };
    if let Some(map) = map {
        map.warn_of(movie, frames.clone(), monitor)?;
    }
    let hits = HitMovie::new(movie, thresholds, frames.clone(), monitor)?;
    let world = MovieWorld::new(model, hits, playback).with_context(|| movie_name.to_owned())?;
    Ok(match is_sensed(movie, settings, mover, inputs) {
        true => world.with_senses(Fields::new(movie, frames, monitor)?, antennae),
        false => world,
    })
}
