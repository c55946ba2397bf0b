//! Where each part of a figure goes.
//!
//! Ticks and line breaks depend on the panels' size, and the size on the room that they take. So
//! the margins start at nothing and grow until all that they must hold fits.

use anyhow::Result;
use plumetrace_base::ensure_usage;

use super::{
    axis::{Kind, Scale},
    canvas::Rect,
    figure::{Figure, Page, Panel, panel_letter},
    layer::Layer,
    legend::Legend,
    ruler::{Direction, Ruler},
    text::{Block, EDGE, Font, WORD_GAP},
};

pub(super) const BAR_WIDTH: f64 = 7.0;
pub(super) const WIND_ARROW: f64 = 14.0;
const GUTTER: f64 = 7.0;
const LEAST_SIDE: f64 = 36.0;
const MAX_BAR_HEIGHT: f64 = 150.0;

pub(super) struct Layout {
    pub size: [f64; 2],
    pub title: Block,
    pub legend: Legend,
    pub frames: Vec<Frame>,
    pub bar: Option<Bar>,
}

/// A panel's plotting area and what surrounds it.
pub(super) struct Frame {
    pub area: Rect,
    pub x: Ruler,
    pub y: Ruler,
    pub heading: Heading,
}

pub(super) struct Heading {
    pub letter: Block,
    pub title: Block,
    pub wind: Block,
}

pub(super) struct Bar {
    pub area: Rect,
    pub ruler: Ruler,
}

/// The room before and after each column and each row.
#[derive(Clone, PartialEq)]
struct Margins {
    columns: Vec<[f64; 2]>,
    rows: Vec<[f64; 2]>,
    bar: f64,
}

struct Planner<'a> {
    figure: &'a Figure,
    page: Page,
    font: Font,
    scales: Vec<[Scale; 2]>,
    /// Where the first row starts.
    top: f64,
}

impl Layout {
    pub fn new(figure: &Figure, page: Page) -> Result<Self> {
        let font = Font { size: page.font_size, bold: false };
        let title = font.bold().wrap(&figure.title, page.width - 2.0 * EDGE);
        let legend = Legend::new(figure, font, EDGE + title.height(), page.width);
        let scales = figure.panels.iter().map(|panel| [0, 1].map(|d| figure.scale(panel, d)));
        let planner = Planner { figure, page, font, scales: scales.collect(), top: legend.bottom };
        let mut margins = Margins {
            columns: vec![[0.0; 2]; figure.columns],
            rows: vec![[0.0; 2]; figure.panels.len().div_ceil(figure.columns)],
            bar: 0.0,
        };
        loop {
            let (frames, bottom) = planner.frames(&margins)?;
            let bar = planner.bar(&frames, &margins);
            let needed = margins.grown_for(&frames, bar.as_ref());
            if needed == margins {
                return Ok(Self { size: [page.width, bottom + EDGE], title, legend, frames, bar });
            }
            margins = needed;
        }
    }
}

impl Margins {
    fn grown_for(&self, frames: &[Frame], bar: Option<&Bar>) -> Self {
        // Whole points, so that the growth ends.
        let grow = |margin: &mut f64, needed: f64| *margin = margin.max(needed.ceil());
        let mut grown = self.clone();
        for (index, Frame { area, x, y, heading }) in frames.iter().enumerate() {
            let [left, right] = &mut grown.columns[index % self.columns.len()];
            let [above, below] = &mut grown.rows[index / self.columns.len()];
            let (across, up) = (x.overhang(area.width), y.overhang(area.height));
            grow(left, y.depth().max(across[0]));
            grow(right, across[1]);
            grow(above, heading.height().max(up[1]));
            grow(below, x.depth().max(up[0]));
        }
        if let Some(bar) = bar {
            grow(&mut grown.bar, GUTTER + BAR_WIDTH + bar.ruler.depth());
            let ends = bar.ruler.overhang(bar.area.height).map(|past| past.max(BAR_WIDTH));
            grow(&mut grown.rows[0][0], ends[1]);
            grow(&mut grown.rows[self.rows.len() - 1][1], ends[0]);
        }
        grown
    }
}

/// The length that margins and the gutters between them take.
fn taken(margins: &[[f64; 2]]) -> f64 {
    margins.as_flattened().iter().sum::<f64>() + GUTTER * (margins.len() as f64 - 1.0)
}

