//! Three ways to choose the beliefs to back up, and the loop that runs them.

mod guided;
mod perseus;
mod run;
mod sample;
mod sarsop;

pub(crate) use guided::episodes as guided_episodes;
pub(crate) use run::StopReason;
pub(super) use run::{Finish, Run, record};
pub use run::{HistoryRow, Params, SolverKind};
