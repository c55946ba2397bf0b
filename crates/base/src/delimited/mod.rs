//! The one reader of delimited text: tables of particles, walks and edge lists, and maps.
//!
//! It takes files as people save them: with any usual separator and line end, decimal commas,
//! titles, comments, empty rows, and a header that is commented out or repeated.

mod cells;
mod header;
mod matrix;
mod records;
mod rows;
mod time;

pub use header::Header;
pub use matrix::matrix;
pub use records::{Heading, Record, Records, normalised_name};
pub use rows::Row;
pub use time::seconds;

#[cfg(test)]
mod tests;
