//! What a simulation will take, known before it starts.

use serde::Serialize;

use super::{settings::SimulateSettings, tracers::Tracer};

// Measured on one core of an AMD EPYC (Zen 5), at 256×128×128.
const SECONDS_PER_POINT_AND_STEP: f64 = 2.4e-8;
const SECONDS_PER_TRACER_AND_STEP: f64 = 6e-8;
const BYTES_PER_POINT: f64 = 36.0;

/// The r.m.s. velocity over (ε × the box's shortest side)^⅓.
const VELOCITY_FACTOR: f64 = 0.75;
const TOP_SPEED_TO_RMS: f64 = 4.5;
/// The eddy diffusivity over the r.m.s. velocity times the box's shortest side.
const DIFFUSIVITY_FACTOR: f64 = 0.15;

const BYTES_PER_DUMPED_TRACER: f64 = 21.0;
const BYTES_PER_DUMP: f64 = 3000.0;
/// Compressed, and stored twice: in segments and whole.
const BYTES_PER_MOVIE_CELL: f64 = 0.3;
const BYTES_PER_VELOCITY: f64 = 7.0;
const BUFFER_BYTES_PER_CELL: f64 = 12.0;
const CHECKPOINT_BYTES_PER_POINT: f64 = 2.0;

/// Estimates, good to a factor of about two.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Cost {
    pub cpu_seconds: f64,
    pub memory_bytes: u64,
    pub disk_bytes: u64,
}

impl SimulateSettings {
    pub fn cost(&self) -> Cost {
        let (grid, frames) = (self.box_grid(), self.frames as f64);
        let u_rms = VELOCITY_FACTOR * grid.shortest_side().cbrt();
        let step_rate = (TOP_SPEED_TO_RMS * u_rms * grid.k_max() / self.courant).ceil();
        let (points, tracers) = (grid.size() as f64, self.expected_tracers(u_rms));
        let stencil = self.interpolation.pow(2) * self.interpolation.div_ceil(4) / 16;
        // A frame takes at least one step.
        let recorded = frames * (step_rate * self.frame_interval).ceil() / step_rate;
        let flow_time = self.recording_start() as f64 + recorded;
        let tracer_time = self.plume_spin_up as f64 + recorded;
        let seconds_per_step = flow_time * points * SECONDS_PER_POINT_AND_STEP
            + tracer_time * tracers * stencil as f64 * SECONDS_PER_TRACER_AND_STEP;

        let winds = self.winds.len() as f64;
        let cells = winds * (self.views() * self.window(0.0).cells()) as f64;
        let tracer_bytes = tracers * size_of::<Tracer>() as f64;
        let mut memory = points * BYTES_PER_POINT + 2.0 * tracer_bytes;
        let mut disk = points * CHECKPOINT_BYTES_PER_POINT + tracer_bytes;
        if self.has_dumps() {
            disk += frames * (tracers * BYTES_PER_DUMPED_TRACER + winds * BYTES_PER_DUMP);
        }
        if self.has_movies() {
            memory += cells * BUFFER_BYTES_PER_CELL;
            let components = if self.velocity { self.shape.axes() as f64 } else { 0.0 };
            disk += frames * cells * (BYTES_PER_MOVIE_CELL + components * BYTES_PER_VELOCITY);
        }
        Cost {
            cpu_seconds: step_rate * seconds_per_step,
            memory_bytes: memory as u64,
            disk_bytes: disk as u64,
        }
    }

    /// Tracers are followed until they blow out of the region or wander out of it sideways.
    fn expected_tracers(&self, u_rms: f64) -> f64 {
        let diffusivity = DIFFUSIVITY_FACTOR * u_rms * self.box_grid().shortest_side();
        let per_source = self.winds_and_rates().map(|(wind, rate)| {
            let [[_, downwind], _, [_, sideways]] = self.followed_region(wind);
            let wandering = sideways / u_rms + sideways * sideways / (4.0 * diffusivity);
            rate * wandering.min(downwind / (wind * u_rms))
        });
        f64::from(self.sources) * per_source.sum::<f64>()
    }
}
