//! The tracers that a movie's slab leaves out. A thin slab shows little of an intermittent plume.

use std::path::Path;

use anyhow::Result;
use plumetrace_io::formats::checkpoint;
use plumetrace_plume::movie::Window;

use crate::space::Field;

/// The counts in the slab and outside it at the end of a simulation, for the source that fills
/// most of the slab. Only a checkpoint keeps every tracer, whatever else was stored.
pub(super) fn simulated(folder: &Path, wind: f64) -> Result<Option<[Field; 2]>> {
    let path = folder.join("checkpoint.h5");
    if !path.exists() {
        return Ok(None);
    }
    let settings = checkpoint::settings(&path)?;
    let (window, sources) = (settings.window(wind), usize::from(settings.sources));
    let Some(index) =
        settings.winds.iter().position(|&own| own == wind).filter(|_| window.has_slab())
    else {
        return Ok(None);
    };
    let mut plumes = Vec::new();
    for plume in index * sources..(index + 1) * sources {
        let positions = checkpoint::positions(&path, plume)?;
        plumes.push([window, window.without_slab()].map(|window| counted(window, &positions)));
    }
    let fullest = plumes.into_iter().max_by_key(|[inside, _]| inside.filled());
    Ok(fullest.map(|[inside, all]| [inside.clone(), outside(all, &inside)]))
}

fn counted(window: Window, positions: &[[f32; 3]]) -> Field {
    let mut counts = vec![0.0; window.cells()];
    for cell in positions.iter().filter_map(|position| window.index_of(position.map(f64::from))) {
        counts[cell] += 1.0;
    }
    Field::from_cells(window.shape, window.source_cell, counts.into_iter())
}

pub(super) fn outside(mut all: Field, inside: &Field) -> Field {
    all.values.zip_mut_with(&inside.values, |count, &within| *count = (*count - within).max(0.0));
    all
}
