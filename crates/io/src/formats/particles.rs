//! The simulation's dumps, in H5Part's layout.

use anyhow::Result;
use hdf5::{File, Group, H5Type};
use plumetrace_flow::Plume;

use crate::store::write_attribute;

/// Adds the step `frame`, with a plume for each source. Frames are `interval` apart in time.
pub fn write_step(file: &File, frame: usize, interval: f64, plumes: &[Plume]) -> Result<()> {
    let step = file.create_group_builder().obj_track_times(false);
    let step = step.create(format!("Step#{frame}").as_str())?;
    if interval != 1.0 {
        write_attribute(&step, "TimeValue", &(frame as f64 * interval))?;
    }
    let tracers = || plumes.iter().flat_map(|plume| &plume.tracers);
    for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
        write_column(&step, name, tracers().map(|tracer| tracer.position[axis]))?;
    }
    write_column(&step, "id", tracers().map(|tracer| tracer.id))?;
    let sources = plumes.iter().zip(0..u8::MAX);
    let sources = sources.flat_map(|(plume, source)| plume.tracers.iter().map(move |_| source));
    write_column(&step, "source", sources)
}

fn write_column<T: H5Type>(
    step: &Group,
    name: &str,
    values: impl Iterator<Item = T>,
) -> Result<()> {
    step.new_dataset_builder().with_data(&values.collect::<Vec<_>>()).create(name)?;
    Ok(())
}
