//! The search backup and the export, against plain loops over offsets.

use ndarray::Array3;
use plumetrace_base::{
    geometry::{Cell, Move, Offset, Shape, Transform},
    monitor::Monitor,
    random::{Stream, stream},
};
use plumetrace_plume::likelihood::DetectionMap;
use plumetrace_search::model::{Belief, Model, Noise, Prior, Protocol, Start};
use rand::RngExt;

use super::{SearchFrame, SearchProblem, flatten_model, revealed_bound};
use crate::{
    Params, SearchTask, SolverKind,
    problem::{AlphaVector, Continuation, Problem},
    solve_search,
    tabular::TabularProblem,
};

const DISCOUNT: f64 = 0.9;

/// A plume with a memory, which has every symmetry of its window unless there is a `wind`.
fn plume(sides: &[usize], levels: usize, history: usize, wind: isize) -> DetectionMap {
    let shape = Shape::new(sides);
    let source = Cell::from(shape.sides().map(|side| side / 2));
    let mut map = DetectionMap::binary(shape, source, vec![0.5; shape.size()], 1e-3);
    let pairs = levels * shape.moves().len();
    let chance = |order: usize, context: usize, level: usize, cell: usize| {
        let offset = shape.cell(cell) - source;
        let memory = (0..order).map(|age| {
            let (pair, moves) = (context / pairs.pow(age as u32) % pairs, shape.moves());
            (pair / moves.len() * (age + 1)) as isize
                + moves[pair % moves.len()].offset().dot(offset)
        });
        let phase = (memory.sum::<isize>() + wind * offset.x + 3 * offset.dot(offset)) as f64;
        let hit = 0.4 + 0.3 * phase.sin();
        if level == 0 { 1.0 - hit } else { hit / (levels - 1) as f64 }
    };
    let table = |order: usize| {
        let dimensions = (pairs.pow(order as u32), levels, shape.size());
        Array3::from_shape_fn(dimensions, |(context, level, cell)| {
            chance(order, context, level, cell)
        })
    };
    map.orders = (0..=history).map(table).collect();
    map
}

/// Each with its number of symmetries.
fn models() -> Vec<(Model, usize)> {
    let disc = Protocol { source_radius: 1.0, ..Protocol::default() };
    let edge = Protocol { start: Start::Edge, prior: Some(Prior::Starts), ..disc.clone() };
    let (plain, quiet) = (Protocol::default(), Noise::default());
    let noisy = Noise { false_alarm: 0.1, miss: 0.2 };
    let cases: [(&[usize], _, _, _, _, _, _); 7] = [
        (&[9], 3, 3, 0, &disc, quiet, 2),
        (&[5, 5], 2, 2, 0, &plain, quiet, 8),
        (&[6, 3], 3, 1, 1, &edge, noisy, 2),
        (&[3, 4], 2, 3, 1, &plain, quiet, 1),
        (&[3, 3, 3], 2, 2, 0, &plain, quiet, 48),
        (&[5, 3, 3], 2, 0, 1, &disc, noisy, 8),
        (&[2, 3, 5], 2, 1, 1, &plain, quiet, 4),
    ];
    let model = |(sides, levels, history, wind, protocol, noise, symmetries): (
        _,
        _,
        _,
        _,
        &Protocol,
        _,
        _,
    )| {
        let plume = plume(sides, levels, history, wind).into();
        (Model::new(plume, history, protocol.clone(), noise).unwrap(), symmetries)
    };
    cases.into_iter().map(model).collect()
}

fn any_move(belief: &Belief, random: &mut Stream) -> Move {
    let allowed: Vec<Move> = belief.allowed_moves().collect();
    allowed[random.random_range(0..allowed.len())]
}

