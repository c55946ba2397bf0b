//! Reading concentration movies, ours and other people's.

mod arrays;
mod coordinates;
mod datasets;
mod images;
mod layout;
mod numbered;
mod open;

pub use datasets::movie_candidates;
pub use layout::{BackgroundChoice, MovieLayout};
pub use numbered::{files, is_image_series};
pub use open::{from_arrays, inputs, open, open_all, open_stored, reopen};
