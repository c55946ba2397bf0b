//! Finding where a plume begins from its shape, which no speck of dust changes.

use plumetrace_base::{
    geometry::{Cell, Move, Offset, Shape},
    quantiles::quantile,
};

/// A plume is where its measure is above this share of its high values.
const FAINTEST: f64 = 0.1;
/// A plume has a direction if one end is brighter for its width than the other by this factor.
const LEAST_CONTRAST: f64 = 1.25;
/// Toward a source the ridge rises by more than this factor from cell to cell.
const STEEP: f64 = 1.1;
/// A ridge this close to its top may be as high but for noise or saturation.
const PLATEAU: f64 = 0.98;

/// Some connected cells, by their places in row-major order.
pub(super) struct Region {
    shape: Shape,
    cells: Vec<usize>,
}

/// A region's cells at one distance along an axis.
#[derive(Clone, Copy)]
struct Section {
    peak: f64,
    /// The middle one of the brightest cells.
    centre: Cell,
    /// The number of cells at that brightness that would hold as much.
    width: f64,
}

impl Region {
    /// The largest patch in which `measure` is neither under the `floor` nor faint.
    pub fn largest(measure: &[f64], floor: f64, shape: Shape) -> Option<Self> {
        let high = quantile(measure.iter().copied().filter(|&value| value > floor), 0.9);
        let least = floor.max(FAINTEST * high);
        let mut is_left: Vec<bool> = measure.iter().map(|&value| value > least).collect();
        let mut largest = Vec::new();
        for seed in 0..is_left.len() {
            let mut cells = Vec::from_iter(std::mem::take(&mut is_left[seed]).then_some(seed));
            for done in 0.. {
                let Some(&cell) = cells.get(done) else { break };
                cells
                    .extend(around(cell, shape).filter(|&next| std::mem::take(&mut is_left[next])));
            }
            largest = std::cmp::max_by_key(largest, cells, Vec::len);
        }
        // Noise alone makes patches of a few cells.
        (largest.len() >= (shape.size() / 500).max(3)).then_some(Self { shape, cells: largest })
    }

    pub fn values(&self, all: &[f64]) -> impl Iterator<Item = f64> {
        self.cells.iter().map(|&cell| all[cell])
    }

    /// The cells just outside it.
    pub fn rim(&self) -> Vec<usize> {
        let mut is_seen = vec![false; self.shape.size()];
        self.cells.iter().for_each(|&cell| is_seen[cell] = true);
        let near = self.cells.iter().flat_map(|&cell| around(cell, self.shape));
        near.filter(|&cell| !std::mem::replace(&mut is_seen[cell], true)).collect()
    }

    /// A plume is narrow and bright where it begins, and wide and faint downwind. Without such a
    /// direction, the source is its brightest part.
    pub fn source_and_wind(&self, brightness: &[f64]) -> (Cell, Option<Move>) {
        // A saturated source does not flicker, and lies on the rim.
        let cells = [&self.cells[..], &self.rim()].concat();
        let along = |axis| self.sections(&cells, axis, brightness);
        let directed =
            (0..self.shape.axes()).map(|axis| (axis, along(axis))).map(|(axis, sections)| {
                let contrast = contrast(&sections);
                (contrast.abs() * sections.len() as f64, contrast, axis, sections)
            });
        let (_, contrast, axis, mut sections) =
            directed.max_by(|a, b| a.0.total_cmp(&b.0)).expect("there is an axis");
        if contrast.abs() < LEAST_CONTRAST.ln() {
            let ridge = smoothed(&sections);
            let top = (0..ridge.len()).max_by(|&a, &b| ridge[a].total_cmp(&ridge[b]));
            return (sections[climb(&sections, top.unwrap_or(0))].centre, None);
        }
        if contrast < 0.0 {
            sections.reverse();
        }
        let ridge = smoothed(&sections);
        let top = ridge[..ridge.len().div_ceil(3)].iter().copied().fold(0.0, f64::max);
        let start = ridge.iter().position(|&height| height >= top / 2.0).unwrap_or(0);
        let wind = self.shape.moves()[2 * axis + usize::from(contrast > 0.0)];
        (sections[climb(&sections, start)].centre, Some(wind))
    }

    fn sections(&self, cells: &[usize], axis: usize, brightness: &[f64]) -> Vec<Section> {
        let distance = |&cell: &usize| self.shape.cell(cell).indices()[axis];
        let mut cells = cells.to_vec();
        cells.sort_unstable_by_key(|cell| (distance(cell), *cell));
        let section = |cells: &[usize]| {
            let values = || cells.iter().map(|&cell| brightness[cell]);
            let peak = values().fold(0.0, f64::max);
            let top =
                Vec::from_iter(cells.iter().filter(|&&cell| brightness[cell] >= PLATEAU * peak));
            let width = values().sum::<f64>() / peak;
            Section { peak, centre: self.shape.cell(*top[top.len() / 2]), width }
        };
        cells.chunk_by(|a, b| distance(a) == distance(b)).map(section).collect()
    }
}

/// The logarithm of how much brighter for its width the first third is than the last.
fn contrast(sections: &[Section]) -> f64 {
    let third = sections.len().div_ceil(3);
    let typical = |part: &[Section]| quantile(part.iter().map(|own| own.peak / own.width), 0.5);
    let contrast =
        (typical(&sections[..third]) / typical(&sections[sections.len() - third..])).ln();
    if contrast.is_finite() { contrast } else { 0.0 }
}

/// The ridge's running median, which a speck on it does not raise.
fn smoothed(sections: &[Section]) -> Vec<f64> {
    let reach = (sections.len() / 24).max(2);
    let median = |at: usize| {
        let near = &sections[at.saturating_sub(reach)..sections.len().min(at + reach + 1)];
        quantile(near.iter().map(|own| own.peak), 0.5)
    };
    (0..sections.len()).map(median).collect()
}

/// From near a source to the first section at its top.
fn climb(sections: &[Section], mut at: usize) -> usize {
    let peak = |at: usize| sections[at].peak;
    while at + 1 < sections.len() && (peak(at + 1) > STEEP * peak(at) || peak(at) == 0.0) {
        at += 1;
    }
    let top = peak(at);
    while at > 0 && peak(at - 1) >= PLATEAU * top.max(peak(at)) {
        at -= 1;
    }
    at
}

/// The neighbours of a cell, those at its corners too.
fn around(cell: usize, shape: Shape) -> impl Iterator<Item = usize> {
    let (cell, reach) = (shape.cell(cell), shape.sides().map(|side| side.min(3)));
    let steps = ndarray::indices(reach.map(|side| if side > 1 { 3 } else { 1 })).into_iter();
    steps.filter_map(move |(x, y, z)| {
        let offset: Offset = [x, y, z].map(|step| [0, -1, 1][step]).into();
        Some(shape.index(cell.shifted(offset, shape)?))
    })
}
