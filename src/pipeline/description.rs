//! One search of a study: who searches, what they believe, where, and under which settings.

use plumetrace_pomdp::SolverKind;
use plumetrace_search::policies::Heuristic;
use plumetrace_stages::{
    model::ModelSettings,
    search::{PolicyName, PolicySource, SearchSettings},
    solve::SolveSettings,
};

use super::own_policy::OwnPolicy;

/// The policy of the solver that `[solve]` names.
pub(super) const SOLVED: &str = "solved";

/// All that a search's result depends on. Two searches are the same if these are equal. Its jobs
/// and its row in the report are both made from this alone.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct SearchDescription {
    /// The indices of the problem that the searchers know, and of the one that they search in.
    pub trained_on: usize,
    pub tested_on: usize,
    /// A single searcher is a team of one.
    pub team: Vec<Member>,
    pub level_ratios: Vec<f64>,
    pub solver_seeds: usize,
    /// Without the model's name, the movie and the policies. Only a search in a movie has a flow time.
    pub settings: SearchSettings,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Member {
    /// A heuristic, `solved`, a solver, a file, or the name of a caller's policy.
    pub name: String,
    pub is_heuristic: bool,
    /// Whether the caller wrote it.
    pub is_own: bool,
    pub guarded: bool,
    pub only_opening: bool,
    /// How the study solves this policy, if it does.
    pub solve: Option<SolveSettings>,
}

impl Member {
    /// A prefix of its own comes before `guard`, and that before the default: every policy that
    /// keeps a belief is guarded.
    pub fn new(
        written: &str,
        guard: Option<bool>,
        solve: &SolveSettings,
        (own, no_belief): (&[OwnPolicy], bool),
    ) -> Self {
        let name = PolicyName::from(written);
        let is_own = own.iter().any(|own| own.name == name.source.to_string());
        let keeps_belief =
            Heuristic::keeps_belief(&name.source.to_string()) && !(is_own && no_belief);
        let is_heuristic = matches!(name.source, PolicySource::Heuristic(_));
        let guarded = name.guard.or(guard).unwrap_or(keeps_belief);
        let (name, only_opening) = match name.source {
            PolicySource::OpeningOf(path) => (path.display().to_string(), true),
            source => (source.to_string(), false),
        };
        // One table may serve several solvers that are named, so each takes only its own keys.
        let named = name.parse().ok().map(|solver| solve.for_solver(solver));
        let solve = named.or_else(|| (name == SOLVED).then(|| solve.clone()));
        Self { name, is_heuristic, is_own, guarded, only_opening, solve }
    }

    /// Whether that depth would change what it does.
    fn gains_by(&self, lookahead: usize) -> bool {
        let is_network =
            self.solve.as_ref().is_some_and(|solve| solve.solver == SolverKind::Network);
        match self.is_heuristic {
            true => lookahead > 1 && Heuristic::value_function(&self.name).is_some(),
            false => !self.is_own && lookahead > usize::from(self.only_opening || is_network),
        }
    }
}

impl SearchDescription {
    /// Resets the settings that cannot affect this search, so that one list serves all policies.
    pub fn without_unused_settings(mut self) -> Self {
        let (team, settings) = (&self.team, &mut self.settings);
        let all_can = team.iter().all(|member| member.gains_by(usize::MAX));
        settings
            .lookahead
            .take_if(|depth| !all_can || !team.iter().any(|member| member.gains_by(*depth)));
        if team.iter().all(|member| member.name != "thompson") {
            settings.persistence = SearchSettings::default().persistence;
        }
        if team.iter().all(|member| !member.is_own) {
            settings.no_belief = false;
            if !settings.keeps_paths() {
                settings.antennae = None;
            }
        }
        if team.iter().all(|member| member.solve.is_none()) {
            self.solver_seeds = 1;
        }
        settings.allow_mismatch &= self.trained_on != self.tested_on || settings.world.is_some();
        self
    }

    pub fn is_in_movie(&self) -> bool {
        self.settings.flow_time.is_some()
    }

    /// The part of it that the searcher knows of. One without memory knows no correlation.
    pub fn as_believed(&self) -> Self {
        let SearchSettings { model, flow_time, .. } = &self.settings;
        let remembers = model.history() > 0;
        let settings = SearchSettings {
            model: ModelSettings { alpha: model.alpha.filter(|_| remembers), ..model.clone() },
            flow_time: flow_time.filter(|&c| remembers && c != 1.0),
            ..SearchSettings::default()
        };
        Self { tested_on: self.trained_on, settings, ..self.clone() }
    }

    /// Whether the searcher has the problem's own likelihood and no more.
    pub fn is_plain(&self) -> bool {
        let SearchSettings { model, world, .. } = &self.settings;
        (model.alpha, model.fitted, model.history(), world) == (None, false, 0, &None)
            && self.level_ratios.is_empty()
            && self.trained_on == self.tested_on
    }
}
