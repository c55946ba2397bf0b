//! Draws a figure that has been laid out: frames, axes, headings, legend and colour bar.

use anyhow::Result;

use super::{
    axis::Kind,
    canvas::{Anchor, Canvas, Place, Rect},
    colour::{GREY, GRID, INK},
    figure::{Figure, Panel},
    layer::Dash,
    layout::{BAR_WIDTH, Bar, Frame, Layout, WIND_ARROW},
    legend::{Key, LegendEntry},
    marks::{self, Painter},
    raster::{Shader, image_address},
    ruler::{LABEL_OFFSET, Ruler, TICK_LENGTH},
    text::{EDGE, WORD_GAP},
};
use crate::style::Style;

const MAX_SVG_BYTES: usize = 280_000;
const SHADES: usize = 128;
const FRAME_WIDTH: f64 = 0.5;

impl Figure {
    /// Data too dense for the size limit are thinned here, and stay whole in [`Figure::data`].
    pub fn svg(&self, style: &Style) -> Result<String> {
        let layout = Layout::new(self, self.page(style))?;
        let mut stride = 1;
        loop {
            let svg = figure(self, &layout, stride)?;
            if svg.len() <= MAX_SVG_BYTES || stride > 1 << 16 {
                return Ok(svg);
            }
            stride *= 2;
        }
    }
}

/// Draws every `stride`th point and cell.
fn figure(figure: &Figure, layout: &Layout, stride: usize) -> Result<String> {
    let mut canvas = Canvas::new(layout.size, layout.title.font.size);
    canvas.text(&layout.title, [layout.size[0] / 2.0, EDGE], Anchor::Centre);
    for entry in &layout.legend.entries {
        legend_entry(&mut canvas, entry)?;
    }
    let bars = figure.colour_bar.as_ref().zip(layout.bar.as_ref());
    let shader = bars.map(|(colours, bar)| Shader::new(colours.ramp, bar.ruler.scale, SHADES));
    for (content, frame) in figure.panels.iter().zip(&layout.frames) {
        panel(&mut canvas, content, &Painter { frame, shader: shader.as_ref(), stride })?;
    }
    if let Some((bar, shader)) = layout.bar.as_ref().zip(shader) {
        colour_bar(&mut canvas, figure, bar, &shader)?;
    }
    Ok(canvas.finish())
}

fn panel(canvas: &mut Canvas, panel: &Panel, painter: &Painter) -> Result<()> {
    let frame = painter.frame;
    let area = frame.area;
    if !panel.is_map {
        let level = |y| [area.at([0.0, y]), area.at([1.0, y])];
        canvas.strokes(frame.y.ticks.iter().map(|tick| level(tick.fraction)), GRID, 0.4);
    }
    canvas
        .clipped(area, |canvas| panel.layers.iter().try_for_each(|l| painter.layer(canvas, l)))?;
    if !panel.layers.iter().flat_map(|layer| layer.reach()).any(|p| frame.locate(p).is_some()) {
        let notice = frame.heading.title.font.line("no data");
        let [x, y] = area.at([0.5, 0.5]);
        canvas.text(&notice, [x, y - notice.height() / 2.0], Anchor::Centre);
    }
    if panel.axes.iter().any(|axis| axis.kind != Kind::Hidden) {
        canvas.line(&area.outline(), INK, FRAME_WIDTH, Dash::Solid)?;
    }
    x_axis(canvas, &frame.x, area);
    y_axis(canvas, &frame.y, area, Side::Left);
    heading(canvas, frame)
}

fn ticks(canvas: &mut Canvas, ruler: &Ruler, foot: impl Fn(f64) -> Place, [dx, dy]: [f64; 2]) {
    let major = ruler.ticks.iter().map(|tick| (tick.fraction, TICK_LENGTH));
    let minor = ruler.minor_ticks.iter().map(|&fraction| (fraction, TICK_LENGTH / 2.0));
    let stroke = |(fraction, length): (f64, f64)| {
        let [x, y] = foot(fraction);
        [[x, y], [x + dx * length, y + dy * length]]
    };
    canvas.strokes(major.chain(minor).map(stroke), INK, FRAME_WIDTH);
}

