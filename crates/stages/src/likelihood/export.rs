//! Likelihoods for other programs: one row per cell in CSV or Parquet, or one array in `.npy`.

use std::path::Path;

use anyhow::{Result, bail};
use ndarray::{ArrayD, ArrayViewD, Axis, Dimension};
use plumetrace_base::{
    ensure_usage,
    geometry::{AXIS_NAMES, Cell, Move, Shape},
    monitor::Monitor,
    usage::suggestion,
};
use plumetrace_io::{
    formats::{self, map::MapLayout},
    store::{
        Kind, KindBySignature, extension,
        table::{
            Column, DataFrame, TableKind, data_frame, ensure_table_name, integers, numbers,
            write_table,
        },
        write_atomically,
    },
};
use plumetrace_plume::likelihood::Tables;

const CELLS: TableKind = TableKind { rows: "cells", columns: &["x", "offset_x", "hit"] };
/// The header has no room for a comment, but NumPy's own has a comma before its closing brace.
const ARRAY: KindBySignature = KindBySignature {
    reach: 128,
    ..KindBySignature::new("an array", b"\x93NUMPY\x01\0v\0{'descr': '<f8'", &[")}"])
};

/// The kind of file that this name asks for.
pub(crate) fn export_kind(output: &Path) -> &'static dyn Kind {
    if extension(output) == "npy" { &ARRAY } else { &CELLS }
}

/// Exports tables or a plain map. `array` names what goes into a `.npy` file, `hit` by default.
pub fn export(
    input: &Path,
    layout: &MapLayout,
    array: Option<&str>,
    output: &Path,
    monitor: &Monitor,
) -> Result<()> {
    let (wanted, name) = (wanted_array(array, output)?, input.display().to_string());
    if !formats::map::is_tables(input)? {
        let stored = formats::map::read_matrix(input)?;
        let (hit, source_cell) = formats::map::framed(&name, stored.view(), layout, monitor)?;
        return export_chances(&name, &hit, None, source_cell, array, output);
    }
    let tables = formats::tables::load(input)?;
    let Some(wanted) = wanted else {
        return write_table(output, &CELLS, &row_per_cell(&tables)?, &serde_json::Value::Null);
    };
    let (names, mut written) = (std::cell::RefCell::new(Vec::new()), false);
    let is_wanted = |name: &str| {
        names.borrow_mut().push(name.to_owned());
        name == wanted
    };
    formats::tables::each_array(&tables, is_wanted, |_, array| {
        written = true;
        write_array(output, array)
    })?;
    let others = names.take().into_iter().filter(|name| name != wanted).collect::<Vec<_>>();
    if written { Ok(()) } else { no_such_array(&name, wanted, others.iter().map(String::as_str)) }
}

/// Exports a model that has no counts. `level` is as `[level, space]`, if it has more than two.
pub(crate) fn export_chances(
    name: &str,
    hit: &ArrayD<f64>,
    level: Option<&ArrayD<f64>>,
    source_cell: Cell,
    array: Option<&str>,
    output: &Path,
) -> Result<()> {
    match (wanted_array(array, output)?, level) {
        (Some("hit"), _) => write_array(output, hit.view()),
        (Some("level"), Some(level)) => write_array(output, level.view()),
        (Some(other), _) => {
            no_such_array(name, other, level.map(|_| "level").into_iter().chain(["hit"]))
        }
        (None, _) => {
            let mut columns = places(Shape::new(hit.shape()), source_cell);
            columns.push(numbers("hit", hit.iter().copied()));
            for (index, chances) in
                level.into_iter().flat_map(|level| level.outer_iter()).enumerate()
            {
                columns.push(numbers(&format!("level_{index}"), chances.iter().copied()));
            }
            write_table(output, &CELLS, &data_frame(columns)?, &serde_json::Value::Null)
        }
    }
}

