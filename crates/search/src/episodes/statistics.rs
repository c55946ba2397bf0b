//! Means and paired differences, with errors that allow for episodes sharing a movie and tables.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use plumetrace_base::quantiles::student_975;
use plumetrace_plume::likelihood::{MIN_BLOCKS, RESAMPLES};
use serde::{Deserialize, Serialize};

use super::{
    resamples::ResampleSums,
    trial::{Conditions, SearchedMovie, Trial, Trials},
};

/// An estimate with its 95% interval, which is NaN where the data are too few for one.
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
    /// In the episodes that both have.
    pub fn has_starts_of(&self, other: &Self) -> bool {
        let start = |t: &Trial| (t.episode, t.source, t.start_frame, t.start);
        self.rows.iter().zip(&other.rows).all(|(a, b)| start(a) == start(b))
    }

    /// Our mean time less the baseline's, over the episodes of the shorter search.
    pub fn paired_difference(&self, baseline: &Self, failures: Failures) -> Result<Difference> {
        ensure!(self.has_starts_of(baseline), "the two searches did not have the same starts");
        let rows = self.rows.iter().zip(&baseline.rows);
        let (mut pairs, mut in_movie) = (Vec::new(), InMovie::default());
        for (ours, theirs) in rows {
            let pair = failures.times([ours, theirs]).map(Tally::of);
            pairs.push(pair);
            if self.conditions.in_movie {
                in_movie.add(ours, pair, [ours.time, theirs.time]);
            }
            if let Some((ours, theirs)) = self.resamples(ours).zip(baseline.resamples(theirs)) {
                let gap = |[a, b]: [Option<f64>; 2]| Some(a? - b?);
                in_movie.resamples.add(std::array::from_fn(|one| {
                    gap(failures.times([&ours[one], &theirs[one]]))
                }));
            }
        }
        let independent = Difference::new(
            difference(total(pairs.iter().copied())),
            stderr(&pairs),
            f64::INFINITY,
        );
        Ok(in_movie.widen(independent, &[self.conditions, baseline.conditions]))
    }

    /// A search that took no resample is the same under each.
    fn resamples(&self, trial: &Trial) -> Option<[Trial; RESAMPLES]> {
        match self.conditions.is_resampled() {
            true => trial.resamples(self.conditions.max_time),
            false => self.conditions.in_movie.then_some([*trial; RESAMPLES]),
        }
    }

    /// The mean of `value` over the episodes that have one.
    pub fn estimate(&self, value: impl Fn(&Trial) -> Option<f64>) -> Difference {
        let mut mean = RunningMean::new(self.conditions);
        self.rows.iter().for_each(|trial| mean.add(trial, &value));
        mean.estimate()
    }
}

impl Difference {
    /// With the error that the same mean shows in independent batches. It is NaN without two.
    pub fn from_batches(mean: f64, batches: &[f64]) -> Self {
        let count = batches.len() as f64;
        let spread = if count > 1.0 { ndarray::aview1(batches).std(1.0) } else { f64::NAN };
        Self::new(mean, spread / count.sqrt(), count - 1.0)
    }

    fn new(mean: f64, stderr: f64, freedom: f64) -> Self {
        let reach = stderr * student_975(freedom);
        Self { mean, stderr, low: mean - reach, high: mean + reach }
    }
}

/// A mean over the episodes that have a value, in memory that does not grow with their number.
pub(super) struct RunningMean {
    conditions: Conditions,
    episodes: f64,
    all: Tally,
    /// About the mean, by Welford's rule.
    squares: f64,
    in_movie: InMovie,
}

impl RunningMean {
    pub fn new(conditions: Conditions) -> Self {
        Self {
            conditions,
            episodes: 0.0,
            all: Tally::default(),
            squares: 0.0,
            in_movie: InMovie::default(),
        }
    }

    #[inline]
    pub fn add(&mut self, trial: &Trial, value_of: impl Fn(&Trial) -> Option<f64>) {
        let (before, value) = (self.all, value_of(trial));
        self.episodes += 1.0;
        self.all.add(Tally::of(value));
        if let Some(value) = value.filter(|_| before.count > 0.0) {
            self.squares += (value - before.mean()) * (value - self.all.mean());
        }
        if self.conditions.in_movie {
            self.in_movie.add(trial, [Tally::of(value), ZERO], [trial.time; 2]);
            if let Some(resamples) = trial.resamples(self.conditions.max_time) {
                self.in_movie.resamples.add(resamples.each_ref().map(value_of));
            }
        }
    }

    pub fn estimate(&self) -> Difference {
        let spread = (self.squares.max(0.0) * self.episodes / (self.episodes - 1.0)).sqrt();
        let independent = Difference::new(self.all.mean(), spread / self.all.count, f64::INFINITY);
        self.in_movie.widen(independent, &[self.conditions])
    }
}

/// What an estimate keeps to allow for the movie and the tables.
#[derive(Default)]
struct InMovie {
    /// By source and starting frame.
    by_start: BTreeMap<(usize, usize), Pair>,
    /// The moves of each of the two searches.
    moves: Pair,
    resamples: ResampleSums,
}

impl InMovie {
    fn add(&mut self, trial: &Trial, values: Pair, moves: [usize; 2]) {
        let sums = self.by_start.entry((trial.source, trial.start_frame)).or_default();
        *sums = total([*sums, values]);
        self.moves = total([self.moves, moves.map(|moves| Tally::of(Some(moves as f64)))]);
    }

