//! A policy as the user names it.

use std::{
    fmt,
    path::{Path, PathBuf},
};

use plumetrace_base::settings::FlagValue;
use plumetrace_search::policies::{Heuristic, OPENING_PREFIX};
use serde::{Deserialize, Serialize};

const GUARD_PREFIXES: [(&str, bool); 2] = [("guarded:", true), ("unguarded:", false)];

/// A heuristic or a file, after `guarded:` or `unguarded:` if it has a say in that.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct PolicyName {
    pub guard: Option<bool>,
    pub source: PolicySource,
}

#[derive(Clone, Debug, PartialEq)]
pub enum PolicySource {
    Heuristic(String),
    File(PathBuf),
    OpeningOf(PathBuf),
}

impl PolicyName {
    pub fn file(&self) -> Option<&Path> {
        match &self.source {
            PolicySource::Heuristic(_) => None,
            PolicySource::File(path) | PolicySource::OpeningOf(path) => Some(path),
        }
    }
}

impl From<&str> for PolicyName {
    fn from(text: &str) -> Self {
        let prefixed = |(prefix, guard)| Some((Some(guard), text.strip_prefix(prefix)?));
        let (guard, name) = GUARD_PREFIXES.into_iter().find_map(prefixed).unwrap_or((None, text));
        let source = match name.strip_prefix(OPENING_PREFIX) {
            Some(path) => PolicySource::OpeningOf(path.into()),
            None if Heuristic::is_built_in_name(name) => PolicySource::Heuristic(name.into()),
            None => PolicySource::File(name.into()),
        };
        Self { guard, source }
    }
}

impl From<String> for PolicyName {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<PolicyName> for String {
    fn from(name: PolicyName) -> Self {
        name.to_string()
    }
}

impl fmt::Display for PolicySource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Heuristic(name) => name.fmt(f),
            Self::File(path) => path.display().fmt(f),
            Self::OpeningOf(path) => write!(f, "{OPENING_PREFIX}{}", path.display()),
        }
    }
}

impl fmt::Display for PolicyName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = GUARD_PREFIXES.into_iter().find(|&(_, guard)| Some(guard) == self.guard);
        write!(f, "{}{}", prefix.map_or("", |(prefix, _)| prefix), self.source)
    }
}

impl FlagValue for PolicyName {
    const IS_PATH: bool = true;

    fn parse(text: &std::ffi::OsStr) -> Result<Self, String> {
        let file = Self { guard: None, source: PolicySource::File(PathBuf::parse(text)?) };
        Ok(text.to_str().map_or(file, Self::from))
    }
}
