//! The regular times at which a tracker wrote its trajectories.
//!
//! Parcels also writes a record when a particle is released or deleted. Each of those would make a
//! frame of one particle.

use super::{
    listing::time_scale,
    scheme::{Locator, Scheme, Timing},
};
use crate::arrays::{Archive, Block, Region, pattern::Match};

const MOST_TRACKS: usize = 256;
const MOST_RECORDS: usize = 4096;
/// The share of a step by which rounding may move a time.
const ROUNDING: f64 = 0.01;

#[derive(Clone, Copy, Debug)]
pub struct OutputTimes {
    one: f64,
    step: f64,
}

impl OutputTimes {
    /// From the first tracks, if only their first and last records leave a regular series.
    pub(super) fn find(file: &Archive, scheme: &Scheme, place: &Match) -> Option<Self> {
        let Timing::OfRows(Locator::Dataset(pattern, axes)) = &scheme.timing else { return None };
        let (path, time) = (place.fill(pattern), axes.time.filter(|_| file.hdf5().is_some())?);
        let ((array, _), [scale, offset]) = (file.array(&path).ok()?, time_scale(file, &path));
        let tracks = array.shape[axes.particle].min(MOST_TRACKS);
        let records =
            Region::whole(&array.shape).with(time, 0..array.shape[time].min(MOST_RECORDS));
        let (field, mut block) = (array.record.number().ok()?, Block::default());
        array.load(records.with(axes.particle, 0..tracks), &mut block).ok()?;
        let (mut inner, mut intervals) = (Vec::new(), Vec::new());
        for track in 0..tracks {
            let mut times: Vec<f64> = Vec::new();
            block.decode(field, records.at(axes.particle, track), &mut times);
            times.retain(|time| time.is_finite());
            inner.extend(times.array_windows().map(|[_, time, _]| time * scale + offset));
            intervals.extend(times.array_windows().map(|[a, b]| (b - a).abs() * scale));
        }
        // An extra record only shortens an interval.
        intervals.sort_by(f64::total_cmp);
        let rough = *intervals.get(intervals.len() * 3 / 4).filter(|&&step| step > 0.0)?;
        inner.sort_by(f64::total_cmp);
        let [one, .., last] = inner[..] else { return None };
        let steps = ((last - one) / rough).round();
        let found = Self { one, step: if steps > 0.0 { (last - one) / steps } else { rough } };
        inner.iter().all(|&time| found.has(time)).then_some(found)
    }

    pub fn has(self, time: f64) -> bool {
        let steps = (time - self.one) / self.step;
        // A rounded step errs more with distance, and a far time cannot be judged.
        (steps - steps.round()).abs() <= ROUNDING * (1.0 + steps.abs() / MOST_RECORDS as f64)
    }
}
