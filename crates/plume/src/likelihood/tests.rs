//! The counts against their definitions, followed one history at a time.

use ndarray::{Array3, ArrayD};
use plumetrace_base::{
    geometry::{Cell, Shape},
    monitor::Monitor,
    random::stream,
};
use proptest::prelude::*;
use rand::RngExt;

use super::*;
use crate::movie::Movie;

fn tables_of(movie: &Movie, params: Params) -> Tables {
    estimate(&[movie], &params, &Monitor::silent()).unwrap().remove(0)
}

/// As `[context, level, cell]`, from levels as `[source, frame, cell]`.
fn enumerated(levels: &Array3<Option<usize>>, tables: &Tables, order: usize) -> Array3<f64> {
    let Tables { shape, source_cell: source, symmetry, .. } = *tables;
    let (count, moves) = (tables.thresholds.len() + 1, shape.moves());
    let mut counts = Array3::zeros(((count * moves.len()).pow(order as u32), count, shape.size()));
    let paths = ndarray::indices((moves.len().pow(order as u32), levels.dim().0, levels.dim().1));
    for (image, cell) in
        symmetry.transforms(shape.axes()).flat_map(|one| shape.cells().map(move |cell| (one, cell)))
    {
        for (path, track, frame) in paths {
            let seen = |offset, back: usize| {
                let cell = source.shifted(image.offset(offset), shape)?;
                levels[(track, frame.checked_sub(back * tables.lag as usize)?, shape.index(cell))]
            };
            let mut offset = cell - source;
            let digits = (0..order).map(|back| {
                let step = moves[path / moves.len().pow(back as u32) % moves.len()];
                offset = offset + -step.offset();
                let digit = seen(offset, back + 1)? * moves.len() + step.index();
                Some(digit * (count * moves.len()).pow(back as u32))
            });
            if let (Some(context), Some(level)) =
                (digits.sum::<Option<usize>>(), seen(cell - source, 0))
            {
                counts[(context, level, shape.index(cell))] += 1.0;
            }
        }
    }
    counts
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn every_order_matches_enumeration(
        sides in prop::collection::vec(2..5usize, 1..=3),
        source in [0..2usize, 0..2, 0..2],
        symmetry in prop::sample::select(Symmetry::ALL),
        lag in prop::sample::select(&[0, 1, 2, 16, 33][..]),
        history in 1..=3usize,
        seed in 0..100u64,
    ) {
        let (shape, mut random) = (Shape::new(&sides), stream(seed, "movie", 0));
        let history = history.min(if sides.len() == 3 { 2 } else { 3 });
        let values = ArrayD::from_shape_fn([&[2, 110], &sides[..]].concat(), |_| {
            [0.0, 0.0, 1.0, 1.5, 2.0, f32::NAN][random.random_range(0..6)]
        });
        let levels = values.mapv(|c| (!c.is_nan()).then_some(c as usize));
        let levels = levels.into_shape_with_order((2, 110, shape.size())).unwrap();
        let movie = Movie::of(values, &"stxyz"[..2 + sides.len()], &source[..sides.len()]);
        let (levels_flag, lag, history) = (vec![1.0, 2.0], vec![f64::from(lag)], Some(history));
        let params = Params { levels: levels_flag, lag, history, symmetry, ..Params::default() };
        let tables = tables_of(&movie, params);
        prop_assert_eq!(Some(tables.level_counts.len() - 1), history);
        for (order, counts) in tables.level_counts.iter().enumerate() {
            prop_assert!(*counts == enumerated(&levels, &tables, order), "order {order}");
        }
        let pairs = tables.level_count(1).unwrap();
        let hits = pairs.slice_axis(ndarray::Axis(2), (1..).into()).sum_axis(ndarray::Axis(2));
        let after_hit = hits.slice_axis(ndarray::Axis(0), (1..).into()).sum_axis(ndarray::Axis(0));
        prop_assert_eq!(tables.hit_given_counts.hits.index_axis(ndarray::Axis(0), 1), after_hit);
        for chances in DetectionMap::of_tables(&tables, MapRequest { history: 3, ..Default::default() }, &Monitor::silent()).unwrap().orders {
            prop_assert!(chances.iter().all(|&chance| chance >= 1e-6));
            prop_assert!(chances.sum_axis(ndarray::Axis(1)).iter().all(|sum| (sum - 1.0).abs() < 1e-12));
        }
    }
}

