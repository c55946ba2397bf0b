//! A search problem as the searcher understands it, and its belief about the source.
//!
//! Beliefs are single precision. A possible cell keeps a probability of at least 10⁻²², and an
//! observation one of at least 10⁻¹², so that no observation can empty a belief.

mod belief;
mod contexts;
mod family;
pub mod kernels;
mod lattice;
mod noise;
mod plume;
mod problem;
mod protocol;
mod sensor;

pub use belief::{Belief, Searcher};
pub use contexts::Contexts;
pub use family::{Family, PUBLIC_PROBLEMS};
pub use lattice::Lattice;
pub use noise::Noise;
pub use plume::{Plume, max_time_in};
pub use problem::Model;
pub use protocol::{Prior, Protocol, Start};
pub use sensor::Sensor;

pub const MAX_LEVELS: usize = 32;
pub const MAX_HISTORY: usize = 3;
