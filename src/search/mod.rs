//! Bayesian search for an odour source in a plane, with a policy written in Rust.
//!
//! A searcher starts at a hit, moves one cell a step, and updates its [`Belief`] about the source
//! from what it observes. This one walks toward the likeliest cell:
//!
//! ```
//! use plumetrace::search::{Belief, Dice, Model, Move, Policy, evaluate};
//!
//! struct Beeline;
//!
//! impl Policy for Beeline {
//!     type Memory = ();
//!
//!     fn choose(&self, belief: &Belief, _: &mut (), _: &mut Dice) -> Move {
//!         let (target, _) = belief.cells().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
//!         let distance = |&step: &Move| (belief.destination(step).unwrap() - target).manhattan();
//!         belief.allowed_moves().min_by_key(distance).unwrap()
//!     }
//! }
//!
//! let model = Model::public("isotropic-19").unwrap();
//! let summary = evaluate(&model, &Beeline, 500, 0)?;
//! assert!(summary.mean_time < 40.0);
//! # Ok::<(), plumetrace::Error>(())
//! ```
//!
//! Beliefs are single precision. A possible cell keeps a probability of at least 10⁻²², and an
//! observation one of at least 10⁻¹², so that no observation can empty a belief.

mod model;
mod plane;
mod policy;

pub use model::{Belief, Model};
pub use plane::{Cell, Move, Offset};
pub use policy::{Policy, evaluate};

pub use plumetrace_search::{episodes::Summary, policies::Dice};
