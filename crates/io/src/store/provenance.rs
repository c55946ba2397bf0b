//! The record, kept in each stored file, of what made it.

use std::{
    fs,
    path::Path,
    sync::OnceLock,
    time::{SystemTime, UNIX_EPOCH},
};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

/// The commit that the program was built from, if that is known. The top crate sets it: were it
/// compiled in here, an edit anywhere would rebuild this crate and all that use it.
pub static COMMIT: OnceLock<&str> = OnceLock::new();

/// Larger inputs are known by size and time alone, since hashing terabytes would outlast the job.
const MAX_HASHED_BYTES: u64 = 4 << 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    pub path: String,
    pub bytes: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub modified_ns: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blake3: Option<String>,
}

impl Identity {
    pub fn of(path: &Path) -> Result<Self> {
        Self::hashing_up_to(Some(MAX_HASHED_BYTES), path)
    }

    /// For one of a series of files, which is bulk however small each is.
    pub fn unhashed(path: &Path) -> Result<Self> {
        Self::hashing_up_to(None, path)
    }

    fn hashing_up_to(limit: Option<u64>, path: &Path) -> Result<Self> {
        let identify = || -> std::io::Result<Self> {
            let metadata = fs::metadata(path)?;
            let small = metadata.is_file() && limit.is_some_and(|limit| metadata.len() <= limit);
            let content = small.then(|| fs::read(path)).transpose()?;
            let modified = (!small).then(|| metadata.modified()).transpose()?;
            Ok(Self {
                path: path.display().to_string(),
                bytes: metadata.len(),
                modified_ns: modified.map(nanoseconds),
                blake3: content.map(|bytes| blake3::hash(&bytes).to_string()),
            })
        };
        identify().with_context(|| format!("cannot read {}", path.display()))
    }
}

fn nanoseconds(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as u64
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Provenance {
    pub program_version: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    pub settings: serde_json::Value,
    pub inputs: Vec<Identity>,
}

/// The commit is left out, since a study's cache keeps shards from one commit to the next.
impl PartialEq for Provenance {
    fn eq(&self, other: &Self) -> bool {
        self.program_version == other.program_version
            && self.settings == other.settings
            && self.inputs == other.inputs
    }
}

impl Provenance {
    pub fn new<P: AsRef<Path>>(
        settings: &impl Serialize,
        inputs: impl IntoIterator<Item = P>,
    ) -> Result<Self> {
        let inputs = inputs.into_iter().map(|path| Identity::of(path.as_ref()));
        Ok(Self {
            program_version: env!("CARGO_PKG_VERSION").to_owned(),
            commit: COMMIT.get().map(ToString::to_string),
            settings: serde_json::to_value(settings)?,
            inputs: inputs.collect::<Result<_>>()?,
        })
    }
}
