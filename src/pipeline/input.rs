//! The files that a job reads.

use std::{
    ffi::OsStr,
    path::{Path, PathBuf},
};

use anyhow::Result;
use plumetrace_io::store::Identity;
use serde::{Serialize, Serializer};

pub const JOBS_FOLDER: &str = "jobs";

/// It serialises to what it is and not to where it lies, so that a results folder can be moved.
#[derive(Clone, Debug, PartialEq)]
pub struct Input {
    path: PathBuf,
    origin: Origin,
}

#[derive(Clone, Debug, PartialEq)]
enum Origin {
    /// `within` is the job's folder, or a file in it, as the results folder sees it.
    Job {
        name: String,
        within: PathBuf,
    },
    User {
        digest: String,
    },
}

impl Input {
    /// The folder of a job.
    pub fn job(results: &Path, name: &str) -> Self {
        let within = Path::new(JOBS_FOLDER).join(name);
        Self { path: results.join(&within), origin: Origin::Job { name: name.to_owned(), within } }
    }

    /// A file of the user's, known by its content if it is small.
    pub fn user(path: &Path) -> Result<Self> {
        Self::known_by(path, &[Identity::of(path)?])
    }

    /// A file, folder or pattern that stands for these, which are known by path, size and time.
    pub fn unhashed(path: &Path, files: &[PathBuf]) -> Result<Self> {
        let files = files.iter().map(|file| Identity::unhashed(file));
        Self::known_by(path, &files.collect::<Result<Vec<_>>>()?)
    }

    fn known_by(path: &Path, files: &[Identity]) -> Result<Self> {
        let digest = match files {
            [Identity { blake3: Some(content), .. }] => content.clone(),
            _ => blake3::hash(&serde_json::to_vec(files)?).to_string(),
        };
        Ok(Self { path: path.to_owned(), origin: Origin::User { digest } })
    }

    /// A file in a job's folder.
    pub fn join(&self, file: impl AsRef<Path>) -> Self {
        let Origin::Job { name, within } = &self.origin else { panic!("only a job has a folder") };
        let origin = Origin::Job { name: name.clone(), within: within.join(&file) };
        Self { path: self.path.join(file), origin }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// A job's file as the results folder sees it. The user's own files keep their paths.
    pub fn in_results(&self) -> PathBuf {
        match &self.origin {
            Origin::Job { within, .. } => within.clone(),
            Origin::User { .. } => self.path.clone(),
        }
    }

    pub fn made_by(&self) -> Option<&str> {
        match &self.origin {
            Origin::Job { name, .. } => Some(name),
            Origin::User { .. } => None,
        }
    }
}

impl Serialize for Input {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.origin {
            Origin::Job { within, .. } => within.serialize(serializer),
            // The same bytes may be read differently under another extension.
            Origin::User { digest } => {
                (digest, self.path.extension().map(OsStr::to_string_lossy)).serialize(serializer)
            }
        }
    }
}

/// A model, policy or room: one that the program has built in, or a file.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub enum NameOrFile {
    Name(String),
    File(Input),
}

impl NameOrFile {
    pub fn file(&self) -> Option<&Input> {
        match self {
            Self::Name(_) => None,
            Self::File(file) => Some(file),
        }
    }

    /// As the command line would give it.
    pub fn argument(&self) -> String {
        match self {
            Self::Name(name) => name.clone(),
            Self::File(file) => file.path.display().to_string(),
        }
    }
}
