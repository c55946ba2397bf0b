//! The outcome of a search.

use std::{path::Path, sync::Arc};

use plumetrace_base::shard::Shard;
use plumetrace_io::{
    formats::{paths::PathFile, traces, trials},
    store::Provenance,
};
use plumetrace_search::episodes;
use plumetrace_stages::search::{Selection, ensure_outputs};
use polars::prelude::DataFrame;
use serde::Deserialize;
use serde_json::Value;

use super::{
    call::{json, opaque_debug, public},
    paths::Paths,
    trace::Trace,
};
use crate::error::Error;

/// A row for each episode of a search, and the episodes that its setting `traces` chose.
#[derive(Clone)]
pub struct Trials {
    pub(super) trials: Arc<episodes::Trials>,
    pub(super) traces: Arc<[episodes::Trace]>,
    pub(super) paths: Option<Paths>,
    summary: Value,
    pub(super) provenance: Provenance,
}
opaque_debug!(Trials);

impl Trials {
    pub(super) fn new(
        trials: episodes::Trials,
        (traces, paths): (Vec<episodes::Trace>, Option<PathFile>),
        summary: Value,
        provenance: Provenance,
    ) -> Self {
        Self {
            trials: Arc::new(trials),
            traces: traces.into(),
            paths: paths.map(|file| Paths(Arc::new(file))),
            summary,
            provenance,
        }
    }

    /// Reads a file of the `search` command, and the traces that it wrote beside it.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        public(|| {
            let (trials, provenance) = trials::load(path.as_ref())?;
            // A file of that name may be left from another search.
            let beside =
                selection(&provenance).map(|own| (own.file_beside(Some(path.as_ref())), own));
            let traces = match beside.filter(|(file, _)| file.exists()) {
                Some((file, Selection::Paths)) => (Vec::new(), Some(PathFile::open(&file)?)),
                Some((file, _)) => (traces::load(&file)?, None),
                None => (Vec::new(), None),
            };
            let summary = json(&trials.summary());
            Ok(Self::new(trials, traces, summary, provenance))
        })
    }

    /// Writes `.parquet` or `.csv`, and any traces beside it, as the command does.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        public(|| {
            let shard =
                Shard::deserialize(&self.provenance.settings["shard"]).unwrap_or(Shard::WHOLE);
            let (path, selection) = (path.as_ref(), selection(&self.provenance));
            let beside = ensure_outputs(Some(path), selection.as_ref(), &[])?;
            trials::save(path, &self.trials, shard, self.provenance.clone())?;
            match (beside, &self.paths) {
                (Some(file), Some(paths)) => paths.0.save(&file),
                (Some(file), None) if selection != Some(Selection::Paths) => {
                    traces::save(&file, &self.traces, &self.provenance)
                }
                _ => Ok(()),
            }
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

    /// Every episode's path, if the setting `traces` was `paths`.
    pub fn paths(&self) -> Option<Paths> {
        self.paths.clone()
    }
}

fn selection(provenance: &Provenance) -> Option<Selection> {
    Selection::deserialize(&provenance.settings["traces"]).ok()
}
