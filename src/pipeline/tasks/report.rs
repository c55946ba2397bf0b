//! The last job of a study.

use std::{collections::HashSet, path::Path};

use anyhow::Result;
use plumetrace_base::monitor::Monitor;
use plumetrace_report as report;
use plumetrace_report::Manifest;
use plumetrace_stages::grid::frame_without_slab;
use serde::Serialize;
use serde_json::Value;

use super::solve::ModelInput;
use crate::pipeline::{input::Input, job::Task, record::Record};

const REPORT_BYTES: u64 = 5_000_000;

#[derive(Serialize)]
pub struct Report {
    pub manifest: Manifest,
    /// For each problem, its model or map, unless it has a movie.
    pub given: Vec<Option<ModelInput>>,
    /// The folder of every other job.
    pub jobs: Vec<Input>,
    /// The movies and maps that its figures show.
    pub drawn: Vec<Input>,
}

impl Report {
    pub const SIDE_FILES: &[&str] = &["results.json", "excerpts.json.gz"];
}

impl Task for Report {
    const KIND: &'static str = "report";

    fn inputs(&self) -> Vec<&Input> {
        self.jobs.iter().chain(&self.drawn).collect()
    }

    fn run(&self, folder: &Path, monitor: &Monitor) -> Result<Value> {
        let results = folder.parent().expect("the report is inside the results folder");
        let records = self.jobs.iter().filter_map(|job| Record::read(&Record::path(job.path())));
        let (mut manifest, mut given) = (self.manifest.clone(), HashSet::new());
        for Record { label, warnings, .. } in records {
            let new = warnings.into_iter().filter(|text| given.insert(text.clone()));
            let about = if label.is_empty() { label } else { label + ": " };
            manifest.warnings.extend(new.map(|text| format!("{about}{text}")));
        }
        let plume = |model: &ModelInput| Ok(model.located().plume(None, 0, monitor)?.0);
        let given = self.given.iter().map(|model| model.as_ref().map(plume).transpose());
        report::publish(
            &manifest,
            &given.collect::<Result<Vec<_>>>()?,
            results,
            frame_without_slab,
            monitor,
        )?;
        Ok(Value::Null)
    }

    fn disk_bytes(&self) -> u64 {
        REPORT_BYTES
    }
}
