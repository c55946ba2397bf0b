//! Where the window lies among the particles.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use super::window::Window;
use crate::movie::direction::Direction;

#[derive(Clone, Debug)]
pub struct Placement {
    pub window: Window,
    /// The position of each source, or one for all.
    pub sources: Vec<Point>,
    pub wind: Direction,
    /// The particles' axes that become the movie's x, y and z. The last is across any slab.
    pub axes: [usize; 3],
    /// The periods by which positions are folded into the window; 0 where there is none.
    pub fold: Option<Point>,
}

/// One to three finite coordinates.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<f64>")]
pub struct Point(pub Vec<f64>);

plumetrace_base::parsed_flag_value!(Point);

impl Point {
    pub fn padded(&self) -> [f64; 3] {
        std::array::from_fn(|axis| self.0.get(axis).copied().unwrap_or(0.0))
    }
}

impl TryFrom<Vec<f64>> for Point {
    type Error = String;

    fn try_from(values: Vec<f64>) -> Result<Self, String> {
        let valid = (1..=3).contains(&values.len()) && values.iter().all(|value| value.is_finite());
        valid
            .then_some(Self(values))
            .ok_or_else(|| "expected a finite number for each of the data's 1 to 3 axes".to_owned())
    }
}

impl FromStr for Point {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let number =
            |part: &str| part.trim().parse().map_err(|_| format!("`{part}` is not a number"));
        text.split(',').map(number).collect::<Result<Vec<f64>, _>>()?.try_into()
    }
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(f64::to_string).collect::<Vec<_>>().join(","))
    }
}
