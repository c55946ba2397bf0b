//! TIFF stacks, and series of TIFF or PNG files, as an array `[frame, row, column]`.

use std::{
    fs::File,
    io::BufReader,
    ops::Range,
    path::{Path, PathBuf},
    sync::Mutex,
};

use anyhow::{Context, Result, bail, ensure};
use plumetrace_base::simd::vectorized;
use plumetrace_plume::movie::RawArray;
use rayon::prelude::*;
use tiff::{
    decoder::{Decoder, DecodingResult},
    tags::Tag,
};

use crate::FileType;

const MOST_PNG_BYTES: usize = 1 << 28;

type Tiff = Decoder<BufReader<File>>;

pub(super) struct Images {
    paths: Vec<PathBuf>,
    /// The file and the page of each frame.
    pages: Vec<(usize, usize)>,
    shape: [usize; 3],
    /// Open stacks with their files, which remember where their pages are.
    idle: Mutex<Vec<(usize, Tiff)>>,
}

struct Picture {
    /// Rows, then columns.
    sides: [usize; 2],
    channels: usize,
    samples: DecodingResult,
}

impl Images {
    pub fn open(paths: Vec<PathBuf>) -> Result<Self> {
        let count = |path: &PathBuf| page_count(path).with_context(|| path.display().to_string());
        let counts = paths.par_iter().map(count).collect::<Result<Vec<_>>>()?;
        let pages_of = |(file, count)| (0..count).map(move |page| (file, page));
        let pages: Vec<_> = counts.into_iter().enumerate().flat_map(pages_of).collect();
        let mut images = Self { shape: [pages.len(), 0, 0], paths, pages, idle: Mutex::default() };
        let first = images.picture(0).with_context(|| images.place(0))?;
        images.shape[1..].copy_from_slice(&first.sides);
        Ok(images)
    }

    fn place(&self, frame: usize) -> String {
        let (file, page) = self.pages[frame];
        let page = if self.pages.len() > self.paths.len() {
            format!(", page {page}")
        } else {
            String::new()
        };
        format!("{}{page}", self.paths[file].display())
    }

    fn picture(&self, frame: usize) -> Result<Picture> {
        let (file, page) = self.pages[frame];
        let idle = self.idle.lock().expect("no holder panics").pop();
        let mut tiff = match idle {
            Some((open, tiff)) if open == file => tiff,
            _ if FileType::of(&self.paths[file])? == FileType::Png => {
                return read_png(&self.paths[file]);
            }
            _ => open_tiff(&self.paths[file])?,
        };
        tiff.seek_to_image(page)?;
        let (columns, rows) = tiff.dimensions()?;
        let channels = usize::from(tiff.colortype()?.num_samples());
        let picture = Picture {
            sides: [rows as usize, columns as usize],
            channels,
            samples: tiff.read_image()?,
        };
        self.idle.lock().expect("no holder panics").push((file, tiff));
        Ok(picture)
    }
}

impl RawArray for Images {
    fn shape(&self) -> &[usize] {
        &self.shape
    }

    fn read(&self, region: &[Range<usize>], out: &mut [f32]) -> Result<()> {
        let places = out.chunks_exact_mut(out.len() / region[0].len());
        region[0].clone().zip(places).try_for_each(|(frame, place)| {
            let mut read = || {
                let (picture, first) = (self.picture(frame)?, &self.shape[1..]);
                let sides = picture.sides;
                ensure!(
                    sides == first,
                    "it has {sides:?} pixels, but the first frame has {first:?}"
                );
                picture.copy(&region[1..], place)
            };
            read().with_context(|| self.place(frame))
        })
    }

    fn granularity(&self, axis: usize) -> usize {
        if axis == 0 { 1 } else { self.shape[axis] }
    }
}

