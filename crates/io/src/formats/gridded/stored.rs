//! A stored movie's own description, and its exact values.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use ndarray::{Array4, Axis};
use plumetrace_base::{
    geometry::{Indices, Shape},
    monitor::Progress,
};
use plumetrace_plume::movie::gridding::Window;
use rayon::prelude::*;
use serde_json::Value;

use super::writer::{CONCENTRATION, Contents, MOVIE_FORMAT, MovieWriter, STEP, VELOCITY};
use crate::{
    arrays::{Array, Block, Region},
    store::{Identity, read_text_attribute},
};

const CELLS_PER_COPY: usize = 1 << 22;

/// It holds nothing open, since a run may have too many segments for that.
pub struct StoredMovie<'a> {
    pub path: &'a Path,
    pub window: Window,
    pub sources: usize,
    pub contents: Contents,
    pub steps: Vec<f64>,
    pub settings: Value,
    pub inputs: Vec<Identity>,
}

impl<'a> StoredMovie<'a> {
    pub fn open(path: &'a Path) -> Result<Self> {
        let file = MOVIE_FORMAT.open(path)?;
        let read = || -> Result<Self> {
            let dataset = file.dataset(CONCENTRATION)?;
            let (shape, steps) = (dataset.shape(), file.dataset(STEP)?.read_raw()?);
            ensure!((3..=5).contains(&shape.len()), "it does not have three to five axes");
            ensure!(steps.len() == shape[1], "it does not have a step for each frame");
            let source_cell = Indices::try_from(file.attr("source_cell")?.read_raw()?).ok();
            let window = Window {
                source_cell: source_cell.context("it has no source cell")?.into(),
                shape: Shape::new(&shape[2..]),
                cell: file.attr("cell")?.read_scalar()?,
                slab: Some(file.attr("slab")?.read_scalar()?).filter(|&slab| slab != f64::INFINITY),
            };
            window.validate()?;
            Ok(Self {
                path,
                window,
                sources: shape[0],
                contents: Contents {
                    is_weighted: dataset.dtype()?.is::<f32>(),
                    has_velocity: file.link_exists(VELOCITY[0]),
                },
                steps,
                settings: serde_json::from_str(&read_text_attribute(&file, "settings")?)?,
                inputs: serde_json::from_str(&read_text_attribute(&file, "inputs")?)?,
            })
        };
        read().with_context(|| format!("cannot read {} as a movie", path.display()))
    }

    /// Copies through double precision, since single would round counts past 16 million.
    pub fn copy_to(&self, writer: &mut MovieWriter, progress: &Progress) -> Result<()> {
        let file = MOVIE_FORMAT.open(self.path)?;
        let (datasets, cells) = (self.contents.datasets(&self.window), self.window.cells());
        let arrays = datasets.iter().map(|(name, _)| Array::in_group(&file, name));
        let arrays = arrays.collect::<Result<Vec<_>>>()?;
        ensure!(
            arrays.iter().all(|array| array.shape == arrays[0].shape),
            "its datasets differ in shape"
        );
        // Whole chunks, so that none is inflated twice.
        let length = CELLS_PER_COPY
            .div_ceil(self.sources * cells)
            .next_multiple_of(arrays[0].granularity(1));
        let mut frames = Array4::zeros((arrays.len(), self.sources, length, cells));
        for (first, steps) in (0..).step_by(length).zip(self.steps.chunks(length)) {
            let region = Region::whole(&arrays[0].shape).with(1, first..first + steps.len());
            let parts = frames.as_slice_mut().expect("it is new").par_chunks_mut(length * cells);
            parts.enumerate().try_for_each_init(
                <(Block, Vec<f64>)>::default,
                |(block, values), (part, own)| {
                    let (dataset, region) =
                        (part / self.sources, region.at(0, part % self.sources));
                    arrays[dataset].load(region, block)?;
                    block.decode(arrays[dataset].record.number()?, region, values);
                    for (cell, &value) in own.iter_mut().zip(&*values) {
                        *cell = if datasets[dataset].1 {
                            (value as f32).to_bits()
                        } else {
                            value as u32
                        };
                    }
                    anyhow::Ok(())
                },
            )?;
            for (frame, &step) in frames.axis_iter(Axis(2)).zip(steps) {
                writer.push_view(step, frame)?;
            }
            progress.advance(steps.len() as u64)?;
        }
        Ok(())
    }
}
