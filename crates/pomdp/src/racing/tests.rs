use std::sync::Arc;

use plumetrace_base::monitor::Monitor;
use plumetrace_search::{
    model::{Family, Model, Noise, Protocol, Start},
    policies::{Heuristic, Rule, Tuned},
};

use super::{Candidate, Effort, HitCost, Race, Simulator, tune, tuning_key};
use crate::fixtures::model;

fn unlimited() -> Effort {
    Effort::new(f64::INFINITY, f64::INFINITY)
}

#[test]
fn the_split_mean_agrees_with_a_plain_one_whatever_the_hit_cost_and_the_starts() {
    let plume = || "isotropic:n=2,lambda=1,rate=0.5".parse::<Family>().unwrap().into();
    let far = Protocol { start: Start::Distance(5), ..Protocol::default() };
    let monitor = &Monitor::silent();
    for (protocol, cost) in [(Protocol::default(), 0.0), (Protocol::default(), 9.0), (far, 3.0)] {
        let model = Model::new(plume(), 0, protocol, Noise::default()).unwrap();
        let (simulator, candidate) =
            (Simulator::new(&model, 1).unwrap(), Candidate::from(Tuned::Blend(0.2)));
        let plain = simulator.mean_time(&candidate.rule, 40_000, monitor).unwrap();
        let race = Race::new(&simulator, vec![candidate], HitCost(cost));
        let (means, _) = race.means(unlimited(), 0.008, monitor).unwrap().unwrap();
        assert!((means[0].value / plain - 1.0).abs() < 0.025, "{means:?} {plain}");
    }
}

#[test]
fn a_race_is_won_by_the_quickest_and_without_time_by_the_favourite() {
    let (model, monitor) = (model("isotropic-19", None), &Monitor::silent());
    let simulator = Simulator::new(&model, 0).unwrap();
    let of = |heuristic| Candidate { rule: Rule::Heuristic(Arc::new(heuristic)), cost: 1.0 };
    let candidates =
        vec![of(Heuristic::Greedy), of(Heuristic::SpaceAware), of(Heuristic::MostLikelyState)];
    for (effort, winner) in [(unlimited(), 1), (Effort::new(f64::INFINITY, 0.0), 0)] {
        let mut race = Race::new(&simulator, candidates.clone(), HitCost::default());
        assert_eq!(race.winner(effort, 0.01, monitor).unwrap(), winner);
    }
}

#[test]
fn tuning_avoids_infotaxis_on_a_line_and_repeats_on_any_number_of_threads() {
    // There infotaxis takes 13.1 moves, and space-aware infotaxis 7.3.
    let (model, monitor) = (model("isotropic:n=1,lambda=2,rate=2", None), &Monitor::silent());
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| tune(&model, unlimited(), monitor).unwrap())
    };
    let tuning = on(1);
    assert!(tuning.is_complete && tuning == on(3));
    let rule = Candidate::from(tuning.heuristic).rule;
    assert!(Simulator::new(&model, 5).unwrap().mean_time(&rule, 50_000, monitor).unwrap() < 7.4);
    assert!(!tune(&model, Effort::new(f64::INFINITY, 0.0), monitor).unwrap().is_complete);
}

#[test]
fn models_that_differ_in_anything_have_other_keys() {
    let with = |protocol, noise| {
        Model::new("isotropic-19".parse::<Family>().unwrap().into(), 0, protocol, noise).unwrap()
    };
    let models = [
        with(Protocol::default(), Noise::default()),
        with(Protocol { start: Start::Anywhere, ..Protocol::default() }, Noise::default()),
        with(Protocol { source_radius: 1.0, ..Protocol::default() }, Noise::default()),
        with(Protocol::default(), Noise { miss: 0.1, ..Noise::default() }),
        model("isotropic:n=2,lambda=1,rate=1.01", None),
    ];
    let keys: std::collections::BTreeSet<_> = models.iter().map(tuning_key).collect();
    assert_eq!(keys.len(), models.len());
}
