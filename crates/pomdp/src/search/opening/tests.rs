use crate::{automatic_discount, fixtures};
use std::sync::Arc;

use plumetrace_base::{
    geometry::{Cell, Move, Shape},
    monitor::Monitor,
    random::stream,
};
use plumetrace_plume::likelihood::DetectionMap;
use plumetrace_search::{
    model::{Belief, Model},
    policies::{DEFAULT_PERSISTENCE, Heuristic, Rule},
};

use super::{Opening, OpeningMove, annealing::anneal, first_blank::FirstBlank};
use crate::{
    Policy, PreparedPolicy, Question, bounds::LowerBound, problem::Problem, search::SearchProblem,
    simulator::PolicySimulator,
};

const DISCOUNT: f64 = 0.95;

/// Hits so rare that the search is a sweep, with the source likelier near the start.
fn blind(sides: &[usize]) -> Model {
    let shape = Shape::new(sides);
    let middle = Cell::from(shape.sides().map(|side| side / 2));
    let hits = shape.cells().map(|cell| 1e-6 / (1 + (cell - middle).manhattan().pow(2)) as f64);
    Model::plain(DetectionMap::binary(shape, middle, hits, 1e-11)).unwrap()
}

fn with_first_blank<T>(model: &Model, work: impl FnOnce(&FirstBlank) -> T) -> T {
    let problem = &SearchProblem::new(model, DISCOUNT, model.symmetries());
    let lower = &LowerBound::new(problem, &problem.pessimistic_vectors());
    work(&FirstBlank {
        problem,
        lower,
        first: Belief::first(model, 1),
        discount: DISCOUNT,
        most_moves: 500,
    })
}

/// The discounted moves until the path first reaches the source, if no hit ever comes.
fn plain_cost(model: &Model, path: &[Move]) -> f64 {
    let step = |cell: &mut Cell, step: &Move| {
        *cell = cell.shifted(step.offset(), model.arena()).expect("it stays in the arena");
        Some(*cell)
    };
    let cells: Vec<Cell> = path.iter().scan(model.start, step).collect();
    let cost = |(source, chance): (Cell, f64)| {
        let time = cells.iter().position(|&cell| cell == source);
        chance * (1.0 - time.map_or(0.0, |time| DISCOUNT.powi(time as i32 + 1))) / (1.0 - DISCOUNT)
    };
    Belief::first(model, 1).cells().map(cost).sum()
}

fn guided_path(blank: &FirstBlank) -> Vec<Move> {
    blank.guarded_path(|belief| blank.problem.guided_move(1, belief), &|| false).unwrap()
}

#[test]
fn annealing_lowers_a_cost_that_a_plain_sum_confirms_in_every_dimension() {
    for sides in [&[15][..], &[9, 7], &[5, 3, 5]] {
        let model = blind(sides);
        with_first_blank(&model, |blank| {
            let detour = [Move::PlusX, Move::MinusX, Move::PlusX, Move::MinusX];
            let before = [&detour[..], &guided_path(blank)].concat();
            let after = anneal(blank, before.clone(), &mut stream(0, "test", 0), |_| 0.0);
            for path in [&before, &after] {
                assert!((blank.cost(path) / plain_cost(&model, path) - 1.0).abs() < 1e-3);
            }
            assert!(blank.cost(&after) <= blank.cost(&before[detour.len()..]) + 1e-4, "{sides:?}");
        });
    }
}

#[test]
fn on_a_line_annealing_finds_the_best_of_all_sweeps() {
    let model = blind(&[9]);
    // A best path only ever goes to the nearest new cell on one side or the other.
    let sweep = |sides: u32| {
        let (mut ends, mut here, mut path) = ([0isize; 2], 0, Vec::new());
        for side in (0..8).map(|turn| (sides >> turn & 1) as usize) {
            ends[side] += [-1, 1][side];
            path.extend(vec![Move::ALL[side]; ends[side].abs_diff(here)]);
            here = ends[side];
        }
        plain_cost(&model, &path)
    };
    let best =
        (0..256u32).filter(|sides| sides.count_ones() == 4).map(sweep).fold(f64::MAX, f64::min);
    let found = with_first_blank(&model, |blank| {
        anneal(blank, guided_path(blank), &mut stream(0, "test", 0), |_| 0.0)
    });
    assert!((plain_cost(&model, &found) / best - 1.0).abs() < 1e-4);
}

#[test]
fn an_opening_is_followed_through_its_own_crossings_and_left_at_a_hit() {
    let model = Model::public("isotropic-19").unwrap();
    with_first_blank(&model, |blank| {
        let path = guided_path(blank);
        let moves = blank.stages(&path).map(|stage| OpeningMove::new(&stage.belief, stage.step));
        let opening = Opening::new(moves.collect());
        assert_eq!(blank.path_of(|belief| opening.step(belief)).as_ref(), Some(&path));
        for mut stage in blank.stages(&path) {
            stage.belief.update(stage.step, 1);
            assert_eq!(opening.step(&stage.belief), None);
        }
    });
}

fn solved(model: &Model, no_opening: bool) -> Policy {
    let discount = automatic_discount(model, &Monitor::silent()).unwrap();
    fixtures::solved(model, 7, discount, (!no_opening).then_some(1.0 - (1.0 - discount) / 4.0))
}

#[test]
fn where_hits_are_rare_an_opening_beats_the_vectors_alone_and_matches_the_heuristic() {
    let (model, monitor) =
        (fixtures::model("isotropic:n=2,lambda=2,rate=0.01", None), &Monitor::silent());
    let simulator = PolicySimulator::new(&model, 0, monitor).unwrap();
    let time = |rule| simulator.times(rule, 20_000).unwrap().mean().unwrap();
    let [with, without] = [false, true].map(|no_opening| {
        time(Rule::Solved(solved(&model, no_opening).planner((&model, 0), "", monitor).unwrap()))
    });
    let heuristic = Heuristic::named("space-aware", &model, DISCOUNT, DEFAULT_PERSISTENCE).unwrap();
    let heuristic = time(Rule::Heuristic(Arc::new(heuristic)));
    assert!(with < without && with < 1.04 * heuristic, "{with} {without} {heuristic}");
}

#[test]
fn a_policy_with_a_history_answers_with_its_opening_without_its_model() {
    let model = fixtures::model("isotropic:n=2,lambda=2,rate=0.1", Some(0.5));
    let policy = solved(&model, false);
    let (prepared, mut belief) = (PreparedPolicy::new(&policy).unwrap(), Belief::first(&model, 1));
    let mut weights = vec![0.0; model.arena().size()];
    assert!(policy.opening.moves().len() > 100);
    while let Some(step) = policy.opening.step(&belief) {
        belief.write_probabilities(&mut weights);
        weights.iter_mut().for_each(|weight| *weight *= 3.0);
        let (position, observations) =
            (&model.arena().indices(belief.position()), &[belief.last_hits()]);
        let question = Question { weights: &weights, position, observations, moves: &[] };
        assert_eq!(prepared.answer(&[question]).unwrap()[0].action, step.index());
        belief.update(step, 0);
    }
}
