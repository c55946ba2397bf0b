//! The table of a set of searches, and every combination of its lists.

use std::num::NonZeroUsize;

use anyhow::Result;
use plumetrace_base::{ensure_usage, settings::Settings};
use plumetrace_io::formats::movie::MovieLayout;
use plumetrace_stages::{search::SearchSettings, solve::SolveSettings};
use serde::{Deserialize, Serialize};

use super::{
    description::{Member, SearchDescription},
    keys::{Keys, MAX_COMBINATIONS, StudyKeys},
    own_policy::OwnPolicy,
    problems::Problem,
    tables::{Joined, Label, List, Partial},
};

pub(super) type SweepTable = Joined<Sweep, Keys<SearchSettings>>;
pub(super) type SolveTable = Partial<Keys<SolveSettings>>;

/// The keys that only a study has, and those that make its teams. The rest are a search's settings.
#[derive(Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Sweep {
    pub policy: List<String>,
    pub team: List<Teammates>,
    pub guard: List<bool>,
    pub no_guard: List<bool>,
    /// An empty list of winds or thresholds stands for all of them.
    pub wind: List<Label>,
    pub threshold: List<f64>,
    pub trained_on: List<Label>,
    pub tested_on: List<Label>,
    /// The default is the movie, if there is one and no `alpha` or `world`.
    pub environment: List<Environment>,
    /// The bounds of further levels, as multiples of the threshold.
    pub level_ratios: List<Ratios>,
    pub shards: NonZeroUsize,
    pub solver_seeds: List<NonZeroUsize>,
    pub solve: SolveTable,
}

/// An item of `team`: one member of the only team, or the whole of one of several.
#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a policy, or a list of policies")]
pub(super) enum Teammates {
    Written(String),
    Listed(Vec<String>),
}

/// An item of `level_ratios`: one ratio of the only model, or all those of one of several.
#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a number, or a list of numbers")]
pub(super) enum Ratios {
    One(f64),
    Listed(Vec<f64>),
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Environment {
    Movie,
    Model,
}

impl StudyKeys for SearchSettings {
    fn reserved() -> Vec<&'static str> {
        let filled_in = ["model", "movie", "frames", "shard", "map_axes", "map_source_cell"];
        let own = ["policy", "team", "guard", "no_guard", "threshold"];
        MovieLayout::flags().iter().map(|flag| flag.name).chain(filled_in).chain(own).collect()
    }
}

/// A policy is solved for the model of its search.
impl StudyKeys for SolveSettings {
    fn reserved() -> Vec<&'static str> {
        plumetrace_stages::model::ModelSettings::flags().iter().map(|flag| flag.name).collect()
    }
}

impl Default for Sweep {
    fn default() -> Self {
        let policies = ["solved", "tuned", "space-aware", "infotaxis", "cast-and-surge"];
        Self {
            policy: List(policies.map(String::from).into()),
            team: List::default(),
            guard: List::default(),
            no_guard: List::default(),
            wind: List::default(),
            threshold: List::default(),
            trained_on: List::default(),
            tested_on: List::default(),
            environment: List::default(),
            level_ratios: List::default(),
            shards: NonZeroUsize::MIN,
            solver_seeds: List::default(),
            solve: Partial::default(),
        }
    }
}

impl Sweep {
    /// Keys that say one thing in two ways. A table that gives either hides both in those below it.
    pub const ALTERNATIVES: [[&str; 2]; 3] =
        [["policy", "team"], ["guard", "no_guard"], ["aware", "history"]];

    pub fn is_crossed(&self) -> bool {
        self.trained_on.len() + self.tested_on.len() > 0
    }

    /// Each team with each guard and each way to solve.
    fn teams(
        &self,
        solves: &[SolveSettings],
        own: (&[OwnPolicy], bool),
    ) -> Result<Vec<Vec<Member>>> {
        let mut teams: Vec<Vec<&str>> = self.policy.iter().map(|name| vec![&name[..]]).collect();
        let listed = self.team.iter().map(|item| match item {
            Teammates::Written(names) => names.split(',').map(str::trim).collect(),
            Teammates::Listed(names) => names.iter().map(String::as_str).collect::<Vec<_>>(),
        });
        let is_member =
            |item: &Teammates| matches!(item, Teammates::Written(name) if !name.contains(','));
        if !self.team.is_empty() && self.team.iter().all(is_member) {
            teams.push(listed.flatten().collect());
        } else {
            teams.extend(listed);
        }
        ensure_usage!(teams.iter().all(|team| !team.is_empty()), "a team needs a member");
        ensure_usage!(
            self.guard.is_empty() || !self.no_guard.contains(&true),
            "guard cannot go with no_guard"
        );
        let guards: Vec<Option<bool>> = match (&self.guard[..], &self.no_guard[..]) {
            ([], []) => vec![None],
            ([], no_guards) => no_guards.iter().map(|no_guard| no_guard.then_some(false)).collect(),
            (guards, _) => guards.iter().copied().map(Some).collect(),
        };
        ensure_few(&[guards.len(), teams.len(), solves.len()])?;
        let mut all = Vec::new();
        for guard in guards {
            for team in &teams {
                all.extend(solves.iter().map(|solve| {
                    team.iter().map(|name| Member::new(name, guard, solve, own)).collect()
                }));
            }
        }
        Ok(all)
    }

