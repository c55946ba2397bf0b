//! The tables of a study file.

use std::{collections::BTreeMap, num::NonZeroUsize, path::PathBuf};

use anyhow::Result;
use plumetrace_base::geometry::Indices;
use plumetrace_flow::SimulateSettings;
use plumetrace_io::{
    dumps::DumpLayout,
    formats::{map::MapLayout, movie::MovieLayout},
};
use plumetrace_plume::likelihood::{Params, Symmetry};
use plumetrace_report::Style;
use plumetrace_stages::{grid::GridSettings, solve::SolveSettings};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    explorations::ExploreTable,
    keys::{Keys, StudyKeys},
    own_policy::OwnPolicy,
    sweep::{SolveTable, Sweep, SweepTable},
    tables::{Joined, Label, List, Partial},
};

const EPISODES: i64 = 5000;

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Study {
    /// The default is the file's stem.
    pub name: Option<String>,
    /// For every table that sets no seed of its own.
    pub seed: u64,
    pub simulate: Option<Partial<SimulateSettings>>,
    pub dumps: List<DumpsTable>,
    pub movie: List<MovieTable>,
    pub model: List<ModelTable>,
    pub explore: List<ExploreTable>,
    pub likelihood: LikelihoodTable,
    pub solve: SolveTable,
    pub search: Partial<SweepTable>,
    /// Further searches, each laid over `search`.
    pub sweeps: BTreeMap<String, Partial<SweepTable>>,
    pub convergence: Option<Convergence>,
    pub statistics: Option<Statistics>,
    #[serde(skip_serializing)]
    pub report: Style,
    #[serde(skip)]
    pub own_policies: Vec<OwnPolicy>,
    /// Those of them that no table names. They join the policies of `search`.
    #[serde(skip)]
    unnamed: Vec<String>,
}

pub(super) type DumpsTable = Joined<Dumps, Joined<DumpLayout, GridSettings>>;
pub(super) type MovieTable = Joined<MovieKeys, MovieLayout>;
pub(super) type ModelTable = Joined<Model, MapLayout>;
pub(super) type LikelihoodTable = Joined<Likelihood, Keys<Params>>;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Dumps {
    /// A number in units of u′, or the user's own words.
    pub wind: Option<Label>,
    pub shards: Option<NonZeroUsize>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct MovieKeys {
    pub path: Option<PathBuf>,
    pub wind: Option<Label>,
}

/// A problem without a movie.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Model {
    /// A public problem, a family, or the path of a tables file or a plain map.
    pub name: String,
    pub solve: SolveTable,
    pub search: Partial<SweepTable>,
}

#[derive(Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Likelihood {
    pub threshold: List<f64>,
    pub relative_threshold: List<f64>,
    /// The default is all that a simulated plume has, and none for the user's data.
    pub symmetry: Option<Symmetry>,
    /// The share of the frames, at the movie's end, that only the searches see.
    pub held_out: f64,
    /// Frames at the start that nothing uses, such as those of a plume that is still growing.
    pub skip_frames: usize,
}

impl StudyKeys for Params {
    fn reserved() -> Vec<&'static str> {
        vec!["lag", "frames", "allow_mismatch"]
    }
}

#[derive(Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Convergence {
    pub wind: List<Label>,
    pub threshold: List<f64>,
    pub lag: usize,
    pub truncation: usize,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Statistics {
    pub wind: List<Label>,
    pub threshold: List<f64>,
    pub probe: Vec<Indices>,
    pub max_lag: Option<usize>,
}

impl Default for Likelihood {
    fn default() -> Self {
        Self {
            threshold: List::default(),
            relative_threshold: List::default(),
            symmetry: None,
            held_out: 0.5,
            skip_frames: 0,
        }
    }
}

impl Default for Convergence {
    fn default() -> Self {
        Self { wind: List::default(), threshold: List::default(), lag: 1, truncation: 20 }
    }
}

