//! The studies that `init` writes.

use std::path::Path;

use anyhow::Result;
use plumetrace_base::monitor::Monitor;
use plumetrace_io::formats::movie::{self, MovieLayout};

use super::{study::MovieKeys, tables::Joined};

const MOVIE: &str = include_str!("../../pipelines/movie.toml");

pub(crate) const SHIPPED_STUDIES: &[(&str, &str)] = &[
    ("quickstart", include_str!("../../pipelines/quickstart.toml")),
    ("dumps", include_str!("../../pipelines/dumps.toml")),
    ("movie", MOVIE),
    ("benchmark", include_str!("../../pipelines/benchmark.toml")),
    ("exploration", include_str!("../../pipelines/exploration.toml")),
    ("turbulence", include_str!("../../pipelines/turbulence.toml")),
    ("turbulence-3d", include_str!("../../pipelines/turbulence-3d.toml")),
    ("turbulence-full", include_str!("../../pipelines/turbulence-full.toml")),
];

/// The shipped study of a movie, with this one and these thresholds in place of its own.
pub(crate) fn movie_study(path: &Path, layout: &MovieLayout, thresholds: &[f64]) -> Result<String> {
    movie::open(path, &layout.without_background(), &Monitor::silent())?;
    let own = MovieKeys { path: Some(path.to_owned()), wind: None };
    let table = toml::to_string(&Joined { own, stage: layout })?;
    let hit = match thresholds {
        [] => "relative_threshold = 1".to_owned(),
        given => format!("threshold = {}", toml::Value::from(given.to_vec())),
    };
    let (head, rest) = MOVIE.split_once("\n[movie]\n").expect("it has this table");
    let (_, tail) = rest.split_once("\nsymmetry = ").expect("it follows the threshold");
    Ok(format!("{head}\n[movie]\n{table}\n[likelihood]\n{hit}\nsymmetry = {tail}"))
}
