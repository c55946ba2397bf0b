//! The job that joins shards.

use std::path::Path;

use anyhow::Result;
use plumetrace_base::monitor::Monitor;
use plumetrace_io::formats::trials;
use plumetrace_stages::merge::merge;
use serde::Serialize;
use serde_json::{Value, to_value};

use crate::pipeline::{input::Input, job::Task};

#[derive(Serialize)]
pub struct Merge {
    pub parts: Vec<Input>,
    pub file: &'static str,
    /// Whether they are trials of several policies.
    pub pooled: bool,
    #[serde(skip)]
    pub disk_bytes: u64,
}

impl Merge {
    pub fn of(file: &'static str) -> Self {
        Self { parts: Vec::new(), file, pooled: false, disk_bytes: 0 }
    }
}

impl Task for Merge {
    const KIND: &'static str = "merge";

    fn inputs(&self) -> Vec<&Input> {
        self.parts.iter().collect()
    }

    fn run(&self, folder: &Path, monitor: &Monitor) -> Result<Value> {
        let parts: Vec<_> = self.parts.iter().map(|part| part.path().to_owned()).collect();
        let output = folder.join(self.file);
        if self.pooled {
            Ok(to_value(trials::pool(&parts, &output)?)?)
        } else {
            merge(&parts, &output, monitor)
        }
    }

    fn disk_bytes(&self) -> u64 {
        self.disk_bytes
    }
}
