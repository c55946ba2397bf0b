//! Solving a search problem: tune a heuristic, plan an opening, find alpha vectors, and race them.

use std::{sync::Arc, time::Instant};

use anyhow::{Context, Result};
use plumetrace_base::{
    monitor::Monitor,
    settings::names::{BIN, HISTORY, SOURCE_PIXEL},
};
use plumetrace_search::{model::Model, policies::Tuned};

use super::{
    Resumed, conclude,
    finals::{Finalist, Finals, Rest},
    resume::warm_start_from,
    schedule::Schedule,
};
use crate::{
    bounds::{Bounds, Budget, release_freed_memory, room_without_vectors},
    policy::{Origin, Policy},
    problem::Problem,
    racing::{Effort, Pilot, Simulator, Tuning, automatic_discount, decision_work, pilot},
    search::{
        Kept, Opening, OpeningReviser, SearchFrame, SearchProblem, Terms, plan_opening,
        revealed_bound,
    },
    solvers::{Finish, Params, Run, SolverKind, StopReason, record},
};

/// The most that each step takes, as a share of the solve.
const PILOT_SHARE: f64 = 0.1;
const TUNING_SHARE: f64 = 0.15;
const OPENING_SHARE: f64 = 0.5;
const REVISION_SHARE: f64 = 0.04;
const RACE_SHARE: f64 = 0.12;
const ESTIMATE_SHARE: f64 = 0.06;
/// The shares of the time by which the steps end.
const OPENING_END: f64 = 0.75;
const VECTORS_END: f64 = 0.78;
const RACE_END: f64 = 0.94;
const ESTIMATE_END: f64 = 0.99;
/// The share of the vectors' run after which the opening is first revised.
const FIRST_REVISION: f64 = 0.5;
/// An opening gains nothing from more work than this many episodes of infotaxis take.
const MOST_OPENING_EPISODES: f64 = 20_000.0;
/// Where the aim is the least mean time, an opening looks this many times as far as the vectors.
const OPENING_HORIZON_RATIO: f64 = 4.0;
/// In mean times: the backups with which vectors enter the race, and are its favourite.
const BACKUPS_TO_ENTER: f64 = 30.0;
const BACKUPS_TO_LEAD: f64 = 3000.0;
/// Vectors learn nothing unless memory holds the backups of this many episodes.
const LEAST_EPISODES: f64 = 8.0;
/// The upper bound's multiplications for each state of each backup: about a twentieth of the time.
const WORK_PER_BACKED_UP_STATE: usize = 6;

/// Tunes the heuristic with at most that effort, unless the result is known.
pub type Tuner<'a> = &'a (dyn Fn(Effort) -> Result<Tuning> + Sync);

pub struct SearchTask<'m> {
    pub model: &'m Model,
    /// Without one, the aim is the least mean time.
    pub discount: Option<f64>,
    /// The vectors' discount where the aim is the least mean time, if it is not to be chosen.
    pub resumed_discount: Option<f64>,
    /// The slope of a potential that falls with the distance from the source.
    pub shaping: Option<f64>,
    pub may_round: bool,
    pub has_opening: bool,
    pub tune: Tuner<'m>,
}

/// What the vectors' part of a solve leaves.
struct Solved {
    finish: Finish,
    kept: Kept,
    opening: Arc<Opening>,
}

pub fn solve_search(
    task: SearchTask,
    params: Params,
    resumed: Option<Resumed>,
    began: Instant,
    monitor: &Monitor,
) -> Result<Policy> {
    // A worker hands out small batches much sooner than a thread outside the pool does.
    rayon::scope(|_| solve_in_pool(task, params, resumed, began, monitor))
}

