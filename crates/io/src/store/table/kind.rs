//! Kinds of table, which are known by their columns.

use std::path::Path;

use super::parquet::{METADATA_KEY, ParquetFile};
use crate::store::{replace::Kind, text::read_text_start};

const HEADER_BYTES: u64 = 1 << 16;

#[derive(Clone, Copy)]
pub struct TableKind<'a> {
    /// What the rows are, such as "trials".
    pub rows: &'a str,
    /// Every table of the kind has these, and no other table would have them all.
    pub columns: &'a [&'a str],
}

impl Kind for TableKind<'_> {
    fn mismatch(&self, path: &Path) -> Option<String> {
        let found = columns(path).unwrap_or_default();
        let is_ours = self.columns.iter().all(|wanted| found.iter().any(|name| name == wanted));
        (!is_ours).then(|| format!("not a table of {} that plumetrace wrote", self.rows))
    }
}

/// Those of a CSV file, or of a Parquet file that has our metadata.
fn columns(path: &Path) -> Option<Vec<String>> {
    let text = read_text_start(path, HEADER_BYTES).ok()?;
    if !text.starts_with("PAR1") {
        return Some(text.lines().next()?.split(',').map(str::to_owned).collect());
    }
    let metadata = ParquetFile::open(path).ok()?.metadata;
    metadata.key_value_metadata.iter().flatten().find(|entry| entry.key == METADATA_KEY)?;
    Some(metadata.schema().fields().iter().map(|field| field.name().to_owned()).collect())
}
