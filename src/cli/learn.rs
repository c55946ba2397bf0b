use anyhow::Result;
use plumetrace_base::monitor::Monitor;
use plumetrace_stages::learn::{self, LearnOutputs, LearnSettings};
use serde_json::Value;

use super::flags::Flags;

/// Learn the graph behind recorded walks of actions and observations
#[derive(clap::Args)]
#[command(after_help = "Examples:
  plumetrace learn walk.csv -o model.h5 --svg graph.svg --states states.csv
  plumetrace learn log.csv --action-column key --observation-column colour --edges edges.csv
  plumetrace learn another-walk.csv --model model.h5")]
pub(super) struct Arguments {
    #[command(flatten)]
    settings: Flags<LearnSettings>,
    #[command(flatten)]
    outputs: Flags<LearnOutputs>,
}

impl Arguments {
    pub fn run(self, monitor: &Monitor) -> Result<Value> {
        Ok(serde_json::to_value(learn::run(&self.settings, &self.outputs, monitor)?)?)
    }
}
