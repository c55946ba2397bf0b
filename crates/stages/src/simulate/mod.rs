//! A simulation into a folder: dumps or movies, diagnostics, and a checkpoint to go on from.

mod folder;
mod recording;
mod resume;

use std::path::Path;

use anyhow::{Result, ensure};
use plumetrace_base::settings::names::{EMISSION, GRID, SHAPE};

pub use self::folder::Folder;
use plumetrace_base::monitor::Monitor;
use plumetrace_flow::{Diagnostics, SimulateSettings, Simulation, Summary};
use plumetrace_io::{
    formats::{checkpoint, diagnostics},
    store::{Lock, Provenance, ensure_writable},
};

use self::{recording::Recorder, resume::resume_or_start};

/// Simulates into `path`, going on from the checkpoint there if it has one.
pub fn run(settings: &SimulateSettings, path: &Path, monitor: &Monitor) -> Result<Summary> {
    settings.validate()?;
    ensure_memory(settings)?;
    let resumed = || checkpoint::settings(&Folder { path, settings }.checkpoint()).ok()?.schmidt;
    let schmidt = settings.schmidt.or_else(resumed).or(Some(settings.schmidt()));
    let settings = &SimulateSettings { schmidt, ..settings.clone() };
    let folder = Folder { path, settings };
    ensure_writable(&path.join(diagnostics::FILE), &diagnostics::KIND, [""; 0])?;
    let lock = Lock::try_take(&path.join(".simulating"))?;
    ensure!(lock.is_some(), "another simulation is running in {}", path.display());
    let provenance = Provenance::new::<&Path>(settings, [])?;
    // From inside the pool, each of a step's sweeps starts without waking another thread.
    let simulation = rayon::scope(|_| simulate(folder, &provenance, monitor))?;
    let found = Diagnostics::of(&simulation);
    diagnostics::save(&found, path, &provenance)?;
    let resolution = found.summary.kmax_eta;
    if resolution < 1.0 {
        monitor.warn(format!("the flow is not resolved: k_max·η is {resolution:.2}, below 1"));
    }
    Ok(found.summary)
}

fn simulate<'a>(
    folder: Folder<'a>,
    provenance: &Provenance,
    monitor: &Monitor,
) -> Result<Simulation<'a>> {
    let (settings, mut simulation) = (folder.settings, resume_or_start(folder)?);
    let (start, every) = (settings.recording_start(), settings.checkpoint_every);
    let remaining = start + settings.frames - simulation.time();
    let progress = monitor.task("Simulating", remaining as u64);
    while simulation.time() < start {
        simulation.advance(monitor)?;
        progress.advance(1)?;
        if (start - simulation.time()).is_multiple_of(every) {
            checkpoint::save(&simulation, &folder.checkpoint(), provenance)?;
        }
    }
    let recorder = Recorder { folder, provenance, progress: &progress, monitor };
    for first in (simulation.frames_recorded()..settings.frames).step_by(every) {
        let frames = first..settings.frames.min(first + every);
        recorder.record(&mut simulation, frames.clone())?;
        // A longer run must start a short last segment again.
        if frames.len() == every {
            checkpoint::save(&simulation, &folder.checkpoint(), provenance)?;
        }
    }
    recorder.join_segments()?;
    Ok(simulation)
}

/// Refuses at once what would otherwise end with the process killed.
fn ensure_memory(settings: &SimulateSettings) -> Result<()> {
    let bytes = settings.cost().memory_bytes;
    ensure!(
        Vec::<u8>::new().try_reserve_exact(bytes as usize).is_ok(),
        "the simulation needs about {:.1} GB of memory: lower {GRID}, {EMISSION} or {SHAPE}",
        bytes as f64 / 1e9
    );
    Ok(())
}
