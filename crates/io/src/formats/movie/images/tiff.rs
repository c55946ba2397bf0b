//! The pages of a TIFF file.
//!
//! The decoder refuses palettes and 12 bits, and inverts WhiteIsZero. So it is shown each page as
//! the first of its file, and as plain grey bytes where need be.

use std::{
    fs::File,
    io::{self, BufReader, Read, Seek, SeekFrom},
    os::unix::fs::FileExt,
    path::Path,
};

use anyhow::{Context, Result, anyhow, ensure};
use rustc_hash::FxHashSet;
use tiff::{
    TiffError,
    decoder::{Decoder, DecodingResult, Limits},
    tags::{IfdPointer, Tag},
};

use super::picture::Picture;
use crate::foreign::{OTHER_TIFF, Wanted};

const WHITE_IS_ZERO: u64 = 0;
const BLACK_IS_ZERO: u64 = 1;
const PALETTE: u64 = 3;
/// An OME description has some lines for each page.
const MOST_TAG_BYTES: usize = 1 << 30;

pub(super) struct Tiff {
    /// Where the directory of each page is, thumbnails and masks left out.
    directories: Vec<u64>,
    pub description: String,
    /// The numbers in one page.
    pub page_size: usize,
    missing: Option<f64>,
    is_from_image_j: bool,
    /// The pages that follow the only directory's own, and the bytes of each.
    unlisted: (usize, u64),
}

/// A file with some bytes replaced. It has a position of its own, which no fork shares.
struct View {
    file: File,
    position: u64,
    /// Is added to every position.
    shift: u64,
    patches: Vec<(u64, Vec<u8>)>,
}

impl Read for View {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let start = self.position.saturating_add(self.shift);
        let count = self.file.read_at(out, start)?;
        for (at, bytes) in &self.patches {
            let shared = start.max(*at)..(start + count as u64).min(at + bytes.len() as u64);
            shared.for_each(|byte| out[(byte - start) as usize] = bytes[(byte - at) as usize]);
        }
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for View {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = match to {
            SeekFrom::Start(position) => position,
            SeekFrom::Current(step) => self.position.saturating_add_signed(step),
            SeekFrom::End(step) => self.file.metadata()?.len().saturating_add_signed(step),
        };
        Ok(self.position)
    }
}

type PageDecoder = Decoder<BufReader<View>>;

fn decoder(view: View) -> Result<PageDecoder> {
    let mut limits = Limits::default();
    limits.ifd_value_size = MOST_TAG_BYTES;
    Ok(Decoder::new(BufReader::with_capacity(2048, view))?.with_limits(limits))
}

/// A decoder of the page with that directory, in which each of the `tags` has another value.
fn page_decoder(path: &Path, directory: u64, tags: &[(Tag, u64)]) -> Result<PageDecoder> {
    let (file, mut header) = (File::open(path)?, [0; 4]);
    file.read_exact_at(&mut header, 0)?;
    let encoded = |value: u64, size: usize| match header[0] {
        b'I' => value.to_le_bytes()[..size].to_vec(),
        _ => value.to_be_bytes()[8 - size..].to_vec(),
    };
    // The sizes of an offset and of a directory's count, which BigTIFF widens.
    let (word, count) = if header.contains(&43) { (8, 8) } else { (4, 2) };
    let mut patches = vec![(word as u64, encoded(directory, word))];
    for &(tag, value) in tags {
        const LONG: u64 = 4;
        let (wanted, mut found) = (encoded(tag.to_u16().into(), 2), [0; 2]);
        let entries = (directory + count..).step_by(4 + 2 * word).take(u16::MAX.into());
        for entry in entries {
            file.read_exact_at(&mut found, entry)?;
            if found == *wanted {
                patches.push((
                    entry + 2,
                    [encoded(LONG, 2), encoded(1, word), encoded(value, 4)].concat(),
                ));
                break;
            }
        }
    }
    decoder(View { file, position: 0, shift: 0, patches })
}

fn number(page: &mut PageDecoder, tag: Tag) -> Option<u64> {
    page.find_tag_unsigned_vec(tag).ok()??.first().copied()
}

