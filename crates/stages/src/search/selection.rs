//! Which episodes of a search are stored whole.

use std::{
    cmp::Reverse,
    fmt,
    path::{Path, PathBuf},
    str::FromStr,
};

use plumetrace_base::parsed_flag_value;
use plumetrace_search::episodes::Outcome;
use serde::{Deserialize, Serialize};
use serde_json::Value;

const MAX_TRACES: usize = 10_000;
const USUAL_TRACES: usize = 10;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Value", into = "String")]
pub enum Selection {
    First(usize),
    /// The first of those that fail.
    Failures(usize),
    Longest(usize),
    Episodes(Vec<usize>),
    /// Every episode, without its beliefs.
    Paths,
}

parsed_flag_value!(Selection);

impl Selection {
    pub fn file_beside(&self, trials: Option<&Path>) -> PathBuf {
        let name = if *self == Self::Paths { "paths.parquet" } else { "traces.h5" };
        trials.map_or(name.into(), |trials| trials.with_extension(name))
    }

    /// Updates `kept` with the next outcomes of the search.
    pub(super) fn update_kept(&self, kept: &mut Vec<Outcome>, next: Vec<Outcome>) {
        let (next, room) = (next.into_iter(), |most: &usize| most - kept.len());
        match self {
            Self::First(most) => kept.extend(next.take(room(most))),
            Self::Failures(most) => {
                kept.extend(next.filter(|one| !one.trial.found).take(room(most)))
            }
            Self::Episodes(numbers) => {
                kept.extend(next.filter(|one| numbers.binary_search(&one.trial.episode).is_ok()));
            }
            Self::Paths => {}
            Self::Longest(most) => {
                kept.extend(next);
                kept.sort_by_key(|one| Reverse(one.trial.time));
                kept.truncate(*most);
            }
        }
    }
}

impl FromStr for Selection {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let wrong =
            || format!("`{text}` is not N, failures[:N], longest[:N], episodes:A,B,… or paths");
        let number = |text: &str| text.trim().parse::<usize>().map_err(|_| wrong());
        let limited = |count| match count {
            ..=MAX_TRACES => Ok(count),
            _ => Err(format!("at most {MAX_TRACES} episodes can be traced")),
        };
        match text.split_once(':') {
            Some(("failures", count)) => limited(number(count)?).map(Self::Failures),
            Some(("longest", count)) => limited(number(count)?).map(Self::Longest),
            Some(("episodes", list)) => {
                let mut numbers = list.split(',').map(number).collect::<Result<Vec<_>, _>>()?;
                numbers.sort_unstable();
                limited(numbers.len()).map(|_| Self::Episodes(numbers))
            }
            _ if text == "paths" => Ok(Self::Paths),
            _ if text == "failures" => Ok(Self::Failures(MAX_TRACES)),
            _ if text == "longest" => Ok(Self::Longest(USUAL_TRACES)),
            _ => limited(number(text)?).map(Self::First),
        }
    }
}

impl fmt::Display for Selection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Paths => f.write_str("paths"),
            Self::First(count) => write!(f, "{count}"),
            Self::Failures(count) => write!(f, "failures:{count}"),
            Self::Longest(count) => write!(f, "longest:{count}"),
            Self::Episodes(numbers) => {
                let numbers: Vec<_> = numbers.iter().map(usize::to_string).collect();
                write!(f, "episodes:{}", numbers.join(","))
            }
        }
    }
}

impl TryFrom<Value> for Selection {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        value.as_str().map_or_else(|| value.to_string().parse(), str::parse)
    }
}

impl From<Selection> for String {
    fn from(selection: Selection) -> Self {
        selection.to_string()
    }
}
