//! Concentration movies, and the tables of detection likelihood and the statistics that are counted from them.

pub mod likelihood;
pub mod movie;
pub mod scratch;
pub mod statistics;
