//! A movie's own values and its local wind, for searchers to look up at random.

use std::ops::Range;

use anyhow::Result;
use plumetrace_base::{
    geometry::{Cell, Shape},
    monitor::Monitor,
};
use rayon::prelude::*;

use super::{Clip, Frames};
use crate::scratch::Scratch;

/// More values than this go to a temporary file.
const MOST_BYTES_IN_MEMORY: usize = 512 << 20;
const CELLS_PER_PIECE: usize = 1 << 19;

/// Frames are counted from the start of the range that was kept.
pub struct Fields {
    frames: usize,
    shape: Shape,
    /// The concentration, and then the wind along each axis.
    channels: usize,
    /// As `[source, frame, cell, channel]`.
    values: Scratch,
    mean_wind: [f32; 3],
}

/// The sum and the number of the known values of each channel.
type Totals = [(f64, f64); 4];

impl Fields {
    pub fn new(movie: &dyn Frames, frames: Range<usize>, monitor: &Monitor) -> Result<Self> {
        Self::within(MOST_BYTES_IN_MEMORY, Clip::new(movie, frames.step_by(1)), monitor)
    }

    fn within(memory: usize, clip: Clip, monitor: &Monitor) -> Result<Self> {
        let (shape, sources) = (clip.movie.shape(), clip.movie.sources());
        let movies = [vec![(clip.movie, 1.0)], clip.movie.wind()].concat();
        let (channels, planes) = (movies.len(), movies.len() * sources * clip.frames);
        let progress = monitor.task("Reading the senses", planes as u64);
        let read = |(source, piece): &(usize, Range<usize>)| -> Result<(Vec<f32>, Totals)> {
            let mut values = vec![0.0; piece.len() * shape.size() * channels];
            let mut totals = Totals::default();
            for (channel, &(movie, sign)) in movies.iter().enumerate() {
                let mut places = values[channel..].iter_mut().step_by(channels);
                let (sum, count) = &mut totals[channel];
                Clip { movie, ..clip }.visit(*source, piece.clone(), &progress, |_, frame| {
                    for (value, place) in frame.iter().zip(&mut places) {
                        *place = sign * value;
                        if value.is_finite() {
                            (*sum, *count) = (*sum + f64::from(*place), *count + 1.0);
                        }
                    }
                })?;
            }
            Ok((values, totals))
        };
        let pieces: Vec<_> = (0..sources)
            .flat_map(|source| clip.pieces(CELLS_PER_PIECE).map(move |piece| (source, piece)))
            .collect();
        let mut values = Scratch::new(planes * shape.size() * size_of::<f32>(), memory)?;
        let mut totals = Totals::default();
        for wave in pieces.chunks(rayon::current_num_threads()) {
            for (piece, own) in wave.par_iter().map(read).collect::<Result<Vec<_>>>()? {
                values.append(bytemuck::cast_slice(&piece))?;
                for (total, own) in totals.iter_mut().zip(own) {
                    *total = (total.0 + own.0, total.1 + own.1);
                }
            }
        }
        let mean_wind = [1, 2, 3].map(|axis| (totals[axis].0 / totals[axis].1.max(1.0)) as f32);
        Ok(Self { frames: clip.frames, shape, channels, values, mean_wind })
    }

    pub fn has_wind(&self) -> bool {
        self.channels > 1
    }

    /// The concentration and the wind. Without a cell, or where a value is missing, they are 0 and
    /// the movie's mean wind.
    #[inline]
    pub fn at(&self, source: usize, frame: usize, cell: Option<Cell>) -> (f32, [f32; 3]) {
        let [u, v, w] = self.mean_wind;
        let mut all = [0.0, u, v, w];
        if let Some(cell) = cell {
            let bytes = self
                .values
                .bytes(self.place(source, frame, cell), self.channels * size_of::<f32>());
            for (known, &stored) in all.iter_mut().zip(bytes.as_chunks().0) {
                *known = Some(f32::from_ne_bytes(stored))
                    .filter(|value| !value.is_nan())
                    .unwrap_or(*known);
            }
        }
        let [concentration, wind @ ..] = all;
        (concentration, wind)
    }

    #[inline]
    pub fn prefetch(&self, source: usize, frame: usize, cell: Cell) {
        self.values.prefetch(self.place(source, frame, cell));
    }

    #[inline]
    fn place(&self, source: usize, frame: usize, cell: Cell) -> usize {
        let cells = (source * self.frames + frame) * self.shape.size() + self.shape.index(cell);
        cells * self.channels * size_of::<f32>()
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array4;

    use super::*;
    use crate::movie::{Movie, raw::InMemory};

    #[test]
    fn values_are_the_movie_s_in_memory_and_on_disk() {
        let value = |(s, t, y, x)| (1000 * s + 100 * t + 10 * y + x) as f32;
        let mut dye = Array4::from_shape_fn((2, 5, 3, 4), value);
        let (mut u, v) = (Array4::from_elem(dye.dim(), 2.0), -&dye);
        (dye[[1, 3, 2, 0]], u[[1, 3, 2, 0]]) = (f32::NAN, f32::NAN);
        let arrays =
            [u, v].map(|values| ("wind".into(), Box::new(InMemory(values.into_dyn())) as _, None));
        let movie = Movie::of(dye, "styx", &[0, 0]).with_velocity(arrays.into()).unwrap();
        for memory in [0, usize::MAX] {
            let clip = Clip::new(&movie, (2..5).step_by(1));
            let fields = Fields::within(memory, clip, &Monitor::silent()).unwrap();
            for (s, t, y, x) in ndarray::indices((2, 3, 3, 4)) {
                let expected = value((s, t + 2, y, x));
                let dye = if (s, t, y, x) == (1, 1, 2, 0) { 0.0 } else { expected };
                assert_eq!(fields.at(s, t, Some(Cell::new(x, y))), (dye, [2.0, -expected, 0.0]));
            }
            assert_eq!(fields.at(0, 0, None), (0.0, [2.0, -811.5, 0.0]));
        }
    }
}
