//! Cells, displacements and moves.

use std::{fmt, ops, str::FromStr};

use serde::{Deserialize, Serialize};

use super::Indices;

/// A cell of a window or an arena, counted from its corner. It is 0 on an axis that the grid lacks.
///
/// As text or data it has two indices, or three where z is not 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "Indices", into = "Indices")]
pub struct Cell {
    pub x: usize,
    pub y: usize,
    pub z: usize,
}

/// A displacement in cells: usually the searcher's position less the source's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Offset {
    pub x: isize,
    pub y: isize,
    pub z: isize,
}

/// A step of one cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Move {
    MinusX,
    PlusX,
    MinusY,
    PlusY,
    MinusZ,
    PlusZ,
}

impl Cell {
    /// A cell of the plane z = 0.
    pub const fn new(x: usize, y: usize) -> Self {
        Self { x, y, z: 0 }
    }

    #[inline]
    pub const fn indices(self) -> [usize; 3] {
        [self.x, self.y, self.z]
    }
}

impl From<[usize; 2]> for Cell {
    fn from([x, y]: [usize; 2]) -> Self {
        Self::new(x, y)
    }
}

impl From<[usize; 3]> for Cell {
    #[inline]
    fn from([x, y, z]: [usize; 3]) -> Self {
        Self { x, y, z }
    }
}

impl From<Indices> for Cell {
    fn from(indices: Indices) -> Self {
        indices.values.into()
    }
}

impl From<Cell> for Indices {
    fn from(cell: Cell) -> Self {
        Self { axes: if cell.z == 0 { 2 } else { 3 }, values: cell.indices() }
    }
}

impl FromStr for Cell {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.parse::<Indices>().map(Self::from)
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Indices::from(*self).fmt(f)
    }
}

impl ops::Sub for Cell {
    type Output = Offset;

    #[inline]
    fn sub(self, origin: Self) -> Offset {
        let (here, there) = (self.indices(), origin.indices());
        Offset::from([0, 1, 2].map(|axis| here[axis] as isize - there[axis] as isize))
    }
}

impl Offset {
    #[inline]
    pub const fn components(self) -> [isize; 3] {
        [self.x, self.y, self.z]
    }

    /// The least number of moves that makes this displacement.
    #[inline]
    pub fn manhattan(self) -> usize {
        self.x.unsigned_abs() + self.y.unsigned_abs() + self.z.unsigned_abs()
    }

    pub fn dot(self, other: Self) -> isize {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    /// The Euclidean length.
    #[inline]
    pub fn length(self) -> f64 {
        (self.x as f64).hypot(self.y as f64).hypot(self.z as f64)
    }
}

impl From<[isize; 3]> for Offset {
    #[inline]
    fn from([x, y, z]: [isize; 3]) -> Self {
        Self { x, y, z }
    }
}

impl ops::Add for Offset {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y, z: self.z + other.z }
    }
}

impl ops::Neg for Offset {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self { x: -self.x, y: -self.y, z: -self.z }
    }
}

impl Move {
    /// The moves in the order of every table and file. A grid has two for each of its axes.
    pub const ALL: [Self; 6] =
        [Self::MinusX, Self::PlusX, Self::MinusY, Self::PlusY, Self::MinusZ, Self::PlusZ];

    #[inline]
    pub fn offset(self) -> Offset {
        const STEPS: [[isize; 3]; 6] =
            [[-1, 0, 0], [1, 0, 0], [0, -1, 0], [0, 1, 0], [0, 0, -1], [0, 0, 1]];
        STEPS[self.index()].into()
    }

    pub const fn index(self) -> usize {
        self as usize
    }

    pub const fn axis(self) -> usize {
        self.index() / 2
    }

    pub const fn opposite(self) -> Self {
        Self::ALL[self.index() ^ 1]
    }

    /// Whether it leads toward higher indices.
    pub const fn is_forward(self) -> bool {
        self.index() % 2 == 1
    }

    pub const fn name(self) -> &'static str {
        ["-x", "+x", "-y", "+y", "-z", "+z"][self.index()]
    }
}
