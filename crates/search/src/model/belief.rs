//! What a searcher knows: its own cell, its recent observations, and where the source may be.

use plumetrace_base::{
    geometry::{Cell, Move, Transform},
    simd::vectorized,
};

use super::{
    Model, Sensor,
    kernels::{Rows, Window, dots},
    lattice::{copy_transformed, stacked},
};

/// The part of a belief that is each searcher's own. A team shares the rest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Searcher {
    pub position: Cell,
    /// The level of the latest observation.
    pub last_hits: usize,
    pub context: usize,
}

/// The posterior over the source's cell, as one searcher sees it.
#[derive(Clone)]
pub struct Belief<'m> {
    model: &'m Model,
    pub searcher: Searcher,
    /// Stored with every axis reversed, so that it runs the same way as a table of offsets.
    mass: Rows,
}

impl<'m> Belief<'m> {
    /// The prior, updated by the first observation.
    pub fn first(model: &'m Model, hits: usize) -> Self {
        let searcher = Searcher { position: model.start, ..Searcher::default() };
        let mut belief = Self { model, searcher, mass: model.prior.clone() };
        belief.observe(hits);
        belief
    }

    /// For a searcher that wants none. It follows the position and the observations, and has no
    /// probabilities to read or to pay for.
    pub fn without_probabilities(model: &'m Model, hits: usize) -> Self {
        let searcher = Searcher { position: model.start, last_hits: hits, context: 0 };
        Self { model, searcher, mass: Rows::default() }
    }

    /// A belief with these weights for the arena's cells, in row-major order.
    pub fn from_weights(model: &'m Model, searcher: Searcher, weights: &[f32]) -> Self {
        let total: f64 = weights.iter().copied().map(f64::from).sum();
        let mut mass = model.lattice.zeros();
        for (row, weights) in mass.rows_mut().zip(weights.rchunks(stacked(model.arena())[2])) {
            for (mass, &weight) in row.iter_mut().zip(weights.iter().rev()) {
                *mass = (f64::from(weight) / total) as f32;
            }
        }
        Self { model, searcher, mass }
    }

    /// The inverse of [`into_mass`](Self::into_mass), for an owner that cannot borrow the model.
    pub fn from_mass(model: &'m Model, searcher: Searcher, mass: Rows) -> Self {
        Self { model, searcher, mass }
    }

    pub fn into_mass(self) -> Rows {
        self.mass
    }

