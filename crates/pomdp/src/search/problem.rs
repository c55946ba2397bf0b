//! A search as a POMDP. The states are the searcher's offsets from the source, which wrap at the
//! lattice's edges, and the reward is 1 for the move that reaches the source.

use std::{borrow::Cow, sync::Arc};

use plumetrace_base::{
    geometry::{Move, Offset, Transform},
    random::Stream,
    simd::vectorized,
};
use plumetrace_search::{
    model::{
        self, Belief, Model, Prior,
        kernels::{BLOCK, dots},
    },
    policies::{best_move, information_gains, space_aware_move},
};

use super::coarse_grid::CoarseGrid;
use crate::{
    bounds::{PANEL, least_ratio},
    problem::{AlphaVector, Continuation, Problem, Sizes, Start, Successor},
};

/// Smaller values are rounded down to zero, which keeps a bound valid and avoids denormals.
const LEAST_VALUE: f32 = 1e-12;

pub struct SearchProblem<'m> {
    pub model: &'m Model,
    pub discount: f64,
    /// Beliefs are brought to a canonical orientation by the first this many transforms.
    pub symmetries: usize,
    pub shortlist: usize,
    pub(super) coarse_grid: Arc<CoarseGrid>,
}

impl<'m> SearchProblem<'m> {
    pub fn new(model: &'m Model, discount: f64, symmetries: usize) -> Self {
        let (prior, start) = (model.protocol.prior(), model.protocol.start);
        // Such a prior lies on a line, a ring or a point, which blocks would blur.
        let is_thin =
            prior == Prior::Starts && !start.is_at_a_hit() && start != model::Start::Anywhere;
        let coarse_grid =
            Arc::new(if is_thin { CoarseGrid::fine } else { CoarseGrid::new }(model.lattice));
        Self { model, discount, symmetries, shortlist: 4, coarse_grid }
    }

    /// The states in which the source is found.
    fn found(&self) -> impl Iterator<Item = usize> {
        self.model.disc.iter().filter_map(|&offset| self.model.lattice.place(offset))
    }

    pub fn sizes(&self) -> Sizes {
        let (lattice, levels, actions) = (self.model.lattice, self.model.levels(), self.actions());
        let vector = (lattice.len() + BLOCK) * size_of::<f32>();
        let belief = size_of_val(lattice.zeros().cells());
        let sketch = self.sketch_len() * size_of::<f32>();
        let conditionals = if self.contexts() > 1 { self.contexts() * actions } else { 0 };
        // The guides derive two tables from each level and one from each sensor, and a noisy
        // sensor is tried out in a world without noise.
        let per_level = if self.model.noise.is_none() { 3 } else { 4 };
        let tables = (1 + conditionals) * (per_level * levels + 1) + 2 * actions + 2;
        let problem = tables * vector + (self.contexts() - 1) * PANEL * sketch;
        let expansion = (actions * levels + 2) * (belief + sketch) + 2 * vector;
        Sizes { problem, belief, vector, sketch, expansion }
    }

    pub fn canonical(&self, belief: Belief<'m>) -> (Belief<'m>, Transform) {
        let transform = belief.canonical_transform(self.symmetries);
        (belief.transformed(transform), transform)
    }

