//! One search against another, episode by episode.

use plumetrace_search::episodes::{Conditions, Failures, Trial, Trials};

use super::run::{Estimate, Run, time};

/// The episodes that a capped mean is over, and the time limit that it would have had.
#[derive(Clone, Copy)]
pub struct Part {
    /// It takes the first so many.
    pub episodes: usize,
    /// The least and the greatest Manhattan distance of a start.
    pub distances: [usize; 2],
    pub cap: usize,
}

impl Part {
    pub const ALL: Self =
        Self { episodes: usize::MAX, distances: [0, usize::MAX], cap: usize::MAX };

    fn time(self, trial: &Trial) -> Option<f64> {
        let [least, most] = self.distances;
        (least..=most).contains(&trial.start.manhattan()).then(|| trial.time.min(self.cap) as f64)
    }

    pub fn rows(self, trials: &Trials) -> impl Iterator<Item = &Trial> {
        trials.rows.iter().take(self.episodes).filter(move |trial| self.time(trial).is_some())
    }

    /// NaN if it has no episode.
    pub fn mean(self, trials: &Trials, value: impl Fn(&Trial) -> Option<f64>) -> f64 {
        let values = self.rows(trials).filter_map(value);
        let (sum, count) = values.fold((0.0, 0.0), |(sum, count), x| (sum + x, count + 1.0));
        sum / count
    }

    pub fn mean_time(self, trials: &Trials) -> f64 {
        self.mean(trials, |trial| self.time(trial))
    }

    /// Less the episodes that one of the searches lacks.
    pub fn shared_by(self, runs: &[&Run]) -> Self {
        let episodes = runs.iter().map(|run| run.summary.episodes).fold(self.episodes, usize::min);
        Self { episodes, ..self }
    }

    pub fn has_same_times(self, ours: &Trials, theirs: &Trials) -> bool {
        self.rows(ours).zip(self.rows(theirs)).all(|(a, b)| a.time == b.time)
    }

    fn of(self, trials: &Trials) -> Trials {
        let max_time = self.cap.min(trials.conditions.max_time);
        let capped = |&trial: &Trial| match max_time < trials.conditions.max_time {
            true => trial.capped_at(max_time),
            false => trial,
        };
        let rows = self.rows(trials).map(capped).collect();
        Trials { rows, conditions: Conditions { max_time, ..trials.conditions } }
    }
}

impl Run<'_> {
    pub fn capped_in(&self, part: Part) -> Estimate {
        let extra =
            self.trials.solver_variance(self.solves(), part.episodes, |trial| part.time(trial));
        part.of(&self.trials).estimate(|trial| Some(time(trial))).with_solver_variance(extra)
    }

    /// Our time less that of `other`. It needs another search with our starts, guard and time limit.
    pub fn time_minus(&self, other: &Run, failures: Failures) -> Option<Estimate> {
        self.difference(other, Part::ALL, failures)
    }

    /// The same for the capped means of a part.
    pub fn time_minus_in(&self, other: &Run, part: Part) -> Option<Estimate> {
        self.difference(other, part, Failures::Counted)
    }

    /// The percentage of the capped mean of `rival` that we save.
    pub fn margin_over(&self, rival: &Run, part: Part) -> Option<Estimate> {
        let whole = part.shared_by(&[self, rival]).mean_time(&rival.trials);
        Some(scaled(rival.time_minus_in(self, part)?, 100.0 / whole))
    }

    /// Whether the two differ only in name, as where `tuned` chose a heuristic that also ran.
    pub fn has_times_of(&self, other: &Run, part: Part) -> bool {
        part.has_same_times(&self.trials, &other.trials)
    }

    pub fn difference(&self, other: &Run, part: Part, failures: Failures) -> Option<Estimate> {
        if self.is(other) || !self.is_comparable_to(other) {
            return None;
        }
        let part = part.shared_by(&[self, other]);
        let difference =
            part.of(&self.trials).paired_difference(&part.of(&other.trials), failures).ok()?;
        let counts = |trial: &Trial| trial.found || matches!(failures, Failures::Counted);
        let value = |trial: &Trial| part.time(trial).filter(|_| counts(trial));
        let (ours, theirs) = (&self.trials.rows, &other.trials.rows);
        // Two searches may use the very same solves, whose scatter then cancels.
        if (ours.len(), self.solves()) == (theirs.len(), other.solves()) {
            let gap = |trial: &Trial| {
                Some(value(trial)? - value(theirs.get(trial.episode - ours[0].episode)?)?)
            };
            let extra = self.trials.solver_variance(self.solves(), part.episodes, gap);
            return Some(difference.with_solver_variance(extra));
        }
        let extra = |run: &Run| run.trials.solver_variance(run.solves(), part.episodes, value);
        Some(difference.with_solver_variance(extra(self)).with_solver_variance(extra(other)))
    }
}

/// For a positive factor.
pub fn scaled(Estimate { mean, stderr, low, high }: Estimate, factor: f64) -> Estimate {
    let [mean, stderr, low, high] = [mean, stderr, low, high].map(|x| x * factor);
    Estimate { mean, stderr, low, high }
}
