//! How a field's type decides its flag: a switch, one value, an optional one, a list or a group.

use std::{collections::HashMap, ffi::OsString};

use super::{
    flag::{Arity, Flag},
    spelling::Setting,
    value::FlagValue,
};
use crate::usage::{UsageError, abridged};

/// The values that the user gave, by field name. A switch that is on has an empty list.
pub type Given = HashMap<&'static str, Vec<OsString>>;

/// A struct declared with `settings!`.
pub trait Settings: Default {
    /// Its own flags and those of the groups in it.
    fn flags() -> Vec<Flag>;

    /// Replaces the settings that were given, and keeps the others.
    fn update(&mut self, given: &Given) -> Result<(), UsageError>;
}

pub trait Field {
    fn describe(flag: Flag, has_default: bool) -> Vec<Flag>;

    fn read(&mut self, name: &str, given: &Given) -> Result<(), UsageError>;
}

fn taking<T: FlagValue>(flag: Flag) -> Flag {
    let check = Some((|text| T::parse(text).map(drop)) as fn(&std::ffi::OsStr) -> _);
    Flag { choices: T::CHOICES, is_path: T::IS_PATH, check, ..flag }
}

fn values<T: FlagValue>(name: &str, given: &Given) -> Result<Vec<T>, UsageError> {
    let parse = |text: &OsString| {
        T::parse(text).map_err(|cause| {
            let whole = text.to_string_lossy();
            let shown = abridged(&whole);
            let cause = cause.replace(&*whole, &shown);
            UsageError(format!("invalid value '{shown}' for {}: {cause}", Setting(name)))
        })
    };
    given.get(name).into_iter().flatten().map(parse).collect()
}

impl Field for bool {
    fn describe(flag: Flag, _: bool) -> Vec<Flag> {
        vec![Flag { arity: Arity::Switch, ..flag }]
    }

    fn read(&mut self, name: &str, given: &Given) -> Result<(), UsageError> {
        *self |= given.contains_key(name);
        Ok(())
    }
}

impl<T: FlagValue> Field for T {
    fn describe(flag: Flag, has_default: bool) -> Vec<Flag> {
        let required = !has_default && flag.required_unless.is_none();
        vec![Flag { required, ..taking::<T>(flag) }]
    }

    fn read(&mut self, name: &str, given: &Given) -> Result<(), UsageError> {
        if let Some(value) = values(name, given)?.pop() {
            *self = value;
        }
        Ok(())
    }
}

impl<T: FlagValue> Field for Option<T> {
    fn describe(flag: Flag, _: bool) -> Vec<Flag> {
        vec![taking::<T>(flag)]
    }

    fn read(&mut self, name: &str, given: &Given) -> Result<(), UsageError> {
        if let Some(value) = values(name, given)?.pop() {
            *self = Some(value);
        }
        Ok(())
    }
}

impl<T: FlagValue> Field for Vec<T> {
    fn describe(flag: Flag, _: bool) -> Vec<Flag> {
        vec![Flag { arity: Arity::Many, ..taking::<T>(flag) }]
    }

    fn read(&mut self, name: &str, given: &Given) -> Result<(), UsageError> {
        if given.contains_key(name) {
            *self = values(name, given)?;
        }
        Ok(())
    }
}
