//! A flat view of a field at each step of an episode, in a byte a cell.

use anyhow::Result;
use ndarray::Array2;
use plumetrace_base::quantiles::quantile;
use serde::{Deserialize, Serialize};

use super::field::{Field, Plane, planes};
use crate::plot::{Axis, Grid};

/// A logarithmic film spans at most this ratio of values.
const DYNAMIC_RANGE: f64 = 1e4;
/// In larger films a pixel is the greatest of a block of cells.
const MAX_PIXELS: f64 = 1.5e6;
/// The shade of a cell without data. Zero is a value below the range.
const NO_DATA: u8 = u8::MAX;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Film {
    pub plane: Plane,
    pub linear: bool,
    pub range: [f64; 2],
    /// The centre of the first pixel, and a pixel's side, in cells from the source.
    origin: [f64; 2],
    pixel: f64,
    shape: [usize; 2],
    frames: Vec<Vec<u8>>,
}

impl Film {
    /// Few shades compress well.
    pub const SHADES: usize = 24;

    /// A film for each plane, of the greatest concentration along each line of sight.
    pub fn of_plume(
        frames: impl ExactSizeIterator<Item = Result<Field>>,
        linear: bool,
    ) -> Result<Vec<Self>> {
        Self::for_each_plane(frames, linear, |field, plane| field.projected(plane, f64::max))
    }

    /// A film for each plane, of the marginal belief over its peak.
    pub fn of_beliefs(frames: impl ExactSizeIterator<Item = Result<Field>>) -> Result<Vec<Self>> {
        Self::for_each_plane(frames, false, |field, plane| {
            let mut marginal = field.projected(plane, |a, b| a + b);
            marginal.values /= marginal.values.fold(f64::MIN_POSITIVE, |peak, &p| peak.max(p));
            marginal
        })
    }

    fn for_each_plane(
        frames: impl ExactSizeIterator<Item = Result<Field>>,
        linear: bool,
        view: impl Fn(&Field, Plane) -> Grid<f64>,
    ) -> Result<Vec<Self>> {
        let budget = MAX_PIXELS / frames.len() as f64;
        let mut views: Vec<(Plane, Vec<Grid<f64>>)> = Vec::new();
        for field in frames {
            let field = field?;
            if views.is_empty() {
                views.extend(planes(field.axes).iter().map(|&plane| (plane, Vec::new())));
            }
            for (plane, grids) in &mut views {
                grids.push(coarsened(view(&field, *plane), budget));
            }
        }
        let values = views.iter().flat_map(|(_, grids)| grids).flat_map(|grid| &grid.values);
        let positive = values.copied().filter(|&value| value > 0.0 && value.is_finite());
        let high =
            quantile(positive.clone(), if linear { 0.995 } else { 1.0 }).max(f64::MIN_POSITIVE);
        let low = if linear {
            0.0
        } else {
            positive.fold(high / 10.0, f64::min).max(high / DYNAMIC_RANGE)
        };
        Ok(views
            .iter()
            .map(|(plane, grids)| Self::new(*plane, grids, linear, [low, high]))
            .collect())
    }

    fn new(plane: Plane, grids: &[Grid<f64>], linear: bool, range @ [low, high]: [f64; 2]) -> Self {
        let shade = |&value: &f64| {
            let fraction = if linear { value / high } else { (value / low).log(high / low) };
            match value {
                _ if value.is_nan() => NO_DATA,
                _ if value < low && !linear => 0,
                _ => 1 + ((fraction * Self::SHADES as f64) as usize).min(Self::SHADES - 1) as u8,
            }
        };
        let frames = grids.iter().map(|grid| grid.values.iter().map(shade).collect()).collect();
        let Grid { origin, cell: pixel, ref values, .. } = grids[0];
        Self { plane, linear, range, origin, pixel, shape: values.dim().into(), frames }
    }

    pub fn len(&self) -> usize {
        self.frames.len()
    }

    /// The middle of each cell's shade. The last frame stays for any steps beyond it.
    pub fn frame(&self, step: usize) -> Grid<f64> {
        let [low, high] = self.range;
        let of_shade = |shade: usize| {
            let fraction = (shade as f64 - 0.5) / Self::SHADES as f64;
            match shade {
                0 => 0.0,
                _ if self.linear => fraction * high,
                _ => low * (high / low).powf(fraction),
            }
        };
        let values: Vec<f64> = (0..=Self::SHADES).map(of_shade).collect();
        let shades = self.frames.get(step).or(self.frames.last());
        let value = |(x, y): (usize, usize)| {
            let shade = shades?.get(x * self.shape[1] + y)?;
            values.get(usize::from(*shade)).copied()
        };
        let values = Array2::from_shape_fn(self.shape, |cell| value(cell).unwrap_or(f64::NAN));
        Grid { origin: self.origin, cell: self.pixel, ..Grid::new(values) }
    }

    pub fn axis(&self, label: &str) -> Axis {
        let axis = if self.linear { Axis::linear(label) } else { Axis::log(label) };
        axis.range(self.range[0], self.range[1])
    }
}

fn coarsened(grid: Grid<f64>, most_pixels: f64) -> Grid<f64> {
    let block = (grid.values.len() as f64 / most_pixels).sqrt().ceil() as usize;
    if block <= 1 {
        return grid;
    }
    let shape = <[usize; 2]>::from(grid.values.dim()).map(|side| side.div_ceil(block));
    let mut values = Array2::from_elem(shape, f64::NAN);
    for ((x, y), &value) in grid.values.indexed_iter() {
        let greatest = &mut values[(x / block, y / block)];
        *greatest = greatest.max(value);
    }
    let origin = grid.origin.map(|corner| corner + (block - 1) as f64 / 2.0);
    Grid { origin, cell: block as f64, ..Grid::new(values) }
}
