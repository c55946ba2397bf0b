//! The one episode that stands for all of them in pictures.

use plumetrace_search::episodes::Trials;

use super::{paired::Part, run::Run};
use crate::{number::count, space::Episode};

/// More curves or maps than this cannot be read together.
pub(super) const MAX_POLICIES: usize = 4;

/// The same episode under each policy that has it traced.
pub struct TypicalEpisode<'a> {
    pub number: usize,
    pub episodes: Vec<(&'a Run<'a>, Episode<'a>)>,
    /// How many episodes it was chosen from.
    candidates: usize,
    in_order: bool,
}

/// The typical episode of searches on the same starts, with only the best of each group.
pub fn episode_to_trace(groups: &[Vec<Trials>]) -> Option<usize> {
    let by_mean = |a: &&Trials, b: &&Trials| capped_mean(a).total_cmp(&capped_mean(b));
    typical_episode(&Vec::from_iter(groups.iter().filter_map(|group| group.iter().min_by(by_mean))))
}

/// It is typical of the four best that differ.
fn typical_episode(searches: &[&Trials]) -> Option<usize> {
    let mut searches = searches.to_vec();
    searches.sort_by(|a, b| capped_mean(a).total_cmp(&capped_mean(b)));
    searches.dedup_by(|a, b| Part::ALL.has_same_times(a, b));
    searches.truncate(MAX_POLICIES);
    let (number, _) =
        most_typical(&searches, searches.first()?.rows.iter().map(|trial| trial.episode))?;
    Some(number)
}

fn capped_mean(trials: &Trials) -> f64 {
    Part::ALL.mean_time(trials)
}

/// The candidate that puts fewest pairs of `searches` out of their order, and among those the one
/// whose times are nearest to the capped means, by ratio. Also, whether it keeps the whole order.
fn most_typical(
    searches: &[&Trials],
    candidates: impl Iterator<Item = usize>,
) -> Option<(usize, bool)> {
    let means: Vec<f64> = searches.iter().map(|trials| capped_mean(trials)).collect();
    let score = |number: usize| {
        let time = |trials: &&Trials| {
            let row = number.checked_sub(trials.rows.first()?.episode)?;
            Some(trials.rows.get(row)?.time.max(1) as f64)
        };
        let times: Vec<f64> = searches.iter().map(time).collect::<Option<_>>()?;
        let slower_than_later = |(rank, time): (usize, &f64)| {
            times[rank..].iter().filter(|&later| later < time).count()
        };
        let swaps: usize = times.iter().enumerate().map(slower_than_later).sum();
        let misfit: f64 =
            times.iter().zip(&means).map(|(time, mean)| (time / mean).ln().powi(2)).sum();
        Some((swaps, misfit, number))
    };
    let best = candidates.filter_map(score).min_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    best.map(|(swaps, _, number)| (number, swaps == 0))
}

impl<'a> TypicalEpisode<'a> {
    pub(super) fn among(mut runs: Vec<&'a Run<'a>>) -> Option<Self> {
        runs.retain(|run| !run.traces.is_empty());
        let traced = |run: &'a Run, number| {
            Episode::all(&run.traces).find(|episode| episode.number == number)
        };
        let numbers = Episode::all(&runs.first()?.traces)
            .filter(|episode| episode.trace.source.is_some())
            .map(|episode| episode.number);
        let stored: Vec<usize> = numbers
            .filter(|&number| runs.iter().all(|run| traced(run, number).is_some()))
            .collect();
        let mut trials: Vec<&Trials> = runs.iter().map(|run| &*run.trials).collect();
        trials.sort_by(|a, b| capped_mean(a).total_cmp(&capped_mean(b)));
        let (number, in_order) = most_typical(&trials, stored.iter().copied())?;
        let of_all = typical_episode(&trials) == Some(number);
        let searched = trials.iter().map(|trials| trials.rows.len()).min()?;
        let episodes = runs.iter().filter_map(|&run| Some((run, traced(run, number)?))).collect();
        let candidates = if of_all { searched } else { stored.len().min(searched) };
        Some(Self { number, episodes, candidates, in_order })
    }

    /// The rule, for a caption.
    pub fn rule(&self) -> String {
        let choice = match (self.episodes.len(), self.in_order) {
            (1, _) => "its time is the nearest to the capped mean",
            (_, true) => {
                "it ranks the policies as their capped means do, and its times are the nearest to \
                 those means"
            }
            (_, false) => {
                "none ranks the policies as their capped means do, and this one comes the nearest"
            }
        };
        format!(
            "It is episode {}: of {} candidates, {choice}.",
            self.number,
            count(self.candidates)
        )
    }
}