impl Tiff {
    pub fn open(path: &Path) -> Result<Self> {
        let mut tiff =
            decoder(View { file: File::open(path)?, position: 0, shift: 0, patches: Vec::new() })?;
        let (mut directories, mut seen, mut next) =
            (Vec::new(), FxHashSet::default(), tiff.ifd_pointer());
        while let Some(pointer @ IfdPointer(at)) = next {
            let damaged = || format!("page {} is damaged", directories.len());
            ensure!(seen.insert(at), "{}", damaged());
            let directory = tiff.read_directory(pointer).with_context(damaged)?;
            let mut tags = tiff.read_directory_tags(&directory);
            let [new, old] = [Tag::NewSubfileType, Tag::SubfileType]
                .map(|tag| tags.find_tag_unsigned::<u32>(tag).ok().flatten().unwrap_or(0));
            // The bits of a reduced image and of a mask.
            directories.extend((new & 0b101 == 0 && old != 2).then_some(at));
            next = directory.next();
        }
        let mut first =
            page_decoder(path, *directories.first().context("it has only thumbnails")?, &[])?;
        let mut text = |tag| first.get_tag_ascii_string(tag).ok();
        let (description, missing) = (text(Tag::ImageDescription), text(Tag::GdalNodata));
        let (columns, rows) = first.dimensions()?;
        let samples = number(&mut first, Tag::SamplesPerPixel).unwrap_or(1);
        Ok(Self {
            directories,
            is_from_image_j: description.as_ref().is_some_and(|text| text.starts_with("ImageJ")),
            description: description.unwrap_or_default(),
            page_size: (u64::from(columns) * u64::from(rows)).saturating_mul(samples) as usize,
            missing: missing.and_then(|text| text.trim().parse().ok()),
            unlisted: (0, 0),
        })
    }

    pub fn pages(&self) -> usize {
        self.directories.len() + self.unlisted.0
    }

    /// A large stack lists only its first page. The others follow it, uncompressed.
    pub fn extend_to(&mut self, path: &Path, pages: usize) -> Result<()> {
        let mut first = page_decoder(path, self.directories[0], &[])?;
        let start = number(&mut first, Tag::StripOffsets).unwrap_or(u64::MAX);
        let bytes: u64 =
            first.find_tag_unsigned_vec::<u64>(Tag::StripByteCounts)?.into_iter().flatten().sum();
        let is_plain = number(&mut first, Tag::Compression).unwrap_or(1) == 1 && bytes > 0;
        let room = path.metadata()?.len().saturating_sub(start) / bytes.max(1);
        let found = if self.pages() == 1 && is_plain { room as usize } else { self.pages() };
        ensure!(
            found >= pages,
            "it should have {pages} pages, but ends after {found}: is it truncated?"
        );
        self.unlisted = (pages - 1, bytes);
        Ok(())
    }

    pub fn picture(&self, path: &Path, page: usize) -> Result<Picture> {
        self.decode(path, page).map_err(|error| match error.downcast_ref() {
            Some(TiffError::UnsupportedError(cause)) => {
                anyhow!("{cause}{}", OTHER_TIFF.advice(path, Wanted::Movie))
            }
            _ => error,
        })
    }

