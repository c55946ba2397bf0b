//! A study's problems, and which of their searches belong together.

use std::borrow::Cow;

use plumetrace_plume::{
    likelihood::{Convergence, Symmetry, Tables},
    statistics::Statistics,
};
use plumetrace_search::policies::OPENING_PREFIX;

use super::{
    excerpt::Excerpt,
    run::{Clock, Model, Run, sort_by_rank},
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
}

impl<'a> Study<'a> {
    pub fn style(&self) -> &Style {
        &self.manifest.style
    }

    pub fn main(&self) -> &Case<'a> {
        &self.cases[self.manifest.main_problem()]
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
        Self {
            problem,
            plume,
            title,
            tables: None,
            convergence: None,
            statistics: None,
            excerpt: Excerpt::default(),
            runs,
            repeats,
        }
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

    /// The searches in the unaltered world, the best first: the movie at its own speed if there is
    /// one, under the first protocol.
    pub fn unaltered(&self) -> Vec<&Run<'a>> {
        let alteration = |run: &&Run| {
            let SearchEntry { alpha, flow_time, world, .. } = run.search;
            (world.is_some(), alpha.is_some(), flow_time.is_none(), *flow_time != Some(1.0))
        };
        self.with_own_likelihood()
            .min_by_key(alteration)
            .map_or(Vec::new(), |least| self.on_same_starts(least))
    }

    /// The searches with this problem's own likelihood and the starts of `run`, the best first.
    pub fn on_same_starts(&self, run: &Run) -> Vec<&Run<'a>> {
        let mut runs: Vec<_> =
            self.with_own_likelihood().filter(|other| other.shares_starts(run)).collect();
        sort_by_rank(&mut runs);
        runs
    }

    /// One search for each policy, all with the same plainest model, the best first.
    pub fn with_plainest_model(&self) -> Vec<&Run<'a>> {
        let mut runs = self.unaltered();
        let plainest = runs.iter().map(|run| run.model()).reduce(|a, b| if b < a { b } else { a });
        runs.retain(|run| Some(run.model()) == plainest);
        runs
    }

    /// Of those, the searches of the smallest team, if that has rivals: a larger one has more help.
    pub fn of_smallest_team(&self) -> Vec<&Run<'a>> {
        let runs = self.with_plainest_model();
        let least = runs.iter().map(|run| run.team_size()).min();
        let mut smallest = runs.clone();
        smallest.retain(|run| Some(run.team_size()) == least);
        if smallest.len() > 1 { smallest } else { runs }
    }

    /// Of those, a set that can be compared like with like: with the same guard, world, starts and
    /// time limit. A guarded set comes before a larger one, and then the study's order decides.
    pub fn comparable(&self) -> Vec<&Run<'a>> {
        let runs = self.of_smallest_team();
        let alike = |one: &Run| -> Vec<_> {
            runs.iter()
                .copied()
                .filter(|run| run.is(one) || run.has_starts_of(one) && run.is_comparable_to(one))
                .collect()
        };
        let listed = self.runs.iter().filter(|run| runs.iter().any(|other| other.is(run)));
        listed
            .map(alike)
            .rev()
            .max_by_key(|set| (set.len() > 1, set[0].guarded, set.len()))
            .unwrap_or_default()
    }

    /// The smallest team's, with a policy that ran with and without the guard only once, as the study first
    /// lists it.
    pub fn one_per_policy(&self) -> Vec<&Run<'a>> {
        let candidates = self.of_smallest_team();
        let listed = self.runs.iter().filter(|run| candidates.iter().any(|other| other.is(run)));
        let mut runs = distinct(listed, |run| &run.search.policy);
        sort_by_rank(&mut runs);
        runs
    }

    /// As many of those as can be read together. Of two with one opening, only the better is drawn.
    pub fn best_few(&self) -> Vec<&Run<'a>> {
        let runs =
            distinct(self.one_per_policy(), |run| run.search.policy.replace(OPENING_PREFIX, ""));
        runs.into_iter().take(MAX_POLICIES).collect()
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
        sort_by_rank(&mut rivals);
        baseline_among(&rivals)
    }
}

/// Of ranked searches, `tuned`, or without it the best heuristic.
pub(crate) fn baseline_among<'r, 'a>(runs: &[&'r Run<'a>]) -> Option<&'r Run<'a>> {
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
