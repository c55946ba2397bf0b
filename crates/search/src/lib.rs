//! A search for a source: the searcher's model and belief, its policies, and its episodes.

pub mod episodes;
pub mod model;
pub mod policies;
