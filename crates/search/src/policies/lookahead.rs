//! Expectimax over the next few moves and observations.

use std::sync::Arc;

use anyhow::Result;
use plumetrace_base::{ensure_usage, geometry::Move, settings::names::LOOKAHEAD};

use super::{
    choice::{BeliefPolicy, best_move},
    information::{information_gains, space_aware_scores},
};
use crate::model::{Belief, Model};

/// The most beliefs that one decision may end in.
const MAX_LEAVES: usize = 1 << 20;
/// Successors are valued this many at a time, or as many as take these bytes.
const BATCH: usize = 96;
const BATCH_BYTES: usize = 8 << 20;
/// OTTO's, for n-step infotaxis. With none, a searcher could put off a sure gain for ever.
const INFORMATION_DISCOUNT: f64 = 0.999;
/// Space-aware infotaxis pays this for each move, for the same reason.
const MOVE_PENALTY: f64 = 1e-3;

/// A number for each move, the higher the better. Those of forbidden moves mean nothing.
pub type Merits = [f64; 6];

/// What a policy thinks of beliefs, asked a batch at a time.
pub trait ValueFunction: Send + Sync {
    /// Each move's merit, judged by the beliefs that may follow it.
    fn merits(&self, beliefs: &[&Belief]) -> Vec<Merits>;

    /// The same from `onward`: the best merit after each observation, times its chance, summed.
    fn back_up(&self, belief: &Belief, onward: Merits) -> Merits;
}

/// Takes the move of most merit when the values are those of `depth` moves later.
pub struct Lookahead {
    values: Arc<dyn ValueFunction>,
    depth: usize,
    /// The beliefs that may follow one move.
    branches: usize,
}

impl Lookahead {
    pub fn new(values: Arc<dyn ValueFunction>, depth: usize, model: &Model) -> Result<Self> {
        let branches = model.moves().len() * model.levels();
        let deepest = MAX_LEAVES.ilog(branches) as usize;
        ensure_usage!(
            (1..=deepest).contains(&depth),
            "{LOOKAHEAD} may be {deepest} at most here, where each move multiplies the work by \
             {branches}"
        );
        Ok(Self { values, depth, branches })
    }

    fn merits(&self, beliefs: &[&Belief], depth: usize) -> Vec<Merits> {
        if depth == 1 {
            return self.values.merits(beliefs);
        }
        let onward = expected_after(beliefs, |next| {
            let best = |(belief, merits): (&&Belief, Merits)| {
                belief.allowed_moves().map(|step| merits[step.index()]).fold(f64::MIN, f64::max)
            };
            next.iter().zip(self.merits(next, depth - 1)).map(best).collect()
        });
        beliefs.iter().zip(onward).map(|(belief, sums)| self.values.back_up(belief, sums)).collect()
    }
}

impl BeliefPolicy for Lookahead {
    fn moves(&self, beliefs: &[&Belief]) -> Vec<Move> {
        let merits = self.merits(beliefs, self.depth);
        beliefs.iter().zip(merits).map(|(belief, merits)| best_move(belief, merits)).collect()
    }

    fn batch_size(&self) -> usize {
        (4 * BATCH).div_ceil(self.branches.pow(self.depth as u32))
    }
}

/// Each allowed move and observation that leaves the source unfound, its chance and its belief.
pub fn successors<'m>(belief: &Belief<'m>) -> impl Iterator<Item = (Move, f32, Belief<'m>)> {
    let levels = belief.model().levels();
    let outcomes = belief.allowed_moves().flat_map(move |step| (0..levels).map(move |n| (step, n)));
    outcomes.filter_map(|(step, level)| {
        let mut next = belief.clone();
        let chance = next.update(step, level);
        (chance > 0.0).then_some((step, chance, next))
    })
}

