use std::collections::HashMap;

use num_complex::Complex64;
use plumetrace_base::random::stream;

use super::*;
use crate::{forcing::random_velocity, history::Sample};

fn random_flow(points: [usize; 3], viscosity: f64) -> Flow {
    let mut flow = Flow::new(Grid::with_k_max(points, 1.0), viscosity);
    flow.set_velocity(random_velocity(flow.grid, &mut stream(1, "test", 0)));
    flow
}

fn complex(amplitude: Amplitude) -> [Complex64; 3] {
    amplitude.map(|[re, im]| Complex64::new(re.into(), im.into()))
}

fn along(k: [f64; 3], vector: [Complex64; 3]) -> Complex64 {
    (0..3).map(|axis| k[axis] * vector[axis]).sum()
}

fn distance(a: &Flow, b: &Flow) -> f64 {
    let pairs = a.modes().zip(b.modes()).flat_map(|((_, a), (_, b))| {
        complex(a).into_iter().zip(complex(b)).map(|(a, b)| (a - b).norm_sqr())
    });
    pairs.sum::<f64>().sqrt()
}

/// An ABC flow carried by a uniform stream: the pattern drifts and decays as exp(−νk²t), and only
/// the nonlinear term can make it drift.
#[test]
fn a_drifting_beltrami_flow_decays_exactly() {
    let (stream, viscosity, time) = ([0.7, -0.4, 0.2], 0.3, 2.0);
    let mut flow = Flow::new(Grid::with_k_max([32, 16, 16], 1.0), viscosity);
    let pattern = [
        ([4, 0, 0], [[0.0, 0.0], [0.0, -0.5], [0.5, 0.0]]),
        ([0, 2, 0], [[0.3, 0.0], [0.0, 0.0], [0.0, -0.3]]),
        ([0, 0, 2], [[0.0, -0.4], [0.4, 0.0], [0.0, 0.0]]),
    ];
    let mean = ([0; 3], stream.map(|speed| [speed as f32, 0.0]));
    flow.set_velocity(with_opposites(pattern).chain([mean]));
    (0..20).for_each(|_| flow.step(time / 20.0));
    for (mode, start) in pattern {
        let (k, size) = (flow.grid.wavevector(mode), flow.grid.wavenumber(mode));
        let phase: f64 = (0..3).map(|axis| k[axis] * stream[axis]).sum();
        let change = (Complex64::new(-viscosity * size * size, -phase) * time).exp();
        for (ours, start) in complex(flow.velocity(mode)).into_iter().zip(complex(start)) {
            assert!((ours - start * change).norm() < 1e-6, "{mode:?}");
        }
    }
}

#[test]
fn the_nonlinear_term_is_the_projected_convolution() {
    let mut flow = random_flow([48, 16, 32], 0.0);
    let stored: Vec<_> = flow.modes().map(|(mode, value)| (mode, complex(value))).collect();
    let opposites = stored.iter().map(|(mode, value)| (mode.map(|n| -n), value.map(|c| c.conj())));
    let whole: HashMap<_, _> = opposites.chain(stored.iter().copied()).collect();
    // A central difference in time.
    let dt = 0.005;
    let mut earlier = random_flow(flow.grid.points, 0.0);
    earlier.step(-dt);
    flow.step(dt);
    for &(mode, _) in stored.iter().step_by(13).filter(|(mode, _)| *mode != [0; 3]) {
        let k = flow.grid.wavevector(mode);
        let mut slope = [Complex64::ZERO; 3];
        for (p, &carrier) in &whole {
            let Some(carried) = whole.get(&[0, 1, 2].map(|a| mode[a] - p[a])) else { continue };
            (0..3).for_each(|a| slope[a] -= Complex64::I * along(k, carrier) * carried[a]);
        }
        let gradient = along(k, slope) / flow.grid.wavenumber(mode).powi(2);
        let (after, before) = (complex(flow.velocity(mode)), complex(earlier.velocity(mode)));
        for axis in 0..3 {
            let ours = (after[axis] - before[axis]) / (2.0 * dt);
            let exact = slope[axis] - gradient * k[axis];
            assert!((ours - exact).norm() < 1e-5 + 1e-3 * exact.norm(), "{mode:?}: {ours} {exact}");
        }
    }
}

#[test]
fn the_flow_stays_free_of_divergence_and_without_viscosity_keeps_its_energy() {
    let mut flow = random_flow([32, 32, 16], 0.0);
    let before = Sample::of(&flow).0;
    (0..200).for_each(|_| flow.step(0.02));
    let after = Sample::of(&flow).0;
    assert!((after.energy / before.energy - 1.0).abs() < 1e-5);
    assert!(after.energy_times_length < 0.97 * before.energy_times_length, "no cascade");
    for (mode, velocity) in flow.modes() {
        assert!(along(flow.grid.wavevector(mode), complex(velocity)).norm() < 1e-7);
    }
}

#[test]
fn time_stepping_is_of_fourth_order() {
    let after = |steps: usize| {
        let mut flow = random_flow([16, 16, 16], 1.0);
        (0..steps).for_each(|_| flow.step(2.0 / steps as f64));
        flow
    };
    let exact = after(64);
    let order = (distance(&after(4), &exact) / distance(&after(8), &exact)).log2();
    assert!((3.7..4.4).contains(&order), "{order}");
}
