//! Frames of concentration, from wherever they come, and streaming through some of them.

use std::{iter::StepBy, ops::Range};

use anyhow::Result;
use ndarray::ArrayD;
use plumetrace_base::{
    geometry::{Cell, Shape},
    monitor::{Monitor, Progress},
    simd::vectorized,
};
use serde::{Deserialize, Serialize};

use super::{Direction, Units, raw::cut};

/// A warning lists no more runs of frames than this.
const MOST_LISTED: usize = 5;

/// A movie of one plume, with the wind along +x.
pub trait Frames: Sync {
    /// What messages call it.
    fn name(&self) -> &str;

    fn sources(&self) -> usize;

    fn frames(&self) -> usize;

    fn shape(&self) -> Shape;

    fn source_cell(&self) -> Cell;

    fn units(&self) -> Units;

    fn origin(&self) -> Result<Origin>;

    /// Whether the window is a choice of the user's, and not the whole of a recorded frame.
    fn could_be_wider(&self) -> bool {
        true
    }

    /// The frames that follow a gap in time, rising.
    fn breaks(&self) -> &[usize] {
        &[]
    }

    /// The local wind along each axis, with the sign that turns it into the window's direction.
    /// Most movies have none.
    fn wind(&self) -> Vec<(&dyn Frames, f32)> {
        Vec::new()
    }

    /// Reading is quickest in ranges of frames that are cut at the multiples of this.
    fn granularity(&self) -> usize;

    /// Fills `out` as `[frame, cell]`, on the calling thread. A missing value is NaN.
    fn read(&self, source: usize, frames: Range<usize>, out: &mut [f32]) -> Result<()>;

    fn frame(&self, source: usize, frame: usize) -> Result<ArrayD<f32>> {
        let mut values = vec![0.0; self.shape().size()];
        self.read(source, frame..frame + 1, &mut values)?;
        Ok(ArrayD::from_shape_vec(&*self.shape(), values)?)
    }
}

/// Which data a movie shows, and how they were prepared.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    /// A hash of the data's shape and some of its frames, which a copy or a move keeps.
    pub fingerprint: String,
    pub wind_axis: Direction,
    /// The crop, the bins and the background, in words.
    pub preparation: String,
    /// The settings that read it so.
    #[serde(default)]
    pub layout: serde_json::Value,
}

/// Evenly spaced frames of a movie, counted from 0.
#[derive(Clone, Copy)]
pub struct Clip<'a> {
    pub movie: &'a dyn Frames,
    pub start: usize,
    pub stride: usize,
    pub frames: usize,
}

impl<'a> Clip<'a> {
    pub fn new(movie: &'a dyn Frames, mut chosen: StepBy<Range<usize>>) -> Self {
        let frames = chosen.len();
        let start = chosen.next().unwrap_or(0);
        Self { movie, start, stride: chosen.next().map_or(1, |second| second - start), frames }
    }

    /// The movie's own number for a frame of the clip.
    pub fn stored(&self, frame: usize) -> usize {
        self.start + frame * self.stride
    }

    /// Its own frames that follow a gap in time, rising.
    pub fn breaks(&self) -> Vec<usize> {
        let later = self.movie.breaks().iter().filter(|&&stored| stored > self.start);
        later.map(|stored| (stored - self.start).div_ceil(self.stride)).collect()
    }

    /// Cuts the clip into work for one thread each, of about `cells` values in all.
    pub fn pieces(self, cells: usize) -> impl Iterator<Item = Range<usize>> + 'a {
        const MOST_FRAMES: usize = 256;
        let wanted = (cells / self.movie.shape().size()).clamp(1, MOST_FRAMES) * self.stride;
        self.cut(0..self.frames, wanted.next_multiple_of(self.movie.granularity()))
    }

    /// Cuts `frames` where the movie's own numbers pass a multiple of `length`.
    fn cut(self, frames: Range<usize>, length: usize) -> impl Iterator<Item = Range<usize>> + 'a {
        let first_from = move |stored: usize| (stored - self.start).div_ceil(self.stride);
        cut(self.stored(frames.start)..self.stored(frames.end - 1) + 1, length)
            .map(move |part| first_from(part.start)..first_from(part.end))
            .filter(|part| !part.is_empty())
    }

    /// Shows each of `frames`, which is not empty, to `visit` with its number.
    pub fn visit(
        self,
        source: usize,
        frames: Range<usize>,
        progress: &Progress,
        mut visit: impl FnMut(usize, &[f32]),
    ) -> Result<()> {
        let (cells, mut values) = (self.movie.shape().size(), Vec::new());
        for part in self.cut(frames, self.movie.granularity()) {
            let stored = self.stored(part.start)..self.stored(part.end - 1) + 1;
            values.resize(stored.len() * cells, 0.0);
            self.movie.read(source, stored, &mut values)?;
            let kept = values.chunks_exact(cells).step_by(self.stride);
            part.clone().zip(kept).for_each(|(frame, values)| visit(frame, values));
            progress.advance(part.len() as u64)?;
        }
        Ok(())
    }
}

/// What a movie lacks.
#[derive(Default)]
pub struct Gaps {
    values: u64,
    /// The frames, by the movie's own numbers, in which some source has no value at all.
    frames: Vec<usize>,
}

impl Gaps {
    /// Notes the missing values of a frame, and says whether it has any.
    pub fn find(&mut self, frame: usize, values: &[f32]) -> bool {
        let missing = vectorized(
            #[inline(always)]
            || values.iter().map(|value| u32::from(value.is_nan())).sum::<u32>(),
        );
        self.values += u64::from(missing);
        if missing as usize == values.len() {
            self.frames.push(frame);
        }
        missing > 0
    }

    /// The frames with no value at all.
    pub fn empty_frames(&self) -> &[usize] {
        &self.frames
    }

    pub fn absorb(&mut self, other: Self) {
        self.values += other.values;
        self.frames.extend(other.frames);
    }

    /// `outcome` says what becomes of missing values.
    pub fn warn(mut self, movie: &dyn Frames, outcome: &str, monitor: &Monitor) {
        if self.values == 0 {
            return;
        }
        self.frames.sort_unstable();
        self.frames.dedup();
        let runs = self.frames.chunk_by(|frame, next| frame + 1 == *next);
        let mut runs: Vec<String> = runs
            .map(|run| match run {
                [first, .., last] => format!("{first} to {last}"),
                _ => run[0].to_string(),
            })
            .collect();
        if runs.len() > MOST_LISTED {
            runs.truncate(MOST_LISTED);
            runs.push("and more".into());
        }
        let empty = match self.frames.len() {
            0 => String::new(),
            _ => format!("; these frames hold no data at all: {}", runs.join(", ")),
        };
        monitor.warn(format!(
            "{} has {} missing values (NaN, masked or never written), which {outcome}{empty}",
            movie.name(),
            self.values
        ));
    }
}
