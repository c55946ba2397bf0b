//! Reads the files that a manifest names.

use std::{borrow::Cow, fs, path::Path};

use anyhow::{Context, Result};
use plumetrace_base::monitor::Monitor;
use plumetrace_io::{
    FileType,
    formats::{self, paths::PathFile, policy::read_history},
};
use plumetrace_search::episodes::Trace;
use rayon::prelude::*;

use super::{
    behaviour::Behaviour,
    run::Run,
    study::{Case, Study},
};
use crate::{entry::SearchEntry, manifest::Manifest};

/// The cases come without their excerpts.
pub fn load<'a>(folder: &Path, manifest: &'a Manifest, monitor: &Monitor) -> Result<Study<'a>> {
    let mut cases = Vec::new();
    for (index, problem) in manifest.problems.iter().enumerate() {
        let drawn = index == manifest.main_problem();
        let runs = problem.searches.par_iter().map(|search| {
            monitor.check()?;
            run(folder, manifest, search, drawn)
        });
        let case = Case::new(manifest, problem, runs.collect::<Result<_>>()?);
        let tables = read(folder, &problem.tables, formats::tables::load)?;
        let convergence = read(folder, &problem.convergence, formats::convergence::load)?;
        let statistics =
            read(folder, &problem.statistics, formats::statistics::load)?.map(Cow::Owned);
        cases.push(Case { convergence, statistics, ..case }.with_tables(tables.map(Cow::Owned)));
    }
    Ok(Study { manifest, cases })
}

fn run<'a>(
    folder: &Path,
    manifest: &Manifest,
    search: &'a SearchEntry,
    drawn: bool,
) -> Result<Run<'a>> {
    let (trials, _) = formats::trials::load(&folder.join(&search.trials))?;
    let mut run = Run::new(search, manifest, Cow::Owned(trials));
    run.bounds = read(folder, &search.solution, read_history)?;
    if drawn {
        run.traces = read(folder, &search.traces, read_traces)?.unwrap_or_default().into();
        run.no_hits = read(folder, &search.no_hits, read_traces)?.unwrap_or_default();
        run.behaviour = read(folder, &search.paths, |path| Behaviour::of(&PathFile::open(path)?))?;
    }
    Ok(run)
}

fn read<T>(
    folder: &Path,
    name: &Option<impl AsRef<Path>>,
    reader: impl Fn(&Path) -> Result<T>,
) -> Result<Option<T>> {
    name.as_ref().map(|name| reader(&folder.join(name))).transpose()
}

/// Version 1 results hold their traces as JSON.
pub fn read_traces(path: &Path) -> Result<Vec<Trace>> {
    let failed = || format!("cannot read the traces in {}", path.display());
    if FileType::of(path).with_context(failed)?.is_hdf5() {
        return formats::traces::load(path);
    }
    serde_json::from_slice(&fs::read(path).with_context(failed)?).with_context(failed)
}
