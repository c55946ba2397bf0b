//! The physical side of a Runge–Kutta stage. A slab is sixteen planes of constant x, one in each
//! lane. Its velocity is transformed along y and z, multiplied out, and transformed back.
//!
//! Only the lines that hold kept modes are transformed. Along z, two real rows travel as the real
//! and imaginary parts of one complex line.

use plumetrace_base::simd::prefetch;
use pulp::{Simd, WithSimd};

use super::{
    block::{Block, STRESSES},
    fft::Fft,
    pencil::Line,
};
use crate::{
    field::FieldSlab,
    lanes::{Complex, ComplexLanes, LANES, Lanes, Real},
};

/// Lines a power of two apart would compete for the same few cache sets.
pub const PADDING: usize = 2;

pub struct SlabPass<'a> {
    /// This slab's block of each pencil: velocity on the way in, stresses on the way out.
    pub blocks: &'a mut [Block],
    /// The kept lines, in order of k_z.
    pub lines: &'a [Line],
    pub fft_y: &'a Fft,
    pub fft_z: &'a Fft,
    /// For each stress, a padded line along y for each k_z.
    pub planes: [&'a mut [ComplexLanes]; STRESSES],
    /// For each stress, a line along z.
    pub rows: [&'a mut [ComplexLanes]; STRESSES],
    /// Where to keep the velocity, if it is wanted.
    pub field: Option<FieldSlab<'a>>,
}

impl WithSimd for SlabPass<'_> {
    /// The greatest squared speed in the slab.
    type Output = f32;

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) -> f32 {
        let mut fastest = Real::splat(simd, 0.0);
        self.inverse_along_y();
        for y in (0..self.fft_y.len()).step_by(2) {
            self.inverse_along_z(simd, y);
            if let Some(field) = &mut self.field {
                let [u, v, w, ..] = &self.rows;
                field.set_row(y, |z| [u[z].re, v[z].re, w[z].re]);
                field.set_row(y + 1, |z| [u[z].im, v[z].im, w[z].im]);
            }
            fastest = fastest.max(self.multiply(simd));
            self.forward_along_z(simd, y);
        }
        self.forward_along_y();
        fastest.lanes.0.into_iter().fold(0.0, f32::max)
    }
}

impl SlabPass<'_> {
    #[inline(always)]
    fn inverse_along_y(&mut self) {
        let length = self.fft_y.len();
        for (component, plane) in self.planes[..3].iter_mut().enumerate() {
            let mut lines = self.lines.iter().enumerate().peekable();
            for (z, points) in plane.chunks_exact_mut(length + PADDING).enumerate() {
                points.fill(ComplexLanes::default());
                while let Some((index, line)) = lines.next_if(|(_, line)| line.z == z as i32) {
                    prefetch_ahead(self.blocks, component, index);
                    let (tile, row) = (&self.blocks[index / LANES][component], index % LANES);
                    points[self.fft_y.slot(line.y)] =
                        ComplexLanes { re: tile.re[row], im: tile.im[row] };
                }
                self.fft_y.inverse(&mut points[..length]);
            }
        }
    }

    #[inline(always)]
    fn forward_along_y(&mut self) {
        let length = self.fft_y.len();
        for (stress, plane) in self.planes.iter_mut().enumerate() {
            let mut lines = self.lines.iter().enumerate().peekable();
            for (z, points) in plane.chunks_exact_mut(length + PADDING).enumerate() {
                self.fft_y.forward(&mut points[..length]);
                while let Some((index, line)) = lines.next_if(|(_, line)| line.z == z as i32) {
                    prefetch_ahead(self.blocks, stress, index);
                    let (tile, row) = (&mut self.blocks[index / LANES][stress], index % LANES);
                    let point = points[self.fft_y.slot(line.y)];
                    (tile.re[row], tile.im[row]) = (point.re, point.im);
                }
            }
        }
    }

    /// Fills the first three rows with the velocity at `y` (real part) and `y + 1` (imaginary).
    #[inline(always)]
    fn inverse_along_z<S: Simd>(&mut self, simd: S, y: usize) {
        let fft = self.fft_z;
        for (plane, row) in self.planes[..3].iter().zip(&mut self.rows) {
            let lines = plane.chunks_exact(self.fft_y.len() + PADDING);
            for dropped in lines.len()..=fft.len() - lines.len() {
                row[fft.slot(dropped as i32)] = ComplexLanes::default();
            }
            row[0] = ComplexLanes { re: plane[y].re, im: plane[y + 1].re };
            for (z, line) in (0..).zip(lines).skip(1) {
                let (a, b) = (line[y].load(simd), line[y + 1].load(simd));
                row[fft.slot(z)] = a.plus_i(b).stored();
                row[fft.slot(-z)] = Complex { re: a.re + b.im, im: b.re - a.im }.stored();
            }
            fft.inverse(row);
        }
    }

    /// Transforms the rows and separates `y` from `y + 1`, which doubles both.
    #[inline(always)]
    fn forward_along_z<S: Simd>(&mut self, simd: S, y: usize) {
        let fft = self.fft_z;
        for (plane, row) in self.planes.iter_mut().zip(&mut self.rows) {
            fft.forward(row);
            for (z, line) in (0..).zip(plane.chunks_exact_mut(self.fft_y.len() + PADDING)) {
                let (up, down) = (row[fft.slot(z)].load(simd), row[fft.slot(-z)].load(simd));
                line[y] = Complex { re: up.re + down.re, im: up.im - down.im }.stored();
                line[y + 1] = Complex { re: up.im + down.im, im: down.re - up.re }.stored();
            }
        }
    }

    /// Replaces the velocity with Basdevant's five stresses: uu less w² times the identity.
    /// Returns the greatest squared speed.
    #[inline(always)]
    fn multiply<S: Simd>(&mut self, simd: S) -> Real<S> {
        let mut fastest = Real::splat(simd, 0.0);
        let [xx, yy, xy, xz, yz] =
            self.rows.each_mut().map(|row| bytemuck::cast_slice_mut::<_, Lanes>(row));
        for z in 0..xx.len() {
            let (u, v, w) = (xx[z].load(simd), yy[z].load(simd), xy[z].load(simd));
            fastest = fastest.max(u * u + v * v + w * w);
            (xx[z], yy[z]) = ((u * u - w * w).lanes, (v * v - w * w).lanes);
            (xy[z], xz[z], yz[z]) = ((u * v).lanes, (u * w).lanes, (v * w).lanes);
        }
        fastest
    }
}

/// Tiles are too short, and too far apart, for the processor to see the next one coming.
#[inline(always)]
fn prefetch_ahead(blocks: &[Block], field: usize, line: usize) {
    const PENCILS_AHEAD: usize = 6;
    if let Some(block) = blocks.get(line / LANES + PENCILS_AHEAD) {
        prefetch(&block[field].re[line % LANES]);
        prefetch(&block[field].im[line % LANES]);
    }
}