/// All cells share one signal, which repeats its value of two frames ago nine times in ten.
#[test]
fn held_out_scores_find_the_order_of_a_chain() {
    let (mut random, mut signal) = (stream(1, "chain", 0), vec![false, true]);
    for frame in 2..60_000 {
        signal.push(signal[frame - 2] ^ random.random_bool(0.1));
    }
    let values = ndarray::Array2::from_shape_fn((signal.len(), 4), |(t, _)| f32::from(signal[t]));
    let params = Params { threshold: vec![0.5], history: Some(3), ..Params::default() };
    let scores = tables_of(&Movie::of(values, "tx", &[0]), params).held_out;
    let entropy = 0.1 * 0.1f64.log2() + 0.9 * 0.9f64.log2();
    for (score, exact) in scores.iter().zip([-1.0, -1.0, entropy, entropy]) {
        assert!((score - exact).abs() < 0.012, "{scores:?}");
    }
    assert!(scores[3] < scores[2], "needless memory costs: {scores:?}");
}

#[test]
fn each_order_is_shrunk_toward_the_one_below() {
    let mut random = stream(2, "movie", 0);
    let values = Array3::from_shape_fn((50, 3, 3), |_| random.random_range(0..3) as f32);
    let params = Params { levels: vec![1.0, 2.0], history: Some(2), ..Params::default() };
    let tables = tables_of(&Movie::of(values, "txy", &[0, 1]), params);
    let map = DetectionMap::of_tables(
        &tables,
        MapRequest { history: 2, ..Default::default() },
        &Monitor::silent(),
    )
    .unwrap();
    let (moves, cell) = (tables.shape.moves(), tables.shape.index(Cell::new(2, 1)));
    let history = [(2, moves[1]), (0, moves[3])];
    let mut expected = 0.0;
    for order in 0..=2 {
        let context = map.context(history[..order].iter().copied());
        let counts = tables.level_counts[order].slice(ndarray::s![context, .., cell]);
        let prior = if order == 0 { 0.0 } else { 10.0 };
        assert!(counts.sum() > 0.0);
        expected = (counts[1] + prior * expected) / (counts.sum() + prior);
        assert!((map.orders[order][(context, 1, cell)] - expected).abs() < 1e-12);
    }
    assert_eq!(
        DetectionMap::of_tables(
            &tables,
            MapRequest { history: 0, ..Default::default() },
            &Monitor::silent()
        )
        .unwrap()
        .orders
        .len(),
        1
    );
}

#[test]
fn a_search_is_warned_only_of_the_frames_and_the_movie_that_were_counted() {
    let movie = |seed| {
        let mut random = stream(seed, "movie", 0);
        Movie::of(Array3::from_shape_fn((40, 3, 3), |_| random.random()), "txy", &[0, 1])
    };
    let params = Params { threshold: vec![0.5], frames: Some((0..25).into()), ..Params::default() };
    let map = DetectionMap::of_tables(
        &tables_of(&movie(1), params),
        MapRequest { history: 0, ..Default::default() },
        &Monitor::silent(),
    )
    .unwrap();
    let warnings = |seed, frames| {
        let (monitor, heard) = Monitor::recording();
        map.warn_of(&movie(seed), frames, &monitor).unwrap();
        heard.warnings()
    };
    assert!(warnings(1, 20..40)[0].contains("5 of the 20 searched frames"));
    assert!(warnings(1, 25..40).is_empty() && warnings(2, 0..40).is_empty());
}
