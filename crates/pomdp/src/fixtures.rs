//! Models and policies that several tests share.

use std::time::Instant;

use plumetrace_base::monitor::Monitor;
use plumetrace_search::model::{Family, Model, Noise, Plume, Protocol};

use crate::{Params, Policy, SearchTask, SolverKind, Tuning, solve_search};

/// With an `alpha`, the searcher remembers one observation.
pub fn model(name: &str, alpha: Option<f64>) -> Model {
    let plume = Plume::from(name.parse::<Family>().unwrap());
    let plume = alpha.map_or(plume.clone(), |alpha| plume.with_alpha(alpha).0);
    Model::new(plume, alpha.is_some().into(), Protocol::default(), Noise::default()).unwrap()
}

/// By the guided solver, with its own choice of discount unless one is given.
pub fn solved(
    model: &Model,
    iterations: usize,
    discount: Option<f64>,
    has_opening: bool,
) -> Policy {
    solved_by(SolverKind::Guided, model, iterations, discount, has_opening)
}

/// The heuristic is left untuned, which saves time.
pub fn solved_by(
    solver: SolverKind,
    model: &Model,
    iterations: usize,
    discount: Option<f64>,
    has_opening: bool,
) -> Policy {
    let params = Params {
        solver,
        seconds: f64::INFINITY,
        iterations: Some(iterations),
        precision: None,
        target_lower: None,
        megabytes: 2500,
        beliefs: 1,
        seed: 0,
    };
    let tune = &|_| Ok(Tuning::default());
    let task = SearchTask {
        model,
        discount,
        resumed_discount: None,
        shaping: None,
        may_round: true,
        has_opening,
        tune,
    };
    solve_search(task, params, None, Instant::now(), &Monitor::silent()).unwrap()
}
