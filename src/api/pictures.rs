//! Saving figures and animations.

use std::path::Path;

use plumetrace_io::{formats::pictures, store::write_bytes};

use super::call::public;
use crate::error::Error;

/// Writes a figure, such as that of [`Tables::svg`](crate::Tables::svg). Like every `save`, it
/// replaces only an earlier file of its kind.
pub fn save_svg(path: impl AsRef<Path>, svg: &str) -> Result<(), Error> {
    public(|| write_bytes(path.as_ref(), &pictures::SVG, svg))
}

/// The same for the animation of [`Trace::gif`](crate::Trace::gif).
pub fn save_gif(path: impl AsRef<Path>, gif: &[u8]) -> Result<(), Error> {
    public(|| write_bytes(path.as_ref(), &pictures::GIF, gif))
}
