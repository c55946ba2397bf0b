//! Alpha vectors in one byte for each state.
//!
//! A value γ^t is rounded by about 3% of its time t. Over a belief those errors all but cancel, so
//! the middle of each step ranks the vectors. The floor of each step is still a lower bound.

use std::sync::Arc;

use plumetrace_search::model::{Belief, kernels::BLOCK};

use crate::problem::AlphaVector;

const CODES: usize = 256;
/// Nothing less than this is told from zero.
const LEAST_VALUE: f64 = 1e-12;
/// The last bits of a value, which seldom change its code.
const SPARE_BITS: u32 = 10;

/// The value of each code.
pub type Values = [f32; CODES];

#[derive(Clone)]
pub struct RoundedVector {
    pub context: usize,
    pub action: usize,
    pub codes: Arc<[u8]>,
}

#[derive(Clone)]
pub struct Rounded {
    /// The least value of each code. They rise from 0 to 1.
    pub floors: Values,
    pub vectors: Vec<RoundedVector>,
}

impl Rounded {
    /// It has no vectors yet.
    pub fn new(discount: f64) -> Self {
        let longest = LEAST_VALUE.log(discount).ln_1p();
        let time =
            |code: usize| (longest * (CODES - 1 - code) as f64 / (CODES - 2) as f64).exp_m1();
        let floor = |code| if code == 0 { 0.0 } else { discount.powf(time(code)) as f32 };
        Self { floors: std::array::from_fn(floor), vectors: Vec::new() }
    }

    /// Gives each value the highest code whose floor is not above it.
    pub(crate) fn rounder(&self) -> impl Fn(&AlphaVector) -> RoundedVector + Sync + use<> {
        let floors = self.floors;
        let search = move |value: f32| (floors.partition_point(|&floor| floor <= value) - 1) as u8;
        // Positive floats sort as their bits do, so the leading bits settle nearly every code.
        let firsts = (0..=(1_f32.to_bits() >> SPARE_BITS) + 1).map(|top| top << SPARE_BITS);
        let firsts: Vec<u8> = firsts.map(|bits| search(f32::from_bits(bits))).collect();
        move |vector| {
            let code = |&value: &f32| {
                let value = if value > 0.0 { value.min(1.0) } else { 0.0 };
                let top = (value.to_bits() >> SPARE_BITS) as usize;
                if firsts[top] == firsts[top + 1] { firsts[top] } else { search(value) }
            };
            let codes = vector.values[..vector.values.len() - BLOCK].iter().map(code).collect();
            RoundedVector { context: vector.context, action: vector.action, codes }
        }
    }

    /// The middle of each code's step. Zero stays zero.
    pub(crate) fn midpoints(&self) -> Values {
        let floors = &self.floors;
        std::array::from_fn(|code| (floors[code] * floors[(code + 1).min(CODES - 1)]).sqrt())
    }

    /// The vectors as lower bounds.
    pub fn lower_bounds(&self) -> impl ExactSizeIterator<Item = AlphaVector> {
        self.vectors.iter().map(|vector| vector.decoded(&self.floors))
    }
}

impl RoundedVector {
    pub fn decoded(&self, values: &Values) -> AlphaVector {
        let values = self.codes.iter().map(|&code| values[usize::from(code)]).chain([0.0; BLOCK]);
        AlphaVector {
            context: self.context,
            action: self.action,
            values: Arc::new(values.collect()),
        }
    }

    /// The dot product with `belief`.
    pub(super) fn value(&self, belief: &Belief, values: &Values) -> f32 {
        let (lattice, mass) = (belief.model().lattice, belief.mass());
        let ([plane_stride, stride], columns) =
            (lattice.strides(), lattice.arena[lattice.arena.axes() - 1]);
        let (window, mut sums) =
            (&self.codes[lattice.shape().index(belief.position())..], [0.0; 4]);
        for (plane, rows) in mass.cells().chunks_exact(mass.plane_stride()).enumerate() {
            for (row, masses) in rows.chunks_exact(mass.stride()).enumerate() {
                let (fours, rest) =
                    window[plane * plane_stride + row * stride..][..columns].as_chunks::<4>();
                for (codes, masses) in fours.iter().zip(masses.as_chunks::<4>().0) {
                    (0..4).for_each(|lane| {
                        sums[lane] += masses[lane] * values[usize::from(codes[lane])]
                    });
                }
                for (&code, mass) in rest.iter().zip(&masses[columns - rest.len()..]) {
                    sums[0] += mass * values[usize::from(code)];
                }
            }
        }
        sums.iter().sum()
    }
}

#[cfg(test)]
mod tests {
    use plumetrace_base::geometry::Move;
    use plumetrace_search::model::Model;
    use rand::RngExt;

    use super::*;

    #[test]
    fn floors_are_bounds_and_midpoints_are_close() {
        let mut random = plumetrace_base::random::stream(0, "rounding", 0);
        for (name, discount) in
            [("isotropic:n=1", 0.5), ("windy-medium", 0.98), ("isotropic:n=3", 0.999)]
        {
            let (model, rounded) = (Model::public(name).unwrap(), Rounded::new(discount));
            let values =
                model.lattice.tabulate(|_| discount.powf(random.random_range(0.0..30.0)) as f32);
            let exact = AlphaVector { context: 0, action: 0, values: Arc::new(values) };
            let vector = rounded.rounder()(&exact);
            let [floors, midpoints] =
                [rounded.floors, rounded.midpoints()].map(|table| vector.decoded(&table));
            let time = |value: f32| 1.0 + f64::from(value).log(discount);
            for (&floor, &value) in
                floors.values.iter().zip(exact.values.iter()).take(model.lattice.len())
            {
                assert!(floor <= value && time(floor) < 1.042 * time(value));
            }
            assert_eq!(rounded.rounder()(&floors).codes, vector.codes);
            let mut belief = Belief::first(&model, 1);
            belief.update(Move::PlusX, 0);
            let value = vector.value(&belief, &rounded.midpoints());
            assert!((value / belief.mean(&midpoints.values) - 1.0).abs() < 1e-4);
            assert!((time(value) / time(belief.mean(&exact.values)) - 1.0).abs() < 0.015);
        }
    }
}
