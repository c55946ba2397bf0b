//! The report of a study's results folder.

use std::path::{Path, PathBuf};

use anyhow::Result;
use plumetrace_base::monitor::Monitor;
use plumetrace_io::{formats::diagnostics, store::ensure_replaceable};
use plumetrace_search::model::Plume;

use super::{
    exploration, flow,
    listing::Listing,
    manifest::Manifest,
    page,
    results::{self, EXCERPTS_KIND, Excerpt, Regrid, Study, read_excerpts, write_excerpts},
    search,
};

const EXCERPTS: &str = "excerpts.json.gz";
const REPORT: &str = "report";

/// Lets a study fail before its first job if a file of the user's is in the way of its last.
pub fn ensure_publishable(folder: &Path) -> Result<()> {
    Manifest::ensure_replaceable(folder)?;
    ensure_replaceable(&folder.join(EXCERPTS), &EXCERPTS_KIND)?;
    Listing::of(&folder.join(REPORT)).map(drop)
}

/// Stores what a study made in `folder`, so that the folder alone gives its report, and renders it.
/// `given` has the plume of each problem that is a model or a map.
pub fn publish(
    manifest: &Manifest,
    given: &[Option<Plume>],
    folder: &Path,
    regrid: Regrid,
    monitor: &Monitor,
) -> Result<PathBuf> {
    let mut manifest = manifest.clone();
    manifest.excerpts = (!manifest.problems.is_empty()).then(|| EXCERPTS.into());
    let study = results::load(folder, &manifest, monitor)?;
    let excerpts = study.cases.iter().zip(given).map(|(case, given)| match given {
        Some(plume) => Ok(Excerpt { levels: results::levels(plume), ..Excerpt::default() }),
        None => results::cut(&study, case, folder, regrid, monitor),
    });
    let excerpts: Vec<Excerpt> = excerpts.collect::<Result<_>>()?;
    if let Some(name) = &manifest.excerpts {
        write_excerpts(&folder.join(name), &excerpts)?;
    }
    manifest.write(folder)?;
    draw(study, excerpts, folder, monitor)
}

/// Writes `folder/report`, and returns the path of its index.
pub fn render(folder: &Path, regrid: Regrid, monitor: &Monitor) -> Result<PathBuf> {
    let manifest = Manifest::read(folder)?;
    manifest.style.validate()?;
    let study = results::load(folder, &manifest, monitor)?;
    let excerpts = match &manifest.excerpts {
        Some(name) => read_excerpts(&folder.join(name))?,
        None => from_remaining_movies(&study, folder, regrid, monitor)?,
    };
    draw(study, excerpts, folder, monitor)
}

/// Version 1 kept no excerpts.
fn from_remaining_movies(
    study: &Study,
    folder: &Path,
    regrid: Regrid,
    monitor: &Monitor,
) -> Result<Vec<Excerpt>> {
    let excerpt = |case: &results::Case| match case
        .problem
        .movie
        .as_ref()
        .map(|movie| folder.join(&movie.path))
    {
        Some(movie) if !movie.exists() => {
            monitor.warn(format!(
                "{} is gone, so the report shows none of its frames",
                movie.display()
            ));
            Ok(Excerpt::default())
        }
        _ => results::cut(study, case, folder, regrid, monitor),
    };
    study.cases.iter().map(excerpt).collect()
}

fn draw(
    mut study: Study,
    excerpts: Vec<Excerpt>,
    folder: &Path,
    monitor: &Monitor,
) -> Result<PathBuf> {
    study.cases.iter_mut().zip(excerpts).for_each(|(case, excerpt)| case.excerpt = excerpt);
    let manifest = study.manifest;
    let mut sections = if study.cases.is_empty() { Vec::new() } else { search::sections(&study)? };
    if let Some(simulation) = &manifest.flow {
        sections.push(flow::section(&diagnostics::load(&folder.join(simulation))?));
    }
    sections.extend(exploration::sections(folder, &manifest.explorations)?);
    page::write(manifest, sections, &folder.join(REPORT), monitor)
}
