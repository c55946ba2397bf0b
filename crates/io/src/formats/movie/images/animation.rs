//! GIF and animated PNG. Each frame is drawn over the last, so all are decoded at once.

use std::{fs::File, io::BufReader, path::Path};

use anyhow::{Context, Result, ensure};
use image::{
    AnimationDecoder, ImageDecoder, Limits,
    codecs::{gif::GifDecoder, png::PngDecoder},
};
use plumetrace_base::monitor::Monitor;
use plumetrace_plume::scratch::Scratch;
use tiff::decoder::DecodingResult;

use super::picture::Picture;
use crate::FileType;

/// More than this goes to a temporary file.
const MOST_BYTES_IN_MEMORY: usize = 64 << 20;
const MOST_FRAMES: usize = 1 << 22;

pub(super) struct Animation {
    sides: [usize; 2],
    bytes: Scratch,
    /// Where each frame begins, and its number of colours.
    frames: Vec<(usize, usize)>,
}

impl Animation {
    pub fn decode(path: &Path, monitor: &Monitor) -> Result<Self> {
        let file = BufReader::new(File::open(path)?);
        let drawn = if FileType::of(path)? == FileType::Gif {
            let mut decoder = GifDecoder::new(file)?;
            decoder.set_limits(Limits::default())?;
            decoder.into_frames()
        } else {
            PngDecoder::with_limits(file, Limits::default())?.apng()?.into_frames()
        };
        let (mut bytes, mut end) = (Scratch::Memory(Vec::new()), 0);
        let (mut sides, mut stored) = ([0; 2], Vec::new());
        for frame in drawn {
            monitor.check()?;
            let frame = frame.with_context(|| format!("frame {}", stored.len()))?;
            let (image, (time, unit)) = (frame.buffer(), frame.delay().numer_denom_ms());
            let pixels = image.as_raw().as_chunks::<4>().0;
            let colours = if pixels.iter().all(|[r, g, b, _]| r == g && g == b) { 1 } else { 3 };
            bytes
                .append(&Vec::from_iter(pixels.iter().flat_map(|own| &own[..colours]).copied()))?;
            bytes.spill_above(MOST_BYTES_IN_MEMORY)?;
            stored.push(((end, colours), f64::from(time) / f64::from(unit)));
            end += pixels.len() * colours;
            sides = [image.height() as usize, image.width() as usize];
        }
        // Writers store a run of equal frames as one that is shown for longer.
        let shortest =
            stored.iter().map(|own| own.1).filter(|&time| time > 0.0).fold(f64::MAX, f64::min);
        let repeats = |time: f64| ((time / shortest + 0.25) as usize).max(1);
        let count: usize = stored.iter().map(|own| repeats(own.1).min(MOST_FRAMES + 1)).sum();
        ensure!((1..=MOST_FRAMES).contains(&count), "it must last 1 to {MOST_FRAMES} frames");
        let frames =
            stored.into_iter().flat_map(|(own, time)| std::iter::repeat_n(own, repeats(time)));
        Ok(Self { sides, bytes, frames: frames.collect() })
    }

    pub fn frames(&self) -> usize {
        self.frames.len()
    }

    /// A grey frame is stored with one colour, and has three only if one `wants_colour`.
    pub fn picture(&self, frame: usize, wants_colour: bool) -> Picture {
        let (start, stored) = self.frames[frame];
        let bytes = self.bytes.bytes(start, self.sides[0] * self.sides[1] * stored);
        let (bytes, colours, is_planar) = match stored {
            1 if wants_colour => (bytes.repeat(3), 3, true),
            _ => (bytes.into_owned(), stored, false),
        };
        let (sides, samples, white) = (self.sides, DecodingResult::U8(bytes), u8::MAX.into());
        Picture { sides, width: colours, colours, is_planar, samples, white, missing: None }
    }
}
