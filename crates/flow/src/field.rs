//! The velocity at the grid points, and Lagrange interpolation between them.

use plumetrace_base::simd::prefetch;
use pulp::Simd;
use rayon::prelude::*;

use super::{
    grid::Grid,
    lanes::{LANES, Lanes, Real, Square, transposed},
};

/// A point is (u, v, w, 0), so that four neighbours along z are one load.
const POINTS_PER_LOAD: usize = 4;

/// Each row ends with a copy of its start, so that the widest stencil never wraps along z.
const WRAPPED_LOADS: usize = 2;

/// A smaller field stays in the last cache, where fetching ahead costs more than it saves.
const BYTES_IN_CACHE: usize = 12 << 20;

pub struct VelocityField {
    grid: Grid,
    /// Rows along z, indexed [x, y].
    values: Vec<Lanes>,
}

/// Sixteen planes of constant x.
pub struct FieldSlab<'a> {
    grid: Grid,
    values: &'a mut [Lanes],
}

fn row_length(grid: Grid) -> usize {
    grid.points[2] / POINTS_PER_LOAD + WRAPPED_LOADS
}

impl VelocityField {
    pub fn new(grid: Grid) -> Self {
        let rows = grid.points[0] * grid.points[1];
        Self { grid, values: vec![Lanes::default(); rows * row_length(grid)] }
    }

    pub fn slabs(&mut self) -> impl IndexedParallelIterator<Item = FieldSlab<'_>> {
        let grid = self.grid;
        let slabs = self.values.par_chunks_mut(LANES * grid.points[1] * row_length(grid));
        slabs.map(move |values| FieldSlab { grid, values })
    }

    /// The stencils of sixteen positions, given by axis. It starts to fetch what they will need.
    #[inline(always)]
    pub fn prepare<S: Simd, const WIDTH: usize>(&self, [x, y, z]: [Real<S>; 3]) -> Stencils<WIDTH> {
        let ([nx, ny, nz], scale) = (self.grid.points, 1.0 / self.grid.spacing as f32);
        let stencils = [
            Stencil::around(x * scale, nx),
            Stencil::around(y * scale, ny),
            Stencil::around(z * scale, nz),
        ];
        if size_of_val(&self.values[..]) <= BYTES_IN_CACHE {
            return stencils;
        }
        let (points, mut last) = (self.points().as_ptr(), usize::MAX);
        for lane in 0..LANES {
            let (planes, rows) = self.starts(&stencils, lane);
            // Young tracers follow one another through the same cells.
            if std::mem::replace(&mut last, planes[0] + rows[0]) == last {
                continue;
            }
            for plane in planes {
                for row in rows {
                    prefetch(points.wrapping_add(plane + row));
                    prefetch(points.wrapping_add(plane + row + WIDTH - 1));
                }
            }
        }
        stencils
    }

    /// The velocity at one of the positions, from the polynomial through its stencil.
    #[inline(always)]
    pub fn at<S: Simd, const WIDTH: usize>(
        &self,
        simd: S,
        stencils: &Stencils<WIDTH>,
        lane: usize,
    ) -> [f32; 3] {
        let ([x, y, z], (planes, rows)) = (stencils, self.starts(stencils, lane));
        const { assert!(WIDTH <= WRAPPED_LOADS * POINTS_PER_LOAD) };
        let (points, mut velocity) = (self.points(), [0.0; 4]);
        for (load, weights) in z.weights.chunks(POINTS_PER_LOAD).enumerate() {
            let mut column = Real::splat(simd, 0.0);
            for (i, plane_start) in planes.iter().enumerate() {
                let mut plane = Real::splat(simd, 0.0);
                for (j, row_start) in rows.iter().enumerate() {
                    let first = plane_start + row_start + load * POINTS_PER_LOAD;
                    debug_assert!(first + POINTS_PER_LOAD <= points.len());
                    // SAFETY: `starts` keeps to the grid, and rows go on for the widest stencil.
                    let neighbours =
                        unsafe { points.as_ptr().add(first).cast::<Lanes>().read_unaligned() };
                    plane = neighbours.load(simd).mul_add(y.weights[j].0[lane], plane);
                }
                column = plane.mul_add(x.weights[i].0[lane], column);
            }
            for (point, weight) in column.lanes.0.as_chunks::<4>().0.iter().zip(weights) {
                for (total, value) in velocity.iter_mut().zip(point) {
                    *total += weight.0[lane] * value;
                }
            }
        }
        [velocity[0], velocity[1], velocity[2]]
    }

    #[inline(always)]
    fn points(&self) -> &[[f32; 4]] {
        bytemuck::cast_slice(&self.values)
    }

    /// Where a stencil's planes start among the points, and where its rows start in a plane.
    #[inline(always)]
    fn starts<const WIDTH: usize>(
        &self,
        [x, y, z]: &Stencils<WIDTH>,
        lane: usize,
    ) -> ([usize; WIDTH], [usize; WIDTH]) {
        let ([nx, ny, nz], row) = (self.grid.points, row_length(self.grid) * POINTS_PER_LOAD);
        let (mut planes, mut rows) = ([0; WIDTH], [0; WIDTH]);
        for node in 0..WIDTH {
            planes[node] = x.index(node, lane, nx) * (ny * row);
            rows[node] = y.index(node, lane, ny) * row + z.index(0, lane, nz);
        }
        (planes, rows)
    }
}