    /// A canonical belief's vector, as seen from the belief that `symmetry` made canonical.
    pub(super) fn inverse_transformed<'v>(
        &self,
        values: &'v [f32],
        symmetry: Transform,
    ) -> Cow<'v, [f32]> {
        match symmetry {
            Transform::IDENTITY => Cow::Borrowed(values),
            _ => Cow::Owned(self.model.lattice.transformed(values, symmetry.inverse())),
        }
    }

    pub(super) fn guided_move(&self, guide: usize, belief: &Belief) -> Move {
        match guide {
            1 => best_move(belief, information_gains(belief)),
            _ => space_aware_move(belief),
        }
    }

    /// The start for a reward shaped by the potential −`slope`·distance.
    ///
    /// Shaping by a potential is the same as starting value iteration from it. No true value is
    /// negative, so the vectors remain lower bounds on the unshaped reward.
    pub fn shaped_vectors(&self, slope: f64) -> Vec<AlphaVector> {
        let worths = self.by_distance(|moves| -slope * f64::from(moves));
        self.in_every_context(|step| self.before_move(&worths, step))
    }

    /// A table of some function of the least number of moves that find the source.
    fn by_distance(&self, worth: impl Fn(i32) -> f64) -> Vec<f32> {
        self.model.moves_to_find().iter().map(|&moves| worth(moves as i32) as f32).collect()
    }

    /// A vector for each context and move.
    fn in_every_context(&self, values: impl Fn(Move) -> Vec<f32>) -> Vec<AlphaVector> {
        let tables: Vec<_> =
            self.model.moves().iter().map(|&step| Arc::new(values(step))).collect();
        let vectors = |context| {
            let by_action = tables.iter().cloned().enumerate();
            by_action.map(move |(action, values)| AlphaVector { context, action, values })
        };
        (0..self.contexts()).flat_map(vectors).collect()
    }

    /// For each offset, what `after` holds at the offset that `step` leads to.
    fn before_move(&self, after: &[f32], step: Move) -> Vec<f32> {
        let shape = self.model.lattice.shape();
        // A move rotates each run of cells that spans its axis.
        let pitch: usize = shape[step.axis() + 1..].iter().product();
        let ring = pitch * shape[step.axis()];
        let shift = if step.is_forward() { pitch } else { ring - pitch };
        let mut before = Vec::with_capacity(shape.size() + BLOCK);
        for cells in after[..shape.size()].chunks_exact(ring) {
            before.extend_from_slice(&cells[shift..]);
            before.extend_from_slice(&cells[..shift]);
        }
        before.extend([0.0; BLOCK]);
        // Once the source is found there is nothing more to earn.
        self.found().for_each(|state| before[state] = 0.0);
        before
    }
}

impl<'m> Problem for SearchProblem<'m> {
    type Belief = Belief<'m>;
    type Symmetry = Transform;
    const GAP_CAN_CLOSE: bool = false;

    fn discount(&self) -> f64 {
        self.discount
    }

    fn actions(&self) -> usize {
        self.model.moves().len()
    }

    fn contexts(&self) -> usize {
        self.model.contexts.count()
    }

