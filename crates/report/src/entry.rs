//! A search's entry in `results.json`, and the settings in which it differs from the others.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

use plumetrace_search::policies::Heuristic;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::results::{condition_words, levels_in_words, listed, setting_words};

/// Settings by name. One that is unset is absent.
pub type SettingValues = BTreeMap<String, Value>;

pub(crate) const LEVEL_RATIOS: &str = "level_ratios";
const ENVIRONMENT: &str = "environment";
const SOLVER_SEEDS: &str = "solver_seeds";

/// One search of a study. The settings that figures are drawn against have fields, and every other
/// one is in `conditions`, `tuning` or `extent`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SearchEntry {
    /// A heuristic's name, `solved`, a solver's name, or a policy file's stem. Commas join a team.
    pub policy: String,
    /// Whether the loop guard was on, unless it was on for a solved policy or off for a heuristic.
    pub guard: Option<bool>,
    pub lookahead: Option<usize>,
    /// The index of the problem whose likelihood and policy the searcher has, if not this one.
    pub trained_on: Option<usize>,
    pub fitted: bool,
    /// How many past observations the searcher conditions on.
    pub history: usize,
    /// The multiples of the threshold at which the searcher tells further levels apart.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub level_ratios: Vec<f64>,
    /// How many solves, each with its own seed, ran equal and consecutive shares of the episodes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub solver_seeds: Option<usize>,
    /// What the observations came from, if not from this problem.
    pub world: Option<String>,
    /// The artificial correlation.
    pub alpha: Option<f64>,
    /// Frames per step in a movie. A search in the model has none.
    pub flow_time: Option<f64>,
    /// The rest of the task. Version 2 has five of these settings, under another name.
    #[serde(alias = "protocol")]
    pub conditions: SettingValues,
    /// How the searcher chooses its moves, and how its policy was solved.
    pub tuning: SettingValues,
    /// How much was run and stored.
    pub extent: SettingValues,
    /// The settings in which it differs from rows that it could be mistaken for.
    pub varied: BTreeSet<String>,
    pub trials: PathBuf,
    /// A policy that the study solved, which holds its bounds against time.
    pub solution: Option<PathBuf>,
    /// One episode with its beliefs, for the pictures and the replay.
    pub traces: Option<PathBuf>,
    /// The episodes that the study asked for with `traces`.
    pub chosen_traces: Option<PathBuf>,
    /// The trace of a search that meets no hit after its first.
    pub no_hits: Option<PathBuf>,
    /// The paths of all its episodes, or of the first ones.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub paths: Option<PathBuf>,
}

impl SearchEntry {
    /// Who moves, whatever they believe.
    pub fn searchers(&self) -> (&str, Option<bool>, Option<usize>, String) {
        (&self.policy, self.guard, self.lookahead, self.varied_words(&self.tuning))
    }

    /// Whether it had the loop guard. A mixed team has no answer.
    pub(crate) fn guarded(&self) -> Option<bool> {
        let mut usual = self.policy.split(',').map(|name| !Heuristic::is_built_in_name(name));
        let first = usual.next().filter(|_| !self.policy.contains("guarded:"));
        self.guard.or(first.filter(|&first| usual.all(|guard| guard == first)))
    }

    /// Whether both have the same world and protocol, and so the same starts.
    pub(crate) fn shares_starts(&self, other: &Self) -> bool {
        (self.alpha, self.flow_time, &self.world, &self.conditions)
            == (other.alpha, other.flow_time, &other.world, &other.conditions)
    }

    /// Whether two searches in one problem have the same starts and the same model.
    pub fn is_rival_of(&self, other: &Self) -> bool {
        (self.trained_on, self.fitted, self.history, &self.level_ratios)
            == (other.trained_on, other.fitted, other.history, &other.level_ratios)
            && self.shares_starts(other)
    }

    /// Whether two searches in one problem differ at most in how much was run.
    pub(crate) fn repeats(&self, other: &Self) -> bool {
        (&self.policy, self.guard, self.lookahead, &self.tuning)
            == (&other.policy, other.guard, other.lookahead, &other.tuning)
            && self.is_rival_of(other)
    }

    pub fn value(&self, name: &str) -> Option<&Value> {
        [&self.conditions, &self.tuning, &self.extent].into_iter().find_map(|group| group.get(name))
    }

