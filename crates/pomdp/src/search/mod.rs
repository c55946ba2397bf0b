//! A search as a POMDP. The bounds and the solvers know nothing of its lattice.

mod coarse_grid;
mod flatten;
mod frame;
mod kept;
mod opening;
mod planner;
mod problem;
mod revealed;
mod rounded;
#[cfg(test)]
mod tests;

pub use flatten::flatten_model;
pub use frame::SearchFrame;
pub(super) use frame::fingerprint;
pub(super) use kept::Kept;
pub use opening::{Opening, OpeningMove};
pub(super) use opening::{OpeningReviser, Terms, plan_opening};
pub use planner::SolvedPolicy;
pub(super) use problem::SearchProblem;
pub(super) use revealed::revealed_bound;
pub use rounded::{Rounded, RoundedVector};
