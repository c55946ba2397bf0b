//! Finding the smallest graph that explains a walk.
//!
//! A [`Map`] gives each step of the walk a node. Three moves improve it, all judged by one `prior`:
//! `resample` labels a stretch of the walk afresh, `merge` joins nodes and `split` parts one. Each
//! takes time in proportion to the edges in use, and not to the square of the clones.

mod fit;
mod landmarks;
mod map;
mod merge;
mod prior;
mod resample;
mod revise;
mod split;
mod tally;
#[cfg(test)]
mod tests;

pub use fit::{WORK, fit};
pub use map::Map;
pub use resample::Choice;
pub(crate) use tally::Tally;
pub use tally::{Node, Row};
