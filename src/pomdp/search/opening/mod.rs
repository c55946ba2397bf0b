//! The opening: a fixed path that a searcher follows from its start until its next hit.
//!
//! Where hits are rare, most moves are made in that one spell. Alpha vectors learn it badly, since
//! few sampled episodes last long. As a path it can be improved directly, with the vectors to value
//! each hit.

mod annealing;
mod book;
mod planning;
mod spell;
#[cfg(test)]
mod tests;

pub(crate) use book::{Opening, OpeningMove};
pub(in crate::pomdp) use planning::OpeningPlanner;
