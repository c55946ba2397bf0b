//! Sixteen Fourier transforms at once, one in each lane, in place and unnormalised.
//!
//! The spectrum is left in digit-reversed order. Callers gather and scatter the kept modes anyway,
//! so they look each one's place up with [`Fft::slot`] and no pass is spent on reordering.

use std::f64::consts::TAU;

use pulp::{Arch, Simd, WithSimd};

use crate::lanes::{Complex, ComplexLanes};

pub struct Fft {
    arch: Arch,
    passes: Vec<Pass>,
    slots: Vec<usize>,
}

/// Butterflies of `radix` points that lie `stride` apart.
struct Pass {
    radix: usize,
    stride: usize,
    twiddles: Vec<[f32; 2]>,
}

/// The radices whose product is `length`, if it has no prime factors but 2 and 3.
pub fn radices(mut length: usize) -> Option<Vec<usize>> {
    let mut radices = Vec::new();
    while length > 1 {
        let divides = |&radix: &usize| length.is_multiple_of(radix) && length != 2 * radix;
        let radix = [3, 8, 4, 2].into_iter().find(divides)?;
        radices.push(radix);
        length /= radix;
    }
    // The last pass needs no twiddles, so it saves most with the largest radix.
    radices.sort_unstable();
    Some(radices)
}

impl Fft {
    pub fn new(length: usize) -> Self {
        let mut stride = length;
        let pass = |radix| {
            let turn = -TAU / stride as f64;
            stride /= radix;
            let angles = (0..stride).flat_map(|j| (0..radix).map(move |r| turn * (j * r) as f64));
            let twiddles = angles.map(|angle| [angle.cos() as f32, angle.sin() as f32]).collect();
            Pass { radix, stride, twiddles }
        };
        let radices = radices(length).expect("the grid was validated");
        let passes: Vec<Pass> = radices.into_iter().map(pass).collect();
        let slot = |frequency: usize| {
            let digit = |(rest, slot), pass: &Pass| {
                (rest / pass.radix, slot + rest % pass.radix * pass.stride)
            };
            passes.iter().fold((frequency, 0), digit).1
        };
        Self { arch: Arch::new(), slots: (0..length).map(slot).collect(), passes }
    }

    pub fn len(&self) -> usize {
        self.slots.len()
    }

    /// Where a transformed line keeps this frequency.
    #[inline(always)]
    pub fn slot(&self, frequency: i32) -> usize {
        let wrapped = if frequency < 0 { frequency + self.len() as i32 } else { frequency };
        self.slots[wrapped as usize]
    }

    pub fn forward(&self, line: &mut [ComplexLanes]) {
        self.arch.dispatch(Transform::<false> { passes: &self.passes, line });
    }

    pub fn inverse(&self, line: &mut [ComplexLanes]) {
        self.arch.dispatch(Transform::<true> { passes: &self.passes, line });
    }
}

struct Transform<'a, const INVERSE: bool> {
    passes: &'a [Pass],
    line: &'a mut [ComplexLanes],
}

impl<const INVERSE: bool> WithSimd for Transform<'_, INVERSE> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        for index in 0..self.passes.len() {
            let pass = &self.passes[if INVERSE { self.passes.len() - 1 - index } else { index }];
            match pass.radix {
                2 => pass.apply::<S, 2, INVERSE>(simd, self.line),
                3 => pass.apply::<S, 3, INVERSE>(simd, self.line),
                4 => pass.apply::<S, 4, INVERSE>(simd, self.line),
                _ => pass.apply::<S, 8, INVERSE>(simd, self.line),
            }
        }
    }
}

impl Pass {
    #[inline(always)]
    fn apply<S: Simd, const RADIX: usize, const INVERSE: bool>(
        &self,
        simd: S,
        line: &mut [ComplexLanes],
    ) {
        if self.stride == 1 {
            for block in line.as_chunks_mut::<RADIX>().0 {
                butterfly::<S, RADIX, INVERSE>(simd, block.each_mut(), None);
            }
            return;
        }
        let twiddles = &self.twiddles.as_chunks::<RADIX>().0[..self.stride];
        for mut block in line.chunks_exact_mut(RADIX * self.stride) {
            let mut parts = [(); RADIX]
                .map(|()| block.split_off_mut(..self.stride).expect("a block has RADIX parts"));
            for (j, twiddles) in twiddles.iter().enumerate() {
                let points = parts.each_mut().map(|part| &mut part[j]);
                butterfly::<S, RADIX, INVERSE>(simd, points, Some(twiddles));
            }
        }
    }
}

