//! TIFF stacks, animations and series of image files, as an array `[frame, row, column]`, or with
//! an axis of planes after the frame.

mod animation;
mod hyperstack;
mod names;
mod picture;
mod png;
mod tiff;

use std::{
    ops::Range,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use plumetrace_base::monitor::Monitor;
use plumetrace_plume::movie::{RawArray, Spacing, choose_channel};
use rayon::prelude::*;

use self::{
    animation::Animation,
    hyperstack::{Hints, Hyperstack},
    picture::Picture,
    tiff::Tiff,
};
use crate::FileType;
pub(super) use names::first_part;

/// It holds no file open, so threads and forked processes share no position.
pub(super) struct Images {
    files: Vec<ImageFile>,
    /// The file and the page of each plane of each frame.
    pages: Vec<(usize, usize)>,
    shape: Vec<usize>,
    /// The colour to take from each page.
    colour: Option<usize>,
    white: f64,
    /// Of each frame, if the files' names tell.
    pub steps: Vec<f64>,
}

struct ImageFile {
    /// As the user gave it. The working folder may change before it is read.
    name: PathBuf,
    path: PathBuf,
    content: Content,
}

enum Content {
    Png,
    Animation(Animation),
    Tiff(Tiff, Option<Hyperstack>),
}

impl ImageFile {
    fn open(name: &Path, monitor: &Monitor) -> Result<Self> {
        monitor.check()?;
        let content = match FileType::of(name)? {
            FileType::Png if !png::is_animated(name)? => Content::Png,
            FileType::Png | FileType::Gif => Content::Animation(Animation::decode(name, monitor)?),
            _ => {
                let (mut tiff, own) = (Tiff::open(name)?, name.file_name().unwrap_or_default());
                let description = std::mem::take(&mut tiff.description);
                let stack =
                    Hyperstack::parse(&description, tiff.page_size, &own.to_string_lossy())?;
                if let Some(stack) = stack.as_ref().filter(|own| own.least_pages() > tiff.pages()) {
                    tiff.extend_to(name, stack.least_pages())?;
                }
                Content::Tiff(tiff, stack)
            }
        };
        Ok(Self { name: name.to_owned(), path: std::path::absolute(name)?, content })
    }

    fn pages(&self) -> usize {
        match &self.content {
            Content::Png => 1,
            Content::Animation(animation) => animation.frames(),
            Content::Tiff(tiff, _) => tiff.pages(),
        }
    }

    fn stack(&self) -> Option<&Hyperstack> {
        if let Content::Tiff(_, stack) = &self.content { stack.as_ref() } else { None }
    }
}

/// Whether the file has several frames in time, and not just one with its channels or planes.
pub(super) fn is_stack(path: &Path) -> bool {
    ImageFile::open(path, &Monitor::silent()).is_ok_and(|file| {
        let hints = Hints { has_planes: false, has_channel: false, repeats: true };
        let places = file.stack().cloned().unwrap_or_default().places(file.pages(), 0, hints);
        places.is_ok_and(|places| places.iter().flatten().any(|place| place[0] > 0))
    })
}

impl Images {
    /// `has_planes` says that the user has named a z.
    pub fn open(
        paths: Vec<PathBuf>,
        channel: Option<usize>,
        has_planes: bool,
        monitor: &Monitor,
    ) -> Result<Self> {
        let sequence = names::sequence(paths, channel, is_stack)?;
        let channel = channel.filter(|_| !sequence.has_channels);
        let open = |path: &PathBuf| {
            ImageFile::open(path, monitor).with_context(|| path.display().to_string())
        };
        let files = sequence.paths.par_iter().map(open).collect::<Result<Vec<_>>>()?;
        let mut pages = placed_pages(&files, channel.is_some(), has_planes)?;
        let distinct = |pages: &[Page], index: usize| {
            let mut values = Vec::from_iter(pages.iter().map(|page| page.place[index]));
            values.sort_unstable();
            values.dedup();
            values
        };
        let (channels, mut colour) = (distinct(&pages, 1), channel);
        if channels.len() > 1 {
            let chosen = choose_channel(&channels, colour.take())?;
            pages.retain(|page| page.place[1] == chosen);
        }
        let planes = distinct(&pages, 2);
        pages.sort_by_key(|page| (page.part, page.place));
        let is_whole = |frame: &[Page]| frame.iter().map(|page| &page.place[2]).eq(&planes);
        if let Some(frame) = pages.chunks(planes.len()).position(|frame| !is_whole(frame)) {
            anyhow::bail!("frame {frame} lacks some of its {} planes", planes.len());
        }
        let firsts: Vec<&Page> = pages.iter().step_by(planes.len()).collect();
        let (steps, mut shape) = (frame_steps(&firsts, &sequence.steps), vec![firsts.len()]);
        shape.extend((planes.len() > 1).then_some(planes.len()));
        let pages = pages.iter().map(|page| (page.file, page.page)).collect();
        let mut images = Self { files, pages, shape, colour, white: 1.0, steps };
        let first = images.picture(0).with_context(|| images.place(0))?;
        ensure!(!first.sides.contains(&0), "{} is empty", images.place(0));
        images.shape.extend(first.sides);
        Ok(Self { white: first.white, ..images })
    }

    fn place(&self, index: usize) -> String {
        let (file, page) = (&self.files[self.pages[index].0], self.pages[index].1);
        let page = if file.pages() > 1 { format!(", page {page}") } else { String::new() };
        format!("{}{page}", file.name.display())
    }

    fn picture(&self, index: usize) -> Result<Picture> {
        let (ImageFile { path, content, .. }, page) =
            (&self.files[self.pages[index].0], self.pages[index].1);
        match content {
            Content::Png => png::read(path),
            Content::Animation(animation) => Ok(animation.picture(page, self.colour.is_some())),
            Content::Tiff(tiff, _) => tiff.picture(path, page),
        }
    }
}

struct Page {
    /// The first of the files that share this one's description.
    part: usize,
    file: usize,
    page: usize,
    place: hyperstack::Place,
}

fn placed_pages(files: &[ImageFile], has_channel: bool, has_planes: bool) -> Result<Vec<Page>> {
    let (mut pages, mut stack, mut part, mut earlier) = (Vec::new(), Hyperstack::default(), 0, 0);
    let total: usize = files.iter().map(ImageFile::pages).sum();
    for (index, file) in files.iter().enumerate() {
        match file.stack() {
            Some(own) => (stack, part, earlier) = (own.clone(), index, 0),
            None => stack = stack.continued(),
        }
        let hints = Hints { has_planes, has_channel, repeats: total > stack.pages() };
        let places = stack.places(file.pages(), earlier, hints);
        let places =
            places.with_context(|| file.name.display().to_string())?.into_iter().enumerate();
        pages.extend(
            places
                .filter_map(|(page, place)| Some(Page { part, file: index, page, place: place? })),
        );
        earlier += file.pages();
    }
    ensure!(!pages.is_empty(), "its description places none of its pages");
    Ok(pages)
}

/// The steps of the files if each is a frame. Otherwise frames are counted, with those that a
/// missing file or a hole in a description leaves out.
fn frame_steps(frames: &[&Page], of_files: &[f64]) -> Vec<f64> {
    if frames.len() == of_files.len() && frames.iter().map(|frame| frame.file).eq(0..frames.len()) {
        return of_files.to_vec();
    }
    let (spacing, per_file) = (Spacing::of(of_files), frames.len() / of_files.len().max(1));
    let interval = |[a, b]: &[&Page; 2]| {
        let own = if a.part == b.part { b.place[0] - a.place[0] } else { 1 };
        let files = of_files.get(a.file).zip(of_files.get(b.file));
        own + per_file * files.map_or(0, |(&a, &b)| spacing.missing_between([a, b]).min(1 << 20))
    };
    let mut step = 0.0;
    let later = frames.array_windows().map(|pair| {
        step += interval(pair).max(1) as f64;
        step
    });
    [0.0].into_iter().chain(later).collect()
}

impl RawArray for Images {
    fn shape(&self) -> &[usize] {
        &self.shape
    }

    fn read(&self, region: &[Range<usize>], out: &mut [f32]) -> Result<()> {
        let (outer, inner) = region.split_at(region.len() - 2);
        let (planes, kept) =
            (self.pages.len() / self.shape[0], outer.get(1).cloned().unwrap_or(0..1));
        let indices = outer[0]
            .clone()
            .flat_map(|frame| kept.clone().map(move |plane| frame * planes + plane));
        indices.zip(out.chunks_exact_mut(inner[0].len() * inner[1].len())).try_for_each(
            |(index, place)| {
                let mut read = || {
                    let (picture, first) = (self.picture(index)?, &self.shape[outer.len()..]);
                    let sides = picture.sides;
                    ensure!(
                        sides == first,
                        "it has {sides:?} pixels, but the first frame has {first:?}"
                    );
                    picture.copy(self.colour, inner, place)
                };
                read().with_context(|| self.place(index))
            },
        )
    }

    fn granularity(&self, axis: usize) -> usize {
        if axis + 2 < self.shape.len() { 1 } else { self.shape[axis] }
    }

    fn white(&self) -> f64 {
        self.white
    }
}
