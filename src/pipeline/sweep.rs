//! The table of a set of searches, and every combination of its lists.

use std::num::NonZeroUsize;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{
    flags::{Flags, StudyKeys},
    point::{Member, Point},
    tables::{Joined, Label, List, Partial},
};
use crate::{
    formats::movie::MovieLayout,
    model::{Prior, Start},
    settings::Settings,
    stages::{search::SearchSettings, solve::SolveSettings},
    usage::ensure_usage,
};

const MAX_POINTS: usize = 10_000;

pub(super) type SweepTable = Joined<Sweep, Flags<SearchSettings>>;

/// The keys that take lists, and those that only a study has.
#[derive(Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Sweep {
    pub policy: List<String>,
    pub team: List<Teammates>,
    pub guard: List<bool>,
    pub no_guard: Option<bool>,
    pub lookahead: List<usize>,
    /// An empty list of winds or thresholds stands for all of them.
    pub wind: List<Label>,
    pub threshold: List<f64>,
    pub trained_on: List<Label>,
    pub tested_on: List<Label>,
    /// The default is the movie, if there is one and no `alpha` or `world`.
    pub environment: List<Environment>,
    pub world: List<String>,
    pub flow_time: List<f64>,
    /// Whether the study gives that, and does not leave it to the default.
    #[serde(skip)]
    pub has_flow_time: bool,
    pub alpha: List<f64>,
    pub aware: List<bool>,
    pub history: List<usize>,
    pub fitted: List<bool>,
    /// The bounds of further levels, as multiples of the threshold. They make one model.
    pub level_ratios: List<f64>,
    pub start: List<Start>,
    pub prior: List<Prior>,
    pub source_radius: List<f64>,
    pub false_alarm: List<f64>,
    pub miss: List<f64>,
    pub episodes: NonZeroUsize,
    pub shards: NonZeroUsize,
    pub solver_seeds: NonZeroUsize,
    pub solve: Partial<SolveSettings>,
}

/// An item of `team`: one member of the only team, or the whole of one of several.
#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a policy, or a list of policies")]
pub(super) enum Teammates {
    Written(String),
    Listed(Vec<String>),
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Environment {
    Movie,
    Model,
}

impl StudyKeys for SearchSettings {
    fn reserved() -> Vec<&'static str> {
        let own = ["model", "movie", "frames", "shard", "map_axes", "map_source_cell"];
        MovieLayout::flags().iter().map(|flag| flag.name).chain(own).collect()
    }
}

