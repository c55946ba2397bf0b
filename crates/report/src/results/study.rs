//! A study's problems, and which of their searches belong together.

use std::{borrow::Cow, cmp::Reverse};

use plumetrace_plume::{
    likelihood::{Convergence, Symmetry, Tables},
    statistics::Statistics,
};
use plumetrace_search::policies::OPENING_PREFIX;

use super::{
    excerpt::Excerpt,
    paired::Part,
    ranking::{entrants, other_terms},
    run::{Clock, Estimate, Model, Run, sort_by_rank},
    typical::{MAX_POLICIES, TypicalEpisode},
    words::{listed, plume_title},
};
use crate::{
    entry::SearchEntry,
    manifest::{Manifest, Problem},
    number::significant,
    space::{Field, Scene},
    style::Style,
    table::Entry,
    theme::distinct,
};

/// Has at least one case.
pub struct Study<'a> {
    pub manifest: &'a Manifest,
    pub cases: Vec<Case<'a>>,
}

/// A problem and its searches.
pub struct Case<'a> {
    pub problem: &'a Problem,
    /// The model or the wind.
    pub plume: String,
    /// What tells it from the study's other cases.
    pub title: String,
    pub tables: Option<Cow<'a, Tables>>,
    pub convergence: Option<Convergence>,
    pub statistics: Option<Cow<'a, Statistics>>,
    pub excerpt: Excerpt,
    pub runs: Vec<Run<'a>>,
    /// Searches that are in `runs` too, with more episodes or solves. No comparison counts them again.
    pub repeats: Vec<Run<'a>>,
    /// The indices of the runs in its ranking, the best first.
    pub(crate) ranked: Vec<usize>,
}

impl<'a> Study<'a> {
    pub fn style(&self) -> &Style {
        &self.manifest.style
    }

    pub fn main(&self) -> &Case<'a> {
        &self.cases[self.manifest.main_problem()]
    }

    /// In Kolmogorov times, if the study simulates its flow.
    pub fn frame_interval(&self) -> Option<f64> {
        self.manifest.settings["simulate"]["frame_interval"].as_f64()
    }

    /// The cases that were searched.
    pub fn searched(&self) -> Vec<&Case<'a>> {
        self.cases.iter().filter(|case| !case.with_plainest_model().is_empty()).collect()
    }

    pub fn runs(&self) -> impl Iterator<Item = &Run<'a>> {
        self.cases.iter().flat_map(|case| &case.runs)
    }
}

impl<'a> Case<'a> {
    pub fn new(manifest: &Manifest, problem: &'a Problem, runs: Vec<Run<'a>>) -> Self {
        let (runs, repeats) = without_repeats(runs);
        let plume = plume_title(&manifest.style, problem);
        let thresholds_differ = manifest.problems.iter().any(|other| {
            other.threshold != problem.threshold && plume_title(&manifest.style, other) == plume
        });
        let threshold = problem.threshold.filter(|_| thresholds_differ);
        let threshold = threshold.map(|value| format!("threshold {}", significant(value, 4)));
        let title = listed([Some(plume.clone()), threshold]);
        let unranked = Self {
            problem,
            plume,
            title,
            tables: None,
            convergence: None,
            statistics: None,
            excerpt: Excerpt::default(),
            runs,
            repeats,
            ranked: Vec::new(),
        };
        let mut candidates = unranked.with_plainest_model();
        let index = |run: &Run| unranked.runs.iter().take_while(|other| !other.is(run)).count();
        candidates.sort_by_key(|run| index(run));
        Self { ranked: entrants(&candidates).into_iter().map(index).collect(), ..unranked }
    }

    /// Their frame time gives the searches a clock.
    pub fn with_tables(mut self, tables: Option<Cow<'a, Tables>>) -> Self {
        for run in self.runs.iter_mut().chain(&mut self.repeats) {
            run.clock = Clock::under(tables.as_deref(), run.search.flow_time);
        }
        Self { tables, ..self }
    }

    /// The title in brackets, for a caption.
    pub fn title_in_brackets(&self) -> String {
        bracketed(&self.title)
    }

    /// The title, and the conditions if all of `runs` have the same.
    pub fn setting(&self, runs: &[&Run]) -> String {
        listed([Some(self.title.clone()), Run::shared_conditions(runs)])
    }

