//! Means and paired differences, with errors that allow for episodes sharing a movie.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use plumetrace_base::{quantiles::student_975, random::stream};
use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::trial::{Trial, Trials};

/// Few and long, so that a block outlasts both an episode and the flow's memory.
const BLOCKS: usize = 20;
const RESAMPLES: usize = 1000;

/// An estimate with its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    pub mean: f64,
    pub stderr: f64,
    pub low: f64,
    pub high: f64,
}

/// A mean over the episodes that have a value.
#[derive(Clone, Copy, Default)]
struct Tally {
    sum: f64,
    count: f64,
}

impl Tally {
    fn of(value: Option<f64>) -> Self {
        value.map_or(Self::default(), |sum| Self { sum, count: 1.0 })
    }

    fn add(&mut self, other: Self) {
        self.sum += other.sum;
        self.count += other.count;
    }

    fn mean(self) -> f64 {
        self.sum / self.count
    }
}

/// One mean less another, both over the same episodes.
type Pair = [Tally; 2];

/// Taking this away leaves a plain mean.
const ZERO: Tally = Tally { sum: 0.0, count: 1.0 };

/// What a difference in time does with the episodes that fail.
#[derive(Clone, Copy)]
pub enum Failures {
    /// Each mean leaves out its own. That flatters a policy which fails on the longest searches.
    LeftOut,
    /// Both means leave out those of either.
    LeftOutOfBoth,
    /// They count as T_max.
    Counted,
}

impl Failures {
    fn times(self, pair: [&Trial; 2]) -> [Option<f64>; 2] {
        let counts = |trial: &Trial| match self {
            Self::LeftOut => trial.found,
            Self::LeftOutOfBoth => pair[0].found && pair[1].found,
            Self::Counted => true,
        };
        pair.map(|trial| counts(trial).then_some(trial.time as f64))
    }
}

impl Trials {
    /// Our mean time less the baseline's, over the episodes of the shorter search.
    pub fn paired_difference(&self, baseline: &Self, failures: Failures) -> Result<Difference> {
        let start = |t: &Trial| (t.episode, t.source, t.start_frame, t.start);
        let rows = self.rows.iter().zip(&baseline.rows);
        ensure!(
            rows.clone().all(|(a, b)| start(a) == start(b)),
            "the two searches did not have the same starts"
        );
        let pairs: Vec<Pair> = rows.map(|(a, b)| failures.times([a, b]).map(Tally::of)).collect();
        let frames = self.rows.iter().map(|trial| trial.start_frame);
        let blocks = match self.conditions.in_movie {
            true => blocks(frames.zip(pairs.iter().copied())),
            false => Vec::new(),
        };
        let mean = difference(total(pairs.iter().copied()));
        Ok(Difference::new(mean, independent_stderr(&pairs), &blocks))
    }

    /// The mean of `value` over the episodes that have one.
    pub fn estimate(&self, value: impl Fn(&Trial) -> Option<f64>) -> Difference {
        let mut mean = RunningMean::new(self.conditions.in_movie);
        self.rows.iter().for_each(|trial| mean.add(trial, value(trial)));
        mean.estimate()
    }
}

impl Difference {
    /// With the error that the same mean shows in independent batches. It is NaN without two.
    pub fn from_batches(mean: f64, batches: &[f64]) -> Self {
        let count = batches.len() as f64;
        let spread = if count > 1.0 { ndarray::aview1(batches).std(1.0) } else { f64::NAN };
        let stderr = spread / count.sqrt();
        let reach = stderr * student_975(count - 1.0);
        Self { mean, stderr, low: mean - reach, high: mean + reach }
    }

    /// The error is that of the blocks, if there are several.
    fn new(mean: f64, independent_stderr: f64, blocks: &[Pair]) -> Self {
        let (stderr, reach) = match blocks.len() {
            0 | 1 => (independent_stderr, student_975(f64::INFINITY)),
            count => (bootstrap_stderr(blocks), student_975(count as f64 - 1.0)),
        };
        Self { mean, stderr, low: mean - reach * stderr, high: mean + reach * stderr }
    }
}

/// A mean over the episodes that have a value, in memory that does not grow with their number.
pub(super) struct RunningMean {
    episodes: f64,
    all: Tally,
    /// About the mean, by Welford's rule.
    squares: f64,
    by_start_frame: Option<BTreeMap<usize, Tally>>,
}

impl RunningMean {
    pub fn new(in_movie: bool) -> Self {
        let by_start_frame = in_movie.then(BTreeMap::new);
        Self { episodes: 0.0, all: Tally::default(), squares: 0.0, by_start_frame }
    }

    pub fn add(&mut self, trial: &Trial, value: Option<f64>) {
        let before = self.all;
        self.episodes += 1.0;
        self.all.add(Tally::of(value));
        if let Some(value) = value.filter(|_| before.count > 0.0) {
            self.squares += (value - before.mean()) * (value - self.all.mean());
        }
        if let Some(frames) = &mut self.by_start_frame {
            frames.entry(trial.start_frame).or_default().add(Tally::of(value));
        }
    }

    pub fn estimate(&self) -> Difference {
        let spread = (self.squares.max(0.0) * self.episodes / (self.episodes - 1.0)).sqrt();
        let frames = self.by_start_frame.iter().flatten();
        let blocks = blocks(frames.map(|(&frame, &tally)| (frame, [tally, ZERO])));
        Difference::new(self.all.mean(), spread / self.all.count, &blocks)
    }
}

