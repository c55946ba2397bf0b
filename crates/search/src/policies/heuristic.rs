//! The built-in heuristics, by name.

use std::{num::NonZeroUsize, sync::Arc};

use anyhow::Result;
use plumetrace_base::{
    geometry::{Move, Offset},
    usage::UsageError,
};

use super::{
    cast_and_surge::Cast,
    choice::best_move,
    information::{blended_move, information_gains, space_aware_move},
    lookahead::{Information, SpaceAwareness, ValueFunction},
    planner::{CallOptions, Dice},
    pursuit::{Pursuit, best_p_over_d_cell, most_likely_cell, toward, vote},
    senses::Senses,
    tuned::TUNED,
};
use crate::model::{Belief, Model};

/// Those that take no parameter. `blend:W` and `tuned` are the others.
pub const HEURISTICS: [&str; 11] = [
    "infotaxis",
    "space-aware",
    "cast-and-surge",
    "qmdp",
    "thompson",
    "most-likely-state",
    "voting",
    "mean-distance",
    "greedy",
    "random",
    "p-over-d",
];

pub const DEFAULT_PERSISTENCE: NonZeroUsize = NonZeroUsize::new(10).unwrap();

/// The discount of the public problems, used wherever none is given.
pub const DEFAULT_DISCOUNT: f64 = 0.98;

pub enum Heuristic {
    Infotaxis,
    SpaceAware,
    Blend {
        weight: f64,
    },
    CastAndSurge,
    /// Maximises the mean of a table of offsets: one for all moves, or one for each.
    BestMean(Vec<Vec<f32>>),
    Thompson {
        persistence: NonZeroUsize,
    },
    MostLikelyState,
    POverD,
    Greedy,
    Random,
}

#[derive(Clone, Default)]
pub(super) struct HeuristicMemory {
    cast: Cast,
    pursuit: Pursuit,
}

impl Heuristic {
    /// Whether `name` is meant as a heuristic, and not as a file.
    pub fn is_built_in_name(name: &str) -> bool {
        HEURISTICS.contains(&name) || name == TUNED || name.starts_with("blend:")
    }

    /// Whether the policy of that name, heuristic or not, chooses by its belief.
    pub fn keeps_belief(name: &str) -> bool {
        !["cast-and-surge", "random"].contains(&name)
    }

    /// Whether the heuristic of that name turns with the local wind.
    pub fn follows_wind(name: &str) -> bool {
        name == "cast-and-surge"
    }

    /// What the heuristic of that name can look ahead with.
    pub fn value_function(name: &str) -> Option<Arc<dyn ValueFunction>> {
        match name {
            "infotaxis" => Some(Arc::new(Information)),
            "space-aware" => Some(Arc::new(SpaceAwareness)),
            _ => None,
        }
    }

    pub fn named(
        name: &str,
        model: &Model,
        discount: f64,
        persistence: NonZeroUsize,
    ) -> Result<Self> {
        let of_distance = |worth: &dyn Fn(f32) -> f64| {
            Self::BestMean(vec![model.moves_to_find().iter().map(|&d| worth(d) as f32).collect()])
        };
        let votes = |&step: &Move| {
            model.lattice.tabulate(|after: Offset| vote(step, after + -step.offset()) as f32)
        };
        Ok(match name {
            "infotaxis" => Self::Infotaxis,
            "space-aware" => {
                model.ensure_tables_fit(3, name)?;
                Self::SpaceAware
            }
            "cast-and-surge" => Self::CastAndSurge,
            "qmdp" => of_distance(&|moves| discount.powi(moves as i32)),
            "mean-distance" => of_distance(&|moves| -f64::from(moves)),
            "voting" => Self::BestMean(model.moves().iter().map(votes).collect()),
            "thompson" => Self::Thompson { persistence },
            "most-likely-state" => Self::MostLikelyState,
            "p-over-d" => Self::POverD,
            "greedy" => Self::Greedy,
            "random" => Self::Random,
            _ => Self::Blend { weight: blend_weight(name)? },
        })
    }

    pub(super) fn choose(
        &self,
        belief: &Belief,
        senses: &Senses,
        memory: &mut HeuristicMemory,
        dice: &mut Dice,
    ) -> Move {
        let by_move = |merit: &mut dyn FnMut(Move) -> f64| {
            let mut merits = [0.0; 6];
            belief.model().moves().iter().for_each(|&step| merits[step.index()] = merit(step));
            best_move(belief, merits)
        };
        match self {
            Self::Infotaxis => best_move(belief, information_gains(belief)),
            Self::SpaceAware => space_aware_move(belief),
            Self::Blend { weight } => blended_move(belief, *weight),
            Self::CastAndSurge => memory.cast.next(belief, senses.wind),
            Self::BestMean(tables) => {
                let table = |step: Move| &tables[step.index() % tables.len()][..];
                best_move(belief, belief.dots_after([belief.mass()], table)[0])
            }
            Self::Thompson { persistence } => memory.pursuit.next(belief, *persistence, dice),
            Self::MostLikelyState => toward(belief.position(), most_likely_cell(belief)),
            Self::POverD => toward(belief.position(), best_p_over_d_cell(belief)),
            Self::Greedy => by_move(&mut |step| belief.chance_found(step)),
            Self::Random => by_move(&mut |_| dice.uniform()),
        }
    }

    pub(super) fn call_options(&self) -> CallOptions {
        CallOptions {
            uses_belief: !matches!(self, Self::CastAndSurge | Self::Random),
            uses_senses: matches!(self, Self::CastAndSurge),
            ..CallOptions::singly(!matches!(self, Self::Thompson { .. } | Self::Random))
        }
    }
}

/// The W of `blend:W`.
pub(super) fn blend_weight(name: &str) -> Result<f64, UsageError> {
    let weight = name.strip_prefix("blend:").and_then(|weight| weight.parse().ok());
    (weight.filter(|weight| (0.0..=1.0).contains(weight))).ok_or_else(|| {
        UsageError(format!("in the policy `{name}`, W of blend:W must be from 0 to 1"))
    })
}
