//! The episode runner against exact sums, and against episodes stepped one at a time.

use std::sync::{Arc, Mutex};

use anyhow::Result;
use plumetrace_base::{
    geometry::{Cell, Move},
    monitor::Monitor,
};
use plumetrace_plume::likelihood::DetectionMap;

use super::{
    Conditions, Environment, ModelWorld, Runner, Status, Stepper, Trial, Trials, World,
    environment::formation,
};
use crate::{
    model::{Belief, Model, Noise, Plume, Protocol},
    policies::{
        Agent, Batch, BatchPolicy, BeliefPolicy, DEFAULT_PERSISTENCE, Heuristic, Rule, best_move,
        information_gains,
    },
};

fn agent(name: &str, model: &Model) -> Agent<'static> {
    let heuristic = Heuristic::named(name, model, 0.98, DEFAULT_PERSISTENCE).unwrap();
    Agent { rule: Rule::Heuristic(Arc::new(heuristic)), guarded: false }
}

fn run(model: &Model, world: &World, team: &[Agent], episodes: usize) -> Vec<Trial> {
    let runner = Runner::new(Environment::of_search(model, world, 60, 5), team).unwrap();
    runner.trials(0..episodes, &Monitor::silent()).unwrap()
}

fn line(source: usize, hit: &[f64]) -> Plume {
    DetectionMap::binary([hit.len()].into(), Cell::new(source, 0), hit.iter().copied(), 1e-9).into()
}

/// Steps downwind after no hit where it can, and otherwise upwind.
struct TwoRulePolicy;

impl BatchPolicy for TwoRulePolicy {
    fn moves(&self, batch: Batch) -> Result<Vec<usize>> {
        let searchers = batch.observation.iter().zip(batch.allowed.chunks(2));
        Ok(searchers
            .map(|(&seen, allowed)| usize::from(seen == 0 && allowed[1] || !allowed[0]))
            .collect())
    }
}

#[test]
fn every_protocol_and_noise_gives_the_mean_time_of_a_markov_chain() {
    const HIT: [f64; 7] = [0.1, 0.5, 0.9, 0.8, 0.7, 0.75, 0.6];
    /// The mean of min(T, `left`) for `TwoRulePolicy` at `place` of the arena, having seen `seen`.
    fn exact(
        place: isize,
        source: isize,
        seen: bool,
        left: usize,
        radius: isize,
        hit: &dyn Fn(isize) -> f64,
    ) -> f64 {
        let mut chances = [[0.0; 2]; 7];
        chances[place as usize][usize::from(seen)] = 1.0;
        let mut mean = 0.0;
        for _ in 0..left {
            mean += chances.as_flattened().iter().sum::<f64>();
            let mut next = [[0.0; 2]; 7];
            for (place, seen) in ndarray::indices((7, 2)) {
                let to = if seen == 0 && place < 6 || place == 0 { place + 1 } else { place - 1 };
                let (offset, chance) = (to as isize - source, chances[place][seen]);
                if offset.abs() > radius {
                    next[to][1] += chance * hit(offset);
                    next[to][0] += chance * (1.0 - hit(offset));
                }
            }
            chances = next;
        }
        mean
    }
    let noisy = Noise { false_alarm: 0.2, miss: 0.25 };
    let cases: [(&str, isize, Noise, &[isize]); 9] = [
        ("hit", 0, Noise::default(), &[-1, 1, 2, 3, 4, 5]),
        ("hit", 1, noisy, &[2, 3, 4, 5]),
        ("hit-beyond:2", 0, Noise::default(), &[3, 4, 5]),
        ("hit-beyond:3", 1, noisy, &[4, 5]),
        ("region:0:4", 0, noisy, &[-1, 1, 2]),
        ("edge", 1, noisy, &[5]),
        ("anywhere", 0, Noise::default(), &[-1, 1, 2, 3, 4, 5]),
        ("distance:1", 0, noisy, &[-1, 1]),
        ("cell:4", 0, Noise::default(), &[3]),
    ];
    for (start, radius, noise, offsets) in cases {
        let protocol = Protocol {
            start: start.parse().unwrap(),
            source_radius: radius as f64,
            ..Protocol::default()
        };
        // The searcher's own likelihood is another, and must not matter to this policy.
        let model = Model::new(line(1, &[0.3; 7]), 0, protocol.clone(), noise).unwrap();
        let truth = Model::new(line(1, &HIT), 0, protocol, Noise::default()).unwrap();
        let world = World::Model(ModelWorld::new(&model, Some(truth), None).unwrap());
        let hit = |offset: isize| {
            let chance = HIT.get((offset + 1) as usize).copied().unwrap_or(0.0);
            chance * (1.0 - noise.miss) + (1.0 - chance) * noise.false_alarm
        };
        let (mut sum, mut total) = (0.0, 0.0);
        for (&offset, seen) in offsets.iter().flat_map(|offset| [(offset, true), (offset, false)]) {
            let weight = if seen {
                hit(offset)
            } else {
                f64::from(!start.starts_with("hit")) * (1.0 - hit(offset))
            };
            sum += weight * exact(5, 5 - offset, seen, 60, radius, &hit);
            total += weight;
        }
        let rows = run(
            &model,
            &world,
            &[Agent { rule: Rule::External(&TwoRulePolicy), guarded: false }],
            20_000,
        );
        let found = Trials { rows, conditions: Conditions::in_model(60, 1.0, 1) }.summary();
        let gap = (found.mean_time_capped - sum / total).abs();
        assert!(gap < 4.0 * found.mean_time_capped_stderr, "{start}: {found:?}, {}", sum / total);
    }
}

