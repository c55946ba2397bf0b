//! Anyone's array as a movie, prepared as it is read.

use std::{ops::Range, sync::Arc};

use anyhow::{Context, Result, ensure};
use ndarray::{ArrayD, ArrayView, ArrayViewMut};
use plumetrace_base::{
    ensure_usage,
    geometry::{Cell, Indices, Shape},
    monitor::Monitor,
    settings::{
        Setting,
        names::{BACKGROUND, BIN, FRAME_TIME, PIXEL_SIZE, SHAPE, VELOCITY},
    },
};
use serde_json::Value;

use super::{
    Axes, Background, Frames, Framing, Origin, Placement, RawArray, Spacing, Units,
    background::percentile,
    choose_channel,
    pixels::{Binner, Pixels},
};

const MOST_PIXELS: usize = 1 << 27;
const MOST_CELLS: usize = 1 << 24;

/// How to make a movie of an array.
#[derive(Clone, Debug, Default)]
pub struct Preparation {
    /// Such as `tyx`.
    pub axes: Option<String>,
    /// For an array with an axis of channels.
    pub channel: Option<usize>,
    pub invert: bool,
    pub placement: Placement,
    /// The source's indices along x, y and z, if the array's file gives them.
    pub stored_source: Option<Indices>,
    pub background: Option<Background>,
    pub pixel_cm: Option<f64>,
    pub frame_seconds: Option<f64>,
    pub history: History,
    /// The settings that all this comes from, for tables to keep.
    pub layout: Value,
}

/// What a movie's file says of how it was made.
#[derive(Clone, Debug, Default)]
pub struct History {
    pub cell: Option<f64>,
    pub slab: Option<f64>,
    pub is_simulated: bool,
    /// The settings that it was read with, if it is a saved copy of a prepared movie.
    pub layout: Option<Value>,
    /// The step or time of each frame, rising.
    pub steps: Arc<[f64]>,
    /// The spacing of its coordinates, if those are in no known unit, and otherwise in cm.
    pub pixel: Option<f64>,
    pub pixel_cm: Option<f64>,
    pub frame_seconds: Option<f64>,
    /// Whether the coordinates along x, y and z fall as the index rises.
    pub falling: [bool; 3],
}

/// One component of the wind: its name, its values, and their axes unless those are the movie's.
pub type VelocityArray = (String, Box<dyn RawArray>, Option<String>);

pub struct Movie {
    pixels: Pixels,
    framing: Framing,
    /// Summed over each cell's pixels, in the stored order.
    background: Option<Vec<f32>>,
    units: Units,
    breaks: Vec<usize>,
    preparation: Preparation,
    /// Along the data's own x, y and z, or empty.
    velocity: Vec<Movie>,
}

impl Movie {
    /// A background that is a percentile is measured now. `name` is for messages.
    pub fn new(
        name: &str,
        array: Box<dyn RawArray>,
        preparation: &Preparation,
        monitor: &Monitor,
    ) -> Result<Self> {
        Self::sharing(name, array.into(), preparation.clone(), monitor)
    }

    /// The same data, prepared in another way.
    pub fn prepared(&self, preparation: Preparation, monitor: &Monitor) -> Result<Self> {
        let movie =
            Self::sharing(self.name(), Arc::clone(&self.pixels.array), preparation, monitor)?;
        let component =
            |old: &Self| movie.component(old.name(), Arc::clone(&old.pixels.array), None);
        Ok(Self { velocity: self.velocity.iter().map(component).collect::<Result<_>>()?, ..movie })
    }

    /// With the local wind along the data's own x, y and z, which is cropped, turned and binned too.
    pub fn with_velocity(self, arrays: Vec<VelocityArray>) -> Result<Self> {
        let (axes, given) = (self.shape().axes(), arrays.len());
        ensure_usage!(
            given == axes,
            "{VELOCITY} needs a component for each of the movie's {axes} axes, and has {given}"
        );
        let component = |(name, array, axes): VelocityArray| {
            self.component(&name, array.into(), axes)
                .with_context(|| format!("the velocity {name}"))
        };
        let velocity = arrays.into_iter().map(component).collect::<Result<_>>()?;
        Ok(Self { velocity, ..self })
    }

    fn component(
        &self,
        name: &str,
        array: Arc<dyn RawArray>,
        axes: Option<String>,
    ) -> Result<Self> {
        let (own, theirs) = (&self.pixels.array, array.shape().to_vec());
        let axes = axes.or_else(|| self.preparation.axes.clone());
        let has_our_axes =
            axes == self.preparation.axes && array.is_reversed() == own.is_reversed();
        ensure!(
            has_our_axes && theirs == own.shape(),
            "it has the shape {theirs:?} and the axes {}, but the concentration has {:?} and {}: \
             put both on one grid, in one order",
            axes.as_deref().unwrap_or_default(),
            own.shape(),
            self.preparation.axes.as_deref().unwrap_or_default()
        );
        let preparation =
            Preparation { invert: false, background: None, ..self.preparation.clone() };
        Self::sharing(name, array, preparation, &Monitor::silent())
    }

    pub fn preparation(&self) -> &Preparation {
        &self.preparation
    }