fn plain_backup(
    model: &Model,
    context: usize,
    step: Move,
    then: &[Continuation<Transform>],
) -> Vec<f64> {
    let lattice = model.lattice;
    let offsets: Vec<Offset> = lattice.offsets().collect();
    let value = |&offset: &Offset| {
        let next = lattice.index(offset + step.offset());
        let future = then.iter().map(|plan| {
            let chance = model.sensor(context, step).levels[plan.observation].chance[next];
            f64::from(chance * plan.values[lattice.index(plan.symmetry.offset(offsets[next]))])
        });
        match [offset, offsets[next]].map(|offset| model.protocol.finds(offset)) {
            [true, _] => 0.0,
            [_, true] => 1.0,
            _ => DISCOUNT * future.sum::<f64>(),
        }
    };
    offsets.iter().map(value).collect()
}

#[test]
fn a_backup_matches_its_plain_twin_and_the_bellman_equation() {
    let mut random = stream(1, "backup", 0);
    for (model, symmetries) in models() {
        assert_eq!(model.symmetries(), symmetries, "{}", model.arena());
        let problem = SearchProblem::new(&model, DISCOUNT, symmetries);
        let mut belief = problem.starts().remove(0).belief;
        for _ in 0..6 {
            let step = any_move(&belief, &mut random);
            let mut successors = problem.successors(&belief, step.index());
            let plans: Vec<_> =
                successors.iter().map(|_| model.lattice.tabulate(|_| random.random())).collect();
            let (mut then, mut expected) = (Vec::new(), problem.reward(&belief, step.index()));
            for (next, values) in successors.iter().zip(&plans) {
                let (observation, chance, symmetry) =
                    (next.observation, next.chance, next.symmetry);
                then.push(Continuation { observation, chance, values, symmetry });
                expected += DISCOUNT as f32 * chance * problem.value(&next.belief, values);
            }
            let vector = problem.compose(belief.context(), step.index(), &then);
            let twin = plain_backup(&model, belief.context(), step, &then);
            assert!(vector.iter().zip(twin).all(|(&a, b)| (f64::from(a) - b).abs() < 1e-6));
            assert!((problem.value(&belief, &vector) - expected).abs() < 1e-5, "{}", model.arena());
            let Some(next) = successors.pop() else { break };
            belief = next.belief;
        }
    }
}

#[test]
fn the_first_bounds_are_those_of_a_straight_line_and_of_the_shortest_path() {
    for (model, _) in models() {
        let (problem, lattice) = (SearchProblem::new(&model, DISCOUNT, 1), model.lattice);
        let bounds = problem.pessimistic_vectors().into_iter().zip(problem.optimistic_vectors());
        for ((lower, upper), step) in bounds.zip(model.moves()) {
            for offset in lattice.offsets().filter(|&offset| !model.protocol.finds(offset)) {
                let Some(after) =
                    Some(offset + step.offset()).filter(|&o| lattice.place(o).is_some())
                else {
                    continue;
                };
                let mut line =
                    std::iter::successors(Some(after), |&at| Some(at + step.offset())).take(20);
                let straight = line.position(|at| model.protocol.finds(at));
                let shortest = model.disc.iter().map(|&end| (after + -end).manhattan()).min();
                let worth =
                    |moves: Option<usize>| moves.map_or(0.0, |n| DISCOUNT.powi(n as i32) as f32);
                let state = lattice.index(offset);
                assert_eq!([lower.values[state], upper[state]], [straight, shortest].map(worth));
            }
        }
    }
}

