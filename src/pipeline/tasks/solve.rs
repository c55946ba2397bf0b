//! The job that solves for a policy.

use std::path::Path;

use anyhow::Result;
use plumetrace_base::monitor::Monitor;
use plumetrace_pomdp::SolverKind;
use plumetrace_stages::{
    model::ModelSettings,
    solve::{self, SolveSettings},
};
use serde::Serialize;
use serde_json::{Value, to_value};

use crate::pipeline::{
    input::{Input, NameOrFile},
    job::Task,
};

const POLICY_BYTES_PER_CELL: u64 = 140_000;
/// How many times smaller the other kinds of policy are.
const ROUNDING_SAVING: u64 = 10;
const NETWORK_SAVING: u64 = 500;

#[derive(Clone, PartialEq, Serialize)]
pub struct ModelInput {
    pub source: NameOrFile,
    pub settings: ModelSettings,
}

impl ModelInput {
    pub fn located(&self) -> ModelSettings {
        ModelSettings { model: self.source.argument().into(), ..self.settings.clone() }
    }
}

#[derive(Clone, Serialize)]
pub struct Solve {
    pub model: ModelInput,
    pub resume: Option<Input>,
    pub settings: SolveSettings,
    #[serde(skip)]
    pub cells: u64,
}

impl Solve {
    pub const FILE: &str = "policy.h5";

    pub fn located(&self) -> SolveSettings {
        let resume = self.resume.as_ref().map(|policy| policy.path().to_owned());
        SolveSettings { model: self.model.located(), resume, ..self.settings.clone() }
    }
}

impl Task for Solve {
    const KIND: &'static str = "solve";

    fn inputs(&self) -> Vec<&Input> {
        self.model.source.file().into_iter().chain(&self.resume).collect()
    }

    fn run(&self, folder: &Path, monitor: &Monitor) -> Result<Value> {
        Ok(to_value(solve::run(&self.located(), &folder.join(Self::FILE), monitor)?)?)
    }

    fn disk_bytes(&self) -> u64 {
        let saving = match &self.settings {
            settings if settings.solver == SolverKind::Network => NETWORK_SAVING,
            settings if settings.exact || settings.shaping.is_some() => 1,
            _ => ROUNDING_SAVING,
        };
        self.cells * POLICY_BYTES_PER_CELL / saving
    }
}
