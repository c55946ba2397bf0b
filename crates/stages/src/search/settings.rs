//! What to search, with which policies, and where.

use std::{
    num::NonZeroUsize,
    path::{Path, PathBuf},
};

use anyhow::Result;
use plumetrace_base::{
    ensure_usage,
    geometry::Indices,
    settings,
    settings::{
        Role,
        names::{
            ANTENNAE, DISCOUNT, EPISODES, FLOW_TIME, FRAMES, GUARD, MAX_TIME, NO_GUARD, POLICY,
            TEAM, THRESHOLD, WORLD_HISTORY,
        },
    },
    shard::Shard,
};
use plumetrace_io::{
    formats::{
        map::MapLayout,
        movie::{self, MovieLayout},
    },
    store::Provenance,
};
use plumetrace_plume::movie::FrameRange;
use plumetrace_search::{
    model::MAX_HISTORY,
    policies::{DEFAULT_DISCOUNT, DEFAULT_PERSISTENCE},
};
use serde::{Deserialize, Serialize};

use super::{policy_name::PolicyName, selection::Selection};
use crate::model::{ModelName, ModelSettings};

const MAX_EPISODES: usize = 100_000_000;
const MAX_ANTENNAE: usize = 1000;
const MAX_FLOW_TIME: f64 = 1e6;
const LAYOUT: &str = "Layout, where neither the files nor the tables show it";
const LONGEST_TIME: usize = 1_000_000_000;

settings! {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(default, deny_unknown_fields)]
    pub struct SearchSettings {
        pub model: ModelSettings => required_unless("movie"),
        /// A solved policy's file, opening:FILE, or tuned, infotaxis, space-aware, cast-and-surge, qmdp,
        /// thompson, most-likely-state, voting, mean-distance, greedy, random, p-over-d or blend:W
        pub policy: Option<PolicyName> => value("NAME|FILE").required_unless("team"),
        /// The policies of up to 32 searchers that share one belief
        pub team: Vec<PolicyName> => value("P,P,…").commas().conflicts("policy"),
        /// Choose by the values this many moves ahead; for infotaxis, space-aware and solved policies
        pub lookahead: Option<usize> => value("D").role(Role::Tuning),
        /// Break loops with the loop guard [default: for solved policies and tuned]
        pub guard: bool => conflicts("no_guard"),
        /// Let every policy loop
        pub no_guard: bool,
        /// Show a policy of your own no belief, and let it stay in place by a move of its own
        pub no_belief: bool => role(Role::Tuning),
        /// Your own policy and the paths also get the concentration D cells to either side, across the wind
        pub antennae: Option<usize> => value("D").requires("movie").role(Role::Tuning),
        /// How many searches to run
        pub episodes: usize = 1000 => value("N").role(Role::Extent),
        /// A search fails after this many moves [default: the problem's own, or 1000 or more by its size]
        pub max_time: Option<usize> => value("T").heading("Protocol"),
        /// Start every episode in a model with this many hits [default: drawn]
        pub first_hit: Option<usize> => value("H").conflicts("movie").heading("Protocol"),
        /// Draw the observations from this model, which the searcher does not know
        pub world: Option<ModelName> => value("MODEL").conflicts("movie").heading("World"),
        /// The world's observations depend on the last K [default: the searcher's history]
        pub world_history: Option<usize> => value("K").conflicts("movie").heading("World"),
        /// The world's window has walls, as a tank does: a move out of it stays put
        pub walls: bool => heading("World"),
        /// Search in this concentration movie, not in the model
        pub movie: Option<PathBuf> => value("FILE").heading("World"),
        /// The part of the movie to search [default: the frames that the tables were not counted on]
        pub frames: Option<FrameRange>
            => value("START:END").requires("movie").hyphens().heading("World"),
        /// The least concentration that is a hit, or one for each level [default: the tables']
        #[serde(deserialize_with = "none_one_or_many")]
        pub threshold: Vec<f64>
            => value("C").requires("movie").commas().hyphens().heading("World"),
        /// Frames of the movie per step; 0 freezes the flow [default: the tables' lag, or 1]
        pub flow_time: Option<f64> => value("C").requires("movie").heading("World"),
        /// Search in a movie or world even if its cells or slab differ from the model's
        pub allow_mismatch: bool => heading("World").role(Role::Extent),
        pub layout: MovieLayout => heading(LAYOUT),
        /// A study says all there is to say of each movie, so it takes no layout from the tables.
        #[serde(skip)]
        pub layout_is_whole: bool => skip(),
        /// The team under each resample of the tables, where a study has solved its policies again.
        #[serde(skip)]
        pub resampled_teams: Vec<Vec<PolicyName>> => skip(),
        /// The axes of the model's plain map [default: --axes]
        pub map_axes: Option<String> => value("ORDER").heading(LAYOUT),
        /// The source's cell in it [default: --source-cell]
        pub map_source_cell: Option<Indices> => value("I,J[,K]").heading(LAYOUT),
        /// The axes of the world's plain map [default: --axes]
        pub world_axes: Option<String> => value("ORDER").requires("world").heading(LAYOUT),
        /// The source's cell in it [default: --source-cell]
        pub world_source_cell: Option<Indices>
            => value("I,J[,K]").requires("world").heading(LAYOUT),
        /// The discount of the reported reward and of qmdp [default: a solved policy's own, or 0.98]
        pub discount: Option<f64> => value("G").role(Role::Tuning),
        /// Steps for which thompson keeps a target
        pub persistence: NonZeroUsize = DEFAULT_PERSISTENCE => value("STEPS").role(Role::Tuning),
        /// Store whole episodes: the first N, failures[:N], longest[:N] or episodes:A,B,…; or paths, for
        /// every episode without its beliefs
        pub traces: Option<Selection> => value("WHICH").role(Role::Extent),
        /// Searches with the same seed have the same starts
        pub seed: u64 = 0 => value("N"),
        /// Run only part K of N of the episodes; `merge` joins the parts
        pub shard: Shard = Shard::WHOLE => value("K/N"),
    }
}

