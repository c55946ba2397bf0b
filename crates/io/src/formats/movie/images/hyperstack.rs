//! Which time, channel and plane each page of a TIFF stack is, by its ImageJ, OME or tifffile
//! description.

use anyhow::{Context, Result, bail, ensure};
use quick_xml::events::{BytesStart, Event};
use serde::Deserialize;

/// A lone axis of channels that is longer than this is a writer's default name for frames.
const MOST_CHANNELS: usize = 8;

/// The indices of a page along time, the channels and the planes.
pub(super) type Place = [usize; 3];
const TIME: usize = 0;
const CHANNEL: usize = 1;
const PLANE: usize = 2;

#[derive(Clone, Default)]
pub(super) struct Hyperstack {
    /// Each axis that is longer than 1, slowest first: which index it is if it says, and its length.
    axes: Vec<(Option<usize>, usize)>,
    /// Runs of pages that OME places itself: the first page, their number, and the first's place.
    runs: Vec<(usize, Option<usize>, Place)>,
    /// Whether the file holds all that is described, even if it lists only its first page.
    is_whole: bool,
}

/// What the user's flags and the other files add.
#[derive(Clone, Copy)]
pub(super) struct Hints {
    pub has_planes: bool,
    pub has_channel: bool,
    /// Whether more pages follow those that are described, in this file or in others.
    pub repeats: bool,
}

impl Hyperstack {
    /// Nothing if the description is of none of the three kinds. A page has `page_size` numbers.
    pub fn parse(description: &str, page_size: usize, file_name: &str) -> Result<Option<Self>> {
        let mut stack = if description.starts_with("ImageJ=") {
            Some(Self::image_j(description))
        } else if description.contains("<OME") {
            Self::ome(description, file_name).context("its OME description")?
        } else {
            Self::shaped(description, page_size)
        };
        stack.iter_mut().for_each(|stack| stack.axes.retain(|&(_, length)| length > 1));
        Ok(stack)
    }

    fn image_j(description: &str) -> Self {
        let stated = |key: &str| -> usize {
            let value = description.lines().find_map(|line| line.strip_prefix(key)?.parse().ok());
            value.unwrap_or(1)
        };
        let [frames, slices, channels] = ["frames=", "slices=", "channels="].map(stated);
        // ImageJ calls the pages of any plain stack slices.
        let rest = (stated("images=") / frames.saturating_mul(channels).max(1)).max(slices);
        let slices = ((frames > 1).then_some(PLANE), rest);
        let axes = vec![(Some(TIME), frames), slices, (Some(CHANNEL), channels)];
        Self { axes, runs: Vec::new(), is_whole: true }
    }

    fn shaped(description: &str, page_size: usize) -> Option<Self> {
        #[derive(Deserialize)]
        struct Shaped {
            shape: Vec<usize>,
            #[serde(default)]
            axes: String,
        }
        let Shaped { mut shape, axes } = serde_json::from_str(description).ok()?;
        let mut size = 1_usize;
        while size < page_size {
            size = size.checked_mul(shape.pop()?)?;
        }
        let letters = axes.chars().map(index_of).chain(std::iter::repeat(None));
        let axes = letters.zip(shape).collect();
        (size == page_size).then_some(Self { axes, runs: Vec::new(), is_whole: true })
    }

    fn ome(description: &str, file_name: &str) -> Result<Option<Self>> {
        let (mut reader, mut own_id) = (quick_xml::Reader::from_str(description), None);
        // Each with whether any of its pages are in other files.
        let (mut images, mut in_file_name) = (Vec::<(Self, bool)>::new(), false);
        loop {
            let tag = match reader.read_event()? {
                Event::Start(tag) | Event::Empty(tag) => tag,
                Event::Text(id) if std::mem::take(&mut in_file_name) => {
                    let is_own = own_id.as_deref().map(|own: &str| own == id.trim());
                    if let (Some(false), Some((image, elsewhere))) = (is_own, images.last_mut()) {
                        (_, *elsewhere) = (image.runs.pop(), true);
                    }
                    continue;
                }
                Event::Eof => break,
                _ => continue,
            };
            let number = |name: &str| attribute(&tag, name).and_then(|text| text.parse().ok());
            match (tag.local_name().as_ref(), images.last_mut()) {
                ("OME", _) => own_id = attribute(&tag, "UUID"),
                ("Pixels", _) => {
                    let order = attribute(&tag, "DimensionOrder").unwrap_or("XYZCT".into());
                    let length = |letter| number(&format!("Size{letter}")).unwrap_or(1);
                    let axes =
                        order.chars().skip(2).map(|letter| (index_of(letter), length(letter)));
                    let axes = Vec::from_iter(axes).into_iter().rev().collect();
                    images.push((Self { axes, ..Self::default() }, false));
                }
                // The colours of one page count among the channels.
                ("Channel", Some((image, _))) => {
                    let colours: usize = number("SamplesPerPixel").unwrap_or(1);
                    for (_, length) in image.axes.iter_mut().filter(|own| own.0 == Some(CHANNEL)) {
                        *length = length.saturating_sub(colours.saturating_sub(1));
                    }
                }
                ("TiffData", Some((image, _))) => {
                    let place =
                        ["FirstT", "FirstC", "FirstZ"].map(|name| number(name).unwrap_or(0));
                    let count = number("PlaneCount").or(number("IFD").map(|_| 1));
                    image.runs.push((number("IFD").unwrap_or(0), count, place));
                }
                ("UUID", Some((image, elsewhere))) => {
                    in_file_name = own_id.is_some();
                    if !in_file_name
                        && attribute(&tag, "FileName").is_some_and(|name| name != file_name)
                    {
                        (_, *elsewhere) = (image.runs.pop(), true);
                    }
                }
                _ => {}
            }
        }
        images.retain(|(image, elsewhere)| !(*elsewhere && image.runs.is_empty()));
        let is_one_page = |(image, _): &(Self, bool)| image.pages() == 1;
        match &images[..] {
            [(only, _)] => Ok(Some(only.clone())),
            // Written frame by frame.
            all if all.iter().all(is_one_page) => Ok(None),
            all => bail!(
                "it has {} series of images: save the one with the plume by itself",
                all.len()
            ),
        }
    }

