//! What a searcher senses in a movie, beside the level that it observes.

/// Its own cell, and an antenna to each side along y and z.
const MOST_SENSORS: usize = 5;

/// What [`SenseLayout`] leaves out is zero.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Senses {
    /// At the searcher's cell, and then toward −y, +y, −z and +z.
    pub concentration: [f32; MOST_SENSORS],
    pub wind: [f32; 3],
}

/// Which senses a world gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SenseLayout {
    /// How many concentrations. A model has none.
    pub sensors: usize,
    pub has_wind: bool,
}
