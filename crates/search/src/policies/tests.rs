//! The fast belief and its scores, against plain sums in double precision.

use ndarray::Array3;
use plumetrace_base::{
    geometry::{Cell, Move, Offset, Shape, Transform},
    random::{Stream, stream},
};
use plumetrace_plume::likelihood::DetectionMap;
use rand::{RngExt, seq::IteratorRandom};

use super::{
    information::{blended_costs, information_gains, space_aware_scores},
    pursuit::{best_p_over_d_cell, toward},
};
use crate::model::{Belief, Model, Noise, Prior, Protocol, Start};

/// A small search with a random value of every setting, and unrelated tables for each context.
struct Case {
    map: DetectionMap,
    protocol: Protocol,
    noise: Noise,
}

/// Each observation with the move after it, the latest first.
type History = Vec<(usize, Move)>;

impl Case {
    fn random(random: &mut Stream) -> Self {
        let (axes, levels) = (random.random_range(1..=3), random.random_range(2..=3));
        let sides = [8..30, 4..19, 3..6][axes - 1].clone();
        let shape =
            Shape::new(&Vec::from_iter((0..axes).map(|_| random.random_range(sides.clone()))));
        let source = shape.cell(random.random_range(0..shape.size() / 3));
        let mut map = DetectionMap::binary(shape, source, vec![0.5; shape.size()], 1e-3);
        let history = random.random_range(0..=if axes == 1 { 3 } else { 2 });
        let mut order = |k| {
            let size = ((levels * 2 * axes).pow(k), levels, shape.size());
            let weights = Array3::from_shape_fn(size, |_| random.random_range(0.05..1.0));
            &weights / &weights.sum_axis(ndarray::Axis(1)).insert_axis(ndarray::Axis(1))
        };
        map.orders = (0..=history).map(&mut order).collect();
        let protocol = Protocol {
            start: [Start::Hit, Start::Anywhere][random.random_range(0..2)],
            prior: [None, Some(Prior::Starts)][random.random_range(0..2)],
            source_radius: [0.0, 1.0, 1.5][random.random_range(0..3)],
            source_shift: Vec::new(),
            margin: random.random_range(0..2),
        };
        let noise =
            [Noise::default(), Noise { false_alarm: 0.1, miss: 0.3 }][random.random_range(0..2)];
        Self { map, protocol, noise }
    }

    fn finds(&self, offset: Offset) -> bool {
        offset.length() <= self.protocol.source_radius
    }

    fn true_chance(&self, history: &[(usize, Move)], offset: Offset, level: usize) -> f64 {
        let (map, floor) = (&self.map, self.map.floor);
        match map.source_cell.shifted(offset, map.shape) {
            Some(cell) => {
                map.orders[history.len()]
                    [(map.context(history.iter().copied()), level, map.shape.index(cell))]
            }
            None if level == 0 => 1.0 - floor,
            None => floor / (map.levels() - 1) as f64,
        }
    }

    /// The chance of `reports`, the latest first, summed over every sequence of true levels.
    fn chance_of_reports(&self, reports: &[usize], moves: &[Move], offset: Offset) -> f64 {
        let sequences = ndarray::indices(vec![self.map.levels(); reports.len()]).into_iter();
        let chance = |levels: ndarray::IxDyn| {
            let one = |age: usize| {
                let before: History =
                    (age + 1..reports.len()).map(|n| (levels[n], moves[n - 1])).collect();
                let place = moves[..age].iter().fold(offset, |place, step| place + -step.offset());
                self.true_chance(&before, place, levels[age])
                    * self.noise.chance(reports[age], levels[age])
            };
            (0..reports.len()).map(one).product::<f64>()
        };
        sequences.map(chance).sum()
    }

