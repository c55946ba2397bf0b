//! Settings by name, read as the command line reads its flags.

use std::ffi::OsString;

use anyhow::Result;
use plumetrace_base::{
    ensure_usage, settings,
    settings::{Arity, Flag, Given, as_typed},
    usage::{UsageError, abridged, suggestion},
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

/// A stage's settings. They have the names of the command's flags, with `_` for `-`, and the same
/// defaults. The stage refuses a name or a value that its command would refuse.
///
/// ```
/// let settings = plumetrace::Settings::new()
///     .set("threshold", 0.5)
///     .set("lag", [1, 2])
///     .set("symmetry", "mirror")
///     .set("frames", 0..3000);
/// ```
#[derive(Clone, Debug, Default)]
pub struct Settings(Vec<(String, Value)>);

impl Settings {
    /// Every setting at its default.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets `name` to a number, a `bool`, text, a path, a range, or a list of those.
    #[must_use]
    pub fn set(mut self, name: &str, value: impl Serialize) -> Self {
        self.0.retain(|(other, _)| other != name);
        self.0.push((name.into(), serde_json::to_value(value).unwrap_or_default()));
        self
    }

    /// Parts the settings that `S` declares from the others.
    pub(super) fn split<S: settings::Settings>(&self) -> (Self, Self) {
        let flags = S::flags();
        let (own, others) =
            self.0.iter().cloned().partition(|(name, _)| find(&flags, name).is_some());
        (Self(own), Self(others))
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.0.iter().any(|(given, _)| given == name)
    }

    /// For settings that no command has, and that a study gives as a table.
    pub(super) fn as_table<S: DeserializeOwned>(&self) -> Result<S> {
        let table = Value::Object(self.0.iter().cloned().collect());
        Ok(S::deserialize(table).map_err(|cause| UsageError(cause.to_string()))?)
    }

    /// `held` names the inputs that come as values, and so count as given.
    pub(super) fn read<S: settings::Settings>(&self, held: &[&str]) -> Result<S> {
        let flags = S::flags();
        let mut given = Given::new();
        for (name, value) in &self.0 {
            let opposite = find(&flags, &format!("no_{name}"));
            if let (None, Some(opposite), &Value::Bool(is_on)) =
                (find(&flags, name), opposite, value)
            {
                given.extend((!is_on).then_some((opposite.name, vec![])));
                continue;
            }
            let flag = find(&flags, name).ok_or_else(|| {
                let hint = suggestion(name, flags.iter().map(|flag| flag.name));
                UsageError(format!("there is no setting `{name}` here{hint}"))
            })?;
            ensure_usage!(!held.contains(&flag.name), "{name} is given twice");
            match (flag.arity, value) {
                (Arity::Switch, Value::Bool(true)) => given.extend([(flag.name, vec![])]),
                (Arity::Switch, Value::Bool(false)) => {
                    given.extend(opposite.map(|flag| (flag.name, vec![])));
                }
                _ => given.extend([(flag.name, texts(flag, value)?)]),
            }
        }
        check_requires_and_conflicts(&flags, |name| {
            given.contains_key(name) || held.contains(&name)
        })?;
        let mut settings = S::default();
        settings.update(&given)?;
        Ok(settings)
    }
}

fn find<'f>(flags: &'f [Flag], name: &str) -> Option<&'f Flag> {
    flags.iter().find(|flag| flag.name == name)
}

