//! From a problem to its policy.

use std::{sync::Arc, time::Instant};

use anyhow::{Context, Result, bail, ensure};
use plumetrace_base::{
    monitor::Monitor,
    settings::names::{BIN, DISCOUNT, HISTORY, MEMORY, SOLVER, SOURCE_PIXEL},
    simd::instruction_set,
};
use plumetrace_search::{
    model::{Model, Prior, Protocol, Start},
    policies::{Lookahead, Rule},
};

use super::{
    bounds::{Bounds, Budget, MEGABYTE, WarmStart},
    network::{Trained, train},
    policy::{Estimate, Origin, Policy, SolveSummary},
    problem::{AlphaVector, Problem},
    search::{Kept, OpeningPlanner, SearchFrame, SearchProblem, revealed_bound},
    simulator::{PolicySimulator, heuristic_time},
    solvers::{Finish, Params, Run, SolverKind, StopReason, record},
    tabular::{Pomdp, TabularProblem},
};

/// The share of the time that goes to solving, where a policy is then chosen by simulation.
const SOLVING_SHARE: f64 = 0.85;
/// The same for a network, whose time is then simulated for as many moves as this share of its samples.
const TRAINING_SHARE: f64 = 0.97;
const SIMULATED_SHARE: f64 = 0.04;
/// For each simulation under starts that the prior does not describe. A backup costs about ten steps.
const SIMULATED_STEPS_PER_BACKUP: usize = 1;
const FEWEST_EPISODES: usize = 64;
const MOST_EPISODES: usize = 20_000;
/// The upper bound's multiplications for each state of each backup: about a twentieth of the time.
const WORK_PER_BACKED_UP_STATE: usize = 6;

/// A search to find alpha vectors for.
pub struct SearchTask<'m> {
    pub model: &'m Model,
    pub discount: f64,
    /// The slope of a potential that falls with the distance from the source.
    pub shaping: Option<f64>,
    pub may_round: bool,
    /// The discount of the opening's moves, if the policy is to have one.
    pub opening: Option<f64>,
}

/// A policy to go on from, and what messages call it.
pub struct Resumed {
    pub policy: Policy,
    pub name: String,
}

/// Time counts from `began`.
pub fn solve_pomdp(
    pomdp: &Pomdp,
    params: Params,
    resumed: Option<Resumed>,
    began: Instant,
    monitor: &Monitor,
) -> Result<Policy> {
    let run = Run { params, began, stop: monitor.stoppable(), monitor };
    let budget = Budget::new(TabularProblem::sizes(pomdp), params.megabytes, "use fewer states")?;
    let origin = Origin::of_pomdp(pomdp);
    let warm_start =
        warm_start_from(&run, resumed, &origin, false, budget, |old| old.on_states(pomdp))?;
    let problem = TabularProblem::new(pomdp);
    let mut bounds = Bounds::new(&problem, problem.pessimistic_vectors(), warm_start, budget);
    let finish = run.improve(&mut bounds, |_, _| ())?;
    Ok(conclude(
        &run,
        finish,
        Policy { vectors: bounds.policy(), ..Policy::default() },
        origin,
        None,
    ))
}

