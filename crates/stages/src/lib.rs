//! Each stage: its settings, and "read, call the core, write".
mod discount;
pub mod explore;
pub mod export;
pub mod grid;
pub mod learn;
pub mod likelihood;
pub mod merge;
pub mod model;
pub mod search;
pub mod simulate;
pub mod solve;
pub mod statistics;
mod tuning;
