//! The registry of policies: from their names to a team of agents.

use std::{path::Path, sync::Arc};

use anyhow::Result;
use plumetrace_base::{
    ensure_usage,
    monitor::Monitor,
    settings::names::{LOOKAHEAD, POLICY, TEAM},
    usage::{UsageError, suggestion},
};
use plumetrace_io::formats;
use plumetrace_pomdp::Policy;
use plumetrace_search::{
    model::Model,
    policies::{Agent, DEFAULT_DISCOUNT, HEURISTICS, Heuristic, Lookahead, Rule},
};

use super::{
    inputs::{HeldPolicy, Inputs},
    policy_name::{PolicyName, PolicySource},
    settings::SearchSettings,
};

/// An agent for each searcher, and the discount of the first solved policy among them.
pub(super) fn agents<'m>(
    settings: &SearchSettings,
    inputs: Inputs<'m>,
    model: &'m Model,
    monitor: &Monitor,
) -> Result<(Vec<Agent<'m>>, Option<f64>)> {
    let names = settings.policies();
    ensure_usage!(!names.is_empty(), "give {POLICY} or {TEAM}");
    let mut rules = Vec::<(Rule, Option<f64>)>::new();
    for name in names {
        let earlier = rules.iter().zip(names).find(|(_, other)| other.source == name.source);
        rules.push(match earlier {
            Some((rule, _)) => rule.clone(),
            None => rule(&name.source, settings, inputs, model, monitor)?,
        });
    }
    let discount = rules.iter().find_map(|(_, discount)| *discount);
    let agent = |((rule, discount), name): ((_, Option<f64>), &PolicyName)| {
        let usually = settings.guard || discount.is_some() && !settings.no_guard;
        Agent { rule, guarded: name.guard.unwrap_or(usually) }
    };
    let agents = rules.into_iter().zip(names).map(agent).collect();
    Ok((agents, discount))
}

/// Only a solved policy has a discount.
fn rule<'m>(
    source: &PolicySource,
    settings: &SearchSettings,
    inputs: Inputs<'m>,
    model: &'m Model,
    monitor: &Monitor,
) -> Result<(Rule<'m>, Option<f64>)> {
    let name = source.to_string();
    let held = inputs.policies.iter().find(|(held, _)| *held == name);
    let depth = settings.lookahead.unwrap_or(0);
    let cannot = || {
        UsageError(format!(
            "{LOOKAHEAD} is for infotaxis, space-aware and solved policies, not for {name}"
        ))
    };
    let solved = |policy: &Policy| -> Result<_> {
        Ok((Rule::Solved(policy.planner((model, depth), &name, monitor)?), Some(policy.discount())))
    };
    Ok(match (held, source) {
        (Some((_, HeldPolicy::External(_))), _) if depth > 0 => return Err(cannot().into()),
        (Some((_, HeldPolicy::External(policy))), _) => (Rule::External(*policy), None),
        (Some((_, HeldPolicy::Solved(policy))), _) => solved(policy)?,
        (None, PolicySource::Heuristic(name)) => {
            let discount = settings.discount.unwrap_or(DEFAULT_DISCOUNT);
            let heuristic = Heuristic::named(name, model, discount, settings.persistence)?;
            if depth == 0 {
                return Ok((Rule::Heuristic(Arc::new(heuristic)), None));
            }
            let values = Heuristic::value_function(name).ok_or_else(cannot)?;
            (Rule::Solved(Arc::new(Lookahead::new(values, depth, model)?)), None)
        }
        (None, PolicySource::OpeningOf(path)) => {
            let policy = formats::policy::load(path)?;
            let planner =
                policy.opening_alone((model, depth), &path.display().to_string(), monitor)?;
            (Rule::Solved(planner), Some(policy.discount()))
        }
        (None, PolicySource::File(path)) => {
            ensure_usage!(
                name.contains(['.', '/']) || Path::new(path).exists(),
                "the policy `{name}` is neither a file nor one of {} or blend:W{}",
                HEURISTICS.join(", "),
                suggestion(&name, HEURISTICS)
            );
            solved(&formats::policy::load(path)?)?
        }
    })
}
