//! One image on its own, for a first look at a movie.

use std::path::Path;

use anyhow::{Result, bail};
use ndarray::{ArrayD, Ix2};
use plumetrace_base::{
    geometry::{Cell, Move},
    quantiles::quantile,
    usage::UsageError,
};
use plumetrace_io::{
    formats::pictures,
    store::{KindBySignature, extension, write_bytes},
};

use super::{
    plot::{Axis, Figure, Grid, INK, Layer, Marker, PALETTE, Panel, Ramp, Series, Vector, Width},
    style::Style,
};

const LABEL: &str = "Mean concentration";

/// A movie's mean as `[x, y, z]`. Three axes are averaged over z.
pub struct MeanImage<'a> {
    pub values: &'a ArrayD<f64>,
    /// What the indices count, such as "pixels".
    pub unit: &'a str,
    pub source: Option<Cell>,
    pub wind: Option<Move>,
}

impl MeanImage<'_> {
    /// The kind of file that this name asks for.
    pub fn kind(path: &Path) -> Result<&'static KindBySignature> {
        match extension(path).as_str() {
            "png" => Ok(&pictures::PNG),
            "svg" => Ok(&pictures::SVG),
            "pdf" => Ok(&pictures::PDF),
            _ => bail!(UsageError(format!(
                "{}: the image's name must end in .png, .svg or .pdf",
                path.display()
            ))),
        }
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        let style = Style::default();
        let svg = self.figure()?.svg(&style)?;
        let bytes = match extension(path).as_str() {
            "png" => Vector::parse(&svg)?.png(style.dpi)?,
            "pdf" => Vector::parse(&svg)?.pdf()?,
            _ => svg.into(),
        };
        write_bytes(path, Self::kind(path)?, bytes)
    }

    fn figure(&self) -> Result<Figure> {
        let [x, y] = ["x", "y"].map(|name| Axis::linear(format!("${name}$ ({})", self.unit)));
        let star =
            |place| Series::line("source", INK, [place]).scattered(Marker::Star).hollow(true);
        if self.values.ndim() == 1 {
            let points = self.values.iter().enumerate().map(|(x, &value)| [x as f64, value]);
            let panel = Panel::new(x, Axis::linear(LABEL))
                .with(Series::line("mean", PALETTE[0], points))
                .with_all(self.source.map(|cell| star([cell.x as f64, self.values[[cell.x]]])));
            return Ok(Figure::new("mean-image", "", [panel]));
        }
        let flat = (self.values.ndim() == 3).then(|| self.values.mean_axis(ndarray::Axis(2)));
        let image =
            flat.flatten().unwrap_or_else(|| self.values.clone()).into_dimensionality::<Ix2>()?;
        let [low, high] = [0.001, 0.9995].map(|share| quantile(image.iter().copied(), share));
        let (sides, mut colours) = ([image.nrows(), image.ncols()], Axis::linear(LABEL));
        if low < high {
            colours = colours.range(low, high);
        }
        let source = self.source.map(|cell| [cell.x as f64, cell.y as f64]);
        let wind = source.zip(self.wind.filter(|wind| wind.axis() < 2)).map(|(start, wind)| {
            let (mut end, last) = (start, (sides[wind.axis()] - 1) as f64);
            end[wind.axis()] =
                start[wind.axis()].midpoint(if wind.is_forward() { last } else { 0.0 });
            Series::line(
                format!("wind, toward {}", wind.name().replace('-', "−")),
                PALETTE[0],
                [start, end],
            )
        });
        let panel = Panel::map(x, y).with(Layer::Heat(Grid::new(image))).with_all(wind);
        let panel = panel.with_all(source.map(|place| star(place).marker_radius(3.0)));
        let width = if sides[0] > sides[1] { Width::Double } else { Width::Single };
        Ok(Figure::new("mean-image", "", [panel])
            .arranged(width, 1)
            .colour_bar(colours, Ramp::Warm))
    }
}
