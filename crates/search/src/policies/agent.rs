//! Any kind of policy, with or without the loop guard.

use std::sync::Arc;

use anyhow::Result;

use super::{
    choice::BeliefPolicy,
    external::{BatchPolicy, ask},
    guard::LoopGuard,
    heuristic::{Heuristic, HeuristicMemory},
    planner::{CallOptions, Choice, Decision, Planner},
};

const EXTERNAL_BATCH: usize = 256;
const BATCH_WITHOUT_BELIEFS: usize = 1024;

#[derive(Clone)]
pub enum Rule<'a> {
    Heuristic(Arc<Heuristic>),
    /// A solver's policy, or a lookahead.
    Solved(Arc<dyn BeliefPolicy + 'a>),
    External(&'a dyn BatchPolicy),
    /// One that is shown no belief, and may stay in place.
    WithoutBelief(&'a dyn BatchPolicy),
}

#[derive(Clone)]
pub struct Agent<'a> {
    pub rule: Rule<'a>,
    pub guarded: bool,
}

#[derive(Clone, Default)]
pub struct AgentMemory {
    heuristic: HeuristicMemory,
    guard: LoopGuard,
}

impl Agent<'_> {
    /// The move of a planned path or of the guard.
    fn forced(&self, one: &mut Decision<AgentMemory>) -> Option<Choice> {
        if let Rule::Solved(policy) = &self.rule
            && let Some(step) = policy.planned_move(one.belief)
        {
            return Some(step.into());
        }
        let step = self.guarded.then(|| one.memory.guard.escape(one.belief))??;
        Some(Choice { step: Some(step), by_guard: true })
    }

    /// Asks `policy` for the moves that are not forced.
    fn in_one_batch(
        &self,
        decisions: &mut [Decision<AgentMemory>],
        policy: &dyn BeliefPolicy,
    ) -> Vec<Choice> {
        let forced: Vec<_> = decisions.iter_mut().map(|one| self.forced(one)).collect();
        let free = decisions.iter().zip(&forced).filter(|(_, choice)| choice.is_none());
        let free: Vec<_> = free.map(|(one, _)| one.belief).collect();
        let chosen = if free.is_empty() { Vec::new() } else { policy.moves(&free) };
        let mut chosen = chosen.into_iter().map(Choice::from);
        forced.into_iter().filter_map(|choice| choice.or_else(|| chosen.next())).collect()
    }
}

impl Planner for Agent<'_> {
    type Memory = AgentMemory;

    fn plan(&self, decisions: &mut [Decision<AgentMemory>]) -> Result<Vec<Choice>> {
        match &self.rule {
            Rule::Heuristic(heuristic) => {
                let choose = |one: &mut Decision<AgentMemory>| {
                    self.forced(one).unwrap_or_else(|| {
                        let Decision { belief, memory, dice, senses, .. } = one;
                        heuristic.choose(belief, senses, &mut memory.heuristic, dice).into()
                    })
                };
                Ok(decisions.iter_mut().map(choose).collect())
            }
            Rule::Solved(policy) => Ok(self.in_one_batch(decisions, &**policy)),
            // It may keep a memory, so it is shown the guard's steps too.
            Rule::External(policy) | Rule::WithoutBelief(policy) => {
                let with_belief = matches!(self.rule, Rule::External(_));
                let asked = ask(*policy, decisions, with_belief)?.into_iter().zip(decisions);
                let choose =
                    |(step, one)| self.forced(one).unwrap_or(Choice { step, by_guard: false });
                Ok(asked.map(choose).collect())
            }
        }
    }

    fn call_options(&self) -> CallOptions {
        let external = CallOptions {
            batch_size: EXTERNAL_BATCH,
            shares_histories: false,
            concurrently: false,
            may_bump: true,
            uses_belief: true,
            uses_senses: true,
        };
        let options = match &self.rule {
            Rule::Heuristic(heuristic) => heuristic.call_options(),
            Rule::Solved(policy) => {
                CallOptions { batch_size: policy.batch_size(), ..CallOptions::singly(true) }
            }
            Rule::External(_) => external,
            Rule::WithoutBelief(_) => {
                CallOptions { batch_size: BATCH_WITHOUT_BELIEFS, uses_belief: false, ..external }
            }
        };
        CallOptions { uses_belief: options.uses_belief || self.guarded, ..options }
    }
}
