//! The opening: a fixed path that a searcher follows from its start until its next hit.
//!
//! Where hits are rare, most moves are made in that one blank. Alpha vectors learn it badly, since
//! few sampled episodes last long. As a path it can be improved directly, given a cost for each
//! hit that may end it. `planning` takes that cost from a line, and `revision` from the vectors.

mod annealing;
mod first_blank;
mod grid;
mod kernels;
mod moves;
mod planning;
mod revision;
mod segment;
mod sources;
#[cfg(test)]
mod tests;

pub use moves::{Opening, OpeningMove};
pub(crate) use planning::{Terms, plan_opening};
pub(crate) use revision::OpeningReviser;