    /// After a hit, bounds are for a hit of 1, as published ones are. After any other start they
    /// are means over the first observation.
    fn starts(&self) -> Vec<Start<Belief<'m>>> {
        let at_a_hit = self.model.protocol.start.is_at_a_hit();
        let start = |(level, &chance): (usize, &f64)| Start {
            belief: self.canonical(Belief::first(self.model, level)).0,
            chance,
            weight: if at_a_hit { f64::from(level == 1) } else { chance },
        };
        self.model.first_levels.iter().enumerate().skip(at_a_hit.into()).map(start).collect()
    }

    fn context(&self, belief: &Belief) -> usize {
        belief.context()
    }

    fn allows(&self, belief: &Belief, action: usize) -> bool {
        belief.destination(Move::ALL[action]).is_some()
    }

    fn reward(&self, belief: &Belief, action: usize) -> f32 {
        belief.chance_found(Move::ALL[action]) as f32
    }

    fn successors(&self, belief: &Belief<'m>, action: usize) -> Vec<Successor<Self>> {
        let successor = |observation| {
            let mut belief = belief.clone();
            let chance = belief.update(Move::ALL[action], observation);
            let (belief, symmetry) = (chance > 0.0).then(|| self.canonical(belief))?;
            Some(Successor { observation, chance, belief, symmetry })
        };
        (0..self.model.levels()).filter_map(successor).collect()
    }

    fn value(&self, belief: &Belief, values: &[f32]) -> f32 {
        belief.mean(values)
    }

    /// Four at a time, so that their reads from memory overlap.
    fn values(&self, belief: &Belief, vectors: &[&[f32]]) -> Vec<f32> {
        let of_four = |four: &[&[f32]]| {
            let window = |i| self.model.lattice.window(four[i % four.len()], belief.position());
            let [values]: [[f32; 4]; 1] = dots([belief.mass()], std::array::from_fn(window));
            values.into_iter().take(four.len())
        };
        vectors.chunks(4).flat_map(of_four).collect()
    }

    /// An observation without a continuation earns nothing, which any plan would match.
    fn compose(&self, context: usize, action: usize, then: &[Continuation<Transform>]) -> Vec<f32> {
        let (lattice, step) = (self.model.lattice, Move::ALL[action]);
        let discount = self.discount as f32;
        let mut after = vec![0.0f32; lattice.len()];
        for plan in then {
            let chances = &self.model.sensor(context, step).levels[plan.observation].chance;
            let values = self.inverse_transformed(plan.values, plan.symmetry);
            vectorized(
                #[inline(always)]
                || {
                    for ((sum, chance), value) in after.iter_mut().zip(chances).zip(&*values) {
                        let term = discount * chance * value;
                        *sum += if term.abs() < LEAST_VALUE { 0.0 } else { term };
                    }
                },
            );
        }
        self.found().for_each(|state| after[state] = 1.0);
        self.before_move(&after, step)
    }

    fn sketch_len(&self) -> usize {
        self.coarse_grid.len()
    }

    fn sketch_belief(&self, belief: &Belief) -> Vec<f32> {
        /// Blocks that weigh less are skipped when vectors are ranked.
        const NEGLIGIBLE: f32 = 1e-5;
        let mut sums = self.coarse_grid.sums(belief.mass(), belief.position());
        sums.iter_mut().for_each(|sum| *sum = if *sum < NEGLIGIBLE { 0.0 } else { *sum });
        sums
    }

    fn sketch_vector(&self, values: &[f32]) -> Vec<f32> {
        self.coarse_grid.means(values)
    }

    fn shortlist(&self) -> usize {
        self.shortlist
    }

    /// Each plan keeps going one way, and finds the sources on that line.
    fn pessimistic_vectors(&self) -> Vec<AlphaVector> {
        let Model { lattice, protocol, disc, .. } = self.model;
        self.in_every_context(|step| {
            let mut worths = vec![0.0; lattice.len()];
            for &end in disc {
                let back = |&offset: &Offset| {
                    Some(offset + -step.offset()).filter(|&o| !protocol.finds(o))
                };
                let line = std::iter::successors(Some(end), back).map_while(|o| lattice.place(o));
                line.zip(0..)
                    .for_each(|(state, moves)| worths[state] = self.discount.powi(moves) as f32);
            }
            self.before_move(&worths, step)
        })
    }

    /// The values of a searcher that is told where the source is.
    fn optimistic_vectors(&self) -> Vec<Vec<f32>> {
        let worths = self.by_distance(|moves| self.discount.powi(moves));
        self.model.moves().iter().map(|&step| self.before_move(&worths, step)).collect()
    }

    fn sawtooth_ratio(&self, belief: &Belief, part: &Belief) -> f32 {
        // Elsewhere the windows differ, and `part` has mass where `belief` has none.
        let place = |belief: &Belief| (belief.position(), self.context(belief));
        if place(belief) != place(part) {
            return 0.0;
        }
        let cells = belief.mass().cells().iter().zip(part.mass().cells());
        least_ratio(cells.map(|(&whole, &part)| (whole, part)))
    }

    fn entropy(&self, belief: &Belief) -> f32 {
        -belief.mass().times_own_log().cells().iter().sum::<f32>()
    }

    fn bytes(&self, belief: &Belief) -> usize {
        size_of_val(belief.mass().cells())
    }

    fn guides(&self) -> usize {
        2
    }

    fn guide(&self, guide: usize, belief: &Belief, _: &mut Stream) -> usize {
        self.guided_move(guide, belief).index()
    }
}
