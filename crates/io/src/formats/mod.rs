//! Reading and writing our stored files.
pub mod cassandra;
pub mod checkpoint;
pub mod clone_model;
pub mod convergence;
pub mod diagnostics;
pub mod exploration;
pub mod gridded;
pub mod map;
pub mod movie;
pub mod particles;
pub mod paths;
pub mod pictures;
pub mod policy;
pub mod statistics;
pub mod tables;
pub mod traces;
pub mod trials;
mod units;
