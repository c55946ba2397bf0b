use std::path::PathBuf;

use anyhow::Result;
use plumetrace_base::monitor::Monitor;
use plumetrace_explore::ExploreSettings;
use plumetrace_stages::explore;
use serde_json::Value;

use super::flags::Flags;

/// Send an agent through a room whose states look alike, and score its coverage and its model
#[derive(clap::Args)]
#[command(after_help = "Examples:
  plumetrace explore grid-2d --agent adaptive --unique-fraction 0.3 --runs 10
  plumetrace explore my-map.txt --agent efex --score-at 5000 -o runs.csv")]
pub(super) struct Arguments {
    #[command(flatten)]
    settings: Flags<ExploreSettings>,
    /// Write everything as .json, which shards need, or a row for each run as .csv or .parquet
    #[arg(short, long, value_name = "RUNS.json")]
    output: Option<PathBuf>,
}

impl Arguments {
    pub fn run(self, monitor: &Monitor) -> Result<Value> {
        Ok(serde_json::to_value(explore::run(&self.settings, self.output.as_deref(), monitor)?)?)
    }
}
