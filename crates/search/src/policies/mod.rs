//! How searchers choose their moves: the heuristics, the loop guard, and policies from elsewhere.

mod agent;
mod cast_and_surge;
mod choice;
mod external;
mod guard;
mod heuristic;
mod information;
mod lookahead;
mod planner;
mod pursuit;
mod senses;
#[cfg(test)]
mod tests;
mod tuned;

pub use agent::{Agent, Rule};
pub use choice::{BeliefPolicy, best_move};
pub use external::{Batch, BatchPolicy, move_number};
pub use guard::LoopGuard;
pub use heuristic::{DEFAULT_DISCOUNT, DEFAULT_PERSISTENCE, HEURISTICS, Heuristic};
pub use information::{information_gains, space_aware_move};
pub use lookahead::{Lookahead, Merits, ValueFunction, expected_after, successors};
pub use planner::{CallOptions, Choice, Decision, Dice, Planner};
pub use senses::{SenseLayout, Senses};
pub use tuned::{TUNED, Tuned};

/// Before a solved policy's name, it leaves all but the opening to a heuristic.
pub const OPENING_PREFIX: &str = "opening:";
