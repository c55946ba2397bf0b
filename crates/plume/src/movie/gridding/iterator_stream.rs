//! Particles from any iterator of arrays.

use std::iter::Peekable;

use anyhow::{Context, Result, ensure};
use ndarray::{Array2, Axis};
use plumetrace_base::monitor::Monitor;

use super::{
    particles::{ParticleSink, ParticleStream, Particles, StreamInfo},
    unwrap::Unwrapper,
};

const ROWS_PER_VISIT: usize = 4096;

/// The particles of one frame and source.
#[derive(Clone, Debug, Default)]
pub struct Cloud {
    /// `[particle, axis]`, in any memory order.
    pub positions: Array2<f64>,
    pub weights: Option<Vec<f64>>,
}

/// Each item is a frame, with a cloud for each source. A frame's step is its place among them.
pub struct IteratorStream<'a, I: Iterator> {
    frames: Peekable<std::iter::Enumerate<I>>,
    /// The places of the frames to keep, rising.
    kept: Box<dyn Iterator<Item = usize>>,
    info: StreamInfo,
    /// It takes a particle's row for its id.
    unwrapper: Option<Unwrapper>,
    monitor: &'a Monitor,
}

impl<'a, I: Iterator<Item = Result<Vec<Cloud>>>> IteratorStream<'a, I> {
    /// With a `period`, particles are followed across the faces of the box.
    pub fn new(
        frames: I,
        kept: impl Iterator<Item = usize> + 'static,
        period: Option<[f64; 3]>,
        monitor: &'a Monitor,
    ) -> Result<Self> {
        let mut frames = frames.enumerate().peekable();
        if let Some((_, failure)) = frames.next_if(|(_, frame)| frame.is_err()) {
            failure?;
        }
        let clouds = frames
            .peek()
            .and_then(|(_, frame)| frame.as_ref().ok())
            .context("there are no frames")?;
        let first = clouds.first().context("frame 0 has no array of particles")?;
        let (dimensions, is_weighted) = (first.positions.ncols(), first.weights.is_some());
        ensure!(
            (1..=3).contains(&dimensions),
            "frame 0 has the shape {:?}, but needs a row for each particle, of 1 to 3 coordinates",
            first.positions.shape()
        );
        let info = StreamInfo { dimensions, sources: clouds.len(), is_weighted };
        let unwrapper = period.map(|period| Unwrapper::new(period, info.sources));
        Ok(Self { frames, kept: Box::new(kept), info, unwrapper, monitor })
    }

    fn show(
        &mut self,
        frame: usize,
        clouds: &[Cloud],
        handle: &mut dyn FnMut(Particles),
    ) -> Result<()> {
        let StreamInfo { dimensions, sources, is_weighted } = self.info;
        ensure!(
            clouds.len() == sources,
            "it has {} sources, but frame 0 has {sources}",
            clouds.len()
        );
        for (source, Cloud { positions, weights }) in clouds.iter().enumerate() {
            let (count, weights) = (positions.nrows(), weights.as_deref().unwrap_or(&[]));
            ensure!(
                count == 0 || positions.ncols() == dimensions,
                "it has the shape {:?}, but frame 0 has {dimensions} coordinates",
                positions.shape()
            );
            let needed = if is_weighted { count } else { 0 };
            ensure!(
                weights.len() == needed,
                "it has {} weights, but needs {needed}",
                weights.len()
            );
            for (index, part) in positions.axis_chunks_iter(Axis(0), ROWS_PER_VISIT).enumerate() {
                self.monitor.check()?;
                let rows = index * ROWS_PER_VISIT..index * ROWS_PER_VISIT + part.nrows();
                let columns: Vec<Vec<f64>> =
                    part.columns().into_iter().map(|axis| axis.to_vec()).collect();
                let position =
                    [0, 1, 2].map(|axis| columns.get(axis).map_or(&[][..], Vec::as_slice));
                let weight = weights.get(rows.clone()).unwrap_or(&[]);
                let particles = Particles { frame, source, position, weight, id: &[] };
                match &mut self.unwrapper {
                    None => handle(particles),
                    Some(unwrapper) => {
                        let id: Vec<i64> = rows.map(|row| row as i64).collect();
                        handle(unwrapper.unwrap(Particles { id: &id, ..particles })?);
                    }
                }
            }
        }
        Ok(())
    }
}

impl<I: Iterator<Item = Result<Vec<Cloud>>>> ParticleStream for IteratorStream<'_, I> {
    fn info(&self) -> StreamInfo {
        self.info
    }

    fn advance(&mut self, most: usize, sink: &dyn ParticleSink) -> Result<Vec<f64>> {
        let (mut steps, mut handle) = (Vec::new(), sink.handler());
        while steps.len() < most
            && let Some(wanted) = self.kept.next()
        {
            loop {
                self.monitor.check()?;
                let Some((step, clouds)) = self.frames.next() else {
                    self.kept = Box::new(std::iter::empty());
                    return Ok(steps);
                };
                let (clouds, frame) = (clouds?, steps.len());
                let mut handle = |particles: Particles| {
                    if step == wanted {
                        handle(Particles { frame, ..particles });
                    }
                };
                self.show(step, &clouds, &mut handle).with_context(|| format!("frame {step}"))?;
                if step == wanted {
                    break;
                }
            }
            steps.push(wanted as f64);
        }
        Ok(steps)
    }
}
