//! The job that runs the episodes of one search.

use std::path::Path;

use anyhow::Result;
use plumetrace_base::monitor::Monitor;
use plumetrace_io::formats::{
    map::{self, MapLayout},
    movie::MovieLayout,
};
use plumetrace_search::policies::OPENING_PREFIX;
use plumetrace_stages::search::{self, HeldPolicy, Inputs, PolicyName, SearchSettings};
use serde::Serialize;
use serde_json::{Value, to_value};

use super::{movies::SplitMovie, solve::ModelInput};
use crate::pipeline::{
    input::{Input, NameOrFile},
    job::Task,
    own_policy::OwnPolicy,
};

const BYTES_PER_TRIAL: u64 = 5;
const BYTES_PER_PATH: u64 = 300;

#[derive(Clone, Serialize)]
pub struct SearchJob {
    pub model: ModelInput,
    pub world: World,
    pub team: Vec<Searcher>,
    /// The team under each resample of the tables, if its policies were solved for those too.
    pub resampled_teams: Vec<Vec<Searcher>>,
    #[serde(skip)]
    pub own_policies: Vec<OwnPolicy>,
    pub settings: SearchSettings,
}

#[derive(Clone, Serialize)]
pub enum World {
    /// The searcher's model.
    Own,
    Model(ModelInput),
    /// Its held-out frames, cut at the thresholds of these tables if not of the searcher's.
    Movie {
        movie: SplitMovie,
        thresholds_of: Option<Input>,
    },
}

#[derive(Clone, Serialize)]
pub struct Searcher {
    pub policy: NameOrFile,
    pub guarded: bool,
    pub only_opening: bool,
}

impl SearchJob {
    pub const FILE: &str = "trials.parquet";

    /// The settings, but for what only the movie can say.
    pub fn located(&self) -> SearchSettings {
        let mut settings = SearchSettings { model: self.model.located(), ..self.settings.clone() };
        let named = |searcher: &Searcher| {
            let prefix = if searcher.only_opening { OPENING_PREFIX } else { "" };
            let name = format!("{prefix}{}", searcher.policy.argument());
            PolicyName { guard: Some(searcher.guarded), ..name.into() }
        };
        match &self.team[..] {
            [single] => settings.policy = Some(named(single)),
            team => settings.team = team.iter().map(named).collect(),
        }
        settings.resampled_teams =
            self.resampled_teams.iter().map(|team| team.iter().map(named).collect()).collect();
        if let World::Model(world) = &self.world {
            settings.world = Some(world.located().model);
            settings.layout = as_shared_flags(&world.settings.map);
        }
        settings
    }

    pub(super) fn complete(&self) -> Result<SearchSettings> {
        let mut settings = self.located();
        if let World::Movie { movie: split, thresholds_of } = &self.world {
            settings.frames = Some(split.parts()?.searched.into());
            settings.movie = Some(split.movie.file.path().to_owned());
            (settings.layout, settings.layout_is_whole) = (split.movie.layout(), true);
            if let Some(tables) = thresholds_of {
                let layout = MapLayout::default();
                settings.threshold =
                    map::load(tables.path(), &layout, Default::default(), &Monitor::silent())?
                        .thresholds;
            }
        }
        Ok(settings)
    }

    /// Whether its model and its world wait for no job and read no movie.
    pub fn can_be_loaded_now(&self) -> bool {
        !matches!(self.world, World::Movie { .. })
            && self.inputs().iter().all(|input| input.made_by().is_none())
    }
}

/// Without a movie, these describe any map that has no layout of its own.
fn as_shared_flags(map: &MapLayout) -> MovieLayout {
    let MapLayout { source_cell, axes, source_pixel, wind_axis, bin, shape } = map.clone();
    let shape = shape.map_or(Vec::new(), |shape| shape.to_vec());
    MovieLayout { source_cell, axes, source_pixel, wind_axis, bin, shape, ..MovieLayout::default() }
}

impl Task for SearchJob {
    const KIND: &'static str = "search";

    fn inputs(&self) -> Vec<&Input> {
        let mut inputs = match &self.world {
            World::Own => Vec::new(),
            World::Model(world) => Vec::from_iter(world.source.file()),
            World::Movie { movie, thresholds_of } => {
                movie.inputs().into_iter().chain(thresholds_of).collect()
            }
        };
        inputs.extend(self.model.source.file());
        inputs.extend(
            self.team
                .iter()
                .chain(self.resampled_teams.iter().flatten())
                .filter_map(|searcher| searcher.policy.file()),
        );
        inputs
    }

    fn run(&self, folder: &Path, monitor: &Monitor) -> Result<Value> {
        let policies =
            self.own_policies.iter().map(|own| (&own.name[..], HeldPolicy::External(&*own.policy)));
        let inputs = Inputs { policies: &Vec::from_iter(policies), ..Inputs::default() };
        Ok(to_value(search::run(
            &self.complete()?,
            inputs,
            Some(&folder.join(Self::FILE)),
            monitor,
        )?)?)
    }

    fn can_be_cached(&self) -> bool {
        self.own_policies.is_empty()
    }

    fn disk_bytes(&self) -> u64 {
        self.settings.shard.range(self.settings.episodes).len() as u64
            * if self.settings.keeps_paths() { BYTES_PER_PATH } else { BYTES_PER_TRIAL }
    }
}