#[test]
fn episodes_that_share_decisions_equal_those_stepped_alone() {
    let (plume, _) = Plume::from("isotropic:n=3,rate=1".parse::<crate::model::Family>().unwrap())
        .with_alpha(0.5);
    let protocol = Protocol { source_radius: 1.0, ..Protocol::default() };
    let model = Model::new(plume, 1, protocol, Noise { false_alarm: 0.0, miss: 0.1 }).unwrap();
    let stepper = Stepper {
        world: World::of_model(&model).unwrap(),
        model,
        walls: false,
        max_time: 60,
        keeps_belief: true,
    };
    for trial in run(&stepper.model, &stepper.world, &[agent("infotaxis", &stepper.model)], 30) {
        let mut episode = stepper.begin(5, trial.episode);
        let mut step = || {
            let step = stepper
                .with_belief(&mut episode, |belief| best_move(belief, information_gains(belief)));
            stepper.step(&mut episode, Some(step))
        };
        let (time, status) =
            (1..).map(|time| (time, step())).find(|one| one.1 != Status::Searching).unwrap();
        assert_eq!((time, status == Status::Found && time < 60), (trial.time, trial.found));
    }
}

#[test]
fn the_walls_of_the_world_stop_a_move_and_leave_the_belief_true() {
    let protocol = Protocol { start: "cell:3".parse().unwrap(), margin: 3, ..Protocol::default() };
    let model = Model::new(line(0, &[0.5; 5]), 0, protocol, Noise::default()).unwrap();
    let stepper = Stepper {
        world: World::of_model(&model).unwrap(),
        model,
        walls: true,
        max_time: 60,
        keeps_belief: true,
    };
    let mut episode = stepper.begin(0, 0);
    let moves = [[Move::PlusX; 3].as_slice(), &[Move::MinusX; 4]].concat();
    let mut step = |&step| {
        let status = stepper.step(&mut episode, Some(step));
        (stepper.with_belief(&mut episode, |belief| belief.position().x), status)
    };
    let (places, statuses): (Vec<_>, Vec<_>) = moves.iter().map(&mut step).unzip();
    assert_eq!(places, [8, 8, 8, 7, 6, 5, 4]);
    assert_eq!(statuses[5..], [Status::Searching, Status::Found]);
}

#[test]
fn a_team_starts_in_the_nearest_free_cells_across_the_wind() {
    let offsets = |name, searchers| {
        let model = Model::public(name).unwrap();
        let searcher_steps = formation(&model, searchers).unwrap();
        Vec::from_iter(
            searcher_steps
                .iter()
                .map(|searcher_step| (searcher_step.to - model.start).components()),
        )
    };
    assert_eq!(offsets("windy-low", 4), [[0, 0, 0], [0, -1, 0], [0, 1, 0], [0, -2, 0]]);
    assert_eq!(
        offsets("isotropic:n=3", 6)[1..],
        [[0, -1, 0], [0, 1, 0], [0, 0, -1], [0, 0, 1], [0, -1, -1]]
    );
    assert_eq!(offsets("isotropic:n=1", 3), [[0, 0, 0], [-1, 0, 0], [1, 0, 0]]);
}