impl Picture {
    fn copy(&self, region: &[Range<usize>], out: &mut [f32]) -> Result<()> {
        macro_rules! copy {
            ($($kind:ident),+) => {
                match &self.samples {
                    DecodingResult::F16(samples) => self.copy_as(samples, region, out, |c| c.to_f32()),
                    DecodingResult::F32(samples) => self.copy_as(samples, region, out, |c| c),
                    $(DecodingResult::$kind(samples) => self.copy_as(samples, region, out, |c| c as f32),)+
                }
            };
        }
        copy!(U8, U16, U32, U64, I8, I16, I32, I64, F64)
    }

    /// Any second or fourth channel is alpha.
    fn copy_as<T: Copy + PartialEq>(
        &self,
        samples: &[T],
        region: &[Range<usize>],
        out: &mut [f32],
        convert: impl Fn(T) -> f32,
    ) -> Result<()> {
        let ([rows, columns], channels, kept) = (self.sides, self.channels, &region[1]);
        ensure!(
            samples.len() == rows * columns * channels,
            "its pixels are packed in a way that is not read: save it as 8- or 16-bit grey"
        );
        for (row, out) in region[0].clone().zip(out.chunks_exact_mut(kept.len())) {
            let samples = &samples[(row * columns + kept.start) * channels..];
            if channels == 1 {
                vectorized(
                    #[inline(always)]
                    || out.iter_mut().zip(samples).for_each(|(out, &value)| *out = convert(value)),
                );
                continue;
            }
            for (out, pixel) in out.iter_mut().zip(samples.chunks_exact(channels)) {
                ensure!(
                    channels < 3 || (pixel[0] == pixel[1] && pixel[1] == pixel[2]),
                    "it is in colour: save the channel that shows the plume as grey"
                );
                *out = convert(pixel[0]);
            }
        }
        Ok(())
    }
}

fn open_tiff(path: &Path) -> Result<Tiff> {
    Ok(Decoder::new(BufReader::new(File::open(path)?))?)
}

pub(super) fn page_count(path: &Path) -> Result<usize> {
    if FileType::of(path)? == FileType::Png {
        return Ok(1);
    }
    let mut tiff = open_tiff(path)?;
    let description = tiff.get_tag_ascii_string(Tag::ImageDescription).unwrap_or_default();
    let mut pages = 1;
    while tiff.more_images() {
        tiff.next_image().with_context(|| format!("page {pages} is damaged"))?;
        pages += 1;
    }
    // ImageJ keeps a stack's structure in its description, and past 4 GB lists only one page.
    let stated = |key: &str| -> usize {
        let values = description.lines().filter_map(|line| line.strip_prefix(key)?.parse().ok());
        values.max().unwrap_or(1)
    };
    let nested = ["channels=", "slices=", "frames="].into_iter().filter(|key| stated(key) > 1);
    if stated("images=") > pages || nested.count() > 1 {
        bail!(
            "its pages are not simply frames, as in a hyperstack or an ImageJ stack over 4 GB: \
             open it in Python with `pt.Movie(tifffile.memmap(FILE), axes=…)`"
        );
    }
    Ok(pages)
}

fn read_png(path: &Path) -> Result<Picture> {
    let limits = png::Limits { bytes: MOST_PNG_BYTES };
    let mut decoder = png::Decoder::new_with_limits(BufReader::new(File::open(path)?), limits);
    decoder.set_transformations(png::Transformations::EXPAND);
    let mut reader = decoder.read_info()?;
    ensure!(
        reader.output_buffer_size() <= MOST_PNG_BYTES,
        "it unpacks to over {MOST_PNG_BYTES} bytes"
    );
    let mut bytes = vec![0; reader.output_buffer_size()];
    let frame = reader.next_frame(&mut bytes)?;
    let samples = match frame.bit_depth {
        png::BitDepth::Sixteen => DecodingResult::U16(
            bytes.as_chunks().0.iter().copied().map(u16::from_be_bytes).collect(),
        ),
        _ => DecodingResult::U8(bytes),
    };
    let sides = [frame.height as usize, frame.width as usize];
    Ok(Picture { sides, channels: frame.color_type.samples(), samples })
}
