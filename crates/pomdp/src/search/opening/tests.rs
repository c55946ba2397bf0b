use std::sync::Arc;

use plumetrace_base::{
    geometry::{Cell, Move, Shape},
    monitor::Monitor,
    random::stream,
};
use plumetrace_plume::likelihood::DetectionMap;
use plumetrace_search::{
    model::{Belief, Model},
    policies::{Rule, Tuned, space_aware_move},
};

use super::{
    Opening, OpeningMove, Terms,
    annealing::Annealer,
    first_blank::FirstBlank,
    grid::{Grid, Scale},
    plan_opening,
    planning::guarded_path,
    segment::Stride,
    sources::Sources,
};
use crate::{
    Effort, Policy, PreparedPolicy, Question,
    bounds::LowerBound,
    fixtures,
    problem::Problem,
    racing::{HitCost, Simulator},
    search::SearchProblem,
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

fn terms(model: &Model, discount: f64) -> Terms<'_> {
    Terms { model, discount, seed: 0, stop: &|| false }
}

fn guided_path(blank: &FirstBlank) -> Vec<Move> {
    guarded_path(terms(blank.problem.model, DISCOUNT), &blank.first, space_aware_move, &|| false)
}

fn anneal(blank: &FirstBlank, path: Vec<Move>) -> Vec<Move> {
    let (grid, random) =
        (Grid::new(&blank.first, DISCOUNT, blank.most_moves), &mut stream(0, "test", 0));
    let (sources, hit_costs) =
        (&Sources::new(&grid, usize::MAX, random), &|path: &[Move]| blank.hit_costs(path));
    let annealer = Annealer { sources, hit_costs, most_sweeps: 100, stop: &|| false };
    annealer.anneal(vec![path], Effort::new(f64::INFINITY, f64::INFINITY), random).0
}

/// What a path costs by a plain sum over the belief, where a hit costs twice its distance.
fn linear_cost(model: &Model, discount: f64, path: &[Move]) -> f64 {
    let (mut belief, mut weight, mut cost) = (Belief::first(model, 1), 1.0, 0.0);
    for &step in path {
        let (to, misses) =
            (belief.destination(step).unwrap(), &belief.sensor(step).levels[0].chance);
        let of_hit = |(source, chance): (Cell, f64)| {
            let miss = f64::from(misses[model.lattice.index(to - source)]);
            chance * (1.0 - miss) * 2.0 * (to - source).manhattan() as f64
        };
        cost += weight * (1.0 + belief.cells().map(of_hit).sum::<f64>());
        weight *= discount * f64::from(belief.update(step, 0));
    }
    cost + weight / (1.0 - discount)
}

/// The same by the kernels, from at most that many sources.
fn kernel_cost(scale: &Scale, path: &[Move], most: usize, seed: u64) -> f64 {
    let sources = Sources::new(&scale.grid, most, &mut stream(seed, "test", 0));
    let mut at = sources.start();
    let paid = |&step: &Move| {
        let stride = Stride::new(&sources, &mut at.searcher, step, &scale.hit_costs);
        f64::from(sources.forward(&mut at.mass, stride.unwrap().windows))
    };
    let paid: f64 = path.iter().map(paid).sum();
    paid + f64::from(at.mass.dot(&at.mass.filled(scale.grid.horizon())))
}

#[test]
fn the_kernels_match_a_plain_sum_and_a_sample_of_sources_has_no_bias() {
    for (name, alpha) in
        [("isotropic:n=1", None), ("windy-low", Some(0.5)), ("isotropic:n=3,rate=2", None)]
    {
        let model = fixtures::model(name, alpha);
        let first = Belief::first(&model, 1);
        let mut path = guarded_path(terms(&model, 0.99), &first, space_aware_move, &|| false);
        path.truncate(60);
        let scale = Scale::new(&first, Grid::new(&first, 0.99, 500), HitCost(2.0));
        let plain = linear_cost(&model, 0.99, &path);
        assert!((kernel_cost(&scale, &path, usize::MAX, 0) / plain - 1.0).abs() < 1e-4, "{name}");
        let sampled: f64 = (0..40).map(|seed| kernel_cost(&scale, &path, 640, seed)).sum();
        assert!((sampled / 40.0 / plain - 1.0).abs() < 0.01, "{name}");
    }
}