    /// The setting in brackets, for a caption.
    pub fn setting_in_brackets(&self, runs: &[&Run]) -> String {
        bracketed(&self.setting(runs))
    }

    pub fn title_entry(&self) -> Entry {
        if self.title.is_empty() { Entry::Missing } else { Entry::from(&self.title) }
    }

    pub fn scene(&self) -> Scene {
        let tables = self.tables.as_deref();
        let calm = self.problem.model.as_ref().is_some_and(|name| name.starts_with("isotropic"))
            || tables.is_some_and(|tables| tables.symmetry == Symmetry::Square)
            || self.problem.wind == Some(0.0);
        let searched = self.runs.first().map(|run| run.trials.conditions.axes);
        let given = self.excerpt.levels.first().map(|map| map.axes);
        Scene {
            axes: tables.map(|tables| tables.shape.axes()).or(searched).or(given).unwrap_or(2),
            windy: !calm && (tables.is_some() || self.problem.model.is_some()),
            cell_cm: tables.and_then(|tables| tables.units.cell_cm),
        }
    }

    /// The chance of each level of observation, from none upward.
    pub fn levels(&self) -> Vec<Field> {
        let Some(tables) = &self.tables else { return self.excerpt.levels.clone() };
        tables.level().outer_iter().map(|level| Field::new(level, tables.source_cell)).collect()
    }

    /// The least concentration that is a hit.
    pub fn threshold(&self) -> Option<f64> {
        Some(self.tables.as_ref()?.threshold())
    }

    /// Pr(hit), measured or given.
    pub fn hit(&self) -> Option<Field> {
        let Some(tables) = &self.tables else {
            let (none, hits) = self.excerpt.levels.split_first()?;
            let values = hits.iter().fold(0.0 * &none.values, |sum, level| sum + &level.values);
            return Some(Field { values, ..*none });
        };
        Some(Field::new(tables.hit.value.view(), tables.source_cell))
    }

