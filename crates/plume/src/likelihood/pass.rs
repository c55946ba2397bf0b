//! One pass over the movies, which counts every sensor and whole lag a block of frames at a time.

use std::{collections::VecDeque, ops::Range};

use anyhow::Result;
use plumetrace_base::{
    monitor::{Monitor, Progress},
    shard::Shard,
};
use rayon::prelude::*;

use super::{
    bits::{Bits, WORD},
    histogram::Sample,
    tally::{Arrivals, Counter, Tally},
};
use crate::movie::{Clip, Gaps};

/// What one thread reads at a time, over all sources. Each source holds its share until it is due.
const CELLS_PER_PIECE: usize = 1 << 23;

/// What one tally counts.
#[derive(Clone, PartialEq)]
pub(super) struct TallySpec {
    /// The least concentration of each level from 1.
    pub thresholds: Vec<f64>,
    pub lag: usize,
}

/// What a pass sees besides the counts.
pub(super) struct PassSummary {
    /// For each clip.
    pub gaps: Vec<Gaps>,
    pub sample: Sample,
}

/// One source of one clip. No history spans two.
struct Track<'a> {
    clip: usize,
    source: usize,
    /// The number of frames in the tracks before it.
    earlier_frames: usize,
    unread: VecDeque<Range<usize>>,
    bits: Bits<'a>,
    breaks: Vec<usize>,
}

struct Reader<'a> {
    clips: &'a [Clip<'a>],
    thresholds: &'a [f64],
    margin: usize,
    progress: Progress,
    seen: PassSummary,
}

/// The number of (source, frame) pairs.
pub(super) fn samples(clips: &[Clip]) -> usize {
    clips.iter().map(|clip| clip.frames * clip.movie.sources()).sum()
}

/// Shows the tallies, one for each of the `specs`, to `take` after each of that many equal stretches
/// of the frames. They start again from zero when it returns true.
pub(super) fn count(
    clips: &[Clip],
    specs: &[TallySpec],
    depth: usize,
    stretches: usize,
    monitor: &Monitor,
    mut take: impl FnMut(usize, &[Tally]) -> bool,
) -> Result<PassSummary> {
    let shape = clips[0].movie.shape();
    let mut thresholds: Vec<f64> = specs.iter().flat_map(|own| own.thresholds.clone()).collect();
    thresholds.sort_by(f64::total_cmp);
    thresholds.dedup();
    let planes_of = |spec: &TallySpec| -> Vec<usize> {
        let plane = |own: &f64| 1 + thresholds.partition_point(|other| other < own);
        [0].into_iter().chain(spec.thresholds.iter().map(plane)).collect()
    };
    let planes: Vec<_> = specs.iter().map(planes_of).collect();
    let mut tallies: Vec<_> =
        planes.iter().map(|own| Tally::new(shape, own.len(), depth)).collect();
    let arrivals = Arrivals::new(shape, depth);
    let reach = depth * specs.iter().map(|spec| spec.lag).max().unwrap_or(0);
    let seen = PassSummary {
        gaps: clips.iter().map(|_| Gaps::default()).collect(),
        sample: Sample::new(samples(clips), shape.size()),
    };
    let progress = monitor.task("Counting", samples(clips) as u64);
    let mut reader =
        Reader { clips, thresholds: &thresholds, margin: arrivals.margin, progress, seen };
    let mut tracks = reader.tracks();
    for stretch in 0..stretches {
        for track in &mut tracks {
            let mut due =
                Shard { index: stretch + 1, count: stretches }.range(clips[track.clip].frames);
            while !due.is_empty() {
                if track.unread.front().is_some_and(|next| next.start == due.start) {
                    reader.read_ahead(track)?;
                }
                let end = track.unread.front().map_or(due.end, |next| next.start.min(due.end));
                for ((spec, planes), tally) in specs.iter().zip(&planes).zip(&mut tallies) {
                    let (arrivals, bits, lag) = (&arrivals, &track.bits, spec.lag);
                    Counter { arrivals, bits, planes, lag, breaks: &track.breaks }
                        .count(due.start..end, tally);
                    monitor.check()?;
                }
                // The word before a history's first is read too.
                track.bits.forget_before(end.saturating_sub(reach + WORD));
                due.start = end;
            }
        }
        if take(stretch, &tallies) {
            tallies.iter_mut().for_each(Tally::clear);
        }
    }
    Ok(reader.seen)
}

