//! Large arrays of numbers in anyone's files, read a block at a time and on many threads.
//!
//! libhdf5 has one global lock, so it serves for the metadata, and for the data only where
//! they cannot be read or inflated without it.
//!
//! Numbers come as they are meant and not as they are stored: unpacked, and NaN where missing.

mod archive;
mod array;
mod attributes;
mod block;
mod chunks;
mod dataset;
mod dimensions;
mod external;
mod filters;
mod flat;
mod h5;
mod mapping;
mod numpy;
mod packing;
pub mod pattern;
mod record;
mod region;
mod scalar;

pub(crate) use archive::Archive;
pub use array::Array;
pub(crate) use array::TILE_BYTES;
pub use block::Block;
pub(crate) use chunks::{write_deflated_bytes, write_deflated_chunk};
pub use dimensions::Dimension;
pub(crate) use dimensions::dimensions;
pub(crate) use h5::contents_hint;
pub use h5::{Entry, list_contents};
pub use numpy::list_npz;
pub use record::Field;
pub(crate) use region::Region;
pub use scalar::Number;
