//! The summary of a search, gathered an episode at a time.

use plumetrace_plume::movie::independent_frames;
use std::collections::BTreeMap;

use serde::Serialize;

use super::{
    statistics::RunningMean,
    trial::{Conditions, Trial, Trials},
};

/// Arrival-time statistics of a set of episodes. A statistic of no episodes is NaN.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The number of episodes.
    pub episodes: usize,
    /// The moves made in all of them.
    pub steps: usize,
    /// The mean of T, with a failure counted as T_max. Policies are ranked by this.
    pub mean_time_capped: f64,
    /// Its standard error.
    pub mean_time_capped_stderr: f64,
    /// The lower end of its 95% interval. In a movie, that is for a new recording of the plume.
    pub mean_time_capped_low: f64,
    /// The upper end.
    pub mean_time_capped_high: f64,
    /// Where a movie is too short for errors and intervals, which are then NaN, the frames that
    /// would do.
    pub frames_needed: Option<usize>,
    /// What each source's searched frames are worth, given the correlation time of their hits.
    pub independent_frames: Option<f64>,
    /// The mean of T over the episodes that found the source. It rewards giving up.
    pub mean_time: f64,
    /// Its standard error.
    pub mean_time_stderr: f64,
    /// The median of T, with a failure counted as T_max.
    pub median_time: f64,
    /// The 99th percentile of T, likewise.
    pub p99_time: f64,
    /// Pr(T ≥ 50). It is NaN if an episode failed before that.
    pub share_50_or_more: f64,
    /// Pr(T ≥ 100), likewise.
    pub share_100_or_more: f64,
    /// Pr(T ≥ T_max).
    pub failure_rate: f64,
    /// The mean of T less the starting Manhattan distance, over those that found the source.
    pub mean_excess_time: f64,
    /// Its standard error.
    pub mean_excess_time_stderr: f64,
    /// The mean of γ^(T − 1), with zero for a failure.
    pub mean_discounted_reward: f64,
    /// Its standard error.
    pub mean_discounted_reward_stderr: f64,
    /// The share of the moves that the loop guard chose.
    pub guard_share: f64,
    /// T_max.
    pub max_time: usize,
    /// The episodes during which a movie looped.
    pub crossed_seam: usize,
    /// The cells in which an artificial correlation had to be weakened.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clipped_cells: Option<usize>,
    /// The heuristic that `tuned` stood for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tuned: Option<String>,
}

/// Takes trials in order, and keeps none.
pub struct Summariser {
    conditions: Conditions,
    /// How many episodes took each time.
    times: BTreeMap<usize, usize>,
    failures: usize,
    crossed_seam: usize,
    guard_moves: Option<usize>,
    capped: RunningMean,
    time: RunningMean,
    excess: RunningMean,
    reward: RunningMean,
}

impl Summariser {
    pub fn new(conditions: Conditions) -> Self {
        let mean = || RunningMean::new(conditions);
        Self {
            conditions,
            times: BTreeMap::new(),
            failures: 0,
            crossed_seam: 0,
            guard_moves: Some(0),
            capped: mean(),
            time: mean(),
            excess: mean(),
            reward: mean(),
        }
    }

    pub fn add(&mut self, trial: &Trial) {
        *self.times.entry(trial.time).or_default() += 1;
        self.failures += usize::from(!trial.found);
        self.crossed_seam += usize::from(trial.crossed_seam);
        self.guard_moves = self.guard_moves.zip(trial.guard_moves).map(|(sum, more)| sum + more);
        let arrival = |trial: &Trial| trial.found.then_some(trial.time as f64);
        // One of a team may start on the source.
        let discounted = |time: f64| self.conditions.discount.powf((time - 1.0).max(0.0));
        self.capped.add(trial, |trial| Some(trial.time as f64));
        self.time.add(trial, arrival);
        self.excess
            .add(trial, |trial| arrival(trial).map(|time| time - trial.start.manhattan() as f64));
        self.reward.add(trial, |trial| Some(arrival(trial).map_or(0.0, discounted)));
    }

    pub fn summary(&self) -> Summary {
        let Conditions { max_time, searchers, clipped_cells, tuned, .. } = self.conditions;
        let episodes: usize = self.times.values().sum();
        let steps: usize = self.times.iter().map(|(time, count)| time * count).sum();
        let time_quantile = |share: f64| {
            let mut below = 0;
            let reached = self.times.iter().find(|&(_, count)| {
                below += count;
                below as f64 >= share * episodes as f64
            });
            reached.map_or(f64::NAN, |(&time, _)| time as f64)
        };
        let share_from = |least: usize| match max_time < least && self.failures > 0 {
            true => f64::NAN,
            false => {
                self.times.range(least..).map(|(_, n)| n).sum::<usize>() as f64 / episodes as f64
            }
        };
        let [capped, time, excess, reward] =
            [&self.capped, &self.time, &self.excess, &self.reward].map(RunningMean::estimate);
        let share_of_moves = |moves: usize| moves as f64 / (steps * searchers).max(1) as f64;
        Summary {
            episodes,
            steps,
            mean_time_capped: capped.mean,
            mean_time_capped_stderr: capped.stderr,
            mean_time_capped_low: capped.low,
            mean_time_capped_high: capped.high,
            frames_needed: self.conditions.movie.and_then(|movie| movie.frames_needed(capped.mean)),
            independent_frames: (self.conditions.movie)
                .map(|movie| independent_frames(movie.frames, movie.correlation_time)),
            mean_time: time.mean,
            mean_time_stderr: time.stderr,
            median_time: time_quantile(0.5),
            p99_time: time_quantile(0.99),
            share_50_or_more: share_from(50),
            share_100_or_more: share_from(100),
            failure_rate: self.failures as f64 / episodes as f64,
            mean_excess_time: excess.mean,
            mean_excess_time_stderr: excess.stderr,
            mean_discounted_reward: reward.mean,
            mean_discounted_reward_stderr: reward.stderr,
            guard_share: self.guard_moves.map_or(f64::NAN, share_of_moves),
            max_time,
            crossed_seam: self.crossed_seam,
            clipped_cells,
            tuned: tuned.map(String::from),
        }
    }
}

impl Trials {
    pub fn summary(&self) -> Summary {
        let mut summariser = Summariser::new(self.conditions);
        self.rows.iter().for_each(|trial| summariser.add(trial));
        summariser.summary()
    }
}
