//! Following particles across the faces of a periodic box.

use anyhow::{Result, ensure};
use plumetrace_base::settings::names::{ID_COLUMN, UNWRAP};
use rustc_hash::FxHashMap;

use super::particles::Particles;

/// Takes each particle to start where it is first seen, and to move under half a box per frame.
pub struct Unwrapper {
    /// Zero along an axis that is not periodic.
    period: [f64; 3],
    /// For each source, by id.
    tracks: Vec<FxHashMap<i64, Track>>,
    position: [Vec<f64>; 3],
}

struct Track {
    /// The frame after the last in which the particle was seen.
    next_frame: u32,
    /// Single precision is ample for choosing the nearest image.
    last: [f32; 3],
}

impl Unwrapper {
    pub fn new(period: [f64; 3], sources: usize) -> Self {
        let tracks = (0..sources).map(|_| FxHashMap::default()).collect();
        Self { period, tracks, position: Default::default() }
    }

    pub fn unwrap<'a>(&'a mut self, particles: Particles<'a>) -> Result<Particles<'a>> {
        ensure!(
            particles.id.len() == particles.position[0].len(),
            "{UNWRAP} needs ids: give {ID_COLUMN} NAME, or for HDF5 `{ID_COLUMN} row` if particles keep their rows"
        );
        for (unwrapped, wrapped) in self.position.iter_mut().zip(particles.position) {
            wrapped.clone_into(unwrapped);
        }
        // Rows that only pad an array may share an id.
        let rows = particles.id.iter().enumerate();
        for (row, &id) in rows.filter(|&(row, _)| !particles.position[0][row].is_nan()) {
            let track = self.tracks[particles.source]
                .entry(id)
                .or_insert(Track { next_frame: 0, last: [f32::NAN; 3] });
            ensure!(
                particles.frame as u32 >= track.next_frame,
                "id {id} comes twice in a frame, or its rows are not in order of time, so it cannot be unwrapped"
            );
            track.next_frame = particles.frame as u32 + 1;
            for ((values, last), period) in
                self.position.iter_mut().zip(&mut track.last).zip(self.period)
            {
                let Some(value) =
                    values.get_mut(row).filter(|value| value.is_finite() && period > 0.0)
                else {
                    continue;
                };
                if !last.is_nan() {
                    *value += period * ((f64::from(*last) - *value) / period).round();
                }
                *last = *value as f32;
            }
        }
        Ok(Particles { position: self.position.each_ref().map(Vec::as_slice), ..particles })
    }
}
