//! The inner loop of gridding: from positions in the dumps' axes to cells of the window.

use plumetrace_base::simd::vectorized;

use super::{
    placement::{Placement, Point},
    window::Window,
};

/// The particles whose offsets fit in the first-level cache together.
const STRIP: usize = 512;
const WORD: usize = u64::BITS as usize;

pub(super) struct Binner {
    pub window: Window,
    /// Along the wind, across it, and across the slab.
    axes: [AxisMap; 3],
    /// The offsets along the third axis that are worth placing.
    depths: [f64; 2],
}

#[derive(Clone, Copy)]
struct AxisMap {
    of_dumps: usize,
    sign: f64,
    fold: Option<Fold>,
}

/// Brings an offset into `low..low + period`.
#[derive(Clone, Copy)]
struct Fold {
    low: f64,
    period: f64,
}

pub(super) struct Scratch {
    offsets: [[f64; STRIP]; 3],
    places: [f64; STRIP],
}

impl Default for Scratch {
    fn default() -> Self {
        Self { offsets: [[0.0; STRIP]; 3], places: [0.0; STRIP] }
    }
}

impl Fold {
    /// The period that covers most of the window, and is otherwise centred on the source.
    fn around([low, high]: [f64; 2], period: f64) -> Self {
        let (a, b) = (low, high - period);
        Self { low: (-0.5 * period).clamp(a.min(b), a.max(b)), period }
    }
}

impl Binner {
    pub fn new(placement: &Placement) -> Self {
        let window = placement.window;
        let periods = placement.fold.as_ref().map_or([0.0; 3], Point::padded);
        let axes = std::array::from_fn(|axis| {
            let of_dumps = placement.axes[axis];
            let period = periods[of_dumps];
            AxisMap {
                of_dumps,
                sign: if axis == 0 { placement.wind.sign() } else { 1.0 },
                fold: (period > 0.0).then(|| Fold::around(window.bounds()[axis], period)),
            }
        });
        // In a box, the cell decides at the edges, so the first test must be a little wider.
        let [low, high] = window.bounds()[2];
        let margin = if window.shape.axes() == 3 { window.cell / 64.0 } else { 0.0 };
        Self { window, axes, depths: [low - margin, high + margin] }
    }

    /// The place in the frame of one particle, if it is in the window.
    pub fn place(&self, position: [Option<f64>; 3], source: [f64; 3]) -> Option<usize> {
        self.window.index_of(self.axes.map(|map| {
            let mut offset = position[map.of_dumps];
            map.make_offsets(offset.as_mut_slice(), source);
            offset.unwrap_or(0.0)
        }))
    }

    /// Whether folding leaves some cells without particles.
    pub fn exceeds_period(&self) -> bool {
        let spare = |(map, [low, high]): (&AxisMap, [f64; 2])| {
            map.fold.map(|fold| high - low - fold.period)
        };
        self.axes
            .iter()
            .zip(self.window.bounds())
            .take(self.window.shape.axes())
            .filter_map(spare)
            .any(|spare| spare > 1e-3 * self.window.cell)
    }

    /// Calls `count` with the place in the frame of each particle that is in the window.
    /// Returns how many positions are not finite.
    pub fn bin(
        &self,
        position: [&[f64]; 3],
        source: [f64; 3],
        scratch: &mut Scratch,
        mut count: impl FnMut(usize),
    ) -> usize {
        let mut not_finite = 0;
        for start in (0..position[0].len()).step_by(STRIP) {
            let length = STRIP.min(position[0].len() - start);
            let position = position.map(|values| values.get(start..start + length));
            let (kept, skipped) = vectorized(
                #[inline(always)]
                || self.place_strip(position, source, length, scratch),
            );
            not_finite += skipped;
            let places = &mut scratch.places[..kept];
            let mut inside = 0;
            for row in 0..kept {
                // No branch, since it could not be predicted.
                let place = places[row];
                places[inside] = place;
                inside += usize::from(place >= 0.0);
            }
            places[..inside].iter().for_each(|&place| count(place as u32 as usize));
        }
        not_finite
    }

    /// Places the particles that are in the slab, which is seldom more than a few of them.
    /// Returns their number, and how many positions are not finite.
    #[inline(always)]
    fn place_strip(
        &self,
        position: [Option<&[f64]>; 3],
        source: [f64; 3],
        length: usize,
        Scratch { offsets: [x, y, z], places }: &mut Scratch,
    ) -> (usize, usize) {
        let [along, across, depth] = self.axes;
        let column = |map: AxisMap| position[map.of_dumps].unwrap_or(&[0.0; STRIP]);
        let (all_x, all_y) = (&column(along)[..length], &column(across)[..length]);
        if let Some(values) = position[depth.of_dumps] {
            z[..length].copy_from_slice(values);
            depth.make_offsets(&mut z[..length], source);
        }
        let mut not_finite = 0;
        for ((x, y), z) in all_x.iter().zip(all_y).zip(&*z) {
            not_finite += usize::from(!(x.is_finite() & y.is_finite() & z.is_finite()));
        }
        let (mut kept, [low, high], axes) = (0, self.depths, self.window.shape.axes());
        for start in (0..length).step_by(WORD) {
            let mut in_slab = 0_u64;
            for (bit, &z) in z[start..length.min(start + WORD)].iter().enumerate() {
                in_slab |= u64::from((low <= z) & (z < high)) << bit;
            }
            while in_slab != 0 {
                let row = start + in_slab.trailing_zeros() as usize;
                (x[kept], y[kept], z[kept]) = (all_x[row], all_y[row], z[row]);
                kept += 1;
                in_slab &= in_slab - 1;
            }
        }
        along.make_offsets(&mut x[..kept], source);
        if position[across.of_dumps].is_some() {
            across.make_offsets(&mut y[..kept], source);
        }
        let (window, rows) = (self.window, places[..kept].iter_mut().zip(&*x).zip(&*y));
        match axes {
            1 => {
                for ((place, &x), &y) in rows {
                    *place = if window.in_slab(y) { window.place_of([x]) } else { -1.0 };
                }
            }
            2 => {
                for ((place, &x), &y) in rows {
                    *place = window.place_of([x, y]);
                }
            }
            _ => {
                for (((place, &x), &y), &z) in rows.zip(&*z) {
                    *place = window.place_of([x, y, z]);
                }
            }
        }
        (kept, not_finite)
    }
}

impl AxisMap {
    /// Turns coordinates into offsets from the source.
    #[inline(always)]
    fn make_offsets(self, values: &mut [f64], source: [f64; 3]) {
        for value in &mut *values {
            *value = self.sign * (*value - source[self.of_dumps]);
        }
        if let Some(Fold { low, period }) = self.fold {
            for offset in values {
                *offset -= period * ((*offset - low) / period).floor();
            }
        }
    }
}
