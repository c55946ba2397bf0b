//! Counting the particles of a batch of frames, on any number of threads.

use std::sync::Mutex;

use super::{
    binning::{Binner, Scratch},
    particles::{ParticleHandler, ParticleSink, Particles},
};

/// A thread gathers this many particles before it takes the lock on the counts.
const PENDING_PARTICLES: usize = 1 << 14;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tally {
    pub read: usize,
    pub counted: usize,
    pub not_finite: usize,
}

/// The cells `[frame, source, x, y, z]` of one pass. One of the two lists is empty.
#[derive(Default)]
pub(super) struct Batch {
    pub counts: Vec<u32>,
    pub weights: Vec<f64>,
    /// Of all passes so far.
    pub tally: Tally,
}

pub(super) struct Counter<'a> {
    pub binner: &'a Binner,
    /// The position of each source.
    pub origins: &'a [[f64; 3]],
    pub batch: Mutex<Batch>,
}

struct Worker<'a> {
    counter: &'a Counter<'a>,
    scratch: Box<Scratch>,
    /// Indices into the batch.
    pending: Vec<usize>,
    weights: Vec<f64>,
    tally: Tally,
}

impl ParticleSink for Counter<'_> {
    fn handler(&self) -> ParticleHandler<'_> {
        let (scratch, pending, weights, tally) = Default::default();
        let mut worker = Worker { counter: self, scratch, pending, weights, tally };
        Box::new(move |particles| worker.count(particles))
    }
}

impl Worker<'_> {
    fn count(&mut self, particles: Particles) {
        let Self { counter: Counter { binner, origins, .. }, scratch, pending, weights, tally } =
            self;
        let first = (particles.frame * origins.len() + particles.source) * binner.window.cells();
        let origin = origins[particles.source];
        tally.read += particles.position[0].len();
        if particles.weight.is_empty() {
            tally.not_finite += binner
                .bin(particles.position, origin, scratch, |place| pending.push(first + place));
        }
        for (row, &weight) in particles.weight.iter().enumerate() {
            let point = particles.position.map(|values| values.get(row).copied());
            if !(weight.is_finite() && point.into_iter().flatten().all(f64::is_finite)) {
                tally.not_finite += 1;
            } else if let Some(place) = binner.place(point, origin) {
                pending.push(first + place);
                weights.push(weight);
            }
        }
        if pending.len() >= PENDING_PARTICLES {
            self.flush();
        }
    }

    fn flush(&mut self) {
        let Batch { counts, weights, tally } =
            &mut *self.counter.batch.lock().expect("no holder panics");
        let own = std::mem::take(&mut self.tally);
        tally.read += own.read;
        tally.not_finite += own.not_finite;
        tally.counted += self.pending.len();
        let places = self.pending.drain(..);
        if self.weights.is_empty() {
            places.for_each(|place| counts[place] = counts[place].saturating_add(1));
        } else {
            places.zip(self.weights.drain(..)).for_each(|(place, weight)| weights[place] += weight);
        }
    }
}

impl Drop for Worker<'_> {
    fn drop(&mut self) {
        self.flush();
    }
}
