//! How an episode starts and ends.

use std::{fmt, str::FromStr};

use anyhow::Result;
use plumetrace_base::{
    choices, ensure_usage,
    geometry::{Cell, Indices, Offset, Shape},
    parsed_flag_value, settings,
    settings::names::{MARGIN, SOURCE_RADIUS, SOURCE_SHIFT, START},
};
use serde::{Deserialize, Serialize};

const MAX_SOURCE_RADIUS: f64 = 32.0;
const MAX_MARGIN: usize = 1000;

settings! {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(default, deny_unknown_fields)]
    pub struct Protocol {
        /// Where an episode starts: hit, hit-beyond:D, edge, anywhere, distance:D, cell:X,Y[,Z] or
        /// region:X0:X1,Y0:Y1[,Z0:Z1]
        pub start: Start = Start::Hit => value("WHERE"),
        /// What the searcher believes before it observes [default: starts for hit-beyond and region, and otherwise uniform]
        pub prior: Option<Prior>,
        /// The source is found within this Euclidean distance, in cells
        pub source_radius: f64 = 0.0 => value("R").hyphens(),
        /// Measure the radius from this point of the source's cell, whose faces are at ±0.5
        pub source_shift: Vec<f64> => value("DX,DY[,DZ]").commas().hyphens(),
        /// Widen the arena by this many cells on every side
        pub margin: usize = 0 => value("CELLS"),
    }
}

