//! The Taylor–Green vortex at Re = 1600, a standard test of a solver.

use anyhow::Result;
use plumetrace_base::{ensure_usage, monitor::Monitor, settings, settings::names::GRID};
use serde::Serialize;

use super::{
    grid::Grid,
    history::Sample,
    spectral::{self, Flow},
};

const REYNOLDS: f64 = 1600.0;
const COURANT: f64 = 2.0;
const MOST_POINTS: usize = 1024;
/// The energy and its dissipation at the times 1, 2, …, from the spectral run on 512³ points of the
/// International Workshop on High-Order CFD Methods, case C3.5 (van Rees and others, 2011).
const PUBLISHED: [[f64; 2]; 10] = [
    [0.124_515, 0.000_518_8],
    [0.123_917, 0.000_707_6],
    [0.123_024, 0.001_126_5],
    [0.121_508, 0.002_066_2],
    [0.118_436, 0.004_127_1],
    [0.113_581, 0.005_531_0],
    [0.107_025, 0.007_364_8],
    [0.098_290, 0.010_372_9],
    [0.086_404, 0.012_854_5],
    [0.074_479, 0.011_272_1],
];

settings! {
    #[derive(Clone, Debug)]
    pub struct TaylorGreenSettings {
        /// Grid points along each axis. A grid under 192 runs only for as long as it resolves the flow
        pub grid: usize = 192 => value("N"),
    }
}

/// Our values beside the published ones, at one time.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct TaylorGreen {
    pub time: usize,
    pub energy: f64,
    pub published_energy: f64,
    pub dissipation: f64,
    pub published_dissipation: f64,
}

impl TaylorGreen {
    /// The shares by which the energy and the dissipation may be off.
    pub const TOLERANCES: [f64; 2] = [0.02, 0.1];

    pub fn run(settings: &TaylorGreenSettings, monitor: &Monitor) -> Result<Vec<Self>> {
        let points = settings.grid;
        ensure_usage!(
            (48..=MOST_POINTS).contains(&points) && spectral::supports(points),
            "{GRID} must be from 48 to {MOST_POINTS}, and a multiple of 16 with no prime factors but 2 and 3"
        );
        let mut flow =
            Flow::new(Grid::with_k_max([points; 3], points as f64 / 3.0), 1.0 / REYNOLDS);
        // u = sin x cos y cos z, and v = −cos x sin y cos z.
        let mode = |[x, y]: [i32; 2]| {
            ([x, y, 1], [[0.0, -x as f32 / 8.0], [0.0, y as f32 / 8.0], [0.0; 2]])
        };
        flow.set_velocity([[1, 1], [1, -1], [-1, 1], [-1, -1]].map(mode));
        let resolved = &PUBLISHED[..if points < 192 { points / 24 } else { PUBLISHED.len() }];
        let progress = monitor.task("Simulating", resolved.len() as u64);
        let advance = |(time, &[published_energy, published_dissipation]): (usize, &[f64; 2])| {
            let steps = (flow.top_speed() * flow.grid().k_max() / COURANT).ceil();
            for _ in 0..steps as usize {
                monitor.check()?;
                flow.step(1.0 / steps);
            }
            progress.advance(1)?;
            let Sample { energy, dissipation, .. } = Sample::of(&flow).0;
            Ok(Self { time, energy, published_energy, dissipation, published_dissipation })
        };
        (1..).zip(resolved).map(advance).collect()
    }

    /// The shares by which the energy and the dissipation are off.
    pub fn errors(&self) -> [f64; 2] {
        [self.energy / self.published_energy, self.dissipation / self.published_dissipation]
            .map(|ratio| (ratio - 1.0).abs())
    }
}
