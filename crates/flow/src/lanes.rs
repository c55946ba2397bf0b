//! Sixteen numbers at a time, on the widest instructions that the processor has.
//!
//! Lanes never mix in arithmetic, so every processor with fused multiply-add gives the same bits.

use std::ops::{Add, Div, Mul, Sub};

use bytemuck::{Pod, Zeroable};
use pulp::Simd;

pub const LANES: usize = 16;

/// Real numbers in memory: one cache line.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Lanes(pub [f32; LANES]);

/// Complex numbers in memory.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct ComplexLanes {
    pub re: Lanes,
    pub im: Lanes,
}

/// Real numbers in registers.
#[derive(Clone, Copy)]
pub struct Real<S> {
    simd: S,
    pub lanes: Lanes,
}

/// Complex numbers in registers.
#[derive(Clone, Copy)]
pub struct Complex<S> {
    pub re: Real<S>,
    pub im: Real<S>,
}

impl Lanes {
    #[inline(always)]
    pub fn load<S: Simd>(self, simd: S) -> Real<S> {
        Real { simd, lanes: self }
    }
}

impl ComplexLanes {
    #[inline(always)]
    pub fn load<S: Simd>(self, simd: S) -> Complex<S> {
        Complex { re: self.re.load(simd), im: self.im.load(simd) }
    }
}

/// Applies a register-wide expression to all the lanes.
macro_rules! lanewise {
    ($left:ident, $right:ident, |$simd:ident, $a:ident, $b:ident| $value:expr) => {{
        let ($simd, mut lanes) = ($left.simd, $left.lanes);
        let results: &mut [S::f32s] = bytemuck::cast_slice_mut(&mut lanes.0);
        let others: &[S::f32s] = bytemuck::cast_slice(&$right.lanes.0);
        for (result, &$b) in results.iter_mut().zip(others) {
            let $a = *result;
            *result = $value;
        }
        lanes.load($simd)
    }};
}

macro_rules! real_operator {
    ($operator:ident, $method:ident, $instruction:ident) => {
        impl<S: Simd> $operator for Real<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                lanewise!(self, other, |simd, a, b| simd.$instruction(a, b))
            }
        }

        impl<S: Simd> $operator<f32> for Real<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f32) -> Self {
                self.$method(Self::splat(self.simd, other))
            }
        }
    };
}
real_operator!(Add, add, add_f32s);
real_operator!(Sub, sub, sub_f32s);
real_operator!(Mul, mul, mul_f32s);
real_operator!(Div, div, div_f32s);

impl<S: Simd> Real<S> {
    #[inline(always)]
    pub fn splat(simd: S, value: f32) -> Self {
        Lanes([value; LANES]).load(simd)
    }

    /// `value` in every lane.
    #[inline(always)]
    pub fn all(self, value: f32) -> Self {
        Self::splat(self.simd, value)
    }

    /// For numbers within ±2²².
    #[inline(always)]
    pub fn floor(self) -> Self {
        const NO_FRACTIONS: f32 = (3 << 22) as f32;
        let nearest = self + NO_FRACTIONS - NO_FRACTIONS;
        nearest - self.is_below(nearest)
    }

    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        lanewise!(self, other, |simd, a, b| simd.max_f32s(a, b))
    }

    /// `self × factor + term`
    #[inline(always)]
    pub fn mul_add(self, factor: f32, mut term: Self) -> Self {
        let results: &mut [S::f32s] = bytemuck::cast_slice_mut(&mut term.lanes.0);
        for (result, &value) in results.iter_mut().zip(bytemuck::cast_slice(&self.lanes.0)) {
            *result = self.simd.mul_add_e_f32s(value, self.simd.splat_f32s(factor), *result);
        }
        term
    }

    /// One in the lanes that are less than `other`'s, and zero in the rest.
    #[inline(always)]
    pub fn is_below(self, other: Self) -> Self {
        lanewise!(self, other, |simd, a, b| {
            simd.select_f32s(simd.less_than_f32s(a, b), simd.splat_f32s(1.0), simd.splat_f32s(0.0))
        })
    }
}

impl<S: Simd> Complex<S> {
    #[inline(always)]
    pub fn stored(self) -> ComplexLanes {
        ComplexLanes { re: self.re.lanes, im: self.im.lanes }
    }

    #[inline(always)]
    pub fn swapped(self) -> Self {
        Self { re: self.im, im: self.re }
    }

    /// `self + i·other`
    #[inline(always)]
    pub fn plus_i(self, other: Self) -> Self {
        Self { re: self.re - other.im, im: self.im + other.re }
    }

    /// `self − i·other`
    #[inline(always)]
    pub fn minus_i(self, other: Self) -> Self {
        Self { re: self.re + other.im, im: self.im - other.re }
    }

    /// `self × factor + term`
    #[inline(always)]
    pub fn mul_add(self, factor: f32, term: Self) -> Self {
        Self { re: self.re.mul_add(factor, term.re), im: self.im.mul_add(factor, term.im) }
    }

    /// The product with `cos + i·sin`.
    #[inline(always)]
    pub fn rotated(self, [cos, sin]: &[f32; 2]) -> Self {
        self.mul_add(*cos, Self { re: self.im * -*sin, im: self.re * *sin })
    }
}

impl<S: Simd> Add for Complex<S> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { re: self.re + other.re, im: self.im + other.im }
    }
}

impl<S: Simd> Sub for Complex<S> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { re: self.re - other.re, im: self.im - other.im }
    }
}

impl<S: Simd, Factor: Copy> Mul<Factor> for Complex<S>
where
    Real<S>: Mul<Factor, Output = Real<S>>,
{
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: Factor) -> Self {
        Self { re: self.re * factor, im: self.im * factor }
    }
}

/// A square matrix, by rows.
pub type Square = [Lanes; LANES];

#[inline(always)]
pub fn transposed(rows: &Square) -> Square {
    #[cfg(target_arch = "x86_64")]
    if let Some(simd) = pulp::x86::V4::try_new() {
        // Four perfect shuffles of 256 numbers swap the two halves of an eight-bit index.
        return simd.vectorize(
            #[inline(always)]
            || shuffled(simd, shuffled(simd, shuffled(simd, shuffled(simd, *rows)))),
        );
    }
    std::array::from_fn(|j| Lanes(std::array::from_fn(|i| rows[i].0[j])))
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn shuffled(simd: pulp::x86::V4, rows: Square) -> Square {
    use bytemuck::cast;
    const HALVES: [[u32; LANES]; 2] = [
        [0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23],
        [8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31],
    ];
    let mut result = rows;
    for (i, row) in result.iter_mut().enumerate() {
        let (a, b) = (cast(rows[i / 2]), cast(rows[i / 2 + LANES / 2]));
        *row = cast(simd.avx512f._mm512_permutex2var_ps(a, cast(HALVES[i % 2]), b));
    }
    result
}
