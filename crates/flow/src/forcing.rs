//! What stirs the fluid: a random start, then an Ornstein–Uhlenbeck force on the largest scales
//! (Eswaran and Pope, 1988). Both aim at a dissipation rate of 1.

use plumetrace_base::random::Stream;
use rand::RngExt;
use rand_distr::StandardNormal;

use super::{
    grid::{Grid, Mode, is_independent},
    spectral::{Amplitude, Flow, with_opposites},
};

/// The forced shell, in periods across the box's shortest side.
const BAND: std::ops::Range<f64> = 0.99..1.6;

/// A force with memory does less work than white noise, since the eddies that it pushes break up.
/// This is their measured rate of doing so, in units of ε^⅓ k_box^⅔.
const BREAKUP_RATE: f64 = 0.52;

pub struct Forcing {
    modes: Vec<Mode>,
    pub amplitudes: Vec<Amplitude>,
    correlation_time: f64,
    /// The standard deviation of each real number in `amplitudes`.
    deviation: f64,
}

impl Forcing {
    pub fn new(grid: Grid, correlation_time: f64) -> Self {
        let forced = |&mode: &Mode| {
            is_independent(mode) && grid.wavenumber(mode) > BAND.start * grid.k_box()
        };
        let modes: Vec<Mode> = grid.modes_below(BAND.end * grid.k_box()).filter(forced).collect();
        let efficiency =
            1.0 / (1.0 + BREAKUP_RATE * grid.k_box().powf(2.0 / 3.0) * correlation_time);
        // A mode and its opposite each have two complex components that the pressure leaves.
        let power_per_variance = 8.0 * modes.len() as f64 * correlation_time * efficiency;
        Self {
            amplitudes: vec![Amplitude::default(); modes.len()],
            modes,
            correlation_time,
            deviation: power_per_variance.sqrt().recip(),
        }
    }

    /// Advances the force by `dt`, and then the flow under it. Returns the work done per unit mass.
    pub fn drive(&mut self, flow: &mut Flow, dt: f64, random: &mut Stream) -> f64 {
        let memory = (-dt / self.correlation_time).exp();
        let kick = self.deviation * (1.0 - memory * memory).sqrt();
        for value in self.amplitudes.as_flattened_mut().as_flattened_mut() {
            *value = (memory * f64::from(*value) + kick * normal(random)) as f32;
        }
        flow.set_force(with_opposites(self.modes.iter().copied().zip(self.amplitudes.clone())));
        let before = self.power(flow);
        flow.step(dt);
        dt * (before + self.power(flow)) / 2.0
    }

    fn power(&self, flow: &Flow) -> f64 {
        let forces = self.modes.iter().zip(&self.amplitudes);
        forces.map(|(&mode, force)| 2.0 * dot(force, &flow.velocity(mode))).sum()
    }
}

/// The real part of a·b*.
pub fn dot(a: &Amplitude, b: &Amplitude) -> f64 {
    f64::from(a.as_flattened().iter().zip(b.as_flattened()).map(|(a, b)| a * b).sum::<f32>())
}

/// A random velocity without divergence, whose spectrum is near the one that the force sustains.
pub fn random_velocity(grid: Grid, random: &mut Stream) -> impl Iterator<Item = (Mode, Amplitude)> {
    let cell_volume: f64 = grid.wavevector([1, 1, 1]).iter().product();
    let modes = grid.modes_below(grid.k_max()).filter(|&mode| is_independent(mode));
    with_opposites(modes.map(move |mode| {
        let (vector, k) = (grid.wavevector(mode), grid.wavenumber(mode));
        let large_scale_cutoff = (k / grid.k_box()).min(1.0).powi(6);
        let spectrum = 2.8 * k.powf(-5.0 / 3.0) * (-3.5 * k).exp() * large_scale_cutoff;
        // Four real components share twice the energy of one mode of the shell.
        let deviation = (spectrum * cell_volume / (8.0 * std::f64::consts::PI * k * k)).sqrt();
        let [re, im] = [(); 2].map(|()| {
            let draw = [(); 3].map(|()| deviation * normal(random));
            let along = (0..3).map(|axis| draw[axis] * vector[axis]).sum::<f64>() / (k * k);
            [0, 1, 2].map(|axis| (draw[axis] - along * vector[axis]) as f32)
        });
        (mode, [0, 1, 2].map(|axis| [re[axis], im[axis]]))
    }))
}

fn normal(random: &mut Stream) -> f64 {
    random.sample(StandardNormal)
}
