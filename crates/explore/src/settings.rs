//! The settings of an exploration.

use plumetrace_base::{
    ensure_usage, settings,
    settings::names::{BUDGET, CHECKPOINTS, RUNS},
    shard::Shard,
};
use serde::{Deserialize, Serialize};

use super::{agents::AgentKind, world::RoomSettings};

const MAX_BUDGET: usize = 100_000_000;
const MAX_RUNS: usize = 100_000;

settings! {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    pub struct ExploreSettings {
        pub room: RoomSettings,
        /// Who explores
        pub agent: AgentKind = AgentKind::Adaptive,
        /// Independent runs, each with its own maze, symbols, action order and start
        pub runs: usize = 10 => value("N"),
        /// The most steps of a run
        pub budget: usize = 500_000 => value("STEPS"),
        /// Score the model at this step, exploring on until then [default: on covering the room]
        pub score_at: Option<usize> => value("STEP"),
        /// Score it at these steps too, for the output file
        pub checkpoints: Vec<usize> => value("STEP,…").commas(),
        /// Hidden states for each symbol [default: twice the most states that share one]
        pub clones: Option<usize> => value("N"),
        /// Random steps in each round of efex [default: 210, or 10 in a jump maze, or 0 in a chain]
        pub walk_length: Option<usize> => value("L"),
        /// Keep the first run's room, trace and learned graph in the JSON output file
        pub portrait: bool,
        /// Seed of the rooms and of the agent
        pub seed: u64 = 0 => value("N"),
        /// Do only part K of N of the runs, for `plumetrace merge`
        pub shard: Shard = Shard::WHOLE => value("K/N"),
    }
}

impl ExploreSettings {
    pub(super) fn check(&self) -> anyhow::Result<()> {
        ensure_usage!((1..=MAX_RUNS).contains(&self.runs), "{RUNS} must be from 1 to {MAX_RUNS}");
        ensure_usage!(
            (1..=MAX_BUDGET).contains(&self.budget),
            "{BUDGET} must be from 1 to {MAX_BUDGET}"
        );
        ensure_usage!(
            self.last_score() <= self.budget,
            "step {} cannot be scored within a budget of {}: raise {BUDGET}",
            self.last_score(),
            self.budget
        );
        ensure_usage!(self.checkpoints.is_sorted_by(|a, b| a < b), "{CHECKPOINTS} must rise");
        ensure_usage!(self.shard.count <= self.runs, "there are more shards than runs");
        Ok(())
    }

    pub(super) fn last_score(&self) -> usize {
        self.score_at.max(self.checkpoints.last().copied()).unwrap_or(0)
    }
}