impl FieldSlab<'_> {
    pub fn reborrow(&mut self) -> FieldSlab<'_> {
        FieldSlab { grid: self.grid, values: self.values }
    }

    /// Stores row `y` of each plane. `velocity(z)` has one plane in each lane.
    #[inline(always)]
    pub fn set_row(&mut self, y: usize, velocity: impl Fn(usize) -> [Lanes; 3]) {
        let ([_, rows, points], length) = (self.grid.points, row_length(self.grid));
        for load in 0..length {
            let mut square = Square::default();
            let first = load * POINTS_PER_LOAD % points;
            for (z, point) in square.as_chunks_mut::<4>().0.iter_mut().enumerate() {
                point[..3].copy_from_slice(&velocity(first + z));
            }
            for (x, &neighbours) in transposed(&square).iter().enumerate() {
                self.values[(x * rows + y) * length + load] = neighbours;
            }
        }
    }
}

pub type Stencils<const WIDTH: usize> = [Stencil<WIDTH>; 3];

/// For sixteen coordinates on one periodic axis, the nearest grid points and their Lagrange weights.
pub struct Stencil<const WIDTH: usize> {
    /// Each has [`WHOLE`] added.
    indices: [Lanes; WIDTH],
    weights: [Lanes; WIDTH],
}

/// Adding this to a small whole number leaves it in the low bits, which is quicker than a cast.
const WHOLE: f32 = (1 << 23) as f32;

impl<const WIDTH: usize> Stencil<WIDTH> {
    #[inline(always)]
    fn around<S: Simd>(coordinates: Real<S>, points: usize) -> Self {
        let (behind, period) = ((WIDTH / 2 - 1) as f32, points as f32);
        let cell = coordinates.floor();
        let from_first = coordinates - cell + behind;
        let first = cell - behind - ((cell - behind) / period).floor() * period;
        let mut stencil =
            Self { indices: [Lanes::default(); WIDTH], weights: [Lanes::default(); WIDTH] };
        for node in 0..WIDTH {
            let index = first + node as f32;
            let laps = first.all(period - 1.0).is_below(index);
            stencil.indices[node] = (index - laps * period + WHOLE).lanes;
            let (mut product, mut at_node) = (first.all(1.0), 1.0);
            for other in 0..WIDTH {
                if other != node {
                    product = product * (from_first - other as f32);
                    at_node *= node as f32 - other as f32;
                }
            }
            stencil.weights[node] = (product * (1.0 / at_node)).lanes;
        }
        stencil
    }

    /// It is below `points` even in a flow that has blown up.
    #[inline(always)]
    fn index(&self, node: usize, lane: usize, points: usize) -> usize {
        ((self.indices[node].0[lane].to_bits() ^ WHOLE.to_bits()) as usize).min(points - 1)
    }
}
