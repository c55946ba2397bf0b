//! The periodic box, its grid points and the Fourier modes that it keeps.

use std::f64::consts::TAU;

/// A Fourier mode, as its number of periods in the box along each axis.
pub type Mode = [i32; 3];

#[derive(Clone, Copy, Debug)]
pub struct Grid {
    pub points: [usize; 3],
    /// The same along every axis.
    pub spacing: f64,
}

impl Grid {
    pub fn with_k_max(points: [usize; 3], k_max: f64) -> Self {
        Self { points, spacing: TAU / (3.0 * k_max) }
    }

    /// The two-thirds rule: no product of two modes below this is aliased onto a third.
    pub fn k_max(self) -> f64 {
        TAU / (3.0 * self.spacing)
    }

    pub fn size(self) -> usize {
        self.points.iter().product()
    }

    pub fn lengths(self) -> [f64; 3] {
        self.points.map(|points| points as f64 * self.spacing)
    }

    pub fn shortest_side(self) -> f64 {
        self.lengths().into_iter().fold(f64::INFINITY, f64::min)
    }

    /// The wavenumber of one period along the shortest side.
    pub fn k_box(self) -> f64 {
        TAU / self.shortest_side()
    }

    pub fn wavevector(self, mode: Mode) -> [f64; 3] {
        let lengths = self.lengths();
        [0, 1, 2].map(|axis| TAU * f64::from(mode[axis]) / lengths[axis])
    }

    pub fn wavenumber(self, mode: Mode) -> f64 {
        self.wavevector(mode).iter().map(|k| k * k).sum::<f64>().sqrt()
    }

    /// The stored modes with a wavenumber below `limit`, x fastest and z slowest. Those with
    /// k_z < 0 are not stored: they are the conjugates of their opposites.
    pub fn modes_below(self, limit: f64) -> impl Iterator<Item = Mode> {
        let [x, y, z] = self.lengths().map(|length| (limit * length / TAU) as i32);
        let lines = (0..=z).flat_map(move |z| (-y..=y).map(move |y| (y, z)));
        let modes = lines.flat_map(move |(y, z)| (-x..=x).map(move |x| [x, y, z]));
        modes.filter(move |&mode| self.wavenumber(mode) < limit * (1.0 - 1e-9))
    }
}

/// How many modes of the whole spectrum a stored mode stands for.
pub fn multiplicity(mode: Mode) -> f64 {
    if mode[2] == 0 { 1.0 } else { 2.0 }
}

/// Picks one of each pair of opposite modes, which leaves out the mean.
pub fn is_independent([x, y, z]: Mode) -> bool {
    [z, y, x] > [0; 3]
}