#[test]
fn coarse_cells_keep_the_prior_and_nearly_the_cost_of_a_path() {
    for name in ["windy-low", "isotropic:n=2,lambda=6,rate=0.1"] {
        let model = fixtures::model(name, None);
        let first = Belief::first(&model, 1);
        let fine = Scale::new(&first, Grid::new(&first, 0.998, 500), HitCost(2.0));
        let coarse = fine.coarser();
        assert!((coarse.grid.prior.sum() - 1.0).abs() < 1e-4);
        let cast = [
            [Move::PlusY; 4],
            [Move::MinusX; 4],
            [Move::MinusY; 4],
            [Move::MinusY; 4],
            [Move::MinusX; 4],
            [Move::PlusY; 4],
        ];
        let path = cast.as_flattened().repeat(2);
        let doubled: Vec<Move> = path.iter().flat_map(|&step| [step; 2]).collect();
        let ratio =
            2.0 * kernel_cost(&coarse, &path, usize::MAX, 0) / linear_cost(&model, 0.998, &doubled);
        assert!((ratio - 1.0).abs() < 0.03, "{name}: {ratio}");
    }
}

#[test]
fn a_plan_beats_the_heuristics_own_path_with_all_sources_or_from_coarse_cells() {
    let (model, discount) = (fixtures::model("windy-low", None), 0.999);
    let (terms, first) = (terms(&model, discount), Belief::first(&model, 1));
    let own =
        linear_cost(&model, discount, &guarded_path(terms, &first, space_aware_move, &|| false));
    for bytes in [1 << 30, 12 << 20] {
        let opening = plan_opening(
            terms,
            HitCost(2.0),
            &Opening::default(),
            (Effort::new(6e8, f64::INFINITY), bytes),
        );
        let planned = linear_cost(&model, discount, &opening.path_from(first.clone(), usize::MAX));
        assert!(planned < 0.95 * own, "{planned} {own} in {bytes} bytes");
    }
}

#[test]
fn annealing_lowers_a_cost_that_a_plain_sum_confirms_in_every_dimension() {
    for sides in [&[15][..], &[9, 7], &[5, 3, 5]] {
        let model = blind(sides);
        with_first_blank(&model, |blank| {
            let detour = [Move::PlusX, Move::MinusX, Move::PlusX, Move::MinusX];
            let before = [&detour[..], &guided_path(blank)].concat();
            let after = anneal(blank, before.clone());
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
    let found = with_first_blank(&model, |blank| anneal(blank, guided_path(blank)));
    assert!((plain_cost(&model, &found) / best - 1.0).abs() < 1e-4);
}

#[test]
fn an_opening_is_followed_through_its_own_crossings_and_left_at_a_hit() {
    let model = Model::public("isotropic-19").unwrap();
    with_first_blank(&model, |blank| {
        let path = guided_path(blank);
        let moves = blank.stages(&path).map(|stage| OpeningMove::new(&stage.belief, stage.step));
        let opening = Opening::new(moves.collect());
        assert_eq!(opening.path_from(blank.first.clone(), usize::MAX), path);
        for mut stage in blank.stages(&path) {
            stage.belief.update(stage.step, 1);
            assert_eq!(opening.step(&stage.belief), None);
        }
    });
}

fn solved(model: &Model, no_opening: bool) -> Policy {
    fixtures::solved(model, 7, None, !no_opening)
}

#[test]
fn where_hits_are_rare_an_opening_beats_the_vectors_alone_and_matches_the_heuristic() {
    let (model, monitor) =
        (fixtures::model("isotropic:n=2,lambda=2,rate=0.01", None), &Monitor::silent());
    let simulator = Simulator::new(&model, 0).unwrap();
    let time = |rule| simulator.mean_time(&rule, 20_000, monitor).unwrap();
    let [with, without] = [false, true].map(|no_opening| {
        time(Rule::Solved(solved(&model, no_opening).planner((&model, 0), "", monitor).unwrap()))
    });
    let heuristic = time(Rule::Solved(Arc::new(Tuned::SpaceAware)));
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

#[test]
fn a_plan_gains_even_where_the_time_limit_cuts_its_path_short() {
    let mut model = fixtures::model("windy-low", None);
    model.max_time = 400;
    let (terms, first) = (terms(&model, 0.9995), Belief::first(&model, 1));
    let capped = |path: &[Move]| {
        let (mut belief, mut weight) = (first.clone(), 1.0);
        let moves = |&step: &Move| {
            weight *= belief.update(step, 0);
            weight
        };
        path.iter().map(moves).sum::<f32>()
    };
    let own = guarded_path(terms, &first, space_aware_move, &|| false);
    let opening = plan_opening(
        terms,
        HitCost(0.0),
        &Opening::default(),
        (Effort::new(3e8, f64::INFINITY), 1 << 30),
    );
    let planned = opening.path_from(first.clone(), usize::MAX);
    assert!(
        planned.len() == 400 && capped(&planned) < 0.99 * capped(&own),
        "{} {}",
        capped(&planned),
        capped(&own)
    );
}