    /// Each source's probability times the chance of seeing `level` at `position`, and their sum.
    fn after(
        &self,
        model: &Model,
        prior: &[f64],
        position: Cell,
        history: &History,
        level: usize,
    ) -> (Vec<f64>, f64) {
        let (mut reports, moves): (Vec<_>, Vec<_>) =
            history.iter().take(self.map.orders.len() - 1).copied().unzip();
        reports.insert(0, level);
        let weigh = |(source, mass): (Cell, &f64)| {
            let offset = position - source;
            let before = match moves.split_first() {
                Some((last, older)) => {
                    self.chance_of_reports(&reports[1..], older, offset + -last.offset())
                }
                None => 1.0,
            };
            f64::from(!self.finds(offset)) * mass * self.chance_of_reports(&reports, &moves, offset)
                / before
        };
        let joint: Vec<f64> = model.arena().cells().zip(prior).map(weigh).collect();
        let total: f64 = joint.iter().sum();
        (joint.iter().map(|mass| mass / total).collect(), total)
    }
}

fn entropy(masses: impl IntoIterator<Item = f64>) -> f64 {
    masses.into_iter().filter(|&mass| mass > 0.0).map(|mass| -mass * mass.log2()).sum()
}

#[test]
fn updates_and_scores_match_enumeration() {
    for seed in 0..48 {
        let random = &mut stream(seed, "enumeration", 0);
        let case = Case::random(random);
        let Case { map, protocol, noise } = &case;
        let model =
            Model::new(map.clone().into(), map.orders.len() - 1, protocol.clone(), *noise).unwrap();
        let arena = model.arena();
        let may_start = |source| map.source_cell.shifted(model.start - source, map.shape).is_some();
        let weight = |source| f64::from(protocol.prior() == Prior::Uniform || may_start(source));
        let prior: Vec<f64> = arena.cells().map(weight).collect();
        let (mut history, mut level) = (History::new(), 1);
        let mut posterior = case.after(&model, &prior, model.start, &history, level).0;
        let mut belief = Belief::first(&model, level);
        for _ in 0..4 {
            let close = |ours: f64, plain: f64| {
                assert!((ours - plain).abs() < 2e-4, "{seed}: {ours}, {plain}")
            };
            belief.cells().zip(&posterior).for_each(|((_, ours), &plain)| close(ours, plain));
            arena
                .cells()
                .zip(&posterior)
                .for_each(|(cell, &plain)| close(belief.probability(cell), plain));
            let after = |step: Move, seen| {
                let history = [&[(level, step)], &history[..]].concat();
                case.after(&model, &posterior, belief.destination(step).unwrap(), &history, seen)
            };
            let now = entropy(posterior.iter().copied());
            for step in belief.allowed_moves() {
                let position = belief.destination(step).unwrap();
                let (mut bits, mut score, mut missed, mut far) = (0.0, 0.0, 0.0, 0.0);
                for (next, chance) in (0..map.levels()).map(|seen| after(step, seen)) {
                    let left = entropy(next.iter().copied());
                    let moves = |(source, mass): (Cell, &f64)| {
                        mass * (position - source).manhattan() as f64
                    };
                    let distance: f64 = arena.cells().zip(&next).map(moves).sum();
                    score += chance * (distance + (left - 1.0).exp2() - 0.5).log2();
                    (bits, missed, far) =
                        (bits + chance * left, missed + chance, far + chance * distance);
                }
                close(belief.chance_found(step), 1.0 - missed);
                close(information_gains(&belief)[step.index()], now - bits);
                close(space_aware_scores(&belief)[step.index()], score);
                if protocol.source_radius == 0.0 {
                    let cost = blended_costs(&belief, 0.3, model.moves_to_find())[step.index()];
                    let plain = 0.7 * (bits.exp2() - 1.0) / 2.0 + 0.3 * far;
                    close((cost + 0.7 * (now.exp2() - 1.0) / 2.0) / plain, 1.0);
                }
            }
            let step = belief.allowed_moves().choose(random).unwrap();
            let seen = random.random_range(0..map.levels());
            let (next, chance) = after(step, seen);
            close(belief.update(step, seen).into(), chance);
            history.insert(0, (level, step));
            (posterior, level) = (next, seen);
        }
    }
}

