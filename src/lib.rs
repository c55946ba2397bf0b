//! Search in turbulence: from particle dumps to solved policies and figures.
//!
//! Each stage is a function from values to a value: [`simulate`], [`grid`], [`statistics()`], [`likelihood()`],
//! [`solve`], [`Search::run`], [`explore()`], [`learn`], [`Comparison::write`] and [`run`]. It takes
//! its command's [`Settings`] and a [`Monitor`], and gives the command's numbers. Results are saved
//! and loaded in the commands' formats. The module [`search`] runs a two-dimensional policy that is
//! compiled in, without copying any belief.

mod api;
mod cli;
mod commit;
mod error;
mod inspect;
mod pipeline;
pub mod search;

pub use api::*;
#[doc(hidden)]
pub use cli::{run_command, run_command_line};
pub use error::{CallbackError, Error, ErrorKind};
pub use plumetrace_base::monitor::{Monitor, Observer};
pub use {ndarray, polars};
