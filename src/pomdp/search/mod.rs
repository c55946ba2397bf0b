//! A search as a POMDP. The bounds and the solvers know nothing of its lattice.

mod coarse_grid;
mod flatten;
mod frame;
mod opening;
mod planner;
mod problem;
mod revealed;
mod rounded;
mod select;
#[cfg(test)]
mod tests;

pub(crate) use flatten::flatten_model;
pub(crate) use frame::SearchFrame;
pub(super) use frame::fingerprint;
pub(super) use opening::OpeningPlanner;
pub(crate) use opening::{Opening, OpeningMove};
pub(crate) use planner::SolvedPolicy;
pub(super) use problem::SearchProblem;
pub(super) use revealed::revealed_bound;
pub(crate) use rounded::{Rounded, RoundedVector};
pub(super) use select::Kept;