impl<'a> Reader<'a> {
    fn bits(&self, first_frame: usize) -> Bits<'a> {
        Bits::new(self.thresholds, self.clips[0].movie.shape().size(), self.margin, first_frame)
    }

    fn tracks(&self) -> Vec<Track<'a>> {
        let count: usize = self.clips.iter().map(|clip| clip.movie.sources()).sum();
        let (mut tracks, mut earlier_frames) = (Vec::new(), 0);
        for (index, clip) in self.clips.iter().enumerate() {
            for source in 0..clip.movie.sources() {
                let unread = clip.pieces(CELLS_PER_PIECE / count).collect();
                tracks.push(Track {
                    clip: index,
                    source,
                    earlier_frames,
                    unread,
                    bits: self.bits(0),
                    breaks: clip.breaks(),
                });
                earlier_frames += clip.frames;
            }
        }
        tracks
    }

    /// Reads a few pieces for each thread.
    fn read_ahead(&mut self, track: &mut Track<'a>) -> Result<()> {
        let (clip, count) = (self.clips[track.clip], 2 * rayon::current_num_threads());
        let pieces: Vec<_> = track.unread.drain(..count.min(track.unread.len())).collect();
        let read = |piece: Range<usize>| -> Result<_> {
            let (mut bits, mut gaps) = (self.bits(piece.start), Gaps::default());
            let mut sample = self.seen.sample.fresh();
            clip.visit(track.source, piece, &self.progress, |frame, values| {
                bits.push(frame, values, gaps.find(clip.stored(frame), values));
                sample.take(track.earlier_frames + frame, values);
            })?;
            bits.seal();
            Ok((bits, gaps, sample))
        };
        let pieces = pieces.into_par_iter().with_max_len(1).map(read);
        for (bits, gaps, sample) in pieces.collect::<Result<Vec<_>>>()? {
            track.bits.absorb(bits);
            self.seen.gaps[track.clip].absorb(gaps);
            self.seen.sample.absorb(sample);
        }
        Ok(())
    }
}

/// The sum and number of the finite concentrations above zero, and the highest of all.
pub(super) fn survey(clips: &[Clip], monitor: &Monitor) -> Result<(f64, u64, f32)> {
    const LANES: usize = 16;
    let progress = monitor.task("Averaging", samples(clips) as u64);
    let mut pieces = Vec::new();
    for clip in clips {
        for source in 0..clip.movie.sources() {
            pieces.extend(clip.pieces(CELLS_PER_PIECE).map(|piece| (clip, source, piece)));
        }
    }
    let read = |(clip, source, piece): (&Clip, usize, Range<usize>)| -> Result<_> {
        let (mut sums, mut counts, mut peaks) = ([0.0; LANES], [0u64; LANES], [f32::MIN; LANES]);
        clip.visit(source, piece, &progress, |_, values| {
            let mut add = |values: &[f32]| {
                for (lane, &value) in values.iter().enumerate().take(LANES) {
                    let positive = (value > 0.0) & (value < f32::INFINITY);
                    sums[lane] += f64::from(if positive { value } else { 0.0 });
                    counts[lane] += u64::from(positive);
                    peaks[lane] = if value > peaks[lane] { value } else { peaks[lane] };
                }
            };
            let (whole, rest) = values.as_chunks::<LANES>();
            whole.iter().for_each(|values| add(values));
            add(rest);
        })?;
        Ok((sums.iter().sum(), counts.iter().sum(), peaks.into_iter().fold(f32::MIN, f32::max)))
    };
    let parts: Vec<(f64, u64, f32)> = pieces.into_par_iter().map(read).collect::<Result<_>>()?;
    Ok(parts.into_iter().fold((0.0, 0, f32::MIN), |a, b| (a.0 + b.0, a.1 + b.1, a.2.max(b.2))))
}
