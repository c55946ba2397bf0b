//! The distributions at one cell: of its concentration, and of its whiffs and blanks.

use std::collections::BTreeMap;

use crate::movie::is_hit;

/// A bin of concentration keeps a float's sign, its exponent and three more bits: eight bins for
/// each doubling, with no need to know the range beforehand.
const DROPPED_BITS: u32 = 20;

#[derive(Clone, Default)]
pub(super) struct Probe {
    pub concentrations: BTreeMap<u32, u64>,
    /// Blanks, then whiffs. For each length, the runs that ended there and those that were cut off.
    pub runs: [BTreeMap<usize, [u64; 2]>; 2],
    present: Option<Run>,
}

#[derive(Clone, Copy)]
struct Run {
    is_whiff: bool,
    length: usize,
    /// One whose start was not seen is left out: the longer a run, the likelier it is to be cut so.
    has_start: bool,
}

/// Bins are in the order of their numbers.
fn bin(value: f32) -> u32 {
    let bits = (value + 0.0).to_bits();
    (if value < 0.0 { !bits } else { bits | 1 << 31 }) >> DROPPED_BITS
}

pub(super) fn lower_edge(bin: u32) -> f64 {
    let bits = bin << DROPPED_BITS;
    f32::from_bits(if bits >> 31 == 0 { !bits } else { bits & !(1 << 31) }).into()
}

impl Probe {
    pub fn add(&mut self, value: f32, threshold: f64) {
        let is_whiff = value.is_finite().then(|| is_hit(value, threshold));
        if is_whiff.is_some() {
            *self.concentrations.entry(bin(value)).or_default() += 1;
        }
        match &mut self.present {
            Some(run) if Some(run.is_whiff) == is_whiff => run.length += 1,
            present => {
                if let Some(run) = present.filter(|run| run.has_start) {
                    let ends = self.runs[usize::from(run.is_whiff)].entry(run.length).or_default();
                    ends[usize::from(is_whiff.is_none())] += 1;
                }
                let has_start = present.is_some();
                *present = is_whiff.map(|is_whiff| Run { is_whiff, length: 1, has_start });
            }
        }
    }

    pub fn absorb(&mut self, other: &Self) {
        for (&bin, count) in &other.concentrations {
            *self.concentrations.entry(bin).or_default() += count;
        }
        for (own, other) in self.runs.iter_mut().zip(&other.runs) {
            for (&length, [ended, cut]) in other {
                let own = own.entry(length).or_default();
                *own = [own[0] + ended, own[1] + cut];
            }
        }
    }

    /// The share of the values in this bin or above.
    pub fn exceedance(&self, bin: u32) -> f64 {
        let from =
            |bin| self.concentrations.range(bin..).map(|(_, count)| count).sum::<u64>() as f64;
        from(bin) / from(0)
    }

    /// The Kaplan–Meier estimate of the chance that a run lasts at least `duration` frames.
    pub fn survival(&self, is_whiff: bool, duration: usize) -> f64 {
        let runs = &self.runs[usize::from(is_whiff)];
        let (mut left, mut chance) = (runs.values().flatten().sum::<u64>(), 1.0);
        for (_, &[ended, cut]) in runs.range(..duration) {
            // A run that is cut off at this length was not seen to end or to go on.
            left -= cut;
            chance *= 1.0 - ended as f64 / left.max(1) as f64;
            left -= ended;
        }
        if left == 0 && chance > 0.0 { f64::NAN } else { chance }
    }
}
