//! Any of our files.

use std::path::Path;

use anyhow::{Context, Result, bail};
use plumetrace_base::monitor::Monitor;
use plumetrace_io::{
    FileType,
    store::{open_hdf5, read_text_attribute, table::TableReader},
};

use super::{
    call::public, clone_model::CloneModel, exploration::Exploration, movie::Movie, paths::Paths,
    policy::SolvedPolicy, settings::Settings, simulation::Simulation, statistics::Statistics,
    tables::Tables, trace::Trace, trials::Trials,
};
use crate::error::Error;

/// What a stored file holds.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[allow(missing_docs, clippy::large_enum_variant)]
pub enum Stored {
    Simulation(Simulation),
    Movie(Movie),
    Tables(Tables),
    Statistics(Statistics),
    Policy(SolvedPolicy),
    Trials(Trials),
    Traces(Vec<Trace>),
    Paths(Paths),
    Exploration(Exploration),
    CloneModel(CloneModel),
}

/// Reads a file that a command or a `save` wrote, or a simulation's folder.
pub fn load(path: impl AsRef<Path>, monitor: &Monitor) -> Result<Stored, Error> {
    let path = path.as_ref();
    match public(|| format_of(path))?.as_str() {
        "simulation" => Simulation::load(path).map(Stored::Simulation),
        "movie" => Movie::open(path, &Settings::new(), monitor).map(Stored::Movie),
        "tables" => Tables::load(path).map(Stored::Tables),
        "statistics" => Statistics::load(path).map(Stored::Statistics),
        "policy" => SolvedPolicy::load(path).map(Stored::Policy),
        "trials" => Trials::load(path).map(Stored::Trials),
        "paths" => Paths::load(path).map(Stored::Paths),
        "traces" => Trace::load(path).map(Stored::Traces),
        "exploration" => Exploration::load(path).map(Stored::Exploration),
        "clone model" => CloneModel::load(path).map(Stored::CloneModel),
        other => public(|| {
            bail!("{} is a plumetrace {other} file, which only commands read", path.display())
        }),
    }
}

fn format_of(path: &Path) -> Result<String> {
    let foreign = || format!("{} is not a file that plumetrace wrote", path.display());
    Ok(match FileType::of(path).with_context(|| format!("cannot read {}", path.display()))? {
        FileType::Folder => "simulation".into(),
        FileType::Hdf5 { .. } => {
            read_text_attribute(&*open_hdf5(path)?, "format").ok().with_context(foreign)?
        }
        FileType::Parquet => {
            TableReader::open(path)?.metadata["format"].as_str().unwrap_or("trials").into()
        }
        FileType::ApplPolicy => "policy".into(),
        FileType::Json => "exploration".into(),
        _ => bail!(foreign()),
    })
}
