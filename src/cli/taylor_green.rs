use anyhow::{Result, ensure};
use plumetrace_base::monitor::Monitor;
use plumetrace_flow::{TaylorGreen, TaylorGreenSettings};
use serde_json::{Value, json};

use super::flags::Flags;

/// Check the flow solver against the published Taylor–Green vortex at Re = 1600
#[derive(clap::Args)]
#[command(after_help = "Examples:
  plumetrace taylor-green
  plumetrace taylor-green --grid 64")]
pub(super) struct Arguments {
    #[command(flatten)]
    settings: Flags<TaylorGreenSettings>,
}

impl Arguments {
    pub fn run(self, monitor: &Monitor) -> Result<Value> {
        let rows = rayon::scope(|_| TaylorGreen::run(&self.settings, monitor))?;
        let mut text = "time    energy  published  dissipation  published\n".to_owned();
        for TaylorGreen { time, energy, published_energy, dissipation, published_dissipation } in
            &rows
        {
            text += &format!(
                "{time:4} {energy:9.5} {published_energy:10.5} {dissipation:12.6} {published_dissipation:10.6}\n"
            );
        }
        let worst = |of: usize| rows.iter().map(|row| row.errors()[of]).max_by(f64::total_cmp);
        let [energy, dissipation] = [0, 1].map(|of| worst(of).unwrap_or(f64::NAN));
        text += &format!(
            "The energy is within {:.2}% of the published values, and the dissipation within {:.2}%.",
            100.0 * energy,
            100.0 * dissipation
        );
        let [most_energy, most_dissipation] = TaylorGreen::TOLERANCES;
        ensure!(
            energy <= most_energy && dissipation <= most_dissipation,
            "the check fails:\n{text}"
        );
        Ok(
            json!({ "times": rows, "energy_error": energy, "dissipation_error": dissipation, "text": text }),
        )
    }
}
