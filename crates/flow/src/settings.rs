//! What to simulate.

use anyhow::Result;
use plumetrace_base::{
    choices, ensure_usage,
    geometry::{Cell, Indices, Shape},
    settings,
    settings::names::{SHAPE, SOURCE_CELL},
};
use plumetrace_plume::movie::Window;
use serde::{Deserialize, Serialize};

use super::{diffusion::Schmidt, grid::Grid, spectral, tracers::STENCIL_WIDTHS};

const MOST_POINTS: usize = 4096;
const MOST_FRAMES: usize = 10_000_000;
const MOST_EMISSION: f64 = 1e7;

/// Runge–Kutta's fourth-order method is stable on the imaginary axis up to 2√2.
const MOST_COURANT: f64 = 2.8;

settings! {
    // Lengths are in Kolmogorov lengths and times in Kolmogorov times: the viscosity is 1, and the
    // force aims at a dissipation rate of 1.
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(default, deny_unknown_fields)]
    pub struct SimulateSettings {
        /// Grid points along each axis: 16, 32, 48, 64, 96, 128, 144, 192, 256…
        pub grid: [usize; 3] = [64, 32, 32] => value("NX,NY,NZ"),
        /// The resolution to aim at; with the grid, it sets the Reynolds number
        pub kmax_eta: f64 = 1.05,
        /// Frames to record; raise it to extend a finished run
        pub frames: usize = 200,
        /// The time between frames, in Kolmogorov times; at most 1
        pub frame_interval: f64 = 1.0 => value("DT"),
        /// Kolmogorov times for the flow to become stationary, before any tracer is emitted
        pub spin_up: usize = 150,
        /// Kolmogorov times for the plumes to fill the window, before the first frame
        pub plume_spin_up: usize = 100,
        /// Mean winds, as multiples of the r.m.s. velocity
        pub winds: Vec<f64> = vec![0.0, 1.5, 3.0, 6.0, 9.0] => commas().hyphens(),
        /// Where in the box the winds blow. One oblique to x keeps the same eddies from returning
        pub wind_direction: [f64; 3] = [1.0, 0.0, 0.0] => value("X,Y,Z").hyphens(),
        /// Tracers emitted by each source in a Kolmogorov time: one number, or one for each wind
        pub emission: Vec<f64> = vec![20.0] => commas().hyphens(),
        /// The viscosity over the tracers' diffusivity; inf turns diffusion off [default: 1, or that of the run that is resumed]
        pub schmidt: Option<Schmidt> => value("S"),
        /// Sources, spread through the box
        pub sources: u8 = 5,
        /// Tracers leave from anywhere in a ball of this radius, in Kolmogorov lengths
        pub source_radius: f64 = 0.0 => value("R"),
        /// The window's cells along and across the wind, on one to three axes
        pub shape: Shape = [49, 21].into() => value("NX,NY[,NZ]"),
        /// The source's cell in the window; in calm air it is the middle one
        pub source_cell: Indices = Cell::new(5, 10).into() => value("I,J[,K]"),
        /// The side of a cell, in Kolmogorov lengths
        pub cell: f64 = 3.0,
        /// The thickness of a window with one or two axes, in Kolmogorov lengths
        pub slab: f64 = 6.0,
        /// Slabs around each plume's axis. A movie holds each as a source of its own
        pub slab_angles: u8 = 1,
        /// Retire tracers this far outside the window, as a share of the box's shortest side
        pub margin: f64 = 0.5,
        /// Write H5Part dumps, or grid the tracers into movies while running
        pub store: Output = Output::Dumps,
        /// Store the movies with the local wind at each cell's centre, as the sources feel it
        pub velocity: bool,
        /// Frames between checkpoints, and in each file of dumps
        pub checkpoint_every: usize = 100,
        /// Points of the tracers' Lagrange interpolation along each axis: 4, 6 or 8
        pub interpolation: usize = 4,
        /// The most that k_max × top speed × time step may be
        pub courant: f64 = MOST_COURANT,
        /// The correlation time of the force, in Kolmogorov times
        pub forcing_time: f64 = 2.0,
        /// Seed of the starting flow, the force and the random walks
        pub seed: u64 = 0,
    }
}

choices! {
    pub enum Output {
        Dumps = "dumps",
        Movies = "movies",
        Both = "both",
    }
}

impl SimulateSettings {
    pub fn has_dumps(&self) -> bool {
        self.store != Output::Movies
    }

    pub fn has_movies(&self) -> bool {
        self.store != Output::Dumps || self.velocity
    }

    /// From what a file records of its run. One that gives no Schmidt number had no diffusion.
    pub fn as_stored(self) -> Self {
        Self { schmidt: self.schmidt.or(Some(Schmidt::NO_DIFFUSION)), ..self }
    }

    pub fn schmidt(&self) -> Schmidt {
        self.schmidt.unwrap_or(Schmidt::USUAL)
    }

    pub fn validate(&self) -> Result<()> {
        self.validate_flow()?;
        self.validate_plumes()?;
        for (name, value, least) in [
            ("frames", self.frames, 2),
            ("spin_up", self.spin_up, 1),
            ("plume_spin_up", self.plume_spin_up, 0),
            ("checkpoint_every", self.checkpoint_every, 1),
        ] {
            let allowed = (least..=MOST_FRAMES).contains(&value);
            ensure_usage!(allowed, "{name} must be from {least} to {MOST_FRAMES}, not {value}");
        }
        Ok(())
    }

