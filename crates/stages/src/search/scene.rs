//! The searcher's model, and the world in which it searches.

use anyhow::{Context, Result};
use plumetrace_base::{
    ensure_usage,
    geometry::Shape,
    monitor::Monitor,
    settings::names::{TEAM, WORLD_HISTORY},
};
use plumetrace_plume::movie::ensure_same_cells;
use plumetrace_search::{
    episodes::{ModelWorld, Stepper, World},
    model::{Model, Noise, Prior, Protocol},
};

use super::{
    in_movie::{arena_alone, movie_world, open_movie},
    inputs::Inputs,
    settings::SearchSettings,
};
use crate::model::LoadedModel;

/// Who makes the moves.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mover {
    /// The caller steps the episodes. It may train on counted frames without asking for them.
    Caller,
    Policies,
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
    Ok(Scene::new(settings, inputs, Mover::Caller, monitor)?.stepper)
}

impl Scene {
    pub fn new(
        settings: &SearchSettings,
        inputs: Inputs,
        mover: Mover,
        monitor: &Monitor,
    ) -> Result<Self> {
        settings.validate()?;
        let load = || settings.model_settings().load(inputs.model, monitor);
        let has_movie = inputs.movie.is_some() || settings.movie.is_some();
        let loaded = (settings.model.model.is_given() || !has_movie).then(load).transpose()?;
        let (model, clipped_cells) = match loaded {
            Some(LoadedModel { model, clipped_cells }) => (Some(model), clipped_cells),
            None => (None, None),
        };
        let mut settings = settings.clone();
        let map = model.as_ref().and_then(|model| model.plume.map());
        let opened = open_movie(&mut settings, inputs, map, monitor)?;
        let (model, world) = match opened.as_ref().or(inputs.movie) {
            Some(movie) => {
                let model = model.map_or_else(|| arena_alone(movie, &settings), Ok)?;
                let world = movie_world(movie, &mut settings, &model, (mover, inputs), monitor)?;
                (model, World::Movie(world))
            }
            None => {
                let model = model.expect("it is loaded where there is no movie");
                let truth = true_model(&settings, inputs, &model, monitor)?;
                let world = ModelWorld::new(&model, truth, settings.first_hit)?;
                (model, World::Model(world))
            }
        };
        let (max_time, keeps_belief) =
            (settings.max_time.unwrap_or(model.max_time), settings.shows_belief());
        let stepper = Stepper { model, world, walls: settings.walls, max_time, keeps_belief };
        Ok(Self { stepper, clipped_cells, settings })
    }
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
    let protocol = Protocol { margin: 0, prior: Some(Prior::Uniform), ..model.protocol.clone() };
    Model::new(plume, history, protocol, Noise::default())
        .with_context(|| name.to_string())
        .map(Some)
}

pub(super) fn ensure_same_axes(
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
