//! Choosing among policies by simulating them in the searcher's own model.

mod effort;
mod race;
mod sample;
mod simulator;
#[cfg(test)]
mod tests;
mod tuning;

pub use effort::Effort;
pub(crate) use effort::decision_work;
pub(crate) use race::{Candidate, EPISODES_TO_DROP, Race};
pub use sample::HitCost;
pub(crate) use sample::Mean;
pub(crate) use simulator::Simulator;
pub(crate) use tuning::{Pilot, automatic_discount, pilot};
pub use tuning::{Tuning, tune, tuning_key, tuning_work};
