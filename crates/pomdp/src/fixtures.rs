//! Models and policies that several tests share.

use std::time::Instant;

use plumetrace_base::monitor::Monitor;
use plumetrace_search::model::{Family, Model, Noise, Plume, Protocol};

use crate::{Params, Policy, SearchTask, SolverKind, solve_search};

/// With an `alpha`, the searcher remembers one observation.
pub fn model(name: &str, alpha: Option<f64>) -> Model {
    let plume = Plume::from(name.parse::<Family>().unwrap());
    let plume = alpha.map_or(plume.clone(), |alpha| plume.with_alpha(alpha).0);
    Model::new(plume, alpha.is_some().into(), Protocol::default(), Noise::default()).unwrap()
}

pub fn solved(model: &Model, iterations: usize, discount: f64, opening: Option<f64>) -> Policy {
    let params = Params {
        solver: SolverKind::Guided,
        seconds: f64::INFINITY,
        iterations: Some(iterations),
        precision: None,
        target_lower: None,
        megabytes: 2500,
        beliefs: 1,
        seed: 0,
    };
    let task = SearchTask { model, discount, shaping: None, may_round: true, opening };
    solve_search(task, params, None, Instant::now(), &Monitor::silent()).unwrap()
}
