use plumetrace_stages::grid::frame_without_slab;
use std::path::PathBuf;

use anyhow::Result;
use plumetrace_base::monitor::Monitor;
use serde_json::{Value, json};

/// Draw a study's figures, tables and HTML index again, from its stored results
#[derive(clap::Args)]
#[command(after_help = "Example:\n  plumetrace report results/quickstart")]
pub(super) struct Arguments {
    /// The folder that `run` wrote
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

impl Arguments {
    pub fn run(self, monitor: &Monitor) -> Result<Value> {
        Ok(
            json!({ "report": plumetrace_report::render(&self.folder, frame_without_slab, monitor)?.display().to_string() }),
        )
    }
}
