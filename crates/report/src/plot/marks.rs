//! Draws the data inside a frame.

use std::f64::consts::TAU;

use anyhow::{Context, Result};

use super::{
    canvas::{Anchor, Canvas, Place, Rect},
    colour::{Colour, Ramp, WHITE},
    layer::{Dash, Grid, Layer, Marker, Point, Series, Spread},
    layout::Frame,
    raster::{Shader, image_address},
};
use crate::number::significant;

const BAND_OPACITY: f64 = 0.2;
const BACKDROP_SHADES: usize = 16;
const THIN: f64 = 0.6;
const TRACK_WIDTH: f64 = 1.2;
const CAP: f64 = 1.5;
const ARROWHEAD: f64 = 6.0;
/// A shorter list keeps all its items, whatever the stride.
const ALWAYS_KEPT: usize = 100;

pub(super) struct Painter<'a> {
    pub frame: &'a Frame,
    pub shader: Option<&'a Shader>,
    pub stride: usize,
}

impl Painter<'_> {
    pub fn layer(&self, canvas: &mut Canvas, layer: &Layer) -> Result<()> {
        let Frame { area, x, .. } = self.frame;
        let shader = self.shader.context("this layer needs a colour bar");
        match layer {
            Layer::Series(series) => self.series(canvas, series)?,
            Layer::Heat(grid) => {
                let shader = shader?;
                self.cells(canvas, grid, |&value| shader.colour(value))?;
            }
            Layer::Backdrop { grid, .. } => {
                let positive = || grid.values.iter().copied().filter(|&value| value > 0.0);
                let [low, high] =
                    [positive().fold(f64::MAX, f64::min), positive().fold(0.0, f64::max)];
                // The lightest shades would not show on white.
                let shader = Shader::logarithmic(Ramp::Faint, [low / 5.0, high], BACKDROP_SHADES);
                self.cells(canvas, grid, |&value| shader.colour(value))?;
            }
            Layer::Labels(labels) => {
                let font = self.frame.heading.title.font;
                for (place, lines) in labels {
                    let Some([x, y]) = self.frame.locate(*place) else { continue };
                    for (index, line) in lines.iter().enumerate() {
                        let drop = (index as f64 - lines.len() as f64 / 2.0) * font.line_height();
                        canvas.text(&font.line(line), [x, y + drop], Anchor::Centre);
                    }
                }
            }
            Layer::Cells(grid) => self.cells(canvas, grid, |colour| colour.unwrap_or(WHITE))?,
            Layer::Track(places) => {
                let (shader, steps) = (shader?, Vec::from_iter(places.iter().zip(0..)));
                // Each stroke joins two places that are kept, so a thinned path stays in one piece.
                let kept = Vec::from_iter(self.thinned(&steps));
                let strokes = kept.array_windows().filter(|[from, to]| from.0 != to.0).map(
                    |[(from, _), (to, step)]| (shader.colour(f64::from(*step)), [**from, **to]),
                );
                for run in Vec::from_iter(strokes).chunk_by(|a, b| a.0 == b.0) {
                    let ends = run.iter().filter_map(|&(_, ends)| self.pair(ends));
                    canvas.strokes(ends, run[0].0, TRACK_WIDTH);
                }
            }
            Layer::Segments { ends, colour } => {
                canvas.strokes(
                    self.thinned(ends).filter_map(|&ends| self.pair(ends)),
                    *colour,
                    THIN,
                );
            }
            Layer::Dots { centres, radius, colour } => {
                let dots = self.thinned(centres).filter_map(|&centre| self.pair([centre; 2]));
                canvas.strokes(dots, *colour, 2.0 * radius * area.width / x.scale.span());
            }
        }
        Ok(())
    }

    fn thinned<'a, T>(&self, items: &'a [T]) -> impl Iterator<Item = &'a T> {
        let stride = self.stride.min(items.len().div_ceil(ALWAYS_KEPT));
        let kept = move |index: usize| index.is_multiple_of(stride) || index + 1 == items.len();
        items.iter().enumerate().filter_map(move |(index, item)| kept(index).then_some(item))
    }

    fn pair(&self, [from, to]: [[f64; 2]; 2]) -> Option<[Place; 2]> {
        Some([self.frame.locate(from)?, self.frame.locate(to)?])
    }

    fn cells<T>(
        &self,
        canvas: &mut Canvas,
        grid: &Grid<T>,
        colour: impl Fn(&T) -> Colour,
    ) -> Result<()> {
        if let Some([[left, bottom], [right, top]]) = self.pair(grid.corners())
            && !grid.values.is_empty()
        {
            let mut cells = grid.values.map(colour);
            // Categories run down the page.
            if bottom < top {
                cells.invert_axis(ndarray::Axis(1));
            }
            let area = Rect {
                left,
                top: top.min(bottom),
                width: right - left,
                height: (bottom - top).abs(),
            };
            canvas.image(area, &image_address(cells.view(), self.stride)?);
        }
        Ok(())
    }

    fn series(&self, canvas: &mut Canvas, series: &Series) -> Result<()> {
        let points: Vec<&Point> = self.thinned(&series.points).collect();
        let is_beyond = |place: Place| series.off_scale && self.frame.area.nearest(place) != place;
        let places: Vec<_> = points.iter().map(|point| self.frame.locate(point.place())).collect();
        let interval = |(point, place): (&&Point, &Option<Place>)| {
            self.interval(series, point).filter(|_| !place.is_some_and(is_beyond))
        };
        let intervals: Vec<_> = points.iter().zip(&places).map(interval).collect();
        if series.spread == Spread::Band {
            for run in unbroken(&intervals).filter(|run| run.len() > 1) {
                let lower = run.iter().map(|[low, _]| *low);
                let outline: Vec<Place> =
                    lower.chain(run.iter().rev().map(|[_, high]| *high)).collect();
                canvas.polygon(&outline, series.colour, BAND_OPACITY)?;
            }
        } else {
            let [dx, dy] = if series.spread == Spread::Bars { [CAP, 0.0] } else { [0.0, CAP] };
            let cap = |[x, y]: Place| [[x - dx, y - dy], [x + dx, y + dy]];
            let bars = intervals.iter().flatten().flat_map(|&bar| [bar, cap(bar[0]), cap(bar[1])]);
            canvas.strokes(bars, series.colour, THIN);
        }
        unbroken(&places).try_for_each(|run| line(canvas, series, &run))?;
        for (point, place) in points.iter().zip(places) {
            let Some(place) = place else { continue };
            if !is_beyond(place) {
                marker(canvas, series, place)?;
            } else if series.marker.is_some_and(|marker| marker != Marker::Ring) {
                self.beyond(canvas, series, point, place)?;
            }
        }
        Ok(())
    }

    /// An arrowhead toward a point outside the frame. In a row of its own, its value stands beside it.
    fn beyond(
        &self,
        canvas: &mut Canvas,
        series: &Series,
        point: &Point,
        far: Place,
    ) -> Result<()> {
        let [x, y] = self.frame.area.nearest(far);
        let length = (far[0] - x).hypot(far[1] - y);
        let [dx, dy] = [far[0] - x, far[1] - y].map(|along| ARROWHEAD * along / length);
        let corner = |side: f64| [x - dx + side * dy, y - dy - side * dx];
        canvas.polygon(&[[x, y], corner(0.45), corner(-0.45)], series.colour, 1.0)?;
        if series.spread == Spread::BarsAlongX {
            let value =
                self.frame.heading.title.font.line(&(significant(point.x, 3) + series.footnote));
            let anchor = if dx > 0.0 { Anchor::Right } else { Anchor::Left };
            canvas.text(&value, [x - 1.3 * dx, y - value.height() / 2.0], anchor);
        }
        Ok(())
    }

    /// An interval that reaches zero runs off the low end of a log axis.
    fn interval(&self, series: &Series, point: &Point) -> Option<[Place; 2]> {
        let ruler = if series.spread == Spread::BarsAlongX { &self.frame.x } else { &self.frame.y };
        let low = if ruler.scale.log && point.low <= 0.0 {
            10f64.powf(ruler.scale.low - 1.0)
        } else {
            point.low
        };
        self.pair(series.interval(&Point { low, ..*point }))
    }
}

