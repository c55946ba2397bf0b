use std::path::PathBuf;

use anyhow::Result;
use plumetrace_base::monitor::Monitor;
use plumetrace_io::formats::map::MapLayout;
use plumetrace_stages::export::{self, ExportSettings};
use serde_json::{Value, json};

use super::flags::Flags;

/// Convert a model, a policy or a table for other programs
///
/// A model becomes .pomdp. A policy becomes APPL's .policy, or its bounds against time as .csv or
/// .parquet. Tables, statistics, maps and built-in problems become .csv, .parquet or .npy, and trials
/// .csv.
#[derive(clap::Args)]
#[command(mut_arg("model", |model| model.value_name("FILE_OR_MODEL")))]
#[command(after_help = "Examples:
  plumetrace export windy-medium -o windy.pomdp
  plumetrace export policy.h5 -o windy.policy
  plumetrace export tables.h5 -o tables.csv")]
pub(super) struct Arguments {
    #[command(flatten)]
    settings: Flags<ExportSettings>,
    #[command(flatten)]
    map: Flags<MapLayout>,
    /// Its extension chooses the format
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

impl Arguments {
    pub fn run(mut self, monitor: &Monitor) -> Result<Value> {
        self.settings.model.map = self.map.0;
        export::run(&self.settings, &self.output, monitor)?;
        Ok(json!({ "output": self.output.display().to_string() }))
    }
}
