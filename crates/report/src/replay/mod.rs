//! An episode in motion: the index's player, and a GIF.

mod animation;
mod player;

pub use animation::{AnimationSettings, animation};
pub(super) use player::Player;
