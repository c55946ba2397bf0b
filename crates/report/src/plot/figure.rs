//! Figures and their panels.

use anyhow::Result;
use plumetrace_base::ensure_usage;

use super::{
    axis::{Axis, Kind, Scale},
    colour::{ColourBar, INK, Ramp},
    layer::{Layer, Marker, Series},
};
use crate::style::{ColourScale, Style};

const POINTS_PER_MM: f64 = 72.0 / 25.4;

/// A journal's column widths.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Width {
    Single,
    Double,
}

#[derive(Clone, Debug)]
pub struct Figure {
    /// The stem of its files, and its key in the study's `[report.figures]`.
    pub name: String,
    /// Its entry in the page's list of figures.
    pub short_title: String,
    pub caption: String,
    pub panels: Vec<Panel>,
    pub(super) title: String,
    pub(super) width: Width,
    pub(super) columns: usize,
    pub(super) colour_bar: Option<ColourBar>,
    /// Whether all panels have the same x range, and the same y range.
    pub(super) shared: [bool; 2],
    /// Whether the legend explains the colours of zero and of missing data.
    pub(super) swatches: bool,
}

#[derive(Clone, Debug)]
pub struct Panel {
    pub(super) title: String,
    pub(super) axes: [Axis; 2],
    pub(super) layers: Vec<Layer>,
    /// Whether x and y are drawn to the same scale.
    pub(super) is_map: bool,
    pub(super) wind: bool,
}

/// The size that a study's style gives a figure.
#[derive(Clone, Copy)]
pub(super) struct Page {
    pub width: f64,
    pub height: Option<f64>,
    pub font_size: f64,
}

impl Figure {
    /// One panel fills a single column. More fill a double column, two or three abreast.
    pub fn new(
        name: impl Into<String>,
        caption: impl Into<String>,
        panels: impl IntoIterator<Item = Panel>,
    ) -> Self {
        let panels: Vec<Panel> = panels.into_iter().collect();
        let name = name.into();
        Self {
            short_title: crate::markup::heading_from(&name),
            name,
            caption: caption.into(),
            title: String::new(),
            width: if panels.len() > 1 { Width::Double } else { Width::Single },
            columns: if panels.len() == 4 { 2 } else { panels.len().clamp(1, 3) },
            panels,
            colour_bar: None,
            shared: [false; 2],
            swatches: true,
        }
    }

    pub fn listed_as(self, short_title: &str) -> Self {
        Self { short_title: short_title.to_owned(), ..self }
    }

    pub fn arranged(self, width: Width, columns: usize) -> Self {
        Self { width, columns: columns.clamp(1, self.panels.len().max(1)), ..self }
    }

    /// It is left out if no layer uses it.
    pub fn colour_bar(self, axis: Axis, ramp: Ramp) -> Self {
        let used = self.layers().any(|layer| matches!(layer, Layer::Heat(_) | Layer::Track(_)));
        Self { colour_bar: used.then_some(ColourBar { axis, ramp }), ..self }
    }

    /// Keeps the layout the same whatever values the maps hold, as the frames of a film need.
    pub fn with_fixed_layout(self) -> Self {
        Self { swatches: false, ..self }
    }

    pub fn share_x(self) -> Self {
        Self { shared: [true, self.shared[1]], ..self }
    }

    pub fn share_y(self) -> Self {
        Self { shared: [self.shared[0], true], ..self }
    }

    /// Applies the study's titles, labels and ranges.
    pub fn restyle(&mut self, style: &Style) -> Result<()> {
        let Some(own) = style.figures.get(&self.name) else {
            return Ok(());
        };
        self.title = own.title.clone().unwrap_or_default();
        self.caption = own.caption.clone().unwrap_or_else(|| self.caption.clone());
        let restyle = |axis: &mut Axis,
                       key: &str,
                       label: &Option<String>,
                       range: Option<[f64; 2]>| {
            ensure_usage!(
                axis.kind != Kind::Log || range.is_none_or(|[low, _]| low > 0.0),
                "report.figures.{}.{key}_range must be positive, since that axis is logarithmic",
                self.name
            );
            axis.label = label.clone().unwrap_or_else(|| axis.label.clone());
            axis.limits = range.map_or(axis.limits, |range| range.map(Some));
            anyhow::Ok(())
        };
        for Panel { axes: [x, y], .. } in &mut self.panels {
            restyle(x, "x", &own.x_label, own.x_range)?;
            restyle(y, "y", &own.y_label, own.y_range)?;
        }
        let bar = self.colour_bar.as_mut();
        bar.map_or(Ok(()), |bar| {
            if let Some(scale) = own.colour_scale {
                let axis = if scale == ColourScale::Log { Axis::log } else { Axis::linear };
                bar.axis = axis(bar.axis.label.clone());
            }
            restyle(&mut bar.axis, "colour", &own.colour_label, own.colour_range)
        })
    }

