//! Writing a movie frame by frame.

use std::path::Path;

use anyhow::Result;
use hdf5::{Dataset, Extent, Location};
use ndarray::{Array4, ArrayView3, Axis, s};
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
pub(crate) const VELOCITY: [&str; 3] = ["/velocity_x", "/velocity_y", "/velocity_z"];

const CELLS_PER_CHUNK: usize = 1 << 15;
/// Enough chunks wait together to give every thread some to compress.
const CELLS_PENDING: usize = 1 << 21;

/// What a movie holds.
#[derive(Clone, Copy, PartialEq)]
pub struct Contents {
    /// Sums of weights in place of counts.
    pub is_weighted: bool,
    pub has_velocity: bool,
}

impl Contents {
    /// The name of each dataset of frames, and whether it holds real numbers.
    pub(super) fn datasets(self, window: &Window) -> Vec<(&'static str, bool)> {
        let velocity = &VELOCITY[..if self.has_velocity { window.shape.axes() } else { 0 }];
        [(CONCENTRATION, self.is_weighted)]
            .into_iter()
            .chain(velocity.iter().map(|&name| (name, true)))
            .collect()
    }
}

pub struct MovieWriter {
    datasets: Vec<Dataset>,
    /// Of each: `[source, time, x, …]`.
    chunk: Vec<usize>,
    /// `[dataset, source, frame, cell]`, with a real number as its bits.
    pending: Array4<u32>,
    frames_stored: usize,
    steps: Vec<f64>,
}

impl MovieWriter {
    /// Writes the frames that `fill` pushes: a whole movie, or on failure nothing.
    pub fn write<T>(
        path: &Path,
        window: &Window,
        sources: usize,
        contents: Contents,
        provenance: &Provenance,
        fill: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let (sides, cells) = (&window.shape[..], window.cells());
        let format =
            if sides.len() == 2 && !contents.is_weighted { PLANE_OF_COUNTS } else { MOVIE_FORMAT };
        create_hdf5(path, format, provenance, |file| {
            let mut chunk = [&[1, CELLS_PER_CHUNK.div_ceil(cells)], sides].concat();
            if sides.len() == 3 {
                chunk[2] = CELLS_PER_CHUNK.div_ceil(cells / sides[0]).min(sides[0]);
            }
            let fixed = sides.iter().map(|&side| Extent::from(side));
            let extents: Vec<Extent> =
                [sources.into(), (0..).into()].into_iter().chain(fixed).collect();
            let create = |&(name, is_real): &(&str, bool)| {
                let builder =
                    if is_real { file.new_dataset::<f32>() } else { file.new_dataset::<u32>() };
                builder.shuffle().deflate(1).chunk(&chunk[..]).shape(extents.clone()).create(name)
            };
            let names = contents.datasets(window);
            let frames = CELLS_PENDING.div_ceil(sources * chunk[1] * cells) * chunk[1];
            let mut writer = Self {
                datasets: names.iter().map(create).collect::<Result<_, _>>()?,
                chunk,
                pending: Array4::zeros((names.len(), sources, frames, cells)),
                frames_stored: 0,
                steps: Vec::new(),
            };
            describe(file, window)?;
            describe(&writer.datasets[0], window)?;
            let value = fill(&mut writer)?;
            writer.store_pending()?;
            file.new_dataset_builder().with_data(&writer.steps).create(STEP)?;
            name_dimensions(
                file,
                window,
                (sources, contents),
                &writer.steps,
                &provenance.settings,
            )?;
            Ok(value)
        })
    }

    /// Adds the frame of the dump with this step or time, in the order `[dataset, source, x, y, z]`.
    pub fn push(&mut self, step: f64, values: &[u32]) -> Result<()> {
        let (datasets, sources, _, cells) = self.pending.dim();
        self.push_view(step, ArrayView3::from_shape((datasets, sources, cells), values)?)
    }

    pub(super) fn push_view(&mut self, step: f64, frame: ArrayView3<u32>) -> Result<()> {
        self.pending.index_axis_mut(Axis(2), self.steps.len() - self.frames_stored).assign(&frame);
        self.steps.push(step);
        if self.steps.len() - self.frames_stored == self.pending.len_of(Axis(2)) {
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
        let (mut shape, frames) = (self.datasets[0].shape(), self.steps.len() - self.frames_stored);
        shape[1] = self.steps.len();
        self.datasets.iter().try_for_each(|dataset| dataset.resize(&shape[..]))?;
        let (chunk_frames, chunk_rows) = (self.chunk[1], self.chunk[2]);
        self.pending
            .slice_mut(s![.., .., frames..frames.next_multiple_of(chunk_frames), ..])
            .fill(0);
        let (size, cells) = (self.chunk.iter().product::<usize>(), self.pending.len_of(Axis(3)));
        let counts = (
            self.datasets.len(),
            shape[0],
            frames.div_ceil(chunk_frames),
            shape[2].div_ceil(chunk_rows),
        );
        let chunks: Vec<_> = ndarray::indices(counts).into_iter().collect();
        chunks.into_par_iter().try_for_each(|(dataset, source, time, part)| {
            let (first, row) = (time * chunk_frames, part * chunk_rows);
            let frames = self.pending.slice(s![dataset, source, first..first + chunk_frames, ..]);
            let rest = &frames.as_slice().expect("frames are adjacent")[row * (cells / shape[2])..];
            let mut values = rest[..size.min(rest.len())].to_vec();
            values.resize(size, 0);
            let origin = [source, self.frames_stored + first, row, 0, 0].map(|index| index as u64);
            write_deflated_chunk(&self.datasets[dataset], &origin[..shape.len()], &values)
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
    (sources, contents): (usize, Contents),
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
    for (name, _) in contents.datasets(window) {
        let unit = if is_simulated && name != CONCENTRATION { "η/τ_η" } else { "" };
        dimensions.attach(name, &[&["source", "time"], space].concat(), unit)?;
    }
    dimensions.attach(STEP, &["time"], "")?;
    dimensions.finish()
}
