//! Settings, declared once for the command line, studies and Python.
//!
//! [`settings!`](crate::settings!) declares a plain struct and describes it as [`Flag`]s. The command line,
//! Python and a study's lists all hand over what they were [`Given`] as text, so they read it alike.

mod declare;
mod field;
mod flag;
pub mod names;
mod spelling;
mod value;

pub use field::{Field, Given, Settings};
pub use flag::{Arity, Choice, Flag, Role, as_typed, shown, typed};
pub use spelling::{Setting, Spelling};
pub use value::{FlagValue, parse_text};
