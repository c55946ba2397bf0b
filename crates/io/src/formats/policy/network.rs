//! The datasets of a value network.

use anyhow::{Result, ensure};
use hdf5::File;
use ndarray::{Axis, concatenate, s};
use plumetrace_pomdp::{Features, Network, Perceptron, SearchFrame};

use super::likelihood;

const GROUP: &str = "network";

pub(super) fn is_in(file: &File) -> bool {
    file.link_exists(GROUP)
}

pub(super) fn write(network: &Network, frame: SearchFrame, file: &File) -> Result<()> {
    let group = file.create_group(GROUP)?;
    for (number, layer) in network.perceptron.layers.iter().enumerate() {
        let (weights, biases) = (layer.slice(s![..-1, ..]), layer.slice(s![-1, ..]));
        group.new_dataset_builder().with_data(weights).create(&*format!("weights_{number}"))?;
        group.new_dataset_builder().with_data(biases).create(&*format!("biases_{number}"))?;
    }
    likelihood::write(&network.likelihoods, frame, &group)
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
    let likelihoods = likelihood::read(&group, frame)?;
    let (features, perceptron) =
        (Features::new(frame.lattice, frame.contexts), Perceptron { layers });
    ensure!(perceptron.fits(features.len()), "its layers do not fit each other and its arena");
    Ok(Network { features, perceptron, likelihoods })
}
