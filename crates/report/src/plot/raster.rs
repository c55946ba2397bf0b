//! Maps as embedded PNG images, which are a small fraction of the size of their rectangles.

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use ndarray::{Array2, ArrayView2, s};

use super::{
    axis::Scale,
    colour::{Colour, NO_DATA, Ramp, WHITE},
};

/// Small maps are enlarged toward this many pixels, since some viewers blur the cells' edges.
const SHARP_PIXELS: usize = 600;
/// To save bytes a cell gets at most 6 pixels, unless that leaves the map with fewer than this.
const MIN_PIXELS: usize = 240;

/// Turns values into colours.
pub struct Shader {
    scale: Scale,
    shades: Vec<Colour>,
}

impl Shader {
    pub(super) fn new(ramp: Ramp, scale: Scale, shades: usize) -> Self {
        let shade = |index| ramp.at(index as f64 / (shades - 1) as f64);
        Self { scale, shades: (0..shades).map(shade).collect() }
    }

    pub fn logarithmic(ramp: Ramp, range: [f64; 2], shades: usize) -> Self {
        let [low, high] = range.map(f64::log10);
        Self::new(ramp, Scale { log: true, low, high }, shades)
    }

    pub fn linear(ramp: Ramp, [low, high]: [f64; 2], shades: usize) -> Self {
        Self::new(ramp, Scale { log: false, low, high }, shades)
    }

    pub fn colour(&self, value: f64) -> Colour {
        let count = self.shades.len();
        match self.scale.fraction(value) {
            Some(fraction) => self.shades[((fraction * count as f64) as usize).min(count - 1)],
            None if value.is_finite() => WHITE,
            None => NO_DATA,
        }
    }

    /// The colour bar: one cell wide, with the low end at the bottom.
    pub fn column(&self) -> Array2<Colour> {
        Array2::from_shape_fn((1, self.shades.len()), |(_, y)| self.shades[y])
    }
}

/// A `data:` address for every `stride`th of `cells`, which are indexed [x, y] with y upward.
/// White is transparent.
pub(crate) fn image_address(cells: ArrayView2<Colour>, stride: usize) -> Result<String> {
    let cells = cells.slice(s![..;stride, ..;stride]);
    let (nx, ny) = cells.dim();
    let side = nx.max(ny);
    let zoom =
        if stride > 1 { 1 } else { (SHARP_PIXELS / side).clamp(1, 6).max(MIN_PIXELS / side) };
    let mut pixels = Vec::with_capacity(3 * nx * ny * zoom * zoom);
    for row in cells.slice(s![.., ..;-1]).columns() {
        let line: Vec<u8> = row.iter().flat_map(|c| [c.0, c.1, c.2].repeat(zoom)).collect();
        pixels.extend(line.repeat(zoom));
    }
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, (nx * zoom) as u32, (ny * zoom) as u32);
    encoder.set_color(png::ColorType::Rgb);
    if cells.iter().any(|&colour| colour == WHITE) {
        encoder.set_trns([0, 255].repeat(3));
    }
    encoder.set_filter(png::FilterType::NoFilter);
    encoder.set_compression(png::Compression::Default);
    encoder.write_header()?.write_image_data(&pixels)?;
    Ok(format!("data:image/png;base64,{}", BASE64_STANDARD.encode(file)))
}
