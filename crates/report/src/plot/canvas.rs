//! An SVG page. Plotters draws the shapes; we add what its backend lacks: styled text, images,
//! dashes, clipping and compact paths.

use anyhow::Result;
use plotters::prelude::{Color, DrawingBackend, SVGBackend};

use super::{
    colour::{Colour, INK, css},
    layer::Dash,
    text::{Block, FONT_FAMILY, Font},
};
use crate::markup::{self, Letter, Level};

/// Plotters takes whole coordinates.
const UNITS_PER_POINT: f64 = 10.0;

pub(super) type Place = [f64; 2];

#[derive(Clone, Copy, Debug)]
pub(super) struct Rect {
    pub left: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
}

impl Rect {
    pub fn right(self) -> f64 {
        self.left + self.width
    }

    pub fn bottom(self) -> f64 {
        self.top + self.height
    }

    /// The place at these fractions of the way right and up.
    pub fn at(self, [x, y]: [f64; 2]) -> Place {
        [self.left + x * self.width, self.bottom() - y * self.height]
    }

    /// `place` itself if it is inside.
    pub fn nearest(self, [x, y]: Place) -> Place {
        [x.clamp(self.left, self.right()), y.clamp(self.top, self.bottom())]
    }

    pub fn outline(self) -> [Place; 5] {
        [[0., 0.], [1., 0.], [1., 1.], [0., 1.], [0., 0.]].map(|corner| self.at(corner))
    }

    fn attributes(self) -> String {
        let [x, y, right, bottom] = [self.left, self.top, self.right(), self.bottom()].map(units);
        format!(r#"x="{x}" y="{y}" width="{}" height="{}""#, right - x, bottom - y)
    }
}

/// How text hangs from its place, which is on the text's top edge.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Anchor {
    Left,
    Centre,
    Right,
    /// Centred, and read from bottom to top.
    Upright,
}

pub(super) struct Canvas {
    svg: String,
    clips: usize,
}

fn units(points: f64) -> i32 {
    (points * UNITS_PER_POINT).round() as i32
}

fn coordinates(&[x, y]: &Place) -> (i32, i32) {
    (units(x), units(y))
}

