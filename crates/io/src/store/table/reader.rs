//! Reading a Parquet table, whole or a batch of rows at a time.

use std::{
    ops::Range,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use polars::prelude::{ArrowSchema, DataFrame, Series};
use polars_arrow::array::new_empty_array;
use polars_parquet::read::infer_schema;
use serde_json::Value;

use super::{
    TableKind, TableWriter,
    columns::data_frame,
    parquet::{METADATA_KEY, ParquetFile},
    writer::ROWS_PER_GROUP,
};

pub struct TableReader {
    path: PathBuf,
    file: ParquetFile,
    schema: ArrowSchema,
    /// Format version and provenance. Null if the file is someone else's.
    pub metadata: Value,
}

/// All the rows, and the metadata.
pub(crate) fn read_table(path: &Path) -> Result<(DataFrame, Value)> {
    let reader = TableReader::open(path)?;
    Ok((reader.whole()?, reader.metadata))
}

impl TableReader {
    /// Reads no row yet.
    pub fn open(path: &Path) -> Result<Self> {
        let open = || -> Result<Self> {
            let file = ParquetFile::open(path)?;
            let mut entries = file.metadata.key_value_metadata.iter().flatten();
            let ours = entries.find(|entry| entry.key == METADATA_KEY);
            let text = ours.and_then(|entry| entry.value.as_deref()).unwrap_or("null");
            let (metadata, schema) = (serde_json::from_str(text)?, infer_schema(&file.metadata)?);
            Ok(Self { path: path.to_owned(), file, schema, metadata })
        };
        open().with_context(|| cannot_read(path))
    }

    pub fn column_names(&self) -> Vec<&str> {
        self.schema.iter_names().map(|name| name.as_str()).collect()
    }

    pub fn rows(&self) -> usize {
        self.file.metadata.num_rows
    }

    /// The rows in order, in frames of bounded size. A table without rows has one empty frame.
    pub fn batches(&self) -> impl Iterator<Item = Result<DataFrame>> {
        let (mut batches, mut first) = (Vec::new(), 0);
        for group in &self.file.metadata.row_groups {
            let end = first + group.num_rows();
            let starts = (first..end).step_by(ROWS_PER_GROUP);
            batches.extend(starts.map(|start| start..end.min(start + ROWS_PER_GROUP)));
            first = end;
        }
        batches.extend((first == 0).then_some(0..0));
        let read = |rows| self.rows_in_group(rows).with_context(|| cannot_read(&self.path));
        batches.into_iter().map(read)
    }

    pub fn whole(&self) -> Result<DataFrame> {
        let mut batches = self.batches();
        let mut whole = batches.next().expect("there is at least one")?;
        for batch in batches {
            whole.vstack_mut_owned(batch?)?;
        }
        Ok(whole)
    }

    /// Writes its rows and metadata as CSV or Parquet, a batch at a time.
    pub fn copy_to(&self, path: &Path, kind: &TableKind) -> Result<()> {
        let mut writer = TableWriter::create(path, kind)?;
        self.batches().try_for_each(|batch| writer.push(&batch?))?;
        writer.finish(&self.metadata)
    }

    pub(super) fn rows_in_group(&self, rows: Range<usize>) -> Result<DataFrame> {
        let mut columns = Vec::new();
        for field in self.schema.iter_values() {
            let arrays = if rows.is_empty() {
                vec![new_empty_array(field.dtype().clone())]
            } else {
                self.file.decode(field, rows.clone())?
            };
            columns.push(Series::try_from((field, arrays))?.into());
        }
        data_frame(columns)
    }
}

fn cannot_read(path: &Path) -> String {
    format!("cannot read {} as a Parquet table", path.display())
}