impl Study {
    pub fn enter(&mut self, policies: &[OwnPolicy]) -> Result<()> {
        policies.iter().try_for_each(OwnPolicy::validate)?;
        let settings = serde_json::to_value(&*self)?;
        let unnamed = policies.iter().filter(|own| !own.is_named_in(&settings, false));
        self.unnamed = unnamed.map(|own| own.name.clone()).collect();
        self.own_policies = policies.to_vec();
        Ok(())
    }

    /// The layers one over another, and all of them over the study's seed.
    pub fn resolve<'a, T: serde::de::DeserializeOwned + 'a>(
        &self,
        layers: impl IntoIterator<Item = &'a Partial<T>>,
    ) -> Result<T> {
        layers.into_iter().fold(Partial::seeded(self.seed)?, Partial::under).complete()
    }

    /// A job's name stands for its result, so nothing is left to a run that it may resume.
    pub fn simulation(&self, table: &Partial<SimulateSettings>) -> Result<SimulateSettings> {
        let settings = self.resolve([table])?;
        Ok(SimulateSettings { schmidt: Some(settings.schmidt()), ..settings })
    }

    /// `search`, under a model's own table, under that of a sweep.
    pub fn sweep(
        &self,
        own: Option<&Partial<SweepTable>>,
        layer: Option<&Partial<SweepTable>>,
    ) -> Result<SweepTable> {
        let mut keys = Partial::seeded(self.seed)?.with("episodes", EPISODES);
        for upper in [&self.search].into_iter().chain(own).chain(layer) {
            for pair in Sweep::ALTERNATIVES {
                if pair.iter().any(|key| upper.has(key)) {
                    keys.remove(&pair);
                }
            }
            keys = keys.under(upper);
        }
        let only_teams = keys.has("team") && !keys.has("policy");
        let mut table: SweepTable = keys.complete()?;
        if only_teams {
            table.own.policy.0.clear();
        }
        if !layer.is_some_and(|layer| layer.has("policy") || layer.has("team")) {
            table.own.policy.0.extend(self.unnamed.iter().cloned());
        }
        Ok(table)
    }

    /// That of `search`, if it gives just one. The report ranks the policies at it.
    pub fn flow_time(&self) -> Result<Option<f64>> {
        let all = self.sweep(None, None)?.stage.combinations()?;
        Ok(all[0].flow_time.filter(|&first| all.iter().all(|one| one.flow_time == Some(first))))
    }

    /// What each sweep lays over `search`, with the name of its table. The first is `search` itself.
    pub fn sweep_layers(&self) -> impl Iterator<Item = (String, Option<&Partial<SweepTable>>)> {
        let named =
            self.sweeps.iter().map(|(name, layer)| (format!("[sweeps.{name}]"), Some(layer)));
        [("[search]".to_owned(), None)].into_iter().chain(named)
    }

    /// For the report: the study with its defaults filled in, less what it leaves unused.
    pub fn described(&self) -> Result<Value> {
        let mut settings = serde_json::to_value(self)?;
        if let Some(simulate) = &self.simulate {
            settings["simulate"] = serde_json::to_value(self.simulation(simulate)?)?;
        }
        let has_movies = self.simulate.is_some() || self.dumps.len() + self.movie.len() > 0;
        if !has_movies {
            settings["likelihood"].take();
        }
        if has_movies || !self.model.is_empty() {
            settings["solve"] = serde_json::to_value(SolveSettings::default())?;
            settings["solve"]["model"].take();
            if let Value::Object(given) = serde_json::to_value(self.resolve([&self.solve])?)? {
                given.into_iter().for_each(|(key, value)| settings["solve"][key] = value);
            }
            settings["search"] = serde_json::to_value(self.sweep(None, None)?)?;
        }
        remove_unset(&mut settings);
        Ok(settings)
    }
}

fn remove_unset(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(remove_unset),
        Value::Object(map) => map.retain(|_, item| {
            remove_unset(item);
            let empty_list = item.as_array().is_some_and(Vec::is_empty);
            !(item.is_null() || empty_list || item.as_object().is_some_and(|map| map.is_empty()))
        }),
        _ => {}
    }
}
