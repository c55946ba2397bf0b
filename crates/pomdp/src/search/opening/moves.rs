//! An opening as it is stored and followed.

use std::sync::Arc;

use plumetrace_base::geometry::{Cell, Move};
use plumetrace_search::{model::Belief, policies::BeliefPolicy};
use rustc_hash::FxHashMap;

/// Times the root of the arena's cells, this is wide enough for another processor's rounding.
const TOLERANCE: f32 = 1e-7;
const LEAST_TOLERANCE: f32 = 5e-6;

/// Each move is known by the belief that it follows, so a policy needs no memory of its path.
#[derive(Default)]
pub struct Opening {
    moves: Vec<OpeningMove>,
    by_cell: FxHashMap<Cell, Vec<OpeningMove>>,
}

#[derive(Clone, Copy)]
pub struct OpeningMove {
    pub cell: Cell,
    /// The belief's entropy in bits, and its mean of the least moves that find the source.
    pub marks: [f32; 2],
    pub step: Move,
}

impl OpeningMove {
    pub(super) fn new(belief: &Belief, step: Move) -> Self {
        Self { cell: belief.position(), marks: marks(belief), step }
    }
}

fn marks(belief: &Belief) -> [f32; 2] {
    [belief.mass().entropy() as f32, belief.mean(belief.model().moves_to_find())]
}

impl Opening {
    pub fn new(moves: Vec<OpeningMove>) -> Self {
        let mut by_cell = FxHashMap::<_, Vec<_>>::default();
        moves.iter().for_each(|&one| by_cell.entry(one.cell).or_default().push(one));
        Self { moves, by_cell }
    }

    /// The path after each first observation in turn.
    pub fn moves(&self) -> &[OpeningMove] {
        &self.moves
    }

    /// Its move at the belief that is nearest to this one, if that is within rounding. Of equals,
    /// the later leaves out a loop.
    pub fn step(&self, belief: &Belief) -> Option<Move> {
        let (from_here, marks) = (self.by_cell.get(&belief.position())?, marks(belief));
        let error = |one: &OpeningMove| {
            let errors =
                [0, 1].map(|mark| (one.marks[mark] - marks[mark]).abs() / marks[mark].max(1.0));
            (errors[0].max(errors[1]), one.step)
        };
        let (error, step) = from_here.iter().rev().map(error).min_by(|a, b| a.0.total_cmp(&b.0))?;
        let tolerance =
            LEAST_TOLERANCE.max(TOLERANCE * (belief.model().arena().size() as f32).sqrt());
        belief.destination(step).filter(|_| error <= tolerance).map(|_| step)
    }

    /// The moves that it makes from `belief` on if no hit comes.
    pub(super) fn path_from(&self, mut belief: Belief, most_moves: usize) -> Vec<Move> {
        let next = || self.step(&belief).inspect(|&step| _ = belief.update(step, 0));
        std::iter::from_fn(next).take(most_moves.min(self.moves.len())).collect()
    }

    /// The policy that follows this as far as it goes, and then `rest`.
    pub fn before(self: &Arc<Self>, rest: Arc<dyn BeliefPolicy>) -> Arc<dyn BeliefPolicy> {
        Arc::new(Opened { opening: Arc::clone(self), rest })
    }
}

struct Opened {
    opening: Arc<Opening>,
    rest: Arc<dyn BeliefPolicy>,
}

impl BeliefPolicy for Opened {
    fn planned_move(&self, belief: &Belief) -> Option<Move> {
        self.opening.step(belief)
    }

    fn moves(&self, beliefs: &[&Belief]) -> Vec<Move> {
        self.rest.moves(beliefs)
    }

    fn batch_size(&self) -> usize {
        self.rest.batch_size()
    }
}
