//! The flow, its force and its tracers, advanced together one frame at a time.

use anyhow::{Result, ensure};
use plumetrace_base::{
    monitor::Monitor,
    random::stream,
    settings::names::{COURANT, KMAX_ETA},
};
use rayon::prelude::*;

use super::{
    forcing::{Forcing, random_velocity},
    history::{History, Sample, accumulate, u_rms},
    plume::{Plume, StepInterval},
    probes::{self, Probes},
    settings::SimulateSettings,
    spectral::Flow,
    tracers::Steps,
};

/// The longest step, which keeps a slow flow's tracers and force accurate.
const FEWEST_STEPS_IN_UNIT_TIME: f64 = 4.0;

pub struct Simulation<'a> {
    pub settings: &'a SimulateSettings,
    pub flow: Flow,
    pub forcing: Forcing,
    pub plumes: Vec<Plume>,
    pub probes: Probes,
    pub steps: Steps,
    pub history: History,
}

impl<'a> Simulation<'a> {
    /// Everything in place but the velocity and the history.
    pub fn at_rest(settings: &'a SimulateSettings) -> Self {
        let grid = settings.box_grid();
        Self {
            settings,
            flow: Flow::new(grid, 1.0),
            forcing: Forcing::new(grid, settings.forcing_time),
            plumes: Plume::all(settings),
            probes: Probes::new(settings),
            steps: Steps::uniform(1.0 / FEWEST_STEPS_IN_UNIT_TIME),
            history: History::default(),
        }
    }

    pub fn start(settings: &'a SimulateSettings) -> Self {
        let mut simulation = Self::at_rest(settings);
        let mut random = stream(settings.seed, "starting flow", 0);
        simulation.flow.set_velocity(random_velocity(settings.box_grid(), &mut random));
        simulation.history.samples.push(Sample::of(&simulation.flow).0);
        simulation
    }

    /// The number of advances so far.
    pub fn time(&self) -> usize {
        self.history.samples.len() - 1
    }

    pub fn frames_recorded(&self) -> usize {
        self.time().saturating_sub(self.settings.recording_start())
    }

    /// The velocity that the winds are multiples of, once the spin-up's second half has set it.
    pub fn reference_speed(&self) -> Option<f64> {
        let spin_up = self.settings.spin_up;
        self.history.samples.get(spin_up / 2..=spin_up).map(u_rms)
    }

    /// Advances by a Kolmogorov time, or by a frame once those are recorded, in equal steps as long
    /// as the top speed allows.
    pub fn advance(&mut self, monitor: &Monitor) -> Result<()> {
        let fastest_rate = self.flow.top_speed() * self.flow.grid().k_max();
        let is_recording = self.time() >= self.settings.recording_start();
        let duration = if is_recording { self.settings.frame_interval } else { 1.0 };
        let rate = (fastest_rate / self.settings.courant).max(FEWEST_STEPS_IN_UNIT_TIME);
        let steps = (rate * duration).ceil();
        let mut random = stream(self.settings.seed, "force", self.time() as u64);
        let mut work = 0.0;
        for step in 0..steps as usize {
            monitor.check()?;
            self.steps = self.steps.followed_by(duration / steps);
            work += self.forcing.drive(&mut self.flow, self.steps.dt(), &mut random);
            self.advance_tracers([step, step + 1].map(|step| step as f64 / steps));
        }
        let (sample, shell_energy) = Sample::of(&self.flow);
        ensure!(
            sample.dissipation < 1e3,
            "the flow blew up at time {}: lower {COURANT} or raise {KMAX_ETA}",
            self.time()
        );
        self.history.samples.push(Sample { work, steps: steps as usize, ..sample });
        self.finish_frame(&shell_energy);
        Ok(())
    }

    /// Follows the flow through the step between these two fractions of the present frame.
    fn advance_tracers(&mut self, fractions: [f64; 2]) {
        let Some(u_rms) = self.reference_speed() else { return };
        let age = self.time() - self.settings.spin_up;
        let [from, to] = [0, 1].map(|later| {
            self.settings.time_after(self.time() + later) - self.settings.spin_up as f64
        });
        // One step must end exactly where the next begins, or a tracer would be born twice.
        let [start, end] =
            fractions.map(|share| if share < 1.0 { from + share * (to - from) } else { to });
        let interval = StepInterval { start, end, steps: self.steps, u_rms };
        self.plumes.par_iter_mut().for_each(|plume| plume.advance(&self.flow, interval));
        if age < probes::LIFETIME {
            self.probes.advance(&self.flow, self.steps);
        }
    }

    fn finish_frame(&mut self, shell_energy: &[f64]) {
        let Some(age) = self.time().checked_sub(self.settings.spin_up) else { return };
        if age == 0 {
            self.probes.release(&self.flow);
        }
        if age <= probes::LIFETIME {
            self.history.spreads.push(self.probes.spread());
        }
        self.plumes.par_iter_mut().for_each(Plume::retire_distant);
        if self.time() > self.settings.recording_start() {
            let tracers: Vec<_> = self.plumes.iter().map(|plume| plume.tracers.len()).collect();
            accumulate(&mut self.history.tracers, &tracers);
            accumulate(&mut self.history.shell_energy, shell_energy);
        }
    }

    /// The local wind in the window of the wind with this index, as `[axis, source, angle, cell]`.
    pub fn local_wind(&self, wind: usize) -> Vec<f32> {
        let (settings, u_rms) = (self.settings, self.reference_speed().unwrap_or_default());
        let time = settings.time_after(self.time()) - settings.spin_up as f64;
        let window = settings.window(settings.winds[wind]);
        let of = |plume: &Plume| {
            plume.local_wind(&self.flow, (u_rms, time), &window, settings.slab_angles)
        };
        let vectors = self.plumes_in(wind).par_iter().map(of).collect::<Vec<_>>().concat();
        (0..window.shape.axes()).flat_map(|axis| vectors.iter().map(move |one| one[axis])).collect()
    }

    /// The plume of each source in the wind with this index.
    pub fn plumes_in(&self, wind: usize) -> &[Plume] {
        let sources = usize::from(self.settings.sources);
        &self.plumes[wind * sources..][..sources]
    }
}
