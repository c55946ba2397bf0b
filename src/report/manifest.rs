//! `results.json`: what a study stored, and where. It is all that a report needs to know.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::style::Style;
use crate::{
    formats::movie::MovieLayout,
    stages::model::ModelSettings,
    store::{Format, Marked, ensure_replaceable, write_json},
};

const FILE_NAME: &str = "results.json";
const FORMAT: Format = Format { name: "results", version: 2 };
const KIND: Marked =
    Marked::new("a list of results", br#"{"format_version":"#, &[r#","program_version":"#]);

/// Paths are relative to the results folder, or absolute for the user's own files.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Manifest {
    format_version: u32,
    pub program_version: String,
    /// The commit that the program was built from, if that is known.
    pub commit: Option<String>,
    pub name: String,
    /// The study with its defaults and seeds filled in, and its paths as the user wrote them.
    pub settings: Value,
    pub style: Style,
    /// What the study's jobs warned of.
    pub warnings: Vec<String>,
    /// The folder of the simulation.
    pub flow: Option<PathBuf>,
    pub problems: Vec<Problem>,
    /// What the figures need of each problem's movie or map. Version 1 has none.
    pub excerpts: Option<PathBuf>,
    /// The file of each exploration's runs.
    pub explorations: Vec<PathBuf>,
}

/// A named model, or a plume at one wind and threshold.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Problem {
    /// A public problem's name, or a likelihood map's file name.
    pub model: Option<String>,
    /// How to load `model`. Its map is kept among the excerpts, so this is never read back.
    #[serde(skip_deserializing)]
    pub given: Option<ModelSettings>,
    /// The user's own name for the wind.
    pub label: Option<String>,
    /// In units of u′.
    pub wind: Option<f64>,
    /// As the study states it.
    pub threshold: Option<f64>,
    pub movie: Option<StoredMovie>,
    /// The tables at a lag of one frame, or else at the study's first lag.
    pub tables: Option<PathBuf>,
    pub convergence: Option<PathBuf>,
    pub searches: Vec<Search>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct StoredMovie {
    pub path: PathBuf,
    /// How to read a movie that another program wrote.
    pub layout: MovieLayout,
}

/// One point of a sweep. Searches that differ only in the searcher share their starts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Search {
    /// A heuristic's name, `solved`, a solver's name, or a policy file's stem. Commas join a team.
    pub policy: String,
    /// Whether the loop guard was on, if the study said.
    pub guard: Option<bool>,
    pub lookahead: Option<usize>,
    /// The index of the problem whose likelihood and policy the searcher has, if not this one.
    pub trained_on: Option<usize>,
    pub fitted: bool,
    pub aware: bool,
    /// How many past observations the searcher conditions on. `aware` alone means one.
    pub history: usize,
    /// The multiples of the threshold at which the searcher tells further levels apart.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub level_ratios: Vec<f64>,
    /// How many solves, each with its own seed, ran equal and consecutive shares of the episodes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub solver_seeds: Option<usize>,
    /// What the observations came from, if not from this problem.
    pub world: Option<String>,
    pub protocol: Protocol,
    /// The artificial correlation.
    pub alpha: Option<f64>,
    /// Frames per step in a movie. A search in the model has none.
    pub flow_time: Option<f64>,
    pub trials: PathBuf,
    /// A policy that the study solved, which holds its bounds against time.
    pub solution: Option<PathBuf>,
    /// JSON traces of the first few episodes, with beliefs for the replay.
    pub traces: Option<PathBuf>,
    /// The episodes that the study asked for with `traces`.
    pub chosen_traces: Option<PathBuf>,
    /// The JSON trace of a search that meets no hit after its first.
    pub no_hits: Option<PathBuf>,
}

/// How episodes start and end, and what the sensor gets wrong. The default is the plain search.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Protocol {
    /// As `--start` takes it.
    pub start: Option<String>,
    pub prior: Option<String>,
    pub source_radius: f64,
    pub false_alarm: f64,
    pub miss: f64,
}

impl Search {
    /// Who moves, whatever they believe.
    pub(super) fn searchers(&self) -> (&str, Option<bool>, Option<usize>) {
        (&self.policy, self.guard, self.lookahead)
    }
}

impl Manifest {
    pub fn new(name: &str, settings: Value, style: Style) -> Self {
        Self {
            format_version: FORMAT.version,
            program_version: env!("CARGO_PKG_VERSION").to_owned(),
            name: name.to_owned(),
            settings,
            style,
            ..Self::default()
        }
    }

    /// The index of the problem with the most searches of its own, and among those the strongest wind.
    pub(super) fn main_problem(&self) -> usize {
        let rank = |&index: &usize| {
            let Problem { searches, wind, .. } = &self.problems[index];
            (
                searches.iter().filter(|search| search.trained_on.is_none()).count(),
                wind.map(f64::to_bits),
            )
        };
        (0..self.problems.len()).rev().max_by_key(rank).unwrap_or(0)
    }

    pub(super) fn ensure_replaceable(folder: &Path) -> Result<()> {
        ensure_replaceable(&folder.join(FILE_NAME), &KIND)
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        write_json(&folder.join(FILE_NAME), &KIND, self)
    }

    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE_NAME);
        let failed = || format!("cannot read {}, which `plumetrace run` writes", path.display());
        let bytes = fs::read(&path).with_context(failed)?;
        let json: Value = serde_json::from_slice(&bytes).with_context(failed)?;
        let version = u32::deserialize(&json["format_version"]);
        let version = version.with_context(|| format!("{}: no format_version", path.display()))?;
        FORMAT.ensure_readable(&path, version)?;
        serde_json::from_slice(&bytes).with_context(failed)
    }
}
