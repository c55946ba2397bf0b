//! The jobs that make movies, and a movie as later jobs read it.

use std::{ops::Range, path::Path};

use anyhow::{Result, ensure};
use plumetrace_base::monitor::Monitor;
use plumetrace_flow::SimulateSettings;
use plumetrace_io::formats::{
    self,
    movie::{BackgroundChoice, MovieLayout},
};
use plumetrace_plume::movie::{Frames, Movie};
use plumetrace_stages::{
    grid::{GridSettings, grid},
    simulate,
};
use serde::Serialize;
use serde_json::{Value, to_value};

use crate::pipeline::{input::Input, job::Task};

const DUMP_BYTES_PER_MOVIE_BYTE: u64 = 100;

#[derive(Serialize)]
pub struct Simulate(pub SimulateSettings);

impl Task for Simulate {
    const KIND: &'static str = "simulate";

    fn inputs(&self) -> Vec<&Input> {
        Vec::new()
    }

    fn run(&self, folder: &Path, monitor: &Monitor) -> Result<Value> {
        Ok(to_value(simulate::run(&self.0, folder, monitor)?)?)
    }

    fn disk_bytes(&self) -> u64 {
        self.0.cost().disk_bytes
    }

    fn memory_bytes(&self) -> Option<u64> {
        Some(self.0.cost().memory_bytes)
    }
}

#[derive(Serialize)]
pub struct Grid {
    pub dumps: Vec<Input>,
    pub settings: GridSettings,
    #[serde(skip)]
    pub dump_bytes: u64,
}

impl Grid {
    pub const FILE: &str = "movie.h5";
}

impl Task for Grid {
    const KIND: &'static str = "grid";

    fn inputs(&self) -> Vec<&Input> {
        self.dumps.iter().collect()
    }

    fn run(&self, folder: &Path, monitor: &Monitor) -> Result<Value> {
        let dumps = self.dumps.iter().map(|dump| dump.path().to_owned()).collect();
        let settings = GridSettings { dumps, ..self.settings.clone() };
        Ok(to_value(grid(&settings, &folder.join(Self::FILE), monitor)?)?)
    }

    fn disk_bytes(&self) -> u64 {
        self.dump_bytes / DUMP_BYTES_PER_MOVIE_BYTE / self.settings.shard.count as u64
    }
}

#[derive(Clone, Serialize)]
pub struct MovieFile {
    pub file: Input,
    /// An image, in place of the layout's own.
    pub background: Option<Input>,
    pub layout: MovieLayout,
}

impl MovieFile {
    pub fn layout(&self) -> MovieLayout {
        let image =
            self.background.as_ref().map(|image| BackgroundChoice::File(image.path().into()));
        MovieLayout { background: image.or(self.layout.background.clone()), ..self.layout.clone() }
    }

    /// For its shape and length alone, which cost no pass over the frames.
    pub fn open_for_shape(&self) -> Result<Movie> {
        formats::movie::open(
            self.file.path(),
            &self.layout.without_background(),
            &Monitor::silent(),
        )
    }
}

/// A movie's frames in two parts: the earlier for the tables, and the later for the searches.
/// How many there are is known only once the movie exists.
#[derive(Clone, Serialize)]
pub struct SplitMovie {
    pub movie: MovieFile,
    pub skip_frames: usize,
    pub held_out: f64,
}

pub(super) struct Parts {
    pub counted: Range<usize>,
    pub searched: Range<usize>,
}

impl SplitMovie {
    pub fn inputs(&self) -> Vec<&Input> {
        [&self.movie.file].into_iter().chain(&self.movie.background).collect()
    }

    pub(super) fn parts(&self) -> Result<Parts> {
        let Self { movie, skip_frames, held_out } = self;
        let used = *skip_frames..movie.open_for_shape()?.frames();
        let cut = used.end - (used.len() as f64 * held_out).round() as usize;
        let searched = if *held_out > 0.0 { cut..used.end } else { used.clone() };
        ensure!(
            used.start < cut && !searched.is_empty(),
            "the movie's {} frames are too few for skip_frames = {skip_frames} and held_out = {held_out}",
            used.end
        );
        Ok(Parts { counted: used.start..cut, searched })
    }
}
