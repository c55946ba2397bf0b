//! The lower bound: a set of alpha vectors, which is also the policy.

use rayon::prelude::*;

use super::scan::{Panels, TILE};
use crate::problem::{AlphaVector, Problem};

/// Beliefs that are sketched at once, since one backup may ask about thousands.
pub(crate) const MAX_QUERIES: usize = 192;

/// A scan of fewer sketches is over before another thread could join in.
const LEAST_SHARED_BYTES: usize = 500_000;

pub struct LowerBound {
    /// One for each context.
    sets: Vec<VectorSet>,
    inserted: usize,
}

struct VectorSet {
    entries: Vec<Entry>,
    sketches: Panels,
}

struct Entry {
    vector: AlphaVector,
    /// How much it has been chosen, with older choices counting for less.
    merit: f32,
    /// How many vectors came before it.
    serial: usize,
}

/// Valid until the next pruning.
#[derive(Clone, Copy, PartialEq)]
pub struct VectorId {
    context: usize,
    slot: usize,
}

/// The best vector found for a belief.
#[derive(Clone, Copy)]
pub struct Choice {
    pub id: VectorId,
    pub value: f32,
}

/// A vector made ready for the set, so that the work can be done in parallel.
pub struct Sketched {
    pub vector: AlphaVector,
    sketch: Vec<f32>,
}

impl Sketched {
    pub fn new(problem: &impl Problem, vector: AlphaVector) -> Self {
        Self { sketch: problem.sketch_vector(&vector.values), vector }
    }
}

impl LowerBound {
    /// `permanent` must offer each context and action, and is never pruned.
    pub fn new(problem: &impl Problem, permanent: &[AlphaVector]) -> Self {
        let set =
            |_| VectorSet { entries: Vec::new(), sketches: Panels::new(problem.sketch_len()) };
        let mut bound = Self { sets: (0..problem.contexts()).map(set).collect(), inserted: 0 };
        bound.extend(problem, permanent, f32::INFINITY);
        bound
    }

    pub fn extend(&mut self, problem: &impl Problem, vectors: &[AlphaVector], merit: f32) {
        for some in vectors.chunks(MAX_QUERIES) {
            let sketch = |vector: &AlphaVector| Sketched::new(problem, vector.clone());
            let sketched: Vec<_> = some.par_iter().with_min_len(16).map(sketch).collect();
            sketched.into_iter().for_each(|sketched| self.insert(sketched, merit));
        }
    }

    pub fn insert(&mut self, Sketched { vector, sketch }: Sketched, merit: f32) {
        let set = &mut self.sets[vector.context];
        set.sketches.push(&sketch);
        set.entries.push(Entry { vector, merit, serial: self.inserted });
        self.inserted += 1;
    }

    pub fn len(&self) -> usize {
        self.sets.iter().map(|set| set.entries.len()).sum()
    }

    pub fn sketch_bytes(&self) -> usize {
        self.sets.iter().map(|set| set.sketches.bytes()).sum()
    }

    pub fn vector(&self, id: VectorId) -> &AlphaVector {
        &self.sets[id.context].entries[id.slot].vector
    }

    pub fn merits(&self) -> impl Iterator<Item = (&AlphaVector, f32)> {
        self.entries().map(|entry| (&entry.vector, entry.merit))
    }

    fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.sets.iter().flat_map(|set| &set.entries)
    }

    /// For each belief, the best vector with an allowed action. One matrix product of sketches
    /// makes a shortlist, and exact values decide.
    pub fn choose<P: Problem>(&self, problem: &P, beliefs: &[&P::Belief]) -> Vec<Choice> {
        // So few come from a lone backup, as at the end of a long episode, which leaves threads idle.
        if beliefs.len() <= 3 * TILE && self.sketch_bytes() >= LEAST_SHARED_BYTES {
            let tiles = beliefs.par_chunks(TILE).with_max_len(1);
            return tiles.flat_map_iter(|tile| self.choose_together(problem, tile)).collect();
        }
        beliefs.chunks(MAX_QUERIES).flat_map(|some| self.choose_together(problem, some)).collect()
    }

    fn choose_together<P: Problem>(&self, problem: &P, beliefs: &[&P::Belief]) -> Vec<Choice> {
        let mut choices = vec![None; beliefs.len()];
        for (context, set) in self.sets.iter().enumerate() {
            let ours: Vec<usize> =
                (0..beliefs.len()).filter(|&i| problem.context(beliefs[i]) == context).collect();
            if ours.is_empty() {
                continue;
            }
            let sketches: Vec<_> =
                ours.iter().map(|&i| problem.sketch_belief(beliefs[i])).collect();
            let allowed = |query: usize, slot: usize| {
                problem.allows(beliefs[ours[query]], set.entries[slot].vector.action)
            };
            let shortlists = set.sketches.best(&sketches, problem.shortlist(), allowed);
            for (&i, shortlist) in ours.iter().zip(shortlists) {
                let vectors: Vec<&[f32]> =
                    shortlist.iter().map(|c| &set.entries[c.slot].vector.values[..]).collect();
                for (candidate, value) in shortlist.iter().zip(problem.values(beliefs[i], &vectors))
                {
                    if choices[i].is_none_or(|best: Choice| value > best.value) {
                        let id = VectorId { context, slot: candidate.slot };
                        choices[i] = Some(Choice { id, value });
                    }
                }
            }
        }
        choices.into_iter().map(|choice| choice.expect("a lasting vector is allowed")).collect()
    }

    pub fn credit(&mut self, id: VectorId, amount: f32) {
        self.sets[id.context].entries[id.slot].merit += amount;
    }

    /// Keeps the permanent vectors and `capacity` others of most merit, the newer of equals, but
    /// none with less than `least_merit`. Then lets all merit fade by `fading`.
    pub fn prune(&mut self, capacity: usize, least_merit: f32, fading: f32) {
        let rank = |entry: &Entry| (entry.merit, entry.serial);
        let mut ranks: Vec<_> = self.entries().filter(|e| e.merit.is_finite()).map(rank).collect();
        ranks.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1)));
        let best_dropped = ranks.get(capacity);
        for set in &mut self.sets {
            for slot in (0..set.entries.len()).rev() {
                let entry = &mut set.entries[slot];
                if entry.merit < least_merit || best_dropped.is_some_and(|&b| rank(entry) <= b) {
                    set.entries.swap_remove(slot);
                    set.sketches.swap_remove(slot);
                } else {
                    entry.merit *= fading;
                }
            }
        }
    }
}
