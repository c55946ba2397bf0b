//! How the episode runner asks for moves.

use anyhow::Result;
use plumetrace_base::{geometry::Move, random::Stream};
use rand::RngExt;

use super::senses::{SenseLayout, Senses};
use crate::model::Belief;

/// An episode's own seeded random numbers.
#[derive(Clone)]
pub struct Dice(pub Stream);

impl Dice {
    /// A number drawn uniformly from [0, 1).
    pub fn uniform(&mut self) -> f64 {
        self.0.random()
    }
}

/// All that a policy is given to decide one move. Nothing in it tells of the source.
pub struct Decision<'a, Memory> {
    pub belief: &'a Belief<'a>,
    pub memory: &'a mut Memory,
    pub dice: &'a mut Dice,
    /// Where episodes share a history, one of them.
    pub episode: usize,
    /// The moves made so far.
    pub time: usize,
    /// The searcher's place in its team.
    pub member: usize,
    /// The move that it really made, whoever chose it. There is none at the start, or if it stayed.
    pub last_move: Option<Move>,
    /// They are zero unless the planner's options ask for them.
    pub senses: &'a Senses,
    pub sense_layout: SenseLayout,
}

#[derive(Clone, Copy)]
pub struct Choice {
    /// None to stay in place.
    pub step: Option<Move>,
    pub by_guard: bool,
}

impl From<Move> for Choice {
    #[inline]
    fn from(step: Move) -> Self {
        Self { step: Some(step), by_guard: false }
    }
}

/// How a planner likes to be called.
#[derive(Clone, Copy)]
pub struct CallOptions {
    pub batch_size: usize,
    /// It rolls no dice, so episodes with the same history can share a decision.
    pub shares_histories: bool,
    /// Its results do not depend on the order of the calls.
    pub concurrently: bool,
    /// A move out of the arena stays put, as in the environment where it may have learned.
    pub may_bump: bool,
    /// It reads the belief's probabilities.
    pub uses_belief: bool,
    pub uses_senses: bool,
}

impl CallOptions {
    /// One belief at a time stays in the cache.
    pub fn singly(shares_histories: bool) -> Self {
        Self {
            batch_size: 1,
            shares_histories,
            concurrently: true,
            may_bump: false,
            uses_belief: true,
            uses_senses: false,
        }
    }

    /// What suits both.
    pub fn and(self, other: Self) -> Self {
        Self {
            batch_size: self.batch_size.max(other.batch_size),
            shares_histories: self.shares_histories && other.shares_histories,
            concurrently: self.concurrently && other.concurrently,
            may_bump: self.may_bump && other.may_bump,
            uses_belief: self.uses_belief || other.uses_belief,
            uses_senses: self.uses_senses || other.uses_senses,
        }
    }
}

pub trait Planner: Sync {
    /// What a searcher carries from step to step.
    type Memory: Clone + Default;

    fn plan(&self, decisions: &mut [Decision<Self::Memory>]) -> Result<Vec<Choice>>;
    fn call_options(&self) -> CallOptions;
}