/// Totals over equal stretches of start time, with all sources together.
fn blocks(by_frame: impl Iterator<Item = (usize, Pair)> + Clone) -> Vec<Pair> {
    let frames = by_frame.clone().map(|(frame, _)| frame);
    let first = frames.clone().min().unwrap_or(0);
    let span = frames.max().unwrap_or(0) + 1 - first;
    let mut blocks = [None; BLOCKS];
    for (frame, pair) in by_frame {
        let block = &mut blocks[(frame - first) * BLOCKS / span];
        *block = Some(total([block.unwrap_or_default(), pair]));
    }
    blocks.into_iter().flatten().collect()
}

fn total(pairs: impl IntoIterator<Item = Pair>) -> Pair {
    let mut total = Pair::default();
    for pair in pairs {
        total[0].add(pair[0]);
        total[1].add(pair[1]);
    }
    total
}

fn difference([ours, theirs]: Pair) -> f64 {
    ours.mean() - theirs.mean()
}

/// The delta method for a difference of two ratios.
fn independent_stderr(pairs: &[Pair]) -> f64 {
    let totals = total(pairs.iter().copied());
    let influence = |one: Tally, all: Tally| (one.sum - one.count * all.mean()) / all.count;
    let squares =
        pairs.iter().map(|&[a, b]| (influence(a, totals[0]) - influence(b, totals[1])).powi(2));
    let count = pairs.len() as f64;
    (squares.sum::<f64>() * count / (count - 1.0)).sqrt()
}

fn bootstrap_stderr(blocks: &[Pair]) -> f64 {
    let mut random = stream(0, "block bootstrap", 0);
    // Drawing one block fewer removes the bootstrap's downward bias in the variance.
    let mut resample =
        || total((1..blocks.len()).map(|_| blocks[random.random_range(0..blocks.len())]));
    let means = (0..RESAMPLES).map(|_| difference(resample()));
    let means: ndarray::Array1<f64> = means.filter(|mean| mean.is_finite()).collect();
    if means.len() > 1 { means.std(1.0) } else { f64::NAN }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::episodes::Conditions;

    fn trials(in_movie: bool, times: impl Iterator<Item = usize>) -> Trials {
        let row = |(episode, time)| Trial {
            episode,
            start_frame: episode,
            time,
            found: time < 200,
            ..Trial::default()
        };
        let conditions = Conditions { in_movie, ..Conditions::in_model(200, 0.5, 2) };
        Trials { rows: times.enumerate().map(row).collect(), conditions }
    }

    #[test]
    fn a_small_set_matches_arithmetic() {
        let summary = trials(false, [1, 2, 60, 200].into_iter()).summary();
        assert_eq!((summary.mean_time, summary.median_time, summary.p99_time), (21.0, 2.0, 200.0));
        assert_eq!((summary.share_50_or_more, summary.failure_rate), (0.5, 0.25));
        assert!((summary.mean_discounted_reward - 1.5 / 4.0).abs() < 1e-12);
        assert_eq!(summary.mean_time_capped, 65.75);
        assert!((summary.mean_time_capped_stderr - (26_312.75f64 / 12.0).sqrt()).abs() < 1e-9);
    }

    #[test]
    fn a_share_beyond_the_time_limit_is_unknown_unless_nothing_failed() {
        let shares = |times: [usize; 2]| {
            let mut trials = trials(false, times.into_iter());
            trials.conditions.max_time = 60;
            trials.rows.iter_mut().for_each(|trial| trial.found = trial.time < 60);
            let summary = trials.summary();
            [summary.share_50_or_more, summary.share_100_or_more]
        };
        assert!(shares([9, 60])[0] == 0.5 && shares([9, 60])[1].is_nan());
        assert_eq!(shares([9, 55]), [0.5, 0.0]);
    }

    #[test]
    fn in_a_movie_the_error_is_that_of_the_blocks() {
        // Twenty blocks of a hundred equal times carry twenty values' worth of information.
        let times = || (0..2000).map(|episode| 1 + episode / 100);
        let of_twenty = (35.0f64 / 20.0).sqrt();
        assert!((trials(true, times()).summary().mean_time_stderr / of_twenty - 1.0).abs() < 0.07);
        assert!(trials(false, times()).summary().mean_time_stderr < of_twenty / 10.0);
    }

    #[test]
    fn pairing_cancels_what_the_episodes_share() {
        for in_movie in [false, true] {
            let slower = trials(in_movie, 4..104)
                .paired_difference(&trials(in_movie, 1..101), Failures::LeftOut)
                .unwrap();
            assert!((slower.mean - 3.0).abs() < 1e-9 && slower.stderr < 1e-9);
        }
    }

    #[test]
    fn failing_on_a_long_search_gains_only_if_each_mean_leaves_out_its_own() {
        let [failing, steady] = [[12, 200], [10, 30]].map(|times| trials(false, times.into_iter()));
        let gap = |failures| failing.paired_difference(&steady, failures).unwrap().mean;
        let ways = [Failures::LeftOut, Failures::LeftOutOfBoth, Failures::Counted];
        assert_eq!(ways.map(gap), [-8.0, 2.0, 86.0]);
    }
}
