//! Particles in a Parquet table.
//!
//! This uses polars's column decoder and not its data frames, which would need a costly feature
//! for each of small integers, timestamps, fixed-size lists and structs.

use std::path::Path;

use anyhow::{Context, Result, bail};
use plumetrace_base::delimited::seconds;
use polars::prelude::pf16;
use polars_arrow::{
    array::{Array, FixedSizeListArray, ListArray, PrimitiveArray, StructArray, Utf8ViewArray},
    datatypes::{ArrowDataType as Type, Field, TimeUnit},
};
use polars_parquet::read::infer_schema;

use super::{
    columns::Columns,
    layout::DumpLayout,
    rows::{Buffers, Needs, Reader, Tile, Visit, Wanted, id_of_text},
    totals::is_total,
};
use crate::{arrays::Number, store::table::ParquetFile};

const TILE_ROWS: usize = 1 << 18;

pub(super) struct ParquetTable {
    pub names: Vec<String>,
    pub columns: Columns,
    leaves: Vec<Leaf>,
}

/// A column of single values: a field, or one part of a list or struct.
struct Leaf {
    field: Field,
    part: usize,
}

pub(super) struct ParquetReader<'a> {
    table: &'a ParquetTable,
    file: ParquetFile,
    needs: Needs,
}

impl ParquetTable {
    pub fn new(path: &Path, layout: &DumpLayout) -> Result<Self> {
        let file = ParquetFile::open(path)?;
        let (mut names, mut leaves) = (Vec::new(), Vec::new());
        for field in infer_schema(&file.metadata)?.iter_values() {
            let items =
                |count: usize| (0..count).map(|item| format!("{}[{item}]", field.name)).collect();
            let parts: Vec<String> = match field.dtype() {
                Type::Struct(members) => {
                    members.iter().map(|m| format!("{}/{}", field.name, m.name)).collect()
                }
                Type::FixedSizeList(_, length) => items(*length),
                Type::LargeList(_) => items(first_list_length(&file, field)?),
                _ => vec![field.name.to_string()],
            };
            leaves.extend((0..parts.len()).map(|part| Leaf { field: expanded(field), part }));
            names.extend(parts);
        }
        Ok(Self { columns: Columns::find(&names, layout)?, names, leaves })
    }

    pub fn reader(&self, path: &Path, needs: Needs) -> Result<ParquetReader<'_>> {
        Ok(ParquetReader { table: self, file: ParquetFile::open(path)?, needs })
    }
}

/// The length of the first list that is neither null nor empty.
fn first_list_length(file: &ParquetFile, field: &Field) -> Result<usize> {
    for Tile { rows, .. } in tiles(file) {
        for rows in [rows.start..rows.start + 1, rows] {
            let arrays = file.decode(field, rows)?;
            let lists =
                arrays.iter().filter_map(|array| array.as_any().downcast_ref::<ListArray<i64>>());
            if let Some(length) =
                lists.flat_map(|list| list.offsets().lengths()).find(|&length| length > 0)
            {
                return Ok(length);
            }
        }
    }
    Ok(3)
}

fn tiles(file: &ParquetFile) -> Vec<Tile> {
    let (mut tiles, mut first) = (Vec::new(), 0);
    for group in &file.metadata.row_groups {
        for Tile { rows, times, .. } in Tile::cover([group.num_rows(), 1], [TILE_ROWS, 1]) {
            tiles.push(Tile {
                index: tiles.len(),
                rows: first + rows.start..first + rows.end,
                times,
            });
        }
        first += group.num_rows();
    }
    tiles
}

impl Reader for ParquetReader<'_> {
    fn tiles(&self) -> Vec<Tile> {
        tiles(&self.file)
    }

    fn read(&self, tile: &Tile, buffers: &mut Buffers, _: Wanted, visit: Visit) -> Result<()> {
        let (columns, rows) = (&self.table.columns, &mut buffers.rows);
        rows.count = tile.rows.len();
        for (values, &column) in
            rows.position.iter_mut().zip(&columns.position).filter(|_| self.needs.positions)
        {
            self.each_array(column, tile, |array, part| append_numbers(array, part, values))?;
        }
        if let Some(column) = columns.weight.filter(|_| self.needs.positions) {
            self.each_array(column, tile, |array, part| {
                append_numbers(array, part, &mut rows.weight)
            })?;
        }
        if let Some(column) = columns.time {
            self.each_array(column, tile, |array, part| {
                let Some(texts) = texts(array) else {
                    return append_numbers(array, part, &mut rows.time);
                };
                for text in texts.iter().map(|text| text.unwrap_or("null")) {
                    let time = text.parse().ok().or_else(|| seconds(text));
                    rows.time.push(time.with_context(|| format!("`{text}` is not a time"))?);
                }
                Ok(())
            })?;
            let Leaf { field, part } = &self.table.leaves[column];
            let per_second = ticks_per_second(field.dtype(), *part);
            rows.time.iter_mut().for_each(|time| *time /= per_second);
        }
        if let Some(column) = columns.id.filter(|_| self.needs.ids) {
            self.each_array(column, tile, |array, part| {
                let Some(texts) = texts(array) else {
                    return append_numbers(array, part, &mut rows.id);
                };
                if let Some(total) = texts.iter().flatten().find(|id| is_total(id)) {
                    anyhow::bail!("the id `{total}` marks a row of totals: delete the row");
                }
                rows.id.extend(texts.iter().map(|text| text.map_or(i64::MISSING, id_of_text)));
                Ok(())
            })?;
        }
        if let Some(column) = columns.source {
            self.each_array(column, tile, |array, part| match texts(array) {
                Some(texts) => texts
                    .iter()
                    .try_for_each(|name| rows.push_source(name.context("a row's source is null")?)),
                None => append_numbers(array, part, &mut rows.source),
            })?;
        }
        visit(rows)
    }
}

