use std::path::PathBuf;

use anyhow::Result;
use plumetrace_base::monitor::Monitor;
use serde_json::Value;

use super::flags::Flags;
use crate::inspect::{Request, inspect};

/// Say what a file holds, and print the command that reads it
#[derive(clap::Args)]
#[command(after_help = "Examples:
  plumetrace inspect dumps/run_0.h5
  plumetrace inspect tracks.csv --time-column tau
  plumetrace inspect camera.tif --mean-image mean.png")]
pub(super) struct Arguments {
    /// Particle dumps, a movie, or a file that plumetrace wrote
    file: PathBuf,
    #[command(flatten)]
    request: Flags<Request>,
}

impl Arguments {
    pub fn run(self, monitor: &Monitor) -> Result<Value> {
        let description = inspect(&self.file, &self.request, monitor)?;
        let mut lines = vec![format!("{}: {}", self.file.display(), description.kind)];
        lines.extend(description.facts.iter().map(|(name, value)| {
            let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            format!("  {}: {value}", name.replace('_', " "))
        }));
        for (heading, items) in [
            ("Datasets (of a series, the first few):", &description.datasets),
            ("Read it with:", &description.commands),
        ] {
            lines.extend(items.first().map(|_| format!("\n{heading}")));
            lines.extend(items.iter().map(|item| format!("  {item}")));
        }
        lines.extend(description.notes.iter().map(|note| format!("\n{note}")));
        let mut json = serde_json::to_value(&description)?;
        json["text"] = lines.join("\n").into();
        Ok(json)
    }
}
