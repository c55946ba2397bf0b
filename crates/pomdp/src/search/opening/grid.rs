//! The first blank as tables, on the arena's own cells or on coarser ones.

use std::{borrow::Cow, sync::Arc};

use ndarray::{Array3, ArrayView3, Axis, Zip};
use plumetrace_base::geometry::{Cell, Move, Shape};
use plumetrace_search::model::{Belief, Contexts, Lattice, Searcher, kernels::BLOCK};

use crate::racing::HitCost;

/// For each offset, the moves that a hit there still costs.
pub(super) type HitCosts = Arc<Vec<f32>>;

pub(super) struct Grid<'m> {
    pub lattice: Lattice,
    pub contexts: Contexts,
    pub start: Searcher,
    /// Of one of this grid's moves.
    pub discount: f32,
    pub most_moves: usize,
    /// The chance of the source in each cell.
    pub prior: Array3<f32>,
    /// The chance of no hit at each offset: for each context and move, or one table for all.
    misses: Vec<Cow<'m, [f32]>>,
}

/// A grid with a cost for its hits, from which a coarser one can be made.
pub(super) struct Scale<'m> {
    pub grid: Grid<'m>,
    pub hit_costs: HitCosts,
    /// The arena's own moves in one of its moves.
    width: i32,
    /// The chance that one of those ends the blank, and that times what it then costs.
    hazards: [Array3<f32>; 2],
}

impl<'m> Grid<'m> {
    pub fn new(first: &Belief<'m>, discount: f64, most_moves: usize) -> Self {
        let model = first.model();
        let mut prior = Array3::zeros(model.arena().sides());
        first.write_probabilities(prior.as_slice_mut().expect("it is new"));
        let (contexts, moves) = (model.contexts, model.moves());
        let sensors = (0..contexts.count())
            .flat_map(|c| moves.iter().map(move |&step| model.sensor(c, step)));
        let misses = sensors.map(|sensor| Cow::from(&sensor.levels[0].chance)).collect();
        let (lattice, start, discount) = (model.lattice, first.searcher, discount as f32);
        Self { lattice, contexts, start, discount, most_moves, prior, misses }
    }

    /// The cost of never arriving, which is also put on what follows a path.
    pub fn horizon(&self) -> f32 {
        1.0 / (1.0 - self.discount)
    }

    /// Moves `searcher` on without a hit, unless that leaves the arena. Returns the table of that
    /// outcome's chance, and the place in it of the first source.
    pub fn advance(&self, searcher: &mut Searcher, step: Move) -> Option<(&[f32], usize)> {
        let table =
            (searcher.context * self.contexts.moves + step.index()).min(self.misses.len() - 1);
        searcher.position = searcher.position.shifted(step.offset(), self.lattice.arena)?;
        searcher.context = self.contexts.after(searcher.context, step, 0);
        Some((&self.misses[table], self.lattice.shape().index(searcher.position)))
    }
}

impl<'m> Scale<'m> {
    /// On the arena's own cells.
    pub fn new(first: &Belief<'m>, grid: Grid<'m>, cost: HitCost) -> Self {
        let (model, sides) = (first.model(), grid.lattice.shape().sides());
        let costs: Vec<f32> =
            model.moves_to_find().iter().map(|&moves| cost.at(moves) as f32).collect();
        let view = |table| ArrayView3::from_shape(sides, table).expect("it is a table");
        let hazard = view(&model.marginal.levels[0].chance).mapv(|miss| 1.0 - miss);
        let hazards = [hazard.clone(), hazard * view(&costs)];
        Self { grid, hit_costs: Arc::new(costs), width: 1, hazards }
    }

    /// With cells twice as wide. The start is the middle of one, so each of its moves is two of ours.
    pub fn coarser(&self) -> Scale<'m> {
        let Grid { lattice, contexts, start, discount, most_moves, prior, .. } = &self.grid;
        let (sides, from) = (lattice.arena.sides(), start.position.indices());
        let to = from.map(|index| index / 2);
        let coarse = [0, 1, 2].map(|axis| to[axis] + (sides[axis] - 1 - from[axis]) / 2 + 1);
        let (mut prior, mut hazards) =
            (Cow::Borrowed(prior), self.hazards.each_ref().map(Cow::Borrowed));
        for axis in 0..lattice.arena.axes() {
            let (fine, coarse) = (sides[axis], coarse[axis]);
            // A source halfway between two coarse cells gives half of its chance to each.
            let shares = (0..2 * fine).map(|half| {
                let cell = (half / 2 + half % 2).saturating_sub(from[axis] % 2) / 2;
                (cell.min(coarse - 1), half / 2, 0.5)
            });
            prior = Cow::Owned(combined(&prior, axis, coarse, shares));
            let means = (0..2 * coarse - 1).flat_map(|to| {
                let middle = fine + 2 * to + 1 - 2 * coarse;
                let around = [middle.saturating_sub(1), middle, (middle + 1).min(2 * fine - 2)];
                around
                    .into_iter()
                    .zip([0.25, 0.5, 0.25])
                    .map(move |(from, weight)| (to, from, weight))
            });
            hazards = hazards
                .map(|table| Cow::Owned(combined(&table, axis, 2 * coarse - 1, means.clone())));
        }
        let (width, [hazard, paid]) = (2 * self.width, hazards.map(Cow::into_owned));
        let padded = |table: Array3<f32>| Vec::from_iter(table.into_iter().chain([0.0; BLOCK]));
        let misses = padded(hazard.mapv(|hazard| (1.0 - hazard).powi(width)));
        let costs = Zip::from(&paid)
            .and(&hazard)
            .map_collect(|paid, hazard| paid / hazard.max(1e-30) / width as f32);
        let grid = Grid {
            lattice: Lattice { arena: Shape::new(&coarse[..lattice.arena.axes()]) },
            contexts: Contexts { history: 0, ..*contexts },
            start: Searcher { position: Cell::from(to), ..Searcher::default() },
            discount: discount * discount,
            most_moves: most_moves / 2,
            prior: prior.into_owned(),
            misses: vec![misses.into()],
        };
        Scale { grid, hit_costs: Arc::new(padded(costs)), width, hazards: [hazard, paid] }
    }
}

/// `length` slices along `axis`, each a sum of terms (its index, an index of `array`, a weight).
fn combined(
    array: &Array3<f32>,
    axis: usize,
    length: usize,
    terms: impl Iterator<Item = (usize, usize, f32)>,
) -> Array3<f32> {
    let mut shape = array.raw_dim();
    shape[axis] = length;
    let mut sums = Array3::zeros(shape);
    for (to, from, weight) in terms {
        sums.index_axis_mut(Axis(axis), to).scaled_add(weight, &array.index_axis(Axis(axis), from));
    }
    sums
}
