//! Reading the particles of chosen frames.

use std::sync::Once;

use anyhow::{Context, Result, ensure};
use plumetrace_base::monitor::{Monitor, Progress};
use plumetrace_plume::movie::gridding::{
    Extent, ParticleHandler, ParticleSink, ParticleStream, Particles, StreamInfo, Unwrapper,
};
use rayon::prelude::*;

use super::{
    catalogue::Dumps,
    clock::Clock,
    piece::{self, Piece, Task},
    rows::{Buffers, Needs},
};

const WORK_PER_FRAME: u64 = 1 << 24;

pub struct DumpStream<'a> {
    dumps: &'a Dumps,
    /// Those still to come, rising.
    frames: &'a [usize],
    /// With the first frame that it has not followed.
    unwrapper: Option<(Unwrapper, usize)>,
    progress: Progress,
    monitor: Monitor,
    hole_warning: Once,
}

/// One reading of some frames.
#[derive(Clone, Copy)]
struct Pass<'a> {
    dumps: &'a Dumps,
    frames: &'a [usize],
    progress: &'a Progress,
    found_hole: &'a (dyn Fn(&Piece) + Sync),
    /// Its share of the progress bar.
    work: u64,
}

impl Dumps {
    /// With a `period`, particles are followed across the faces of the box.
    pub fn stream<'a>(
        &'a self,
        frames: &'a [usize],
        period: Option<[f64; 3]>,
        task: &str,
        monitor: &Monitor,
    ) -> DumpStream<'a> {
        let unwrapper = period.map(|period| (Unwrapper::new(period, self.sources.len()), 0));
        let progress = monitor.task(task, frames.len() as u64 * WORK_PER_FRAME);
        DumpStream {
            dumps: self,
            frames,
            unwrapper,
            progress,
            monitor: monitor.clone(),
            hole_warning: Once::new(),
        }
    }

    pub fn extent(&self, frame: usize, monitor: &Monitor) -> Result<Extent> {
        Extent::of(&mut self.stream(&[frame], None, "Measuring", monitor))
    }
}

impl ParticleStream for DumpStream<'_> {
    fn info(&self) -> StreamInfo {
        let Dumps { dimensions, ref sources, is_weighted, .. } = *self.dumps;
        StreamInfo { dimensions, sources: sources.len(), is_weighted }
    }

    fn advance(&mut self, most: usize, sink: &dyn ParticleSink) -> Result<Vec<f64>> {
        let (frames, later) = self.frames.split_at(most.min(self.frames.len()));
        let Some(&last) = frames.last() else { return Ok(Vec::new()) };
        self.frames = later;
        let found_hole = &|piece: &Piece| {
            let warning = || {
                format!(
                    "parts of {} were never written, so those particles are missing",
                    piece.name()
                )
            };
            self.hole_warning.call_once(|| self.monitor.warn(warning()));
        };
        let work = frames.len() as u64 * WORK_PER_FRAME;
        let pass = Pass { dumps: self.dumps, frames, progress: &self.progress, found_hole, work };
        let renumber = |particles: Particles, handle: &mut dyn FnMut(Particles)| {
            if let Ok(frame) = frames.binary_search(&particles.frame) {
                handle(Particles { frame, ..particles });
            }
            Ok(())
        };
        let start = || (sink.handler(), Buffers::default());
        if let Some((unwrapper, first)) = &mut self.unwrapper {
            // Frames that are not kept must be followed too, or shards would disagree.
            let followed: Vec<usize> = (std::mem::replace(first, last + 1)..=last).collect();
            let (pass, (mut handle, mut buffers)) = (Pass { frames: &followed, ..pass }, start());
            for task in pass.tasks(Needs::TRACKS) {
                pass.run(&task?, &mut buffers, &mut |particles| {
                    renumber(unwrapper.unwrap(particles)?, &mut handle)
                })?;
            }
        } else {
            let run = |(handle, buffers): &mut (ParticleHandler, Buffers), task: Result<Task>| {
                pass.run(&task?, buffers, &mut |particles| renumber(particles, handle))
            };
            let mut tasks = pass.tasks(Needs::POSITIONS);
            if self.dumps.is_weighted {
                let mut state = start();
                tasks.try_for_each(|task| run(&mut state, task))?;
            } else {
                tasks.par_bridge().try_for_each_init(start, run)?;
            }
        }
        Ok(frames.iter().map(|&frame| self.dumps.steps[frame]).collect())
    }
}

impl<'a> Pass<'a> {
    /// The first of its frames from the one time to the other.
    fn first_within(self, [first, last]: [f64; 2]) -> Option<usize> {
        let Dumps { steps, tolerance, .. } = self.dumps;
        let next = self.frames.partition_point(|&frame| first - steps[frame] > *tolerance);
        self.frames.get(next).copied().filter(|&frame| steps[frame] - last <= *tolerance)
    }

    fn tasks(self, needs: Needs) -> impl Iterator<Item = Result<Task<'a>>> + Send {
        let wanted = move |span| self.first_within(span).is_some();
        let pieces: Vec<&Piece> =
            self.dumps.pieces.iter().filter(|piece| wanted(piece.clock.span())).collect();
        let work = self.work / pieces.len().max(1) as u64;
        piece::tasks(pieces, needs, work, move |piece, tile| wanted(piece.clock.span_of(tile)))
    }

    fn run(
        self,
        task: &Task,
        buffers: &mut Buffers,
        visit: &mut dyn FnMut(Particles) -> Result<()>,
    ) -> Result<()> {
        let wanted_frame = |step: f64| self.first_within([step; 2]);
        let clock = &task.piece.clock;
        let wanted =
            |time| matches!(clock, Clock::Column(_)) || wanted_frame(clock.step_at(time)).is_some();
        let mut sources: Vec<(Option<f64>, usize)> = Vec::new();
        task.read(buffers, &wanted, &mut |rows| {
            if rows.has_holes {
                (self.found_hole)(task.piece);
            }
            for run in rows.runs(clock.step_at(rows.time_index)) {
                ensure!(
                    run.step.is_finite()
                        || rows.position[0][run.rows.clone()].iter().all(|x| x.is_nan()),
                    "a particle has a position but no time"
                );
                let Some(frame) = wanted_frame(run.step) else { continue };
                let source = match sources.iter().find(|(code, _)| *code == run.source) {
                    Some(&(_, source)) => source,
                    None => {
                        let name = task.piece.source_name(rows.source_label(run.source));
                        let source = self.dumps.sources.iter().position(|other| *other == name);
                        let source = source.context("it changed while it was read")?;
                        sources.push((run.source, source));
                        source
                    }
                };
                let position = rows
                    .position
                    .each_ref()
                    .map(|values| values.get(run.rows.clone()).unwrap_or(&[]));
                visit(Particles {
                    frame,
                    source,
                    position,
                    weight: rows.weight.get(run.rows.clone()).unwrap_or(&[]),
                    id: rows.id.get(run.rows).unwrap_or(&[]),
                })?;
            }
            Ok(())
        })?;
        self.progress.advance(task.work)?;
        Ok(())
    }
}
