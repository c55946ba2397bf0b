//! The heuristics that `tuned` chooses among.

use std::{fmt, str::FromStr};

use plumetrace_base::{geometry::Move, usage::UsageError};
use serde::{Deserialize, Serialize};

use super::{
    choice::BeliefPolicy,
    heuristic::blend_weight,
    information::{blended_move, space_aware_move},
};
use crate::model::Belief;

/// The name of whichever [`Tuned`] does best in the searcher's model.
pub const TUNED: &str = "tuned";

/// A heuristic that weighs information against distance. It is written as its policy's name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Tuned {
    /// `space-aware`.
    #[default]
    SpaceAware,
    /// `blend:W`.
    Blend(f64),
}

impl BeliefPolicy for Tuned {
    fn moves(&self, beliefs: &[&Belief]) -> Vec<Move> {
        let choose = |belief: &&Belief| match *self {
            Self::SpaceAware => space_aware_move(belief),
            Self::Blend(weight) => blended_move(belief, weight),
        };
        beliefs.iter().map(choose).collect()
    }

    fn batch_size(&self) -> usize {
        1
    }
}

impl fmt::Display for Tuned {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::SpaceAware => f.write_str("space-aware"),
            Self::Blend(weight) => write!(f, "blend:{weight}"),
        }
    }
}

impl FromStr for Tuned {
    type Err = UsageError;

    fn from_str(name: &str) -> Result<Self, UsageError> {
        if name == "space-aware" {
            Ok(Self::SpaceAware)
        } else {
            blend_weight(name).map(Self::Blend)
        }
    }
}

impl TryFrom<String> for Tuned {
    type Error = UsageError;

    fn try_from(name: String) -> Result<Self, UsageError> {
        name.parse()
    }
}

impl From<Tuned> for String {
    fn from(tuned: Tuned) -> Self {
        tuned.to_string()
    }
}
