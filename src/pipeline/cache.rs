//! Runs the jobs that are not up to date. A job is done once its record stands beside its folder.

use std::{
    collections::{BTreeMap, HashSet},
    fs,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::{Duration, Instant, SystemTime},
};

use anyhow::{Context, Result};
use plumetrace_base::{
    monitor::{Cancelled, Monitor},
    settings::Spelling,
};
use plumetrace_io::store::{
    COMMIT, Kind, Lock, ensure_replaceable, ensure_writable, is_partial, set_aside, write_json,
};

use super::{
    input::JOBS_FOLDER,
    job::Job,
    record::{RECORD, Record, file_sizes, linked_to, side_file_hashes},
};

const PAUSE_FOR_LOCK: Duration = Duration::from_millis(50);

pub(super) struct Cache {
    /// Of the jobs, their records and their locks.
    folder: PathBuf,
    /// Warnings end up in the report, so they give paths relative to these.
    roots: [String; 2],
}

impl Cache {
    /// `home` is the study's folder.
    pub fn new(results: &Path, home: &Path) -> Self {
        let roots =
            [results, home].map(|root| format!("{}/", root.components().as_path().display()));
        Self { folder: results.join(JOBS_FOLDER), roots }
    }

    pub fn record_path(&self, job: &str) -> PathBuf {
        Record::path(&self.folder.join(job))
    }

    /// The record of `job`, if it ran with these settings on the present results of others, and is
    /// still whole.
    pub fn holds(&self, job: &Job) -> Option<Record> {
        Record::read(&self.record_path(&job.name)).filter(|record| {
            job.can_be_cached
                && record.key == job.key
                && self.needs(job).is_ok_and(|needs| needs == record.needs)
                && record.is_intact(job)
        })
    }

    /// Brings `jobs` up to date, and returns how many of them had to run. Each warning is given
    /// once, that of a cached job too, since its result is used all the same.
    pub fn update(&self, jobs: &[Job], monitor: &Monitor) -> Result<usize> {
        // The other records are named by hashes, so they can only be ours.
        for job in jobs.iter().filter(|job| !self.owns(job)) {
            ensure_replaceable(&self.record_path(&job.name), &RECORD)?;
        }
        let (mut ran, mut given) = (0, HashSet::new());
        for (number, job) in (1..).zip(jobs) {
            monitor.check()?;
            let title = job.title();
            let mut record = self.holds(job);
            let _lock = record.is_none().then(|| self.lock(job, monitor)).transpose()?;
            // Another run may have done the job while this one waited.
            record = record.or_else(|| self.holds(job));
            let warnings = match record {
                Some(Record { warnings, .. }) => {
                    let new = warnings.iter().filter(|&text| !given.contains(text));
                    new.for_each(|text| monitor.warn(format!("{title}: {text}")));
                    warnings
                }
                None => {
                    monitor.note(format!("[{number}/{}] {title}", jobs.len()));
                    ran += 1;
                    self.run(job, given.clone(), monitor).with_context(|| title.clone())?
                }
            };
            given.extend(warnings);
        }
        Ok(ran)
    }

    /// Returns the job's warnings. Those not `given` before are passed on as they come.
    fn run(&self, job: &Job, given: HashSet<String>, monitor: &Monitor) -> Result<Vec<String>> {
        let (needs, linked, path) =
            (self.needs(job)?, linked_to(job)?, self.record_path(&job.name));
        self.clear(job, monitor)
            .with_context(|| format!("cannot write {}", job.folder.display()))?;
        ensure_writable(&path, &RECORD, [""; 0])?;
        let heard = Arc::new(Mutex::new(Vec::new()));
        let (title, kept, roots) = (job.title(), Arc::clone(&heard), self.roots.clone());
        let relay = monitor.relaying(move |text| {
            let text =
                roots.iter().fold(Spelling::Keys.of(text), |text, root| text.replace(root, ""));
            let mut kept = kept.lock().expect("no holder panics");
            let new = !kept.contains(&text);
            kept.extend(new.then(|| text.clone()));
            (new && !given.contains(&text)).then(|| format!("{title}: {text}"))
        });
        let start = Instant::now();
        let summary = (job.work)(&job.folder, &relay).inspect_err(|_| {
            // Only an empty folder goes: one with a checkpoint in it is worth keeping.
            let _ = fs::remove_dir(&job.folder);
        })?;
        // A job that was asked to stop may have skipped any part of its work, and yet succeed.
        if monitor.is_stopping() {
            return Err(Cancelled).with_context(|| {
                let folder = job.folder.display();
                format!("the next run does this job afresh; what it had so far is in {folder}")
            });
        }
        let record = Record {
            key: job.key.clone(),
            label: job.label.clone(),
            revision: job.revision,
            commit: COMMIT.get().map(ToString::to_string),
            finished: SystemTime::now(),
            needs,
            linked,
            files: file_sizes(&job.folder)?,
            side_files: side_file_hashes(job),
            seconds: start.elapsed().as_secs_f64(),
            warnings: heard.lock().expect("no holder panics").clone(),
            summary,
        };
        write_json(&path, &RECORD, &record)?;
        Ok(record.warnings)
    }

    fn needs(&self, job: &Job) -> Result<BTreeMap<String, SystemTime>> {
        let finished = |name: &String| {
            let record = Record::read(&self.record_path(name));
            Ok((
                name.clone(),
                record.with_context(|| format!("job {name} has not run yet"))?.finished,
            ))
        };
        job.needs.iter().map(finished).collect()
    }

