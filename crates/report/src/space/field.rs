//! A value for each cell round the source, and its flat views.

use base64::prelude::{BASE64_STANDARD, Engine};
use ndarray::{Array2, Array3, ArrayViewD, Axis, s};
use plumetrace_base::geometry::{Cell, Shape};
use serde::{Deserialize, Serialize};

use crate::plot::Grid;

/// The axes that run along the page and up it, the lower first.
pub type Plane = [usize; 2];

/// The planes that show a space. Each holds the wind.
pub(crate) fn planes(axes: usize) -> &'static [Plane] {
    if axes == 3 { &[[0, 1], [0, 2]] } else { &[[0, 1]] }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "Packed", try_from = "Packed")]
pub struct Field {
    pub axes: usize,
    /// An axis that the space lacks has one cell.
    pub values: Array3<f64>,
    pub source: Cell,
}

impl Field {
    /// `values` has one to three axes.
    pub fn new<T: Copy + Into<f64>>(values: ArrayViewD<T>, source: Cell) -> Self {
        Self::from_cells(Shape::new(values.shape()), source, values.iter().map(|&v| v.into()))
    }

    /// `values` are in row-major order.
    pub fn from_cells(shape: Shape, source: Cell, values: impl Iterator<Item = f64>) -> Self {
        let values = Array3::from_shape_vec(shape.sides(), values.collect());
        Self { axes: shape.axes(), values: values.expect("a value for each cell"), source }
    }

    pub fn finite(&self) -> impl Iterator<Item = f64> + Clone {
        self.values.iter().copied().filter(|value| value.is_finite())
    }

    /// The finite values that slices through the source show.
    pub fn sliced(&self) -> Vec<f64> {
        let cells = planes(self.axes).iter().flat_map(|&plane| self.slice(plane, 0).values);
        cells.filter(|value| value.is_finite()).collect()
    }

    /// The number of cells above zero.
    pub fn filled(&self) -> usize {
        self.finite().filter(|&value| value > 0.0).count()
    }

    /// The offsets from the source along `axis`.
    pub fn offsets(&self, axis: usize) -> std::ops::Range<isize> {
        let source = self.source.indices()[axis] as isize;
        -source..self.values.len_of(Axis(axis)) as isize - source
    }

    /// The cells along `axis`, at `downwind` cells from the source if that is another axis.
    pub fn profile(&self, axis: usize, downwind: usize) -> Vec<f64> {
        let Cell { x, y, z } = self.source;
        let lane = match axis {
            0 => self.values.slice(s![.., y, z]),
            1 => self.values.slice(s![x + downwind, .., z]),
            _ => self.values.slice(s![x + downwind, y, ..]),
        };
        lane.to_vec()
    }

    /// The cells of `plane` that lie `depth` cells from the source.
    pub fn slice(&self, plane: Plane, depth: usize) -> Grid<f64> {
        let axis = across(plane);
        let index = self.source.indices()[axis] + depth;
        self.grid(plane, self.values.index_axis(Axis(axis), index).to_owned())
    }

    /// Each line of sight through `plane`, reduced to one value.
    pub fn projected(&self, plane: Plane, combine: fn(f64, f64) -> f64) -> Grid<f64> {
        let reduced = |line: ndarray::ArrayView1<f64>| line.iter().copied().reduce(combine);
        let values =
            self.values.map_axis(Axis(across(plane)), |line| reduced(line).unwrap_or(f64::NAN));
        self.grid(plane, values)
    }

    fn grid(&self, plane: Plane, values: Array2<f64>) -> Grid<f64> {
        Grid { origin: plane.map(|axis| self.offsets(axis).start as f64), ..Grid::new(values) }
    }
}

/// The axis that `plane` lacks.
pub(super) fn across([along, up]: Plane) -> usize {
    3 - along - up
}

/// A field in JSON, which has no NaN.
#[derive(Serialize, Deserialize)]
struct Packed {
    shape: Shape,
    source: Cell,
    /// Little-endian f64 in base 64.
    values: String,
}

impl From<Field> for Packed {
    fn from(Field { axes, values, source }: Field) -> Self {
        let bytes: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        Self {
            shape: Shape::new(&values.shape()[..axes]),
            source,
            values: BASE64_STANDARD.encode(bytes),
        }
    }
}

impl TryFrom<Packed> for Field {
    type Error = anyhow::Error;

    fn try_from(Packed { shape, source, values }: Packed) -> anyhow::Result<Self> {
        let bytes = BASE64_STANDARD.decode(values)?;
        let (values, _) = bytes.as_chunks();
        anyhow::ensure!(values.len() == shape.size() && shape.contains(source), "a map is damaged");
        Ok(Self::from_cells(shape, source, values.iter().copied().map(f64::from_le_bytes)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn views_of_a_volume_are_centred_on_the_source_and_survive_json() {
        let mut values =
            Array3::from_shape_fn((2, 3, 4), |(x, y, z)| (100 * x + 10 * y + z) as f64);
        values[(0, 0, 0)] = f64::NAN;
        let field = Field::new(values.view().into_dyn(), Cell::from([0, 1, 2]));
        let field: Field = serde_json::from_str(&serde_json::to_string(&field).unwrap()).unwrap();
        let side = field.slice([0, 2], 0);
        assert_eq!((side.origin, side.values[(1, 3)]), ([0.0, -2.0], 113.0));
        assert_eq!(field.slice([1, 2], 1).values[(2, 0)], 120.0);
        assert_eq!(field.projected([0, 1], |a, b| a + b).values[(1, 2)], 486.0);
        assert_eq!(field.profile(2, 1), [110.0, 111.0, 112.0, 113.0]);
        assert!(field.values[(0, 0, 0)].is_nan());
    }
}
