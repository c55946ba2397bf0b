//! The datasets of a value network.

use anyhow::{Result, ensure};
use hdf5::File;
use ndarray::{Array3, Axis, Ix3, concatenate, s};
use plumetrace_pomdp::{Features, Network, Perceptron, SearchFrame};
use plumetrace_search::model::kernels::BLOCK;

const GROUP: &str = "network";

pub(super) fn is_in(file: &File) -> bool {
    file.link_exists(GROUP)
}

fn likelihood_shape(SearchFrame { lattice, contexts, .. }: SearchFrame) -> [usize; 3] {
    let sensors = if contexts.history > 0 { contexts.count() * contexts.moves } else { 1 };
    [sensors, contexts.levels, lattice.len()]
}

pub(super) fn write(network: &Network, frame: SearchFrame, file: &File) -> Result<()> {
    let group = file.create_group(GROUP)?;
    for (number, layer) in network.perceptron.layers.iter().enumerate() {
        let (weights, biases) = (layer.slice(s![..-1, ..]), layer.slice(s![-1, ..]));
        group.new_dataset_builder().with_data(weights).create(&*format!("weights_{number}"))?;
        group.new_dataset_builder().with_data(biases).create(&*format!("biases_{number}"))?;
    }
    let shape = likelihood_shape(frame);
    let chance = |(sensor, level, state): (usize, usize, usize)| {
        network.likelihoods[sensor * shape[1] + level][state]
    };
    let likelihood: Array3<f32> = Array3::from_shape_fn(shape, chance);
    group.new_dataset_builder().with_data(&likelihood).create("likelihood")?;
    Ok(())
}

pub(super) fn read(file: &File, frame: SearchFrame) -> Result<Network> {
    let (group, mut layers) = (file.group(GROUP)?, Vec::new());
    while let Ok(weights) = group.dataset(&format!("weights_{}", layers.len())) {
        let biases = group.dataset(&format!("biases_{}", layers.len()))?.read_1d::<f32>()?;
        let parts = [weights.read_2d()?, biases.insert_axis(Axis(0))];
        let layer = concatenate(Axis(0), &parts.each_ref().map(|part| part.view()))?;
        ensure!(layer.iter().all(|weight| weight.is_finite()), "a weight is not finite");
        layers.push(layer.as_standard_layout().into_owned());
    }
    let stored = group.dataset("likelihood")?;
    ensure!(stored.shape() == likelihood_shape(frame), "its likelihood does not fit its arena");
    let chances = stored.read::<f32, Ix3>()?;
    ensure!(chances.iter().all(|chance| (0.0..=1.001).contains(chance)), "a chance is impossible");
    let padded = |table: ndarray::ArrayView1<f32>| [table.to_vec(), vec![0.0; BLOCK]].concat();
    let likelihoods = chances.rows().into_iter().map(padded).collect();
    let (features, perceptron) =
        (Features::new(frame.lattice, frame.contexts), Perceptron { layers });
    ensure!(perceptron.fits(features.len()), "its layers do not fit each other and its arena");
    Ok(Network { features, perceptron, likelihoods })
}