fn solve_in_pool(
    task: SearchTask,
    params: Params,
    resumed: Option<Resumed>,
    began: Instant,
    monitor: &Monitor,
) -> Result<Policy> {
    let SearchTask { model, tune, .. } = task;
    let run = Run { params, began, stop: monitor.stoppable(), monitor };
    let (is_auto, has_goal) = (params.solver == SolverKind::Auto, params.has_goal());
    let mut problem = SearchProblem::new(model, 0.0, 1);
    let (sizes, remedy) = (problem.sizes(), how_to_shrink(model));
    let room = room_without_vectors(sizes, params.megabytes);
    let budget = match Budget::new(sizes, params.megabytes, &remedy) {
        Err(_) if is_auto && !has_goal && room.is_some() => None,
        budget => Some(budget?),
    };
    let mut earlier = Arc::default();
    if let Some(Resumed { policy, name }) = &resumed {
        policy.on_lattice(model).with_context(|| format!("cannot resume from {name}"))?;
        earlier = Arc::clone(&policy.opening);
    }

    let pilot @ Pilot { mean_time, hit_cost } =
        pilot(model, Effort::new(f64::INFINITY, PILOT_SHARE * params.seconds), monitor)?;
    let discount = task.discount.or(task.resumed_discount).unwrap_or(automatic_discount(mean_time));
    (problem.discount, problem.symmetries) = (discount, model.symmetries());
    let can_learn = |budget: &Budget| {
        budget.room as f64 >= LEAST_EPISODES * mean_time * budget.per_backup(sizes.belief) as f64
    };
    let has_vectors = resumed.as_ref().is_some_and(|old| old.policy.len() > 0);
    let budget = budget.filter(|budget| {
        !is_auto || has_goal || has_vectors || room.is_none() || can_learn(budget)
    });
    let mut schedule = Schedule::new(&run, model, mean_time);
    let horizon_ratio = if task.discount.is_none() { OPENING_HORIZON_RATIO } else { 1.0 };
    let terms = Terms {
        model,
        discount: 1.0 - (1.0 - discount) / horizon_ratio,
        seed: params.seed,
        stop: &|| run.stop.should_stop(),
    };
    let prepare = |schedule: &Schedule, end: f64| -> Result<_> {
        let effort = schedule.share(TUNING_SHARE, end);
        let tuning =
            tune(if has_goal { effort } else { Effort { work: f64::INFINITY, ..effort } })?;
        let most = MOST_OPENING_EPISODES * mean_time * decision_work(model);
        let effort = schedule.share(OPENING_SHARE, end).at_most(most);
        let opening = room
            .filter(|_| task.has_opening)
            .map(|bytes| plan_opening(terms, hit_cost, &earlier, (effort, bytes)));
        release_freed_memory();
        Ok((tuning, Arc::new(opening.unwrap_or_default())))
    };

    // A goal for the bounds may be met in an instant, so the vectors then come first.
    let prepared = (!has_goal).then(|| prepare(&schedule, OPENING_END)).transpose()?;
    let opening = prepared.as_ref().map(|(_, opening)| Arc::clone(opening)).unwrap_or_default();
    let Solved { finish, kept, opening: revised } = match budget {
        Some(budget) => find_vectors(
            &task,
            (&problem, budget),
            resumed,
            (&run, &schedule),
            OpeningReviser { terms, opening },
        )?,
        None => {
            let finish = Finish {
                reason: StopReason::Memory,
                iterations: 0,
                backups: 0,
                history: Vec::new(),
            };
            Solved { finish, kept: Kept::default(), opening }
        }
    };
    let is_converged = matches!(finish.reason, StopReason::Precision | StopReason::TargetLower);
    if has_goal
        || !matches!(finish.reason, StopReason::Time | StopReason::Iterations) && budget.is_some()
    {
        schedule.limit_to_backups(finish.backups, model, has_goal);
    }
    let (tuning, planned) =
        prepared.map_or_else(|| prepare(&schedule, RACE_END - RACE_SHARE / 2.0), Ok)?;
    let revised = if revised.moves().is_empty() { Arc::clone(&planned) } else { revised };

    let training = if has_vectors { f64::INFINITY } else { finish.backups as f64 / mean_time };
    let by_heuristic =
        if is_auto { heuristic_finalists(tuning.heuristic, &planned) } else { Vec::new() };
    let by_vectors = match !is_auto || is_converged || training >= BACKUPS_TO_ENTER {
        true => vector_finalists(&kept, &problem, &revised, training >= BACKUPS_TO_LEAD),
        false => Vec::new(),
    };
    let finalists = if training >= BACKUPS_TO_LEAD {
        [by_vectors, by_heuristic]
    } else {
        [by_heuristic, by_vectors]
    };
    let finals = Finals { simulator: Simulator::new(model, params.seed)?, tuning, pilot, monitor };
    let winner = finals.winner(finalists.concat(), schedule.share(RACE_SHARE, RACE_END))?;
    let is_tuned = winner.opening.is_none() && matches!(winner.rest, Rest::Heuristic(_));
    let estimate = finals.estimate(
        (!is_tuned).then(|| winner.candidate()),
        schedule.rest(ESTIMATE_SHARE, ESTIMATE_END),
    )?;
    let frame = Some(SearchFrame::of(model, problem.symmetries));
    let policy = winner.into_policy(kept, revised);
    let likelihoods = policy.heuristic.map(|_| model.likelihoods()).unwrap_or_default();
    let policy = Policy { frame, likelihoods: Arc::new(likelihoods), ..policy };
    Ok(conclude(&run, finish, policy, Origin::of_search(model, discount)).with_estimate(estimate))
}

