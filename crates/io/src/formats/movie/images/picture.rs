//! One decoded image, and the channel of it that shows the plume.

use std::ops::Range;

use anyhow::{Result, ensure};
use plumetrace_base::simd::vectorized;
use plumetrace_plume::movie::{WhichChannel, choose_channel};
use tiff::decoder::DecodingResult;

pub(super) struct Picture {
    /// Rows, then columns.
    pub sides: [usize; 2],
    /// The numbers of each pixel, of which those after the `colours` are alpha.
    pub width: usize,
    pub colours: usize,
    /// Whether each colour has a plane of its own, and does not alternate with the others.
    pub is_planar: bool,
    pub samples: DecodingResult,
    /// The largest value that its integers can have, or 1 for floats.
    pub white: f64,
    pub missing: Option<f64>,
}

impl Picture {
    /// With no `channel`, the colours must be equal.
    pub fn copy(
        &self,
        channel: Option<usize>,
        region: &[Range<usize>],
        out: &mut [f32],
    ) -> Result<()> {
        if channel.is_some() {
            choose_channel(&Vec::from_iter(0..self.colours), channel)?;
        }
        macro_rules! copy {
            ($($kind:ident),+) => {
                match &self.samples {
                    DecodingResult::F16(all) => self.copy_as(all, channel, region, out, |c| c.to_f32()),
                    DecodingResult::F32(all) => self.copy_as(all, channel, region, out, |c| c),
                    $(DecodingResult::$kind(all) => self.copy_as(all, channel, region, out, |c| c as f32),)+
                }
            };
        }
        copy!(U8, U16, U32, U64, I8, I16, I32, I64, F64)?;
        if let Some(missing) = self.missing {
            out.iter_mut()
                .filter(|value| **value == missing as f32)
                .for_each(|value| *value = f32::NAN);
        }
        Ok(())
    }

    fn copy_as<T: Copy>(
        &self,
        samples: &[T],
        channel: Option<usize>,
        region: &[Range<usize>],
        out: &mut [f32],
        convert: impl Fn(T) -> f32,
    ) -> Result<()> {
        let ([rows, columns], kept) = (self.sides, &region[1]);
        ensure!(samples.len() == rows * columns * self.width, "it is too large to decode");
        let (pixel, colour) = if self.is_planar { (1, rows * columns) } else { (self.width, 1) };
        for (row, out) in region[0].clone().zip(out.chunks_exact_mut(kept.len())) {
            let line = |channel: usize| {
                &samples[(row * columns + kept.start) * pixel + channel * colour..]
            };
            let own = line(channel.unwrap_or(0));
            if pixel == 1 {
                vectorized(
                    #[inline(always)]
                    || out.iter_mut().zip(own).for_each(|(out, &value)| *out = convert(value)),
                );
            } else {
                out.iter_mut()
                    .zip(own.iter().step_by(pixel))
                    .for_each(|(out, &c)| *out = convert(c));
            }
            let is_same = |other: usize| {
                let mut pairs = out.iter().zip(line(other).iter().step_by(pixel));
                pairs.all(|(first, &other)| first.to_bits() == convert(other).to_bits())
            };
            ensure!(
                channel.is_some() || (1..self.colours).all(is_same),
                WhichChannel {
                    sign: "it is in colour".into(),
                    channels: (0..self.colours).collect()
                }
            );
        }
        Ok(())
    }
}
