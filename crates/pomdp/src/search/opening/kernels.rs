//! The SIMD loops of the annealing. Sources come in short runs along the last axis, so that each
//! run meets a table with one load.

use bytemuck::{Pod, Zeroable};
use pulp::{Arch, Simd, WithSimd};

pub(super) const RUN: usize = 8;
/// Runs whose sums are kept apart, so that their additions overlap.
const GROUP: usize = 4;
/// No source weighs less, which avoids denormals.
const LEAST_MASS: f32 = 1e-24;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Group([f32; RUN * GROUP]);

/// A number for each source.
#[derive(Clone)]
pub(super) struct Values(Vec<Group>);

/// Where the runs lie in a table.
pub(super) struct Runs {
    places: Vec<[u32; GROUP]>,
    reach: usize,
}

/// What one move meets: tables that begin at the first source.
#[derive(Clone, Copy)]
pub(super) struct Windows<'t> {
    pub misses: &'t [f32],
    pub hit_costs: &'t [f32],
}

impl Values {
    pub fn new(mut runs: Vec<[f32; RUN]>) -> Self {
        runs.resize(runs.len().next_multiple_of(GROUP), [0.0; RUN]);
        Self(runs.as_flattened().as_chunks().0.iter().copied().map(Group).collect())
    }

    pub fn runs(&self) -> &[[f32; RUN]] {
        bytemuck::cast_slice(&self.0)
    }

    pub fn filled(&self, value: f32) -> Self {
        Self(vec![Group([value; RUN * GROUP]); self.0.len()])
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.0.copy_from_slice(&other.0);
    }

    pub fn dot(&self, other: &Self) -> f32 {
        Arch::new().dispatch(Dot(self, other))
    }
}

const FORWARD: u8 = 0;
const BACKWARD: u8 = 1;
const MISS: u8 = 2;

impl Runs {
    pub fn new(mut places: Vec<u32>) -> Self {
        let reach = places.iter().max().map_or(0, |&place| place as usize) + RUN;
        places.resize(places.len().next_multiple_of(GROUP), 0);
        Self { places: places.as_chunks().0.to_vec(), reach }
    }

    pub fn places(&self) -> &[u32] {
        self.places.as_flattened()
    }

    /// mass ← discount·miss·mass. Returns Σ mass·(1 + (1 − miss)·hit cost), from before.
    pub fn forward(&self, values: &mut Values, windows: Windows, discount: f32) -> f32 {
        Arch::new().dispatch(Pass::<FORWARD> { runs: self, values, windows, discount })
    }

    /// cost ← 1 + (1 − miss)·hit cost + discount·miss·cost.
    pub fn backward(&self, values: &mut Values, windows: Windows, discount: f32) {
        Arch::new().dispatch(Pass::<BACKWARD> { runs: self, values, windows, discount });
    }

    /// mass ← discount·miss·mass. Returns the new sum.
    pub fn miss(&self, values: &mut Values, misses: &[f32], discount: f32) -> f32 {
        let windows = Windows { misses, hit_costs: misses };
        Arch::new().dispatch(Pass::<MISS> { runs: self, values, windows, discount })
    }
}

struct Pass<'a, const KIND: u8> {
    runs: &'a Runs,
    values: &'a mut Values,
    windows: Windows<'a>,
    discount: f32,
}

impl<const KIND: u8> WithSimd for Pass<'_, KIND> {
    type Output = f32;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> f32 {
        let Windows { misses, hit_costs } = self.windows;
        let tables = [&misses[..self.runs.reach], &hit_costs[..self.runs.reach]];
        let [one, discount, least] =
            [simd.splat_f32s(1.0), simd.splat_f32s(self.discount), simd.splat_f32s(LEAST_MASS)];
        let mut sums = Group::zeroed();
        for (group, places) in self.values.0.iter_mut().zip(&self.runs.places) {
            let mut met = [Group::zeroed(); 2];
            for (met, table) in met.iter_mut().zip(tables) {
                for (run, &place) in met.0.as_chunks_mut::<RUN>().0.iter_mut().zip(places) {
                    // SAFETY: every run ends within `reach`, and the slice holds that.
                    *run =
                        unsafe { table.as_ptr().add(place as usize).cast::<[f32; RUN]>().read() };
                }
            }
            let (misses, costs) = (S::as_simd_f32s(&met[0].0).0, S::as_simd_f32s(&met[1].0).0);
            let (values, sums) =
                (S::as_mut_simd_f32s(&mut group.0).0, S::as_mut_simd_f32s(&mut sums.0).0);
            for lane in 0..RUN * GROUP / S::F32_LANES {
                let (value, miss, cost) = (values[lane], misses[lane], costs[lane]);
                let kept = simd.mul_f32s(miss, discount);
                let paid = simd.mul_add_e_f32s(simd.sub_f32s(one, miss), cost, one);
                if KIND == BACKWARD {
                    values[lane] = simd.mul_add_e_f32s(kept, value, paid);
                    continue;
                }
                values[lane] = simd.max_f32s(simd.mul_f32s(value, kept), least);
                sums[lane] = match KIND {
                    FORWARD => simd.mul_add_e_f32s(value, paid, sums[lane]),
                    _ => simd.add_f32s(values[lane], sums[lane]),
                };
            }
        }
        total(simd, &sums)
    }
}

struct Dot<'a>(&'a Values, &'a Values);

impl WithSimd for Dot<'_> {
    type Output = f32;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> f32 {
        let mut sums = Group::zeroed();
        for (ours, theirs) in self.0.0.iter().zip(&self.1.0) {
            let (ours, theirs) = (S::as_simd_f32s(&ours.0).0, S::as_simd_f32s(&theirs.0).0);
            let sums = S::as_mut_simd_f32s(&mut sums.0).0;
            for lane in 0..RUN * GROUP / S::F32_LANES {
                sums[lane] = simd.mul_add_e_f32s(ours[lane], theirs[lane], sums[lane]);
            }
        }
        total(simd, &sums)
    }
}

#[inline(always)]
fn total<S: Simd>(simd: S, sums: &Group) -> f32 {
    let mut total = simd.splat_f32s(0.0);
    for &sum in S::as_simd_f32s(&sums.0).0 {
        total = simd.add_f32s(total, sum);
    }
    simd.reduce_sum_f32s(total)
}
