//! The model against a sum over every path of clones.

use std::collections::BTreeMap;

use plumetrace_base::random::stream;
use rand::RngExt;

use super::{inference::Filter, kernel::Paths, *};
use crate::walk::{Action, Link, Sizes, Step, Symbol};

const ONE_ITERATION: Convergence = Convergence { max_iterations: 1, min_gain: 0.0 };

/// Counts by (node, action, next node).
type PlainCounts = BTreeMap<(usize, Action, usize), f64>;

struct Case {
    model: CloneModel,
    counts: PlainCounts,
    walk: Vec<Step>,
}

/// Random models of every padded width, each with a walk that has resets and unseen links.
fn cases() -> impl Iterator<Item = Case> {
    let shapes = [(1, 7), (2, 7), (3, 6), (5, 5), (10, 4), (17, 3), (33, 2), (70, 2)];
    (0..32).map(move |seed| {
        let random = &mut stream(seed, "model case", 0);
        let (clones, length) = shapes[seed as usize % shapes.len()];
        let sizes = Sizes { symbols: 2, actions: 2, clones };
        let mut model = CloneModel::new(sizes, 0.05);
        let mut counts = PlainCounts::new();
        for _ in 0..4 * clones {
            let [from, action, to] = [(); 3].map(|()| random.random_range(0..2));
            let link = Link { from: Symbol(from), action: Action(action), to: Symbol(to) };
            let [clone, next] = [(); 2].map(|()| random.random_range(0..clones));
            let count = random.random_range(0.0..3.0);
            model.add(link, clone, next, count);
            let key = (sizes.node(link.from, clone), link.action, sizes.node(link.to, next));
            *counts.entry(key).or_default() += f64::from(count);
        }
        let step = |time| Step {
            action: (time % 5 != 0).then(|| Action(random.random_range(0..2))),
            symbol: Symbol(random.random_range(0..2)),
        };
        Case { model, counts, walk: (0..length).map(step).collect() }
    })
}

/// Every path that could emit `walk`, with its joint probability.
fn enumerate(sizes: Sizes, counts: &PlainCounts, walk: &[Step]) -> Vec<(Vec<usize>, f64)> {
    let transition = |from, action, to| {
        let row = counts.range((from, action, 0)..=(from, action, usize::MAX));
        let total: f64 = row.map(|(_, count)| count).sum();
        (counts.get(&(from, action, to)).unwrap_or(&0.0) + 0.05)
            / (total + 0.05 * sizes.nodes() as f64)
    };
    walk.iter().fold(vec![(Vec::new(), 1.0)], |paths, step| {
        let mut longer = Vec::new();
        for (path, probability) in paths {
            for node in (0..sizes.clones).map(|clone| sizes.node(step.symbol, clone)) {
                let factor = match step.action {
                    Some(action) => transition(path[path.len() - 1], action, node),
                    None => 1.0 / sizes.nodes() as f64,
                };
                longer.push(([&path[..], &[node]].concat(), probability * factor));
            }
        }
        longer
    })
}

fn likelihood(paths: &[(Vec<usize>, f64)]) -> f64 {
    paths.iter().map(|(_, probability)| probability).sum()
}

fn assert_bits(bits: f64, paths: &[(Vec<usize>, f64)]) {
    let exact = -likelihood(paths).log2() / paths[0].0.len() as f64;
    assert!((bits - exact).abs() < 1e-5, "{bits} against {exact}");
}

#[test]
fn the_likelihood_is_the_sum_over_paths() {
    for Case { model, counts, walk } in cases() {
        assert_bits(model.bits_per_symbol(&walk), &enumerate(model.sizes, &counts, &walk));
    }
}

#[test]
fn the_filter_finds_the_likeliest_present_clone() {
    for Case { model, counts, walk } in cases() {
        let mut filter = Filter::new(Paths::All);
        for (time, &step) in walk.iter().enumerate() {
            filter.observe(&model, step);
            let mut posterior = vec![0.0; model.sizes.nodes()];
            for (path, probability) in enumerate(model.sizes, &counts, &walk[..=time]) {
                posterior[path[time]] += probability;
            }
            let found = posterior[filter.likeliest_node(&model).unwrap()];
            assert!(posterior.iter().all(|&other| other <= found * 1.0001));
        }
    }
}

#[test]
fn viterbi_finds_the_likeliest_path_and_its_filter_carries_on() {
    for Case { model, counts, walk } in cases() {
        let paths = enumerate(model.sizes, &counts, &walk);
        let decoded = model.viterbi(&walk).path;
        let found = paths.iter().find(|(path, _)| *path == decoded).unwrap().1;
        assert!(paths.iter().all(|&(_, other)| other <= found * 1.0001));

        let (&last, earlier) = walk.split_last().unwrap();
        let mut filter = model.viterbi(earlier).filter;
        filter.observe(&model, last);
        assert_eq!(filter.likeliest_node(&model), decoded.last().copied());
    }
}

#[test]
fn an_iteration_of_em_gives_the_expected_counts() {
    for Case { mut model, counts, walk } in cases() {
        let paths = enumerate(model.sizes, &counts, &walk);
        let total = likelihood(&paths);
        let mut expected = PlainCounts::new();
        for (path, probability) in &paths {
            for (nodes, step) in path.windows(2).zip(&walk[1..]) {
                if let Some(action) = step.action {
                    *expected.entry((nodes[0], action, nodes[1])).or_default() +=
                        probability / total;
                }
            }
        }
        assert_bits(model.train(&walk, ONE_ITERATION), &paths);
        assert_bits(model.bits_per_symbol(&walk), &enumerate(model.sizes, &expected, &walk));
    }
}

#[test]
fn a_step_is_as_certain_as_the_paths_through_its_node() {
    for Case { model, counts, walk } in cases() {
        let (paths, decoded) = (enumerate(model.sizes, &counts, &walk), model.viterbi(&walk).path);
        for (time, certainty) in model.path_posteriors(&walk, &decoded).into_iter().enumerate() {
            let through = paths.iter().filter(|(path, _)| path[time] == decoded[time]);
            let exact =
                through.map(|(_, probability)| probability).sum::<f64>() / likelihood(&paths);
            assert!((f64::from(certainty) - exact).abs() < 1e-5, "{certainty} against {exact}");
        }
    }
}

#[test]
fn a_model_rebuilt_from_its_blocks_gives_the_same_likelihood() {
    for Case { model, counts, walk } in cases().take(5) {
        let (mut rebuilt, (links, blocks)) = (CloneModel::new(model.sizes, 0.05), model.blocks());
        links
            .into_iter()
            .zip(blocks.outer_iter())
            .for_each(|(link, block)| rebuilt.add_block(link, block));
        assert_bits(rebuilt.bits_per_symbol(&walk), &enumerate(model.sizes, &counts, &walk));
    }
}
