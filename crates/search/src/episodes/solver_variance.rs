//! The error that a solver's seed adds, where each of several solves ran a share of the episodes.

use ndarray::Array1;
use plumetrace_base::{quantiles::student_975, shard::Shard};

use super::{Conditions, Difference, Trial, Trials, statistics::RunningMean};

/// A variance to add to that of a mean, and its degrees of freedom.
#[derive(Clone, Copy, Debug)]
pub struct SolverVariance {
    variance: f64,
    freedom: f64,
}

impl Trials {
    /// For the mean of `value` over the first `episodes`, which may leave out some of the solves.
    /// It is how much more the solves' means scatter than their episodes explain.
    pub fn solver_variance(
        &self,
        solves: usize,
        episodes: usize,
        value: impl Fn(&Trial) -> Option<f64>,
    ) -> Option<SolverVariance> {
        if solves < 2 {
            return None;
        }
        let shares =
            (1..=solves).map(|index| Shard { index, count: solves }.range(self.rows.len()));
        let used = shares.clone().filter(|share| share.start < episodes).count();
        let estimates = shares.map(|share| {
            // Given the movie, one solve's episodes are drawn independently of another's.
            let mut mean = RunningMean::new(Conditions { in_movie: false, ..self.conditions });
            self.rows[share].iter().for_each(|trial| mean.add(trial, &value));
            mean.estimate()
        });
        let estimates: Array1<Difference> = estimates.collect();
        let explained = estimates.map(|one| one.stderr.powi(2)).sum() / solves as f64;
        let excess = estimates.map(|one| one.mean).var(1.0) - explained;
        (excess > 0.0).then(|| SolverVariance {
            variance: excess / used as f64,
            freedom: solves as f64 - 1.0,
        })
    }
}

impl Difference {
    /// The two quantiles of Student's t are weighted by their variances, after Cochran and Cox.
    pub fn with_solver_variance(self, extra: Option<SolverVariance>) -> Self {
        let Some(SolverVariance { variance, freedom }) = extra else { return self };
        let stderr = (self.stderr.powi(2) + variance).sqrt();
        let weighted = (self.high - self.mean) * self.stderr + student_975(freedom) * variance;
        let reach = weighted / stderr;
        Self { mean: self.mean, stderr, low: self.mean - reach, high: self.mean + reach }
    }
}

#[cfg(test)]
mod tests {
    use plumetrace_base::random::stream;
    use rand::RngExt;

    use super::*;

    /// The share of studies whose interval holds the mean over all solves, without and with the
    /// solver's variance.
    fn coverage(solver_range: usize) -> [f64; 2] {
        const STUDIES: usize = 600;
        let (mut random, mut covered) = (stream(0, "solves", 0), [0.0; 2]);
        let truth = 20.0 + solver_range as f64 / 2.0;
        for _ in 0..STUDIES {
            let delays = [(); 4].map(|()| random.random_range(0..=solver_range));
            let row = |episode: usize| {
                let time = delays[episode / 100] + random.random_range(0..=40);
                Trial { episode, time, found: true, ..Trial::default() }
            };
            let conditions = Conditions::in_model(99, 0.98, 2);
            let trials = Trials { rows: (0..400).map(row).collect(), conditions };
            let time = |trial: &Trial| Some(trial.time as f64);
            let plain = trials.estimate(time);
            let both = [plain, plain.with_solver_variance(trials.solver_variance(4, 400, time))];
            for (covered, Difference { low, high, .. }) in covered.iter_mut().zip(both) {
                *covered += f64::from((low..high).contains(&truth)) / STUDIES as f64;
            }
        }
        covered
    }

    #[test]
    fn intervals_cover_the_mean_over_solves_whether_or_not_solves_differ() {
        let [plain, widened] = coverage(12);
        assert!(plain < 0.6 && (0.89..0.98).contains(&widened), "{plain} {widened}");
        let [plain, widened] = coverage(0);
        assert!(plain > 0.92 && (0.94..0.99).contains(&widened), "{plain} {widened}");
    }
}