    fn level_ratios(&self) -> Result<Vec<Vec<f64>>> {
        let (mut only, mut several) = (Vec::new(), Vec::new());
        for item in self.level_ratios.iter() {
            match item {
                Ratios::One(ratio) => only.push(*ratio),
                Ratios::Listed(ratios) => several.push(ratios.clone()),
            }
        }
        ensure_usage!(
            only.is_empty() || several.is_empty(),
            "level_ratios is a list of numbers, or a list of such lists"
        );
        Ok(if several.is_empty() { vec![only] } else { several })
    }
}

impl SweepTable {
    /// Every search that it asks of the searchers of one problem in another. Who searches varies
    /// fastest. Some may be equal.
    pub fn searches(
        &self,
        problems: &[Problem],
        [trained_on, tested_on]: [usize; 2],
        solves: &[SolveSettings],
        own: &[OwnPolicy],
    ) -> Result<Vec<SearchDescription>> {
        let settings = self.resolved(&problems[trained_on], &problems[tested_on])?;
        let teams = [self.own.teams(solves, (own, false))?, self.own.teams(solves, (own, true))?];
        let ratios = self.own.level_ratios()?;
        let seeds = match &self.own.solver_seeds[..] {
            [] => &[NonZeroUsize::MIN],
            listed => listed,
        };
        ensure_few(&[settings.len(), ratios.len(), seeds.len(), teams[0].len()])?;
        let mut searches = Vec::new();
        for settings in &settings {
            let teams = &teams[usize::from(settings.no_belief)];
            for level_ratios in &ratios {
                for (seeds, team) in
                    seeds.iter().flat_map(|seeds| teams.iter().map(move |team| (seeds, team)))
                {
                    let search = SearchDescription {
                        trained_on,
                        tested_on,
                        team: team.clone(),
                        level_ratios: level_ratios.clone(),
                        solver_seeds: seeds.get(),
                        settings: settings.clone(),
                    };
                    searches.push(search.without_unused_settings());
                }
            }
        }
        Ok(searches)
    }

    /// Each combination of the settings in the movie, and then in the model, with the defaults that
    /// depend on the problems filled in.
    fn resolved(&self, trained: &Problem, tested: &Problem) -> Result<Vec<SearchSettings>> {
        let mut combinations = self.stage.combinations()?;
        for SearchSettings { model, max_time, .. } in &mut combinations {
            ensure_usage!(
                !model.aware || model.history.is_none(),
                "aware = true is history = 1: give one of the two keys"
            );
            let history = model.history();
            (model.aware, model.history) =
                (history == 1, Some(history).filter(|&history| history > 1));
            model.protocol.prior = Some(model.protocol.prior());
            max_time.get_or_insert(tested.max_time());
        }
        let (has_movie, needs_model) =
            (tested.movie().is_some(), self.stage.has("alpha") || self.stage.has("world"));
        let (in_movie, in_model) = match &self.own.environment[..] {
            [] => (has_movie && !needs_model, !has_movie || needs_model),
            listed => (listed.contains(&Environment::Movie), listed.contains(&Environment::Model)),
        };
        ensure_usage!(has_movie || !in_movie, "a [model] has no movie to search in");
        ensure_usage!(in_model || !needs_model, "alpha and world need environment = \"model\"");
        ensure_usage!(
            in_movie || combinations.iter().all(|one| one.flow_time == combinations[0].flow_time),
            "a list of flow times needs environment = \"movie\"; sweep alpha in a sweep of its own"
        );
        ensure_usage!(
            in_model
                || combinations
                    .iter()
                    .all(|one| one.world_history == combinations[0].world_history),
            "a list of world histories needs environment = \"model\""
        );
        ensure_usage!(
            !self.stage.has("world") || !self.own.is_crossed(),
            "world cannot go with trained_on or tested_on: list that world as a [[model]]"
        );
        let movies = combinations.iter().filter(|_| in_movie).cloned().map(|mut settings| {
            let own_lag = trained.flow_time_in(tested).filter(|_| settings.model.history() > 0);
            settings.flow_time.get_or_insert(own_lag.unwrap_or(1.0));
            settings.model.alpha = None;
            SearchSettings {
                world: None,
                world_axes: None,
                world_source_cell: None,
                world_history: None,
                ..settings
            }
        });
        let models = combinations.iter().filter(|_| in_model);
        Ok(movies
            .chain(models.map(|settings| SearchSettings {
                flow_time: None,
                antennae: None,
                ..settings.clone()
            }))
            .collect())
    }
}

fn ensure_few(counts: &[usize]) -> Result<()> {
    let count = counts.iter().fold(1, |product, count| count.saturating_mul(product));
    ensure_usage!(count <= MAX_COMBINATIONS, "a sweep has over {MAX_COMBINATIONS} searches");
    Ok(())
}