    fn decode(&self, path: &Path, page: usize) -> Result<Picture> {
        let directory = self.directories[page.min(self.directories.len() - 1)];
        let mut tiff = page_decoder(path, directory, &[])?;
        let ((columns, rows), mut tags) = (tiff.dimensions()?, Vec::new());
        let bits = number(&mut tiff, Tag::BitsPerSample).unwrap_or(1);
        let photometric = number(&mut tiff, Tag::PhotometricInterpretation);
        let is_signed = number(&mut tiff, Tag::SampleFormat) == Some(2);
        let is_packed = bits < 16 && bits != 8;
        if matches!(photometric, Some(WHITE_IS_ZERO | PALETTE)) {
            tags.push((Tag::PhotometricInterpretation, BLACK_IS_ZERO));
        }
        if is_packed {
            let is_one = |tag| number(&mut tiff, tag).unwrap_or(1) == 1;
            ensure!(
                [Tag::SamplesPerPixel, Tag::Predictor, Tag::FillOrder, Tag::SampleFormat]
                    .into_iter()
                    .all(is_one),
                "its pixels of {bits} bits are packed in a way that is not read{}",
                OTHER_TIFF.advice(path, Wanted::Movie)
            );
        }
        if is_packed && bits > 8 {
            tags.push((Tag::BitsPerSample, 8));
            for tag in [Tag::ImageWidth, Tag::TileWidth] {
                tags.extend(
                    number(&mut tiff, tag).map(|pixels| (tag, (pixels * bits).div_ceil(8))),
                );
            }
        }
        if !tags.is_empty() {
            tiff = page_decoder(path, directory, &tags)?;
        }
        // ImageJ's palette only colours the display.
        let is_mapped = photometric == Some(PALETTE) && !self.is_from_image_j;
        let palette = is_mapped.then(|| tiff.get_tag_u16_vec(Tag::ColorMap)).transpose()?;
        let extra = tiff.find_tag_unsigned_vec::<u16>(Tag::ExtraSamples)?.unwrap_or_default();
        let stored = number(&mut tiff, Tag::SamplesPerPixel).unwrap_or(1) as usize;
        let is_planar = number(&mut tiff, Tag::PlanarConfiguration) == Some(2);
        let shown = usize::from(tiff.colortype()?.num_samples());
        let colours =
            shown.min(stored - extra.iter().filter(|&&kind| kind != 0).count().min(stored - 1));
        tiff.inner().get_mut().shift = page as u64 * self.unlisted.1;
        let mut samples = DecodingResult::U8(Vec::new());
        let planes = tiff.read_image_to_buffer(&mut samples)?.planes;
        let sides = [rows as usize, columns as usize];
        if let (true, DecodingResult::U8(bytes)) = (is_packed, &samples) {
            samples = DecodingResult::U16(unpacked(bytes, sides, bits as usize));
        }
        let white = match samples {
            DecodingResult::F16(_) | DecodingResult::F32(_) | DecodingResult::F64(_) => 1.0,
            _ => 2_f64.powi(bits as i32 - i32::from(is_signed)) - 1.0,
        };
        let width = if is_planar { planes } else { shown };
        let picture =
            Picture { sides, width, colours, is_planar, samples, white, missing: self.missing };
        match palette {
            Some(palette) => coloured(picture, &palette),
            None => Ok(picture),
        }
    }
}

/// Each row begins on a byte, and each number has its highest bit first.
fn unpacked(bytes: &[u8], [rows, columns]: [usize; 2], bits: usize) -> Vec<u16> {
    let pixel = |row: &[u8], column: usize| {
        let byte = |later: usize| row.get(column * bits / 8 + later).copied().unwrap_or(0);
        (u32::from_be_bytes([byte(0), byte(1), byte(2), 0]) << (column * bits % 8) >> (32 - bits))
            as u16
    };
    let rows = bytes.chunks((columns * bits).div_ceil(8)).take(rows);
    rows.flat_map(|row| (0..columns).map(move |column| pixel(row, column))).collect()
}

/// The colours that a picture's indices stand for. A palette has all reds, then greens, then blues.
fn coloured(picture: Picture, palette: &[u16]) -> Result<Picture> {
    let indices: Vec<usize> = match &picture.samples {
        DecodingResult::U8(indices) => indices.iter().map(|&index| index.into()).collect(),
        DecodingResult::U16(indices) => indices.iter().map(|&index| index.into()).collect(),
        _ => Vec::new(),
    };
    let entries = palette.len() / 3;
    ensure!(
        picture.width == 1 && indices.iter().all(|&index| index < entries),
        "its palette is damaged"
    );
    // Its entries have 16 bits, though some writers fill only the low 8.
    let shift = if entries <= 256 && palette.iter().any(|&entry| entry > 255) { 8 } else { 0 };
    let planes = (0..3).flat_map(|colour| {
        indices.iter().map(move |index| palette[colour * entries + index] >> shift)
    });
    let white = if entries <= 256 { u8::MAX.into() } else { u16::MAX.into() };
    Ok(Picture {
        width: 3,
        colours: 3,
        is_planar: true,
        samples: DecodingResult::U16(planes.collect()),
        white,
        ..picture
    })
}
