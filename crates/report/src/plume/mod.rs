//! The figures and the table of a plume's statistics.

mod curves;
mod maps;

use std::path::{Path, PathBuf};

use anyhow::Result;
use plumetrace_base::{
    geometry::{AXIS_NAMES, Cell},
    monitor::Monitor,
};
use plumetrace_plume::{likelihood::Symmetry, statistics::Statistics};
use serde_json::Value;

use super::{
    manifest::Manifest,
    number::significant,
    page,
    section::Section,
    space::{Field, Scene},
    style::Style,
    table::{Entry, Table},
};

pub(super) const TITLE: &str = "The plume";

/// Statistics in the user's units.
#[derive(Clone, Copy)]
struct Plume<'a> {
    statistics: &'a Statistics,
    scene: Scene,
    /// What tells it from a study's others, in brackets for a caption.
    which: &'a str,
}

impl<'a> Plume<'a> {
    fn new(statistics: &'a Statistics, which: &'a str) -> Self {
        let (axes, cell_cm) = (statistics.shape.axes(), statistics.units.cell_cm);
        let scene = Scene { axes, windy: statistics.symmetry != Symmetry::Square, cell_cm };
        Self { statistics, scene, which }
    }

    fn field(self, name: &str) -> Field {
        Field::new(self.statistics[name].view(), self.statistics.source_cell)
    }

    fn time(self, frames: f64) -> f64 {
        frames * self.statistics.units.frame_seconds.unwrap_or(1.0)
    }

    fn time_unit(self) -> &'static str {
        if self.statistics.units.frame_seconds.is_some() { "s" } else { "frames" }
    }

    fn timed(self, label: &str) -> String {
        format!("{label} ({})", self.time_unit())
    }

    /// Such as "x = 4, y = 1 cm". An offset of zero across the wind goes unsaid.
    fn place(self, cell: Cell) -> String {
        let offset = (cell - self.statistics.source_cell).components();
        let named =
            (0..self.scene.axes).filter(|&axis| axis == 0 || offset[axis] != 0).map(|axis| {
                format!(
                    "${}$ = {}",
                    AXIS_NAMES[axis],
                    significant(self.scene.length(offset[axis] as f64), 3)
                )
            });
        format!("{} {}", Vec::from_iter(named).join(", "), self.scene.unit())
    }

    fn at(self, name: &str, cell: Cell) -> f64 {
        self.statistics[name][&*self.statistics.shape.indices(cell)]
    }

    fn finding(self) -> String {
        let Statistics { threshold, frames, .. } = *self.statistics;
        let hit = format!(
            "A hit is a concentration of at least {}{}.",
            significant(threshold, 3),
            self.which
        );
        match self.statistics.integral_time() {
            time if time.is_nan() => format!("{hit} No cell has both hits and blanks."),
            time => format!(
                "{hit} The integral time of the hits is {} {}, so the {} frames of all sources are worth about {} independent ones.",
                significant(self.time(time), 2),
                self.time_unit(),
                crate::number::count(frames),
                significant(self.statistics.independent_frames(), 2)
            ),
        }
    }
}

pub(super) fn add_figures(section: &mut Section, statistics: &Statistics, which: &str) {
    let plume = Plume::new(statistics, which);
    section.paragraph(plume.finding());
    let figures = [
        maps::moments,
        maps::intermittency,
        maps::whiffs,
        maps::blanks,
        curves::profiles,
        curves::durations,
        curves::signals,
        maps::two_point,
    ];
    figures.into_iter().for_each(|figure| section.figure(figure(plume)));
}

/// A row for each probe of each problem.
pub(super) fn at_probes(problems: &[(Entry, &Statistics)]) -> Table {
    let rows = || {
        problems.iter().flat_map(|(title, statistics)| {
            statistics.probes.iter().map(move |&cell| (title, Plume::new(statistics, ""), cell))
        })
    };
    let column = |value: &dyn Fn(Plume, Cell) -> f64| {
        Vec::from_iter(rows().map(|(_, plume, cell)| Entry::Number(value(plume, cell))))
    };
    let time = |name: &str| column(&|plume, cell| plume.time(plume.at(name, cell)));
    let mut table = Table::new(
        "plume-probes",
        "The signal at each probe. The integral time is that of the hits.",
    );
    if problems.len() > 1 {
        table = table.column("problem", "Problem", rows().map(|(title, ..)| title.clone()));
    }
    table
        .column("probe", "Probe", rows().map(|(_, plume, cell)| plume.place(cell)))
        .column("mean", "Mean", column(&|plume, cell| plume.at("mean", cell)))
        .column(
            "standard_deviation",
            "Standard deviation",
            column(&|plume, cell| plume.at("variance", cell).sqrt()),
        )
        .column(
            "intermittency",
            "Intermittency",
            column(&|plume, cell| plume.at("intermittency", cell)),
        )
        .column("mean_whiff", "Mean whiff", time("mean_whiff"))
        .column("mean_blank", "Mean blank", time("mean_blank"))
        .column("integral_time", "Integral time", time("integral_time"))
        .column("time_unit", "Times in", rows().map(|(_, plume, _)| plume.time_unit()))
}

/// Writes a report of the statistics alone into `folder`, and returns the path of its index.
pub fn describe_plume(
    statistics: &Statistics,
    settings: Value,
    style: &Style,
    folder: &Path,
    monitor: &Monitor,
) -> Result<PathBuf> {
    style.validate()?;
    let mut section = Section::new(TITLE);
    add_figures(&mut section, statistics, "");
    section.table(at_probes(&[(Entry::Missing, statistics)]));
    page::write(
        &Manifest::new("Plume statistics", settings, style.clone()),
        vec![section],
        folder,
        monitor,
    )
}

pub fn moments_svg(statistics: &Statistics) -> Result<String> {
    maps::moments(Plume::new(statistics, "")).svg(&Style::default())
}
