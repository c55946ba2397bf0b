//! Incompressible Navier–Stokes in a periodic box: pseudo-spectral, truncated to a sphere by the
//! two-thirds rule, and advanced by fourth-order Runge–Kutta with viscosity integrated exactly.
//!
//! Each stage is two sweeps of memory, one over [`pencil`]s and one over [`slab`]s. They trade
//! data that is transformed along x only, and so holds none of the dropped k_y and k_z.

mod block;
mod fft;
mod pencil;
mod slab;
#[cfg(test)]
mod tests;

use std::cell::RefCell;

use ndarray::{Array2, Axis};
use pulp::Arch;
use rayon::prelude::*;

use self::{
    block::{Block, STRESSES, VectorLanes},
    fft::Fft,
    pencil::{Line, Pencil, PencilPass, Row, Stage, frequency_of, row_of},
    slab::{PADDING, SlabPass},
};
use super::{
    field::VelocityField,
    grid::{Grid, Mode},
    lanes::{ComplexLanes, LANES},
};

/// The Fourier coefficient of a vector field: real and imaginary parts for each axis.
pub type Amplitude = [[f32; 2]; 3];

/// Whether the solver can take this many points along an axis.
pub fn supports(points: usize) -> bool {
    points > 0 && points.is_multiple_of(LANES) && fft::radices(points).is_some()
}

pub struct Flow {
    grid: Grid,
    viscosity: f64,
    ffts: [Fft; 3],
    lines: Vec<Line>,
    pencils: Vec<Pencil>,
    /// Indexed [slab, pencil]. Between steps it holds the stresses of the present velocity.
    blocks: Array2<Block>,
    field: VelocityField,
    top_speed: f64,
}

impl Flow {
    /// A fluid at rest.
    pub fn new(grid: Grid, viscosity: f64) -> Self {
        let mut lines: Vec<Line> = Vec::new();
        for [_, y, z] in grid.modes_below(grid.k_max()) {
            match lines.last_mut() {
                Some(line) if (line.y, line.z) == (y, z) => line.rows += 1,
                _ => lines.push(Line { y, z, rows: 1 }),
            }
        }
        let pencils: Vec<_> = lines.chunks(LANES).map(|lines| Pencil::new(grid, lines)).collect();
        Self {
            grid,
            viscosity,
            ffts: grid.points.map(Fft::new),
            blocks: Array2::default((grid.points[0] / LANES, pencils.len())),
            lines,
            pencils,
            field: VelocityField::new(grid),
            top_speed: 0.0,
        }
    }

    pub fn grid(&self) -> Grid {
        self.grid
    }

    pub fn viscosity(&self) -> f64 {
        self.viscosity
    }

    /// The velocity at the grid points.
    pub fn field(&self) -> &VelocityField {
        &self.field
    }

    pub fn top_speed(&self) -> f64 {
        self.top_speed
    }

    /// Every stored mode with its velocity, in the order of [`Grid::modes_below`].
    pub fn modes(&self) -> impl Iterator<Item = (Mode, Amplitude)> {
        self.lines.iter().enumerate().flat_map(move |(index, line)| {
            let (pencil, reach) = (&self.pencils[index / LANES], line.rows as i32 / 2);
            (-reach..=reach).map(move |x| {
                ([x, line.y, line.z], amplitude(&pencil.velocity[row_of(x)], index % LANES))
            })
        })
    }

    pub fn velocity(&self, mode: Mode) -> Amplitude {
        let index = self.line_of(mode);
        amplitude(&self.pencils[index / LANES].velocity[row_of(mode[0])], index % LANES)
    }

    /// Sets the velocity of these modes. It must have no divergence.
    pub fn set_velocity(&mut self, modes: impl IntoIterator<Item = (Mode, Amplitude)>) {
        self.set(modes, |pencil| &mut pencil.velocity);
        self.sweep_pencils(None);
        self.sweep_slabs(true);
    }

    /// Sets the force on these modes, until it is set again.
    pub fn set_force(&mut self, modes: impl IntoIterator<Item = (Mode, Amplitude)>) {
        self.set(modes, |pencil| &mut pencil.force);
    }

    pub fn step(&mut self, dt: f64) {
        for (index, stage) in (1..).zip(Stage::classical(dt as f32, self.viscosity as f32)) {
            self.sweep_pencils(Some(stage));
            self.sweep_slabs(index == 4);
        }
    }

