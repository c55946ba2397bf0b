//! The wind's own axes within the box.

use std::ops::{Add, Mul};

/// Unit vectors along the wind, across it and above it, in the box's coordinates.
#[derive(Clone, Copy)]
pub struct Heading([[f32; 3]; 3]);

impl Heading {
    pub const ALONG_X: Self = Self([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]);

    /// `direction` has any length, and is not along z.
    pub fn toward(direction: [f64; 3]) -> Self {
        let [x, y, z] = unit(direction);
        let level = x.hypot(y);
        let axes =
            [[x, y, z], [-y / level, x / level, 0.0], [-x * z / level, -y * z / level, level]];
        Self(axes.map(|axis| axis.map(|part| part as f32)))
    }

    pub fn downwind(self) -> [f64; 3] {
        self.0[0].map(f64::from)
    }

    #[inline(always)]
    pub fn in_box<T>(self, [along, across, above]: [T; 3]) -> [T; 3]
    where
        T: Copy + Add<Output = T> + Mul<f32, Output = T>,
    {
        let [x, y, z] = self.0;
        let mut parts = [along; 3];
        for axis in 0..3 {
            parts[axis] = along * x[axis] + across * y[axis] + above * z[axis];
        }
        parts
    }

    #[inline(always)]
    pub fn in_wind(self, [x, y, z]: [f32; 3]) -> [f32; 3] {
        let part = |axis: [f32; 3]| x * axis[0] + y * axis[1] + z * axis[2];
        [part(self.0[0]), part(self.0[1]), part(self.0[2])]
    }
}

fn unit(vector: [f64; 3]) -> [f64; 3] {
    let length = vector.into_iter().fold(0.0, f64::hypot);
    vector.map(|part| part / length)
}
