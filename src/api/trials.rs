//! The outcome of a search.

use std::{path::Path, sync::Arc};

use plumetrace_base::shard::Shard;
use plumetrace_io::{
    formats::{traces, trials},
    store::Provenance,
};
use plumetrace_search::episodes;
use plumetrace_stages::search::{ensure_outputs, traces_beside};
use polars::prelude::DataFrame;
use serde::Deserialize;
use serde_json::Value;

use super::{
    call::{json, opaque_debug, public},
    trace::Trace,
};
use crate::error::Error;

/// A row for each episode of a search, and the episodes that its setting `traces` chose.
#[derive(Clone)]
pub struct Trials {
    pub(super) trials: Arc<episodes::Trials>,
    pub(super) traces: Arc<[episodes::Trace]>,
    summary: Value,
    pub(super) provenance: Provenance,
}
opaque_debug!(Trials);

impl Trials {
    pub(super) fn new(
        trials: episodes::Trials,
        traces: Vec<episodes::Trace>,
        summary: Value,
        provenance: Provenance,
    ) -> Self {
        Self { trials: Arc::new(trials), traces: traces.into(), summary, provenance }
    }

    /// Reads a file of the `search` command, and the traces that it wrote beside it.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        public(|| {
            let (trials, provenance) = trials::load(path.as_ref())?;
            let beside = traces_beside(Some(path.as_ref()));
            // A file of that name may be left from another search.
            let is_traced = !provenance.settings["traces"].is_null() && beside.exists();
            let traces = if is_traced { traces::load(&beside)? } else { Vec::new() };
            let summary = json(&trials.summary());
            Ok(Self::new(trials, traces, summary, provenance))
        })
    }

    /// Writes `.parquet` or `.csv`, and any traces beside it, as the command does.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        public(|| {
            let shard =
                Shard::deserialize(&self.provenance.settings["shard"]).unwrap_or(Shard::WHOLE);
            let (path, is_traced) = (path.as_ref(), !self.provenance.settings["traces"].is_null());
            let beside = is_traced.then(|| traces_beside(Some(path)));
            ensure_outputs(Some(path), beside.as_deref(), &[])?;
            trials::save(path, &self.trials, shard, self.provenance.clone())?;
            beside.map_or(Ok(()), |path| traces::save(&path, &self.traces, &self.provenance))
        })
    }

    /// What the command prints, such as `mean_time`.
    pub fn summary(&self) -> Value {
        self.summary.clone()
    }

    /// The table of the file, with columns such as `time` and `found`.
    pub fn data_frame(&self) -> Result<DataFrame, Error> {
        public(|| trials::to_frame(&self.trials.rows, self.trials.conditions))
    }

    /// The episodes that were recorded whole.
    pub fn traces(&self) -> Vec<Trace> {
        Trace::each_of(&self.traces)
    }
}
