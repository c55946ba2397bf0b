//! Still PNG images.

use std::{fs::File, io::BufReader, path::Path};

use anyhow::{Result, ensure};
use tiff::decoder::DecodingResult;

use super::picture::Picture;

const MOST_BYTES: usize = 1 << 28;

fn open(path: &Path) -> Result<png::Reader<BufReader<File>>> {
    let limits = png::Limits { bytes: MOST_BYTES };
    let mut decoder = png::Decoder::new_with_limits(BufReader::new(File::open(path)?), limits);
    decoder.set_transformations(png::Transformations::EXPAND);
    Ok(decoder.read_info()?)
}

pub(super) fn is_animated(path: &Path) -> Result<bool> {
    Ok(open(path)?.info().is_animated())
}

pub(super) fn read(path: &Path) -> Result<Picture> {
    let mut reader = open(path)?;
    ensure!(reader.output_buffer_size() <= MOST_BYTES, "it unpacks to over {MOST_BYTES} bytes");
    let mut bytes = vec![0; reader.output_buffer_size()];
    let frame = reader.next_frame(&mut bytes)?;
    let (samples, white) = match frame.bit_depth {
        png::BitDepth::Sixteen => {
            let words = bytes.as_chunks().0.iter().copied().map(u16::from_be_bytes);
            (DecodingResult::U16(words.collect()), u16::MAX.into())
        }
        _ => (DecodingResult::U8(bytes), u8::MAX.into()),
    };
    let (sides, width) =
        ([frame.height as usize, frame.width as usize], frame.color_type.samples());
    let colours = if width < 3 { 1 } else { 3 };
    Ok(Picture { sides, width, colours, is_planar: false, samples, white, missing: None })
}