#[test]
fn the_guard_frees_a_policy_that_only_paces_and_counts_its_moves() {
    /// It counts the steps that it is shown, and the moves downwind that it did not choose.
    struct BackAndForth(Mutex<[usize; 2]>);
    impl BatchPolicy for BackAndForth {
        fn moves(&self, batch: Batch) -> Result<Vec<usize>> {
            let [shown, overruled] = &mut *self.0.lock().unwrap();
            *shown += batch.step.len();
            let moves = batch.last_move.iter().zip(&batch.position);
            *overruled += moves.filter(|&(&last, &cell)| last == 1 && cell > 1).count();
            let step =
                |allowed: &[bool]| if allowed[0] { Move::MinusX } else { Move::PlusX }.index();
            Ok(batch.allowed.chunks(2).map(step).collect())
        }
    }
    /// As a solved policy it is asked only for the moves that the guard leaves to it.
    impl BeliefPolicy for BackAndForth {
        fn moves(&self, beliefs: &[&Belief]) -> Vec<Move> {
            self.0.lock().unwrap()[0] += beliefs.len();
            beliefs.iter().map(|belief| belief.allowed_moves().next().unwrap()).collect()
        }

        fn batch_size(&self) -> usize {
            1
        }
    }
    let model = Model::plain(line(3, &[0.02; 7])).unwrap();
    let world = World::of_model(&model).unwrap();
    let [(loose, _), (guarded, [shown, overruled])] = [false, true].map(|guarded| {
        let back_and_forth = BackAndForth(Mutex::default());
        let rows =
            run(&model, &world, &[Agent { rule: Rule::External(&back_and_forth), guarded }], 400);
        let summary = Trials { rows, conditions: Conditions::in_model(60, 1.0, 1) }.summary();
        (summary, back_and_forth.0.into_inner().unwrap())
    });
    // Half the sources lie downwind, where this policy never goes.
    assert!((loose.failure_rate - 0.5).abs() < 0.08 && loose.guard_share == 0.0);
    assert_eq!(guarded.failure_rate, 0.0);
    assert_eq!(shown as f64, guarded.steps as f64);
    let guard_moves = guarded.guard_share * shown as f64;
    assert!(overruled > 0 && (overruled as f64..shown as f64).contains(&guard_moves));

    let twin = Arc::new(BackAndForth(Mutex::default()));
    let team = [Agent { rule: Rule::Solved(twin.clone()), guarded: true }];
    let runner = Runner::new(Environment::of_search(&model, &world, 60, 5), &team).unwrap();
    // One at a time, since episodes with the same history share their decisions.
    for episode in 0..400 {
        runner.trials(episode..episode + 1, &Monitor::silent()).unwrap();
    }
    let [own_moves, _] = *twin.0.lock().unwrap();
    assert!((guarded.guard_share - (1.0 - own_moves as f64 / guarded.steps as f64)).abs() < 1e-12);
}

#[test]
fn the_prior_follows_a_far_start_or_a_region_unless_told_otherwise() {
    let distances = |start: &str, prior| {
        let protocol = Protocol { start: start.parse().unwrap(), prior, ..Protocol::default() };
        let model = Model::new(line(1, &[0.5; 7]), 0, protocol, Noise::default()).unwrap();
        let belief = Belief::first(&model, 1);
        let likely = belief.cells().filter(|&(_, chance)| chance > 1e-9);
        Vec::from_iter(likely.map(|(source, _)| (model.start - source).x))
    };
    assert_eq!(distances("hit-beyond:3", None), [5, 4]);
    assert_eq!(distances("region:0:3", None), [1, -1]);
    assert_eq!(distances("hit-beyond:3", Some(crate::model::Prior::Uniform)), [5, 4, 3, 2, 1, -1]);
}
