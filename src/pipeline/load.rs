//! From the text of a study file and its `--set` flags to typed settings, with helpful errors.

use std::{path::Path, str::FromStr};

use anyhow::{Context, Result, bail};
use plumetrace_base::{
    parsed_flag_value,
    usage::{UsageError, suggestion},
};
use plumetrace_io::store::read_text;
use serde::de::DeserializeOwned;
use toml::{Table, Value};

const MAX_BYTES: u64 = 1 << 20;

/// `--set search.episodes=100`
#[derive(Clone, Debug)]
pub(crate) struct Assignment {
    key: String,
    value: Value,
}

impl FromStr for Assignment {
    type Err = &'static str;

    /// A value that is not TOML is text, since the shell has taken its quotes.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (key, value) =
            text.split_once('=').ok_or("write KEY=VALUE, as in search.episodes=100")?;
        let word = |text: &str| text.trim().parse().unwrap_or_else(|_| Value::from(text.trim()));
        let list = value.trim().strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        let value = match (word(value), list) {
            (Value::String(_), Some(items)) => Value::Array(items.split(',').map(word).collect()),
            (value, _) => value,
        };
        Ok(Self { key: key.trim().to_owned(), value })
    }
}

parsed_flag_value!(Assignment);

impl Assignment {
    fn apply(&self, study: &mut Value) -> Result<()> {
        let mut place = study;
        for part in self.key.split('.') {
            place = match place {
                Value::Table(table) => table.entry(part).or_insert_with(|| Table::new().into()),
                Value::Array(items) => {
                    let last = items.len().saturating_sub(1);
                    let item = part.parse().ok().and_then(|index: usize| items.get_mut(index));
                    item.with_context(|| format!("expected an index from 0 to {last} at `{part}`"))?
                }
                _ => bail!("what comes before `{part}` is not a table"),
            };
        }
        *place = self.value.clone();
        Ok(())
    }
}

pub(super) fn load<T: DeserializeOwned>(path: &Path, assignments: &[Assignment]) -> Result<T> {
    parse(&read_text(path, MAX_BYTES)?, Some(path), assignments)
}

/// Text that is in no file was made by a program, so its lines have no numbers for the user.
pub(super) fn parse<T: DeserializeOwned>(
    text: &str,
    path: Option<&Path>,
    assignments: &[Assignment],
) -> Result<T> {
    let explain = |error: &toml::de::Error| {
        let start = error.span().map_or(0, |span| span.start);
        let number = text.bytes().take(start).filter(|&byte| byte == b'\n').count();
        let number = line_of_key(text, number, error.message());
        let line: String = text.lines().nth(number).unwrap_or_default().chars().take(80).collect();
        let place = path.map_or("the study".to_owned(), |path| {
            format!("{}, line {}", path.display(), number + 1)
        });
        UsageError(format!("{place} (`{}`): {}", line.trim(), reworded(error.message())))
    };
    let mut study = Value::Table(text.parse().map_err(|error| explain(&error))?);
    for assignment in assignments {
        let usage = |cause| UsageError(format!("--set {}: {cause}", assignment.key));
        assignment.apply(&mut study).map_err(usage)?;
    }
    // Only the file's own text has line numbers. A fault that is not in it came from a flag.
    study.try_into().map_err(|error: toml::de::Error| match toml::from_str::<T>(text) {
        Err(in_file) if assignments.is_empty() || in_file.message() == error.message() => {
            explain(&in_file).into()
        }
        _ => UsageError(format!("--set: {}", reworded(&error.to_string()))).into(),
    })
}

/// Some tables are checked whole, and their faults are placed at their headings, on line `first`.
fn line_of_key(text: &str, first: usize, message: &str) -> usize {
    let cause = message.split(", expected one of").next().unwrap_or_default();
    let words = || cause.split(|c: char| !c.is_alphanumeric() && c != '_');
    let is_heading = |line: &str| line.trim_start().starts_with('[');
    let is_named = |line: &str| {
        line.split_once('=').is_some_and(|(key, _)| words().any(|word| word == key.trim()))
    };
    let mut lines = text.lines().enumerate().skip(first);
    if !lines.next().is_some_and(|(_, line)| is_heading(line)) {
        return first;
    }
    let named = lines.take_while(|(_, line)| !is_heading(line)).find(|(_, line)| is_named(line));
    named.map_or(first, |(number, _)| number)
}

/// Puts serde's message on one line, and has it suggest the nearest of the names that it lists.
fn reworded(message: &str) -> String {
    let message = message.trim().replace('\n', " ");
    let mut names = message.split('`').skip(1).step_by(2);
    let unknown = message.starts_with("unknown").then(|| names.next()).flatten();
    let hint = unknown.map(|unknown| suggestion(unknown, names)).unwrap_or_default();
    let short = message.split(", expected").next().filter(|_| !hint.is_empty());
    format!("{}{hint}", short.unwrap_or(&message)).replace(" field `", " key `")
}
