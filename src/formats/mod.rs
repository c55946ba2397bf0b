//! Reading and writing our stored files.
pub(crate) mod cassandra;
pub(crate) mod checkpoint;
pub(crate) mod clone_model;
pub(crate) mod convergence;
pub(crate) mod diagnostics;
pub(crate) mod exploration;
pub(crate) mod gridded;
pub(crate) mod map;
pub(crate) mod movie;
pub(crate) mod particles;
pub(crate) mod pictures;
pub(crate) mod policy;
pub(crate) mod tables;
pub(crate) mod traces;
pub(crate) mod trials;