    /// The searches with this problem's own likelihood, in the order of the study.
    pub fn with_own_likelihood(&self) -> impl Iterator<Item = &Run<'a>> {
        self.runs.iter().filter(|run| run.search.trained_on.is_none())
    }

    /// The frames that pass in a move, unless a sweep says otherwise.
    pub fn flow_time(&self) -> f64 {
        self.problem.flow_time.unwrap_or(1.0)
    }

    /// The searches in the unaltered world: the movie at the study's own flow time if there is one,
    /// under the first protocol.
    pub fn unaltered(&self) -> Vec<&Run<'a>> {
        let alteration = |run: &&Run| {
            let SearchEntry { alpha, flow_time, world, .. } = run.search;
            (
                world.is_some(),
                alpha.is_some(),
                flow_time.is_none(),
                *flow_time != Some(self.flow_time()),
            )
        };
        self.with_own_likelihood()
            .min_by_key(alteration)
            .map_or(Vec::new(), |least| self.on_same_starts(least))
    }

    /// The searches with this problem's own likelihood and the starts of `run`.
    pub fn on_same_starts(&self, run: &Run) -> Vec<&Run<'a>> {
        let mut runs: Vec<_> =
            self.with_own_likelihood().filter(|other| other.shares_starts(run)).collect();
        self.sort(&mut runs);
        runs
    }

    /// The ranking comes first. The rest are grouped by their terms, with the best of each first.
    fn sort(&self, runs: &mut [&Run<'a>]) {
        sort_by_rank(runs);
        runs.sort_by_cached_key(|run| {
            let place = self.ranked.iter().take_while(|&&index| !self.runs[index].is(run)).count();
            (place, run.model_words(), run.team_size(), Reverse(run.guarded))
        });
    }

    /// The searches that are compared like with like, the best first.
    pub fn ranked(&self) -> Vec<&Run<'a>> {
        self.ranked.iter().map(|&index| &self.runs[index]).collect()
    }

    /// What a search in the unaltered world had that keeps it out of the ranking.
    pub fn unranked_for(&self, run: &Run) -> Option<String> {
        let ranked = self.ranked();
        let leader = ranked.first().filter(|_| ranked.iter().all(|other| !other.is(run)))?;
        Some(other_terms(run, leader).unwrap_or("too few episodes".to_owned()))
    }

    /// One search for each policy, all with the same plainest model.
    pub fn with_plainest_model(&self) -> Vec<&Run<'a>> {
        let mut runs = self.unaltered();
        let plainest = runs.iter().map(|run| run.model()).reduce(|a, b| if b < a { b } else { a });
        runs.retain(|run| Some(run.model()) == plainest);
        runs
    }

    /// Of those, each policy once. Teams of another size are left out if the leader has rivals.
    pub fn one_per_policy(&self) -> Vec<&Run<'a>> {
        let mut runs = self.with_plainest_model();
        if let [leader, _, ..] = self.ranked()[..] {
            runs.retain(|run| run.team_size() == leader.team_size());
        }
        distinct(runs, |run| &run.search.policy)
    }

    /// As many of those as can be read together. Of two with one opening or the same times, only
    /// the first is drawn.
    pub fn best_few(&self) -> Vec<&Run<'a>> {
        let runs =
            distinct(self.one_per_policy(), |run| run.search.policy.replace(OPENING_PREFIX, ""));
        let is_new = |&(place, run): &(usize, &&Run)| {
            runs[..place].iter().all(|other| !other.has_times_of(run, Part::ALL))
        };
        runs.iter().enumerate().filter(is_new).map(|(_, &run)| run).take(MAX_POLICIES).collect()
    }

    /// The episode that pictures and the replay show.
    pub fn typical(&self) -> Option<TypicalEpisode<'_>> {
        TypicalEpisode::among(self.best_few())
    }

    /// The search with the starts and the searchers of `run`, but this model.
    pub fn twin(&self, run: &Run, model: Model) -> Option<&Run<'a>> {
        self.runs.iter().find(|other| {
            other.shares_starts(run)
                && other.searchers() == run.searchers()
                && other.model() == model
        })
    }

    /// Its twin that has no memory.
    pub fn unaware_twin(&self, run: &Run) -> Option<&Run<'a>> {
        self.twin(run, Model { history: 0, ..run.model() })
    }

    /// The heuristic that margins are stated against, among those with the starts, the guard, the
    /// model and the team size of `run`.
    pub fn baseline(&self, run: &Run) -> Option<&Run<'a>> {
        let alike = |other: &&Run| {
            other.shares_starts(run)
                && other.is_comparable_to(run)
                && (other.model(), other.team_size()) == (run.model(), run.team_size())
        };
        let mut rivals: Vec<_> =
            self.runs.iter().filter(alike).filter(|other| other.is_heuristic()).collect();
        self.sort(&mut rivals);
        baseline_among(&rivals)
    }

    /// The same, unless `run` is that heuristic under another name.
    pub fn rival_heuristic(&self, run: &Run) -> Option<&Run<'a>> {
        self.baseline(run).filter(|baseline| !baseline.has_times_of(run, Part::ALL))
    }

    /// The percentage of that heuristic's capped mean that `run` saves.
    pub fn margin(&self, run: &Run) -> Option<Estimate> {
        run.margin_over(self.rival_heuristic(run)?, Part::ALL)
    }
}

/// Of ranked searches, `tuned`, or without it the best heuristic.
pub(super) fn baseline_among<'r, 'a>(runs: &[&'r Run<'a>]) -> Option<&'r Run<'a>> {
    let heuristics = || runs.iter().copied().filter(|run| run.is_heuristic());
    heuristics().find(|run| run.is_tuned()).or(heuristics().next())
}

fn without_repeats(all: Vec<Run>) -> (Vec<Run>, Vec<Run>) {
    let size = |run: &Run| (run.summary.episodes, run.search.solver_seeds);
    let (mut runs, mut repeats) = (Vec::<Run>::new(), Vec::new());
    for run in all {
        match runs.iter_mut().find(|kept| kept.search.repeats(run.search)) {
            None => runs.push(run),
            Some(kept) if size(kept) < size(&run) => repeats.push(std::mem::replace(kept, run)),
            Some(_) => repeats.push(run),
        }
    }
    (runs, repeats)
}

fn bracketed(text: &str) -> String {
    if text.is_empty() { String::new() } else { format!(" ({text})") }
}
