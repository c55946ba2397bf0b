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
use plumetrace_pomdp::{Effort, Policy};
use plumetrace_search::{
    model::Model,
    policies::{Agent, DEFAULT_DISCOUNT, HEURISTICS, Heuristic, Lookahead, Rule, TUNED, Tuned},
};

use super::{
    inputs::{HeldPolicy, Inputs},
    policy_name::{PolicyName, PolicySource},
    settings::SearchSettings,
};
use crate::tuning::tuning;

pub(super) struct Team<'m> {
    pub agents: Vec<Agent<'m>>,
    /// Of the first solved policy among them.
    pub discount: Option<f64>,
    /// What `tuned` stands for, if one has that policy.
    pub tuned: Option<Tuned>,
}

pub(super) fn team<'m>(
    settings: &SearchSettings,
    inputs: Inputs<'m>,
    model: &'m Model,
    monitor: &Monitor,
) -> Result<Team<'m>> {
    let names = settings.policies();
    ensure_usage!(!names.is_empty(), "give {POLICY} or {TEAM}");
    for name in names.iter().filter(|_| !settings.model.model.is_given()) {
        let uses_belief = !inputs.is_own(name) && Heuristic::keeps_belief(&name.source.to_string());
        ensure_usage!(
            !uses_belief && !name.guard.unwrap_or(settings.guard),
            "{} needs a belief: name the tables or the model that it comes from",
            if uses_belief { format!("the policy `{name}`") } else { "the loop guard".to_owned() }
        );
    }
    let is_held = inputs.policies.iter().any(|(held, _)| *held == TUNED);
    let is_tuned = |name: &PolicyName| !is_held && name.source.to_string() == TUNED;
    let tuned = match names.iter().any(is_tuned) && settings.lookahead.unwrap_or(0) == 0 {
        true => Some(tuning(model, Effort::new(f64::INFINITY, f64::INFINITY), monitor)?.heuristic),
        false => None,
    };
    let mut rules = Vec::<(Rule, Option<f64>)>::new();
    for name in names {
        let earlier = rules.iter().zip(names).find(|(_, other)| other.source == name.source);
        rules.push(match (earlier, tuned.filter(|_| is_tuned(name))) {
            (Some((rule, _)), _) => rule.clone(),
            (None, Some(tuned)) => (Rule::Solved(Arc::new(tuned)), None),
            (None, None) => rule(&name.source, settings, inputs, model, monitor)?,
        });
    }
    let discount = rules.iter().find_map(|(_, discount)| *discount);
    let agent = |((rule, discount), name): ((_, Option<f64>), &PolicyName)| {
        let usually =
            settings.guard || (discount.is_some() || is_tuned(name)) && !settings.no_guard;
        Agent { rule, guarded: name.guard.unwrap_or(usually) }
    };
    let agents = rules.into_iter().zip(names).map(agent).collect();
    Ok(Team { agents, discount, tuned })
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
        (Some((_, HeldPolicy::External(policy))), _) => match settings.shows_belief() {
            true => (Rule::External(*policy), None),
            false => (Rule::WithoutBelief(*policy), None),
        },
        (Some((_, HeldPolicy::Solved(policy))), _) => solved(policy)?,
        (None, PolicySource::Heuristic(name)) => {
            if depth == 0 {
                let discount = settings.discount.unwrap_or(DEFAULT_DISCOUNT);
                let heuristic = Heuristic::named(name, model, discount, settings.persistence)?;
                return Ok((Rule::Heuristic(Arc::new(heuristic)), None));
            }
            let values = Heuristic::value_function(name).ok_or_else(cannot)?;
            if name == "space-aware" {
                model.ensure_tables_fit(3, name)?;
            }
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
                "the policy `{name}` is neither a file nor one of {}, {TUNED} or blend:W{}",
                HEURISTICS.join(", "),
                suggestion(&name, HEURISTICS.into_iter().chain([TUNED]))
            );
            solved(&formats::policy::load(path)?)?
        }
    })
}
