//! Joins shards of any kind into what the unsharded job would have written.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, to_value};

use crate::{
    arrays::is_hdf5,
    formats::trials,
    monitor::Monitor,
    stages::{explore, grid},
    store::extension,
};

/// The first part tells the kind. Each kind's own merge checks the rest.
pub(crate) fn merge(parts: &[PathBuf], output: &Path, monitor: &Monitor) -> Result<Value> {
    let first = parts.first().context("there is nothing to merge")?;
    if extension(first) == "json" {
        return Ok(to_value(explore::merge(parts, output)?)?);
    }
    if is_hdf5(first)? {
        return Ok(to_value(grid::merge(parts, output, monitor)?)?);
    }
    Ok(to_value(trials::merge(parts, output)?)?)
}