    fn line_of(&self, [_, y, z]: Mode) -> usize {
        let found = self.lines.binary_search_by_key(&(z, y), |line| (line.z, line.y));
        found.expect("the mode is a stored one")
    }

    fn set(
        &mut self,
        modes: impl IntoIterator<Item = (Mode, Amplitude)>,
        rows_of: impl Fn(&mut Pencil) -> &mut Vec<VectorLanes>,
    ) {
        for (mode, value) in modes {
            let (index, row) = (self.line_of(mode), row_of(mode[0]));
            let rows = rows_of(&mut self.pencils[index / LANES]);
            rows.resize(rows.len().max(row + 1), VectorLanes::default());
            for (lanes, [re, im]) in rows[row].iter_mut().zip(value) {
                (lanes.re.0[index % LANES], lanes.im.0[index % LANES]) = (re, im);
            }
        }
    }

    fn sweep_pencils(&mut self, stage: Option<Stage>) {
        let fft = &self.ffts[0];
        let row = |index| {
            let k_x = self.grid.wavevector([frequency_of(index), 0, 0])[0] as f32;
            let decay = stage.map_or(1.0, |stage| stage.decay(k_x * k_x));
            Row { k_x, slot: fft.slot(frequency_of(index)), decay }
        };
        let rows = &(0..fft.len()).map(row).collect::<Vec<_>>();
        let scale = 0.5 / self.grid.size() as f32;
        let blocks = self.blocks.axis_iter_mut(Axis(1));
        self.pencils.par_iter_mut().zip(blocks).for_each(|(pencil, mut blocks)| {
            with_scratch([fft.len()], |[scratch]| {
                let blocks = blocks.view_mut();
                Arch::new().dispatch(PencilPass {
                    pencil,
                    blocks,
                    stage,
                    rows,
                    fft,
                    scale,
                    scratch,
                });
            });
        });
    }

    fn sweep_slabs(&mut self, keep_field: bool) {
        let (lines, [_, fft_y, fft_z]) = (&self.lines, &self.ffts);
        let plane = lines.last().map_or(0, |line| line.z as usize + 1) * (fft_y.len() + PADDING);
        let blocks = self.blocks.as_slice_mut().expect("the blocks are in standard order");
        let slabs = blocks.par_chunks_mut(self.pencils.len()).zip(self.field.slabs());
        let squared_speeds = slabs.with_max_len(1).map(|(blocks, mut field)| {
            with_scratch([plane, fft_z.len()], |[planes, rows]| {
                let field = keep_field.then_some(field.reborrow());
                Arch::new().dispatch(SlabPass { blocks, lines, fft_y, fft_z, planes, rows, field })
            })
        });
        self.top_speed = f64::from(squared_speeds.reduce(|| 0.0, f32::max)).sqrt();
    }
}

/// Completes a real field that is given on one mode of each opposite pair.
pub fn with_opposites(
    modes: impl IntoIterator<Item = (Mode, Amplitude)>,
) -> impl Iterator<Item = (Mode, Amplitude)> {
    modes.into_iter().flat_map(|(mode, value)| {
        let opposite = (mode.map(|n| -n), value.map(|[re, im]| [re, -im]));
        [(mode, value), opposite].into_iter().filter(|([_, _, z], _)| *z >= 0)
    })
}

fn amplitude(vector: &VectorLanes, lane: usize) -> Amplitude {
    vector.each_ref().map(|value| [value.re.0[lane], value.im.0[lane]])
}

/// Lends `work` a buffer of each length for each stress, holding whatever was last left there.
fn with_scratch<T, const N: usize>(
    lengths: [usize; N],
    work: impl FnOnce([[&mut [ComplexLanes]; STRESSES]; N]) -> T,
) -> T {
    thread_local! {
        static SCRATCH: RefCell<Vec<ComplexLanes>> = const { RefCell::new(Vec::new()) };
    }
    SCRATCH.with_borrow_mut(|scratch| {
        let needed = lengths.iter().map(|length| STRESSES * (length + PADDING)).sum();
        scratch.resize(scratch.len().max(needed), ComplexLanes::default());
        let mut rest = scratch.as_mut_slice();
        let mut take = |length: usize| {
            let padded = rest.split_off_mut(..length + PADDING).expect("there is room for all");
            &mut padded[..length]
        };
        work(lengths.map(|length| std::array::from_fn(|_| take(length))))
    })
}
