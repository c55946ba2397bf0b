//! Any finite POMDP, given by its matrices.

mod graph;
mod initial;
mod model;
mod problem;

pub(crate) use graph::BeliefGraph;
pub use model::{Labels, Pomdp, SparseRows};
pub(super) use problem::TabularProblem;
