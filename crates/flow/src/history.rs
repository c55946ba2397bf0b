//! What is measured as the flow runs.

use serde::{Deserialize, Serialize};

use super::{forcing::dot, grid::multiplicity, probes::Spread, spectral::Flow};

#[derive(Default, Serialize, Deserialize)]
pub struct History {
    /// One at the start, and one after each advance.
    pub samples: Vec<Sample>,
    /// Likewise since the sources opened.
    pub spreads: Vec<Spread>,
    /// Summed over the recorded frames, by shell.
    pub shell_energy: Vec<f64>,
    /// Summed over the recorded frames, by plume.
    pub tracers: Vec<usize>,
}

/// Means over the box at one instant, per unit mass.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Sample {
    pub energy: f64,
    pub dissipation: f64,
    /// ∫ E(k)/k dk
    pub energy_times_length: f64,
    /// Done by the force since the last sample.
    pub work: f64,
    /// Taken since the last sample.
    pub steps: usize,
}

impl Sample {
    /// The sample, and the energy in shells as thick as the box's wavenumber.
    pub fn of(flow: &Flow) -> (Self, Vec<f64>) {
        let grid = flow.grid();
        let shell = |k: f64| (k / grid.k_box() + 0.5) as usize;
        let (mut sample, mut shells) = (Self::default(), vec![0.0; shell(grid.k_max()) + 1]);
        for (mode, velocity) in flow.modes().filter(|&(mode, _)| mode != [0; 3]) {
            let k = grid.wavenumber(mode);
            let energy = multiplicity(mode) * dot(&velocity, &velocity) / 2.0;
            sample.energy += energy;
            sample.dissipation += 2.0 * flow.viscosity() * k * k * energy;
            sample.energy_times_length += energy / k;
            shells[shell(k)] += energy;
        }
        (sample, shells)
    }
}

/// The r.m.s. of one component of the velocity.
pub fn u_rms(samples: &[Sample]) -> f64 {
    (2.0 / 3.0 * mean(samples, |sample| sample.energy)).sqrt()
}

pub fn mean(samples: &[Sample], quantity: impl Fn(&Sample) -> f64) -> f64 {
    samples.iter().map(quantity).sum::<f64>() / samples.len() as f64
}

/// Adds `terms` to `totals`, which start empty.
pub fn accumulate<T: Copy + Default + std::ops::AddAssign>(totals: &mut Vec<T>, terms: &[T]) {
    totals.resize(terms.len(), T::default());
    for (total, &term) in totals.iter_mut().zip(terms) {
        *total += term;
    }
}