/// The array for a `.npy` file, or nothing for a table.
fn wanted_array<'a>(array: Option<&'a str>, output: &Path) -> Result<Option<&'a str>> {
    if extension(output) == "npy" {
        return Ok(Some(array.unwrap_or("hit").trim_start_matches('/')));
    }
    ensure_usage!(array.is_none(), "only a .npy file takes a single array; a table holds them all");
    ensure_table_name(output).map(|()| None)
}

pub(crate) fn no_such_array<'a>(
    name: &str,
    wanted: &str,
    names: impl Iterator<Item = &'a str>,
) -> Result<()> {
    let names: Vec<_> = names.collect();
    let hint = suggestion(wanted, names.iter().copied());
    bail!("{name} has no array `{wanted}`, only {}{hint}", names.join(", "))
}

pub(crate) fn write_array(output: &Path, array: ArrayViewD<f64>) -> Result<()> {
    write_atomically(output, &ARRAY, |temporary| Ok(ndarray_npy::write_npy(temporary, &array)?))
}

pub(crate) fn places(shape: Shape, source_cell: Cell) -> Vec<Column> {
    let axes = || AXIS_NAMES.into_iter().take(shape.axes()).enumerate();
    let index = |(axis, name): (usize, &str)| {
        integers(name, shape.cells().map(|cell| cell.indices()[axis] as i64))
    };
    let offset = |(axis, name): (usize, &str)| {
        let offsets = shape.cells().map(|cell| (cell - source_cell).components()[axis] as i64);
        integers(&format!("offset_{name}"), offsets)
    };
    axes().map(index).chain(axes().map(offset)).collect()
}

/// A column for each plane, but for those of a history of 2 or more, which would be thousands.
pub fn row_per_cell(tables: &Tables) -> Result<DataFrame> {
    let mut columns = places(tables.shape, tables.source_cell);
    let mut add = |name: String, values: ArrayViewD<f64>| {
        columns.push(numbers(&name, values.iter().copied()));
    };
    let Tables { hit, hit_counts, hit_given, hit_given_counts, alpha, .. } = tables;
    for (suffix, values) in hit.parts().into_iter().chain(hit_counts.parts()) {
        add(format!("hit{suffix}"), values.view());
    }
    if let (Some(fitted), Some(residual)) = (tables.fitted(), tables.residual()) {
        add("fit".into(), fitted.view());
        add("residual".into(), residual.view());
    }
    for &step in tables.shape.moves() {
        for seen in 0..2 {
            for (suffix, values) in hit_given.parts().into_iter().chain(hit_given_counts.parts()) {
                let name = format!("hit_given_{seen}_{}{suffix}", spelled(step));
                add(name, plane(values.view(), &[seen, step.index()]));
            }
        }
        for (suffix, values) in alpha.parts() {
            add(format!("alpha_{}{suffix}", spelled(step)), plane(values.view(), &[step.index()]));
        }
    }
    for order in 0..if tables.thresholds.len() > 1 { 2 } else { 0 } {
        let (Some(shares), Some(counts)) = (tables.level_given(order), tables.level_count(order))
        else {
            continue;
        };
        for index in ndarray::indices(&counts.shape()[..2 * order + 1]) {
            let name = match *index.slice() {
                [seen, step, level] => {
                    format!("level_{level}_given_{seen}_{}", spelled(Move::ALL[step]))
                }
                _ => format!("level_{}", index[0]),
            };
            add(name.clone(), plane(shares.view(), index.slice()));
            add(format!("{name}_count"), plane(counts.view(), index.slice()));
        }
    }
    data_frame(columns)
}

fn plane<'a>(array: ArrayViewD<'a, f64>, index: &[usize]) -> ArrayViewD<'a, f64> {
    index.iter().fold(array, |array, &at| array.index_axis_move(Axis(0), at))
}

fn spelled(step: Move) -> String {
    step.name().replace('-', "minus_").replace('+', "plus_")
}