/// What would follow the flag each time that it is typed.
fn texts(flag: &Flag, value: &Value) -> Result<Vec<OsString>> {
    let (name, shown) = (flag.name, |value: &Value| abridged(&value.to_string()));
    ensure_usage!(flag.arity != Arity::Switch, "{name} is true or false, not {}", shown(value));
    let items = match (flag.arity, value) {
        // A list of plain numbers is one point, unless the flag itself is a list of numbers.
        (Arity::Many, Value::Array(items))
            if flag.commas || !items.iter().any(Value::is_number) =>
        {
            items.iter().collect()
        }
        _ => vec![value],
    };
    let mut texts = Vec::new();
    for item in items {
        let text = as_typed(item)
            .ok_or_else(|| UsageError(format!("{name} cannot be {}", shown(item))))?;
        match item {
            Value::String(_) if flag.commas => texts.extend(text.split(',').map(OsString::from)),
            _ => texts.push(text.into()),
        }
    }
    ensure_usage!(!texts.is_empty() || !flag.required, "{name} is empty");
    Ok(texts)
}

fn check_requires_and_conflicts(flags: &[Flag], is_given: impl Fn(&str) -> bool) -> Result<()> {
    for flag @ Flag { name, .. } in flags {
        if is_given(name) {
            for other in &flag.requires {
                ensure_usage!(is_given(other), "{name} needs {other}");
            }
            for other in &flag.conflicts {
                ensure_usage!(!is_given(other), "{name} cannot go with {other}");
            }
        } else if let Some(other) = flag.required_unless {
            ensure_usage!(is_given(other), "give {name} or {other}");
        } else {
            ensure_usage!(!flag.required, "give {name}");
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use plumetrace_base::{choices, settings};

    use super::*;

    choices! {
        enum Side {
            Left = "left" | "l",
            Right = "right",
        }
    }

    settings! {
        #[derive(Debug, PartialEq)]
        struct Group {
            max_time: Option<usize> => requires("movie"),
        }
    }

    settings! {
        #[derive(Debug, PartialEq)]
        struct Example {
            cell: f64,
            source: Vec<[f64; 2]>,
            lag: Vec<f64> = vec![1.0] => commas(),
            side: Option<Side>,
            movie: Option<String> => conflicts("side"),
            guard: bool,
            no_guard: bool,
            group: Group,
        }
    }

    fn with(name: &str, value: impl Serialize) -> Result<Example> {
        Settings::new().set("cell", 0.1 + 0.2).set(name, value).read(&[])
    }

    #[test]
    fn values_arrive_exactly_and_the_rest_keep_their_defaults() {
        let expected = Example { cell: 0.1 + 0.2, side: Some(Side::Left), ..Example::default() };
        assert_eq!(with("side", "l").unwrap(), expected);
        assert_eq!(with("source", [1, -2]).unwrap().source, [[1.0, -2.0]]);
        assert_eq!(with("source", [[1, 2], [3, 4]]).unwrap().source, [[1.0, 2.0], [3.0, 4.0]]);
        assert_eq!(with("lag", [2, 3]).unwrap().lag, [2.0, 3.0]);
        assert_eq!(with("lag", "2,3").unwrap().lag, [2.0, 3.0]);
        assert_eq!(with("movie", 2..5).unwrap().movie.unwrap(), "2:5");
        assert!(with("guard", false).unwrap().no_guard);
        let limited = Settings::new().set("cell", 1).set("max_time", 1e3);
        assert_eq!(limited.read::<Example>(&["movie"]).unwrap().group.max_time, Some(1000));
    }

    #[test]
    fn what_the_command_line_refuses_is_refused() {
        for (outcome, message) in [
            (with("max_tme", 1), "did you mean `max_time`?"),
            (with("max_time", 1), "max_time needs movie"),
            (with("side", "up"), "not one of left, right"),
            (with("guard", 1), "true or false"),
            (with("side", vec![0.5; 900]), "0.5,…' for"),
            (with("cell", f64::NAN), "cell cannot be"),
            (with("cell", true), "cell cannot be true"),
            (Settings::new().read(&[]), "give cell"),
            (Settings::new().set("side", "l").read(&["cell", "movie"]), "cannot go with side"),
        ] {
            let error = outcome.unwrap_err();
            assert!(error.to_string().len() < 300);
            assert!(error.is::<UsageError>() && error.to_string().contains(message), "{error}");
        }
    }
}
