//! The paths of a search's episodes as one long table, with a row for each step of each searcher.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use plumetrace_base::geometry::{AXIS_NAMES, Move, Shape};
use plumetrace_search::{
    episodes::PathStep,
    policies::{Senses, move_number},
};
use serde::Deserialize;
use serde_json::{Value, to_value};

use crate::store::{
    Format, Provenance,
    table::{
        Columns, DataFrame, TableKind, TableReader, TableWriter, data_frame, integers,
        single_numbers,
    },
};

pub const FORMAT: Format = Format { name: "paths", version: 1 };
pub const TABLE: TableKind =
    TableKind { rows: "paths", columns: &["episode", "step", "searcher", "offset_x", "move"] };
const SENSORS: [&str; 5] =
    ["concentration", "antenna_minus_y", "antenna_plus_y", "antenna_minus_z", "antenna_plus_z"];
const ROWS_PER_BATCH: usize = 1 << 16;

pub struct PathWriter {
    table: TableWriter<'static>,
    arena: Shape,
    sensors: usize,
    waiting: Vec<PathStep>,
}

impl PathWriter {
    pub fn create(path: &Path, arena: Shape, sensors: usize) -> Result<Self> {
        Ok(Self { table: TableWriter::create(path, &TABLE)?, arena, sensors, waiting: Vec::new() })
    }

    pub fn push(&mut self, step: PathStep) -> Result<()> {
        if self.waiting.len() == ROWS_PER_BATCH {
            self.flush()?;
        }
        self.waiting.push(step);
        Ok(())
    }

    pub fn finish(mut self, provenance: &Provenance) -> Result<()> {
        self.flush()?;
        let mut header = to_value(provenance)?;
        (header["format"], header["format_version"]) = (FORMAT.name.into(), FORMAT.version.into());
        self.table.finish(&header)
    }

    fn flush(&mut self) -> Result<()> {
        let rows = || self.waiting.iter();
        let column = |name: &str, value: fn(&PathStep) -> i64| integers(name, rows().map(value));
        let offset = |axis| {
            integers(&offset_name(axis), rows().map(|row| row.offset.components()[axis] as i64))
        };
        let sensor = |sensor: usize| {
            let value = |row: &PathStep| {
                if self.sensors > 0 { row.senses.concentration[sensor] } else { f32::NAN }
            };
            single_numbers(SENSORS[sensor], rows().map(value))
        };
        let mut columns = vec![
            column("episode", |row| row.episode as i64),
            column("step", |row| row.step as i64),
            column("searcher", |row| row.searcher as i64),
        ];
        columns.extend((0..self.arena.axes()).map(offset));
        columns.push(integers(
            "move",
            rows().map(|row| move_number(row.made, row.step, self.arena, true)),
        ));
        columns.push(column("observation", |row| row.observation as i64));
        columns.extend((0..self.sensors.max(1)).map(sensor));
        columns.push(column("frame", |row| row.frame.map_or(-1, |frame| frame as i64)));
        columns.push(column("guard", |row| row.by_guard.into()));
        self.waiting.clear();
        self.table.push(&data_frame(columns)?)
    }
}

fn offset_name(axis: usize) -> String {
    format!("offset_{}", AXIS_NAMES[axis])
}

/// It holds its file open, and so outlasts the file's name.
pub struct PathFile {
    path: PathBuf,
    reader: TableReader,
}

impl PathFile {
    pub fn open(path: &Path) -> Result<Self> {
        let reader = TableReader::open(path)?;
        let foreign = || format!("{} is not a plumetrace paths file", path.display());
        ensure!(reader.metadata["format"] == FORMAT.name, foreign());
        let version = u32::deserialize(&reader.metadata["format_version"]).with_context(foreign)?;
        FORMAT.ensure_readable(path, version)?;
        Ok(Self { path: path.to_owned(), reader })
    }

    pub fn header(&self) -> &Value {
        &self.reader.metadata
    }

    pub fn rows(&self) -> usize {
        self.reader.rows()
    }

    pub fn whole(&self) -> Result<DataFrame> {
        self.reader.whole()
    }

    /// Writes CSV or Parquet, as the extension says.
    pub fn save(&self, path: &Path) -> Result<()> {
        self.reader.copy_to(path, &TABLE)
    }

    /// Shows `visit` each row in order, without its senses.
    pub fn for_each(&self, mut visit: impl FnMut(PathStep)) -> Result<()> {
        for batch in self.reader.batches() {
            let read = visit_rows(&batch?, &mut visit);
            read.with_context(|| format!("{} is damaged", self.path.display()))?;
        }
        Ok(())
    }
}

fn visit_rows(table: &DataFrame, visit: &mut impl FnMut(PathStep)) -> Result<()> {
    let names = ["episode", "step", "searcher", "move", "observation", "frame", "guard"];
    let columns = names.iter().map(|name| table.integers(name)).collect::<Result<Vec<_>>>()?;
    let axes = (0..3).map(offset_name).take_while(|name| table.column(name).is_ok());
    let offsets = axes.map(|name| table.integers(&name)).collect::<Result<Vec<_>>>()?;
    for row in 0..table.height() {
        let [episode, step, searcher, made, observation, frame, guard] =
            std::array::from_fn(|column| usize::try_from(columns[column][row]).ok());
        let count = |value: Option<usize>| value.context("a count is negative");
        visit(PathStep {
            episode: count(episode)?,
            step: count(step)?,
            searcher: count(searcher)?,
            offset: [0, 1, 2]
                .map(|axis| offsets.get(axis).map_or(0, |own| own[row] as isize))
                .into(),
            made: made.and_then(|index| Move::ALL[..2 * offsets.len()].get(index).copied()),
            by_guard: guard == Some(1),
            observation: count(observation)?,
            senses: Senses::default(),
            frame,
        });
    }
    Ok(())
}
