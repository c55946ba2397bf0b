//! A stage's settings as the keys of a study's table, so that a new setting needs no word here.

use std::{ffi::OsString, marker::PhantomData};

use anyhow::{Result, bail};
use plumetrace_base::{
    ensure_usage,
    settings::{Arity, Flag, Given, Settings, Spelling},
};
use serde::{Deserialize, Deserializer, Serialize, de::Error};
use toml::{Table, Value};

pub(super) const MAX_COMBINATIONS: usize = 10_000;

pub(super) trait StudyKeys: Settings + Clone {
    /// The settings that the study fills in, or has keys of its own for.
    fn reserved() -> Vec<&'static str>;

    fn keys() -> Vec<Flag> {
        let reserved = Self::reserved();
        Self::flags().into_iter().filter(|flag| !reserved.contains(&flag.name)).collect()
    }
}

/// Those of the settings of `S` that a table gives, each as a value or a list of values.
#[derive(Serialize)]
#[serde(transparent)]
pub(super) struct Keys<S>(Table, #[serde(skip)] PhantomData<S>);

impl<S> Default for Keys<S> {
    fn default() -> Self {
        Self(Table::new(), PhantomData)
    }
}

impl<S: StudyKeys> Keys<S> {
    /// Every combination of the lists. The key that is declared last varies fastest.
    pub fn combinations(&self) -> Result<Vec<S>> {
        let mut all = vec![S::default()];
        for flag in S::keys() {
            let values = self.listed(&flag);
            ensure_usage!(
                all.len() * values.len() <= MAX_COMBINATIONS,
                "its lists have over {MAX_COMBINATIONS} combinations"
            );
            if !values.is_empty() {
                let pairs = all
                    .iter()
                    .flat_map(|settings| values.iter().map(move |value| (settings, value)));
                all = pairs
                    .map(|(settings, value)| with(settings.clone(), &flag, value))
                    .collect::<Result<_>>()?;
            }
        }
        Ok(all)
    }

    /// For a table whose keys cannot be swept.
    pub fn settings(&self) -> Result<S> {
        for flag in S::keys() {
            ensure_usage!(self.listed(&flag).len() <= 1, "{} takes one value", flag.name);
        }
        Ok(self.combinations()?.remove(0))
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.get(name).is_some_and(|value| value.as_array().is_none_or(|items| !items.is_empty()))
    }

    /// A list of numbers is one value for a setting that takes several, such as a cell.
    fn listed(&self, flag: &Flag) -> &[Value] {
        let Some(value) = self.0.get(flag.name) else { return &[] };
        let Value::Array(items) = value else { return std::slice::from_ref(value) };
        let are_numbers = items.iter().all(|item| item.is_integer() || item.is_float());
        let is_one = !items.is_empty() && are_numbers && with(S::default(), flag, value).is_ok();
        if is_one { std::slice::from_ref(value) } else { items }
    }
}

fn with<S: Settings>(mut settings: S, flag: &Flag, value: &Value) -> Result<S> {
    let texts = match (flag.arity, value) {
        (Arity::Switch, Value::Boolean(false)) => return Ok(settings),
        (Arity::Switch, Value::Boolean(true)) => Vec::new(),
        (Arity::Switch, _) => bail!("{} must be true or false", flag.name),
        (Arity::Many, Value::Array(items)) => items.iter().map(as_text).collect(),
        (_, value) => vec![as_text(value)],
    };
    settings
        .update(&Given::from([(flag.name, texts.into_iter().map(OsString::from).collect())]))?;
    Ok(settings)
}

/// As the command line would give it.
fn as_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(as_text).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    }
}

impl<'de, S: StudyKeys> Deserialize<'de> for Keys<S> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (keys, flags) = (Self(Table::deserialize(deserializer)?, PhantomData), S::keys());
        let known: Vec<_> = flags.iter().map(|flag| flag.name).collect();
        if let Some(key) = keys.0.keys().find(|key| !known.contains(&key.as_str())) {
            let known = known.join("`, `");
            return Err(Error::custom(format!("unknown field `{key}`, expected one of `{known}`")));
        }
        for flag in &flags {
            for value in keys.listed(flag) {
                with(S::default(), flag, value)
                    .map_err(|error| Error::custom(Spelling::Keys.of(error)))?;
            }
        }
        Ok(keys)
    }
}