    fn sharing(
        name: &str,
        array: Arc<dyn RawArray>,
        preparation: Preparation,
        monitor: &Monitor,
    ) -> Result<Self> {
        let Preparation { invert, ref background, ref history, .. } = preparation;
        let pixel_cm = agreed(PIXEL_SIZE, preparation.pixel_cm, history.pixel_cm, "cm")?;
        let frame_seconds =
            agreed(FRAME_TIME, preparation.frame_seconds, history.frame_seconds, "s")?;
        let (shape, reversed) = (array.shape(), array.is_reversed());
        let axes = Axes::parse(preparation.axes.as_deref(), shape, reversed)?;
        ensure!(!shape.contains(&0), "it is empty: its shape is {shape:?}");
        let sides = Shape::new(&axes.space.iter().map(|&axis| shape[axis]).collect::<Vec<_>>());
        ensure!(sides.size() <= MOST_PIXELS, "a frame of {sides} has over {MOST_PIXELS} pixels");
        let framing = Framing::new(&sides, &axes.named, preparation.placed(&axes, reversed))?;
        ensure!(
            framing.shape.size() <= MOST_CELLS,
            "a frame of {} has more than {MOST_CELLS} cells: use {BIN} or {SHAPE}",
            framing.shape
        );
        let channels = Vec::from_iter(0..axes.channel.map_or(1, |axis| shape[axis]));
        let channel = choose_channel(&channels, preparation.channel)?;
        let (name, kept) = (name.to_owned(), framing.pixels.clone());
        let pixels = Pixels { name, array, axes, kept, channel, is_negated: invert };
        let sums = |background| background_sums(background, &pixels, &framing, sides, monitor);
        let background = background.as_ref().or(invert.then_some(&Background::Level(0.0)));
        let background = background.map(sums).transpose()?;
        let pixel = history.cell.or(history.pixel.filter(|_| pixel_cm.is_none()));
        let [cell_cm, cell] = [pixel_cm, pixel].map(|side| Some(side? * framing.bin as f64));
        let binning = Some((sides, framing.bin));
        let units = Units {
            cell_cm,
            frame_seconds,
            cell,
            slab: history.slab,
            is_simulated: history.is_simulated,
            binning,
        };
        let after = |&[_, step]: &[f64; 2]| history.steps.partition_point(|&other| other < step);
        let breaks = Spacing::of(&history.steps).uneven.iter().map(after).collect();
        Ok(Self { pixels, framing, background, units, breaks, preparation, velocity: Vec::new() })
    }

    /// The sums of each cell's pixels, as `[frame, cell]` in the stored order.
    fn read_sums(&self, source: usize, frames: Range<usize>, sums: &mut [f32]) -> Result<()> {
        if self.framing.bin == 1 {
            return self.pixels.read(source, frames, sums);
        }
        sums.fill(0.0);
        let mut binner = Binner::new(&self.framing);
        self.pixels.visit_slabs(source, frames.clone(), |rows, slab| {
            let slabs = slab.chunks_exact(slab.len() / frames.len());
            for (slab, sums) in slabs.zip(sums.chunks_exact_mut(self.framing.shape.size())) {
                binner.add(rows.clone(), slab, sums);
            }
        })
    }

    /// Dividing last keeps the means of whole numbers exact.
    fn read_means(&self, source: usize, frames: Range<usize>, values: &mut [f32]) -> Result<()> {
        self.read_sums(source, frames, values)?;
        if let Some(background) = &self.background {
            for frame in values.chunks_exact_mut(background.len()) {
                frame.iter_mut().zip(background).for_each(|(value, base)| *value -= base);
            }
        }
        if self.framing.bin > 1 {
            let count = self.framing.pixels_per_cell() as f32;
            values.iter_mut().for_each(|value| *value /= count);
        }
        Ok(())
    }
}

impl Preparation {
    /// The placement with the source's pixel in the order of storage, and the file's own source.
    fn placed(&self, axes: &Axes, reversed: bool) -> Placement {
        let Placement { source_pixel, source_cell, bin, shape, .. } = self.placement;
        let own = self.stored_source.filter(|own| own.len() >= axes.named.len());
        let reframed = shape.is_some() || bin.is_some_and(|bin| bin > 1);
        let pixel: Vec<usize> = match (source_pixel, own) {
            (Some(pixel), _) if reversed => pixel.iter().rev().copied().collect(),
            (None, Some(own)) if reframed || source_cell.is_none() => {
                let mut pixel = vec![0; axes.named.len()];
                axes.named.iter().zip(&*own).for_each(|(&axis, &index)| pixel[axis] = index);
                pixel
            }
            _ => return self.placement,
        };
        Placement { source_pixel: pixel.try_into().ok(), ..self.placement }
    }
}

/// A scale that the user may give, and the file too.
fn agreed(flag: Setting, given: Option<f64>, own: Option<f64>, unit: &str) -> Result<Option<f64>> {
    const ROUNDING: f64 = 0.01;
    ensure_usage!(
        given.is_none_or(|given| given > 0.0 && given.is_finite()),
        "{flag} must be positive"
    );
    if let Some((given, own)) = given.zip(own) {
        ensure!(
            (given - own).abs() <= ROUNDING * own,
            "{flag} is {given}, but its coordinates say {} {unit}: leave the flag out",
            own as f32
        );
    }
    Ok(given.or(own))
}

