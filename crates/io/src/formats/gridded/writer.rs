//! Writing a movie frame by frame.

use std::path::Path;

use anyhow::Result;
use hdf5::{Dataset, Extent, Location};
use ndarray::{Array3, ArrayView2, Axis, s};
use plumetrace_plume::movie::gridding::{Cells, Window};
use plumetrace_plume::movie::{Spacing, Units};
use rayon::prelude::*;
use serde_json::Value;

use crate::{
    arrays::write_deflated_chunk,
    store::{Dimensions, Format, Provenance, create_hdf5, write_attribute},
};

pub const MOVIE_FORMAT: Format = Format { name: "movie", version: 2 };
/// Counts in a plane keep the version that every release reads.
const PLANE_OF_COUNTS: Format = Format { version: 1, ..MOVIE_FORMAT };
pub(crate) const CONCENTRATION: &str = "/concentration";
pub const STEP: &str = "/step";

const CELLS_PER_CHUNK: usize = 1 << 15;
/// Enough chunks wait together to give every thread some to compress.
const CELLS_PENDING: usize = 1 << 21;

pub struct MovieWriter {
    dataset: Dataset,
    /// Of the dataset: `[source, time, x, …]`.
    chunk: Vec<usize>,
    /// `[source, frame, cell]`, with a weight as its bits.
    pending: Array3<u32>,
    frames_stored: usize,
    steps: Vec<f64>,
}

impl MovieWriter {
    /// Writes the counts that `fill` pushes: a whole movie, or on failure nothing.
    pub fn write<T>(
        path: &Path,
        window: &Window,
        sources: usize,
        provenance: &Provenance,
        fill: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        Self::write_either(path, window, sources, false, provenance, fill)
    }

    /// The same for counts or for sums of weights.
    pub fn write_either<T>(
        path: &Path,
        window: &Window,
        sources: usize,
        is_weighted: bool,
        provenance: &Provenance,
        fill: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let (sides, cells) = (&window.shape[..], window.cells());
        let format = if sides.len() == 2 && !is_weighted { PLANE_OF_COUNTS } else { MOVIE_FORMAT };
        create_hdf5(path, format, provenance, |file| {
            let mut chunk = [&[1, CELLS_PER_CHUNK.div_ceil(cells)], sides].concat();
            if sides.len() == 3 {
                chunk[2] = CELLS_PER_CHUNK.div_ceil(cells / sides[0]).min(sides[0]);
            }
            let fixed = sides.iter().map(|&side| Extent::from(side));
            let extents: Vec<Extent> =
                [sources.into(), (0..).into()].into_iter().chain(fixed).collect();
            let builder =
                if is_weighted { file.new_dataset::<f32>() } else { file.new_dataset::<u32>() };
            let builder = builder.shuffle().deflate(1).chunk(&chunk[..]).shape(extents);
            let frames = CELLS_PENDING.div_ceil(sources * chunk[1] * cells) * chunk[1];
            let mut writer = Self {
                dataset: builder.create(CONCENTRATION)?,
                chunk,
                pending: Array3::zeros((sources, frames, cells)),
                frames_stored: 0,
                steps: Vec::new(),
            };
            describe(file, window)?;
            describe(&writer.dataset, window)?;
            let value = fill(&mut writer)?;
            writer.store_pending()?;
            file.new_dataset_builder().with_data(&writer.steps).create(STEP)?;
            name_dimensions(file, window, sources, &writer.steps, &provenance.settings)?;
            Ok(value)
        })
    }

    /// Adds the frame of the dump with this step or time, in the order `[source, x, y, z]`.
    pub fn push(&mut self, step: f64, counts: &[u32]) -> Result<()> {
        let (sources, _, cells) = self.pending.dim();
        self.push_sources(step, ArrayView2::from_shape((sources, cells), counts)?)
    }

