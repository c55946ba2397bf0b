//! Cutting a movie's episodes into blocks that are nearly independent of each other.
//!
//! An episode shares frames with all that start within its own length, and those frames resemble
//! the ones within a correlation time, so a block must outlast both.

use plumetrace_plume::likelihood::{MAX_CHOSEN_BLOCKS, MIN_BLOCKS};

use super::trial::{SearchedMovie, TableError};

/// A block lasts at least a mean episode and this many correlation times.
const TIMES_IN_A_BLOCK: f64 = 4.0;
/// The fewest blocks fit with ease if the movie is this much longer than they are.
const SPARE: f64 = 0.2;

/// Equal stretches of the starting frames.
#[derive(Clone, Copy)]
pub(super) struct Blocks {
    movie: SearchedMovie,
    stretches: usize,
    /// Otherwise a stretch is one block with all the sources, which may share their eddies.
    by_source: bool,
}

/// The frames of one source that searches of so many moves need for an interval.
pub fn frames_for_interval(mean_moves: f64, correlation_time: f64) -> usize {
    (MIN_BLOCKS as f64 * (mean_moves + TIMES_IN_A_BLOCK * correlation_time) * (1.0 + SPARE)).ceil()
        as usize
}

impl SearchedMovie {
    /// For a file that does not say: the frames of the last start, taken as uncorrelated.
    pub(super) fn spanning(starts: impl Iterator<Item = (usize, usize)> + Clone) -> Self {
        let frames = starts.clone().map(|(_, frame)| frame);
        let first_frame = frames.clone().min().unwrap_or(0);
        Self {
            first_frame,
            frames: frames.max().unwrap_or(0) + 1 - first_frame,
            sources: starts.map(|(source, _)| source + 1).max().unwrap_or(1),
            flow_time: 1.0,
            correlation_time: 0.5,
            tables: TableError::None,
        }
    }

    fn block_frames(&self, mean_moves: f64) -> f64 {
        mean_moves * self.flow_time + TIMES_IN_A_BLOCK * self.correlation_time
    }

    /// The frames that would give an interval, if these give none for want of frames. There must be
    /// that many to search, and that many behind the tables.
    pub fn frames_needed(&self, mean_moves: f64) -> Option<usize> {
        let searched = MIN_BLOCKS.div_ceil(self.sources) as f64
            * self.block_frames(mean_moves)
            * (1.0 + SPARE);
        let searched = self.cut(mean_moves).is_none().then_some(searched.ceil() as usize);
        let counted =
            if let TableError::TooFewFrames(frames) = self.tables { Some(frames) } else { None };
        searched.max(counted)
    }

    /// Where the fewest blocks only just fit, they fit for the movies whose episodes happened to be
    /// short. Fewer degrees of freedom keep the intervals of those movies' means true.
    pub(super) fn most_freedom(&self, mean_moves: f64) -> f64 {
        let spare = self.frames as f64 / (MIN_BLOCKS as f64 * self.block_frames(mean_moves)) - 1.0;
        match self.sources == 1 && spare < SPARE {
            true => 1.0 + (MIN_BLOCKS - 2) as f64 * spare / SPARE,
            false => f64::INFINITY,
        }
    }

    fn cut(&self, mean_moves: f64) -> Option<Blocks> {
        let stretches =
            ((self.frames as f64 / self.block_frames(mean_moves)) as usize).min(MAX_CHOSEN_BLOCKS);
        let by_source = stretches < MIN_BLOCKS;
        // A source's whole movie is a block even if episodes loop in it.
        let stretches = stretches.max(usize::from(self.sources >= MIN_BLOCKS));
        (stretches * self.sources >= MIN_BLOCKS).then_some(Blocks {
            movie: *self,
            stretches,
            by_source,
        })
    }

    /// The ways to cut it, of which the one with the larger error counts. There is none if the movie
    /// is too short, or the tables' error is unknown.
    pub(super) fn blocks(&self, mean_moves: f64) -> Vec<Blocks> {
        let is_known = matches!(self.tables, TableError::None | TableError::Resampled);
        let blocks = self.cut(mean_moves).filter(|_| is_known);
        let together = blocks.filter(|blocks| blocks.by_source).map(|blocks| Blocks {
            stretches: MIN_BLOCKS,
            by_source: false,
            ..blocks
        });
        blocks.into_iter().chain(together).collect()
    }
}

impl Blocks {
    /// The block of an episode that starts there.
    pub fn of(&self, (source, frame): (usize, usize)) -> (usize, usize) {
        let stretch =
            frame.saturating_sub(self.movie.first_frame) * self.stretches / self.movie.frames;
        (if self.by_source { source } else { 0 }, stretch)
    }

    /// The share of the variance that lies in the correlation between neighbouring blocks.
    pub fn unseen(&self, mean_moves: f64) -> f64 {
        let SearchedMovie { frames, flow_time, correlation_time, .. } = self.movie;
        let reach = mean_moves * flow_time / 3.0 + correlation_time - 0.5;
        if self.stretches > 1 {
            (reach * self.stretches as f64 / frames as f64).min(0.25)
        } else {
            0.0
        }
    }
}