pub fn solve_search(
    SearchTask { model, discount, shaping, may_round, opening }: SearchTask,
    params: Params,
    resumed: Option<Resumed>,
    began: Instant,
    monitor: &Monitor,
) -> Result<Policy> {
    let params = Params { seconds: SOLVING_SHARE * params.seconds, ..params };
    let run = Run { params, began, stop: monitor.stoppable(), monitor };
    let mut problem = SearchProblem::new(model, discount, 1);
    let budget = Budget::new(problem.sizes(), params.megabytes, &how_to_shrink(model))?;
    problem.symmetries = model.symmetries();
    let origin = Origin::of_search(model, discount);
    let on_lattice = |old: &Policy| {
        let exact = old.on_lattice(model)?.0.into_iter();
        Ok(exact.chain(old.rounded.iter().flat_map(|rounded| rounded.lower_bounds())).collect())
    };
    let earlier = resumed.as_ref().map(|old| Arc::clone(&old.policy.opening)).unwrap_or_default();
    let mut planner = opening.map(|discount| OpeningPlanner::new(&run, discount, earlier));
    let warm_start = warm_start_from(&run, resumed, &origin, true, budget, on_lattice)?;
    let first_vectors = match shaping {
        Some(slope) => problem.shaped_vectors(slope),
        None => problem.pessimistic_vectors(),
    };
    let mut bounds = Bounds::new(&problem, first_vectors, warm_start, budget);
    let mut finish = run.improve(&mut bounds, |bounds, iterations| {
        planner.iter_mut().for_each(|planner| planner.prepare(bounds, iterations));
    })?;
    let has_time = matches!(finish.reason, StopReason::Time | StopReason::Iterations);
    if has_time {
        planner.iter_mut().for_each(|planner| planner.revise(&bounds));
        tighten_upper_bound(&mut bounds, &run);
        record(&mut finish.history, run.history_row(&bounds));
    }
    let opening = planner.map(|planner| planner.opening).unwrap_or_default();
    // Shaped values may be negative, which rounding cannot hold.
    let kept = Kept::new(bounds, may_round && shaping.is_none());
    let Kept { exact, rounded, .. } =
        if has_time { kept.select(&problem, &opening, params.seed, monitor)? } else { kept };
    let frame = Some(SearchFrame::of(model, problem.symmetries));
    let mut policy = Policy {
        vectors: exact,
        rounded,
        opening,
        frame,
        origin: Some(origin.clone()),
        ..Policy::default()
    };
    let mut estimate = None;
    if !starts_follow_prior(&model.protocol) {
        let steps = SIMULATED_STEPS_PER_BACKUP * finish.backups;
        estimate = monitor.optional(|monitor| {
            choose_on_real_starts(&mut policy, model, (params.seed, steps), monitor)
        })?;
    }
    Ok(conclude(&run, finish, policy, origin, estimate))
}

fn tighten_upper_bound(bounds: &mut Bounds<SearchProblem>, run: &Run) {
    let (problem, bytes) = (bounds.problem, bounds.free_bytes());
    let starts = bounds.starts.iter().filter(|start| start.weight > 0.0).count();
    let work = WORK_PER_BACKED_UP_STATE * bounds.backups * problem.model.lattice.len() / starts;
    bounds.tighten_upper_at_starts(|start| {
        revealed_bound(problem, start, [work, bytes], &|| run.stop.should_stop())
    });
}

pub fn train_network(
    model: &Model,
    params: Params,
    resumed: Option<Resumed>,
    began: Instant,
    monitor: &Monitor,
) -> Result<Policy> {
    let params = Params { seconds: TRAINING_SHARE * params.seconds, ..params };
    let run = Run { params, began, stop: monitor.stoppable(), monitor };
    let origin = Origin::of_search(model, 1.0);
    let resumed = resumed.map(|Resumed { policy, name }| {
        policy.on_lattice(model).with_context(|| format!("cannot resume from {name}"))?;
        let Some(network) = &policy.network else {
            bail!("cannot resume from {name}: it is no network")
        };
        if let Some(mismatch) = policy.mismatch(&origin, true) {
            monitor.warn(format!("{name} {mismatch}, so it is only a place to start from"));
        }
        Ok(network.perceptron.clone())
    });
    let mean_time = heuristic_time(model, monitor)?;
    let Trained { network, reason, iterations, samples, curve } =
        train(model, (resumed.transpose()?, mean_time), &run)?;
    let network = Arc::new(network);
    // A network that has learned little is no match for the heuristic, and slow to show it.
    let episodes = (SIMULATED_SHARE * samples as f64 / mean_time).min(1e5) as usize;
    let simulate = |monitor: &Monitor| {
        let rule = Rule::Solved(Arc::new(Lookahead::new(network.clone(), 1, model)?));
        PolicySimulator::new(model, params.seed, monitor)?.estimate(rule, episodes)
    };
    let estimate = if episodes < 8 { None } else { monitor.optional(simulate)? };
    let summary = SolveSummary {
        lower_bound: None,
        upper_bound: None,
        seconds: run.elapsed(),
        alpha_vectors: 0,
        opening_moves: 0,
        stop_reason: reason,
        iterations,
        backups: samples,
        discount: origin.discount,
        instructions: Some(instruction_set().into()),
        estimate,
    };
    Ok(Policy {
        network: Some(network),
        frame: Some(SearchFrame::of(model, 1)),
        origin: Some(origin),
        history: curve,
        summary: Some(summary),
        ..Policy::default()
    })
}

