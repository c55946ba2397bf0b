//! The searcher's model, and the world in which it searches.

use anyhow::{Context, Result};
use plumetrace_base::{
    ensure_usage,
    geometry::Shape,
    monitor::Monitor,
    settings::names::{ALPHA, FIRST_HIT, MOVIE, TEAM, THRESHOLD, WORLD, WORLD_HISTORY},
};
use plumetrace_io::formats::{self, movie::MovieLayout};
use plumetrace_plume::{
    likelihood::Symmetry,
    movie::{Frames, HitMovie, Movie, ensure_same_cells, ensure_same_slab},
};
use plumetrace_search::{
    episodes::{ModelWorld, MovieWorld, Playback, Stepper, World},
    model::{Model, Noise, Prior, Protocol},
};
use serde::Deserialize;

use super::{
    held_out,
    inputs::Inputs,
    preparation::{Open, open_as_counted},
    settings::SearchSettings,
};
use crate::model::LoadedModel;

/// Whether a movie whose frames were all counted is used without being asked for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum InSample {
    /// An agent may train on them.
    Allowed,
    Refused,
}

pub(super) struct Scene {
    pub stepper: Stepper,
    pub clipped_cells: Option<usize>,
    /// With the layout and the flow time that were taken from the tables.
    pub settings: SearchSettings,
}

/// The episodes of a search with these settings, for the caller to step. No policy is read.
pub fn stepper(settings: &SearchSettings, inputs: Inputs, monitor: &Monitor) -> Result<Stepper> {
    ensure_usage!(
        settings.team.is_empty(),
        "an environment has one searcher, so it takes no {TEAM}"
    );
    Ok(Scene::new(settings, inputs, InSample::Allowed, monitor)?.stepper)
}

impl Scene {
    pub fn new(
        settings: &SearchSettings,
        inputs: Inputs,
        in_sample: InSample,
        monitor: &Monitor,
    ) -> Result<Self> {
        settings.validate()?;
        let LoadedModel { model, clipped_cells } =
            settings.model_settings().load(inputs.model, monitor)?;
        let mut settings = settings.clone();
        let world = match (inputs.movie, settings.movie.clone()) {
            (Some(held), _) => {
                let given = MovieLayout::deserialize(&held.preparation().layout)?;
                let open: Open = &|layout, monitor| formats::movie::reopen(held, layout, monitor);
                let movie = prepared(&given, open, &mut settings, &model, monitor)?;
                movie_world(
                    movie.as_ref().unwrap_or(held),
                    "the movie",
                    &mut settings,
                    &model,
                    in_sample,
                    monitor,
                )?
            }
            (None, Some(path)) => {
                let given = settings.layout.clone();
                let open: Open = &|layout, monitor| formats::movie::open(&path, layout, monitor);
                let movie = prepared(&given, open, &mut settings, &model, monitor)?;
                let movie = movie.map_or_else(|| open(&given, monitor), Ok)?;
                movie_world(
                    &movie,
                    &path.display().to_string(),
                    &mut settings,
                    &model,
                    in_sample,
                    monitor,
                )?
            }
            (None, None) => {
                let truth = true_model(&settings, inputs, &model, monitor)?;
                World::Model(ModelWorld::new(&model, truth, settings.first_hit)?)
            }
        };
        let max_time = settings.max_time.unwrap_or(model.max_time);
        Ok(Self {
            stepper: Stepper { model, world, walls: settings.walls, max_time },
            clipped_cells,
            settings,
        })
    }
}

/// The movie as the tables want it, unless `given` says it all.
fn prepared(
    given: &MovieLayout,
    open: Open,
    settings: &mut SearchSettings,
    model: &Model,
    monitor: &Monitor,
) -> Result<Option<Movie>> {
    let Some(map) = model.plume.map().filter(|_| !settings.layout_is_whole) else {
        return Ok(None);
    };
    let opened = open_as_counted(given, (&settings.model.model.to_string(), map), open, monitor)?;
    Ok(opened.map(|(movie, layout)| {
        settings.layout = layout;
        movie
    }))
}

/// The model that observations are drawn from, unless it is the searcher's own.
fn true_model(
    settings: &SearchSettings,
    inputs: Inputs,
    model: &Model,
    monitor: &Monitor,
) -> Result<Option<Model>> {
    let remembered = model.contexts.history;
    let wanted =
        settings.world_history.unwrap_or(remembered.max(settings.model.alpha.is_some().into()));
    let (plume, name) = match settings.world_settings() {
        Some(world) => (world.plume(inputs.world, wanted, monitor)?.0, world.model),
        None if wanted == remembered && model.noise.is_none() => return Ok(None),
        None if wanted <= model.plume.history() => {
            (model.plume.clone(), settings.model.model.clone())
        }
        None => {
            let own = settings.model_settings();
            (own.plume(inputs.model, wanted, monitor)?.0, own.model)
        }
    };
    ensure_same_axes(plume.window().0, &name.to_string(), settings, model)?;
    if let Some((own, other)) =
        model.plume.map().zip(plume.map()).filter(|_| !settings.allow_mismatch)
    {
        let names = [&settings.model.model, &name].map(ToString::to_string);
        ensure_same_cells([(&names[0], own.units), (&names[1], other.units)])?;
    }
    let history = wanted.min(plume.history());
    ensure_usage!(
        history == wanted || settings.world_history.is_none(),
        "{WORLD_HISTORY} {wanted} needs tables of that order, and {name} has up to {history}"
    );
    if plume.levels() > model.levels() {
        let top = model.levels() - 1;
        monitor.note(format!(
            "{name} has more levels than the searcher, who takes those above {top} as {top}"
        ));
    }
    let protocol = Protocol { margin: 0, prior: Prior::Uniform, ..model.protocol.clone() };
    Model::new(plume, history, protocol, Noise::default())
        .with_context(|| name.to_string())
        .map(Some)
}

fn ensure_same_axes(
    window: Shape,
    world: &str,
    settings: &SearchSettings,
    model: &Model,
) -> Result<()> {
    let (name, own) = (&settings.model.model, model.plume.window().0);
    ensure_usage!(
        window.axes() == own.axes(),
        "{world} has {window} cells and {name} has {own}: a world needs its model's axes"
    );
    Ok(())
}

fn movie_world(
    movie: &dyn Frames,
    movie_name: &str,
    settings: &mut SearchSettings,
    model: &Model,
    in_sample: InSample,
    monitor: &Monitor,
) -> Result<World> {
    let (name, map) = (&settings.model.model, model.plume.map());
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
            (_, Some(map)) if in_sample == InSample::Refused => {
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
    let hits = HitMovie::new(movie, thresholds, frames, monitor)?;
    Ok(World::Movie(MovieWorld::new(model, hits, playback).with_context(|| movie_name.to_owned())?))
}