    /// Those of `values` that are varied.
    pub(crate) fn varied_words(&self, values: &SettingValues) -> String {
        listed(self.varied.iter().map(|name| setting_words(name, values.get(name)?)))
    }

    pub(crate) fn level_words(&self) -> Option<String> {
        let ratios = self
            .varied
            .contains(LEVEL_RATIOS)
            .then(|| setting_words(LEVEL_RATIOS, &self.level_ratios.clone().into()));
        Some(listed([Some(levels_in_words(&self.level_ratios)?), ratios.flatten()]))
    }

    /// What is left of it for the solve of its policy.
    pub fn of_solve(&self) -> Self {
        let varied = self.varied.iter().filter(|&name| name != ENVIRONMENT).cloned().collect();
        Self {
            varied,
            guard: None,
            lookahead: None,
            world: None,
            solver_seeds: None,
            extent: SettingValues::new(),
            ..self.clone()
        }
    }

    /// Plain text that tells it from the problem's other searches.
    pub fn label(&self) -> String {
        let named = |name: &str, value: Value| setting_words(name, &value);
        listed([
            Some(self.policy.replace(',', " + ")),
            self.guard.map(|guard| if guard { "guarded" } else { "unguarded" }.to_owned()),
            named("lookahead", self.lookahead.into()),
            Some(self.varied_words(&self.tuning)),
            self.varied
                .contains(ENVIRONMENT)
                .then(|| "in the model".to_owned())
                .filter(|_| self.flow_time.is_none()),
            named("c", self.flow_time.filter(|&c| c != 1.0).into()),
            named("α", self.alpha.into()),
            named("history", Some(self.history).filter(|&history| history > 0).into()),
            named("fitted", self.fitted.into()),
            self.level_words(),
            Some(condition_words(self, self.world.as_deref())),
            Some(self.varied_words(&self.extent)),
            named(
                SOLVER_SEEDS,
                self.solver_seeds.filter(|_| self.varied.contains(SOLVER_SEEDS)).into(),
            ),
        ])
    }
}

/// Fills in `varied` for the searches of each problem.
///
/// A condition counts if the problem's searches differ in it. A tuning counts if two searches with
/// one policy differ in it, and then for that policy in every problem, so that a name has one meaning.
pub fn mark_differences(problems: &mut [Vec<SearchEntry>]) {
    let mut tunings = BTreeMap::<String, BTreeSet<String>>::new();
    for entries in problems.iter() {
        let mut firsts = BTreeMap::new();
        for entry in entries {
            let first = firsts.entry((&entry.policy, entry.trained_on)).or_insert(&entry.tuning);
            tunings
                .entry(entry.policy.clone())
                .or_default()
                .extend(differing(first, &entry.tuning));
        }
    }
    for entries in problems {
        let conditions: BTreeSet<String> = entries
            .iter()
            .flat_map(|entry| differing(&entries[0].conditions, &entry.conditions))
            .collect();
        let varied = |entry: &SearchEntry| {
            let mut varied = &conditions | &tunings[&entry.policy];
            for other in entries.iter() {
                let (ours, theirs) = (&entry.level_ratios, &other.level_ratios);
                varied.extend(
                    (ours.len() == theirs.len() && ours != theirs).then(|| LEVEL_RATIOS.to_owned()),
                );
                if entry.flow_time.is_none()
                    && other.flow_time.is_some()
                    && !varied.contains(ENVIRONMENT)
                {
                    varied.insert(ENVIRONMENT.to_owned());
                }
                if entry.repeats(other) {
                    varied.extend(differing(&entry.extent, &other.extent));
                    varied.extend(
                        (entry.solver_seeds != other.solver_seeds).then(|| SOLVER_SEEDS.to_owned()),
                    );
                }
            }
            varied
        };
        let varied: Vec<_> = entries.iter().map(varied).collect();
        entries.iter_mut().zip(varied).for_each(|(entry, varied)| entry.varied = varied);
    }
}

fn differing<'a>(a: &'a SettingValues, b: &'a SettingValues) -> impl Iterator<Item = String> + 'a {
    a.keys().chain(b.keys()).filter(|&name| a.get(name) != b.get(name)).cloned()
}