impl Default for Sweep {
    fn default() -> Self {
        let policies = ["solved", "space-aware", "infotaxis", "cast-and-surge"];
        Self {
            policy: List(policies.map(String::from).into()),
            team: List::default(),
            guard: List::default(),
            no_guard: None,
            lookahead: List::default(),
            wind: List::default(),
            threshold: List::default(),
            trained_on: List::default(),
            tested_on: List::default(),
            environment: List::default(),
            world: List::default(),
            flow_time: List(vec![1.0]),
            has_flow_time: false,
            alpha: List::default(),
            aware: List(vec![false]),
            history: List::default(),
            fitted: List(vec![false]),
            level_ratios: List::default(),
            start: List::default(),
            prior: List::default(),
            source_radius: List::default(),
            false_alarm: List::default(),
            miss: List::default(),
            episodes: const { NonZeroUsize::new(5000).unwrap() },
            shards: NonZeroUsize::MIN,
            solver_seeds: NonZeroUsize::MIN,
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

    /// `plain` with each combination of the values. Who searches varies fastest.
    pub fn points(&self, plain: &Point, has_movie: bool) -> Result<Vec<Point>> {
        let mut points = Points(self.environments(plain, has_movie)?);
        points.cross(&self.start, |point, &start| point.model.protocol.start = start)?;
        points.cross(&self.prior, |point, &prior| point.model.protocol.prior = prior)?;
        points.cross(&self.source_radius, |point, &r| point.model.protocol.source_radius = r)?;
        points.cross(&self.false_alarm, |point, &p| point.model.noise.false_alarm = p)?;
        points.cross(&self.miss, |point, &p| point.model.noise.miss = p)?;
        points.cross(&self.fitted, |point, &fitted| point.model.fitted = fitted)?;
        points.cross(&self.histories()?, |point, &history| point.remember(history))?;
        points.cross(&self.teams()?, |point, team| point.team.clone_from(team))?;
        points.cross(&self.lookahead, |point, &depth| point.look_ahead(depth))?;
        points.0.retain(|point| !point.team.is_empty());
        Ok(points.0)
    }

    pub fn histories(&self) -> Result<Vec<usize>> {
        ensure_usage!(
            self.history.is_empty() || self.aware[..] == [false],
            "aware = true is history = 1: give one of the two keys"
        );
        let aware = self.aware.iter().map(|&aware| usize::from(aware));
        Ok(if self.history.is_empty() { aware.collect() } else { self.history.to_vec() })
    }

    /// A single searcher is a team of one.
    fn teams(&self) -> Result<Vec<Vec<Member>>> {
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
        let guards: Vec<Option<bool>> = match (&self.guard[..], self.no_guard == Some(true)) {
            ([], no_guard) => vec![no_guard.then_some(false)],
            (listed, no_guard) => {
                ensure_usage!(!no_guard, "guard cannot go with no_guard");
                listed.iter().copied().map(Some).collect()
            }
        };
        let guarded = |guard| {
            teams.iter().map(move |team| team.iter().map(|name| Member::new(name, guard)).collect())
        };
        Ok(guards.into_iter().flat_map(guarded).collect())
    }

    /// The movie at each flow time, and then each model at each α.
    fn environments(&self, plain: &Point, has_movie: bool) -> Result<Vec<Point>> {
        for (key, values) in [("flow_time", &self.flow_time), ("alpha", &self.alpha)] {
            for &value in values.iter() {
                ensure_usage!(
                    value >= 0.0 && value.is_finite(),
                    "{key} must be 0 or more, not {value}"
                );
            }
        }
        for (key, count) in [
            ("flow_time", self.flow_time.len()),
            ("aware", self.aware.len()),
            ("fitted", self.fitted.len()),
        ] {
            ensure_usage!(count > 0, "{key} needs at least one value");
        }
        let needs_model = self.alpha.len() + self.world.len() > 0;
        let (in_movie, in_model) = match &self.environment[..] {
            [] => (has_movie && !needs_model, !has_movie || needs_model),
            listed => (listed.contains(&Environment::Movie), listed.contains(&Environment::Model)),
        };
        ensure_usage!(has_movie || !in_movie, "a [model] has no movie to search in");
        ensure_usage!(in_model || !needs_model, "alpha and world need environment = \"model\"");
        ensure_usage!(
            in_movie || self.flow_time.len() == 1,
            "a list of flow times needs environment = \"movie\"; sweep alpha in a sweep of its own"
        );
        ensure_usage!(
            self.world.is_empty() || !self.is_crossed(),
            "world cannot go with trained_on or tested_on: list that world as a [[model]]"
        );
        let mut movies = Points(Vec::from_iter(in_movie.then(|| plain.clone())));
        movies.cross(&self.flow_time, |point, &c| point.flow_time = Some(c))?;
        let mut models = Points(Vec::from_iter(in_model.then(|| plain.clone())));
        models.cross(&self.world, |point, world| point.world = Some(world.clone()))?;
        models.cross(&self.alpha, |point, &alpha| point.model.alpha = Some(alpha))?;
        Ok([movies.0, models.0].concat())
    }
}

struct Points(Vec<Point>);

impl Points {
    /// An empty list leaves the points as they are.
    fn cross<T>(&mut self, values: &[T], set: impl Fn(&mut Point, &T)) -> Result<()> {
        ensure_usage!(
            self.0.len() * values.len() <= MAX_POINTS,
            "a sweep has over {MAX_POINTS} searches"
        );
        let with = |point: &Point, value| {
            let mut point = point.clone();
            set(&mut point, value);
            point
        };
        if !values.is_empty() {
            let rows = self.0.iter().map(|point| values.iter().map(|value| with(point, value)));
            self.0 = rows.flatten().collect();
        }
        Ok(())
    }
}
