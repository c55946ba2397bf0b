//! Numbers for each axis, as a user writes them.

use std::{fmt, ops::Deref, str::FromStr};

use serde::{Deserialize, Serialize};

/// One to three whole numbers, one for each axis. Unlike a `Cell`, it knows how many were given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "Vec<usize>", into = "Vec<usize>")]
pub struct Indices {
    pub(super) axes: usize,
    /// Zero on the other axes.
    pub(super) values: [usize; 3],
}

/// For settings that are yet to be given.
impl Default for Indices {
    fn default() -> Self {
        Self { axes: 1, values: [0; 3] }
    }
}

impl Deref for Indices {
    type Target = [usize];

    #[inline]
    fn deref(&self) -> &[usize] {
        &self.values[..self.axes]
    }
}

impl TryFrom<Vec<usize>> for Indices {
    type Error = String;

    fn try_from(given: Vec<usize>) -> Result<Self, String> {
        if !(1..=3).contains(&given.len()) {
            return Err(format!("expected 1 to 3 numbers, one for each axis, not {}", given.len()));
        }
        let mut values = [0; 3];
        values[..given.len()].copy_from_slice(&given);
        Ok(Self { axes: given.len(), values })
    }
}

impl From<Indices> for Vec<usize> {
    fn from(indices: Indices) -> Self {
        indices.to_vec()
    }
}

impl FromStr for Indices {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        numbers(text)?.try_into()
    }
}

pub(super) fn joined(numbers: &[usize], separator: &str) -> String {
    numbers.iter().map(usize::to_string).collect::<Vec<_>>().join(separator)
}

impl fmt::Display for Indices {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&joined(self, ","))
    }
}

/// Parses a flag such as `3,3,3`.
pub fn comma_separated<T: FromStr, const N: usize>(text: &str) -> Result<[T; N], String> {
    numbers(text)?.try_into().map_err(|_| format!("expected {N} numbers separated by commas"))
}

fn numbers<T: FromStr>(text: &str) -> Result<Vec<T>, String> {
    let parse = |part: &str| {
        let part = part.trim();
        part.parse().map_err(|_| format!("`{part}` is not a valid number here"))
    };
    text.split(',').map(parse).collect()
}
