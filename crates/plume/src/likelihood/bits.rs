//! Thresholded frames, packed along time: one word holds 32 frames of a cell.

use std::collections::VecDeque;

use plumetrace_base::simd::vectorized;

use crate::movie::is_hit;

pub(super) const WORD: usize = u32::BITS as usize;

/// Consecutive words of one source. Plane 0 says where there is a value, and each later one where it
/// reaches a threshold.
pub(super) struct Bits<'a> {
    thresholds: &'a [f64],
    cells: usize,
    /// Room before the first plane and after the last, so that a row may begin outside its plane.
    margin: usize,
    first: usize,
    words: VecDeque<Word>,
}

struct Word {
    planes: Vec<u32>,
    /// The frames that have every value. They are not in plane 0 until it is sealed.
    whole_frames: u32,
}

impl<'a> Bits<'a> {
    pub fn new(thresholds: &'a [f64], cells: usize, margin: usize, first_frame: usize) -> Self {
        Self { thresholds, cells, margin, first: first_frame / WORD, words: VecDeque::new() }
    }

    /// Takes frames in rising order.
    pub fn push(&mut self, frame: usize, values: &[f32], has_gaps: bool) {
        if frame / WORD == self.first + self.words.len() {
            let planes = vec![0; (1 + self.thresholds.len()) * self.cells + 2 * self.margin];
            self.words.push_back(Word { planes, whole_frames: 0 });
        }
        let (word, bit) = (self.words.back_mut().expect("a word is begun"), 1 << (frame % WORD));
        let (present, planes) = word.planes[self.margin..].split_at_mut(self.cells);
        if has_gaps {
            mark(present, values, bit, |value| !value.is_nan());
        } else {
            word.whole_frames |= bit;
        }
        for (plane, &threshold) in planes.chunks_mut(self.cells).zip(self.thresholds) {
            mark(plane, values, bit, move |value| is_hit(value, threshold));
        }
    }

    /// Makes plane 0 complete, after the last push.
    pub fn seal(&mut self) {
        for Word { planes, whole_frames } in &mut self.words {
            planes[self.margin..][..self.cells].iter_mut().for_each(|bits| *bits |= *whole_frames);
        }
    }

    /// Appends the frames that follow these.
    pub fn absorb(&mut self, mut later: Self) {
        if self.words.is_empty() {
            self.first = later.first;
        } else if later.first < self.first + self.words.len()
            && let (Some(shared), Some(rest)) = (self.words.back_mut(), later.words.pop_front())
        {
            shared.planes.iter_mut().zip(rest.planes).for_each(|(bits, more)| *bits |= more);
        }
        self.words.append(&mut later.words);
    }

    pub fn forget_before(&mut self, frame: usize) {
        while self.first < frame / WORD && self.words.pop_front().is_some() {
            self.first += 1;
        }
    }

    /// A plane from the place `start` on. `None` is all zeros: before the movie, or above all levels.
    pub fn row(&self, word: Option<usize>, plane: Option<usize>, start: isize) -> Option<&[u32]> {
        let start = (self.margin + plane? * self.cells).strict_add_signed(start);
        Some(&self.words[word? - self.first].planes[start..])
    }
}

fn mark(plane: &mut [u32], values: &[f32], bit: u32, holds: impl Fn(f32) -> bool + Copy) {
    vectorized(
        #[inline(always)]
        || {
            // Read through the closure, these might overlap the plane, and the loop would stay scalar.
            let (bit, holds) = (bit, holds);
            for (bits, &value) in plane.iter_mut().zip(values) {
                *bits |= bit * u32::from(holds(value));
            }
        },
    );
}
