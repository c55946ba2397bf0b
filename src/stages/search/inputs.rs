//! Values in memory that stand in for the files that the settings name.

use crate::{movie::Movie, policies::BatchPolicy, pomdp::Policy, stages::model::HeldMap};

#[derive(Clone, Copy, Default)]
pub(crate) struct Inputs<'a> {
    pub model: Option<HeldMap<'a>>,
    pub world: Option<HeldMap<'a>>,
    pub movie: Option<&'a Movie>,
    /// A name in `--policy` or `--team` is looked up here first.
    pub policies: &'a [(&'a str, HeldPolicy<'a>)],
}

#[derive(Clone, Copy)]
pub(crate) enum HeldPolicy<'a> {
    Solved(&'a Policy),
    Outside(&'a dyn BatchPolicy),
}
