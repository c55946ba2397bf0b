//! How searchers choose their moves: the heuristics, the loop guard, and policies from elsewhere.

mod agent;
mod cast_and_surge;
mod choice;
mod guard;
mod heuristic;
mod information;
mod lookahead;
mod outside;
mod planner;
mod pursuit;
#[cfg(test)]
mod tests;

pub(crate) use agent::{Agent, Rule};
pub(crate) use choice::{BeliefPolicy, best_move};
pub(crate) use guard::LoopGuard;
pub(crate) use heuristic::{DEFAULT_DISCOUNT, DEFAULT_PERSISTENCE, HEURISTICS, Heuristic};
pub(crate) use information::{information_gains, space_aware_move};
pub(crate) use lookahead::{Lookahead, Merits, ValueFunction, expected_after, successors};
pub(crate) use outside::{Batch, BatchPolicy};
pub use planner::Dice;
pub(crate) use planner::{Calling, Choice, Decision, Planner};
