//! How much a step of a solve may spend.

use std::time::{Duration, Instant};

use plumetrace_search::model::Model;

/// Beside its cells, a decision costs as much as this many more.
const CELLS_OF_OVERHEAD: usize = 600;

/// Work is counted, so that it repeats on any machine. Its unit is what infotaxis spends on one
/// cell in one decision: about a nanosecond.
#[derive(Clone, Copy)]
pub struct Effort {
    pub work: f64,
    pub began: Instant,
    pub seconds: f64,
}

pub(crate) fn decision_work(model: &Model) -> f64 {
    (model.arena().size() + CELLS_OF_OVERHEAD) as f64
}

impl Effort {
    /// From now on. Either may be infinite.
    pub fn new(work: f64, seconds: f64) -> Self {
        Self { work, began: Instant::now(), seconds: seconds.max(0.0) }
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.began.checked_add(Duration::try_from_secs_f64(self.seconds).ok()?)
    }

    pub fn seconds_left(&self) -> f64 {
        (self.seconds - self.began.elapsed().as_secs_f64()).max(0.0)
    }

    /// The work that it allows, or that the threads can do in the time that is left.
    pub fn work_left(&self) -> f64 {
        self.work.min(self.seconds_left() * 1e9 * rayon::current_num_threads() as f64)
    }

    /// The share that is spent by the clock.
    pub fn share_of_time(&self) -> f64 {
        if self.seconds > 0.0 { self.began.elapsed().as_secs_f64() / self.seconds } else { 1.0 }
    }

    /// The share that is spent after this much work, by whichever runs out first.
    pub fn share_spent(&self, work: f64) -> f64 {
        (work / self.work).max(self.share_of_time())
    }

    /// That share of its work, and of the time that is left, from now on.
    pub fn part(&self, share: f64) -> Self {
        Self::new(share * self.work, share * self.seconds_left())
    }

    pub fn at_most(self, work: f64) -> Self {
        Self { work: self.work.min(work), ..self }
    }
}
