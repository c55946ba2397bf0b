//! What every part of plumetrace shares: geometry, settings, the monitor and random streams.

pub mod delimited;
pub mod geometry;
pub mod monitor;
pub mod quantiles;
pub mod random;
pub mod settings;
pub mod shard;
pub mod simd;
pub mod usage;
