//! One frame of a gridded movie again, with the particles that its slab leaves out.

use std::path::Path;

use anyhow::Result;
use ndarray::ArrayD;
use plumetrace_base::{monitor::Monitor, shard::Shard};
use plumetrace_io::{
    formats::{self, movie::MovieLayout},
    store::{open_hdf5, read_text_attribute},
};
use plumetrace_plume::movie::Frames;

use super::{run::grid, settings::GridSettings};

/// Nothing, unless the movie at `path` was gridded from dumps that are still there. Unwrapped dumps
/// are left alone, since a frame of theirs needs all before it.
pub fn frame_without_slab(
    path: &Path,
    movie: &dyn Frames,
    frame: usize,
) -> Result<Option<ArrayD<f32>>> {
    let is_usable = |settings: &GridSettings| {
        let window = settings.window();
        (window.shape, window.source_cell) == (movie.shape(), movie.source_cell())
            && window.has_slab()
            && !settings.unwrap
            && settings.shard == Shard::WHOLE
            && !settings.dumps.is_empty()
            && settings.dumps.iter().all(|dump| dump.exists())
    };
    let Some(settings) = stored_settings(path).filter(is_usable) else { return Ok(None) };
    let shard = Shard { index: frame + 1, count: movie.frames() };
    let settings = GridSettings { slab: settings.window().without_slab().slab, shard, ..settings };
    let (folder, quiet) = (tempfile::tempdir()?, Monitor::silent());
    let whole = folder.path().join("frame.h5");
    grid(&settings, &whole, &quiet)?;
    formats::movie::open(&whole, &MovieLayout::default(), &quiet)?.frame(0, 0).map(Some)
}

fn stored_settings(path: &Path) -> Option<GridSettings> {
    serde_json::from_str(&read_text_attribute(&*open_hdf5(path).ok()?, "settings").ok()?).ok()
}
