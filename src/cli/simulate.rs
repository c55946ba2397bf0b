use std::path::PathBuf;

use anyhow::Result;
use plumetrace_base::monitor::Monitor;
use plumetrace_flow::SimulateSettings;
use plumetrace_stages::simulate;
use serde_json::{Value, to_value};

use super::flags::Flags;

/// Simulate turbulence with plumes of tracers, or resume such a simulation
#[derive(clap::Args)]
#[command(after_help = "Run the same command again to resume from the last checkpoint.

Example:
  plumetrace simulate --grid 128,64,64 --winds 3,9 --frames 500 --store movies -o flow")]
pub(super) struct Arguments {
    #[command(flatten)]
    settings: Flags<SimulateSettings>,
    /// Only estimate the time, memory and disk space
    #[arg(long)]
    dry_run: bool,
    /// The folder for dumps, movies, diagnostics and the checkpoint
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
}

impl Arguments {
    pub fn run(self, monitor: &Monitor) -> Result<Value> {
        if self.dry_run {
            self.settings.validate()?;
            return Ok(to_value(self.settings.cost())?);
        }
        Ok(to_value(simulate::run(&self.settings, &self.output, monitor)?)?)
    }
}
