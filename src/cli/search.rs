use std::path::PathBuf;

use anyhow::Result;
use plumetrace_base::monitor::Monitor;
use plumetrace_stages::search::{self, Inputs, SearchSettings};
use serde_json::Value;

use super::flags::Flags;

/// Run a policy's searches in a model or in a movie
///
/// Traces go beside the trials, as NAME.traces.h5 or NAME.paths.parquet. In a movie, cast-and-surge
/// and random need no MODEL.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  plumetrace search windy-medium --policy infotaxis --episodes 20000
  plumetrace search tables.h5 --policy policy.h5 --movie movie.h5 --frames 2000: -o trials.parquet
  plumetrace search map.dat --source-cell 10,25 --axes yx --policy space-aware
  plumetrace search isotropic:n=3,rate=2 --team infotaxis,blend:0.5 --source-radius 1.5
  plumetrace search windy-medium --world windy-low --policy infotaxis --guard --traces failures")]
pub(super) struct Arguments {
    #[command(flatten)]
    settings: Flags<SearchSettings>,
    /// A row for each episode, as .parquet or .csv
    #[arg(short, long, value_name = "TRIALS")]
    output: Option<PathBuf>,
}

impl Arguments {
    pub fn run(self, monitor: &Monitor) -> Result<Value> {
        Ok(serde_json::to_value(search::run(
            &self.settings,
            Inputs::default(),
            self.output.as_deref(),
            monitor,
        )?)?)
    }
}
