//! What a finished job leaves beside its folder, by which a later run knows whether it still holds.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    time::SystemTime,
};

use anyhow::Result;
use plumetrace_io::store::{KindBySignature, linked_files};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::job::Job;

pub(super) const RECORD: KindBySignature =
    KindBySignature::new("a job's record", br#"{"key":"#, &[r#""label":"#]);

#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    pub key: String,
    pub label: String,
    pub revision: u32,
    pub commit: Option<String>,
    pub finished: SystemTime,
    /// When each job that it read had finished. A solver stopped by the clock differs every time.
    pub needs: BTreeMap<String, SystemTime>,
    pub linked: Vec<Linked>,
    /// The size of each file in its folder.
    pub files: BTreeMap<PathBuf, u64>,
    /// The hash of each file that it wrote beside its folder, where other runs write too.
    pub side_files: Vec<Option<String>>,
    pub seconds: f64,
    pub warnings: Vec<String>,
    pub summary: Value,
}

/// A file behind an HDF5 input. Finding them reads the whole of the input's index, which would be
/// too slow for every plan, so they are in the record and not in the hash.
#[derive(Serialize, Deserialize)]
pub(super) struct Linked {
    /// Which of the user's files that the job reads.
    input: usize,
    /// Relative to that file's folder, if it lies within.
    path: PathBuf,
    /// Its size and time, unless it was absent.
    state: Option<(u64, SystemTime)>,
}

impl Record {
    pub fn path(job_folder: &Path) -> PathBuf {
        job_folder.with_extension("json")
    }

    /// A damaged record is none.
    pub fn read(path: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(path).ok()?).ok()
    }

    /// Removes the files in `folder` that the job wrote and that are unchanged, and any folders that
    /// this empties.
    pub fn remove_files(&self, folder: &Path) -> Result<()> {
        for (name, bytes) in file_sizes(folder)? {
            let path = folder.join(&name);
            let modified = path.symlink_metadata()?.modified()?;
            if self.files.get(&name) == Some(&bytes) && modified <= self.finished {
                fs::remove_file(&path)?;
                for parent in name.ancestors().skip(1) {
                    let _ = fs::remove_dir(folder.join(parent));
                }
            }
        }
        Ok(())
    }

    /// Whether the files that `job` wrote, and those behind its inputs, are as they were.
    pub fn is_intact(&self, job: &Job) -> bool {
        let whole = |(name, &bytes): (&PathBuf, &u64)| {
            fs::metadata(job.folder.join(name)).is_ok_and(|file| file.len() == bytes)
        };
        let unchanged = |linked: &Linked| {
            let input = job.reads.get(linked.input);
            input.is_some_and(|input| state(&input.with_file_name(&linked.path)) == linked.state)
        };
        self.files.iter().all(whole)
            && self.side_files == side_file_hashes(job)
            && self.linked.iter().all(unchanged)
    }
}

pub(super) fn linked_to(job: &Job) -> Result<Vec<Linked>> {
    let mut linked = Vec::new();
    for (input, file) in job.reads.iter().enumerate() {
        for path in linked_files(file)? {
            let within = path.strip_prefix(file.with_file_name("")).unwrap_or(&path);
            linked.push(Linked { input, path: within.to_owned(), state: state(&path) });
        }
    }
    Ok(linked)
}

fn state(path: &Path) -> Option<(u64, SystemTime)> {
    let metadata = fs::metadata(path).ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}

pub(super) fn side_file_hashes(job: &Job) -> Vec<Option<String>> {
    let content = |name| fs::read(job.folder.with_file_name(name)).ok();
    job.side_files.iter().map(|name| Some(blake3::hash(&content(name)?).to_string())).collect()
}

pub(super) fn file_sizes(folder: &Path) -> Result<BTreeMap<PathBuf, u64>> {
    let (mut sizes, mut pending) = (BTreeMap::new(), vec![folder.to_owned()]);
    while let Some(next) = pending.pop() {
        for entry in fs::read_dir(next)? {
            let entry = entry?;
            let path = entry.path();
            // A link to a folder is not followed: what lies there is not the job's.
            if entry.file_type()?.is_dir() {
                pending.push(path);
            } else if let Ok(file) = path.metadata() {
                sizes.insert(path.strip_prefix(folder)?.to_owned(), file.len());
            }
        }
    }
    Ok(sizes)
}
