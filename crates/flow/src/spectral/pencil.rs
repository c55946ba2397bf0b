//! The spectral side of a Runge–Kutta stage. A pencil is sixteen lines of modes along k_x, one in
//! each lane. Its stresses are transformed along x, its velocity is advanced, and the result is
//! transformed back, all while it is in cache.

use ndarray::ArrayViewMut1;
use plumetrace_base::simd::prefetch;
use pulp::{Simd, WithSimd};

use super::{
    block::{Block, STRESSES, VectorLanes},
    fft::Fft,
};
use crate::{
    grid::Grid,
    lanes::{Complex, ComplexLanes, LANES, Lanes, Real, transposed},
};

/// Rows hold k_x in the order 0, 1, −1, 2, −2, …, so a line cut off at any |k_x| is a prefix.
pub fn row_of(frequency: i32) -> usize {
    (2 * frequency.abs() - i32::from(frequency > 0)) as usize
}

pub fn frequency_of(row: usize) -> i32 {
    let size = row.div_ceil(2) as i32;
    if row % 2 == 1 { size } else { -size }
}

/// The modes along k_x that share a k_y and a k_z.
#[derive(Clone, Copy)]
pub struct Line {
    pub y: i32,
    pub z: i32,
    /// How many of them lie within the dealiasing sphere.
    pub rows: usize,
}

#[derive(Default)]
pub struct Pencil {
    k_y: Lanes,
    k_z: Lanes,
    rows_kept: Lanes,
    pub velocity: Vec<VectorLanes>,
    /// The weighted sum that becomes the velocity at the end of a step.
    sum: Vec<VectorLanes>,
    /// Reaches only as far as the last forced row.
    pub force: Vec<VectorLanes>,
}

/// One stage of the classical Runge–Kutta method, with viscosity as an integrating factor.
#[derive(Clone, Copy)]
pub struct Stage {
    first: bool,
    /// The time for which this stage's slope counts in the step.
    weight: f32,
    /// How far along this slope the next stage is evaluated; the last stage has no next.
    reach: Option<f32>,
    /// Viscosity times the time from this stage to the next.
    diffusion: f32,
}

impl Stage {
    pub fn classical(dt: f32, viscosity: f32) -> [Self; 4] {
        let diffusion = viscosity * dt / 2.0;
        [
            Self { first: true, weight: dt / 6.0, reach: Some(dt / 2.0), diffusion },
            Self { first: false, weight: dt / 3.0, reach: Some(dt / 2.0), diffusion: 0.0 },
            Self { first: false, weight: dt / 3.0, reach: Some(dt), diffusion },
            Self { first: false, weight: dt / 6.0, reach: None, diffusion: 0.0 },
        ]
    }

    pub fn decay(self, k_squared: f32) -> f32 {
        (-self.diffusion * k_squared).exp()
    }
}

/// What all the pencils share in one row.
pub struct Row {
    pub k_x: f32,
    pub slot: usize,
    pub decay: f32,
}

impl Pencil {
    pub fn new(grid: Grid, lines: &[Line]) -> Self {
        let mut pencil = Self::default();
        for (lane, line) in lines.iter().enumerate() {
            let [_, k_y, k_z] = grid.wavevector([0, line.y, line.z]);
            pencil.k_y.0[lane] = k_y as f32;
            pencil.k_z.0[lane] = k_z as f32;
            pencil.rows_kept.0[lane] = line.rows as f32;
        }
        let rows = lines.iter().map(|line| line.rows).max().unwrap_or(0);
        pencil.velocity = vec![VectorLanes::default(); rows];
        pencil.sum = pencil.velocity.clone();
        pencil
    }
}

pub struct PencilPass<'a> {
    pub pencil: &'a mut Pencil,
    /// This pencil's block of each slab: stresses on the way in, velocity on the way out.
    pub blocks: ArrayViewMut1<'a, Block>,
    /// Without a stage, the velocity is only transformed.
    pub stage: Option<Stage>,
    pub rows: &'a [Row],
    pub fft: &'a Fft,
    /// Undoes the gain of the transforms.
    pub scale: f32,
    /// One line for each stress.
    pub scratch: [&'a mut [ComplexLanes]; STRESSES],
}

impl WithSimd for PencilPass<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        if let Some(stage) = self.stage {
            self.gather_stresses();
            self.advance(simd, stage);
        } else {
            for (row, velocity) in self.rows.iter().zip(&self.pencil.velocity) {
                for (line, &component) in self.scratch.iter_mut().zip(velocity) {
                    line[row.slot] = component;
                }
            }
        }
        self.scatter_velocity();
    }
}

