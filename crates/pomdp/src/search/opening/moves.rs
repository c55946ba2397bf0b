//! An opening as it is stored and followed.

use std::sync::Arc;

use plumetrace_base::geometry::{Cell, Move};
use plumetrace_search::{model::Belief, policies::BeliefPolicy};
use rustc_hash::FxHashMap;

/// Wide enough for another processor's rounding, and far less than one move changes.
const TOLERANCE: f32 = 5e-6;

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

    /// Its move at this belief, if it has one. Of two, the later leaves out a loop.
    pub fn step(&self, belief: &Belief) -> Option<Move> {
        let (from_here, marks) = (self.by_cell.get(&belief.position())?, marks(belief));
        let agree = |(own, seen): (&f32, f32)| (own - seen).abs() <= TOLERANCE * seen.max(1.0);
        let known = from_here.iter().rfind(|one| one.marks.iter().zip(marks).all(agree))?;
        belief.destination(known.step).map(|_| known.step)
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
