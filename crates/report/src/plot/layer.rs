//! What a panel can hold.

use ndarray::Array2;

use super::colour::Colour;

#[derive(Clone, Debug)]
pub enum Layer {
    Series(Series),
    /// Coloured by the figure's colour bar. NaN is grey, and zero on a log scale is white.
    Heat(Grid<f64>),
    /// Faint shades on a logarithmic scale of their own. They show where a later map is white.
    Backdrop {
        label: String,
        grid: Grid<f64>,
    },
    /// Lines of text, centred on each place. They are left out of the figure's data.
    Labels(Vec<([f64; 2], Vec<String>)>),
    /// A categorical map. Cells without a colour are white.
    Cells(Grid<Option<Colour>>),
    /// A path whose steps the colour bar colours by their number.
    Track(Vec<[f64; 2]>),
    /// Many thin lines, such as a graph's edges.
    Segments {
        ends: Vec<[[f64; 2]; 2]>,
        colour: Colour,
    },
    /// Many discs, such as a graph's nodes. The radius is in units of x.
    Dots {
        centres: Vec<[f64; 2]>,
        radius: f64,
        colour: Colour,
    },
}

impl From<Series> for Layer {
    fn from(series: Series) -> Self {
        Self::Series(series)
    }
}

impl Layer {
    /// The places that the axes must reach. NaN asks nothing of an axis.
    pub(super) fn reach(&self) -> Vec<[f64; 2]> {
        match self {
            Self::Series(series) if series.off_scale => Vec::new(),
            Self::Series(series) => {
                let ends =
                    |point: &Point| series.interval(point).into_iter().chain([point.place()]);
                series.points.iter().flat_map(ends).collect()
            }
            Self::Heat(grid) | Self::Backdrop { grid, .. } => grid.corners().to_vec(),
            Self::Labels(labels) => labels.iter().map(|(place, _)| *place).collect(),
            Self::Cells(grid) => grid.corners().to_vec(),
            Self::Track(places) => places.clone(),
            Self::Segments { ends, .. } => ends.as_flattened().to_vec(),
            Self::Dots { centres, radius, .. } => {
                let corners = |&[x, y]: &[f64; 2]| [-radius, *radius].map(|r| [x + r, y + r]);
                centres.iter().flat_map(corners).collect()
            }
        }
    }
}

/// Cells, indexed [x, y], with y upward.
#[derive(Clone, Debug)]
pub struct Grid<T> {
    pub values: Array2<T>,
    /// The centre of cell [0, 0].
    pub origin: [f64; 2],
    pub cell: f64,
    /// A cell's height over its width, for a panel that is no map.
    pub stretch: f64,
}

impl<T> Grid<T> {
    /// Cell [i, j] is centred on (i, j).
    pub fn new(values: Array2<T>) -> Self {
        Self { values, origin: [0.0; 2], cell: 1.0, stretch: 1.0 }
    }

    pub(super) fn centre(&self, (i, j): (usize, usize)) -> [f64; 2] {
        [
            self.origin[0] + self.cell * i as f64,
            self.origin[1] + self.stretch * self.cell * j as f64,
        ]
    }

    /// The lower left and the upper right.
    pub fn corners(&self) -> [[f64; 2]; 2] {
        let corner = |[x, y]: [f64; 2]| [x - self.cell / 2.0, y - self.stretch * self.cell / 2.0];
        [(0, 0), self.values.dim()].map(|index| corner(self.centre(index)))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Point {
    pub x: f64,
    pub y: f64,
    pub low: f64,
    pub high: f64,
}

impl Point {
    pub fn within(x: f64, y: f64, low: f64, high: f64) -> Self {
        Self { x, y, low, high }
    }

    pub fn place(&self) -> [f64; 2] {
        [self.x, self.y]
    }
}

impl From<[f64; 2]> for Point {
    fn from([x, y]: [f64; 2]) -> Self {
        Self::within(x, y, f64::NAN, f64::NAN)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dash {
    Solid,
    Dashed,
    Dotted,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Marker {
    Circle,
    Square,
    Triangle,
    Diamond,
    Star,
    /// Open, to go round another marker.
    Ring,
}

/// How the points' intervals are drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Spread {
    Band,
    Bars,
    BarsAlongX,
}

/// A line, markers or both. A line breaks at NaN.
#[derive(Clone, Debug)]
pub struct Series {
    /// Its entry in the legend, unless empty.
    pub(super) label: String,
    /// Follows the label in the legend alone.
    pub(super) footnote: &'static str,
    pub(super) colour: Colour,
    pub(super) points: Vec<Point>,
    pub(super) dash: Option<Dash>,
    pub(super) line_width: f64,
    pub(super) marker: Option<Marker>,
    pub(super) marker_radius: f64,
    pub(super) hollow: bool,
    pub(super) spread: Spread,
    pub(super) in_legend: bool,
    pub(super) off_scale: bool,
}

impl Series {
    /// A solid line, with a band over the points' intervals.
    pub fn line(
        label: impl Into<String>,
        colour: Colour,
        points: impl IntoIterator<Item: Into<Point>>,
    ) -> Self {
        let label = label.into();
        Self {
            in_legend: !label.is_empty(),
            label,
            footnote: "",
            colour,
            points: points.into_iter().map(Into::into).collect(),
            dash: Some(Dash::Solid),
            line_width: 1.1,
            marker: None,
            marker_radius: 2.2,
            hollow: false,
            spread: Spread::Band,
            off_scale: false,
        }
    }

    pub fn footnote(self, footnote: &'static str) -> Self {
        Self { footnote, ..self }
    }

    pub fn dash(self, dash: Dash) -> Self {
        Self { dash: Some(dash), ..self }
    }

    pub fn thin(self) -> Self {
        Self { line_width: 0.6, ..self }
    }

    /// Marks each point, and draws its interval as an error bar.
    pub fn marked(self, marker: Marker) -> Self {
        Self { marker: Some(marker), spread: Spread::Bars, ..self }
    }

    /// Markers and error bars without the line.
    pub fn scattered(self, marker: Marker) -> Self {
        Self { dash: None, ..self.marked(marker) }
    }

    pub fn marker_radius(self, marker_radius: f64) -> Self {
        Self { marker_radius, ..self }
    }

    pub fn hollow(self, hollow: bool) -> Self {
        Self { hollow, ..self }
    }

    /// The points' intervals are of x.
    pub fn bars_along_x(self) -> Self {
        Self { spread: Spread::BarsAlongX, ..self }
    }

    /// The axes need not reach it. A marker beyond them becomes an arrowhead at the frame.
    pub fn off_scale(self, off_scale: bool) -> Self {
        Self { off_scale, ..self }
    }

    /// The label names the series in CSV only.
    pub fn unlisted(self) -> Self {
        Self { in_legend: false, ..self }
    }

    pub(super) fn interval(&self, point: &Point) -> [[f64; 2]; 2] {
        let along_x = self.spread == Spread::BarsAlongX;
        [point.low, point.high].map(|end| if along_x { [end, point.y] } else { [point.x, end] })
    }
}
