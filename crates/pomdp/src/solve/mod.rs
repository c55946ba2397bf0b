//! From a problem to its policy.

mod finals;
mod network;
mod resume;
mod schedule;
mod search;

use std::time::Instant;

use anyhow::Result;
use plumetrace_base::{monitor::Monitor, settings::names::MEMORY, simd::instruction_set};

use self::resume::warm_start_from;
pub use self::{
    network::train_network,
    resume::Resumed,
    search::{SearchTask, Tuner, solve_search},
};
use crate::{
    bounds::{Bounds, Budget},
    policy::{Origin, Policy, SolveSummary},
    problem::Problem,
    solvers::{Finish, Params, Run, StopReason},
    tabular::{BeliefGraph, Pomdp, TabularProblem},
};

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
    let first = run.history_row(&bounds);
    if params.solver.is_guided() && params.iterations != Some(0) {
        solve_as_graph(&mut bounds, &run);
    }
    let mut finish = rayon::scope(|_| run.improve(&mut bounds, |_, _| ()))?;
    finish.history.splice(..0, (bounds.backups > 0).then_some(first));
    let policy = Policy { vectors: bounds.policy(), ..Policy::default() };
    Ok(conclude(&run, finish, policy, origin))
}

/// Gives a small problem its head start, which is usually all that it needs.
fn solve_as_graph(bounds: &mut Bounds<TabularProblem>, run: &Run) {
    let Some(mut graph) = BeliefGraph::new(bounds.problem, bounds.policy()) else { return };
    let discount = bounds.problem.discount();
    graph.improve(run.params.gap() as f32, bounds.free_bytes() / 2, |values| {
        run.outside_reason().or(run.params.goal_reached(values.map(f64::from), discount)).is_some()
    });
    let [_, upper] = graph.bounds();
    bounds.backups += graph.backups;
    let vectors = graph.into_vectors();
    bounds.lower.extend(bounds.problem, &vectors, 1.0);
    bounds.update_starts(&vectors);
    bounds.tighten_upper_at_starts(|_| Some(upper));
}

fn conclude(run: &Run, finish: Finish, policy: Policy, origin: Origin) -> Policy {
    let Finish { reason, iterations, backups, history } = finish;
    // A request to stop also cuts short what follows the last iteration.
    let reason = if run.stop.should_stop() { StopReason::Interrupted } else { reason };
    if reason == StopReason::Memory && policy.heuristic.is_none() {
        run.monitor.warn(format!(
            "{MEMORY} {} stopped the solver after {iterations} iterations",
            run.params.megabytes
        ));
    }
    let bounds = history.last().filter(|_| policy.network.is_none());
    let summary = SolveSummary {
        lower_bound: bounds.map(|row| row[1]),
        upper_bound: bounds.map(|row| row[2]),
        seconds: run.elapsed(),
        alpha_vectors: policy.len(),
        opening_moves: policy.opening.moves().len(),
        stop_reason: reason,
        iterations,
        backups,
        discount: origin.discount,
        instructions: Some(instruction_set().into()),
        chosen: policy.frame.map(|_| policy.description()),
        estimate: None,
    };
    Policy { origin: Some(origin), history, summary: Some(summary), ..policy }
}
