use std::path::PathBuf;

use anyhow::Result;
use plumetrace_base::monitor::Monitor;
use plumetrace_stages::likelihood::{self, TableSummary};
use serde_json::Value;

use super::flags::Flags;

/// Estimate the probabilities of a hit from concentration movies
#[derive(clap::Args)]
#[command(after_help = "Examples:
  plumetrace likelihood movie.h5 --relative-threshold 2 --symmetry mirror -o tables.h5
  plumetrace likelihood movie.h5 --levels 1,5,20 --history 2 -o tables.h5
  plumetrace likelihood dye.npy --axes tyx --source-cell 10,25 --threshold 0.1,0.5 --lag 1,4 -o dye.h5
  plumetrace likelihood camera.tif --source-pixel 380,120 --wind-axis -y --bin 5 \\
      --background p5 --threshold 40 -o tables.h5

`plumetrace inspect MOVIE` suggests the source and the wind.")]
pub(super) struct Arguments {
    /// The tables file. Several are named like TABLES-threshold0.5-lag4.h5
    #[arg(short, long, value_name = "TABLES.h5")]
    output: PathBuf,
    #[command(flatten)]
    settings: Flags<likelihood::Settings>,
}

impl Arguments {
    pub fn run(self, monitor: &Monitor) -> Result<Value> {
        let summary = likelihood::run(&self.settings, &self.output, monitor)?;
        let mut json = serde_json::to_value(&summary)?;
        json["text"] = summary.tables.iter().map(described).collect::<String>().into();
        Ok(json)
    }
}

fn described(table: &TableSummary) -> String {
    let fit = table.fit.map_or("no fit".to_owned(), |fit| {
        format!("fit R = {:.3}, V = {:.3}, λ = {:.3}", fit.rate, fit.wind, fit.length)
    });
    let (path, threshold) = (table.path.clone().unwrap_or_default(), table.threshold as f32);
    let mut text = format!("{}: threshold {threshold}, lag {}, {fit}\n", path.display(), table.lag);
    if let Some((time, frames)) = table.correlation_time.zip(table.independent_frames) {
        text += &format!(
            "  correlation time {time:.1} frames, so about {frames:.0} independent ones\n"
        );
    }
    let scores = &table.held_out_log_likelihood;
    for (order, score) in scores.iter().enumerate() {
        let gain = order.checked_sub(1).map(|below| format!(" ({:+.5})", score - scores[below]));
        let gain = gain.unwrap_or_default();
        text += &format!(
            "  history {order}: held-out log-likelihood {score:.5} bits an observation{gain}\n"
        );
    }
    text
}
