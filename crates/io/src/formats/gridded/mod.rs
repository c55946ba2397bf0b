//! The movies that gridding and the simulation store.

mod stored;
mod writer;

pub use stored::StoredMovie;
pub(crate) use writer::{CONCENTRATION, VELOCITY};
pub use writer::{Contents, MOVIE_FORMAT, MovieWriter, STEP};
