//! A problem's one comparison. The opening, the first table and the first figure are views of it.

use std::cmp::Reverse;

use super::{
    paired::Part,
    run::{Estimate, Run},
    study::{Case, baseline_among},
};

/// All are compared on the episodes of the shortest search, so one that is this many times shorter
/// than the longest would cost the others too much of their precision.
const MAX_SHORTFALL: usize = 5;

/// Searches on the same terms and the same episodes, the best first. It has at least one.
pub struct Ranking<'a> {
    pub rows: Vec<Standing<'a>>,
    pub part: Part,
    /// The row that margins are stated against.
    reference: usize,
}

pub struct Standing<'a> {
    pub run: &'a Run<'a>,
    pub mean: Estimate,
    /// Its capped mean less the leader's, unless they are one policy under two names.
    pub behind: Option<Estimate>,
    /// The percentage of the reference's capped mean that it saves, likewise.
    pub margin: Option<Estimate>,
}

impl<'a> Ranking<'a> {
    pub fn of(case: &'a Case<'a>) -> Option<Self> {
        let runs = case.ranked();
        let (&leader, part) = (runs.first()?, Part::ALL.shared_by(&runs));
        let reference = baseline_among(&runs).unwrap_or(leader);
        let standing = |&run: &&'a Run<'a>| Standing {
            run,
            mean: run.capped_in(part),
            behind: run.time_minus_in(leader, part).filter(|_| !run.has_times_of(leader, part)),
            margin: run.margin_over(reference, part).filter(|_| !run.has_times_of(reference, part)),
        };
        let reference = runs.iter().position(|run| run.is(reference))?;
        Some(Self { rows: runs.iter().map(standing).collect(), part, reference })
    }

    pub fn runs(&self) -> Vec<&'a Run<'a>> {
        self.rows.iter().map(|row| row.run).collect()
    }

    pub fn leader(&self) -> &Standing<'a> {
        &self.rows[0]
    }

    /// `tuned`, or else the best heuristic, or else the leader.
    pub fn reference(&self) -> &Standing<'a> {
        &self.rows[self.reference]
    }

    /// The others, but for those that repeat the leader's time in every episode.
    pub fn rivals(&self) -> impl Iterator<Item = &Standing<'a>> {
        self.rows.iter().filter(|row| row.behind.is_some())
    }

    /// Each search that repeats an earlier one's time in every episode, and that earlier one.
    pub fn twins(&self) -> impl Iterator<Item = [&'a Run<'a>; 2]> {
        self.rows.iter().enumerate().filter_map(|(place, row)| {
            let first = self.rows[..place]
                .iter()
                .find(|other| other.run.has_times_of(row.run, self.part))?;
            Some([row.run, first.run])
        })
    }

    /// Whom the leader's margin is over: the reference, or if that leads, the next.
    pub fn yardstick(&self) -> Option<&Standing<'a>> {
        self.rivals().find(|row| row.run.is(self.reference().run)).or(self.rivals().next())
    }
}

/// Those of `runs` that are ranked, the best first. They come in the order of the study.
pub(super) fn entrants<'r, 'a>(runs: &[&'r Run<'a>]) -> Vec<&'r Run<'a>> {
    let alike = on_the_same_terms(runs);
    let mut counts: Vec<usize> = alike.iter().map(|run| run.summary.episodes).collect();
    counts.sort_unstable_by_key(|&count| Reverse(count));
    let [most, second, ..] = counts[..] else { return alike };
    let with_at_least = |episodes: usize| {
        let mut long = alike.clone();
        long.retain(|run| run.summary.episodes >= episodes);
        let part = Part::ALL.shared_by(&long);
        // The reference goes first in a tie, so that nothing claims to beat its own twin.
        long.sort_by_key(|run| (!run.is_tuned(), !run.is_heuristic()));
        long.sort_by(|a, b| part.mean_time(&a.trials).total_cmp(&part.mean_time(&b.trials)));
        long
    };
    let long = with_at_least(second.min(most.div_ceil(MAX_SHORTFALL)));
    // Nothing is named best while a shorter search is clearly better.
    let wins =
        |run: &&&Run| run.time_minus_in(long[0], Part::ALL).is_some_and(|gap| gap.high < 0.0);
    let shortest = alike.iter().filter(wins).chain(&long).map(|run| run.summary.episodes).min();
    with_at_least(shortest.unwrap_or(most))
}

/// A set that can be compared like with like. The smallest team goes first, since a larger one has
/// more help, then a guarded set, then a large one, and then the study's order.
fn on_the_same_terms<'r, 'a>(runs: &[&'r Run<'a>]) -> Vec<&'r Run<'a>> {
    let alike = |one: &&Run| -> Vec<_> {
        runs.iter().copied().filter(|run| other_terms(run, one).is_none()).collect()
    };
    let merit =
        |set: &Vec<&Run>| (set.len() > 1, Reverse(set[0].team_size()), set[0].guarded, set.len());
    runs.iter().map(alike).rev().max_by_key(merit).unwrap_or_default()
}

/// What `run` had that makes it no match for `other`.
pub(super) fn other_terms(run: &Run, other: &Run) -> Option<String> {
    let words = match run.team_size() {
        _ if run.model() != other.model() => return Some(run.model_words()),
        size if size > 1 && size != other.team_size() => return Some(format!("a team of {size}")),
        size if size != other.team_size() => "one searcher",
        _ if run.summary.max_time != other.summary.max_time => "another time limit",
        _ if run.task != other.task || !run.has_starts_of(other) => "another world or other starts",
        _ if run.guarded == other.guarded => return None,
        _ => match run.guarded {
            Some(true) => "the loop guard",
            Some(false) => "no loop guard",
            None => "the loop guard for part of the team",
        },
    };
    Some(words.to_owned())
}