impl Planner<'_> {
    /// The frames, and where the last row ends.
    fn frames(&self, margins: &Margins) -> Result<(Vec<Frame>, f64)> {
        let columns = self.figure.columns;
        let free = self.page.width - 2.0 * EDGE - margins.bar - taken(&margins.columns);
        let width = free / columns as f64;
        ensure_usage!(
            width >= LEAST_SIDE,
            "the labels of figure `{0}` leave no room for its panels: raise report.figures.{0}.width_mm",
            self.figure.name
        );
        let (mut frames, mut top) = (Vec::new(), self.top);
        for (row, [above, below]) in margins.rows.iter().enumerate() {
            let indices = row * columns..self.figure.panels.len().min((row + 1) * columns);
            let heights = indices.clone().map(|index| self.height(index, width, margins));
            let height = heights.fold(LEAST_SIDE, f64::max);
            let mut left = EDGE;
            for (index, [before, after]) in indices.zip(&margins.columns) {
                let area = Rect { left: left + before, top: top + above, width, height };
                frames.push(self.frame(index, area));
                left = area.right() + after + GUTTER;
            }
            top += above + height + below + GUTTER;
        }
        self.drop_repeated_labels(&mut frames);
        Ok((frames, top - GUTTER))
    }

    fn height(&self, index: usize, width: f64, margins: &Margins) -> f64 {
        let (panel, [x, y]) = (&self.figure.panels[index], self.scales[index]);
        if panel.is_map {
            return width * (y.span() / x.span()).min(1.5);
        }
        let asked = self.page.height.map(|height| {
            (height - self.top - EDGE - taken(&margins.rows)) / margins.rows.len() as f64
        });
        let Kind::Categories(names) = &panel.axes[1].kind else {
            return asked.unwrap_or((0.72 * width).clamp(85.0, 150.0));
        };
        let ruler = Ruler::new(&panel.axes[1], y, Direction::Vertical, width, self.font);
        let tallest = ruler.ticks.iter().map(|tick| tick.label.height()).fold(0.0, f64::max);
        let written = panel.layers.iter().any(|layer| matches!(layer, Layer::Labels(_)));
        let row = if written { tallest.max(3.3 * self.font.line_height()) } else { tallest };
        asked.unwrap_or(0.0).max(names.len() as f64 * (row + 2.0))
    }

    fn frame(&self, index: usize, area: Rect) -> Frame {
        let (panel, [mut x, mut y]) = (&self.figure.panels[index], self.scales[index]);
        if panel.is_map {
            let per_point = (x.span() / area.width).max(y.span() / area.height);
            (x, y) = (x.spanning(per_point * area.width), y.spanning(per_point * area.height));
        }
        Frame {
            area,
            x: Ruler::new(&panel.axes[0], x, Direction::Horizontal, area.width, self.font),
            y: Ruler::new(&panel.axes[1], y, Direction::Vertical, area.height, self.font),
            heading: self.heading(index, panel, area.width),
        }
    }

    fn heading(&self, index: usize, panel: &Panel, width: f64) -> Heading {
        let lettered = self.figure.panels.len() > 1;
        let letter = if lettered { format!("({})", panel_letter(index)) } else { String::new() };
        let mut heading = Heading {
            letter: self.font.bold().line(&letter),
            title: self.font.line(""),
            wind: self.font.line(if panel.wind { "wind" } else { "" }),
        };
        let room = width - heading.indent();
        heading.title = self.font.wrap(&panel.title, room);
        // The wind's arrow gives way to a title that needs its place.
        if heading.title.width() + heading.wind.width() + WIND_ARROW + 2.0 * WORD_GAP > room {
            heading.wind = self.font.line("");
        }
        heading
    }

    /// An axis is labelled once where the panel below, or to the left, has the same one.
    fn drop_repeated_labels(&self, frames: &mut [Frame]) {
        let (panels, columns) = (&self.figure.panels, self.figure.columns);
        for (index, panel) in panels.iter().enumerate() {
            let below = index + columns;
            if panels.get(below).is_some_and(|other| other.axes[0] == panel.axes[0])
                && frames[below].x.scale == frames[index].x.scale
            {
                frames[index].x.drop_labels();
            }
            if index % columns > 0
                && panels[index - 1].axes[1] == panel.axes[1]
                && frames[index - 1].y.scale == frames[index].y.scale
            {
                frames[index].y.drop_labels();
            }
        }
    }

    fn bar(&self, frames: &[Frame], margins: &Margins) -> Option<Bar> {
        let axis = &self.figure.colour_bar.as_ref()?.axis;
        let (top, bottom) = (frames.first()?.area.top, frames.last()?.area.bottom());
        let height =
            if margins.rows.len() > 1 { MAX_BAR_HEIGHT.min(bottom - top) } else { bottom - top };
        let left = self.page.width - EDGE - margins.bar + GUTTER;
        let scale = axis.scale(self.figure.heat_values(), 0.0);
        Some(Bar {
            area: Rect { left, top: (top + bottom - height) / 2.0, width: BAR_WIDTH, height },
            ruler: Ruler::new(axis, scale, Direction::Vertical, height, self.font),
        })
    }
}

impl Heading {
    pub fn height(&self) -> f64 {
        let text = self.title.height().max(self.letter.height()).max(self.wind.height());
        if text > 0.0 { text + 2.0 } else { 0.0 }
    }

    /// Where the title starts.
    pub fn indent(&self) -> f64 {
        if self.letter.lines.is_empty() { 0.0 } else { self.letter.width() + WORD_GAP }
    }
}

impl Frame {
    /// Where a pair of values falls on the page. Far outliers are drawn nearer, out of sight.
    pub fn locate(&self, [x, y]: [f64; 2]) -> Option<[f64; 2]> {
        let fractions = [self.x.scale.fraction(x)?, self.y.scale.fraction(y)?];
        Some(self.area.at(fractions.map(|fraction| fraction.clamp(-1e3, 1e3))))
    }
}
