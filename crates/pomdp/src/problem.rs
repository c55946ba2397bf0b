//! What a solver needs to know of a POMDP.

use std::sync::Arc;

use plumetrace_base::random::Stream;

/// The value, in every state, of a plan that begins with `action`.
#[derive(Clone)]
pub struct AlphaVector {
    /// The part of the state that the agent always knows, such as its recent observations.
    pub context: usize,
    pub action: usize,
    pub values: Arc<Vec<f32>>,
}

/// A belief that a policy must serve.
pub(super) struct Start<Belief> {
    pub belief: Belief,
    pub chance: f64,
    /// Its share in the bounds that are reported.
    pub weight: f64,
}

pub(super) struct Successor<P: Problem> {
    pub observation: usize,
    /// Over an action's successors, these fall short of 1 by the chance that the episode ends.
    pub chance: f32,
    /// The belief that follows, after `symmetry` has put it in its canonical orientation.
    pub belief: P::Belief,
    pub symmetry: P::Symmetry,
}

/// The plan to follow after an observation.
pub(super) struct Continuation<'a, Symmetry> {
    pub observation: usize,
    pub chance: f32,
    pub values: &'a [f32],
    /// Takes states to the orientation of `values`.
    pub symmetry: Symmetry,
}

/// In bytes, at most.
#[derive(Clone, Copy)]
pub(super) struct Sizes {
    /// The problem's own tables, with the vectors that the bounds start from.
    pub problem: usize,
    pub belief: usize,
    pub vector: usize,
    pub sketch: usize,
    /// What the backup of one belief holds while it runs.
    pub expansion: usize,
}

pub(super) trait Problem: Sync + Sized {
    type Belief: Clone + Send + Sync;
    /// A relabelling of the states that changes no value.
    type Symmetry: Copy + Send;

    /// Whether interpolation has any hope of bringing the upper bound down to the lower.
    const GAP_CAN_CLOSE: bool;

    fn discount(&self) -> f64;
    fn actions(&self) -> usize;
    fn contexts(&self) -> usize;
    fn starts(&self) -> Vec<Start<Self::Belief>>;

    fn context(&self, belief: &Self::Belief) -> usize;
    fn allows(&self, belief: &Self::Belief, action: usize) -> bool;
    fn reward(&self, belief: &Self::Belief, action: usize) -> f32;
    /// The possible outcomes of an allowed action.
    fn successors(&self, belief: &Self::Belief, action: usize) -> Vec<Successor<Self>>;
    /// The exact dot product of a belief with a vector over states.
    fn value(&self, belief: &Self::Belief, values: &[f32]) -> f32;
    /// The Bellman equation for one plan. The result must hold in every state, so observations
    /// that have no continuation need some plan too.
    fn compose(
        &self,
        context: usize,
        action: usize,
        then: &[Continuation<Self::Symmetry>],
    ) -> Vec<f32>;

    /// Sketches are short vectors whose dot product is close to [`Self::value`].
    fn sketch_len(&self) -> usize;
    fn sketch_belief(&self, belief: &Self::Belief) -> Vec<f32>;
    fn sketch_vector(&self, values: &[f32]) -> Vec<f32>;
    /// How many of the vectors that sketch best are valued exactly.
    fn shortlist(&self) -> usize;

    /// True lower bounds to start from, one for each context and action.
    fn pessimistic_vectors(&self) -> Vec<AlphaVector>;
    /// For each action, an upper bound on its value in every state.
    fn optimistic_vectors(&self) -> Vec<Vec<f32>>;
    /// The largest c for which `belief` − c·`part` is nowhere negative.
    fn sawtooth_ratio(&self, belief: &Self::Belief, part: &Self::Belief) -> f32;
    fn entropy(&self, belief: &Self::Belief) -> f32;
    fn bytes(&self, belief: &Self::Belief) -> usize;

    /// How many different guides there are.
    fn guides(&self) -> usize;
    /// A good action by a cheap rule, for steering toward beliefs that matter.
    fn guide(&self, guide: usize, belief: &Self::Belief, random: &mut Stream) -> usize;

    fn values(&self, belief: &Self::Belief, vectors: &[&[f32]]) -> Vec<f32> {
        vectors.iter().map(|values| self.value(belief, values)).collect()
    }

    fn allowed_actions(&self, belief: &Self::Belief) -> impl Iterator<Item = usize> {
        (0..self.actions()).filter(|&action| self.allows(belief, action))
    }
}