impl Canvas {
    pub fn new([width, height]: [f64; 2], font_size: f64) -> Self {
        let [columns, rows, font_size] = [width, height, font_size].map(units);
        let [width, height] = [columns, rows].map(|side| f64::from(side) / UNITS_PER_POINT);
        let svg = format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" xmlns:xlink=\"http://www.w3.org/1999/xlink\" \
             width=\"{width}pt\" height=\"{height}pt\" viewBox=\"0 0 {columns} {rows}\" \
             font-family=\"{FONT_FAMILY}\" font-size=\"{font_size}\" fill=\"{}\" \
             stroke-linejoin=\"round\" stroke-linecap=\"round\">\n\
             <rect width=\"{columns}\" height=\"{rows}\" fill=\"#fff\"/>\n",
            css(INK)
        );
        Self { svg, clips: 0 }
    }

    pub fn finish(self) -> String {
        self.svg + "</svg>\n"
    }

    pub fn line(&mut self, places: &[Place], colour: Colour, width: f64, dash: Dash) -> Result<()> {
        let pattern = match dash {
            Dash::Solid => None,
            Dash::Dashed => Some([3.2, 2.8]),
            Dash::Dotted => Some([0.1, 2.2]),
        };
        let style = colour.stroke_width(units(width) as u32);
        let line = shape(|backend| Ok(backend.draw_path(places.iter().map(coordinates), &style)?))?;
        self.svg += &match pattern.map(|pattern| pattern.map(units)) {
            Some([on, off]) => format!("<g stroke-dasharray=\"{on} {off}\">{line}</g>\n"),
            None => line,
        };
        Ok(())
    }

    pub fn polygon(&mut self, corners: &[Place], colour: Colour, opacity: f64) -> Result<()> {
        let corners = corners.iter().map(coordinates);
        self.svg += &shape(|backend| Ok(backend.fill_polygon(corners, &colour.mix(opacity))?))?;
        Ok(())
    }

    pub fn disc(&mut self, centre: Place, radius: f64, colour: Colour) -> Result<()> {
        let (centre, radius) = (coordinates(&centre), units(radius) as u32);
        self.svg += &shape(|backend| Ok(backend.draw_circle(centre, radius, &colour, true)?))?;
        Ok(())
    }

    /// Many strokes as one element. A stroke of no length is a dot.
    pub fn strokes(
        &mut self,
        ends: impl IntoIterator<Item = [Place; 2]>,
        colour: Colour,
        width: f64,
    ) {
        let mut pen = None;
        let stroke = |ends: [Place; 2]| {
            let [(x, y), (to_x, to_y)] = ends.each_ref().map(coordinates);
            let is_joined = pen.replace((to_x, to_y)) == Some((x, y));
            let start = if is_joined { String::new() } else { format!("M{x} {y}") };
            format!("{start}l{} {}", to_x - x, to_y - y)
        };
        let path: String = ends.into_iter().map(stroke).collect();
        if !path.is_empty() {
            let (colour, width) = (css(colour), units(width).max(1));
            self.svg += &format!(
                "<path fill=\"none\" stroke=\"{colour}\" stroke-width=\"{width}\" d=\"{path}\"/>\n"
            );
        }
    }

    pub fn image(&mut self, area: Rect, address: &str) {
        self.svg += &format!(
            "<image {} preserveAspectRatio=\"none\" image-rendering=\"optimizeSpeed\" \
             style=\"image-rendering:pixelated\" xlink:href=\"{address}\"/>\n",
            area.attributes()
        );
    }

    pub fn clipped(
        &mut self,
        area: Rect,
        draw: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.clips += 1;
        self.svg += &format!(
            "<clipPath id=\"panel{0}\"><rect {1}/></clipPath>\n<g clip-path=\"url(#panel{0})\">\n",
            self.clips,
            area.attributes()
        );
        draw(self)?;
        self.svg += "</g>\n";
        Ok(())
    }

    /// An unfilled circle.
    pub fn ring(&mut self, centre: Place, radius: f64, colour: Colour, width: f64) -> Result<()> {
        let (centre, radius) = (coordinates(&centre), units(radius) as u32);
        let style = colour.stroke_width(units(width) as u32);
        self.svg += &shape(|backend| Ok(backend.draw_circle(centre, radius, &style, false)?))?;
        Ok(())
    }

    pub fn text(&mut self, block: &Block, [x, y]: Place, anchor: Anchor) {
        let font = block.font;
        let weight = if font.bold { " font-weight=\"bold\"" } else { "" };
        let alignment = match anchor {
            Anchor::Left => "start",
            Anchor::Centre | Anchor::Upright => "middle",
            Anchor::Right => "end",
        };
        for (index, line) in block.lines.iter().enumerate() {
            let baseline = (index as f64 + 0.76) * font.line_height();
            let place = if anchor == Anchor::Upright {
                format!("transform=\"translate({} {}) rotate(-90)\"", units(x + baseline), units(y))
            } else {
                format!("x=\"{}\" y=\"{}\"", units(x), units(y + baseline))
            };
            let spans = spans(line, font);
            self.svg +=
                &format!("<text {place} text-anchor=\"{alignment}\"{weight}>{spans}</text>\n");
        }
    }
}

/// The element that `draw` makes, without the document that plotters puts round it.
fn shape(draw: impl FnOnce(&mut SVGBackend) -> Result<()>) -> Result<String> {
    let mut document = String::new();
    draw(&mut SVGBackend::with_string(&mut document, (0, 0)))?;
    Ok(document.split_inclusive('\n').filter(|line| line.ends_with("/>\n")).collect())
}

/// Scripts move by `dy`, which more programs honour than `baseline-shift`.
fn spans(line: &[Letter], font: Font) -> String {
    let (mut spans, mut current_drop) = (String::new(), 0);
    for run in markup::runs(line) {
        let level = run.look.level;
        let drop = match level {
            Level::Base => 0,
            Level::Sub => units(0.2 * font.size),
            Level::Super => units(-0.38 * font.size),
        };
        let attributes = [
            (drop != current_drop).then(|| format!(" dy=\"{}\"", drop - current_drop)),
            (level != Level::Base)
                .then(|| format!(" font-size=\"{}\"", units(font.size_at(level)))),
            run.look.italic.then(|| " font-style=\"italic\"".to_owned()),
        ];
        let attributes: String = attributes.into_iter().flatten().collect();
        // Some programs drop a plain space at the start of a span.
        let text = match markup::escape(&run.text) {
            text if text.starts_with(' ') && !attributes.is_empty() => {
                text.replacen(' ', "\u{a0}", 1)
            }
            text => text,
        };
        spans += &if attributes.is_empty() {
            text
        } else {
            format!("<tspan{attributes}>{text}</tspan>")
        };
        current_drop = drop;
    }
    spans
}