/// Version 1 files record no threshold or one.
fn none_one_or_many<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Vec<f64>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a number or a list of numbers")]
    enum Thresholds {
        Many(Vec<f64>),
        AtMostOne(Option<f64>),
    }
    Ok(match Thresholds::deserialize(from)? {
        Thresholds::Many(many) => many,
        Thresholds::AtMostOne(one) => one.into_iter().collect(),
    })
}

impl SearchSettings {
    pub fn validate(&self) -> Result<()> {
        ensure_usage!(
            (1..=MAX_EPISODES).contains(&self.episodes),
            "{EPISODES} must be from 1 to {MAX_EPISODES}"
        );
        ensure_usage!(
            self.max_time.is_none_or(|time| (2..=LONGEST_TIME).contains(&time)),
            "{MAX_TIME} must be 2 or more, and at most {LONGEST_TIME}"
        );
        ensure_usage!(
            self.flow_time.is_none_or(|frames| (0.0..=MAX_FLOW_TIME).contains(&frames)),
            "{FLOW_TIME} must be from 0 to {MAX_FLOW_TIME}"
        );
        let discount = self.discount.unwrap_or(DEFAULT_DISCOUNT);
        ensure_usage!(
            discount > 0.0 && discount <= 1.0,
            "{DISCOUNT} must be above 0 and at most 1"
        );
        ensure_usage!(
            self.frames.is_none_or(|frames| frames.stride == 1),
            "{FRAMES} takes no stride here; use {FLOW_TIME}"
        );
        ensure_usage!(
            self.threshold.iter().all(|least| least.is_finite())
                && self.threshold.is_sorted_by(|a, b| a < b),
            "{THRESHOLD} must be finite, and rise from level to level"
        );
        ensure_usage!(
            self.world_history.is_none_or(|history| history <= MAX_HISTORY),
            "{WORLD_HISTORY} must be from 0 to {MAX_HISTORY}"
        );
        ensure_usage!(
            self.antennae.is_none_or(|cells| cells <= MAX_ANTENNAE),
            "{ANTENNAE} must be at most {MAX_ANTENNAE}"
        );
        ensure_usage!(!(self.guard && self.no_guard), "{GUARD} cannot go with {NO_GUARD}");
        ensure_usage!(
            self.policy.is_none() || self.team.is_empty(),
            "{POLICY} cannot go with {TEAM}"
        );
        Ok(())
    }

    /// Whether a caller's own policy or agent is shown a belief.
    pub fn shows_belief(&self) -> bool {
        !self.no_belief && self.model.model.is_given()
    }

    pub fn keeps_paths(&self) -> bool {
        self.traces == Some(Selection::Paths)
    }

    /// The policy of each searcher.
    pub fn policies(&self) -> &[PolicyName] {
        if self.team.is_empty() { self.policy.as_slice() } else { &self.team }
    }

    /// The searcher's model, with the layout of its plain map.
    pub fn model_settings(&self) -> ModelSettings {
        let mut model = self.model.clone();
        if model.map == MapLayout::default() {
            model.map = self.map_layout(&self.map_axes, self.map_source_cell);
        }
        model
    }

    /// The world's model, if it is not the searcher's. `--alpha` holds in both.
    pub fn world_settings(&self) -> Option<ModelSettings> {
        let map = self.map_layout(&self.world_axes, self.world_source_cell);
        let named = |model| ModelSettings { model, map, fitted: false, ..self.model.clone() };
        self.world.clone().map(named)
    }

    /// A map with flags of its own takes only the source's cell from the shared ones.
    fn map_layout(&self, axes: &Option<String>, source_cell: Option<Indices>) -> MapLayout {
        let shared = MapLayout::from(&self.layout);
        if axes.is_none() && source_cell.is_none() {
            return shared;
        }
        let (axes, source_cell) =
            (axes.clone().or(shared.axes), source_cell.or(shared.source_cell));
        MapLayout { axes, source_cell, ..MapLayout::default() }
    }

    /// The inputs with the background, and with a folder or pattern of images as its files.
    pub fn files(&self) -> Vec<PathBuf> {
        movie::inputs(self.inputs(), &self.layout)
    }

    /// What is held in memory has a name, but no file.
    pub fn provenance(&self) -> Result<Provenance> {
        Provenance::new(self, self.files().into_iter().filter(|path| path.is_file()))
    }

    pub fn inputs(&self) -> impl Iterator<Item = &Path> {
        let world = self.world.as_ref().and_then(ModelName::file);
        let policies = self.policies().iter().filter_map(PolicyName::file);
        self.model.file().into_iter().chain(policies).chain(world).chain(self.movie.as_deref())
    }
}