fn unbroken<T: Copy>(items: &[Option<T>]) -> impl Iterator<Item = Vec<T>> {
    let runs = items.split(Option::is_none).filter(|run| !run.is_empty());
    runs.map(|run| run.iter().flatten().copied().collect())
}

/// A lone point shows as a dot.
pub(super) fn line(canvas: &mut Canvas, series: &Series, places: &[Place]) -> Result<()> {
    match (series.dash, places) {
        (None, _) => Ok(()),
        (Some(_), &[place]) => canvas.disc(place, series.line_width, series.colour),
        (Some(dash), _) => canvas.line(places, series.colour, series.line_width, dash),
    }
}

pub(super) fn marker(canvas: &mut Canvas, series: &Series, [x, y]: Place) -> Result<()> {
    let radius = series.marker_radius;
    let fill = if series.hollow { WHITE } else { series.colour };
    // The radii give the shapes about the same weight. They alternate for the star.
    let (corners, turn, radii) = match series.marker {
        None => return Ok(()),
        Some(Marker::Circle) => {
            canvas.disc([x, y], radius, series.colour)?;
            return if series.hollow { canvas.disc([x, y], radius - THIN, fill) } else { Ok(()) };
        }
        Some(Marker::Ring) => return canvas.ring([x, y], 1.9 * radius, series.colour, THIN),
        Some(Marker::Square) => (4, 0.125, [1.05; 2]),
        Some(Marker::Triangle) => (3, 0.0, [1.1; 2]),
        Some(Marker::Diamond) => (4, 0.0, [1.1; 2]),
        Some(Marker::Star) => (10, 0.0, [1.5, 0.65]),
    };
    let corner = |index: usize| {
        let (sine, cosine) = (TAU * (turn + index as f64 / corners as f64)).sin_cos();
        let reach = radius * radii[index % 2];
        [x + reach * sine, y - reach * cosine]
    };
    let outline: Vec<Place> = (0..=corners).map(corner).collect();
    canvas.polygon(&outline, fill, 1.0)?;
    canvas.line(&outline, series.colour, THIN, Dash::Solid)
}
