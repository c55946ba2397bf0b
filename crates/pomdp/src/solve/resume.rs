//! Going on from an earlier policy.

use anyhow::{Context, Result, ensure};
use plumetrace_base::settings::names::{DISCOUNT, MEMORY, SOLVER};

use crate::{
    bounds::{Budget, MEGABYTE, WarmStart},
    policy::{Origin, Policy},
    problem::AlphaVector,
    solvers::{Run, SolverKind},
};

/// A policy to go on from, and what messages call it.
pub struct Resumed {
    pub policy: Policy,
    pub name: String,
}

/// The vectors to go on from. They are lower bounds only if they were solved for this very problem.
pub(super) fn warm_start_from(
    run: &Run,
    resumed: Option<Resumed>,
    here: &Origin,
    in_a_search: bool,
    budget: Budget,
    adapt: impl FnOnce(&Policy) -> Result<Vec<AlphaVector>>,
) -> Result<WarmStart> {
    let Some(Resumed { policy, name }) = resumed else {
        return Ok(WarmStart::LowerBounds(Vec::new()));
    };
    ensure!(policy.network.is_none(), "{name} is a network: resume it with {SOLVER} network");
    let bytes = policy.len() * budget.per_backup(0);
    ensure!(
        bytes <= budget.room,
        "cannot resume from {name}: its vectors take {} MB, so raise {MEMORY}",
        bytes.div_ceil(MEGABYTE)
    );
    let vectors = adapt(&policy).with_context(|| format!("cannot resume from {name}"))?;
    let doubt = policy.mismatch(here, in_a_search).or_else(|| match policy.origin.as_ref()? {
        own if own.discount != here.discount => {
            Some(format!("was solved with {DISCOUNT} {}", own.discount))
        }
        own if own.mixed => Some("was itself resumed, from vectors that went unchecked".to_owned()),
        _ => None,
    });
    let Some(doubt) = doubt else { return Ok(WarmStart::LowerBounds(vectors)) };
    if run.params.solver == SolverKind::Sarsop {
        run.monitor.warn(format!("{name} {doubt}, and sarsop takes no guide, so it starts afresh"));
        return Ok(WarmStart::LowerBounds(Vec::new()));
    }
    run.monitor.warn(format!("{name} {doubt}, so it only guides, and the bounds start afresh"));
    Ok(WarmStart::Guide(vectors))
}