    pub fn width_mm(&self, style: &Style) -> f64 {
        let own = style.figures.get(&self.name).and_then(|own| own.width_mm);
        own.unwrap_or(match self.width {
            Width::Single => style.single_column_mm,
            Width::Double => style.double_column_mm,
        })
    }

    pub(super) fn page(&self, style: &Style) -> Page {
        let height = style.figures.get(&self.name).and_then(|own| own.height_mm);
        Page {
            width: self.width_mm(style) * POINTS_PER_MM,
            height: height.map(|mm| mm * POINTS_PER_MM),
            font_size: style.font_size_pt,
        }
    }

    /// The scale of `panel` along x (0) or y (1).
    pub(super) fn scale(&self, panel: &Panel, dimension: usize) -> Scale {
        let panels =
            if self.shared[dimension] { &self.panels } else { std::slice::from_ref(panel) };
        let layers = || panels.iter().flat_map(|panel| &panel.layers);
        let scale = |layers: &mut dyn Iterator<Item = &Layer>, padding| {
            let values = layers.flat_map(Layer::reach).map(|place| place[dimension]);
            panel.axes[dimension].scale(values, padding)
        };
        let mut tiles =
            layers().filter(|layer| matches!(layer, Layer::Heat(_) | Layer::Cells(_))).peekable();
        // A map fills its frame, unless something reaches beyond it.
        let filled = tiles.peek().is_some() && scale(&mut tiles, 0.0) == scale(&mut layers(), 0.0);
        scale(&mut layers(), if filled { 0.0 } else { 0.04 })
    }

    pub(super) fn layers(&self) -> impl Iterator<Item = &Layer> {
        self.panels.iter().flat_map(|panel| &panel.layers)
    }

    /// The values that the colour bar colours.
    pub fn heat_values(&self) -> impl Iterator<Item = f64> {
        self.layers().flat_map(|layer| match layer {
            Layer::Heat(grid) => grid.values.iter().copied().collect(),
            Layer::Track(places) => (0..places.len()).map(|step| step as f64).collect(),
            _ => Vec::new(),
        })
    }
}

impl Panel {
    pub fn new(x: Axis, y: Axis) -> Self {
        Self { title: String::new(), axes: [x, y], layers: Vec::new(), is_map: false, wind: false }
    }

    /// A panel with equal scales on its axes.
    pub fn map(x: Axis, y: Axis) -> Self {
        Self { is_map: true, ..Self::new(x, y) }
    }

    pub fn title(self, title: impl Into<String>) -> Self {
        Self { title: title.into(), ..self }
    }

    pub fn with(self, layer: impl Into<Layer>) -> Self {
        self.with_all([layer])
    }

    pub fn with_all(mut self, layers: impl IntoIterator<Item: Into<Layer>>) -> Self {
        self.layers.extend(layers.into_iter().map(Into::into));
        self
    }

    /// Puts `layer` under all the others.
    pub fn over(mut self, layer: Layer) -> Self {
        self.layers.insert(0, layer);
        self
    }

    pub fn ranges(mut self, ranges: [[f64; 2]; 2]) -> Self {
        self.axes.iter_mut().zip(ranges).for_each(|(axis, range)| axis.limits = range.map(Some));
        self
    }

    /// The width of what it holds over the height.
    pub fn aspect(&self) -> f64 {
        let span = |dimension: usize| {
            let values = self.layers.iter().flat_map(Layer::reach).map(|place| place[dimension]);
            self.axes[dimension].scale(values, 0.0).span()
        };
        span(0) / span(1)
    }

    /// Marks the source at the origin and, if there is a wind, that it blows toward +x.
    pub fn source_and_wind(self, wind: bool) -> Self {
        let source = Series::line("source", INK, [[0.0, 0.0]]).scattered(Marker::Star);
        self.with(source.hollow(true).marker_radius(2.6)).wind(wind)
    }

    pub fn wind(self, wind: bool) -> Self {
        Self { wind, ..self }
    }
}

/// a, b, …, z, aa, ab, …
pub(super) fn panel_letter(index: usize) -> String {
    let last = char::from(b'a' + (index % 26) as u8);
    if index < 26 { last.to_string() } else { format!("{}{last}", panel_letter(index / 26 - 1)) }
}
