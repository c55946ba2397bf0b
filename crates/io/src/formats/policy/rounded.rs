//! The datasets of rounded vectors. Each code is stored less the one before it, which gzip likes.

use anyhow::{Result, anyhow, ensure};
use hdf5::File;
use ndarray::s;
use plumetrace_pomdp::{Rounded, RoundedVector, SearchFrame};
use rayon::prelude::*;

use crate::arrays::write_deflated_bytes;

const GROUP: &str = "rounded";
const STEPS: &str = "rounded/steps";
const CHUNK_BYTES: usize = 1 << 18;
const LEVEL: u8 = 5;

/// The number of codes in the file.
pub(super) fn size(file: &File) -> usize {
    file.dataset(STEPS).map_or(0, |steps| steps.size())
}

fn rows_in_chunk([count, states]: [usize; 2]) -> usize {
    (CHUNK_BYTES / states).min(count).max(1)
}

pub(super) fn write(
    Rounded { floors, vectors }: &Rounded,
    states: usize,
    file: &File,
) -> Result<()> {
    let group = file.create_group(GROUP)?;
    group.new_dataset_builder().with_data(&floors[..]).create("floors")?;
    let column = |name, value: fn(&RoundedVector) -> usize| {
        let values: Vec<u32> = vectors.iter().map(|vector| value(vector) as u32).collect();
        group.new_dataset_builder().with_data(&values).create(name)
    };
    column("action", |vector| vector.action)?;
    column("previous_observation", |vector| vector.context)?;
    let shape = [vectors.len(), states];
    let rows = rows_in_chunk(shape);
    let table =
        file.new_dataset::<u8>().shape(shape).chunk([rows, states]).deflate(LEVEL).create(STEPS)?;
    let steps = |chunk: &[RoundedVector]| {
        let mut steps = Vec::with_capacity(rows * states);
        for RoundedVector { codes, .. } in chunk {
            steps.push(codes[0]);
            steps.extend(
                codes[1..].iter().zip(&codes[..]).map(|(code, before)| code.wrapping_sub(*before)),
            );
        }
        steps.resize(rows * states, 0);
        steps
    };
    write_deflated_bytes(&table, vectors.par_chunks(rows).map(steps), rows, LEVEL)
}

pub(super) fn read(file: &File, frame: SearchFrame) -> Result<Option<Rounded>> {
    const DISAGREE: &str = "its rounded vectors and its attributes disagree";
    let Ok(group) = file.group(GROUP) else { return Ok(None) };
    let floors: Vec<f32> = group.dataset("floors")?.read_raw()?;
    ensure!(floors.is_sorted() && floors.iter().all(|floor| (0.0..=1.0).contains(floor)), DISAGREE);
    let floors = floors.try_into().map_err(|_| anyhow!(DISAGREE))?;
    let actions: Vec<usize> = group.dataset("action")?.read_raw()?;
    let contexts: Vec<usize> = group.dataset("previous_observation")?.read_raw()?;
    let (table, shape) = (file.dataset(STEPS)?, [actions.len(), frame.lattice.len()]);
    ensure!(table.shape() == shape && contexts.len() == actions.len(), DISAGREE);
    let (mut vectors, rows) = (Vec::with_capacity(actions.len()), rows_in_chunk(shape));
    for first in (0..shape[0]).step_by(rows) {
        let chunk = table.read_slice_2d::<u8, _>(s![first..shape[0].min(first + rows), ..])?;
        for (row, steps) in (first..).zip(chunk.rows()) {
            let (context, action, mut code) = (contexts[row], actions[row], 0_u8);
            ensure!(frame.holds(context, action), DISAGREE);
            let add = |step: &u8| {
                code = code.wrapping_add(*step);
                code
            };
            let codes = steps.as_slice().unwrap_or_default().iter().map(add).collect();
            vectors.push(RoundedVector { context, action, codes });
        }
    }
    Ok(Some(Rounded { floors, vectors }))
}