fn how_to_shrink(model: &Model) -> String {
    let (arena, history) = (model.arena(), model.contexts.history);
    let cells = match model.plume.map() {
        Some(_) => format!(
            "coarsen its {arena} cells ({BIN} 2 with {SOURCE_PIXEL}, on the map or on the movie \
             of its tables, needs 1/{} of the memory)",
            1 << arena.axes()
        ),
        None => format!("choose a problem of fewer than {arena} cells"),
    };
    if history > 1 { format!("{cells}, or use less {HISTORY}") } else { cells }
}

/// Otherwise the bounds, which are means over the prior, do not say what a search earns.
fn starts_follow_prior(Protocol { start, prior, margin, .. }: &Protocol) -> bool {
    *prior == Prior::Starts || matches!(start, Start::Hit | Start::Anywhere) && *margin == 0
}

/// Keeps the opening, which was planned for the prior, unless the vectors alone arrive sooner from
/// the real starts. The time that it returns is from episodes that had no part in that choice.
fn choose_on_real_starts(
    policy: &mut Policy,
    model: &Model,
    (seed, steps): (u64, usize),
    monitor: &Monitor,
) -> Result<Estimate> {
    let rule =
        |policy: &Policy| policy.planner((model, 0), "the policy", monitor).map(Rule::Solved);
    let simulator = PolicySimulator::new(model, seed, monitor)?;
    let pilot = simulator.times(rule(policy)?, FEWEST_EPISODES)?.sum() / FEWEST_EPISODES as f64;
    let episodes = ((steps as f64 / pilot.max(1.0)) as usize).clamp(FEWEST_EPISODES, MOST_EPISODES);
    if !policy.opening.moves().is_empty() {
        let without = Policy { opening: Arc::default(), ..policy.clone() };
        if simulator.times(rule(&without)?, episodes)?.sum()
            < simulator.times(rule(policy)?, episodes)?.sum()
        {
            *policy = without;
        }
    }
    simulator.estimate(rule(policy)?, episodes)
}

/// The vectors to go on from. They are lower bounds only if they were solved for this very problem.
fn warm_start_from(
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

fn conclude(
    run: &Run,
    Finish { reason, iterations, backups, history }: Finish,
    policy: Policy,
    origin: Origin,
    estimate: Option<Estimate>,
) -> Policy {
    // A request to stop also cuts short what follows the last iteration.
    let reason = if run.stop.should_stop() { StopReason::Interrupted } else { reason };
    if reason == StopReason::Memory {
        run.monitor.warn(format!(
            "{MEMORY} {} stopped the solver after {iterations} iterations",
            run.params.megabytes
        ));
    }
    let [_, lower_bound, upper_bound, _] = history[history.len() - 1];
    let summary = SolveSummary {
        lower_bound: Some(lower_bound),
        upper_bound: Some(upper_bound),
        seconds: run.began.elapsed().as_secs_f64(),
        alpha_vectors: policy.len(),
        opening_moves: policy.opening.moves().len(),
        stop_reason: reason,
        iterations,
        backups,
        discount: origin.discount,
        instructions: Some(instruction_set().into()),
        estimate,
    };
    Policy { origin: Some(origin), history, summary: Some(summary), ..policy }
}
