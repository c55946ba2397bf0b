//! Reading concentration movies, ours and other people's.

mod arrays;
mod datasets;
mod images;
mod layout;
mod numbered;
mod open;

pub(crate) use datasets::movie_candidates;
pub(crate) use layout::{BackgroundChoice, MovieLayout};
pub(crate) use numbered::{files, is_image_series};
pub(crate) use open::{from_array, inputs, open, open_all, open_stored, reopen};
