//! From a concentration movie to the probabilities of a hit, and on to the searcher's model.

mod bits;
mod convergence;
mod detection;
mod estimate;
mod fit;
mod histogram;
mod intervals;
mod params;
mod pass;
mod sampling;
mod smoothing;
mod sums;
mod symmetry;
mod tables;
mod tally;
#[cfg(test)]
mod tests;
mod warnings;

pub use convergence::{Convergence, ConvergenceSettings, Measure, convergence};
pub use detection::{DetectionMap, MapRequest};
pub(crate) use estimate::{clips, ensure_alike, mean_positive};
pub use estimate::{estimate, estimate_each};
pub use fit::Fit;
pub use histogram::Histogram;
pub use params::{MAX_HISTORY, MAX_LEVELS, Params};
pub use sampling::{MAX_CHOSEN_BLOCKS, MIN_BLOCKS, PARTS, RESAMPLES, Sampling, SamplingError};
pub use symmetry::Symmetry;
pub use tables::{Counted, Counts, Estimate, Tables};
pub use warnings::{Plume, bin_for_solving, check_map};
