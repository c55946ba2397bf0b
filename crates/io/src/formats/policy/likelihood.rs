//! The model's tables, which a network or a heuristic needs in order to answer without its model.

use anyhow::{Result, ensure};
use hdf5::Group;
use ndarray::{ArrayView1, s};
use plumetrace_pomdp::SearchFrame;
use plumetrace_search::model::kernels::BLOCK;

const DATASET: &str = "likelihood";

fn shape(SearchFrame { lattice, contexts, .. }: SearchFrame) -> [usize; 3] {
    let sensors = if contexts.history > 0 { contexts.count() * contexts.moves } else { 1 };
    [sensors, contexts.levels, lattice.len()]
}

pub(super) fn write(tables: &[Vec<f32>], frame: SearchFrame, group: &Group) -> Result<()> {
    let shape @ [_, levels, states] = shape(frame);
    let dataset = group.new_dataset::<f32>().shape(shape).create(DATASET)?;
    for (number, table) in tables.iter().enumerate() {
        dataset.write_slice(
            ArrayView1::from(&table[..states]),
            s![number / levels, number % levels, ..],
        )?;
    }
    Ok(())
}

pub(super) fn read(group: &Group, frame: SearchFrame) -> Result<Vec<Vec<f32>>> {
    let (dataset, shape @ [sensors, levels, _]) = (group.dataset(DATASET)?, shape(frame));
    ensure!(dataset.shape() == shape, "its likelihood does not fit its arena");
    let table = |number: usize| {
        let chances = dataset.read_slice_1d::<f32, _>(s![number / levels, number % levels, ..])?;
        ensure!(
            chances.iter().all(|chance| (0.0..=1.001).contains(chance)),
            "a chance is impossible"
        );
        Ok(chances.into_iter().chain([0.0; BLOCK]).collect())
    };
    (0..sensors * levels).map(table).collect()
}
