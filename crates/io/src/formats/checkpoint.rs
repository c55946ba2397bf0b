//! The whole state of a simulation, from which it goes on to the very same numbers.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use hdf5::{File, H5Type};
use ndarray::ArrayView3;
use plumetrace_base::ensure_usage;
use plumetrace_flow::{Amplitude, SimulateSettings, Simulation, Tracer};
use serde::{Serialize, de::DeserializeOwned};

use crate::store::{Format, Provenance, create_hdf5, read_text_attribute, write_text_attribute};

const FORMAT: Format = Format { name: "checkpoint", version: 1 };

#[derive(Clone, Copy, H5Type)]
#[repr(C)]
struct StoredTracer {
    id: i64,
    position: [f32; 3],
    velocities: [[f32; 3]; 3],
}

pub fn save(simulation: &Simulation, path: &Path, provenance: &Provenance) -> Result<()> {
    create_hdf5(path, FORMAT, provenance, |file| {
        let velocity: Vec<_> = simulation.flow.modes().map(|(_, velocity)| velocity).collect();
        write_amplitudes(file, "velocity", &velocity)?;
        write_amplitudes(file, "force", &simulation.forcing.amplitudes)?;
        write_tracers(file, "probes", &simulation.probes.tracers)?;
        file.create_group_builder().obj_track_times(false).create("plumes")?;
        for (index, plume) in simulation.plumes.iter().enumerate() {
            write_tracers(file, &format!("plumes/{index}"), &plume.tracers)?;
        }
        write_json(file, "steps", &simulation.steps)?;
        write_json(file, "history", &simulation.history)
    })
}

pub fn load<'a>(settings: &'a SimulateSettings, path: &Path) -> Result<Simulation<'a>> {
    let file = FORMAT.open(path)?;
    let unreadable = || format!("cannot resume from {}", path.display());
    ensure_same_run(settings, &self::settings(path).with_context(unreadable)?, path)?;
    restore(settings, &file).with_context(unreadable)
}

pub fn settings(path: &Path) -> Result<SimulateSettings> {
    read_json(&FORMAT.open(path)?, "settings").map(SimulateSettings::as_stored)
}

/// Where the tracers of one plume are. The plumes go by wind, and then by source.
pub fn positions(path: &Path, plume: usize) -> Result<Vec<[f32; 3]>> {
    let tracers = read_tracers(&FORMAT.open(path)?, &format!("plumes/{plume}"))?;
    Ok(tracers.iter().map(|tracer| tracer.position).collect())
}

/// Only the number of frames may change.
pub fn ensure_same_run(
    ours: &SimulateSettings,
    stored: &SimulateSettings,
    path: &Path,
) -> Result<()> {
    let stored = serde_json::to_value(SimulateSettings { frames: ours.frames, ..stored.clone() })?;
    let ours = serde_json::to_value(ours)?;
    for (key, value) in ours.as_object().into_iter().flatten() {
        ensure_usage!(
            stored[key] == *value,
            "{} belongs to a run with {key} = {}, not {value}: choose another folder",
            path.display(),
            stored[key]
        );
    }
    Ok(())
}

fn restore<'a>(settings: &'a SimulateSettings, file: &File) -> Result<Simulation<'a>> {
    let mut simulation = Simulation::at_rest(settings);
    let modes: Vec<_> = simulation.flow.modes().map(|(mode, _)| mode).collect();
    let velocity = read_amplitudes(file, "velocity", modes.len())?;
    simulation.flow.set_velocity(modes.into_iter().zip(velocity));
    let forced_modes = simulation.forcing.amplitudes.len();
    simulation.forcing.amplitudes = read_amplitudes(file, "force", forced_modes)?;
    simulation.probes.tracers = read_tracers(file, "probes")?;
    for (index, plume) in simulation.plumes.iter_mut().enumerate() {
        plume.tracers = read_tracers(file, &format!("plumes/{index}"))?;
    }
    simulation.steps = read_json(file, "steps")?;
    simulation.history = read_json(file, "history")?;
    ensure!(!simulation.history.samples.is_empty(), "its history is empty");
    Ok(simulation)
}

fn write_amplitudes(file: &File, name: &str, amplitudes: &[Amplitude]) -> Result<()> {
    let numbers = amplitudes.as_flattened().as_flattened();
    let array = ArrayView3::from_shape((amplitudes.len(), 3, 2), numbers)?;
    file.new_dataset_builder().with_data(array).create(name)?;
    Ok(())
}

fn read_amplitudes(file: &File, name: &str, modes: usize) -> Result<Vec<Amplitude>> {
    let dataset = file.dataset(name)?;
    ensure!(dataset.shape() == [modes, 3, 2], "/{name} does not have {modes} modes");
    Ok(bytemuck::cast_slice(&dataset.read_raw::<f32>()?).to_vec())
}

fn write_tracers(file: &File, name: &str, tracers: &[Tracer]) -> Result<()> {
    let stored = |&Tracer { id, position, velocities }| StoredTracer { id, position, velocities };
    let tracers: Vec<_> = tracers.iter().map(stored).collect();
    file.new_dataset_builder().with_data(&tracers).create(name)?;
    Ok(())
}

fn read_tracers(file: &File, name: &str) -> Result<Vec<Tracer>> {
    let tracer = |StoredTracer { id, position, velocities }| Tracer { id, position, velocities };
    Ok(file.dataset(name)?.read_raw()?.into_iter().map(tracer).collect())
}

fn write_json(file: &File, name: &str, value: &impl Serialize) -> Result<()> {
    write_text_attribute(file, name, &serde_json::to_string(value)?)
}

fn read_json<T: DeserializeOwned>(file: &File, name: &str) -> Result<T> {
    Ok(serde_json::from_str(&read_text_attribute(file, name)?)?)
}
