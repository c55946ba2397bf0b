//! The statistics by which a run is judged.
//!
//! Everything is in the simulation's units, in which the viscosity is 1.

use std::f64::consts::FRAC_PI_2;

use serde::{Deserialize, Serialize};

use super::{
    heading::Heading,
    history::{Sample, mean, u_rms},
    simulation::Simulation,
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Diagnostics {
    pub summary: Summary,
    pub spectrum: Spectrum,
    pub budget: Budget,
    pub dispersion: Dispersion,
}

/// Means over the recorded frames.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Summary {
    pub re_lambda: f64,
    pub kmax_eta: f64,
    pub grid: [usize; 3],
    pub frames: usize,
    pub eta: f64,
    pub tau_eta: f64,
    pub u_rms: f64,
    pub dissipation: f64,
    pub injection: f64,
    /// Injection less dissipation less the growth of energy, as a share of the dissipation.
    pub budget_residual: f64,
    pub integral_scale: f64,
    /// The integral scale over the r.m.s. velocity.
    pub large_eddy_time: f64,
    pub steps_per_frame: f64,
    /// For each axis of the window.
    pub window_to_box: Vec<f64>,
    /// How far an oblique wind's source is from its own path after one passage, in integral scales.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub passage_miss: Option<f64>,
    pub winds: Vec<WindSummary>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WindSummary {
    /// As asked for: a multiple of the r.m.s. velocity during the spin-up.
    pub nominal: f64,
    pub wind_to_u_rms: f64,
    pub speed: f64,
    /// The time in which a source crosses the box along x, in large-eddy times; none in calm air.
    pub passage_to_eddy_time: Option<f64>,
    /// Of all the sources together.
    pub mean_tracers: f64,
}

/// E(k), whose integral is the energy.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Spectrum {
    pub wavenumber: Vec<f64>,
    pub energy: Vec<f64>,
}

/// The whole run, frame by frame. Time is negative during the spin-ups.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Budget {
    pub time: Vec<f64>,
    pub energy: Vec<f64>,
    pub injection: Vec<f64>,
    pub dissipation: Vec<f64>,
    pub re_lambda: Vec<f64>,
}

/// The mean square displacement of single tracers, and the mean square separation of pairs that
/// start one unit apart.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Dispersion {
    pub time: Vec<f64>,
    pub single: Vec<f64>,
    pub pair: Vec<f64>,
}

impl Diagnostics {
    pub fn of(simulation: &Simulation) -> Self {
        let (settings, spreads) = (simulation.settings, &simulation.history.spreads[1..]);
        let since_release =
            |age| settings.time_after(settings.spin_up + age) - settings.spin_up as f64;
        Self {
            summary: Summary::of(simulation),
            spectrum: Spectrum::of(simulation),
            budget: Budget::of(simulation),
            dispersion: Dispersion {
                time: (1..=spreads.len()).map(since_release).collect(),
                single: spreads.iter().map(|spread| spread.displacement).collect(),
                pair: spreads.iter().map(|spread| spread.separation).collect(),
            },
        }
    }
}

impl Summary {
    fn of(simulation: &Simulation) -> Self {
        let (settings, grid) = (simulation.settings, simulation.flow.grid());
        let since_start = &simulation.history.samples[settings.recording_start()..];
        let recorded = &since_start[1..];
        let (u_rms, dissipation) = (u_rms(recorded), mean(recorded, |sample| sample.dissipation));
        let integral_scale =
            FRAC_PI_2 * mean(recorded, |sample| sample.energy_times_length) / u_rms.powi(2);
        let (eta, large_eddy_time) = (dissipation.powf(-0.25), integral_scale / u_rms);
        let tracers = simulation.history.tracers.chunks(settings.sources.into());
        let (lengths, downwind) =
            (grid.lengths(), Heading::toward(settings.wind_direction).downwind());
        let passage = lengths[0] / downwind[0];
        let miss = [1, 2].map(|axis| {
            let periods = passage * downwind[axis] / lengths[axis];
            (periods - periods.round()) * lengths[axis]
        });
        let wind = |(&nominal, tracers): (&f64, &[usize])| {
            let speed = nominal * simulation.reference_speed().expect("the spin-up is over");
            WindSummary {
                nominal,
                wind_to_u_rms: speed / u_rms,
                speed,
                passage_to_eddy_time: (speed > 0.0).then(|| passage / speed / large_eddy_time),
                mean_tracers: tracers.iter().sum::<usize>() as f64 / recorded.len() as f64,
            }
        };
        Self {
            re_lambda: re_lambda(recorded),
            kmax_eta: grid.k_max() * eta,
            grid: settings.grid,
            frames: recorded.len(),
            eta,
            tau_eta: eta * eta,
            u_rms,
            dissipation,
            injection: mean(recorded, |sample| sample.work) / settings.frame_interval,
            budget_residual: budget_residual(since_start, settings.frame_interval),
            integral_scale,
            large_eddy_time,
            steps_per_frame: mean(recorded, |sample| sample.steps as f64),
            window_to_box: (settings.shape.iter().zip(grid.lengths()))
                .map(|(&cells, length)| cells as f64 * settings.cell / length)
                .collect(),
            passage_miss: (downwind[1..] != [0.0; 2])
                .then(|| miss[0].hypot(miss[1]) / integral_scale),
            winds: settings.winds.iter().zip(tracers).map(wind).collect(),
        }
    }
}

impl Spectrum {
    fn of(simulation: &Simulation) -> Self {
        let thickness = simulation.flow.grid().k_box();
        let frames = simulation.settings.frames as f64;
        // The last shell is cut by the dealiasing sphere, and the first is not a shell.
        let shells = &simulation.history.shell_energy;
        let whole = (1..shells.len() - 1)
            .map(|shell| (shell as f64 * thickness, shells[shell] / frames / thickness));
        let (wavenumber, energy) = whole.unzip();
        Self { wavenumber, energy }
    }
}

impl Budget {
    fn of(simulation: &Simulation) -> Self {
        let samples = &simulation.history.samples[1..];
        let (settings, start) = (simulation.settings, simulation.settings.recording_start());
        let duration = |index| if index < start { 1.0 } else { settings.frame_interval };
        let series = |quantity: fn(&Sample) -> f64| samples.iter().map(quantity).collect();
        Self {
            time: (0..samples.len())
                .map(|index| settings.time_after(index) - start as f64)
                .collect(),
            energy: series(|sample| sample.energy),
            injection: (0..samples.len())
                .map(|index| samples[index].work / duration(index))
                .collect(),
            dissipation: series(|sample| sample.dissipation),
            re_lambda: series(|sample| re_lambda(&[*sample])),
        }
    }
}

/// u′λ/ν, with the Taylor scale λ = u′ √(15ν/ε).
fn re_lambda(samples: &[Sample]) -> f64 {
    u_rms(samples).powi(2) * (15.0 / mean(samples, |sample| sample.dissipation)).sqrt()
}

fn budget_residual(samples: &[Sample], interval: f64) -> f64 {
    let (mut unexplained, mut dissipated) = (0.0, 0.0);
    for [before, after] in samples.array_windows() {
        let lost = (before.dissipation + after.dissipation) / 2.0 * interval;
        unexplained += after.work - lost - (after.energy - before.energy);
        dissipated += lost;
    }
    unexplained / dissipated
}
