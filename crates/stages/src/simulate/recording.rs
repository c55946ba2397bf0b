//! Storing the tracers: H5Part dumps, and movies gridded on the way.
//!
//! Each segment of frames between two checkpoints has its own files, so a killed run loses only
//! the segment that it was in.

use std::ops::Range;

use anyhow::Result;
use plumetrace_base::monitor::{Monitor, Progress};
use plumetrace_flow::Simulation;
use plumetrace_io::{
    dumps::DUMPS_FORMAT,
    formats::{
        gridded::{Contents, MovieWriter},
        particles::write_step,
    },
    store::{Provenance, create_hdf5},
};
use rayon::prelude::*;

use super::folder::Folder;
use crate::grid;

pub(super) struct Recorder<'a> {
    pub folder: Folder<'a>,
    pub provenance: &'a Provenance,
    pub progress: &'a Progress,
    pub monitor: &'a Monitor,
}

/// One of a segment's files, with the index of its wind.
enum Output {
    Dump(usize),
    Movie(usize),
}

type StoreFrame<'a> = dyn FnMut(&Simulation, usize) -> Result<()> + 'a;

impl Recorder<'_> {
    /// Advances through these frames and stores them.
    pub fn record(&self, simulation: &mut Simulation, frames: Range<usize>) -> Result<()> {
        let (settings, winds) = (self.folder.settings, 0..self.folder.settings.winds.len());
        let dumps = winds.clone().filter(|_| settings.has_dumps()).map(Output::Dump);
        let movies = winds.filter(|_| settings.has_movies()).map(Output::Movie);
        let outputs: Vec<_> = dumps.chain(movies).collect();
        self.record_into(&outputs, simulation, frames, &mut |_, _| Ok(()))
    }

    /// Opens each file within the writing of the one before, so that a failure leaves none.
    fn record_into(
        &self,
        outputs: &[Output],
        simulation: &mut Simulation,
        frames: Range<usize>,
        store: &mut StoreFrame,
    ) -> Result<()> {
        let Self { folder, provenance, .. } = *self;
        let settings = folder.settings;
        match *outputs {
            [] => frames.into_iter().try_for_each(|frame| {
                simulation.advance(self.monitor)?;
                store(simulation, frame)?;
                Ok(self.progress.advance(1)?)
            }),
            [Output::Dump(wind), ref rest @ ..] => {
                let path = folder.dump(settings.winds[wind], frames.start);
                create_hdf5(&path, DUMPS_FORMAT, provenance, |file| {
                    self.record_into(rest, simulation, frames, &mut |simulation, frame| {
                        store(simulation, frame)?;
                        write_step(file, frame, settings.frame_interval, simulation.plumes_in(wind))
                    })
                })
            }
            [Output::Movie(wind), ref rest @ ..] => {
                let path = folder.segment(settings.winds[wind], frames.start);
                let window = settings.window(settings.winds[wind]);
                let contents = Contents { is_weighted: false, has_velocity: settings.velocity };
                MovieWriter::write(
                    &path,
                    &window,
                    settings.views(),
                    contents,
                    provenance,
                    |writer| {
                        self.record_into(rest, simulation, frames, &mut |simulation, frame| {
                            store(simulation, frame)?;
                            let (plumes, angles) =
                                (simulation.plumes_in(wind), settings.slab_angles);
                            let counts =
                                plumes.par_iter().map(|plume| plume.concentration(&window, angles));
                            let mut values = counts.collect::<Vec<_>>().concat();
                            if settings.velocity {
                                values.extend(
                                    simulation.local_wind(wind).into_iter().map(f32::to_bits),
                                );
                            }
                            writer.push(frame as f64 * settings.frame_interval, &values)
                        })
                    },
                )
            }
        }
    }

    pub fn join_segments(&self) -> Result<()> {
        let settings = self.folder.settings;
        for &wind in settings.winds.iter().filter(|_| settings.has_movies()) {
            let starts = self.folder.segment_starts();
            let segments: Vec<_> = starts.map(|at| self.folder.segment(wind, at)).collect();
            grid::merge(&segments, &self.folder.movie(wind), self.monitor)?;
        }
        Ok(())
    }
}