    fn lock(&self, job: &Job, monitor: &Monitor) -> Result<Lock> {
        fs::create_dir_all(&self.folder)
            .with_context(|| format!("cannot write {}", self.folder.display()))?;
        let (path, mut waiting) = (self.folder.join(format!(".{}.lock", job.name)), false);
        loop {
            if let Some(lock) = Lock::try_take(&path)? {
                return Ok(lock);
            }
            if !std::mem::replace(&mut waiting, true) {
                monitor.note(format!("waiting for another run to finish {}", job.name));
            }
            monitor.check()?;
            std::thread::sleep(PAUSE_FOR_LOCK);
        }
    }

    /// Whether the job's folder is the cache's own, and not one that people open and add to.
    fn owns(&self, job: &Job) -> bool {
        job.folder.starts_with(&self.folder)
    }

    /// Removes the job's stale record and files, and the half-written files of a killed attempt.
    fn clear(&self, job: &Job, monitor: &Monitor) -> Result<()> {
        let (path, folder) = (self.record_path(&job.name), &job.folder);
        if path.exists() {
            // A finished job that went stale must not resume from its own checkpoint.
            if self.owns(job) && folder.exists() {
                Record::read(&path).map(|record| record.remove_files(folder)).transpose()?;
                if folder.exists() && fs::remove_dir(folder).is_err() {
                    let kept = set_aside(folder)?;
                    monitor.note(format!(
                        "{} has the files that were changed or added",
                        kept.display()
                    ));
                }
            }
            match RECORD.mismatch(&path) {
                None => fs::remove_file(path)?,
                Some(_) => _ = set_aside(&path)?,
            }
        }
        fs::create_dir_all(folder)?;
        for name in
            file_sizes(folder)?.keys().filter(|name| name.file_name().is_some_and(is_partial))
        {
            fs::remove_file(folder.join(name))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde::Serialize;
    use serde_json::Value;

    use super::*;
    use crate::pipeline::{input::Input, job::Task, plan::Plan};

    #[derive(Serialize)]
    struct Append {
        to: Input,
        text: String,
    }

    impl Task for Append {
        const KIND: &'static str = "merge";

        fn inputs(&self) -> Vec<&Input> {
            vec![&self.to]
        }

        fn run(&self, folder: &Path, monitor: &Monitor) -> Result<Value> {
            monitor.warn(format!("lower {}", plumetrace_base::settings::names::MAX_TIME));
            fs::write(folder.join("text"), fs::read_to_string(self.to.path())? + &self.text)?;
            Ok(Value::Null)
        }

        fn disk_bytes(&self) -> u64 {
            0
        }
    }

    /// Runs a chain of two jobs. Returns how many ran, and their outputs.
    fn run(input: &Path, results: &Path, last: &str) -> (usize, [PathBuf; 2]) {
        let (mut plan, (monitor, heard)) =
            (Plan::new(results, input.parent().unwrap()).unwrap(), Monitor::recording());
        let mut append = |label, to, text: &str| {
            plan.add(label, Append { to, text: text.to_owned() }).unwrap().join("text")
        };
        let first = append("one", Input::user(input).unwrap(), "b");
        let second = append("two", first.clone(), last);
        let ran = plan.cache().update(&plan.jobs, &monitor).unwrap();
        assert_eq!(heard.warnings(), ["merge one: lower max_time"], "whether run or cached");
        (ran, [first, second].map(|file| file.path().to_owned()))
    }

    #[derive(Serialize)]
    struct StoppedAtTheEnd;

    impl Task for StoppedAtTheEnd {
        const KIND: &'static str = "solve";

        fn inputs(&self) -> Vec<&Input> {
            Vec::new()
        }

        fn run(&self, _: &Path, monitor: &Monitor) -> Result<Value> {
            let _saving = monitor.stoppable();
            monitor.interrupt();
            Ok(Value::Null)
        }

        fn disk_bytes(&self) -> u64 {
            0
        }
    }

    #[test]
    fn a_job_that_succeeds_after_a_request_to_stop_is_not_cached() {
        let folder = tempfile::tempdir().unwrap();
        let mut plan = Plan::new(folder.path(), folder.path()).unwrap();
        plan.add("", StoppedAtTheEnd).unwrap();
        let error = plan.cache().update(&plan.jobs, &Monitor::silent()).unwrap_err();
        assert!(error.is::<Cancelled>() && plan.cache().holds(&plan.jobs[0]).is_none());
    }

    #[test]
    fn a_job_reruns_only_when_its_settings_inputs_or_files_change() {
        let folder = tempfile::tempdir().unwrap();
        let [input, results, moved] =
            ["in", "results", "moved"].map(|name| folder.path().join(name));
        fs::write(&input, "a").unwrap();
        assert_eq!(run(&input, &results, "c").0, 2);
        fs::rename(&results, &moved).unwrap();
        assert_eq!(run(&input, &moved, "c").0, 0);
        let (ran, [first, _]) = run(&input, &moved, "d");
        assert_eq!(ran, 1);
        fs::write(first, "").unwrap();
        assert_eq!(run(&input, &moved, "d").0, 2);
        fs::write(&input, "z").unwrap();
        let (ran, [_, second]) = run(&input, &moved, "d");
        assert_eq!((ran, fs::read_to_string(second).unwrap().as_str()), (2, "zbd"));
        let like_a_job = moved.join("jobs/merge-0/text");
        assert_eq!(run(&input, &moved, like_a_job.to_str().unwrap()).0, 1, "text is no input");
    }
}
