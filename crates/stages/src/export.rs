//! The export stage: models, policies and tables for other people's programs.

use std::path::Path;

use anyhow::{Context, Result, bail};
use ndarray::{ArrayD, Axis};
use plumetrace_base::{
    ensure_usage, monitor::Monitor, settings, settings::names::FIRST_HIT, usage::UsageError,
};
use plumetrace_io::{
    FileType,
    formats::{cassandra, policy, statistics::is_statistics},
    store::{
        Kind, ensure_writable, extension,
        table::{TableKind, TableReader, write_table},
    },
};
use plumetrace_pomdp::flatten_model;
use plumetrace_search::{model::Model, policies::DEFAULT_DISCOUNT};
use serde_json::Value;

use super::{
    likelihood,
    model::{HeldMap, ModelSettings},
    solve::{load_pomdp, validate_discount},
    statistics,
};

/// Later columns may differ between tables of one kind.
const IDENTIFYING_COLUMNS: usize = 4;

settings! {
    pub struct ExportSettings {
        pub model: ModelSettings,
        /// The discount of a .pomdp file [default: its own, or 0.98]
        pub discount: Option<f64> => value("G"),
        /// The observation that a .pomdp file starts after [default: 1 for --start hit, or else the likeliest]
        pub first_hit: Option<usize> => value("H"),
        /// Which of the tables goes in a .npy file [default: hit], or which of the statistics in any file
        pub array: Option<String> => value("NAME"),
    }
}

/// The extension of `output` chooses the format.
pub fn run(settings: &ExportSettings, output: &Path, monitor: &Monitor) -> Result<()> {
    let (model, array) = (&settings.model, settings.array.as_deref());
    let claim = |kind: &dyn Kind| ensure_writable(output, kind, model.file());
    match (extension(output).as_str(), model.file()) {
        ("pomdp", _) => {
            claim(&cassandra::KIND)?;
            export_pomdp(settings, None, output, monitor)
        }
        ("policy", Some(input)) => {
            claim(policy::kind(output))?;
            policy::save_appl(&policy::load(input)?, output)
        }
        ("policy", None) => bail!(UsageError(format!("{} is no policy; solve it", model.model))),
        ("csv" | "parquet", Some(input))
            if matches!(FileType::of(input), Ok(FileType::Parquet)) =>
        {
            let reader = TableReader::open(input)?;
            let (rows, names) = (format!("the rows in {}", input.display()), reader.column_names());
            let kind =
                TableKind { rows: &rows, columns: &names[..names.len().min(IDENTIFYING_COLUMNS)] };
            claim(&kind)?;
            reader.copy_to(output, &kind)
        }
        ("csv" | "parquet" | "npy", Some(input)) if is_statistics(input)? => {
            statistics::export(input, array, output)
        }
        ("csv" | "parquet", Some(input)) if policy::is_policy(input)? => {
            let history = policy::read_history(input)?;
            write_table(output, policy::history_kind(&history), &history, &Value::Null)
        }
        ("csv" | "parquet" | "npy", input) => {
            claim(likelihood::export_kind(output))?;
            match input {
                Some(input) => likelihood::export(input, &model.map, array, output, monitor),
                None => export_built_in(model, array, output, monitor),
            }
        }
        _ => bail!(UsageError(format!(
            "{}: the name must end in .pomdp, .policy, .csv, .parquet or .npy",
            output.display()
        ))),
    }
}

/// Writes a search problem, or rewrites a `.pomdp` file, in Cassandra's format.
pub(crate) fn export_pomdp(
    settings: &ExportSettings,
    held: Option<HeldMap>,
    output: &Path,
    monitor: &Monitor,
) -> Result<()> {
    validate_discount(settings.discount)?;
    if let Some(pomdp) = load_pomdp(&settings.model, settings.discount)? {
        ensure_usage!(settings.first_hit.is_none(), "{FIRST_HIT} is not for a .pomdp file");
        return cassandra::save(output, &pomdp, None);
    }
    let model = settings.model.load(held, monitor)?.model;
    let first = first_observation(&model, settings.first_hit)?;
    let pomdp = flatten_model(&model, first, settings.discount.unwrap_or(DEFAULT_DISCOUNT))
        .with_context(|| format!("cannot export {}", settings.model.model))?;
    cassandra::save(output, &pomdp, Some((first, model.first_levels[first])))
}

fn first_observation(model: &Model, given: Option<usize>) -> Result<usize> {
    let (at_a_hit, chances) = (model.protocol.start.is_at_a_hit(), &model.first_levels);
    let likeliest = (0..chances.len()).max_by(|&a, &b| chances[a].total_cmp(&chances[b]));
    let first = given.or(likeliest.filter(|_| !at_a_hit)).unwrap_or(1);
    let (least, top) = (usize::from(at_a_hit), model.levels() - 1);
    ensure_usage!(
        (least..=top).contains(&first),
        "{FIRST_HIT} must be from {least} to {top} in this model"
    );
    Ok(first)
}

/// The chances of a built-in problem in its window. Nothing is observed at the source itself.
fn export_built_in(
    model: &ModelSettings,
    array: Option<&str>,
    output: &Path,
    monitor: &Monitor,
) -> Result<()> {
    let plume = model.plume(None, 0, monitor)?.0;
    let (window, source) = plume.window();
    let mut level = ArrayD::zeros([&[plume.levels()], &window[..]].concat());
    let mut chances = vec![f64::NAN; plume.levels()];
    for (cell, mut lane) in window.cells().zip(level.lanes_mut(Axis(0))) {
        match cell == source {
            true => chances.fill(f64::NAN),
            false => plume.chances(0, 0, cell - source, &mut chances),
        }
        lane.assign(&ndarray::aview1(&chances));
    }
    let hit = level.slice_axis(Axis(0), (1..).into()).sum_axis(Axis(0));
    likelihood::export_chances(&model.model.to_string(), &hit, Some(&level), source, array, output)
}
