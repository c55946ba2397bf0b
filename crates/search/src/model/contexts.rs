//! The recent observations and moves that a searcher remembers, as one number.

use plumetrace_base::geometry::{Move, Transform};

/// Numbers the histories of 1 to `history` observations, the shorter ones first.
///
/// With no history there is one context, and with a history of 1 it is the last observation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Contexts {
    pub history: usize,
    pub levels: usize,
    pub moves: usize,
}

impl Contexts {
    #[inline]
    pub fn count(self) -> usize {
        self.first_of(self.history + 1).max(1)
    }

    /// The number of the first context that has `order` observations.
    #[inline]
    fn first_of(self, order: usize) -> usize {
        (1..order).map(|shorter| self.levels * self.pairs(shorter - 1)).sum()
    }

    /// The number of sequences of that many observations, each with a move.
    #[inline]
    fn pairs(self, count: usize) -> usize {
        (self.levels * self.moves).pow(count as u32)
    }

    /// The context of one observation with nothing known before it.
    pub fn fresh(self, level: usize) -> usize {
        if self.history == 0 { 0 } else { level }
    }

    /// The order and the context, as a `DetectionMap` numbers it, of the observation after `step`.
    pub fn in_map(self, context: usize, step: Move) -> (usize, usize) {
        match (1..=self.history).rfind(|&order| self.first_of(order) <= context) {
            Some(order) => (order, (context - self.first_of(order)) * self.moves + step.index()),
            None => (0, 0),
        }
    }

    #[inline]
    pub fn after(self, context: usize, step: Move, level: usize) -> usize {
        if self.history <= 1 {
            return self.fresh(level);
        }
        let (order, older) = self.in_map(context, step);
        let order = self.history.min(order + 1);
        self.first_of(order) + older % self.pairs(order - 1) * self.levels + level
    }

    /// Each remembered observation with the move after it, the latest first.
    pub fn recall(self, context: usize, step: Move) -> Vec<(usize, Move)> {
        let (order, digits) = self.in_map(context, step);
        let pair = |age| digits / self.pairs(age) % self.pairs(1);
        (0..order).map(|age| (pair(age) / self.moves, Move::ALL[pair(age) % self.moves])).collect()
    }

    /// The context of the same observations after the images of the moves.
    pub fn transformed(self, context: usize, transform: Transform) -> usize {
        if self.history <= 1 {
            return context;
        }
        let mut oldest_first = self.recall(context, Move::MinusX).into_iter().rev();
        let (level, step) = oldest_first.next().expect("a context has an observation");
        let start = (self.fresh(level), step);
        let image = oldest_first.fold(start, |(context, step), (level, next)| {
            (self.after(context, transform.step(step), level), next)
        });
        image.0
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    #[test]
    fn a_context_recalls_the_last_observations_and_moves_of_any_walk() {
        let mut random = plumetrace_base::random::stream(0, "contexts", 0);
        for history in 0..=3 {
            let contexts = Contexts { history, levels: 3, moves: 4 };
            let (mut level, mut walk) = (1, Vec::new());
            let (mut context, mut mirrored) = (contexts.fresh(level), contexts.fresh(level));
            for _ in 0..200 {
                let step = Move::ALL[random.random_range(0..4)];
                walk.insert(0, (level, step));
                assert!(context < contexts.count());
                assert_eq!(contexts.recall(context, step), walk[..history.min(walk.len())]);
                assert_eq!(contexts.transformed(context, Transform::MIRROR), mirrored);
                level = random.random_range(0..3);
                context = contexts.after(context, step, level);
                mirrored = contexts.after(mirrored, Transform::MIRROR.step(step), level);
            }
        }
    }
}
