//! Running a study, or saying what a run would do.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow};
use plumetrace_base::{monitor::Monitor, settings, settings::Spelling, usage::UsageError};
use serde::Serialize;

use super::{
    job::Job,
    load::{Assignment, load, parse},
    own_policy::OwnPolicy,
    plan::Plan,
    planning::plan_study,
    study::Study,
};

settings! {
    pub(crate) struct Settings {
        /// The study file; `plumetrace init` writes one
        pub study: PathBuf => positional().value("STUDY.toml"),
        /// The folder for results and the report [default: results/STUDY]
        pub out: Option<PathBuf> => short('o').value("DIR"),
        /// Replace a setting of the study, such as search.episodes=100
        pub set: Vec<Assignment> => value("KEY=VALUE"),
        /// Replace the study's seed
        pub seed: Option<u32> => value("N"),
        /// List the jobs and the disk they need, and run none
        pub dry_run: bool,
        /// Run only this job from the --dry-run list, as a workflow engine does
        pub job: Option<String> => value("NAME").conflicts("dry_run"),
    }
}

/// What a caller may give beside the settings.
#[derive(Clone, Default)]
pub(crate) struct Held {
    /// In place of the file's. Its paths are relative to the working folder.
    pub text: Option<String>,
    pub policies: Vec<OwnPolicy>,
}

#[derive(Serialize)]
pub(crate) struct Summary {
    pub jobs_run: usize,
    pub jobs_cached: usize,
    /// The HTML index.
    pub report: PathBuf,
}

/// What a run would do.
#[derive(Serialize)]
pub(crate) struct Forecast {
    #[serde(flatten)]
    pub summary: Summary,
    pub jobs_to_run: usize,
    /// An estimate, for the jobs that would run.
    pub disk_bytes: u64,
    pub jobs: Vec<JobForecast>,
}

#[derive(Serialize)]
pub(crate) struct JobForecast {
    pub name: String,
    kind: &'static str,
    revision: u32,
    pub label: String,
    needs: Vec<String>,
    /// The file that appears when the job is done.
    record: PathBuf,
    pub cached: bool,
    pub disk_bytes: u64,
    pub memory_bytes: Option<u64>,
}

pub(crate) fn run(settings: &Settings, held: &Held, monitor: &Monitor) -> Result<Summary> {
    let plan = settings.plan(held)?;
    let jobs = match &settings.job {
        None => &plan.jobs[..],
        Some(name) => {
            let job = plan.jobs.iter().find(|job| job.name == *name);
            let unknown =
                || UsageError(format!("the study has no job {name}; --dry-run lists them"));
            std::slice::from_ref(job.with_context(unknown)?)
        }
    };
    plumetrace_report::ensure_publishable(&settings.results())?;
    let jobs_run = plan.cache().update(jobs, monitor).map_err(spelt_with_keys)?;
    Ok(Summary { jobs_run, jobs_cached: jobs.len() - jobs_run, report: settings.report() })
}

pub(crate) fn forecast(settings: &Settings, held: &Held) -> Result<Forecast> {
    let plan = settings.plan(held)?;
    let (cache, mut stale) = (plan.cache(), HashSet::new());
    let forecast = |job: Job| {
        let cached =
            job.needs.iter().all(|name| !stale.contains(name)) && cache.holds(&job).is_some();
        stale.extend((!cached).then(|| job.name.clone()));
        let Job { name, kind, revision, label, needs, disk_bytes, memory_bytes, .. } = job;
        let (record, needs) = (cache.record_path(&name), needs.into_iter().collect());
        JobForecast { name, kind, revision, label, needs, record, cached, disk_bytes, memory_bytes }
    };
    let jobs: Vec<_> = plan.jobs.into_iter().map(forecast).collect();
    let (jobs_cached, report) = (jobs.len() - stale.len(), settings.report());
    let to_run = jobs.iter().filter(|job| !job.cached);
    Ok(Forecast {
        summary: Summary { jobs_run: 0, jobs_cached, report },
        jobs_to_run: stale.len(),
        disk_bytes: to_run.fold(0, |sum, job| job.disk_bytes.saturating_add(sum)),
        jobs,
    })
}

impl Settings {
    fn stem(&self) -> String {
        self.study.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    fn results(&self) -> PathBuf {
        self.out.clone().unwrap_or_else(|| Path::new("results").join(self.stem()))
    }

    fn report(&self) -> PathBuf {
        self.results().join("report/index.html")
    }

    fn plan(&self, held: &Held) -> Result<Plan> {
        let mut study: Study = match &held.text {
            Some(text) => parse(text, None, &self.set)?,
            None => load(&self.study, &self.set)?,
        };
        study.enter(&held.policies)?;
        study.seed = self.seed.map_or(study.seed, u64::from);
        study.name.get_or_insert_with(|| self.stem());
        let file = std::path::absolute(&self.study)?;
        let home = file.parent().unwrap_or(&file).canonicalize()?;
        let plan = plan_study(&study, &home, &self.results()).map_err(spelt_with_keys);
        plan.with_context(|| self.study.display().to_string())
    }
}

/// A study has keys where the command has flags. An error that names none stays as it is, with its causes.
fn spelt_with_keys(error: anyhow::Error) -> anyhow::Error {
    let message = format!("{error:#}");
    match Spelling::Keys.of(&message) {
        same if same == message => error,
        respelt if error.is::<UsageError>() => UsageError(respelt).into(),
        respelt => anyhow!(respelt),
    }
}