    /// From the estimate for independent episodes to that for a new recording of the plume.
    fn widen(&self, independent: Difference, searches: &[Conditions]) -> Difference {
        if !searches[0].in_movie {
            return independent;
        }
        let moves = self.moves[0].mean().max(self.moves[1].mean());
        let of_frames = |search: &Conditions| {
            let movie = search
                .movie
                .unwrap_or_else(|| SearchedMovie::spanning(self.by_start.keys().copied()));
            self.variance_of_frames(movie, moves)
        };
        let largest = searches
            .iter()
            .map(of_frames)
            .reduce(|a, b| a.zip(b).map(|(a, b)| if b.0 > a.0 { b } else { a }));
        let Some((frames, freedom)) = largest.flatten() else {
            return Difference::new(independent.mean, f64::NAN, f64::NAN);
        };
        let (frames, tables) = (frames.max(independent.stderr.powi(2)), self.resamples.variance());
        // Welch and Satterthwaite's degrees of freedom for the sum.
        let shares = frames.powi(2) / freedom + tables.powi(2) / ResampleSums::FREEDOM;
        let freedom = if shares > 0.0 { (frames + tables).powi(2) / shares } else { freedom };
        let most = match searches {
            [Conditions { movie: Some(movie), .. }] => movie.most_freedom(moves),
            _ => f64::INFINITY,
        };
        Difference::new(independent.mean, (frames + tables).sqrt(), freedom.min(most))
    }

    /// With its degrees of freedom.
    fn variance_of_frames(&self, movie: SearchedMovie, moves: f64) -> Option<(f64, f64)> {
        let variances = movie.blocks(moves).into_iter().filter_map(|blocks| {
            let mut totals = BTreeMap::<_, Pair>::new();
            for (&start, &pair) in &self.by_start {
                let sums = totals.entry(blocks.of(start)).or_default();
                *sums = total([*sums, pair]);
            }
            let totals: Vec<Pair> = totals.into_values().collect();
            let variance = stderr(&totals).powi(2) / (1.0 - blocks.unseen(moves));
            (totals.len() >= MIN_BLOCKS && variance.is_finite())
                .then_some((variance, totals.len() as f64 - 1.0))
        });
        variances.max_by(|a, b| a.0.total_cmp(&b.0))
    }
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

/// The delta method for a difference of two ratios, over independent episodes or blocks.
fn stderr(pairs: &[Pair]) -> f64 {
    let totals = total(pairs.iter().copied());
    let influence = |one: Tally, all: Tally| (one.sum - one.count * all.mean()) / all.count;
    let squares =
        pairs.iter().map(|&[a, b]| (influence(a, totals[0]) - influence(b, totals[1])).powi(2));
    let count = pairs.len() as f64;
    (squares.sum::<f64>() * count / (count - 1.0)).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::episodes::TableError;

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
        assert!((trials(true, times()).summary().mean_time_stderr / of_twenty - 1.0).abs() < 0.03);
        assert!(trials(false, times()).summary().mean_time_stderr < of_twenty / 10.0);
    }

    #[test]
    fn blocks_outlast_the_episodes_and_the_correlation_time_or_there_is_no_interval() {
        let summary = |frames: usize, sources: usize, correlation_time: f64| {
            let mut trials = trials(true, (0..4000).map(|episode| 20 + episode % 11));
            for trial in &mut trials.rows {
                (trial.start_frame, trial.source) =
                    (trial.episode % frames, trial.episode / frames % sources);
            }
            let movie = SearchedMovie::spanning([(0, 0), (sources - 1, frames - 1)].into_iter());
            trials.conditions.movie = Some(SearchedMovie { correlation_time, ..movie });
            trials.summary()
        };
        for (frames, sources, time) in [(60, 1, 0.5), (400, 1, 30.0), (30, 2, 0.5)] {
            let short = summary(frames, sources, time);
            assert!(short.mean_time_capped_low.is_nan() && short.mean_time_capped_stderr.is_nan());
            let enough = summary(short.frames_needed.unwrap(), sources, time);
            assert!(enough.mean_time_capped_low < 25.0 && enough.frames_needed.is_none());
        }
        assert!(summary(30, 8, 0.5).mean_time_capped_high > 25.0);
    }

    #[test]
    fn the_scatter_between_resamples_adds_to_the_error_unless_both_searches_share_it() {
        let mut trials = trials(true, std::iter::repeat_n(10, 2000));
        let movie = SearchedMovie::spanning([(0, 0), (0, 1999)].into_iter());
        trials.conditions.movie = Some(SearchedMovie { tables: TableError::Resampled, ..movie });
        let plain = Trials {
            conditions: Conditions { movie: Some(movie), ..trials.conditions },
            ..trials.clone()
        };
        trials.rows.iter_mut().for_each(|trial| trial.resampled_times = Some([8, 9, 10, 11, 12]));
        let summary = trials.summary();
        assert!((summary.mean_time_capped_stderr - 2.5f64.sqrt()).abs() < 1e-3);
        assert!((summary.mean_time_capped_high - 10.0 - 2.776 * 2.5f64.sqrt()).abs() < 1e-2);
        let error = |other| trials.paired_difference(other, Failures::Counted).unwrap().stderr;
        assert!(error(&trials) == 0.0 && (error(&plain) - 2.5f64.sqrt()).abs() < 1e-3);
    }

    #[test]
    fn pairing_cancels_what_the_episodes_share() {
        for in_movie in [false, true] {
            let times = |least: usize| (0..1000).map(move |episode| least + episode % 9);
            let slower = trials(in_movie, times(4))
                .paired_difference(&trials(in_movie, times(1)), Failures::LeftOut)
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
