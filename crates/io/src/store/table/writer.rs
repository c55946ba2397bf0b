//! Writing a table of any length in bounded memory.

use std::{fs::File, path::Path};

use anyhow::{Context, Result};
use plumetrace_base::ensure_usage;
use polars::prelude::{CompatLevel, CsvWriter, DataFrame, SchemaExt, SerWriter};
use polars_arrow::datatypes::ArrowDataType;
use polars_parquet::write::{
    CompressionOptions, Encoding, FileWriter, KeyValue, StatisticsOptions, Version, WriteOptions,
    ZstdLevel, get_dtype_encoding, row_group_iter, schema_to_metadata_key,
};
use serde_json::Value;

use super::{
    columns::{data_frame, texts},
    kind::TableKind,
    parquet::METADATA_KEY,
};
use crate::store::{atomic::PendingFile, paths::extension};

pub(super) const ROWS_PER_GROUP: usize = 1 << 18;

/// Writes CSV or Parquet, as the extension says. The file appears only when it is finished, and
/// does not depend on how the rows were cut into batches.
pub struct TableWriter<'k> {
    file: PendingFile<'k>,
    sink: Sink,
}

enum Sink {
    Csv { has_header: bool },
    Parquet(Option<Box<RowGroups>>),
}

struct RowGroups {
    writer: FileWriter<File>,
    waiting: DataFrame,
}

/// Lets a command refuse a wrong name before it does the work.
pub fn ensure_table_name(path: &Path) -> Result<()> {
    ensure_usage!(
        matches!(extension(path).as_str(), "csv" | "parquet"),
        "{}: a table's name must end in .csv or .parquet",
        path.display()
    );
    Ok(())
}

/// Parquet keeps the `metadata`; CSV has no place for it.
pub fn write_table(
    path: &Path,
    kind: &TableKind,
    frame: &DataFrame,
    metadata: &Value,
) -> Result<()> {
    let mut writer = TableWriter::create(path, kind)?;
    writer.push(frame)?;
    writer.finish(metadata)
}

/// What [`write_table`] would put in a CSV file.
pub fn csv_bytes(frame: &DataFrame) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    CsvWriter::new(&mut bytes).finish(&mut with_formulas_escaped(frame)?)?;
    Ok(bytes)
}

impl<'k> TableWriter<'k> {
    pub fn create(path: &Path, kind: &'k TableKind) -> Result<Self> {
        ensure_table_name(path)?;
        let csv = extension(path) == "csv";
        let sink = if csv { Sink::Csv { has_header: false } } else { Sink::Parquet(None) };
        Ok(Self { file: PendingFile::create(path, kind)?, sink })
    }

    /// Appends rows. Every batch has the same columns.
    pub fn push(&mut self, batch: &DataFrame) -> Result<()> {
        self.sink.push(self.file.file(), batch).with_context(|| self.file.failure())
    }

    pub fn finish(self, metadata: &Value) -> Result<()> {
        if let Sink::Parquet(groups) = self.sink {
            let ended = groups.context("it has no columns").and_then(|groups| groups.end(metadata));
            ended.with_context(|| self.file.failure())?;
        }
        self.file.persist()
    }
}

impl Sink {
    fn push(&mut self, file: &File, batch: &DataFrame) -> Result<()> {
        match self {
            Self::Csv { has_header } => {
                let first = !std::mem::replace(has_header, true);
                Ok(CsvWriter::new(file)
                    .include_header(first)
                    .finish(&mut with_formulas_escaped(batch)?)?)
            }
            Self::Parquet(Some(groups)) => groups.push(batch),
            Self::Parquet(none) => none.insert(Box::new(RowGroups::new(file, batch)?)).push(batch),
        }
    }
}

impl RowGroups {
    /// Statistics and dictionaries would run through the unoptimised part of polars.
    fn new(file: &File, like: &DataFrame) -> Result<Self> {
        let options = WriteOptions {
            statistics: StatisticsOptions::empty(),
            version: Version::V1,
            compression: CompressionOptions::Zstd(Some(ZstdLevel::try_new(1)?)),
            data_page_size: None,
        };
        let schema = like.schema().to_arrow(CompatLevel::newest());
        let writer = FileWriter::try_new(file.try_clone()?, schema, options)?;
        Ok(Self { writer, waiting: like.clear() })
    }

    fn push(&mut self, batch: &DataFrame) -> Result<()> {
        self.waiting.vstack_mut(batch)?;
        while self.waiting.height() >= ROWS_PER_GROUP {
            self.write_group()?;
        }
        Ok(())
    }

    fn write_group(&mut self) -> Result<()> {
        let (mut group, rest) = self.waiting.split_at(ROWS_PER_GROUP as i64);
        self.waiting = rest;
        let encoding = |dtype: &ArrowDataType| match dtype {
            ArrowDataType::Int64 => vec![Encoding::DeltaBinaryPacked],
            _ => vec![Encoding::Plain; get_dtype_encoding(dtype).len()],
        };
        let encodings = self.writer.schema().iter_values().map(|field| encoding(field.dtype()));
        let (fields, options) = (self.writer.parquet_schema().fields(), self.writer.options());
        let rows = group.height() as u64;
        let mut chunks = group.rechunk_mut().iter_chunks(CompatLevel::newest(), false);
        let arrays = chunks.next().context("it has no columns")?;
        let pages = row_group_iter(arrays, encodings.collect(), fields.to_vec(), options);
        Ok(self.writer.write(rows, pages)?)
    }

    fn end(mut self, metadata: &Value) -> Result<()> {
        if self.waiting.height() > 0 {
            self.write_group()?;
        }
        let ours = KeyValue { key: METADATA_KEY.to_owned(), value: Some(metadata.to_string()) };
        self.writer.end(Some(vec![schema_to_metadata_key(self.writer.schema()), ours]))?;
        Ok(())
    }
}

fn with_formulas_escaped(frame: &DataFrame) -> Result<DataFrame> {
    data_frame(frame.columns().iter().map(|column| {
        let name = escape_formula(column.name());
        match column.str() {
            Ok(values) => {
                texts(&name, values.iter().map(|text| escape_formula(text.unwrap_or(""))))
            }
            Err(_) => column.clone().with_name(name.into()),
        }
    }))
}

/// Quotes text that a spreadsheet would run as a formula. Signed words, such as moves, are safe.
fn escape_formula(text: &str) -> String {
    let signed_formula = text
        .strip_prefix(['+', '-'])
        .is_some_and(|rest| !rest.chars().all(|c| c.is_ascii_alphanumeric() || c == '.'));
    if signed_formula || text.starts_with(['=', '@', '\t', '\r']) {
        format!("'{text}")
    } else {
        text.to_owned()
    }
}
