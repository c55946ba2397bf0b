//! Features against plain sums, gradients against differences, and training against a known optimum.

use std::time::Instant;

use ndarray::Array2;
use plumetrace_base::{
    geometry::{Move, Shape, Transform},
    monitor::Monitor,
    random::stream,
};
use plumetrace_plume::likelihood::DetectionMap;
use plumetrace_search::{
    model::{Belief, Model},
    policies::ValueFunction,
};
use rand::RngExt;

use super::*;
use crate::{Params, SolverKind, train_network};

fn belief_after<'m>(model: &'m Model, moves: &[Move]) -> Belief<'m> {
    let mut belief = Belief::first(model, 1);
    moves
        .iter()
        .zip([0, 0, 1].into_iter().cycle())
        .for_each(|(&step, level)| _ = belief.update(step, level));
    belief
}

fn features(model: &Model, belief: &Belief) -> Vec<f32> {
    let mut all = Vec::new();
    Features::of(model).write(belief, &mut all);
    all
}

#[test]
fn features_are_roots_of_sums_under_hats() {
    let moves = [Move::MinusX, Move::MinusX, Move::MinusX];
    for name in ["isotropic:n=1,lambda=3", "windy-medium", "isotropic:n=3,rate=2"] {
        let model = Model::public(name).unwrap();
        for belief in [belief_after(&model, &moves), belief_after(&model, &moves[1..])] {
            let mut expected = Vec::new();
            for (level, &shape) in Features::of(&model).levels().iter().enumerate() {
                let spacing = f64::from(1 << level);
                for knot in shape.cells() {
                    let hat = |axis: usize, offset: isize| {
                        let centre = knot.indices()[axis] as f64 - (shape.sides()[axis] / 2) as f64;
                        (1.0 - (offset as f64 / spacing - centre).abs()).max(0.0)
                    };
                    let under = |(cell, chance): (_, f64)| -> f64 {
                        let offset = (belief.position() - cell).components();
                        chance * (0..3).map(|axis| hat(axis, offset[axis])).product::<f64>()
                    };
                    expected.push(belief.cells().map(under).sum::<f64>().sqrt());
                }
            }
            let found = features(&model, &belief);
            assert_eq!(found.len(), expected.len() + 3, "{name}");
            for (found, expected) in found.iter().zip(expected) {
                assert!((f64::from(*found) - expected).abs() < 1e-5, "{name}: {found}, {expected}");
            }
        }
    }
}

#[test]
fn a_symmetry_moves_the_features_as_it_moves_the_belief() {
    let model = Model::public("isotropic:n=3,rate=2").unwrap();
    let belief = belief_after(
        &model,
        &[Move::MinusX, Move::PlusY, Move::PlusY, Move::MinusZ, Move::MinusZ, Move::MinusZ],
    );
    let plain = features(&model, &belief);
    for symmetry in Transform::all(3) {
        let turned = features(&model, &belief.clone().transformed(symmetry));
        for (value, place) in plain.iter().zip(Features::of(&model).images(symmetry)) {
            assert!((value - turned[place]).abs() < 1e-4);
        }
    }
}

#[test]
fn the_gradient_matches_finite_differences() {
    let random = &mut stream(0, "gradient", 0);
    let mut perceptron = Perceptron::new(&[5, 7, 4], 0.0, random);
    perceptron
        .layers
        .iter_mut()
        .for_each(|layer| layer.mapv_inplace(|_| random.random_range(-1.0..1.0)));
    let inputs = Array2::from_shape_simple_fn((3, 5), || random.random_range(-1.0..1.0));
    let loss =
        |perceptron: &Perceptron| perceptron.apply(inputs.view()).mapv(|y| y * y / 2.0).sum();
    let mut gradient = perceptron.zeroed();
    perceptron.differentiate(inputs.view(), |_, output| output, &mut gradient);
    for (layer, slopes) in gradient.layers.iter().enumerate() {
        for (place, slope) in slopes.indexed_iter() {
            let [above, below] = [1e-3, -1e-3].map(|nudge| {
                let mut nudged = perceptron.clone();
                nudged.layers[layer][place] += nudge;
                loss(&nudged)
            });
            assert!(((above - below) / 2e-3 - slope).abs() < 0.01 * (1.0 + slope.abs()));
        }
    }
}

/// Hits say nothing on a line of 7 cells with the searcher in the second. It is best to sweep
/// either side, and then the other: (1 + 2 + 3 + 4 + 5 + 11)/6 moves.
#[test]
fn training_finds_the_best_sweep_of_a_line_and_its_time() {
    let blind = std::iter::repeat_n(0.5, 7);
    let model =
        Model::plain(DetectionMap::binary(Shape::new(&[7]), [5, 0, 0].into(), blind, 0.5)).unwrap();
    let params = Params {
        solver: SolverKind::Network,
        seconds: f64::INFINITY,
        iterations: Some(40),
        precision: None,
        target_lower: None,
        megabytes: 500,
        beliefs: 0,
        seed: 0,
    };
    let policy = train_network(
        (&model, &|_| Ok(crate::Tuning::default())),
        params,
        None,
        Instant::now(),
        &Monitor::silent(),
    )
    .unwrap();
    let (network, start) = (policy.network.unwrap(), Belief::first(&model, 1));
    let (step, moves) = network.decide_by_own_likelihood(&start);
    assert!((moves - 26.0 / 6.0).abs() < 0.1, "{moves}");
    assert!((network.merits(&[&start])[0][step.index()] + f64::from(moves)).abs() < 1e-4);
}
