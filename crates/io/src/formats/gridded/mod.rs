//! The movies that gridding and the simulation store.

mod stored;
mod writer;

pub use stored::StoredMovie;
pub(crate) use writer::CONCENTRATION;
pub use writer::{MOVIE_FORMAT, MovieWriter, STEP};
