//! Cropping, turning and binning: where each pixel of a user's frame lands in the window.

use std::ops::Range;

use anyhow::{Result, bail, ensure};
use ndarray::{ArrayD, ArrayViewD, Axis, Slice};
use plumetrace_base::{
    ensure_usage,
    geometry::{AXIS_NAMES, Cell, Indices, Shape},
    settings::names::{AXES, BIN, SHAPE, SOURCE_CELL, SOURCE_PIXEL, WIND_AXIS},
    usage::UsageError,
};

use super::Direction;

/// What the user says of the source, the wind and the window.
#[derive(Clone, Copy, Debug, Default)]
pub struct Placement {
    /// In the order of the stored axes.
    pub source_pixel: Option<Indices>,
    /// In the window if there is a `source_pixel`, and otherwise along the stored x, y and z.
    pub source_cell: Option<Indices>,
    pub wind_axis: Option<Direction>,
    pub bin: Option<usize>,
    pub shape: Option<Shape>,
}

#[derive(Clone, Debug)]
pub struct Framing {
    pub shape: Shape,
    pub source_cell: Cell,
    pub wind_axis: Direction,
    pub bin: usize,
    /// The pixels that are kept, along each stored axis.
    pub pixels: Vec<Range<usize>>,
    /// The stored axis that each of the window's runs along.
    order: Vec<usize>,
}

impl Framing {
    /// A frame has `sides` pixels, and `named` says which of those axes are its x, y and z.
    pub fn new(sides: &[usize], named: &[usize], placement: Placement) -> Result<Self> {
        let (axes, bin) = (sides.len(), placement.bin.unwrap_or(1));
        let wind_axis = placement.wind_axis.unwrap_or_default();
        ensure_usage!(bin > 0, "{BIN} must be 1 or more");
        ensure_usage!(wind_axis.axis() < axes, "it has no axis for {WIND_AXIS} {wind_axis}");
        ensure_usage!(
            placement.shape.is_none_or(|shape| shape.axes() == axes && shape.size() > 0),
            "{SHAPE} must give 1 or more cells for each of its {axes} axes"
        );
        let mut order = named.to_vec();
        order[..=wind_axis.axis()].rotate_right(1);
        let (pixel, cell) = locate_source(sides, named, placement)?;
        let (mut pixels, mut shape, mut source_cell) = (vec![0..0; axes], Vec::new(), [0; 3]);
        for (axis, &stored) in order.iter().enumerate() {
            let (side, name) = (sides[stored], AXIS_NAMES[axis]);
            let reversed = axis == 0 && wind_axis.sign() < 0.0;
            let source = if reversed { side - 1 - pixel[stored] } else { pixel[stored] };
            let first = source.checked_sub(bin / 2).filter(|first| bin <= side - first);
            let Some(first) = first else {
                bail!(
                    "with {BIN} {bin}, the source's cell reaches past the frame's edge: lower {BIN}, or move {SOURCE_PIXEL} inward"
                );
            };
            let (before, after) = (first / bin, (side - first) / bin);
            let cells = placement.shape.map(|shape| shape[axis]);
            let index = match (&cell, cells) {
                (Some(cell), _) => cell[axis],
                (None, None) => before,
                (None, Some(cells)) => {
                    let usual = if axis == 0 { cells / 10 } else { (cells - 1) / 2 };
                    usual.max(cells.saturating_sub(after)).min(before)
                }
            };
            let cells = cells.unwrap_or(index.saturating_add(after));
            ensure_usage!(index < cells, "{SOURCE_CELL} lies outside {SHAPE} along {name}");
            ensure!(
                index <= before && cells - index <= after,
                "the window leaves the frame: along the window's {name} there is room for {before} cells before the source's and {} after it, but {SHAPE} and {SOURCE_CELL} ask for {index} and {}",
                after - 1,
                cells - index - 1
            );
            let (start, end) = (first - index * bin, first + (cells - index) * bin);
            pixels[stored] = if reversed { side - end..side - start } else { start..end };
            source_cell[axis] = index;
            shape.push(cells);
        }
        let (shape, source_cell) = (Shape::new(&shape), source_cell.into());
        Ok(Self { shape, source_cell, wind_axis, bin, pixels, order })
    }