impl ParquetReader<'_> {
    fn each_array(
        &self,
        column: usize,
        tile: &Tile,
        mut take: impl FnMut(&dyn Array, usize) -> Result<()>,
    ) -> Result<()> {
        let Leaf { field, part } = &self.table.leaves[column];
        let arrays = self.file.decode(field, tile.rows.clone());
        let taken = arrays
            .and_then(|arrays| arrays.iter().try_for_each(|array| take(array.as_ref(), *part)));
        taken.with_context(|| format!("cannot read column {}", self.table.names[column]))
    }
}

/// Has a categorical column decoded as its values.
fn expanded(field: &Field) -> Field {
    let Type::Dictionary(_, values, _) = field.dtype() else { return field.clone() };
    let dtype = match &**values {
        Type::Utf8 | Type::LargeUtf8 => Type::Utf8View,
        other => other.clone(),
    };
    Field::new(field.name.clone(), dtype, field.is_nullable)
}

/// Files of one run may keep their times in different units. A plain number has none.
fn ticks_per_second(dtype: &Type, part: usize) -> f64 {
    match dtype {
        Type::Struct(members) => ticks_per_second(members[part].dtype(), 0),
        Type::Timestamp(unit, _)
        | Type::Duration(unit)
        | Type::Time32(unit)
        | Type::Time64(unit) => match unit {
            TimeUnit::Second => 1.0,
            TimeUnit::Millisecond => 1e3,
            TimeUnit::Microsecond => 1e6,
            TimeUnit::Nanosecond => 1e9,
        },
        Type::Date32 => 1.0 / 86_400.0,
        Type::Date64 => 1e3,
        _ => 1.0,
    }
}

fn texts(array: &dyn Array) -> Option<&Utf8ViewArray> {
    array.as_any().downcast_ref()
}

/// Appends the values of `array`, or this `part` of each of its lists or structs. A null is NaN.
fn append_numbers<T: Number>(array: &dyn Array, part: usize, out: &mut Vec<T>) -> Result<()> {
    let (any, null) = (array.as_any(), T::MISSING);
    macro_rules! append_if {
        ($convert:path: $($stored:ty),+) => {$(
            if let Some(numbers) = any.downcast_ref::<PrimitiveArray<$stored>>() {
                out.extend(numbers.iter().map(|number| number.map_or(null, |&n| $convert(n.into()))));
                return Ok(());
            }
        )+};
    }
    append_if!(T::from_float: pf16, f32, f64);
    append_if!(T::from_signed: i8, i16, i32, i64);
    append_if!(T::from_unsigned: u8, u16, u32, u64);
    if let Some(record) = any.downcast_ref::<StructArray>() {
        let first = out.len();
        append_numbers(record.values()[part].as_ref(), 0, out)?;
        (0..record.len())
            .filter(|&row| record.is_null(row))
            .for_each(|row| out[first + row] = null);
        return Ok(());
    }
    let (items, spans): (_, Vec<(usize, usize)>) = if let Some(lists) =
        any.downcast_ref::<FixedSizeListArray>()
    {
        (lists.values(), (0..lists.len()).map(|row| (row * lists.size(), lists.size())).collect())
    } else if let Some(lists) = any.downcast_ref::<ListArray<i64>>() {
        (lists.values(), lists.offsets().offset_and_length_iter().collect())
    } else {
        bail!("it holds {:?}, not numbers", array.dtype());
    };
    let mut numbers = Vec::new();
    append_numbers(items.as_ref(), 0, &mut numbers)?;
    let item = |(row, (start, length))| {
        if part < length && array.is_valid(row) { numbers[start + part] } else { null }
    };
    out.extend(spans.into_iter().enumerate().map(item));
    Ok(())
}
