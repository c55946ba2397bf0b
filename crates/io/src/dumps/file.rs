//! One dump file, of any of the three formats.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, ensure};

use super::{
    archive::{self, OutputTimes, Scheme},
    clock::Clock,
    csv::CsvTable,
    layout::DumpLayout,
    parquet::ParquetTable,
    rows::{Needs, Reader},
};
use crate::{
    FileType, Wanted,
    arrays::{Archive, pattern::Match},
};

/// The H5Part files that `simulate` writes.
pub const DUMPS_FORMAT: crate::store::Format = crate::store::Format { name: "dumps", version: 1 };

/// A file whose layout is known. It holds nothing open, since a series has too many files for that.
pub(super) struct DumpFile {
    pub path: PathBuf,
    format: Format,
}

enum Format {
    Arrays(Arc<Scheme>),
    Csv(CsvTable),
    Parquet(ParquetTable),
}

/// Keeps a file of arrays open from one of its pieces to the next.
#[derive(Default)]
pub(super) struct LastOpened(Option<(PathBuf, Archive)>);

impl LastOpened {
    fn open(&mut self, path: &Path) -> Result<&Archive> {
        let entry = match self.0.take().filter(|(last, _)| last == path) {
            Some(entry) => entry,
            None => (path.to_owned(), Archive::open(path)?),
        };
        Ok(&self.0.insert(entry).1)
    }
}

impl DumpFile {
    /// `scheme` is that of the series, if its files hold arrays.
    pub fn new(path: &Path, layout: &DumpLayout, scheme: Option<&Arc<Scheme>>) -> Result<Self> {
        let file_type = FileType::readable(path, Wanted::Particles)?;
        let format = if file_type.holds_arrays() {
            Format::Arrays(scheme.context("no frame has particles")?.clone())
        } else if file_type == FileType::Parquet {
            Format::Parquet(ParquetTable::new(path, layout)?)
        } else {
            ensure!(
                scheme.is_none(),
                "it is not of the format of the other dumps; is it truncated?"
            );
            Format::Csv(CsvTable::new(path, layout)?)
        };
        Ok(Self { path: path.to_owned(), format })
    }

    pub fn layout(&self) -> String {
        match &self.format {
            Format::Arrays(scheme) => format!("{} at {}", scheme.name, scheme.pattern),
            Format::Csv(_) => "a text table".to_owned(),
            Format::Parquet(_) => "a Parquet table".to_owned(),
        }
    }

    pub fn dimensions(&self) -> usize {
        match &self.format {
            Format::Arrays(scheme) => scheme.dimensions(),
            Format::Csv(CsvTable { columns, .. })
            | Format::Parquet(ParquetTable { columns, .. }) => columns.position.len(),
        }
    }

    pub fn output_times(&self) -> Option<OutputTimes> {
        if let Format::Arrays(scheme) = &self.format { scheme.output_times } else { None }
    }

    pub fn has_source_column(&self) -> bool {
        match &self.format {
            Format::Arrays(scheme) => scheme.has_sources(),
            Format::Csv(CsvTable { columns, .. })
            | Format::Parquet(ParquetTable { columns, .. }) => columns.source.is_some(),
        }
    }

    /// The names of the columns, if it is a table.
    pub fn column_names(&self) -> Option<&[String]> {
        match &self.format {
            Format::Arrays(scheme) => scheme.column_names.as_deref(),
            Format::Csv(table) => Some(&table.header.names),
            Format::Parquet(table) => Some(&table.names),
        }
    }

    pub fn warnings(&self, layout: &DumpLayout) -> Vec<String> {
        match &self.format {
            Format::Arrays(scheme) => scheme.warnings.clone(),
            Format::Csv(table) => table.columns.warnings(&table.header.names, layout),
            Format::Parquet(table) => table.columns.warnings(&table.names, layout),
        }
    }

    /// `unwritten` gets the names of the frames that were never written.
    pub fn pieces(&self, unwritten: &mut Vec<String>) -> Result<Vec<(Match, Clock)>> {
        match &self.format {
            Format::Arrays(scheme) => {
                let file = Archive::open(&self.path)?;
                file.hdf5().map(|file| DUMPS_FORMAT.describes(file, &self.path)).transpose()?;
                archive::list(&file, scheme, unwritten)
            }
            Format::Csv(CsvTable { columns, .. })
            | Format::Parquet(ParquetTable { columns, .. }) => {
                let clock = columns.time.map_or(Clock::Unnumbered, |_| Clock::Column(Vec::new()));
                Ok(vec![(Match::default(), clock)])
            }
        }
    }

    pub fn reader(
        &self,
        place: &Match,
        needs: Needs,
        last: &mut LastOpened,
    ) -> Result<Arc<dyn Reader + '_>> {
        Ok(match &self.format {
            Format::Arrays(scheme) => {
                Arc::new(archive::reader(last.open(&self.path)?, scheme, place, needs)?)
            }
            Format::Csv(table) => Arc::new(table.reader(&self.path, needs)?),
            Format::Parquet(table) => Arc::new(table.reader(&self.path, needs)?),
        })
    }
}
