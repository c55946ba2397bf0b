//! A job: a task, named by a hash of everything that its result depends on.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    sync::LazyLock,
};

use anyhow::Result;
use plumetrace_base::monitor::Monitor;
use serde::Serialize;
use serde_json::Value;

use super::input::Input;

static REVISIONS: LazyLock<BTreeMap<String, u32>> =
    LazyLock::new(|| toml::from_str(include_str!("revisions.toml")).expect("it is valid"));

/// A kind of job. What it serialises to must hold all that affects its result, and no path.
pub trait Task: Serialize + Sync + 'static {
    /// Its key in `revisions.toml`.
    const KIND: &'static str;

    /// Every file that `run` reads.
    fn inputs(&self) -> Vec<&Input>;

    /// Writes into `folder`, which may hold what a killed attempt left, and returns a summary.
    fn run(&self, folder: &Path, monitor: &Monitor) -> Result<Value>;

    /// An estimate of what `run` writes.
    fn disk_bytes(&self) -> u64;

    /// Whether the hash stands for the result. It cannot where the caller's own code runs.
    fn can_be_cached(&self) -> bool {
        true
    }

    /// An estimate of the memory that `run` takes, for a task that may need more than a laptop has.
    fn memory_bytes(&self) -> Option<u64> {
        None
    }
}

type Work = Box<dyn Fn(&Path, &Monitor) -> Result<Value> + Sync>;

pub struct Job {
    pub name: String,
    pub kind: &'static str,
    pub revision: u32,
    /// What tells it from others of its kind, for people.
    pub label: String,
    pub key: String,
    pub folder: PathBuf,
    /// What it writes beside its folder.
    pub side_files: &'static [&'static str],
    /// The names of the jobs whose results it reads.
    pub needs: BTreeSet<String>,
    /// The user's own files that it reads.
    pub reads: Vec<PathBuf>,
    pub disk_bytes: u64,
    pub memory_bytes: Option<u64>,
    pub can_be_cached: bool,
    pub work: Work,
}

impl Job {
    /// A job with neither name nor folder yet.
    pub fn of<T: Task>(label: &str, task: T) -> Result<Self> {
        let revision = REVISIONS[T::KIND];
        let identity = serde_json::to_vec(&(env!("CARGO_PKG_VERSION"), T::KIND, revision, &task))?;
        let inputs = task.inputs();
        let own = inputs.iter().filter(|input| input.made_by().is_none());
        Ok(Self {
            name: String::new(),
            kind: T::KIND,
            revision,
            label: label.to_owned(),
            key: blake3::hash(&identity).to_string(),
            folder: PathBuf::new(),
            side_files: &[],
            needs: inputs.iter().filter_map(|input| input.made_by()).map(str::to_owned).collect(),
            reads: own.map(|input| input.path().to_owned()).collect(),
            disk_bytes: task.disk_bytes(),
            memory_bytes: task.memory_bytes(),
            can_be_cached: task.can_be_cached(),
            work: Box::new(move |folder, monitor| task.run(folder, monitor)),
        })
    }

    pub fn title(&self) -> String {
        format!("{} {}", self.kind, self.label).trim_end().to_owned()
    }
}
