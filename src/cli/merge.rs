use std::path::PathBuf;

use anyhow::Result;
use plumetrace_base::monitor::Monitor;
use serde_json::Value;

/// Join the shards of a movie, of a search's trials or of an exploration's runs
#[derive(clap::Args)]
#[command(after_help = "Examples:
  plumetrace merge movie-*.h5 -o whole.h5
  plumetrace merge trials-*.parquet -o whole.parquet")]
pub(super) struct Arguments {
    /// Every shard of one job, in any order
    #[arg(value_name = "SHARD", required = true)]
    shards: Vec<PathBuf>,
    /// The file that the job would have written without --shard
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

impl Arguments {
    pub fn run(self, monitor: &Monitor) -> Result<Value> {
        plumetrace_stages::merge::merge(&self.shards, &self.output, monitor)
    }
}
