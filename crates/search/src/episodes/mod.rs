//! Searches as they happen: worlds, teams, the episode runner, and the statistics of the results.

mod blocks;
mod environment;
mod model_world;
mod movie_world;
mod paths;
mod resamples;
mod runner;
mod solver_variance;
mod statistics;
mod stepper;
mod summary;
mod team;
#[cfg(test)]
mod tests;
mod trace;
mod trial;

pub use blocks::frames_for_interval;
pub use environment::{Environment, MAX_TEAM, World};
pub use model_world::ModelWorld;
pub use movie_world::{MovieWorld, Playback};
pub use paths::PathStep;
pub use resamples::resampled_stride;
pub use runner::{Outcome, Runner};
pub use statistics::{Difference, Failures};
pub use stepper::{Status, SteppedEpisode, Stepper};
pub use summary::Summariser;
pub use summary::Summary;
pub use trace::{Trace, TraceStep};
pub use trial::{Conditions, SearchedMovie, TableError, Trial, Trials};
