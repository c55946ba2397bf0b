//! Fluid particles, advanced by the third-order Adams–Bashforth method: one interpolation a step.

use plumetrace_base::random::{Stream, stream};
use pulp::{Arch, Simd, WithSimd};
use rand::RngExt;
use rayon::prelude::*;

use super::{
    diffusion::NORMALS,
    field::{Stencils, VelocityField},
    heading::Heading,
    lanes::{LANES, Lanes},
};

/// The widths of the interpolation stencil that there are kernels for.
pub const STENCIL_WIDTHS: [usize; 3] = [4, 6, 8];

const TRACERS_PER_TASK: usize = 2048;

#[derive(Clone, Copy, Debug)]
pub struct Tracer {
    pub id: i64,
    /// Relative to an origin that may move; never wrapped into the box.
    pub position: [f32; 3],
    /// The fluid's velocity at the tracer now, one step ago and two steps ago.
    pub velocities: [[f32; 3]; 3],
}

/// The lengths of the coming step and of the two before it.
#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
pub struct Steps([f64; 3]);

impl Steps {
    pub fn uniform(dt: f64) -> Self {
        Self([dt; 3])
    }

    pub fn followed_by(self, dt: f64) -> Self {
        Self([dt, self.0[0], self.0[1]])
    }

    pub fn dt(self) -> f64 {
        self.0[0]
    }

    /// The integrals, over the coming step, of the Lagrange polynomials on the last three times.
    fn weights(self) -> [f32; 3] {
        let [dt, last, before] = self.0;
        let times = [0.0, -last, -last - before];
        [0, 1, 2].map(|node| {
            let (own, a, b) = (times[node], times[(node + 1) % 3], times[(node + 2) % 3]);
            let integral = dt * (dt * dt / 3.0 - (a + b) * dt / 2.0 + a * b);
            (integral / ((own - a) * (own - b))) as f32
        })
    }
}

/// The flow at one instant, as tracers see it.
#[derive(Clone, Copy)]
pub struct Sampler<'a> {
    pub field: &'a VelocityField,
    /// One of [`STENCIL_WIDTHS`].
    pub width: usize,
    /// Where in the box the tracers' origin is.
    pub origin: [f32; 3],
    /// The axes of their positions and velocities.
    pub heading: Heading,
}

impl Tracer {
    /// A tracer that has yet to be [`Sampler::release`]d.
    pub fn new(id: i64, position: [f32; 3]) -> Self {
        Self { id, position, velocities: [[0.0; 3]; 3] }
    }

    /// Moves with the latest velocity for a time.
    pub fn coast(&mut self, time: f32) {
        for (position, velocity) in self.position.iter_mut().zip(self.velocities[0]) {
            *position += time * velocity;
        }
    }
}

impl<'a> Sampler<'a> {
    /// For tracers in the box's own coordinates.
    pub fn at_rest(field: &'a VelocityField, width: usize) -> Self {
        Self { field, width, origin: [0.0; 3], heading: Heading::ALONG_X }
    }

    /// Starts tracers off as if they had always had the velocity that they find here.
    pub fn release(self, tracers: &mut [Tracer]) {
        self.sample(tracers);
        for tracer in tracers {
            tracer.velocities = [tracer.velocities[0]; 3];
        }
    }

    /// Takes the step that ends at this instant, in a frame where the fluid has a mean `wind`.
    /// With a `walk`, each tracer also takes a random step of that spread.
    pub fn advance(
        self,
        tracers: &mut [Tracer],
        steps: Steps,
        wind: f64,
        walk: Option<(f32, &mut Stream)>,
    ) {
        let (weights, drift) = (steps.weights(), (wind * steps.dt()) as f32);
        let walk = walk.map(|(spread, random)| (spread, random.random::<u64>(), &*NORMALS));
        tracers.par_chunks_mut(TRACERS_PER_TASK).enumerate().for_each(|(task, tracers)| {
            let mut walk = walk.map(|(spread, seed, normals)| {
                (spread, stream(seed, "random walk", task as u64), normals)
            });
            for Tracer { position, velocities: [now, last, before], .. } in tracers.iter_mut() {
                for axis in 0..3 {
                    position[axis] += weights[0] * now[axis]
                        + weights[1] * last[axis]
                        + weights[2] * before[axis];
                }
                position[0] += drift;
                if let Some((spread, random, normals)) = &mut walk {
                    normals.displace(position, *spread, random);
                }
                (*before, *last) = (*last, *now);
            }
            self.sample(tracers);
        });
    }

    /// For up to sixteen tracers.
    #[inline(always)]
    fn prepare<S: Simd, const WIDTH: usize>(self, simd: S, tracers: &[Tracer]) -> Stencils<WIDTH> {
        let [mut x, mut y, mut z] = [Lanes::default(); 3];
        for (lane, tracer) in (0..LANES).zip(tracers) {
            [x.0[lane], y.0[lane], z.0[lane]] = tracer.position;
        }
        let [x, y, z] = self.heading.in_box([x.load(simd), y.load(simd), z.load(simd)]);
        self.field.prepare([x + self.origin[0], y + self.origin[1], z + self.origin[2]])
    }

    fn sample(self, tracers: &mut [Tracer]) {
        match self.width {
            4 => Arch::new().dispatch(Sampling::<4>(self, tracers)),
            6 => Arch::new().dispatch(Sampling::<6>(self, tracers)),
            _ => Arch::new().dispatch(Sampling::<8>(self, tracers)),
        }
    }
}

struct Sampling<'a, const WIDTH: usize>(Sampler<'a>, &'a mut [Tracer]);

impl<const WIDTH: usize> WithSimd for Sampling<'_, WIDTH> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self(sampler, tracers) = self;
        let mut stencils = sampler.prepare::<S, WIDTH>(simd, tracers);
        for first in (0..tracers.len()).step_by(LANES) {
            // Old tracers are scattered through a field that is larger than the caches.
            let ahead = sampler.prepare(simd, tracers.get(first + LANES..).unwrap_or_default());
            for (lane, tracer) in (0..LANES).zip(&mut tracers[first..]) {
                let velocity = sampler.field.at(simd, &stencils, lane);
                tracer.velocities[0] = sampler.heading.in_wind(velocity);
            }
            stencils = ahead;
        }
    }
}
