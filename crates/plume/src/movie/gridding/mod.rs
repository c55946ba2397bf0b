//! Gridding: particles to the frames of a movie, in as few passes as memory allows.

mod binning;
mod counter;
mod extent;
mod gridder;
mod iterator_stream;
mod particles;
mod placement;
mod unwrap;
mod window;

pub use extent::Extent;
pub use gridder::{Cells, Gridder};
pub use iterator_stream::{Cloud, IteratorStream};
pub use particles::{ParticleHandler, ParticleSink, ParticleStream, Particles, StreamInfo};
pub use placement::{Placement, Point};
pub use unwrap::Unwrapper;
pub use window::Window;

#[cfg(test)]
mod tests;
