use std::path::PathBuf;

use anyhow::Result;
use plumetrace_base::monitor::Monitor;
use plumetrace_report::{Style, describe_plume};
use plumetrace_stages::statistics::{self, Summary};
use serde_json::Value;

use super::flags::Flags;

/// Measure a plume: its mean, intermittency, whiffs and blanks, and correlations
#[derive(clap::Args)]
#[command(after_help = "Examples:
  plumetrace statistics movie.h5 --threshold 5 --symmetry mirror -o statistics.h5 --report plume
  plumetrace statistics dye.nc --source-cell 10,25 --probe 30,25 --probe 30,32 -o statistics.h5")]
pub(super) struct Arguments {
    /// The file of statistics
    #[arg(short, long, value_name = "STATISTICS.h5")]
    output: PathBuf,
    /// Also write their figures and a page into this folder
    #[arg(long, value_name = "DIR")]
    report: Option<PathBuf>,
    #[command(flatten)]
    settings: Flags<statistics::Settings>,
}

impl Arguments {
    pub fn run(self, monitor: &Monitor) -> Result<Value> {
        let statistics = statistics::run(&self.settings, &self.output, monitor)?;
        let mut json = serde_json::to_value(Summary::of(&statistics))?;
        if let Some(folder) = &self.report {
            let settings = serde_json::to_value(&*self.settings)?;
            let index = describe_plume(&statistics, settings, &Style::default(), folder, monitor)?;
            json["report"] = index.display().to_string().into();
        }
        Ok(json)
    }
}
