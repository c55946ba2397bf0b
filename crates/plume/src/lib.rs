//! Concentration movies, and the tables of detection likelihood that are counted from them.

pub mod likelihood;
pub mod movie;
pub mod scratch;
