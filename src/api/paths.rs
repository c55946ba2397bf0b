//! The paths of all the episodes of a search.

use std::{path::Path, sync::Arc};

use plumetrace_io::{
    formats::paths::{PathFile, TABLE},
    store::ensure_writable,
};
use polars::prelude::DataFrame;
use serde_json::{Value, json};

use super::call::{opaque_debug, public};
use crate::error::Error;

/// A row for each step of each searcher. They stay in a file until they are asked for.
#[derive(Clone)]
pub struct Paths(pub(super) Arc<PathFile>);
opaque_debug!(Paths);

impl Paths {
    /// Opens what `search --traces paths` wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        public(|| Ok(Self(Arc::new(PathFile::open(path.as_ref())?))))
    }

    /// Writes `.parquet` or `.csv`.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        public(|| {
            ensure_writable(path.as_ref(), &TABLE, [""; 0])?;
            self.0.save(path.as_ref())
        })
    }

    /// Its number of `rows`.
    pub fn summary(&self) -> Value {
        json!({ "rows": self.0.rows() })
    }

    /// The whole table, with columns such as `episode`, `step`, `offset_x` and `move`.
    pub fn data_frame(&self) -> Result<DataFrame, Error> {
        public(|| self.0.whole())
    }
}
