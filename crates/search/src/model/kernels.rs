//! The SIMD loops under every belief operation. The instruction set is chosen at run time.
//!
//! A belief is a grid whose rows are padded with zeros to whole blocks. A table is a larger grid,
//! and a belief meets it through a shifted [`Window`]. Padding cells read past the window, which
//! is harmless because they weigh nothing.

use bytemuck::{Pod, Zeroable};
use plumetrace_base::simd::vectorized;
use pulp::{Arch, Simd, WithSimd};

/// Cells in the widest SIMD register. Tables end with this much padding.
pub const BLOCK: usize = 16;

/// A possible cell never weighs less than this, which keeps products clear of denormals.
const LEAST_MASS: f32 = 1e-22;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Block([f32; BLOCK]);

/// Planes of rows of cells. Each row is aligned and padded with zeros.
#[derive(Clone, Default)]
pub struct Rows {
    blocks: Vec<Block>,
    rows_per_plane: usize,
    columns: usize,
}

/// The part of a table that lies under a belief.
#[derive(Clone, Copy)]
pub struct Window<'a> {
    /// Starts at the cell under the belief's first.
    pub cells: &'a [f32],
    pub stride: usize,
    pub plane_stride: usize,
}

impl Rows {
    pub fn zeros([planes, rows_per_plane, columns]: [usize; 3]) -> Self {
        let blocks = vec![Block::zeroed(); planes * rows_per_plane * columns.div_ceil(BLOCK)];
        Self { blocks, rows_per_plane, columns }
    }

    pub fn stride(&self) -> usize {
        self.columns.next_multiple_of(BLOCK)
    }

    pub fn plane_stride(&self) -> usize {
        self.rows_per_plane * self.stride()
    }

    #[inline]
    pub fn cells(&self) -> &[f32] {
        bytemuck::cast_slice(&self.blocks)
    }

    #[inline]
    pub fn cells_mut(&mut self) -> &mut [f32] {
        bytemuck::cast_slice_mut(&mut self.blocks)
    }

    #[inline]
    pub fn rows(&self) -> impl DoubleEndedIterator<Item = &[f32]> {
        self.cells().chunks_exact(self.stride())
    }

    pub fn rows_mut(&mut self) -> impl Iterator<Item = &mut [f32]> {
        let stride = self.stride();
        self.cells_mut().chunks_exact_mut(stride)
    }

    /// The whole grid, to be met by another of its shape.
    #[inline]
    pub fn window(&self) -> Window<'_> {
        Window { cells: self.cells(), stride: self.stride(), plane_stride: self.plane_stride() }
    }

    /// Multiplies by `likelihood` and scales to sum to 1. Returns the sum before scaling.
    pub fn reweigh(&mut self, likelihood: Window) -> f32 {
        Arch::new().dispatch(Reweigh { mass: self, likelihood })
    }

    /// b·log₂ b in each cell.
    pub fn times_own_log(&self) -> Self {
        let mut terms = self.clone();
        vectorized(
            #[inline(always)]
            || terms.cells_mut().iter_mut().for_each(|mass| *mass *= log2(*mass)),
        );
        terms
    }

    /// −Σ b·log₂ b.
    pub fn entropy(&self) -> f64 {
        let sums = vectorized(
            #[inline(always)]
            || {
                let mut sums = [0.0; BLOCK];
                for Block(masses) in &self.blocks {
                    for lane in 0..BLOCK {
                        sums[lane] -= masses[lane] * log2(masses[lane]);
                    }
                }
                sums
            },
        );
        sums.into_iter().map(f64::from).sum()
    }
}

/// The dot product of each of `weights` with each of `windows`, in one pass.
pub fn dots<const W: usize, const T: usize>(
    weights: [&Rows; W],
    windows: [Window; T],
) -> [[f32; T]; W] {
    Arch::new().dispatch(Dots { weights, windows })
}

/// # Safety
///
/// A whole register of cells must follow `at`.
#[inline(always)]
unsafe fn load<S: Simd>(cells: &[f32], at: usize) -> S::f32s {
    debug_assert!(at + S::F32_LANES <= cells.len());
    // SAFETY: the caller vouches for the range, and any bits are valid floats.
    unsafe { cells.as_ptr().add(at).cast::<S::f32s>().read_unaligned() }
}

struct Dots<'a, const W: usize, const T: usize> {
    weights: [&'a Rows; W],
    windows: [Window<'a>; T],
}

impl<const W: usize, const T: usize> WithSimd for Dots<'_, W, T> {
    type Output = [[f32; T]; W];

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
        let (layout, window) = (self.weights[0], self.windows[0]);
        let (stride, rows, cells) = (layout.stride(), layout.rows_per_plane, layout.cells().len());
        let planes = cells / layout.plane_stride();
        let reach = (planes - 1) * window.plane_stride + (rows - 1) * window.stride + stride;
        // The bounds are checked once here; in the loop the checks would outnumber the products.
        let mut weights = [&[][..]; W];
        for (slice, grid) in weights.iter_mut().zip(self.weights) {
            *slice = &grid.cells()[..cells];
        }
        let mut tables = [&[][..]; T];
        for (slice, window) in tables.iter_mut().zip(self.windows) {
            *slice = &window.cells[..reach];
        }

        let lanes = layout.columns.div_ceil(S::F32_LANES);
        let mut sums = [[simd.splat_f32s(0.0); T]; W];
        for plane in 0..planes {
            for row in 0..rows {
                let in_table = plane * window.plane_stride + row * window.stride;
                let in_weights = (plane * rows + row) * stride;
                for lane in 0..lanes {
                    let column = lane * S::F32_LANES;
                    for (t, table) in tables.iter().enumerate() {
                        // SAFETY: a register ends within `stride`, and the slices hold that.
                        let value = unsafe { load::<S>(table, in_table + column) };
                        for (sums, weight) in sums.iter_mut().zip(&weights) {
                            // SAFETY: as above.
                            let weight = unsafe { load::<S>(weight, in_weights + column) };
                            sums[t] = simd.mul_add_e_f32s(weight, value, sums[t]);
                        }
                    }
                }
            }
        }
        let mut totals = [[0.0; T]; W];
        for (total, sum) in totals.as_flattened_mut().iter_mut().zip(sums.as_flattened()) {
            *total = simd.reduce_sum_f32s(*sum);
        }
        totals
    }
}

