//! What a simulation finds in its folder. It may go on with its own run, and with no other.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use plumetrace_base::{ensure_usage, usage::UsageError};
use plumetrace_flow::{SimulateSettings, Simulation};
use plumetrace_io::{
    dumps::DUMPS_FORMAT,
    formats::{checkpoint, diagnostics, gridded::MOVIE_FORMAT},
    store::{Kind, ensure_replaceable, open_hdf5, read_provenance},
};

use super::folder::Folder;

pub(super) fn resume_or_start(folder: Folder<'_>) -> Result<Simulation<'_>> {
    let (path, settings) = (folder.checkpoint(), folder.settings);
    let (summary, recorded) = (folder.path.join(diagnostics::FILE), recorded_files(folder)?);
    let movies = settings.winds.iter().filter(|_| settings.has_movies());
    let movies: Vec<PathBuf> = movies.map(|&wind| folder.movie(wind)).collect();
    movies.iter().try_for_each(|movie| ensure_replaceable(movie, &MOVIE_FORMAT))?;
    if !path.exists() {
        let mut files = recorded.iter().chain(&movies).chain([&summary]);
        if let Some(file) = files.find(|file| file.exists()) {
            bail!(UsageError(format!(
                "{} is from an earlier run, which has no checkpoint to go on from: choose another \
                 folder, or move that run's files away",
                file.display()
            )));
        }
        return Ok(Simulation::start(settings));
    }
    let simulation = checkpoint::load(settings, &path)?;
    // The checkpoint lags behind a run that ended within a segment.
    let ended = diagnostics::settings(folder.path).map_or(0, |earlier| earlier.frames);
    let done = simulation.frames_recorded().max(ended);
    ensure_usage!(
        done <= settings.frames,
        "{} is already at {done} frames: ask for at least that many, or choose another folder",
        folder.path.display()
    );
    for file in folder.stored_before(simulation.frames_recorded()) {
        open_hdf5(&file).context(
            "earlier frames are missing: put them back, or start again in another folder",
        )?;
    }
    for file in &recorded {
        ensure_replaceable(file, kind(file))?;
        let Ok(provenance) = read_provenance(file) else { continue };
        let stored: SimulateSettings = serde_json::from_value(provenance.settings)?;
        checkpoint::ensure_same_run(settings, &stored.as_stored(), file)?;
    }
    Ok(simulation)
}

/// The dumps and segments of any run, whatever its winds and its length.
fn recorded_files(folder: Folder) -> Result<Vec<PathBuf>> {
    let base = glob::Pattern::escape(&folder.path.to_string_lossy());
    let mut files = Vec::new();
    for pattern in Folder::RECORDED {
        files.extend(glob::glob(&format!("{base}/{pattern}"))?.flatten());
    }
    Ok(files)
}

fn kind(recorded: &Path) -> &'static dyn Kind {
    if recorded.extension() == Some("h5part".as_ref()) { &DUMPS_FORMAT } else { &MOVIE_FORMAT }
}