    pub(super) fn push_sources(&mut self, step: f64, frame: ArrayView2<u32>) -> Result<()> {
        self.pending.index_axis_mut(Axis(1), self.steps.len() - self.frames_stored).assign(&frame);
        self.steps.push(step);
        if self.steps.len() - self.frames_stored == self.pending.len_of(Axis(1)) {
            self.store_pending()?;
        }
        Ok(())
    }

    pub fn push_either(&mut self, step: f64, cells: Cells) -> Result<()> {
        match cells {
            Cells::Counts(counts) => self.push(step, counts),
            Cells::Weights(sums) => self.push(step, bytemuck::cast_slice(sums)),
        }
    }

    fn store_pending(&mut self) -> Result<()> {
        let (mut shape, frames) = (self.dataset.shape(), self.steps.len() - self.frames_stored);
        shape[1] = self.steps.len();
        self.dataset.resize(&shape[..])?;
        let (chunk_frames, chunk_rows) = (self.chunk[1], self.chunk[2]);
        self.pending.slice_mut(s![.., frames..frames.next_multiple_of(chunk_frames), ..]).fill(0);
        let (size, cells) = (self.chunk.iter().product::<usize>(), self.pending.len_of(Axis(2)));
        let counts = (shape[0], frames.div_ceil(chunk_frames), shape[2].div_ceil(chunk_rows));
        let chunks: Vec<_> = ndarray::indices(counts).into_iter().collect();
        chunks.into_par_iter().try_for_each(|(source, time, part)| {
            let (first, row) = (time * chunk_frames, part * chunk_rows);
            let frames = self.pending.slice(s![source, first..first + chunk_frames, ..]);
            let rest = &frames.as_slice().expect("frames are adjacent")[row * (cells / shape[2])..];
            let mut values = rest[..size.min(rest.len())].to_vec();
            values.resize(size, 0);
            let origin = [source, self.frames_stored + first, row, 0, 0].map(|index| index as u64);
            write_deflated_chunk(&self.dataset, &origin[..shape.len()], &values)
        })?;
        self.frames_stored += frames;
        Ok(())
    }
}

fn describe(place: &Location, window: &Window) -> Result<()> {
    let source_cell: Vec<i64> =
        window.shape.indices(window.source_cell).iter().map(|&at| at as i64).collect();
    place.new_attr_builder().with_data(&source_cell).create("source_cell")?;
    write_attribute(place, "cell", &window.cell)?;
    write_attribute(place, "slab", &window.slab.unwrap_or(f64::INFINITY))
}

/// The units follow from the `settings` that made the movie: a simulation's, or those that read a
/// movie that is saved, with its scales.
fn name_dimensions(
    file: &hdf5::File,
    window: &Window,
    sources: usize,
    steps: &[f64],
    settings: &Value,
) -> Result<()> {
    let (is_simulated, is_saved) =
        (settings.get("kmax_eta").is_some(), settings.get("dataset").is_some());
    let is_simulated = is_simulated || settings["is_simulated"] == true;
    let units = Units {
        cell: Some(window.cell).filter(|_| !is_saved || settings.get("cell").is_some()),
        cell_cm: Some(window.cell).filter(|_| settings.get("pixel_size").is_some()),
        is_simulated,
        ..Units::default()
    };
    let (scale, unit) = match settings["frame_time"].as_f64() {
        Some(seconds) => (seconds / Spacing::of(steps).usual, "s"),
        None => (1.0, if is_simulated { "τ_η" } else { "" }),
    };
    let mut dimensions = Dimensions::new(file);
    dimensions.add_counted("source", sources)?;
    dimensions.add("time", &Vec::from_iter(steps.iter().map(|step| step * scale)), unit)?;
    let space = dimensions.add_space(window.shape, window.source_cell, units)?;
    dimensions.attach(CONCENTRATION, &[&["source", "time"], space].concat(), "")?;
    dimensions.attach(STEP, &["time"], "")?;
    dimensions.finish()
}