struct Reweigh<'a> {
    mass: &'a mut Rows,
    likelihood: Window<'a>,
}

impl WithSimd for Reweigh<'_> {
    type Output = f32;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> f32 {
        let zero = simd.splat_f32s(0.0);
        let mut sum = zero;
        let (stride, plane_stride) = (self.mass.stride(), self.mass.plane_stride());
        for (plane, rows) in self.mass.cells_mut().chunks_exact_mut(plane_stride).enumerate() {
            let table = &self.likelihood.cells[plane * self.likelihood.plane_stride..];
            for (row, masses) in rows.chunks_exact_mut(stride).enumerate() {
                let factors = &table[row * self.likelihood.stride..][..stride];
                let mut row_sum = zero;
                let masses = S::as_mut_simd_f32s(masses).0;
                for (mass, &factor) in masses.iter_mut().zip(S::as_simd_f32s(factors).0) {
                    *mass = simd.mul_f32s(*mass, factor);
                    row_sum = simd.add_f32s(row_sum, *mass);
                }
                sum = simd.add_f32s(sum, row_sum);
            }
        }
        let total = simd.reduce_sum_f32s(sum);
        let (scale, least) = (simd.splat_f32s(total.recip()), simd.splat_f32s(LEAST_MASS));
        for mass in S::as_mut_simd_f32s(self.mass.cells_mut()).0 {
            let scaled = simd.max_f32s(simd.mul_f32s(*mass, scale), least);
            *mass = simd.select_f32s(simd.greater_than_f32s(*mass, zero), scaled, zero);
        }
        total
    }
}

/// A branch-free log₂ that vectorises. It is finite at 0, so that 0·log 0 is 0.
#[inline(always)]
fn log2(x: f32) -> f32 {
    const ROOT_HALF: u32 = std::f32::consts::FRAC_1_SQRT_2.to_bits();
    // x = 2^exponent · m, with m between √½ and √2, and ln m = 2·artanh((m − 1)/(m + 1)).
    let exponent = (x.to_bits().wrapping_sub(ROOT_HALF) as i32) >> 23;
    let m = f32::from_bits(x.to_bits().wrapping_sub((exponent << 23) as u32));
    let z = (m - 1.0) / (m + 1.0);
    let zz = z * z;
    let artanh = z * (1.0 + zz * (1.0 / 3.0 + zz * (1.0 / 5.0 + zz * (1.0 / 7.0))));
    exponent as f32 + 2.0 * std::f32::consts::LOG2_E * artanh
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use rand::RngExt;

    use super::*;

    #[test]
    fn log2_matches_the_standard_library() {
        for step in 0..5000 {
            let x = 0.99f32.powi(step);
            assert!((log2(x) - x.log2()).abs() <= 2e-7 * (1.0 + x.log2().abs()), "{x}");
        }
        assert_eq!(0.0 * log2(0.0), 0.0);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::with_cases(64) })]

        #[test]
        fn kernels_match_plain_loops(planes in 1usize..4, rows in 1usize..9, columns in 1usize..40, seed: u64) {
            let mut random = plumetrace_base::random::stream(seed, "kernels", 0);
            let (stride, plane_stride) = (columns + 5, (columns + 5) * (rows + 2));
            let table: Vec<f32> = (0..planes * plane_stride + BLOCK).map(|_| random.random()).collect();
            let mut mass = Rows::zeros([planes, rows, columns]);
            let mut products = Vec::new();
            for (row, cells) in mass.rows_mut().enumerate() {
                for column in 0..columns {
                    cells[column] = random.random();
                    products.push(f64::from(cells[column] * table[3 + row / rows * plane_stride + row % rows * stride + column]));
                }
            }
            let total: f64 = products.iter().sum();
            let window = Window { cells: &table[3..], stride, plane_stride };

            prop_assert!((f64::from(dots([&mass], [window])[0][0]) / total - 1.0).abs() < 1e-5);
            prop_assert!((f64::from(mass.reweigh(window)) / total - 1.0).abs() < 1e-5);
            let entropy: f64 = products.iter().map(|p| -p / total * (p / total).log2()).sum();
            prop_assert!((mass.entropy() - entropy).abs() < 1e-4);
            for (cell, product) in mass.rows().flat_map(|row| &row[..columns]).zip(products) {
                prop_assert!((f64::from(*cell) - product / total).abs() < 1e-6);
            }
        }
    }
}
