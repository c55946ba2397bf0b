//! The lower and upper bounds on a POMDP's value, and the backup that tightens them.

pub(super) mod backup;
mod lower;
mod memory;
mod retained_plans;
mod scan;
mod state;
mod upper;

pub(super) use lower::{Choice, LowerBound, MAX_QUERIES};
pub use memory::MEGABYTE;
pub(super) use memory::{Budget, release_freed_memory, room_without_vectors};
pub(super) use scan::{PANEL, Panels};
pub(super) use state::{Bounds, Solver, WarmStart};
pub(super) use upper::least_ratio;