    pub fn pages(&self) -> usize {
        self.axes.iter().fold(1, |pages, &(_, length)| pages.saturating_mul(length))
    }

    /// The number of pages that the file must hold, if it says.
    pub fn least_pages(&self) -> usize {
        if self.is_whole { self.pages() } else { 0 }
    }

    /// For a later file of the same recording, which has no description of its own.
    pub fn continued(&self) -> Self {
        Self { axes: self.axes.clone(), ..Self::default() }
    }

    /// Decides what each axis is that does not say, or that says so only by a writer's default.
    fn settled(&self, hints: Hints) -> Result<Vec<(usize, usize)>> {
        let mut axes = self.axes.clone();
        if let [(kind, length)] = &mut axes[..] {
            let is_meant = match *kind {
                Some(CHANNEL) => hints.has_channel || (hints.repeats && *length <= MOST_CHANNELS),
                Some(PLANE) => hints.repeats,
                _ => false,
            };
            if hints.has_planes && hints.repeats {
                *kind = Some(PLANE);
            } else if !is_meant {
                *kind = Some(TIME);
            }
        } else if axes.iter().all(|axis| axis.0.is_some_and(|kind| kind != TIME)) && !hints.repeats
        {
            // Channels of one z-stack are taken for channels of one movie, as ImageJ's are.
            axes.iter_mut()
                .filter(|axis| axis.0 == Some(PLANE))
                .for_each(|axis| axis.0 = Some(TIME));
        }
        let order = if hints.has_planes { [TIME, PLANE, CHANNEL] } else { [TIME, CHANNEL, PLANE] };
        for kind in order {
            if axes.iter().any(|axis| axis.0 == Some(kind)) {
                continue;
            }
            let open = axes.iter_mut().filter(|axis| axis.0.is_none());
            let chosen = match kind {
                TIME if !hints.has_planes => open.rev().max_by_key(|axis| axis.1),
                CHANNEL => open.rev().min_by_key(|axis| axis.1),
                _ => open.into_iter().next(),
            };
            chosen.into_iter().for_each(|axis| axis.0 = Some(kind));
        }
        let settled: Option<Vec<_>> =
            axes.iter().map(|&(kind, length)| Some((kind?, length))).collect();
        settled.context("it has more axes than time, channels and planes")
    }

    /// The place of each of `pages` pages, which follow so many `earlier` ones of this description.
    pub fn places(&self, pages: usize, earlier: usize, hints: Hints) -> Result<Vec<Option<Place>>> {
        let axes = self.settled(hints)?;
        let frames = axes.iter().find(|axis| axis.0 == TIME).map_or(1, |axis| axis.1);
        let place = |mut number: usize| {
            let mut place = [0; 3];
            for &(kind, length) in axes.iter().rev() {
                (place[kind], number) = (number % length, number / length);
            }
            place[TIME] += number * frames;
            Some(place)
        };
        if self.runs.is_empty() {
            return Ok((earlier..earlier + pages).map(place).collect());
        }
        let mut places = vec![None; pages];
        for &(first, count, start) in &self.runs {
            let stated = |&(kind, length): &(Option<usize>, usize)| {
                (kind.map_or(0, |kind| start[kind]), length)
            };
            let number = self.axes.iter().map(stated).fold(0_usize, |number, (index, length)| {
                number.saturating_mul(length).saturating_add(index)
            });
            let end = count.map_or(pages, |count| first.saturating_add(count));
            ensure!(
                end <= pages,
                "it should have {end} pages, but ends after {pages}: is it truncated?"
            );
            (first..end).for_each(|page| places[page] = place(number.saturating_add(page - first)));
        }
        Ok(places)
    }
}

fn index_of(letter: char) -> Option<usize> {
    "TCZ".find(letter.to_ascii_uppercase())
}

fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    Some(tag.try_get_attribute(name).ok()??.value.into_owned())
}
