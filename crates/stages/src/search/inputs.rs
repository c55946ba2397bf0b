//! Values in memory that stand in for the files that the settings name.

use plumetrace_plume::movie::Movie;
use plumetrace_pomdp::Policy;
use plumetrace_search::policies::BatchPolicy;

use super::policy_name::PolicyName;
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

impl Inputs<'_> {
    /// Whether `name` is a policy that the caller wrote.
    pub(super) fn is_own(&self, name: &PolicyName) -> bool {
        let name = name.source.to_string();
        self.policies
            .iter()
            .any(|(held, policy)| *held == name && matches!(policy, HeldPolicy::External(_)))
    }
}
