//! What the public functions share.

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

use crate::error::Error;

/// Runs the inside of a public function.
pub(super) fn public<T>(work: impl FnOnce() -> Result<T>) -> Result<T, Error> {
    crate::commit::announce();
    work().map_err(Error::new)
}

pub(super) fn json(summary: &impl Serialize) -> Value {
    serde_json::to_value(summary).expect("a summary's keys are text")
}

/// Gives a handle a `Debug` that does not print its data.
macro_rules! opaque_debug {
    ($name:ident) => {
        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    };
}
pub(super) use opaque_debug;
