//! One search of a study: who searches, what they believe, and where.

use std::path::Path;

use super::plan::labelled;
use crate::{
    model::{Prior, Start},
    policies::Heuristic,
    pomdp::SolverKind,
    report,
    stages::{
        model::ModelSettings,
        search::{OPENING_PREFIX, PolicyName, PolicySource},
    },
};

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Point {
    /// The indices of the problem that the searchers know, and of the one that they search in.
    pub trained_on: usize,
    pub tested_on: usize,
    pub team: Vec<Member>,
    pub lookahead: Option<usize>,
    /// Without the model's name or layout, which are the problem's.
    pub model: ModelSettings,
    pub level_ratios: Vec<f64>,
    /// Frames per step. A search in a model has none.
    pub flow_time: Option<f64>,
    /// A model that is no problem of the study.
    pub world: Option<String>,
    pub world_history: Option<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Member {
    /// A heuristic, `solved`, a solver or a file.
    pub name: String,
    pub is_heuristic: bool,
    pub guarded: bool,
    pub only_opening: bool,
}

impl Member {
    /// A prefix of its own comes before `guard`, and that before the policy's habit.
    pub fn new(written: &str, guard: Option<bool>) -> Self {
        let name = PolicyName::from(written);
        let is_heuristic = matches!(name.source, PolicySource::Heuristic(_));
        let guarded = name.guard.or(guard).unwrap_or(!is_heuristic);
        let (name, only_opening) = match name.source {
            PolicySource::OpeningOf(path) => (path.display().to_string(), true),
            source => (source.to_string(), false),
        };
        Self { name, is_heuristic, guarded, only_opening }
    }

    /// Whether that depth would change what it does.
    fn gains_by(&self, lookahead: usize) -> bool {
        match self.is_heuristic {
            true => lookahead > 1 && Heuristic::value_function(&self.name).is_some(),
            false => {
                lookahead
                    > usize::from(self.only_opening || self.name == SolverKind::Network.name())
            }
        }
    }

    fn is_unusual(&self) -> bool {
        self.guarded == self.is_heuristic
    }

    fn prefix(&self) -> &'static str {
        match (self.is_unusual(), self.guarded) {
            (false, _) => "",
            (true, true) => "guarded:",
            (true, false) => "unguarded:",
        }
    }

    fn part(&self) -> &'static str {
        if self.only_opening { OPENING_PREFIX } else { "" }
    }

    fn short_name(&self) -> String {
        let stem = Path::new(&self.name).file_stem().filter(|_| !self.is_heuristic);
        format!("{}{}", self.part(), stem.unwrap_or(self.name.as_ref()).display())
    }
}

impl Point {
    pub fn remember(&mut self, history: usize) {
        self.model.aware = history == 1;
        self.model.history = Some(history).filter(|&history| history > 1);
    }

    /// Searchers that cannot look ahead search as they are, so that one list serves all policies.
    pub fn look_ahead(&mut self, depth: usize) {
        let can = |member: &Member| member.gains_by(usize::MAX);
        let changes = self.team.iter().all(can) && self.team.iter().any(|one| one.gains_by(depth));
        self.lookahead = changes.then_some(depth);
    }

    /// The part of this point that the searcher knows of. One without memory knows no correlation.
    pub fn as_believed(&self) -> Self {
        let remembers = self.model.history() > 0;
        let alpha = self.model.alpha.filter(|_| remembers);
        Self {
            trained_on: self.trained_on,
            tested_on: self.trained_on,
            model: ModelSettings { alpha, ..self.model.clone() },
            level_ratios: self.level_ratios.clone(),
            flow_time: self.flow_time.filter(|&c| remembers && c != 1.0),
            ..Self::default()
        }
    }

    /// Whether the searcher has the problem's own likelihood and no more.
    pub fn is_plain(&self) -> bool {
        let ModelSettings { alpha, fitted, .. } = self.model;
        (alpha, fitted, self.model.history(), &self.world) == (None, false, 0, &None)
            && self.level_ratios.is_empty()
            && self.trained_on == self.tested_on
    }

    pub fn differs_only_in_team(&self, other: &Self) -> bool {
        *self == Self { team: self.team.clone(), lookahead: self.lookahead, ..other.clone() }
    }

    pub fn team_label(&self) -> String {
        let names = self
            .team
            .iter()
            .map(|member| format!("{}{}{}", member.prefix(), member.part(), member.name));
        let depth = self.lookahead.map(|depth| format!("lookahead {depth}"));
        labelled([names.collect::<Vec<_>>().join(" + ")].into_iter().chain(depth))
    }

    /// What sets it apart from the plain search.
    pub fn conditions_label(&self) -> String {
        let ModelSettings { aware, history, fitted, alpha, ref protocol, noise, .. } = self.model;
        let positive = |name: &str, value: f64| (value > 0.0).then(|| format!("{name} {value}"));
        let parts = [
            self.flow_time.filter(|&c| c != 1.0).map(|c| format!("c {c}")),
            alpha.map(|alpha| format!("α {alpha}")),
            aware.then(|| "aware".to_owned()),
            history.map(|history| format!("history {history}")),
            fitted.then(|| "fitted".to_owned()),
            report::levels_in_words(&self.level_ratios),
            (protocol.start != Start::Hit).then(|| format!("start {}", protocol.start)),
            (protocol.prior != Prior::Uniform).then(|| format!("prior {}", protocol.prior)),
            positive("radius", protocol.source_radius),
            positive("false alarm", noise.false_alarm),
            positive("miss", noise.miss),
            self.world_name().map(|world| format!("world {world}")),
        ];
        labelled(parts.into_iter().flatten())
    }

    fn world_name(&self) -> Option<String> {
        let file_name = |name: &str| Some(Path::new(name).file_name()?.display().to_string());
        let name = self.world.as_deref().and_then(file_name);
        let Some(history) = self.world_history else { return name };
        Some(format!("{}with history {history}", name.map_or(String::new(), |name| name + " ")))
    }

    /// Its entry in the manifest, as yet without files.
    pub fn entry(&self) -> report::Search {
        let ModelSettings { fitted, alpha, ref protocol, noise, .. } = self.model;
        let guarded = self.team[0].guarded;
        let alike = self.team.iter().all(|member| member.guarded == guarded);
        let name = |member: &Member| {
            format!("{}{}", if alike { "" } else { member.prefix() }, member.short_name())
        };
        report::Search {
            policy: self.team.iter().map(name).collect::<Vec<_>>().join(","),
            guard: (alike && self.team.iter().any(Member::is_unusual)).then_some(guarded),
            lookahead: self.lookahead,
            trained_on: Some(self.trained_on).filter(|&index| index != self.tested_on),
            fitted,
            aware: self.model.history() > 0,
            history: self.model.history(),
            level_ratios: self.level_ratios.clone(),
            world: self.world_name(),
            protocol: report::Protocol {
                start: (protocol.start != Start::Hit).then(|| protocol.start.to_string()),
                prior: (protocol.prior != Prior::Uniform).then(|| protocol.prior.to_string()),
                source_radius: protocol.source_radius,
                false_alarm: noise.false_alarm,
                miss: noise.miss,
            },
            alpha,
            flow_time: self.flow_time,
            ..report::Search::default()
        }
    }
}