    fn validate_flow(&self) -> Result<()> {
        for points in self.grid {
            ensure_usage!(
                points <= MOST_POINTS && spectral::supports(points),
                "the grid cannot have {points} points along an axis: take a multiple of 16 up to \
                 {MOST_POINTS} with no prime factors but 2 and 3, such as 32, 48, 64, 96 or 128"
            );
        }
        for (name, value, [least, most]) in [
            ("kmax_eta", self.kmax_eta, [0.5, 10.0]),
            ("courant", self.courant, [0.01, MOST_COURANT]),
            ("forcing_time", self.forcing_time, [0.5, 100.0]),
            ("margin", self.margin, [0.0, 100.0]),
            ("frame_interval", self.frame_interval, [0.001, 1.0]),
            ("schmidt", self.schmidt().0, [0.01, f64::INFINITY]),
            ("source_radius", self.source_radius, [0.0, 1e4]),
        ] {
            let allowed = (least..=most).contains(&value);
            ensure_usage!(allowed, "{name} must be from {least} to {most}, not {value}");
        }
        ensure_usage!(
            STENCIL_WIDTHS.contains(&self.interpolation),
            "interpolation must be one of {STENCIL_WIDTHS:?}, not {}",
            self.interpolation
        );
        Ok(())
    }

    fn validate_plumes(&self) -> Result<()> {
        ensure_usage!(!self.winds.is_empty(), "winds must list at least one wind");
        for (index, wind) in self.winds.iter().enumerate() {
            ensure_usage!((0.0..=100.0).contains(wind), "winds must be from 0 to 100, not {wind}");
            ensure_usage!(!self.winds[..index].contains(wind), "winds lists {wind} twice");
        }
        ensure_usage!(
            [1, self.winds.len()].contains(&self.emission.len()),
            "emission has {} numbers: give one, or one for each of the {} winds",
            self.emission.len(),
            self.winds.len()
        );
        for rate in &self.emission {
            let allowed = (0.0..=MOST_EMISSION).contains(rate);
            ensure_usage!(allowed, "emission must be from 0 to {MOST_EMISSION}, not {rate}");
        }
        let [x, y, z] = self.wind_direction;
        ensure_usage!(
            (1e-6..=1e6).contains(&x) && y.abs() <= x && z.abs() <= x,
            "wind_direction must point mostly toward +x, as 1,0.2,0.15 does, and not {x},{y},{z}"
        );
        ensure_usage!(self.slab_angles > 0, "slab_angles must be at least 1");
        ensure_usage!(
            self.slab_angles == 1 || self.shape.axes() == 2 && self.has_movies(),
            "slab_angles needs a window of two axes, and `store` set to movies or both"
        );
        ensure_usage!(self.sources > 0, "sources must be at least 1");
        ensure_usage!(
            self.source_cell.len() == self.shape.axes(),
            "{SOURCE_CELL} {} needs an index for each axis of {SHAPE} {}",
            self.source_cell,
            self.shape
        );
        self.windy_window().validate()
    }

    pub(super) fn box_grid(&self) -> Grid {
        Grid::with_k_max(self.grid, self.kmax_eta)
    }

    /// Each wind, with the tracers that each of its sources emits in unit time.
    pub(super) fn winds_and_rates(&self) -> impl Iterator<Item = (f64, f64)> {
        self.winds.iter().copied().zip(self.emission.iter().copied().cycle())
    }

    /// What a movie calls its sources: each plume, at each angle.
    pub fn views(&self) -> usize {
        usize::from(self.sources) * usize::from(self.slab_angles)
    }

    pub fn window(&self, wind: f64) -> Window {
        let middle = Cell::from(self.shape.sides().map(|cells| cells / 2));
        let windy = self.windy_window();
        if wind == 0.0 { Window { source_cell: middle, ..windy } } else { windy }
    }

    fn windy_window(&self) -> Window {
        Window {
            source_cell: self.source_cell.into(),
            shape: self.shape,
            cell: self.cell,
            slab: (self.shape.axes() < 3).then_some(self.slab),
        }
    }

    /// The offsets from the source within which tracers are followed. The window may be thin, so
    /// the limits in y serve for z as well, where they are wider.
    pub(super) fn followed_region(&self, wind: f64) -> [[f64; 2]; 3] {
        let margin = self.margin * self.box_grid().shortest_side();
        let [x, y, z] = self.window(wind).bounds();
        let height = z[1].max(-z[0]).max(-y[0]).max(y[1]);
        [x, y, [-height, height]].map(|[low, high]| [low - margin, high + margin])
    }

    /// The time after so many of a simulation's advances, which last a Kolmogorov time each until
    /// the recording starts, and then a frame.
    pub(super) fn time_after(&self, advances: usize) -> f64 {
        let start = self.recording_start();
        advances.min(start) as f64 + advances.saturating_sub(start) as f64 * self.frame_interval
    }

    /// Frame n is taken n + 1 frame intervals after this.
    pub fn recording_start(&self) -> usize {
        self.spin_up + self.plume_spin_up
    }
}