#[test]
fn a_transformed_history_gives_the_transformed_belief_and_the_same_canonical_one() {
    let moves = [0, 0, 0, 3, 3, 4].map(|index| Move::ALL[index]);
    for name in ["isotropic:n=1", "isotropic-19", "isotropic:n=3,rate=0.5"] {
        let model = Model::public(name).unwrap();
        let replay = |transform: Transform| {
            let mut belief = Belief::first(&model, 1);
            for &step in moves.iter().filter(|step| model.moves().contains(step)) {
                belief.update(transform.step(step), 0);
            }
            belief
        };
        let assert_same = |one: Belief, other: Belief| {
            assert_eq!(one.position(), other.position(), "{name}");
            assert!(one.cells().zip(other.cells()).all(|(a, b)| (a.1 - b.1).abs() < 1e-6));
        };
        let symmetries = model.symmetries();
        for transform in Transform::all(model.arena().axes()) {
            assert_same(replay(Transform::IDENTITY).transformed(transform), replay(transform));
            let [one, other] = [Transform::IDENTITY, transform].map(replay).map(|belief| {
                let transform = belief.canonical_transform(symmetries);
                belief.transformed(transform)
            });
            assert_same(one, other);
        }
    }
}

#[test]
fn p_over_d_prefers_a_near_cell_to_a_likelier_far_one() {
    let model =
        Model::plain(DetectionMap::binary([9].into(), Cell::new(4, 0), [0.5; 9], 1e-6)).unwrap();
    let searcher = Belief::first(&model, 1).searcher;
    let step = |far, near| {
        let belief =
            Belief::from_weights(&model, searcher, &[far, 0., 0., 0., 0., near, 0., 0., 0.]);
        toward(belief.position(), best_p_over_d_cell(&belief))
    };
    assert_eq!([step(0.7, 0.3), step(0.9, 0.1)], [Move::PlusX, Move::MinusX]);
}

#[test]
fn no_run_of_unlikely_observations_empties_a_belief() {
    let model = Model::public("windy-low").unwrap();
    let mut belief = Belief::first(&model, 1);
    for step in [Move::MinusY, Move::PlusY].into_iter().cycle().take(3000) {
        belief.update(step, 1);
    }
    assert!((belief.cells().map(|(_, mass)| mass).sum::<f64>() - 1.0).abs() < 1e-4);
    assert!(space_aware_scores(&belief).iter().all(|score| score.is_finite()));
}

#[test]
#[ignore = "needs the reference data"]
fn the_reference_traces_are_reproduced() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/reference/traces");
    for name in ["isotropic-19", "windy-medium"] {
        let model = Model::public(name).unwrap();
        let mut belief = Belief::first(&model, 1);
        let mut trace = csv::Reader::from_path(format!("{folder}/{name}.csv")).unwrap();
        let rows: Vec<_> = trace.records().map(Result::unwrap).collect();
        assert_eq!(rows.len(), 40);
        for row in rows {
            let number = |column: usize| row[column].parse::<f64>().unwrap();
            let check =
                |column, ours: f64| assert!((ours - number(column)).abs() < 1e-4, "{row:?}");
            assert_eq!(belief.position(), Cell::new(number(1) as usize, number(2) as usize));
            check(3, entropy(belief.cells().map(|(_, mass)| mass)));
            for step in belief.allowed_moves().map(Move::index) {
                check(4 + step, information_gains(&belief)[step]);
                check(8 + step, space_aware_scores(&belief)[step]);
            }
            let step = Move::ALL.into_iter().find(|step| step.name() == &row[12]).unwrap();
            check(13, belief.chance_found(step));
            belief.update(step, number(14) as usize);
        }
    }
}
