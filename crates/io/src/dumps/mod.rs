//! Particle dumps in any layout, as a stream of runs of particles.
//!
//! Opening the files lists their pieces: a step's datasets, an array of many steps, a table.
//! A scan opens each piece in turn and cuts it into tiles, which the threads read and decode.

mod archive;
mod catalogue;
mod clock;
mod columns;
mod csv;
mod file;
mod layout;
mod names;
mod parquet;
mod paths;
mod piece;
mod rounding;
mod rows;
mod series;
mod stream;
mod survey;
mod totals;

pub use archive::{known_patterns, position_candidates};
pub use catalogue::Dumps;
pub use file::DUMPS_FORMAT;
pub use layout::{DumpLayout, FileRole};
pub use paths::list_files;
