//! Pairs of tracers spread through the box to measure dispersion. A plume's tracers would not do,
//! since those that travel far are retired.

use plumetrace_base::random::stream;
use rand::RngExt;

use super::{
    settings::SimulateSettings,
    spectral::Flow,
    tracers::{Sampler, Steps, Tracer},
};

const PAIRS: i64 = 512;

/// Dispersion is long diffusive by this many frames.
pub const LIFETIME: usize = 1000;

pub struct Probes {
    pub tracers: Vec<Tracer>,
    starts: Vec<Tracer>,
    stencil_width: usize,
}

/// Mean squares.
#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
pub struct Spread {
    pub displacement: f64,
    pub separation: f64,
}

impl Probes {
    /// The two of a pair start one Kolmogorov length apart.
    pub fn new(settings: &SimulateSettings) -> Self {
        let mut random = stream(settings.seed, "probes", 0);
        let pair = |pair| {
            let lengths = settings.box_grid().lengths();
            let first = lengths.map(|length| random.random_range(0.0..length as f32));
            let mut second = first;
            second[pair as usize % 3] += 1.0;
            [Tracer::new(2 * pair, first), Tracer::new(2 * pair + 1, second)]
        };
        let starts: Vec<Tracer> = (0..PAIRS).flat_map(pair).collect();
        Self { tracers: starts.clone(), starts, stencil_width: settings.interpolation }
    }

    pub fn release(&mut self, flow: &Flow) {
        self.sampler(flow).release(&mut self.tracers);
    }

    pub fn advance(&mut self, flow: &Flow, steps: Steps) {
        self.sampler(flow).advance(&mut self.tracers, steps, 0.0, None);
    }

    fn sampler<'a>(&self, flow: &'a Flow) -> Sampler<'a> {
        Sampler::at_rest(flow.field(), self.stencil_width)
    }

    pub fn spread(&self) -> Spread {
        let squared_distance = |(a, b): (&Tracer, &Tracer)| -> f64 {
            a.position.iter().zip(b.position).map(|(a, b)| f64::from(a - b).powi(2)).sum()
        };
        let travels = self.tracers.iter().zip(&self.starts);
        let pairs = self.tracers.as_chunks().0.iter().map(|[a, b]| (a, b));
        Spread {
            displacement: travels.map(squared_distance).sum::<f64>() / (2 * PAIRS) as f64,
            separation: pairs.map(squared_distance).sum::<f64>() / PAIRS as f64,
        }
    }
}