/// The export knows no symmetry, so this also shows that an image is worth what its original is.
#[test]
fn the_export_has_the_same_rewards_chances_and_values_along_any_history() {
    let mut random = stream(1, "export", 0);
    for (model, symmetries) in models() {
        let pomdp = flatten_model(&model, 1, DISCOUNT).unwrap();
        let (flat, frame) = (TabularProblem::new(&pomdp), SearchFrame::of(&model, symmetries));
        let search = SearchProblem::new(&model, DISCOUNT, symmetries);
        let (mut belief, mut twin) = (Belief::first(&model, 1), flat.starts().remove(0).belief);
        for _ in 0..6 {
            let (canonical, symmetry) = search.canonical(belief.clone());
            let values = model.lattice.tabulate(|_| random.random()).into();
            let vector = AlphaVector { context: canonical.context(), action: 0, values };
            let number =
                Transform::all(model.arena().axes()).position(|one| one == symmetry.inverse());
            let image =
                frame.flatten(std::iter::once(vector.clone())).nth(number.unwrap()).unwrap();
            let value = search.value(&canonical, &vector.values);
            assert!((flat.value(&twin, &image.values) - value).abs() < 1e-5, "{}", model.arena());
            let back = frame.unflatten(&image).next().unwrap();
            assert_eq!(back.context, belief.context());
            assert_eq!(back.action, symmetry.inverse().step(Move::MinusX).index());
            assert!((belief.mean(&back.values) - value).abs() < 1e-5);

            let (step, level) =
                (any_move(&belief, &mut random), random.random_range(0..model.levels()));
            let action = step.index() ^ 1;
            assert!(
                (f64::from(flat.reward(&twin, action)) - belief.chance_found(step)).abs() < 1e-6
            );
            let chance = belief.update(step, level);
            if chance < 1e-6 {
                break;
            }
            let next = flat
                .successors(&twin, action)
                .into_iter()
                .find(|s| s.observation == level)
                .unwrap();
            assert!((next.chance - chance).abs() < 1e-6, "{}", model.arena());
            twin = next.belief;
        }
    }
}

#[test]
fn the_revealed_bound_is_above_a_solved_policy_and_can_beat_a_searcher_that_is_told() {
    let disc = Protocol { source_radius: 1.0, ..Protocol::default() };
    let (plain, noisy) = (Protocol::default(), Noise { false_alarm: 0.1, miss: 0.2 });
    let mut gains = Vec::new();
    for (sides, levels, protocol, noise) in [
        (&[9][..], 3, &plain, Noise::default()),
        (&[13], 2, &disc, noisy),
        (&[3, 3], 2, &plain, Noise::default()),
        (&[7, 4], 3, &disc, noisy),
        (&[2, 3, 2], 2, &plain, noisy),
    ] {
        let mut plume = plume(sides, levels, 0, 1);
        // The bound is for hits that are rare.
        for (level, mut chances) in plume.orders[0].axis_iter_mut(ndarray::Axis(1)).enumerate() {
            chances.mapv_inplace(|chance| 0.1 * chance + if level == 0 { 0.9 } else { 0.0 });
        }
        let model = Model::new(plume.into(), 0, protocol.clone(), noise).unwrap();
        let (problem, start) = (SearchProblem::new(&model, DISCOUNT, 1), Belief::first(&model, 1));
        let bound = revealed_bound(&problem, (&start, 1.0), [usize::MAX; 2], &|| false).unwrap();
        let told =
            problem.optimistic_vectors().iter().map(|told| start.mean(told)).fold(0.0, f32::max);
        let params = Params {
            solver: SolverKind::Guided,
            seconds: f64::INFINITY,
            iterations: Some(8),
            precision: None,
            target_lower: None,
            megabytes: 500,
            beliefs: 0,
            seed: 0,
        };
        let task = SearchTask {
            model: &model,
            discount: Some(DISCOUNT),
            resumed_discount: None,
            shaping: None,
            may_round: false,
            has_opening: false,
            tune: &|_| Ok(crate::Tuning::default()),
        };
        let solved =
            solve_search(task, params, None, std::time::Instant::now(), &Monitor::silent());
        let earned = solved.unwrap().summary.unwrap().lower_bound.unwrap() as f32;
        assert!(earned <= bound + 1e-5, "{sides:?}: {earned} is above {bound}");
        gains.push(told - bound);
    }
    assert!(gains[0] > 0.0, "{gains:?}");
}
