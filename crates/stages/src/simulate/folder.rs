//! Where in a simulation's folder each result goes.

use std::path::{Path, PathBuf};

use plumetrace_flow::SimulateSettings;

#[derive(Clone, Copy)]
pub struct Folder<'a> {
    pub path: &'a Path,
    pub settings: &'a SimulateSettings,
}

impl Folder<'_> {
    /// The names of dumps and of segments, as patterns.
    pub(super) const RECORDED: [&'static str; 2] =
        ["wind-*/dumps-*[0-9].h5part", "wind-*/segment-*[0-9].h5"];

    pub fn movie(self, wind: f64) -> PathBuf {
        self.path.join(format!("wind-{wind}.h5"))
    }

    pub fn dumps(self, wind: f64) -> Vec<PathBuf> {
        self.segment_starts().map(|first| self.dump(wind, first)).collect()
    }

    pub(super) fn checkpoint(self) -> PathBuf {
        self.path.join("checkpoint.h5")
    }

    pub(super) fn dump(self, wind: f64, first_frame: usize) -> PathBuf {
        self.path.join(format!("wind-{wind}/dumps-{first_frame:06}.h5part"))
    }

    pub(super) fn segment(self, wind: f64, first_frame: usize) -> PathBuf {
        self.path.join(format!("wind-{wind}/segment-{first_frame:06}.h5"))
    }

    pub(super) fn segment_starts(self) -> impl Iterator<Item = usize> {
        (0..self.settings.frames).step_by(self.settings.checkpoint_every)
    }

    /// The files of the segments that begin before `frame`.
    pub(super) fn stored_before(self, frame: usize) -> Vec<PathBuf> {
        let settings = self.settings;
        let mut files = Vec::new();
        for first in self.segment_starts().take_while(|&first| first < frame) {
            for &wind in &settings.winds {
                files.extend(settings.has_dumps().then(|| self.dump(wind, first)));
                files.extend(settings.has_movies().then(|| self.segment(wind, first)));
            }
        }
        files
    }
}
