//! A series of dumps, with its steps and sources known.

use std::path::PathBuf;

use anyhow::{Context, Result};
use plumetrace_base::{
    monitor::Monitor,
    settings::names::{AXES, FILE_NAMES, POSITIONS, TIME_COLUMN},
};

use super::{
    layout::{DumpLayout, NO_COLUMN, ROW},
    piece::Piece,
    series, survey,
};

/// Frames and sources are numbered by their places in `steps` and `sources`.
pub struct Dumps {
    /// The first file's layout, in words.
    pub layout: String,
    pub dimensions: usize,
    /// The step or time of each frame, rising.
    pub steps: Vec<f64>,
    /// One empty name if the dumps tell no sources apart.
    pub sources: Vec<String>,
    /// A step that one source lacks and another has, in words.
    pub unshared_step: Option<String>,
    /// For whoever goes on to use the dumps. A layout that is only tried warns nobody.
    pub warnings: Vec<String>,
    pub(super) is_weighted: bool,
    /// A row's time may differ from its frame's by this much.
    pub(super) tolerance: f64,
    pub(super) pieces: Vec<Piece>,
}

impl Dumps {
    pub fn open(files: &[PathBuf], layout: &DumpLayout, monitor: &Monitor) -> Result<Self> {
        layout.validate()?;
        let mut warnings = Vec::new();
        let mut pieces = series::list_pieces(files, layout, &mut warnings, monitor)?;
        let first = pieces.first().context("the dumps hold no particles")?.file.clone();
        warnings.extend(first.warnings(layout));
        let survey::StepsAndSources { mut steps, tolerance, sources, unshared_step } =
            survey::survey(&mut pieces, monitor)?;
        let between = |step: &mut f64| first.output_times().is_some_and(|times| !times.has(*step));
        if let extra @ 1.. = steps.extract_if(.., between).count() {
            warnings.push(format!(
                "the records at {extra} times between the regular output times are left out"
            ));
        }
        if steps.len() == 1 && layout.time_column.is_none() {
            warnings.push(format!("the dumps make only one frame. If they hold a whole run, say where its time is, with {TIME_COLUMN}, {AXES}, {FILE_NAMES}, or {{step}} in {POSITIONS}"));
        }
        Ok(Self {
            layout: first.layout(),
            dimensions: first.dimensions(),
            is_weighted: layout
                .weight_column
                .as_ref()
                .is_some_and(|name| ![NO_COLUMN, ROW].contains(&name.as_str())),
            steps,
            tolerance,
            sources,
            unshared_step,
            warnings,
            pieces,
        })
    }
}
