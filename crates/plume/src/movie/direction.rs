//! An axis of a user's data, and a way along it.

use plumetrace_base::choices;

choices! {
    #[derive(Default)]
    pub enum Direction {
        #[default]
        X = "x" | "+x",
        Y = "y" | "+y",
        Z = "z" | "+z",
        MinusX = "-x",
        MinusY = "-y",
        MinusZ = "-z",
    }
}

impl Direction {
    pub fn along(axis: usize, forward: bool) -> Self {
        Self::ALL[axis + if forward { 0 } else { 3 }]
    }

    pub fn axis(self) -> usize {
        self as usize % 3
    }

    pub fn sign(self) -> f64 {
        if matches!(self, Self::X | Self::Y | Self::Z) { 1.0 } else { -1.0 }
    }
}