/// For each move at each belief, the sum over its successors of their chance times their value.
pub fn expected_after(beliefs: &[&Belief], values: impl Fn(&[&Belief]) -> Vec<f64>) -> Vec<Merits> {
    let mut sums = vec![[0.0; 6]; beliefs.len()];
    let bytes = beliefs.first().map_or(1, |belief| size_of_val(belief.mass().cells()));
    let of_one = |(index, belief)| successors(belief).map(move |next| (index, next));
    let mut all = beliefs.iter().copied().enumerate().flat_map(of_one).peekable();
    while all.peek().is_some() {
        let batch: Vec<_> = all.by_ref().take((BATCH_BYTES / bytes).clamp(1, BATCH)).collect();
        let values = values(&Vec::from_iter(batch.iter().map(|(_, (.., next))| next)));
        for ((index, (step, chance, _)), value) in batch.iter().zip(values) {
            sums[*index][step.index()] += f64::from(*chance) * value;
        }
    }
    sums
}

/// The information still to be gained, as in OTTO's n-step infotaxis.
pub(super) struct Information;

impl ValueFunction for Information {
    fn merits(&self, beliefs: &[&Belief]) -> Vec<Merits> {
        beliefs.iter().map(|belief| information_gains(belief)).collect()
    }

    fn back_up(&self, belief: &Belief, onward: Merits) -> Merits {
        let gains = information_gains(belief);
        std::array::from_fn(|a| gains[a] + INFORMATION_DISCOUNT * onward[a])
    }
}

/// The score of space-aware infotaxis at the last move.
pub(super) struct SpaceAwareness;

impl ValueFunction for SpaceAwareness {
    fn merits(&self, beliefs: &[&Belief]) -> Vec<Merits> {
        beliefs.iter().map(|belief| space_aware_scores(belief).map(|score| -score)).collect()
    }

    fn back_up(&self, _: &Belief, onward: Merits) -> Merits {
        onward.map(|merit| merit - MOVE_PENALTY)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The least expected entropy after `depth` moves, each belief formed and measured.
    fn least_entropy(belief: &Belief, first: Option<Move>, depth: usize) -> f64 {
        if depth == 0 {
            return belief.cells().filter(|cell| cell.1 > 0.0).map(|(_, p)| -p * p.log2()).sum();
        }
        let after = |step: Move| -> f64 {
            let outcome = |level| {
                let mut next = belief.clone();
                f64::from(next.update(step, level)) * least_entropy(&next, None, depth - 1)
            };
            (0..belief.model().levels()).map(outcome).sum()
        };
        let steps = belief.allowed_moves().filter(|&step| first.is_none_or(|first| first == step));
        steps.map(after).fold(f64::MAX, f64::min)
    }

    #[test]
    fn infotaxis_looks_ahead_as_plain_enumeration_does() {
        for name in ["isotropic:n=1", "isotropic-19"] {
            let model = Model::public(name).unwrap();
            let mut belief = Belief::first(&model, 1);
            belief.update(Move::PlusX, 0);
            for depth in 1..=3 {
                let lookahead = Lookahead::new(Arc::new(Information), depth, &model).unwrap();
                let merits = lookahead.merits(&[&belief], depth)[0];
                for step in belief.allowed_moves() {
                    let gain =
                        least_entropy(&belief, None, 0) - least_entropy(&belief, Some(step), depth);
                    let share = merits[step.index()] / gain;
                    assert!((0.9979..1.0001).contains(&share), "{name}, {depth}: {share}");
                }
            }
        }
    }

    #[test]
    fn a_sure_find_is_not_put_off() {
        let model = Model::public("isotropic-19").unwrap();
        let mut weights = vec![0.0; model.arena().size()];
        weights[9 * 19 + 10] = 1.0;
        let belief = Belief::from_weights(&model, Belief::first(&model, 1).searcher, &weights);
        let lookahead = Lookahead::new(Arc::new(SpaceAwareness), 3, &model).unwrap();
        assert_eq!(lookahead.moves(&[&belief]), [Move::PlusY]);
        assert!(Lookahead::new(Arc::new(Information), 6, &model).is_err());
    }
}
