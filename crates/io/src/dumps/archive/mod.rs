//! Particles in the named arrays of HDF5, netCDF-4 and NumPy files.

mod hints;
mod known;
mod labels;
mod listing;
mod opening;
mod output_times;
mod positions;
mod reader;
mod scheme;

pub use hints::position_candidates;
pub use known::known_patterns;
pub(super) use listing::list;
pub(super) use opening::reader;
pub(super) use output_times::OutputTimes;
pub(super) use positions::find_scheme;
pub(super) use scheme::Scheme;