/// An inverted movie's pixels are negated, and its white goes in here. Beside an image or a
/// percentile it then cancels, and costs no precision.
fn background_sums(
    background: &Background,
    pixels: &Pixels,
    framing: &Framing,
    sides: Shape,
    monitor: &Monitor,
) -> Result<Vec<f32>> {
    let sums = match background {
        Background::Level(level) => {
            ensure_usage!(level.is_finite(), "{BACKGROUND} must be finite, not {level}");
            let level = if pixels.is_negated { level - pixels.array.white() } else { *level };
            ArrayD::from_elem(framing.stored_cells(), level * framing.pixels_per_cell() as f64)
        }
        &Background::Percentile(percent) => {
            ensure_usage!(
                (0.0..=50.0).contains(&percent),
                "the percentile of {BACKGROUND} must be from 0 to 50, not {percent}"
            );
            let image = percentile(pixels, percent, monitor)?;
            framing.sums(ArrayView::from_shape(&*pixels.shape(), &image)?)
        }
        Background::Image(image) => {
            let image = if pixels.array.is_reversed() { image.t() } else { image.view() };
            ensure!(
                image.shape() == &*sides,
                "the background has the shape {:?}, but a frame has {:?}",
                image.shape(),
                &*sides
            );
            framing.sums(framing.cropped(image)) * if pixels.is_negated { -1.0 } else { 1.0 }
        }
    };
    Ok(sums.iter().map(|&sum| sum as f32).collect())
}

impl Frames for Movie {
    fn could_be_wider(&self) -> bool {
        self.preparation.history.cell.is_some() || self.preparation.placement.shape.is_some()
    }

    fn name(&self) -> &str {
        &self.pixels.name
    }

    fn sources(&self) -> usize {
        self.pixels.sources()
    }

    fn frames(&self) -> usize {
        self.pixels.frames()
    }

    fn shape(&self) -> Shape {
        self.framing.shape
    }

    fn source_cell(&self) -> Cell {
        self.framing.source_cell
    }

    fn units(&self) -> Units {
        self.units
    }

    fn breaks(&self) -> &[usize] {
        &self.breaks
    }

    fn wind(&self) -> Vec<(&dyn Frames, f32)> {
        let sign = |&falls: &bool| if falls { -1.0 } else { 1.0 };
        let signs = self.preparation.history.falling.iter().map(sign);
        let mut wind: Vec<_> =
            self.velocity.iter().map(|one| one as &dyn Frames).zip(signs).collect();
        if let Some(turned) = wind.get_mut(..=self.framing.wind_axis.axis()) {
            turned.rotate_right(1);
            turned[0].1 *= self.framing.wind_axis.sign() as f32;
        }
        wind
    }

    fn origin(&self) -> Result<Origin> {
        let Framing { wind_axis, bin, ref pixels, .. } = self.framing;
        let Preparation { background, invert, layout, .. } = &self.preparation;
        let inverted = if *invert { ", inverted" } else { "" };
        let background = background.as_ref().map_or("none".to_owned(), Background::to_string);
        let preparation = format!(
            "pixels {pixels:?}, wind {wind_axis}, bin {bin}{inverted}, background {background}"
        );
        Ok(Origin { wind_axis, preparation, layout: layout.clone(), ..self.pixels.origin()? })
    }

    fn granularity(&self) -> usize {
        self.pixels.granularity_for(self.framing.shape.size())
    }

    fn read(&self, source: usize, frames: Range<usize>, out: &mut [f32]) -> Result<()> {
        ensure!(
            source < self.sources() && frames.end <= self.frames() && !frames.is_empty(),
            "{} has no frames {frames:?} of source {source}",
            self.name()
        );
        if !self.framing.turns() {
            return self.read_means(source, frames, out);
        }
        let mut stored = vec![0.0; out.len()];
        self.read_means(source, frames.clone(), &mut stored)?;
        let shape = [vec![frames.len()], self.framing.stored_cells()].concat();
        let turned = self.framing.turned(ArrayView::from_shape(shape, &stored)?);
        let mut out = ArrayViewMut::from_shape(turned.raw_dim(), out).context("a wrong buffer")?;
        out.assign(&turned);
        Ok(())
    }
}

impl Movie {
    /// A movie for tests. It panics if the axes or the cell do not fit the values.
    pub fn of<D: ndarray::Dimension>(
        values: ndarray::Array<f32, D>,
        axes: &str,
        source_cell: &[usize],
    ) -> Self {
        let source_cell = source_cell.to_vec().try_into().ok();
        let placement = Placement { source_cell, ..Placement::default() };
        let preparation = Preparation { axes: Some(axes.into()), placement, ..Default::default() };
        let array = Box::new(crate::movie::raw::InMemory(values.into_dyn()));
        Self::new("the movie", array, &preparation, &Monitor::silent()).unwrap()
    }
}