choices! {
    pub enum Prior {
        /// The source may be in any cell of the arena
        Uniform = "uniform",
        /// The searcher knows how starts are drawn
        Starts = "starts",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Start {
    Hit,
    /// A hit at a Manhattan distance above this.
    HitBeyond(usize),
    /// The window's downwind edge, weighted by the chance of a hit.
    Edge,
    Anywhere,
    /// At this Manhattan distance from the source.
    Distance(usize),
    /// This cell of the window.
    Cell(Indices),
    /// Any cell of the window from the first indices up to, but not including, the second.
    Region(Indices, Indices),
}

impl Start {
    pub fn is_at_a_hit(self) -> bool {
        matches!(self, Self::Hit | Self::HitBeyond(_))
    }
}

parsed_flag_value!(Start);

impl Protocol {
    pub fn validate(&self, axes: usize) -> Result<()> {
        ensure_usage!(
            (0.0..=MAX_SOURCE_RADIUS).contains(&self.source_radius),
            "{SOURCE_RADIUS} must be from 0 to {MAX_SOURCE_RADIUS}"
        );
        ensure_usage!(
            [0, axes].contains(&self.source_shift.len())
                && self.source_shift.iter().all(|shift| shift.abs() <= 0.5),
            "{SOURCE_SHIFT} needs {axes} numbers from -0.5 to 0.5"
        );
        ensure_usage!(self.margin <= MAX_MARGIN, "{MARGIN} must be at most {MAX_MARGIN}");
        ensure_usage!(
            !matches!(self.start, Start::Region(first, _) if first.len() != axes),
            "{START} {} needs a range for each of {axes} axes",
            self.start
        );
        Ok(())
    }

    pub fn prior(&self) -> Prior {
        self.prior.unwrap_or(match self.start {
            Start::HitBeyond(_) | Start::Region(..) => Prior::Starts,
            _ => Prior::Uniform,
        })
    }

    /// Whether `offset` is too near the source for a start.
    #[inline]
    pub fn is_too_near(&self, offset: Offset) -> bool {
        self.finds(offset)
            || matches!(self.start, Start::HitBeyond(moves) if offset.manhattan() <= moves)
    }

    /// Whether a searcher at `offset` from the source's cell has found the source.
    #[inline]
    pub fn finds(&self, offset: Offset) -> bool {
        if offset.manhattan() == 0 || self.source_radius == 0.0 {
            return offset.manhattan() == 0;
        }
        let shift = |axis| self.source_shift.get(axis).copied().unwrap_or(0.0);
        let gaps = (0..3).map(|axis| offset.components()[axis] as f64 - shift(axis));
        // The nudge lets a radius typed as 1.41421356 hold the diagonal.
        gaps.map(|gap| gap * gap).sum::<f64>().sqrt() <= self.source_radius + 1e-7
    }

    /// Every offset that [`finds`](Self::finds) the source on a grid of that many axes.
    pub fn disc(&self, axes: usize) -> Vec<Offset> {
        let reach = (self.source_radius + 0.5) as usize;
        let cube = Shape::new(&vec![2 * reach + 1; axes]);
        let centre = Cell::from(cube.sides().map(|side| side / 2));
        cube.cells().map(|cell| cell - centre).filter(|&offset| self.finds(offset)).collect()
    }

    /// The weight of each cell of a window as a start, before anything is observed there.
    pub fn start_weights(
        &self,
        (window, source): (Shape, Cell),
        hit: impl Fn(Cell) -> f64,
    ) -> Result<Vec<f64>> {
        let start = self.start;
        ensure_usage!(
            !matches!(start, Start::Region(_, end) if end.iter().zip(&*window).any(|(end, side)| end > side)),
            "{START} {start} reaches past the window of {window} cells"
        );
        let weight = |cell: Cell| match start {
            _ if self.is_too_near(cell - source) => 0.0,
            Start::Hit | Start::HitBeyond(_) | Start::Anywhere => 1.0,
            Start::Region(first, end) => {
                let mut ranges = first.iter().zip(&*end).zip(cell.indices());
                f64::from(ranges.all(|((&first, &end), index)| (first..end).contains(&index)))
            }
            Start::Edge if cell.x + 1 == window[0] => hit(cell),
            Start::Edge => 0.0,
            Start::Distance(moves) => f64::from((cell - source).manhattan() == moves),
            Start::Cell(indices) => f64::from(indices.cell_in(window) == Some(cell)),
        };
        let weights: Vec<f64> = window.cells().map(weight).collect();
        ensure_usage!(
            weights.iter().any(|&weight| weight > 0.0),
            "{START} {start} allows no start in a window of {window} cells with the source at {}{}",
            window.indices(source),
            if self.source_radius > 0.0 {
                format!(", outside {SOURCE_RADIUS}")
            } else {
                String::new()
            }
        );
        Ok(weights)
    }
}

impl FromStr for Start {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let distance = |moves: &str| {
            moves
                .trim()
                .parse()
                .map_err(|_| format!("the distance `{moves}` is not a whole number"))
        };
        match text.split_once(':').unwrap_or((text, "")) {
            ("hit", "") => Ok(Self::Hit),
            ("hit-beyond", moves) => distance(moves).map(Self::HitBeyond),
            ("edge", "") => Ok(Self::Edge),
            ("anywhere", "") => Ok(Self::Anywhere),
            ("distance", moves) => distance(moves).map(Self::Distance),
            ("cell", indices) => indices.parse().map(Self::Cell),
            ("region", ranges) => region(ranges),
            _ => Err(format!(
                "`{text}` is not hit, hit-beyond:D, edge, anywhere, distance:D, cell:X,Y[,Z] or \
                 region:X0:X1,Y0:Y1[,Z0:Z1]"
            )),
        }
    }
}

fn region(ranges: &str) -> Result<Start, String> {
    let range = |text: &str| {
        let (first, end) = text.split_once(':')?;
        let [first, end] = [first, end].map(|index| index.trim().parse::<usize>().ok());
        first.zip(end).filter(|(first, end)| first < end)
    };
    let wrong = |text| {
        format!(
            "`{text}` is no range FIRST:END of the window's cells, which count from 0 and stop before END"
        )
    };
    let ranges = ranges.split(',').map(|text| range(text).ok_or_else(|| wrong(text)));
    let (first, end): (Vec<_>, Vec<_>) = ranges.collect::<Result<_, _>>()?;
    Ok(Start::Region(first.try_into()?, end.try_into()?))
}

impl fmt::Display for Start {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Hit => f.write_str("hit"),
            Self::HitBeyond(moves) => write!(f, "hit-beyond:{moves}"),
            Self::Edge => f.write_str("edge"),
            Self::Anywhere => f.write_str("anywhere"),
            Self::Distance(moves) => write!(f, "distance:{moves}"),
            Self::Cell(indices) => write!(f, "cell:{indices}"),
            Self::Region(first, end) => {
                let ranges = first.iter().zip(&**end).map(|(first, end)| format!("{first}:{end}"));
                write!(f, "region:{}", Vec::from_iter(ranges).join(","))
            }
        }
    }
}

impl TryFrom<String> for Start {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Start> for String {
    fn from(start: Start) -> Self {
        start.to_string()
    }
}