fn find_vectors(
    task: &SearchTask,
    (problem, budget): (&SearchProblem, Budget),
    resumed: Option<Resumed>,
    (run, schedule): (&Run, &Schedule),
    mut reviser: OpeningReviser,
) -> Result<Solved> {
    let (model, monitor) = (task.model, run.monitor);
    let params = Params { seconds: VECTORS_END * run.params.seconds, ..run.params };
    let run = Run { params, began: run.began, stop: monitor.stoppable(), monitor };
    let on_lattice = |old: &Policy| {
        let exact = old.on_lattice(model)?.0.into_iter();
        Ok(exact.chain(old.rounded.iter().flat_map(|rounded| rounded.lower_bounds())).collect())
    };
    let origin = Origin::of_search(model, problem.discount);
    let warm_start = warm_start_from(&run, resumed, &origin, true, budget, on_lattice)?;
    let first_vectors = match task.shaping {
        Some(slope) => problem.shaped_vectors(slope),
        None => problem.pessimistic_vectors(),
    };
    let mut bounds = Bounds::new(problem, first_vectors, warm_start, budget);
    let (has_opening, mut is_revised) = (!reviser.opening.moves().is_empty(), false);
    let mut finish = run.improve(&mut bounds, |bounds, iterations| {
        if !has_opening {
            return;
        }
        if !is_revised && run.share_done_evenly(iterations) >= FIRST_REVISION {
            is_revised = true;
            reviser.revise(bounds, schedule.share(REVISION_SHARE, VECTORS_END));
        }
        reviser.set_waypoints(bounds, iterations);
    })?;
    if matches!(finish.reason, StopReason::Time | StopReason::Iterations) {
        if has_opening {
            reviser.revise(&bounds, schedule.share(REVISION_SHARE, RACE_END));
        }
        tighten_upper_bound(&mut bounds, &run);
        record(&mut finish.history, run.history_row(&bounds));
    }
    // Shaped values may be negative, which rounding cannot hold.
    let kept = Kept::new(bounds, task.may_round && task.shaping.is_none());
    release_freed_memory();
    Ok(Solved { finish, kept, opening: reviser.opening })
}

/// The opening changes what a heuristic has left to do, so another may then be the best.
fn heuristic_finalists(tuned: Tuned, opening: &Arc<Opening>) -> Vec<Finalist> {
    let mut after = vec![tuned];
    after
        .extend([Tuned::SpaceAware, Tuned::Blend(0.1)].into_iter().filter(|&other| other != tuned));
    after.retain(|_| !opening.moves().is_empty());
    let finalist = |(opening, heuristic)| Finalist { opening, rest: Rest::Heuristic(heuristic) };
    let opened = after.into_iter().map(|heuristic| (Some(Arc::clone(opening)), heuristic));
    opened.chain([(None, tuned)]).map(finalist).collect()
}

/// Only well-trained vectors are worth trying in more ways than one.
fn vector_finalists(
    kept: &Kept,
    problem: &SearchProblem,
    opening: &Arc<Opening>,
    is_trained: bool,
) -> Vec<Finalist> {
    let opening = Some(Arc::clone(opening)).filter(|opening| !opening.moves().is_empty());
    let whole = Rest::of_vectors(kept.clone(), problem);
    let mut finalists = vec![Finalist { opening: opening.clone(), rest: whole.clone() }];
    if let Some(fewer) = kept.bound_alone().filter(|_| is_trained) {
        finalists
            .push(Finalist { opening: opening.clone(), rest: Rest::of_vectors(fewer, problem) });
    }
    if opening.is_some() {
        finalists.push(Finalist { opening: None, rest: whole });
    }
    finalists
}

fn tighten_upper_bound(bounds: &mut Bounds<SearchProblem>, run: &Run) {
    let (problem, bytes) = (bounds.problem, bounds.free_bytes());
    let starts = bounds.starts.iter().filter(|start| start.weight > 0.0).count();
    let work = WORK_PER_BACKED_UP_STATE * bounds.backups * problem.model.lattice.len() / starts;
    bounds.tighten_upper_at_starts(|start| {
        revealed_bound(problem, start, [work, bytes], &|| run.stop.should_stop())
    });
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