    /// The number of cells along each stored axis.
    pub fn stored_cells(&self) -> Vec<usize> {
        self.pixels.iter().map(|pixels| pixels.len() / self.bin).collect()
    }

    pub fn pixels_per_cell(&self) -> usize {
        self.bin.pow(self.order.len() as u32)
    }

    pub fn turns(&self) -> bool {
        !self.order.is_sorted() || self.wind_axis.sign() < 0.0
    }

    /// Cells along the stored axes, seen along the window's. Any axes before those stay.
    pub fn turned<'a, T>(&self, cells: ArrayViewD<'a, T>) -> ArrayViewD<'a, T> {
        let leading = cells.ndim() - self.order.len();
        let order = (0..leading).chain(self.order.iter().map(|axis| leading + axis));
        let mut turned = cells.permuted_axes(order.collect::<Vec<_>>());
        if self.wind_axis.sign() < 0.0 {
            turned.invert_axis(Axis(leading));
        }
        turned
    }

    pub fn cropped<'a, T>(&self, mut frame: ArrayViewD<'a, T>) -> ArrayViewD<'a, T> {
        frame.slice_each_axis_inplace(|along| Slice::from(self.pixels[along.axis.index()].clone()));
        frame
    }

    /// The sum of each cell's pixels, along the stored axes.
    pub fn sums(&self, cropped: ArrayViewD<f64>) -> ArrayD<f64> {
        if self.bin == 1 {
            return cropped.as_standard_layout().into_owned();
        }
        let cells = cropped.exact_chunks(vec![self.bin; self.order.len()]);
        let sums = cells.into_iter().map(|pixels| pixels.sum()).collect();
        ArrayD::from_shape_vec(self.stored_cells(), sums).expect("the crop has whole cells")
    }

    /// The window of one whole frame.
    pub fn apply(&self, frame: ArrayViewD<f64>) -> ArrayD<f64> {
        let means = self.sums(self.cropped(frame)) / self.pixels_per_cell() as f64;
        self.turned(means.view()).as_standard_layout().into_owned()
    }
}

/// The source's pixel along the stored axes, and its cell in the window if the user chose that.
fn locate_source(
    sides: &[usize],
    named: &[usize],
    placement: Placement,
) -> Result<(Vec<usize>, Option<Vec<usize>>)> {
    let (axes, frame) = (sides.len(), Shape::new(sides));
    // A third index of 0 suits a movie whose z has one cell.
    let cell = placement.source_cell.map(|cell| match *cell {
        [x, y, 0] if axes == 2 => vec![x, y],
        _ => cell.to_vec(),
    });
    ensure_usage!(
        cell.as_ref().is_none_or(|cell| cell.len() == axes),
        "{SOURCE_CELL} must give one index for each of its {axes} axes of space"
    );
    if let Some(pixel) = placement.source_pixel {
        ensure_usage!(
            pixel.cell_in(frame).is_some(),
            "{SOURCE_PIXEL} is outside its {frame} pixels, or lacks an index for each of those axes"
        );
        return Ok((pixel.to_vec(), cell));
    }
    let Some(cell) = cell else {
        let indices = ["I", "I,J", "I,J,K"][axes - 1];
        bail!(
            "it does not say where the source is: give {SOURCE_CELL} {indices} or {SOURCE_PIXEL} {indices}"
        );
    };
    let mut pixel = vec![0; axes];
    named.iter().zip(&cell).for_each(|(&stored, &index)| pixel[stored] = index);
    if placement.shape.is_some() || placement.bin.is_some_and(|bin| bin > 1) {
        bail!(UsageError(format!(
            "{BIN} and {SHAPE} need {SOURCE_PIXEL}, the source's indices in the file's own order; {SOURCE_CELL} then places it in the window"
        )));
    }
    ensure!(
        pixel.iter().zip(sides).all(|(index, side)| index < side),
        "the source cell {} is outside its {} cells; check {SOURCE_CELL} and {AXES}",
        placement.source_cell.expect("a cell is given"),
        Shape::new(&named.iter().map(|&stored| sides[stored]).collect::<Vec<_>>())
    );
    Ok((pixel, None))
}
