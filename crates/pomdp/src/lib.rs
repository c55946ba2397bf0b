//! Point-based POMDP solvers, for searches and for any POMDP given by its matrices.
//!
//! `bounds` and `solvers` see a POMDP only as a `Problem`, which `search` and `tabular` implement.
//! `network` is another kind of solver, for searches alone.

mod bounds;
#[cfg(test)]
mod fixtures;
mod network;
mod policy;
mod problem;
mod query;
mod racing;
mod search;
mod solve;
mod solvers;
mod tabular;

pub use bounds::MEGABYTE;
pub use network::{Features, Network, Perceptron};
pub use policy::{Origin, Policy, SolveSummary};
pub use problem::AlphaVector;
pub use query::{PreparedPolicy, Question};
pub use racing::{Effort, Tuning, tune, tuning_key, tuning_work};
pub use search::{Opening, OpeningMove, Rounded, RoundedVector, SearchFrame, flatten_model};
pub use solve::{Resumed, SearchTask, Tuner, solve_pomdp, solve_search, train_network};
pub use solvers::{HistoryRow, Params, SolverKind};
pub use tabular::{Labels, Pomdp, SparseRows};
