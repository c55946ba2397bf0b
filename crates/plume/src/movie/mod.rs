//! Concentration movies: making them from particles, and preparing other people's.

mod background;
mod channel;
mod correlation;
mod direction;
mod fields;
mod frames;
mod framing;
pub mod gridding;
mod hits;
mod layout;
mod pixels;
mod raw;
mod reader;
mod spacing;
mod stream;
mod units;

pub use background::{Background, visit_sample};
pub use channel::{WhichChannel, choose_channel};
pub use correlation::{correlation_time, independent_frames};
pub use direction::Direction;
pub use fields::Fields;
pub use frames::FrameRange;
pub use framing::{Framing, Placement};
pub use gridding::Window;
pub use hits::HitMovie;
pub(crate) use hits::is_hit;
pub use layout::Axes;
pub use raw::RawArray;
pub use reader::{History, Movie, Preparation, VelocityArray};
pub use spacing::Spacing;
pub(crate) use stream::{Clip, Gaps};
pub use stream::{Frames, Origin};
pub(crate) use units::ensure_same_frame_time;
pub use units::{Units, ensure_same_cells, ensure_same_slab};
