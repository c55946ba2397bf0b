//! A stored movie's own description, and its exact values.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use ndarray::{Array3, Axis};
use plumetrace_base::{
    geometry::{Indices, Shape},
    monitor::Progress,
};
use plumetrace_plume::movie::gridding::Window;
use rayon::prelude::*;
use serde_json::Value;

use super::writer::{CONCENTRATION, MOVIE_FORMAT, MovieWriter, STEP};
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
    pub is_weighted: bool,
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
                is_weighted: dataset.dtype()?.is::<f32>(),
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
        let array = Array::in_group(&file, CONCENTRATION)?;
        let (field, cells) = (array.record.number()?, self.window.cells());
        // Whole chunks, so that none is inflated twice.
        let length =
            CELLS_PER_COPY.div_ceil(self.sources * cells).next_multiple_of(array.granularity(1));
        let mut frames = Array3::zeros((self.sources, length, cells));
        let stored = |&value: &f64| match self.is_weighted {
            true => (value as f32).to_bits(),
            false => value as u32,
        };
        for (first, steps) in (0..).step_by(length).zip(self.steps.chunks(length)) {
            let region = Region::whole(&array.shape).with(1, first..first + steps.len());
            let sources = frames.as_slice_mut().expect("it is new").par_chunks_mut(length * cells);
            sources.enumerate().try_for_each_init(
                <(Block, Vec<f64>)>::default,
                |(block, values), (source, own)| {
                    array.load(region.at(0, source), block)?;
                    block.decode(field, region.at(0, source), values);
                    own.iter_mut().zip(&*values).for_each(|(cell, value)| *cell = stored(value));
                    anyhow::Ok(())
                },
            )?;
            for (frame, &step) in frames.axis_iter(Axis(1)).zip(steps) {
                writer.push_sources(step, frame)?;
            }
            progress.advance(steps.len() as u64)?;
        }
        Ok(())
    }
}