    pub fn model(&self) -> &'m Model {
        self.model
    }

    pub fn position(&self) -> Cell {
        self.searcher.position
    }

    pub fn last_hits(&self) -> usize {
        self.searcher.last_hits
    }

    pub fn context(&self) -> usize {
        self.searcher.context
    }

    /// The cell that `step` leads to, unless it leaves the arena.
    #[inline]
    pub fn destination(&self, step: Move) -> Option<Cell> {
        self.position().shifted(step.offset(), self.model.arena())
    }

    /// The moves that stay in the arena.
    #[inline]
    pub fn allowed_moves(&self) -> impl Iterator<Item = Move> {
        self.model.moves().iter().copied().filter(|&step| self.destination(step).is_some())
    }

    /// The probability that the source is in `cell`. It is zero outside the arena.
    #[inline]
    pub fn probability(&self, cell: Cell) -> f64 {
        let arena = self.model.arena();
        if !arena.contains(cell) {
            return 0.0;
        }
        let Cell { x, y, z } = arena.opposite(cell);
        let place = match arena.axes() {
            1 => x,
            2 => x * self.mass.stride() + y,
            _ => x * self.mass.plane_stride() + y * self.mass.stride() + z,
        };
        self.mass.cells()[place].into()
    }

    /// Each row of the arena in row-major order, with its cells reversed.
    fn reversed_rows(&self) -> impl Iterator<Item = &[f32]> {
        let columns = stacked(self.model.arena())[2];
        self.mass.rows().rev().map(move |row| &row[..columns])
    }

    /// Each cell of the arena in row-major order, with the probability that the source is there.
    #[inline]
    pub fn cells(&self) -> impl Iterator<Item = (Cell, f64)> {
        let arena = self.model.arena();
        self.reversed_rows().enumerate().flat_map(move |(number, row)| {
            let (plane, line) = (number / arena.sides()[1], number % arena.sides()[1]);
            row.iter().rev().enumerate().map(move |(column, &mass)| {
                let cell = match arena.axes() {
                    1 => [column, 0, 0],
                    2 => [number, column, 0],
                    _ => [plane, line, column],
                };
                (cell.into(), mass.into())
            })
        })
    }

    /// Writes the probabilities in row-major order.
    pub fn write_probabilities(&self, out: &mut [f32]) {
        let lines = out.chunks_exact_mut(stacked(self.model.arena())[2]);
        vectorized(
            #[inline(always)]
            || {
                for (line, row) in lines.zip(self.reversed_rows()) {
                    line.iter_mut().zip(row.iter().rev()).for_each(|(to, from)| *to = *from);
                }
            },
        );
    }

    /// The probability of each source that `step` would find.
    #[inline]
    pub fn found_by(&self, step: Move) -> impl Iterator<Item = f64> {
        let (arena, destination) = (self.model.arena(), self.destination(step));
        let sources =
            self.model.disc.iter().filter_map(move |&at| destination?.shifted(-at, arena));
        sources.map(|cell| self.probability(cell))
    }

    /// The chance that `step` ends the search.
    pub fn chance_found(&self, step: Move) -> f64 {
        self.found_by(step).fold(0.0, |sum, chance| sum + chance)
    }

    #[inline]
    pub fn sensor(&self, step: Move) -> &'m Sensor {
        self.model.sensor(self.context(), step)
    }

    /// Bayes's rule for an allowed `step` that missed the source. Returns the outcome's chance.
    pub fn update(&mut self, step: Move, hits: usize) -> f32 {
        let likelihood = &self.sensor(step).levels[hits].chance;
        self.searcher = Searcher {
            position: self.destination(step).expect("the move is allowed"),
            last_hits: hits,
            context: self.model.contexts.after(self.context(), step, hits),
        };
        self.reweigh(likelihood)
    }

    /// Bayes's rule without a move. No table conditions on staying, so the history starts afresh.
    pub fn observe(&mut self, hits: usize) -> f32 {
        let likelihood = &self.model.marginal.levels[hits].chance;
        self.searcher.last_hits = hits;
        self.searcher.context = self.model.contexts.fresh(hits);
        self.reweigh(likelihood)
    }

    #[inline]
    fn reweigh(&mut self, likelihood: &[f32]) -> f32 {
        if self.mass.cells().is_empty() {
            return 1.0;
        }
        self.mass.reweigh(self.model.lattice.window(likelihood, self.position()))
    }

    pub fn mass(&self) -> &Rows {
        &self.mass
    }

    /// The mean of a table of offsets.
    pub fn mean(&self, table: &[f32]) -> f32 {
        dots([&self.mass], [self.model.lattice.window(table, self.position())])[0][0]
    }

    /// For each of `weights`, its dot product with each move's table as seen after that move.
    ///
    /// A move that is not allowed sees its table from where we stand. One that the arena lacks has 0.
    pub fn dots_after<'t, const W: usize>(
        &self,
        weights: [&Rows; W],
        table: impl Fn(Move) -> &'t [f32],
    ) -> [[f64; 6]; W] {
        let window = |index: usize| -> Window<'t> {
            let step = Move::ALL[index];
            let position = self.destination(step).unwrap_or(self.position());
            self.model.lattice.window(table(step), position)
        };
        match self.model.arena().axes() {
            1 => dots::<W, 2>(weights, std::array::from_fn(window)).map(widen),
            2 => dots::<W, 4>(weights, std::array::from_fn(window)).map(widen),
            _ => dots::<W, 6>(weights, std::array::from_fn(window)).map(widen),
        }
    }

    /// Of the first `symmetries` transforms, the one that best puts the mean offset in
    /// 0 ≤ z ≤ y ≤ x. Beliefs that are images of one another then look the same.
    pub fn canonical_transform(&self, symmetries: usize) -> Transform {
        /// A belief that is symmetric but for rounding stays as it is.
        const TIE: f32 = 1e-4;
        if symmetries == 1 {
            return Transform::IDENTITY;
        }
        let (axes, mean) = (self.model.arena().axes(), self.mean_offset());
        let (reflected, exchanged) = match (axes, symmetries) {
            (1, _) | (2, 8) | (3, 48) => (0..axes, 0..axes),
            (_, 2) => (1..2, 0..0),
            (_, 4) => (1..3, 0..0),
            _ => (1..3, 1..3),
        };
        let mut transform = Transform::IDENTITY;
        reflected.for_each(|axis| transform.flip[axis] = mean[axis] < -TIE);
        let order = &mut transform.order[exchanged];
        for last in 1..order.len() {
            for place in (0..last).rev() {
                if mean[order[place + 1]].abs() > mean[order[place]].abs() + TIE {
                    order.swap(place, place + 1);
                }
            }
        }
        transform
    }

    /// The mean of the searcher's position less the source's, on each of the arena's axes.
    fn mean_offset(&self) -> [f32; 3] {
        let (axes, stride) = (self.model.arena().axes(), self.mass.stride());
        // The offset under the first cell, for the planes, rows and columns.
        let mut first = (self.position() - self.model.lattice.centre()).components();
        first.rotate_right(3 - axes);
        let mut by_column = vec![0.0f32; 3 * stride];
        let (masses, moments) = by_column.split_at_mut(stride);
        let (row_moments, plane_moments) = moments.split_at_mut(stride);
        vectorized(
            #[inline(always)]
            || {
                for (plane, rows) in
                    (first[0]..).zip(self.mass.cells().chunks(self.mass.plane_stride()))
                {
                    for (row, cells) in (first[1]..).zip(rows.chunks_exact(stride)) {
                        let sums = masses.iter_mut().zip(&mut *row_moments);
                        for ((sum, moment), mass) in sums.zip(cells) {
                            *sum += mass;
                            *moment += row as f32 * mass;
                        }
                        if axes == 3 {
                            let moments = plane_moments.iter_mut().zip(cells);
                            moments.for_each(|(moment, mass)| *moment += plane as f32 * mass);
                        }
                    }
                }
            },
        );
        let column = masses.iter().zip(first[2]..).map(|(mass, at)| mass * at as f32).sum();
        let mut mean = [plane_moments.iter().sum(), row_moments.iter().sum(), column];
        mean.rotate_left(3 - axes);
        mean
    }

    /// The image under one of the model's symmetries.
    pub fn transformed(self, transform: Transform) -> Self {
        if transform == Transform::IDENTITY {
            return self;
        }
        let (arena, mut mass) = (self.model.arena(), self.model.lattice.zeros());
        copy_transformed(transform, self.mass.cells(), mass.cells_mut(), arena, self.mass.stride());
        let searcher = Searcher {
            position: transform.cell(self.position(), arena),
            context: self.model.contexts.transformed(self.context(), transform),
            ..self.searcher
        };
        Self { searcher, mass, ..self }
    }
}

fn widen<const MOVES: usize>(sums: [f32; MOVES]) -> [f64; 6] {
    std::array::from_fn(|index| sums.get(index).map_or(0.0, |&sum| sum.into()))
}
