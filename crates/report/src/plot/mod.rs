//! Publication figures from a declarative model.
//!
//! A [`Figure`] is a grid of [`Panel`]s, each a stack of [`Layer`]s. All text is measured, and the
//! legend and colour bar stand outside the panels, so nothing overlaps. Lengths are in points.

mod axis;
mod canvas;
mod colour;
mod convert;
mod data;
mod draw;
mod figure;
mod layer;
mod layout;
mod legend;
mod marks;
mod pdf;
mod raster;
mod ruler;
#[cfg(test)]
mod tests;
mod text;

pub(super) use axis::Axis;
pub(super) use colour::{Colour, GREY, INK, NO_DATA, PALETTE, Ramp, WHITE, css, mixed};
pub(super) use convert::Vector;
pub(super) use figure::{Figure, Panel, Width};
pub(super) use layer::{Dash, Grid, Layer, Marker, Point, Series};
pub(super) use raster::{Shader, image_address};
pub(super) use text::missing_characters;
