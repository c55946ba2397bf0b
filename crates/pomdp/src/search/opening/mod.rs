//! The opening: a fixed path that a searcher follows from its start until its next hit.
//!
//! Where hits are rare, most moves are made in that one blank. Alpha vectors learn it badly, since
//! few sampled episodes last long. As a path it can be improved directly, with the vectors to value
//! each hit.

mod annealing;
mod first_blank;
mod moves;
mod planning;
#[cfg(test)]
mod tests;

pub use moves::{Opening, OpeningMove};
pub(crate) use planning::OpeningPlanner;
