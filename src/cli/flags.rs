//! clap's arguments, built from a declaration of settings.

use std::{
    ffi::OsString,
    ops::{Deref, DerefMut},
};

use clap::{
    Arg, ArgAction, ArgMatches, Command, ValueHint,
    builder::{OsStringValueParser, PossibleValue, PossibleValuesParser, TypedValueParser},
    error::ErrorKind,
    parser::ValueSource,
};
use plumetrace_base::settings::{Arity, Flag, Given, Settings, Spelling};

/// Settings as a command's flags: `#[command(flatten)] settings: Flags<S>`.
pub(super) struct Flags<S>(pub S);

impl<S> Deref for Flags<S> {
    type Target = S;

    fn deref(&self) -> &S {
        &self.0
    }
}

impl<S> DerefMut for Flags<S> {
    fn deref_mut(&mut self) -> &mut S {
        &mut self.0
    }
}

impl<S: Settings> clap::Args for Flags<S> {
    fn augment_args(command: Command) -> Command {
        command.args(S::flags().into_iter().map(argument))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<S: Settings> clap::FromArgMatches for Flags<S> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut flags = Self(S::default());
        flags.update_from_arg_matches(matches)?;
        Ok(flags)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        let values = |flag: &Flag| -> Vec<OsString> {
            let raw = matches.get_raw(flag.name).filter(|_| flag.arity != Arity::Switch);
            raw.into_iter().flatten().map(Into::into).collect()
        };
        let given: Given = (S::flags().iter())
            .filter(|flag| matches.value_source(flag.name) == Some(ValueSource::CommandLine))
            .map(|flag| (flag.name, values(flag)))
            .collect();
        self.0.update(&given).map_err(|error| {
            clap::Error::raw(ErrorKind::ValueValidation, Spelling::Flags.of(error))
        })
    }
}

/// clap keeps only static text, and a process builds its arguments once.
fn leaked(text: String) -> &'static str {
    text.leak()
}

fn help(doc: &'static str) -> Option<&'static str> {
    Some(doc.trim().trim_end_matches('.')).filter(|text| !text.is_empty())
}

fn argument(flag: Flag) -> Arg {
    let mut argument =
        Arg::new(flag.name).required(flag.required).conflicts_with_all(&flag.conflicts);
    if !flag.positional {
        argument = argument.long(leaked(flag.name.replace('_', "-")));
    }
    argument = flag.short.into_iter().fold(argument, Arg::short);
    argument = help(flag.doc).into_iter().fold(argument, Arg::help);
    argument = flag.heading.into_iter().fold(argument, Arg::help_heading);
    argument = flag.requires.iter().fold(argument, Arg::requires);
    argument = flag.required_unless.into_iter().fold(argument, Arg::required_unless_present);
    match flag.arity {
        Arity::Switch => argument.action(ArgAction::SetTrue),
        Arity::One => with_values(argument.action(ArgAction::Set), flag),
        Arity::Many if flag.positional => {
            with_values(argument.action(ArgAction::Append).num_args(1..), flag)
        }
        Arity::Many => with_values(argument.action(ArgAction::Append), flag),
    }
}

fn with_values(argument: Arg, flag: Flag) -> Arg {
    let argument = argument
        .value_name(flag.value_name.unwrap_or_else(|| leaked(flag.name.to_uppercase())))
        .value_delimiter(flag.commas.then_some(','))
        .value_hint(if flag.is_path { ValueHint::AnyPath } else { ValueHint::Unknown })
        .allow_hyphen_values(flag.hyphens)
        .allow_negative_numbers(true);
    let argument = flag.default.map(leaked).into_iter().fold(argument, Arg::default_value);
    if flag.choices.is_empty() {
        let check = move |text: OsString| flag.check.map_or(Ok(()), |check| check(&text));
        return argument.value_parser(OsStringValueParser::new().try_map(check));
    }
    argument.value_parser(PossibleValuesParser::new(flag.choices.iter().map(|choice| {
        let value = PossibleValue::new(choice.name).aliases(choice.aliases);
        help(choice.doc).into_iter().fold(value, PossibleValue::help)
    })))
}
