//! How particles reach the gridder, from files or from memory.

use anyhow::Result;

/// Some of the particles of one frame and source.
#[derive(Clone, Copy)]
pub struct Particles<'a> {
    pub frame: usize,
    pub source: usize,
    /// Empty along the axes that the data lack.
    pub position: [&'a [f64]; 3],
    /// Empty if each counts once.
    pub weight: &'a [f64],
    /// Empty unless they are being followed.
    pub id: &'a [i64],
}

/// What all frames of a stream have in common.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StreamInfo {
    pub dimensions: usize,
    pub sources: usize,
    pub is_weighted: bool,
}

pub trait ParticleStream {
    fn info(&self) -> StreamInfo;

    /// Gives `sink` the particles of up to `most` further frames, which it numbers from 0.
    /// Returns their steps, and none at the end.
    ///
    /// Weighted particles must come in a fixed order to one handler, since the order of a sum
    /// changes its rounding.
    fn advance(&mut self, most: usize, sink: &dyn ParticleSink) -> Result<Vec<f64>>;
}

/// Gives each thread a handler of its own.
pub trait ParticleSink: Sync {
    fn handler(&self) -> ParticleHandler<'_>;
}

/// What it was given counts once it is dropped.
pub type ParticleHandler<'a> = Box<dyn FnMut(Particles) + Send + 'a>;
