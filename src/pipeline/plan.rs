//! A study's jobs, in an order in which each follows those it needs.

use std::{
    collections::BTreeSet,
    num::NonZeroUsize,
    path::{Path, PathBuf},
};

use anyhow::Result;
use plumetrace_base::{ensure_usage, shard::Shard};

use super::{
    cache::Cache,
    input::Input,
    job::{Job, Task},
    tasks::Merge,
};

const MAX_SHARDS: usize = 1000;
const HEX_DIGITS_IN_NAME: usize = 12;

pub(super) struct Plan {
    results: PathBuf,
    home: PathBuf,
    names: BTreeSet<String>,
    pub jobs: Vec<Job>,
}

impl Plan {
    pub fn new(results: &Path, home: &Path) -> Result<Self> {
        let results = std::path::absolute(results)?;
        Ok(Self { results, home: home.to_owned(), names: BTreeSet::new(), jobs: Vec::new() })
    }

    pub fn cache(&self) -> Cache {
        Cache::new(&self.results, &self.home)
    }

    /// Adds a job, unless an equal one is planned already, and returns its folder.
    pub fn add(&mut self, label: &str, task: impl Task) -> Result<Input> {
        let job = Job::of(label, task)?;
        let name = format!("{}-{}", job.kind, &job.key[..HEX_DIGITS_IN_NAME]);
        let folder = Input::job(&self.results, &name);
        if self.names.insert(name.clone()) {
            self.jobs.push(Job { name, folder: folder.path().to_owned(), ..job });
        }
        Ok(folder)
    }

    /// Adds a job for each shard, each writing a `file`, and one that merges those. Returns the whole.
    pub fn add_sharded<T: Task>(
        &mut self,
        label: &str,
        count: NonZeroUsize,
        file: &'static str,
        part: impl Fn(Shard) -> T,
    ) -> Result<Input> {
        self.add_merged(label, count, Merge::of(file), part)
    }

    /// The same with this kind of `merge`, which has no parts yet.
    pub fn add_merged<T: Task>(
        &mut self,
        label: &str,
        count: NonZeroUsize,
        mut merge: Merge,
        part: impl Fn(Shard) -> T,
    ) -> Result<Input> {
        let (count, file) = (count.get(), merge.file);
        ensure_usage!(count <= MAX_SHARDS, "shards is {count}; the limit is {MAX_SHARDS}");
        if count == 1 {
            return Ok(self.add(label, part(Shard::WHOLE))?.join(file));
        }
        for shard in (1..=count).map(|index| Shard { index, count }) {
            let task = part(shard);
            merge.disk_bytes += task.disk_bytes();
            let folder = self.add(&labelled([label, &format!("shard {shard}")]), task)?;
            merge.parts.push(folder.join(file));
        }
        Ok(self.add(label, merge)?.join(file))
    }

    /// The folder of every job so far.
    pub fn folders(&self) -> Vec<Input> {
        self.jobs.iter().map(|job| Input::job(&self.results, &job.name)).collect()
    }

    /// Adds the last job. Its folder is named by its kind alone, for people to open.
    pub fn finish_with(
        &mut self,
        task: impl Task,
        side_files: &'static [&'static str],
    ) -> Result<()> {
        let job = Job::of("", task)?;
        let (name, folder) = (job.kind.to_owned(), self.results.join(job.kind));
        self.jobs.push(Job { name, folder, side_files, ..job });
        Ok(())
    }
}

/// Joins the parts of a label that are not empty.
pub(super) fn labelled<S: AsRef<str>>(parts: impl IntoIterator<Item = S>) -> String {
    let parts = parts.into_iter().map(|part| part.as_ref().to_owned());
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", ")
}
