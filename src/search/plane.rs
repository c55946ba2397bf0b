//! Places and moves in the plane. The wind blows toward +x.

use std::{fmt, ops, str::FromStr};

use plumetrace_base::geometry::{self, comma_separated};
use serde::{Deserialize, Serialize};

/// A cell of a window or an arena, counted from its corner.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "[usize; 2]", into = "[usize; 2]")]
pub struct Cell {
    /// Index along the wind.
    pub x: usize,
    /// Index across the wind.
    pub y: usize,
}

/// A displacement in cells: usually the searcher's position less the source's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Offset {
    /// Cells downwind.
    pub x: isize,
    /// Cells across the wind.
    pub y: isize,
}

/// A step of one cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Move {
    /// Upwind.
    MinusX,
    /// Downwind.
    PlusX,
    /// Across the wind, toward lower y.
    MinusY,
    /// Across the wind, toward higher y.
    PlusY,
}

impl Cell {
    /// The cell with these indices.
    pub const fn new(x: usize, y: usize) -> Self {
        Self { x, y }
    }

    /// The cell at `offset` from this one, if a grid of `shape` holds it.
    pub fn shifted(self, offset: Offset, shape: [usize; 2]) -> Option<Self> {
        let x = self.x.checked_add_signed(offset.x)?;
        let y = self.y.checked_add_signed(offset.y)?;
        (x < shape[0] && y < shape[1]).then_some(Self { x, y })
    }
}

impl From<[usize; 2]> for Cell {
    fn from([x, y]: [usize; 2]) -> Self {
        Self { x, y }
    }
}

impl From<Cell> for [usize; 2] {
    fn from(cell: Cell) -> Self {
        [cell.x, cell.y]
    }
}

impl FromStr for Cell {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        comma_separated::<usize, 2>(text).map(Self::from)
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{},{}", self.x, self.y)
    }
}

impl ops::Sub for Cell {
    type Output = Offset;

    fn sub(self, origin: Self) -> Offset {
        Offset::new(self.x as isize - origin.x as isize, self.y as isize - origin.y as isize)
    }
}

impl Offset {
    /// The displacement with these components.
    pub const fn new(x: isize, y: isize) -> Self {
        Self { x, y }
    }

    /// The least number of moves that makes this displacement.
    pub fn manhattan(self) -> usize {
        self.x.unsigned_abs() + self.y.unsigned_abs()
    }
}

impl ops::Add for Offset {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y)
    }
}

impl ops::Neg for Offset {
    type Output = Self;

    fn neg(self) -> Self {
        Self::new(-self.x, -self.y)
    }
}

impl Move {
    /// The moves in the order of every table and file: −x, +x, −y, +y.
    pub const ALL: [Self; 4] = [Self::MinusX, Self::PlusX, Self::MinusY, Self::PlusY];

    /// The displacement that the move makes.
    pub const fn offset(self) -> Offset {
        match self {
            Self::MinusX => Offset::new(-1, 0),
            Self::PlusX => Offset::new(1, 0),
            Self::MinusY => Offset::new(0, -1),
            Self::PlusY => Offset::new(0, 1),
        }
    }

    pub(super) const fn in_space(self) -> geometry::Move {
        geometry::Move::ALL[self as usize]
    }
}
