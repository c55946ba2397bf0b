use anyhow::Result;
use indicatif::DecimalBytes;
use plumetrace_base::monitor::Monitor;
use serde_json::{Value, to_value};

use super::flags::Flags;
use crate::pipeline::{self, Forecast, Held, JobForecast};

/// Run a study: every job that is not up to date, and then the report
#[derive(clap::Args)]
#[command(after_help = "Examples:
  plumetrace run quickstart.toml
  plumetrace run quickstart.toml --set search.episodes=20000 --set simulate.winds=[3,9] --dry-run")]
pub(super) struct Arguments {
    #[command(flatten)]
    settings: Flags<pipeline::Settings>,
}

impl Arguments {
    pub fn run(self, monitor: &Monitor) -> Result<Value> {
        if !self.settings.dry_run {
            return Ok(to_value(pipeline::run(&self.settings, &Held::default(), monitor)?)?);
        }
        let forecast = pipeline::forecast(&self.settings, &Held::default())?;
        let mut json = to_value(&forecast)?;
        json["text"] = listing(&forecast).into();
        Ok(json)
    }
}

fn listing(forecast: &Forecast) -> String {
    let line = |job: &JobForecast| {
        let disk =
            if job.cached { "cached".into() } else { DecimalBytes(job.disk_bytes).to_string() };
        let memory =
            job.memory_bytes.map(|bytes| format!("about {} of memory", DecimalBytes(bytes)));
        let line =
            format!("{disk:>10}  {:24}  {}{}", job.name, job.label, memory.unwrap_or_default());
        format!("{}\n", line.trim_end())
    };
    format!(
        "{}{} jobs to run and {} cached; about {} of disk",
        forecast.jobs.iter().map(line).collect::<String>(),
        forecast.jobs_to_run,
        forecast.summary.jobs_cached,
        DecimalBytes(forecast.disk_bytes)
    )
}
