//! From a stream of particles to frames, a batch at a time.

use anyhow::{Result, ensure};
use plumetrace_base::{
    ensure_usage,
    geometry::AXIS_NAMES,
    monitor::Monitor,
    settings::names::{
        FILES_ARE, POSITIONS, SHAPE, SLAB, SOURCE, SOURCE_COLUMN, UNWRAP, WIND_AXIS,
    },
};

use super::{
    binning::Binner,
    counter::{Batch, Counter, Tally},
    particles::{ParticleStream, StreamInfo},
    placement::{Placement, Point},
};

/// One pass over the particles fills this many cells, or one frame if that has more.
const CELLS_PER_PASS: usize = 1 << 24;
const MOST_CELLS_PER_FRAME: usize = 1 << 26;

/// A frame, in the order `[source, x, y, z]`.
#[derive(Clone, Copy)]
pub enum Cells<'a> {
    Counts(&'a [u32]),
    /// Sums of the particles' weights.
    Weights(&'a [f32]),
}

pub struct Gridder {
    binner: Binner,
    origins: Vec<[f64; 3]>,
    is_weighted: bool,
}

impl Gridder {
    /// Fails if the placement does not suit such particles.
    pub fn new(placement: &Placement, info: StreamInfo, monitor: &Monitor) -> Result<Self> {
        let StreamInfo { dimensions, sources, is_weighted } = info;
        let (window, given) = (placement.window, placement.sources.len());
        ensure!(sources > 0, "the dumps hold no particles");
        ensure!(
            given == 1 || given == sources,
            "{SOURCE} is given {given} times, but the dumps have {sources} source(s); say how they are told apart with {SOURCE_COLUMN}, {FILES_ARE}, or {{source}} in {POSITIONS}"
        );
        ensure_usage!(
            sources * window.cells() <= MOST_CELLS_PER_FRAME,
            "a frame of all {sources} sources would have over {MOST_CELLS_PER_FRAME} cells"
        );
        let (last, axes) = (AXIS_NAMES[dimensions - 1], window.shape.axes());
        if let Some(&absent) = placement.axes[..axes].iter().find(|&&axis| axis >= dimensions) {
            let absent = AXIS_NAMES[absent];
            ensure_usage!(
                false,
                "the positions have no {absent}, but the window has that axis; check {SHAPE} and {WIND_AXIS}"
            );
        }
        ensure_usage!(
            axes == dimensions || window.slab.is_some(),
            "the positions have a {last}, so {SLAB} is needed, or a {SHAPE} of {dimensions} numbers"
        );
        ensure_usage!(
            placement.sources.iter().all(|point| point.0.len() >= dimensions),
            "the positions have a {last}, so {SOURCE} needs {dimensions} numbers"
        );
        let binner = Binner::new(placement);
        if binner.exceeds_period() {
            monitor.warn(format!("the window is longer than the period, so its far cells stay empty; {UNWRAP} follows particles that far"));
        }
        let origins = placement.sources.iter().map(Point::padded).cycle().take(sources).collect();
        Ok(Self { binner, origins, is_weighted })
    }

    /// Hands each frame to `keep`, with its step.
    pub fn run(
        &self,
        stream: &mut dyn ParticleStream,
        keep: &mut dyn FnMut(f64, Cells) -> Result<()>,
        monitor: &Monitor,
    ) -> Result<Tally> {
        let cells = self.origins.len() * self.binner.window.cells();
        let (frames, mut tally) = ((CELLS_PER_PASS / cells).max(1), Tally::default());
        loop {
            // Fresh zeroed memory costs nothing until a frame reaches it.
            let [counts, weights] = if self.is_weighted { [0, frames] } else { [frames, 0] };
            let batch = Batch {
                counts: vec![0; counts * cells],
                weights: vec![0.0; weights * cells],
                tally,
            };
            let counter =
                Counter { binner: &self.binner, origins: &self.origins, batch: batch.into() };
            let steps = stream.advance(frames, &counter)?;
            let batch = counter.batch.into_inner().expect("no holder panics");
            tally = batch.tally;
            if steps.is_empty() {
                return Ok(tally);
            }
            for (&step, counts) in steps.iter().zip(batch.counts.chunks(cells)) {
                monitor.check()?;
                keep(step, Cells::Counts(counts))?;
            }
            for (&step, sums) in steps.iter().zip(batch.weights.chunks(cells)) {
                monitor.check()?;
                keep(
                    step,
                    Cells::Weights(&sums.iter().map(|&sum| sum as f32).collect::<Vec<_>>()),
                )?;
            }
        }
    }
}
