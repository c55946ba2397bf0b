//! Values in memory that stand in for the files that the settings name.

use plumetrace_plume::movie::Movie;
use plumetrace_pomdp::Policy;
use plumetrace_search::policies::BatchPolicy;

use crate::model::HeldMap;

#[derive(Clone, Copy, Default)]
pub struct Inputs<'a> {
    pub model: Option<HeldMap<'a>>,
    pub world: Option<HeldMap<'a>>,
    pub movie: Option<&'a Movie>,
    /// A name in `--policy` or `--team` is looked up here first.
    pub policies: &'a [(&'a str, HeldPolicy<'a>)],
}

#[derive(Clone, Copy)]
pub enum HeldPolicy<'a> {
    Solved(&'a Policy),
    External(&'a dyn BatchPolicy),
}
