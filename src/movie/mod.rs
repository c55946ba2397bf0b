//! Concentration movies: making them from particles, and preparing other people's.

mod background;
mod direction;
mod frames;
mod framing;
pub(crate) mod gridding;
mod hits;
mod layout;
mod pixels;
mod raw;
mod reader;
mod spacing;
mod stream;
mod units;

pub(crate) use background::{Background, visit_sample};
pub(crate) use direction::Direction;
pub(crate) use frames::FrameRange;
pub(crate) use framing::{Framing, Placement};
pub(crate) use gridding::Window;
pub(crate) use hits::{HitMovie, is_hit};
pub(crate) use layout::Axes;
pub(crate) use raw::RawArray;
pub(crate) use reader::{History, Movie, Preparation};
pub(crate) use spacing::Spacing;
pub(crate) use stream::{Clip, Frames, Gaps, Origin};
pub(crate) use units::{Units, ensure_same_cells, ensure_same_frame_time, ensure_same_slab};