fn x_axis(canvas: &mut Canvas, ruler: &Ruler, area: Rect) {
    let foot = |fraction| area.at([fraction, 0.0]);
    ticks(canvas, ruler, foot, [0.0, 1.0]);
    for tick in &ruler.ticks {
        let [x, y] = foot(tick.fraction);
        canvas.text(&tick.label, [x, y + LABEL_OFFSET], Anchor::Centre);
    }
    let [x, y] = foot(0.5);
    canvas.text(&ruler.label, [x, y + ruler.tick_depth()], Anchor::Centre);
}

enum Side {
    Left,
    Right,
}

fn y_axis(canvas: &mut Canvas, ruler: &Ruler, area: Rect, side: Side) {
    let (edge, outward, anchor, label_offset) = match side {
        Side::Left => (0.0, -1.0, Anchor::Right, -ruler.depth()),
        Side::Right => (1.0, 1.0, Anchor::Left, ruler.tick_depth()),
    };
    let foot = |fraction| area.at([edge, fraction]);
    ticks(canvas, ruler, foot, [outward, 0.0]);
    for tick in &ruler.ticks {
        let [x, y] = foot(tick.fraction);
        canvas.text(
            &tick.label,
            [x + outward * LABEL_OFFSET, y - tick.label.height() / 2.0],
            anchor,
        );
    }
    let [x, y] = foot(0.5);
    canvas.text(&ruler.label, [x + label_offset, y], Anchor::Upright);
}

fn heading(canvas: &mut Canvas, Frame { area, heading, .. }: &Frame) -> Result<()> {
    let top = area.top - heading.height();
    canvas.text(&heading.letter, [area.left, top], Anchor::Left);
    canvas.text(&heading.title, [area.left + heading.indent(), top], Anchor::Left);
    if heading.wind.lines.is_empty() {
        return Ok(());
    }
    let (tip, y) = (area.right(), top + 0.54 * heading.wind.height());
    canvas.text(&heading.wind, [tip - WIND_ARROW - WORD_GAP, top], Anchor::Right);
    canvas.strokes([[[tip - WIND_ARROW, y], [tip - 2.0, y]]], INK, 0.6);
    canvas.polygon(&[[tip, y], [tip - 4.5, y - 1.7], [tip - 4.5, y + 1.7]], INK, 1.0)
}

fn legend_entry(canvas: &mut Canvas, entry: &LegendEntry) -> Result<()> {
    let ([left, top], width) = (entry.place, entry.key.width());
    let y = top + entry.label.font.line_height() / 2.0;
    canvas.text(&entry.label, [left + width + WORD_GAP, top], Anchor::Left);
    match &entry.key {
        Key::Series(series) => {
            marks::line(canvas, series, &[[left, y], [left + width, y]])?;
            marks::marker(canvas, series, [left + width / 2.0, y])
        }
        Key::Swatch(colour) => {
            let square = Rect { left, top: y - width / 2.0, width, height: width }.outline();
            canvas.polygon(&square, *colour, 1.0)?;
            canvas.line(&square, GREY, FRAME_WIDTH, Dash::Solid)
        }
    }
}

/// An end is pointed if values lie beyond it.
fn colour_bar(canvas: &mut Canvas, figure: &Figure, bar: &Bar, shader: &Shader) -> Result<()> {
    let Bar { area, ruler } = bar;
    canvas.image(*area, &image_address(shader.column().view(), 1)?);
    for (end, outward) in [(0.0, -1.0), (1.0, 1.0)] {
        let beyond =
            |&value: &f64| ruler.scale.fraction(value).is_some_and(|f| (f - end) * outward > 1e-9);
        if let Some(value) = figure.heat_values().find(beyond) {
            let tip = end + outward * 0.8 * BAR_WIDTH / area.height;
            let corners = [[0.0, end], [0.5, tip], [1.0, end]].map(|corner| area.at(corner));
            canvas.polygon(&corners, shader.colour(value), 1.0)?;
            canvas.line(&corners, INK, FRAME_WIDTH, Dash::Solid)?;
        }
    }
    y_axis(canvas, ruler, *area, Side::Right);
    canvas.line(&area.outline(), INK, FRAME_WIDTH, Dash::Solid)
}
