//! Any finite POMDP, given by its matrices.

mod initial;
mod model;
mod problem;

pub use model::{Labels, Pomdp, SparseRows};
pub(super) use problem::TabularProblem;
