use std::path::PathBuf;

use anyhow::Result;
use plumetrace_base::monitor::Monitor;
use plumetrace_io::formats::map::MapLayout;
use plumetrace_stages::solve::{self, SolveSettings};
use serde_json::Value;

use super::flags::Flags;

/// Solve a search problem or a .pomdp file for a policy
///
/// Ctrl-C or SIGTERM stops the solver and writes the best policy so far.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  plumetrace solve windy-medium --time 10 -o policy.h5
  plumetrace solve tables.h5 --aware --discount 0.99 --iterations 40 -o policy.h5
  plumetrace solve isotropic:n=3,rate=2 --source-radius 1 --time 60 -o policy.h5
  plumetrace solve Tiger.pomdp --solver sarsop --precision 0.001 -o Tiger.policy")]
pub(super) struct Arguments {
    #[command(flatten)]
    settings: Flags<SolveSettings>,
    #[command(flatten)]
    map: Flags<MapLayout>,
    /// The policy: HDF5, or APPL's XML if the name ends in .policy
    #[arg(short, long, value_name = "POLICY")]
    output: PathBuf,
}

impl Arguments {
    pub fn run(mut self, monitor: &Monitor) -> Result<Value> {
        self.settings.model.map = self.map.0;
        Ok(serde_json::to_value(solve::run(&self.settings, &self.output, monitor)?)?)
    }
}
