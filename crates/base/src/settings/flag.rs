//! The description of one setting.

use std::ffi::OsStr;

use serde::Serialize;
use serde_json::Value;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Arity {
    Switch,
    #[default]
    One,
    Many,
}

/// One of an enum's named values.
#[derive(Clone, Copy, Debug)]
pub struct Choice {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub doc: &'static str,
}

/// What a setting of a search changes. It tells a report which rows to compare.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// The task. Searches that differ in it are no rivals.
    #[default]
    Condition,
    /// How the searcher chooses its moves. Searches that differ in it are rivals.
    Tuning,
    /// How much is run, stored or allowed, and not how an episode goes.
    Extent,
}

type Check = fn(&OsStr) -> Result<(), String>;

#[derive(Clone, Debug, Default)]
pub struct Flag {
    /// The field's name, with `_` where the flag has `-`.
    pub name: &'static str,
    pub doc: &'static str,
    pub arity: Arity,
    pub role: Role,
    pub default: Option<String>,
    pub choices: &'static [Choice],
    /// Whether one value can be parsed.
    pub check: Option<Check>,
    pub is_path: bool,
    pub positional: bool,
    pub required: bool,
    pub commas: bool,
    pub hyphens: bool,
    pub short: Option<char>,
    pub value_name: Option<&'static str>,
    pub heading: Option<&'static str>,
    pub required_unless: Option<&'static str>,
    pub requires: Vec<&'static str>,
    pub conflicts: Vec<&'static str>,
}

/// The options that may follow `=>` in a declaration. Other settings are named as fields.
impl Flag {
    pub fn new(name: &'static str, doc: &'static str) -> Self {
        Self { name, doc, ..Self::default() }
    }

    /// What the help calls the value.
    pub fn value(self, name: &'static str) -> Self {
        Self { value_name: Some(name), ..self }
    }

    pub fn role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    pub fn positional(self) -> Self {
        Self { positional: true, ..self }
    }

    /// For a list. A single value without a default is required anyway.
    pub fn required(self) -> Self {
        Self { required: true, ..self }
    }

    pub fn required_unless(self, other: &'static str) -> Self {
        Self { required_unless: Some(other), ..self }
    }

    /// The list may be given as `a,b,c`.
    pub fn commas(self) -> Self {
        Self { commas: true, ..self }
    }

    /// The value may begin with a hyphen, as `-x` and `-1,2` do. A plain negative number always may.
    pub fn hyphens(self) -> Self {
        Self { hyphens: true, ..self }
    }

    pub fn short(self, letter: char) -> Self {
        Self { short: Some(letter), ..self }
    }

    /// The help's heading for this flag, or for all of this group's.
    pub fn heading(self, heading: &'static str) -> Self {
        Self { heading: Some(heading), ..self }
    }

    pub fn requires(mut self, other: &'static str) -> Self {
        self.requires.push(other);
        self
    }

    pub fn conflicts(mut self, other: &'static str) -> Self {
        self.conflicts.push(other);
        self
    }
}

/// A value as it would be typed after a flag, if it can be.
pub fn as_typed(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string().trim_end_matches(".0").to_owned()),
        Value::Array(items) => {
            Some(items.iter().map(as_typed).collect::<Option<Vec<_>>>()?.join(","))
        }
        Value::Object(range) if range.keys().all(|key| key == "start" || key == "end") => {
            let bound = |key| range.get(key).map_or(Some(String::new()), as_typed);
            Some(format!("{}:{}", bound("start")?, bound("end")?))
        }
        Value::Null | Value::Bool(_) | Value::Object(_) => None,
    }
}

/// A default for the help, unless it is empty.
pub fn shown(default: &impl Serialize) -> Option<String> {
    // By way of text, which keeps an `f32` short.
    let value = serde_json::from_str(&serde_json::to_string(default).ok()?).ok()?;
    as_typed(&value).filter(|text| !text.is_empty())
}

/// The flags that give the keys of an object, as they would be typed in a shell.
pub fn typed(settings: &serde_json::Value) -> String {
    let flag = |(key, value): (&String, &serde_json::Value)| {
        let flag = format!("--{}", key.replace('_', "-"));
        match value.as_bool() {
            Some(is_on) => is_on.then_some(flag),
            None => Some(format!("{flag} {}", crate::usage::quoted(&shown(value)?))),
        }
    };
    Vec::from_iter(settings.as_object().into_iter().flatten().filter_map(flag)).join(" ")
}