/// Decimates in frequency going forward, and in time going back. Swapping the real and imaginary
/// parts before and after turns a forward transform into an inverse one.
#[inline(always)]
fn butterfly<S: Simd, const RADIX: usize, const INVERSE: bool>(
    simd: S,
    points: [&mut ComplexLanes; RADIX],
    twiddles: Option<&[[f32; 2]; RADIX]>,
) {
    let mut x = [points[0].load(simd); RADIX];
    for (r, x) in x.iter_mut().enumerate() {
        let value = points[r].load(simd);
        *x = if INVERSE { twiddled(value.swapped(), twiddles, r) } else { value };
    }
    small_transform(&mut x);
    for (r, &x) in x.iter().enumerate() {
        *points[r] = if INVERSE { x.swapped() } else { twiddled(x, twiddles, r) }.stored();
    }
}

#[inline(always)]
fn twiddled<S: Simd, const RADIX: usize>(
    value: Complex<S>,
    twiddles: Option<&[[f32; 2]; RADIX]>,
    r: usize,
) -> Complex<S> {
    match twiddles {
        Some(twiddles) if r > 0 => value.rotated(&twiddles[r]),
        _ => value,
    }
}

#[inline(always)]
fn small_transform<S: Simd>(x: &mut [Complex<S>]) {
    match *x {
        [a, b] => x.copy_from_slice(&[a + b, a - b]),
        [a, b, c] => x.copy_from_slice(&three_points([a, b, c])),
        [a, b, c, d] => x.copy_from_slice(&four_points([a, b, c, d])),
        [a, b, c, d, e, f, g, h] => x.copy_from_slice(&eight_points([a, c, e, g], [b, d, f, h])),
        _ => unreachable!("no other radix is planned"),
    }
}

#[inline(always)]
fn three_points<S: Simd>([a, b, c]: [Complex<S>; 3]) -> [Complex<S>; 3] {
    const SIN_60: f32 = 0.866_025_4;
    let (middle, arm) = ((b + c).mul_add(-0.5, a), (b - c) * SIN_60);
    [a + (b + c), middle.minus_i(arm), middle.plus_i(arm)]
}

#[inline(always)]
fn four_points<S: Simd>([a, b, c, d]: [Complex<S>; 4]) -> [Complex<S>; 4] {
    [(a + c) + (b + d), (a - c).minus_i(b - d), (a + c) - (b + d), (a - c).plus_i(b - d)]
}

#[inline(always)]
fn eight_points<S: Simd>(even: [Complex<S>; 4], odd: [Complex<S>; 4]) -> [Complex<S>; 8] {
    use std::f32::consts::FRAC_1_SQRT_2;
    let ([a, b, c, d], [e, f, g, h]) = (four_points(even), four_points(odd));
    let (f, h, plus, minus) = (f.minus_i(f), h.plus_i(h), FRAC_1_SQRT_2, -FRAC_1_SQRT_2);
    let (one, five) = (f.mul_add(plus, b), f.mul_add(minus, b));
    let (three, seven) = (h.mul_add(minus, d), h.mul_add(plus, d));
    [a + e, one, c.minus_i(g), three, a - e, five, c.plus_i(g), seven]
}

#[cfg(test)]
mod tests {
    use plumetrace_base::random::stream;
    use rand::RngExt;

    use super::*;
    use crate::lanes::LANES;

    #[test]
    fn matches_the_defining_sum_and_inverts_itself() {
        for length in [16, 32, 48, 64, 96, 128, 144, 256] {
            let mut random = stream(0, "fft", length as u64);
            let mut signal = vec![ComplexLanes::default(); length];
            bytemuck::cast_slice_mut(&mut signal).fill_with(|| random.random_range(-1.0..1.0f32));
            let (fft, mut line) = (Fft::new(length), signal.clone());
            fft.forward(&mut line);
            for frequency in 0..length {
                let lane = frequency % LANES;
                let (mut re, mut im) = (0.0, 0.0);
                for (n, x) in signal.iter().enumerate() {
                    let (sin, cos) = (-TAU * (n * frequency) as f64 / length as f64).sin_cos();
                    re += f64::from(x.re.0[lane]) * cos - f64::from(x.im.0[lane]) * sin;
                    im += f64::from(x.re.0[lane]) * sin + f64::from(x.im.0[lane]) * cos;
                }
                let ours = line[fft.slot(frequency as i32)];
                let error = (re as f32 - ours.re.0[lane]).hypot(im as f32 - ours.im.0[lane]);
                assert!(error < 1e-5, "length {length}, frequency {frequency}: {error}");
            }
            fft.inverse(&mut line);
            let floats = bytemuck::cast_slice::<_, f32>;
            for (back, start) in floats(&line).iter().zip(floats(&signal)) {
                assert!((back / length as f32 - start).abs() < 1e-6);
            }
        }
    }
}
