//! A value network of the moves still needed, trained in the searcher's own model.
//!
//! `features` turn a belief into the input of the `perceptron`. `actors` run episodes with it and
//! bring back better estimates, to which the `learner` fits it. `training` takes turns at the two.

mod actors;
mod features;
mod learner;
mod perceptron;
mod planner;
#[cfg(test)]
mod tests;
mod training;

pub use features::Features;
pub use perceptron::Perceptron;
pub use planner::Network;
pub(super) use training::{Trained, train};
