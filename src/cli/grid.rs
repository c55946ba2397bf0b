use std::path::PathBuf;

use anyhow::Result;
use plumetrace_base::monitor::Monitor;
use plumetrace_stages::grid::{GridSettings, grid};
use serde_json::Value;

use super::flags::Flags;

/// Count particles in the cells of a window around the source, frame by frame
#[derive(clap::Args)]
#[command(after_help = "Examples:
  plumetrace grid dumps/*.h5 --source 3,3,3 --source-cell 4,10 --shape 21,21 \\
      --cell 0.25 --slab 1 -o movie.h5
  plumetrace grid run.h5 --positions '/fields/{step}/r' --period 6.2832,6.2832,6.2832 \\
      --source 1,3,3 --source-cell 4,10 --shape 21,21 --cell 0.25 --slab 1 -o movie.h5
  plumetrace grid dumps --source 3,3,3 --source-cell 4,10,10 --shape 41,21,21 \\
      --cell 0.25 -o box.h5

`plumetrace inspect DUMP` prints the command for a file.")]
pub(super) struct Arguments {
    /// The movie to write
    #[arg(short, long, value_name = "MOVIE.h5")]
    output: PathBuf,
    #[command(flatten)]
    settings: Flags<GridSettings>,
}

impl Arguments {
    pub fn run(self, monitor: &Monitor) -> Result<Value> {
        Ok(serde_json::to_value(grid(&self.settings, &self.output, monitor)?)?)
    }
}
