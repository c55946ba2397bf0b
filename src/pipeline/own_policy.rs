//! The policies that a caller brings to a study.

use std::sync::Arc;

use anyhow::Result;
use plumetrace_base::ensure_usage;
use plumetrace_pomdp::SolverKind;
use plumetrace_search::policies::{BatchPolicy, Heuristic};
use serde_json::Value;

use super::description::SOLVED;

#[derive(Clone)]
pub(crate) struct OwnPolicy {
    pub name: String,
    pub policy: Arc<dyn BatchPolicy + Send>,
}

impl OwnPolicy {
    pub(super) fn validate(&self) -> Result<()> {
        let name = &self.name;
        let is_taken = Heuristic::is_built_in_name(name)
            || name == SOLVED
            || name.parse::<SolverKind>().is_ok();
        ensure_usage!(!is_taken, "`{name}` is a built-in policy: give your own another name");
        ensure_usage!(
            !name.is_empty() && name.trim() == name && !name.contains([',', ':']),
            "the name `{name}` must not be empty, begin or end with a space, or have a comma or a colon"
        );
        Ok(())
    }

    /// Whether any `policy` or `team` within `settings` names it.
    pub(super) fn is_named_in(&self, settings: &Value, is_a_policy: bool) -> bool {
        match settings {
            Value::String(text) => {
                is_a_policy && text.split([',', ':']).any(|word| word.trim() == self.name)
            }
            Value::Array(items) => items.iter().any(|item| self.is_named_in(item, is_a_policy)),
            Value::Object(keys) => keys
                .iter()
                .any(|(key, item)| self.is_named_in(item, key == "policy" || key == "team")),
            _ => false,
        }
    }
}
