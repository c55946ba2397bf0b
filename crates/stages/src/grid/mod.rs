//! Particles to a stored movie, and the joining of such movies.

mod merge;
mod run;
mod settings;
mod without_slab;

pub use merge::merge;
pub use run::{GridSummary, grid, grid_arrays};
pub use settings::GridSettings;
pub use without_slab::frame_without_slab;
