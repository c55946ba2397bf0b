//! The clone-structured cognitive graph (CSCG) of George et al. (2021): a hidden Markov model,
//! conditional on actions, in which each hidden state is a clone of one symbol and emits only that.
//!
//! Only the (symbol, action, next symbol) blocks that were seen are stored. Every other transition
//! has the pseudocount alone. An episode starts in any clone with equal probability.

mod em;
mod inference;
mod kernel;
mod table;
#[cfg(test)]
mod tests;

pub use em::Convergence;
pub(crate) use inference::Decoding;
pub use table::{CloneModel, MAX_CLONES, PAPER_PSEUDOCOUNT};
