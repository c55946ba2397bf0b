//! How a search problem's solve shares out its time, or the work that its iterations stand for.

use plumetrace_search::model::Model;

use crate::{
    racing::{Effort, decision_work},
    solvers::{Run, guided_episodes},
};

/// An episode that the vectors train on, with its waypoints, costs as much as this many of infotaxis.
const EPISODES_PER_TRAINING_EPISODE: f64 = 100.0;
/// However few the iterations, the other steps share as much work as this many episodes,
/// within these limits.
const LEAST_EPISODES: f64 = 5000.0;
const LEAST_WORK: [f64; 2] = [3e8, 2e10];
const DECISIONS_PER_BACKUP: f64 = 25.0;

pub(super) struct Schedule<'r> {
    run: &'r Run<'r>,
    /// Of the whole solve. It is infinite where the clock decides.
    work: f64,
    least: f64,
}

impl<'r> Schedule<'r> {
    pub fn new(run: &'r Run, model: &Model, mean_time: f64) -> Self {
        let episode = mean_time * decision_work(model);
        let least = (LEAST_EPISODES * episode).clamp(LEAST_WORK[0], LEAST_WORK[1]);
        let of_iterations = |iterations: usize| {
            let training = (0..iterations.min(100_000)).map(guided_episodes).sum::<usize>() as f64;
            least + EPISODES_PER_TRAINING_EPISODE * training * episode
        };
        Self { run, least, work: run.params.iterations.map_or(f64::INFINITY, of_iterations) }
    }

    /// Where something else stopped the solver, the other steps are in proportion to what it did.
    /// A goal for the bounds is not kept waiting for more.
    pub fn limit_to_backups(&mut self, backups: usize, model: &Model, has_goal: bool) {
        let done = DECISIONS_PER_BACKUP * backups as f64 * decision_work(model);
        self.work = self.work.min(done + if has_goal { 0.0 } else { self.least });
    }

    /// That share of the whole, from now on, but ending by the share `end` of the time.
    pub fn share(&self, share: f64, end: f64) -> Effort {
        let seconds = self.run.params.seconds;
        Effort::new(share * self.work, (share * seconds).min(end * seconds - self.run.elapsed()))
    }

    /// The same, with any time that earlier steps left over.
    pub fn rest(&self, share: f64, end: f64) -> Effort {
        Effort { work: share * self.work, ..self.share(1.0, end) }
    }
}
