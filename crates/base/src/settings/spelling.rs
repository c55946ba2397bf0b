//! A message names a setting, and the front that shows the message spells it.

use std::fmt;

/// Unicode keeps these two for a program's own use, so no file's name or text has them.
const OPEN: char = '\u{fdd0}';
const CLOSE: char = '\u{fdd1}';

/// A setting's name in a message, in either case. It shows as a placeholder for [`Spelling`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Setting<'a>(pub &'a str);

impl fmt::Display for Setting<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{OPEN}{}{CLOSE}", self.0.to_lowercase())
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Spelling {
    /// `--max-time`, on the command line.
    Flags,
    /// `max_time`, in a study, in Rust and in Python.
    Keys,
}

impl Spelling {
    /// The message with its causes, and with each setting in it spelt this way.
    pub fn of(self, message: impl fmt::Display) -> String {
        let spell = |part: &str| match (part.split_once(CLOSE), self) {
            (Some((name, rest)), Self::Flags) => format!("--{}{rest}", name.replace('_', "-")),
            (Some((name, rest)), Self::Keys) => format!("{name}{rest}"),
            (None, _) => part.to_owned(),
        };
        format!("{message:#}").split(OPEN).map(spell).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_settings_are_spelt() {
        let message = format!("a --b_c.h5: {} is -1", Setting("MAX_TIME"));
        assert_eq!(Spelling::Flags.of(&message), "a --b_c.h5: --max-time is -1");
        assert_eq!(Spelling::Keys.of(&message), "a --b_c.h5: max_time is -1");
    }
}
