//! Joins shards of any kind into what the unsharded job would have written.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use plumetrace_base::monitor::Monitor;
use plumetrace_io::{FileType, formats::trials};
use serde_json::{Value, to_value};

use crate::{explore, grid};

/// The first part tells the kind. Each kind's own merge checks the rest.
pub fn merge(parts: &[PathBuf], output: &Path, monitor: &Monitor) -> Result<Value> {
    let first = parts.first().context("there is nothing to merge")?;
    Ok(match FileType::of(first).with_context(|| format!("cannot read {}", first.display()))? {
        FileType::Json => to_value(explore::merge(parts, output)?)?,
        FileType::Hdf5 { .. } => to_value(grid::merge(parts, output, monitor)?)?,
        _ => to_value(trials::merge(parts, output)?)?,
    })
}
