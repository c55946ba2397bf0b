//! Setting up a search.

use std::sync::Arc;

use anyhow::Result;
use plumetrace_base::{ensure_usage, monitor::Monitor};
use plumetrace_io::{
    formats::{map::MapLayout, movie::MovieLayout},
    store::Provenance,
};
use plumetrace_plume::movie::Frames;
use plumetrace_stages::search::{self as stage, HeldPolicy, Inputs, SearchSettings, Searched};

use super::{
    call::{json, public},
    environment::Environment,
    model::ModelSource,
    movie::Movie,
    own_policy::{BatchPolicy, External},
    policy::SolvedPolicy,
    settings::Settings,
    trials::Trials,
};
use crate::error::Error;

/// Settings of a search that mean nothing where the caller moves the searcher.
const NOT_FOR_AN_ENVIRONMENT: [&str; 11] = [
    "policy",
    "lookahead",
    "team",
    "guard",
    "no_guard",
    "episodes",
    "discount",
    "persistence",
    "traces",
    "seed",
    "shard",
];

/// The inputs of a search that are in memory. Files and heuristics are named in its settings.
///
/// ```
/// use plumetrace::{Batch, Monitor, Search, Settings};
///
/// let upwind = |batch: Batch| Ok(batch.allowed.outer_iter().map(|may| usize::from(!may[0])).collect());
/// let search = Search::new("windy-medium").own_policy("upwind", &upwind);
/// let settings = Settings::new().set("episodes", 20).set("max_time", 300);
/// let found = |policy| {
///     let trials = search.run(&settings.clone().set("policy", policy), &Monitor::silent())?;
///     Ok(trials.data_frame()?["found"].as_materialized_series().sum::<u32>().unwrap())
/// };
/// assert!(found("upwind")? < found("infotaxis")?);
/// # Ok::<(), plumetrace::Error>(())
/// ```
pub struct Search<'a> {
    model: ModelSource,
    world: Option<ModelSource>,
    movie: Option<&'a Movie>,
    own: Vec<(&'a str, External<&'a dyn BatchPolicy>)>,
    solved: Vec<(&'a str, &'a SolvedPolicy)>,
}

impl<'a> Search<'a> {
    /// A search by searchers who believe `model`.
    pub fn new(model: impl Into<ModelSource>) -> Self {
        Self { model: model.into(), world: None, movie: None, own: Vec::new(), solved: Vec::new() }
    }

    /// Draws the observations from another model.
    #[must_use]
    pub fn world(self, world: impl Into<ModelSource>) -> Self {
        Self { world: Some(world.into()), ..self }
    }

    /// Takes the observations from a movie.
    #[must_use]
    pub fn movie(self, movie: &'a Movie) -> Self {
        Self { movie: Some(movie), ..self }
    }

    /// Gives a policy of the caller's a name for the settings `policy` and `team`.
    #[must_use]
    pub fn own_policy(mut self, name: &'a str, policy: &'a dyn BatchPolicy) -> Self {
        self.own.push((name, External(policy)));
        self
    }

    /// Gives a solved policy such a name.
    #[must_use]
    pub fn solved_policy(mut self, name: &'a str, policy: &'a SolvedPolicy) -> Self {
        self.solved.push((name, policy));
        self
    }

    /// Runs the episodes, with the settings of the `search` command.
    pub fn run(&self, settings: &Settings, monitor: &Monitor) -> Result<Trials, Error> {
        public(|| {
            let settings = self.read(settings, None)?;
            let searched = self.with_inputs(&settings, monitor, |inputs| {
                stage::search(&settings, inputs, monitor)
            })?;
            let Searched { summary, trials, traces, paths, settings } = searched;
            // What is held in memory has a name, but no file.
            let files = settings.inputs().filter(|path| path.is_file());
            let provenance = Provenance::new(&settings, files)?;
            Ok(Trials::new(trials, (traces, paths), json(&summary), provenance))
        })
    }

    /// The same episodes, for the caller to step. The settings name no policy and no seed.
    pub fn environment(
        &self,
        settings: &Settings,
        monitor: &Monitor,
    ) -> Result<Environment, Error> {
        public(|| {
            for name in NOT_FOR_AN_ENVIRONMENT {
                ensure_usage!(!settings.has(name), "an environment takes no {name}");
            }
            let settings = self.read(settings, Some("policy"))?;
            let stepper = self.with_inputs(&settings, monitor, |inputs| {
                stage::stepper(&settings, inputs, monitor)
            });
            Ok(Environment(Arc::new(stepper?)))
        })
    }

    fn read(&self, settings: &Settings, also_held: Option<&str>) -> Result<SearchSettings> {
        let held = [
            Some("model"),
            self.world.as_ref().map(|_| "world"),
            self.movie.map(|_| "movie"),
            also_held,
        ];
        let mut settings: SearchSettings =
            settings.read(&Vec::from_iter(held.into_iter().flatten()))?;
        settings.model.model = self.model.name();
        ensure_usage!(
            settings.model.model.is_given() || self.movie.is_some() || settings.movie.is_some(),
            "give a model, or a movie and a threshold"
        );
        settings.world = self.world.as_ref().map(ModelSource::name).or(settings.world);
        if let Some(movie) = self.movie {
            let MovieLayout { axes, source_cell, source_pixel, wind_axis, bin, shape, .. } =
                settings.layout.clone();
            let of_a_map = MovieLayout {
                axes,
                source_cell,
                source_pixel,
                wind_axis,
                bin,
                shape,
                ..MovieLayout::default()
            };
            ensure_usage!(
                settings.layout
                    == if self.model.is_plain_map() { of_a_map } else { MovieLayout::default() },
                "the movie is open already: give its layout where it is opened"
            );
            settings.movie = Some(movie.frames.name().into());
        }
        Ok(settings)
    }

    fn with_inputs<T>(
        &self,
        settings: &SearchSettings,
        monitor: &Monitor,
        work: impl FnOnce(Inputs) -> T,
    ) -> T {
        let model = self.model.held(settings.model_settings().map, monitor);
        let layout = settings.world_settings().map_or_else(MapLayout::default, |world| world.map);
        let world = self.world.as_ref().and_then(|world| world.held(layout, monitor));
        let own = self.own.iter().map(|(name, policy)| (*name, HeldPolicy::External(policy)));
        let solved =
            self.solved.iter().map(|(name, held)| (*name, HeldPolicy::Solved(&held.policy)));
        work(Inputs {
            model: model.as_deref(),
            world: world.as_deref(),
            movie: self.movie.map(|movie| &*movie.frames),
            policies: &own.chain(solved).collect::<Vec<_>>(),
        })
    }
}
