//! Point-based POMDP solvers, for searches and for any POMDP given by its matrices.
//!
//! `bounds` and `solvers` see a POMDP only as a `Problem`, which `search` and `tabular` implement.
//! `network` is another kind of solver, for searches alone.

mod bounds;
mod network;
mod policy;
mod problem;
mod query;
mod rehearsal;
mod search;
mod solve;
mod solvers;
mod tabular;

pub(crate) use bounds::MEGABYTE;
pub(crate) use network::{Features, Network, Perceptron};
pub(crate) use policy::{Origin, Policy, SolveSummary};
pub(crate) use problem::AlphaVector;
pub(crate) use query::{Oracle, Question};
pub(crate) use rehearsal::automatic_discount;
pub(crate) use search::{Opening, OpeningMove, Rounded, RoundedVector, SearchFrame, flatten_model};
pub(crate) use solve::{Resumed, SearchTask, solve_pomdp, solve_search, train_network};
pub(crate) use solvers::{Moment, Params, SolverKind};
pub(crate) use tabular::{Labels, Pomdp, SparseRows};