impl PencilPass<'_> {
    #[inline(always)]
    fn gather_stresses(&mut self) {
        for (stress, line) in self.scratch.iter_mut().enumerate() {
            for (block, points) in self.blocks.iter().zip(line.as_chunks_mut::<LANES>().0) {
                let (re, im) = (transposed(&block[stress].re), transposed(&block[stress].im));
                for (x, point) in points.iter_mut().enumerate() {
                    *point = ComplexLanes { re: re[x], im: im[x] };
                    if let Some(next) = block.get(stress + 1) {
                        prefetch(&next.re[x]);
                        prefetch(&next.im[x]);
                    }
                }
            }
            self.fft.forward(line);
        }
    }

    #[inline(always)]
    fn scatter_velocity(&mut self) {
        for (component, line) in self.scratch[..3].iter_mut().enumerate() {
            for row in &self.rows[self.pencil.velocity.len()..] {
                line[row.slot] = ComplexLanes::default();
            }
            self.fft.inverse(line);
            for (block, points) in self.blocks.iter_mut().zip(line.as_chunks::<LANES>().0) {
                block[component].re = transposed(&std::array::from_fn(|x| points[x].re));
                block[component].im = transposed(&std::array::from_fn(|x| points[x].im));
            }
        }
    }

    /// Replaces the first three stresses with the velocity of the next stage.
    #[inline(always)]
    fn advance<S: Simd>(&mut self, simd: S, stage: Stage) {
        let Pencil { k_y, k_z, rows_kept, velocity, sum, force } = self.pencil;
        let (k_y, k_z) = (k_y.load(simd), k_z.load(simd));
        let decay_across = Lanes((k_y * k_y + k_z * k_z).lanes.0.map(|k2| stage.decay(k2)));
        for (index, ((velocity, sum), row)) in
            velocity.iter_mut().zip(sum).zip(self.rows).enumerate()
        {
            let k = [Real::splat(simd, row.k_x), k_y, k_z];
            let kept = Real::splat(simd, index as f32).is_below(rows_kept.load(simd));
            let mut slope = advection(simd, &self.scratch, row.slot, k, kept * self.scale);
            for (slope, force) in slope.iter_mut().zip(force.get(index).into_iter().flatten()) {
                *slope = *slope + force.load(simd);
            }
            let decay = decay_across.load(simd) * row.decay;
            for (axis, slope) in solenoidal(simd, slope, k).into_iter().enumerate() {
                let start = velocity[axis].load(simd);
                let so_far = if stage.first { start } else { sum[axis].load(simd) };
                let total = (so_far + slope * stage.weight) * decay;
                let next = if let Some(reach) = stage.reach {
                    (velocity[axis], sum[axis]) = ((start * decay).stored(), total.stored());
                    (start + slope * reach) * decay
                } else {
                    velocity[axis] = total.stored();
                    total
                };
                self.scratch[axis][row.slot] = next.stored();
            }
        }
    }
}

/// −i k·(uu), less a gradient, which the projection would remove anyway.
#[inline(always)]
fn advection<S: Simd>(
    simd: S,
    stresses: &[&mut [ComplexLanes]; STRESSES],
    slot: usize,
    k: [Real<S>; 3],
    scale: Real<S>,
) -> [Complex<S>; 3] {
    let [xx, yy, xy, xz, yz] = stresses;
    let (xx, yy) = (xx[slot].load(simd), yy[slot].load(simd));
    let (xy, xz, yz) = (xy[slot].load(simd), xz[slot].load(simd), yz[slot].load(simd));
    let (x, y, z) = (k[0] * scale, k[1] * scale, k[2] * scale);
    let zero = ComplexLanes::default().load(simd);
    [
        zero.minus_i(xx * x + xy * y + xz * z),
        zero.minus_i(xy * x + yy * y + yz * z),
        zero.minus_i(xz * x + yz * y),
    ]
}

/// The part of `v` at right angles to `k`: what the pressure leaves.
#[inline(always)]
fn solenoidal<S: Simd>(simd: S, v: [Complex<S>; 3], [x, y, z]: [Real<S>; 3]) -> [Complex<S>; 3] {
    let k_squared = (x * x + y * y + z * z).max(Real::splat(simd, f32::MIN_POSITIVE));
    let along = (v[0] * x + v[1] * y + v[2] * z) * (Real::splat(simd, 1.0) / k_squared);
    [v[0] - along * x, v[1] - along * y, v[2] - along * z]
}
