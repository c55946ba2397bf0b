//! `results.json`: what a study stored, and where. It is all that a report needs to know.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use plumetrace_io::{
    formats::movie::MovieLayout,
    store::{Format, KindBySignature, ensure_replaceable, write_json},
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{entry::SearchEntry, style::Style};

const FILE_NAME: &str = "results.json";
const FORMAT: Format = Format { name: "results", version: 3 };
const KIND: KindBySignature = KindBySignature::new(
    "a list of results",
    br#"{"format_version":"#,
    &[r#","program_version":"#],
);

/// Paths are relative to the results folder, or absolute for the user's own files.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Manifest {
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
pub struct Problem {
    /// A public problem's name, or a likelihood map's file name.
    pub model: Option<String>,
    /// The user's own name for the wind.
    pub label: Option<String>,
    /// In units of u′.
    pub wind: Option<f64>,
    /// As the study states it.
    pub threshold: Option<f64>,
    pub movie: Option<StoredMovie>,
    /// The frames that pass in a move, if `[search]` gives one value.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flow_time: Option<f64>,
    /// The tables at that lag if it is short, or else at a lag of one frame.
    pub tables: Option<PathBuf>,
    pub convergence: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub statistics: Option<PathBuf>,
    pub searches: Vec<SearchEntry>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StoredMovie {
    pub path: PathBuf,
    /// How to read a movie that another program wrote.
    pub layout: MovieLayout,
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
        let mut json: Value = serde_json::from_slice(&bytes).with_context(failed)?;
        let version = u32::deserialize(&json["format_version"]);
        let version = version.with_context(|| format!("{}: no format_version", path.display()))?;
        FORMAT.ensure_readable(&path, version)?;
        if version == 1 {
            history_from_aware(&mut json);
        }
        Self::deserialize(json).with_context(failed)
    }
}

/// Version 1 says only whether a searcher is aware, which is a history of 1.
fn history_from_aware(manifest: &mut Value) {
    let problems = manifest["problems"].as_array_mut().into_iter().flatten();
    let searches = problems.filter_map(|problem| problem.get_mut("searches")?.as_array_mut());
    for search in searches.flatten().filter(|search| search["aware"] == true) {
        search["history"] = 1.into();
    }
}
