//! One pass over the movies, a block of frames at a time.

use std::ops::Range;

use anyhow::Result;
use plumetrace_base::monitor::Monitor;
use rayon::prelude::*;

use super::{
    probes::Probe,
    strip::{Block, LANES, Row, Series, Strip, Work},
};
use crate::movie::{Clip, Gaps};

const VALUES_PER_BLOCK: usize = 1 << 22;
const VALUES_PER_PIECE: usize = 1 << 17;
/// Fewer frames in a block would not pay for fetching each cell's sums.
const LEAST_FRAMES: usize = 192;
const MOST_VALUES_PER_BLOCK: usize = 1 << 26;

pub(super) struct Pass<'a> {
    pub clips: &'a [Clip<'a>],
    pub threshold: f64,
    /// 0, 1, 2, …
    pub lags: &'a [usize],
    pub two_point_lags: &'a [usize],
    /// The places of the cells that are probed.
    pub probed: &'a [usize],
}

/// Some frames of one source of one clip, or the missing frames that keep two stretches apart.
enum Piece {
    Frames { clip: usize, source: usize, frames: Range<usize> },
    Gap,
}

impl Pass<'_> {
    /// Each source's frames, with a gap after each stretch that has no break.
    fn pieces(&self) -> impl Iterator<Item = Piece> {
        self.clips.iter().enumerate().flat_map(|(index, &clip)| {
            let ends =
                || clip.breaks().into_iter().filter(|&end| end < clip.frames).chain([clip.frames]);
            let starts = [0].into_iter().chain(ends());
            let stretches: Vec<_> = starts.zip(ends()).filter(|(start, end)| start < end).collect();
            (0..clip.movie.sources()).flat_map(move |source| {
                stretches.clone().into_iter().flat_map(move |(start, end)| {
                    let stretch = Clip { start: clip.stored(start), frames: end - start, ..clip };
                    let frames = stretch
                        .pieces(VALUES_PER_PIECE)
                        .map(move |own| own.start + start..own.end + start);
                    frames
                        .map(move |frames| Piece::Frames { clip: index, source, frames })
                        .chain([Piece::Gap])
                })
            })
        })
    }

    pub fn run(&self, monitor: &Monitor) -> Result<(Vec<Strip>, Vec<Probe>)> {
        let (cells, history) = (self.clips[0].movie.shape().size(), self.lags.len() - 1);
        let total = self.clips.iter().map(|clip| clip.frames * clip.movie.sources()).sum::<usize>();
        let progress = monitor.task("Measuring", total as u64);
        let wanted =
            (VALUES_PER_BLOCK / cells).max(LEAST_FRAMES.min(MOST_VALUES_PER_BLOCK / cells)).max(1);
        let length = |piece: &Piece| {
            if let Piece::Frames { frames, .. } = piece { frames.len() } else { history }
        };
        let (mut values, mut pieces) = (vec![f32::NAN; history * cells], self.pieces().peekable());
        let (mut strips, mut probes) = (Vec::new(), vec![Probe::default(); self.probed.len()]);
        let mut gaps = Vec::from_iter(self.clips.iter().map(|_| Gaps::default()));
        while pieces.peek().is_some() {
            let (mut batch, mut rows) = (Vec::new(), 0);
            while let Some(piece) = pieces.next_if(|_| rows < wanted) {
                rows += length(&piece);
                batch.push(piece);
            }
            values.resize((history + rows) * cells, 0.0);
            let mut rest = &mut values[history * cells..];
            let places: Vec<_> = batch
                .iter()
                .filter_map(|piece| rest.split_off_mut(..length(piece) * cells))
                .collect();
            let read = |(piece, place): (&Piece, &mut [f32])| -> Result<Option<(usize, Gaps)>> {
                let Piece::Frames { clip: index, source, frames } = piece else {
                    place.fill(f32::NAN);
                    return Ok(None);
                };
                let (clip, mut gaps) = (self.clips[*index], Gaps::default());
                clip.visit(*source, frames.clone(), &progress, |frame, own| {
                    gaps.find(clip.stored(frame), own);
                    place[(frame - frames.start) * cells..][..cells].copy_from_slice(own);
                })?;
                Ok(Some((*index, gaps)))
            };
            let found = batch.par_iter().zip(places).map(read).collect::<Result<Vec<_>>>()?;
            found.into_iter().flatten().for_each(|(clip, found)| gaps[clip].absorb(found));
            self.add(&values, &mut strips, &mut probes);
            values.copy_within(rows * cells.., 0);
        }
        for (gaps, clip) in gaps.into_iter().zip(self.clips) {
            gaps.warn(clip.movie, "add no sample, and end a whiff or a blank", monitor);
        }
        Ok((strips, probes))
    }

    fn add(&self, values: &[f32], strips: &mut Vec<Strip>, probes: &mut [Probe]) {
        let Self { threshold, lags, two_point_lags, probed, .. } = *self;
        let cells = self.clips[0].movie.shape().size();
        let block = Block { values, cells, threshold, lags, two_point_lags, probes: &[] };
        if strips.is_empty() {
            let firsts = (0..cells).into_par_iter().step_by(LANES);
            *strips = firsts.map(|first| Strip::new(block, first, probed.len())).collect();
        }
        for (probe, &cell) in probes.iter_mut().zip(probed) {
            let new = values[(lags.len() - 1) * cells..].chunks_exact(cells);
            new.for_each(|frame| probe.add(frame[cell], threshold));
        }
        let of_probe = |part: Range<usize>, cell: usize| {
            let (mut series, shift) = (Series::default(), strips[cell / LANES].shift[cell % LANES]);
            let rows = Vec::from_iter(part.map(|frame| Row([values[frame * cells + cell]; LANES])));
            series.fill(&rows, |value, _| value - shift);
            series
        };
        let of_part =
            |part: Range<usize>| probed.iter().map(|&cell| of_probe(part.clone(), cell)).collect();
        let block = Block { probes: &Vec::from_iter(block.parts().map(of_part)), ..block };
        strips.par_iter_mut().enumerate().for_each_init(Work::default, |work, (index, strip)| {
            strip.add(block, index * LANES, work);
        });
    }
}
