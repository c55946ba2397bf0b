//! The moves against counts and scores made from nothing, and the learner against known graphs.

use std::collections::BTreeSet;

use plumetrace_base::{monitor::Monitor, random::stream};
use rand::RngExt;

use super::*;
use crate::walk::{Action, Sizes, Step, Symbol};

/// A random walk on a drawn room, whose sites show their digits, and its true states.
fn walk_in(room: &[&str], steps: usize, slip: f64, seed: u64) -> (Sizes, Vec<Step>, Vec<usize>) {
    let random = &mut stream(seed, "walk", 0);
    let (width, height) = (room[0].len(), room.len());
    let (mut x, mut y, mut walk, mut states) = (0_usize, 0_usize, Vec::new(), Vec::new());
    let mut action = None;
    for _ in 0..steps {
        walk.push(Step { action, symbol: Symbol(u32::from(room[y].as_bytes()[x] - b'0')) });
        states.push(y * width + x);
        let direction = random.random_range(0..4);
        for _ in 0..1 + usize::from(random.random_bool(slip)) {
            (x, y) = match direction {
                0 => (x.saturating_sub(1), y),
                1 => ((x + 1).min(width - 1), y),
                2 => (x, y.saturating_sub(1)),
                _ => (x, (y + 1).min(height - 1)),
            };
        }
        action = Some(Action(direction));
    }
    let symbols = walk.iter().map(|step| step.symbol.index() + 1).max().unwrap();
    (Sizes { symbols, actions: 4, clones: 128 }, walk, states)
}

const FEW_SYMBOLS: [&str; 4] = ["01201", "22010", "10121", "02200"];

fn assert_recovered(room: &[&str], steps: usize, seed: u64) {
    let (sizes, walk, states) = walk_in(room, steps, 0.0, seed);
    let map = fit(sizes, &walk, &mut stream(seed, "fit", 0), None, &Monitor::silent()).unwrap();
    let sites = room.len() * room[0].len();
    let pairs: BTreeSet<_> = states.iter().zip(&map.path).skip(steps / 10).collect();
    assert_eq!((map.tally.visited().count(), pairs.len()), (sites, sites), "seed {seed}");
}

#[test]
fn a_room_with_three_symbols_is_recovered_exactly() {
    (0..3).for_each(|seed| assert_recovered(&FEW_SYMBOLS, 3000, seed));
}

#[test]
fn a_bare_room_is_recovered_exactly() {
    assert_recovered(
        &["0111112", "3444445", "3444445", "3444445", "3444445", "6777778"],
        15_000,
        0,
    );
}

#[test]
fn noise_earns_no_clone() {
    let random = &mut stream(0, "noise", 0);
    let step = |time| Step {
        action: (time > 0).then(|| Action(random.random_range(0..2))),
        symbol: Symbol(random.random_range(0..3)),
    };
    let (walk, sizes): (Vec<_>, _) =
        ((0..600).map(step).collect(), Sizes { symbols: 3, actions: 2, clones: 8 });
    let map = fit(sizes, &walk, random, None, &Monitor::silent()).unwrap();
    assert_eq!(map.tally.visited().count(), 3);
}

#[test]
fn after_any_moves_the_counts_are_those_of_the_path() {
    for seed in 0..4 {
        let (sizes, mut walk, _) = walk_in(&FEW_SYMBOLS, 400, 0.05, seed);
        walk.iter_mut().step_by(97).for_each(|step| step.action = None);
        let (sizes, random) = (Sizes { clones: 6, ..sizes }, &mut stream(seed, "moves", 0));
        let mut map = Map::blank(sizes);
        for time in 1..=walk.len() {
            map.follow(&walk, random);
            if time % 50 == 0 {
                let choice = if time % 100 == 0 { Choice::Likeliest } else { Choice::Sampled };
                map.revise(&walk, choice, random, &Monitor::silent()).unwrap();
                let recounted = Map::labelled(sizes, &walk, map.path.iter().copied());
                assert!((map.ln_probability() - recounted.ln_probability()).abs() < 1e-6);
                assert!((0..3).all(|symbol| map.tally.clones(Symbol(symbol)).len() <= 6));
            }
        }
    }
}

#[test]
fn the_gains_of_the_steps_add_up_to_the_probability_of_the_whole() {
    let (sizes, walk, states) = walk_in(&["01", "10"], 3000, 0.1, 0);
    let mut map = Map::labelled(sizes, &walk, states);
    let whole = map.ln_probability();
    let edges: Vec<_> = (1..walk.len()).filter_map(|time| map.transition(&walk, time)).collect();
    let steps: f64 = edges.into_iter().map(|edge| -map.remove(edge, 1)).sum();
    assert!((steps + 4.0 * map.prior.ln_node() - whole).abs() < 1e-6);
    let rising: f64 = (0..500).map(|n| (f64::from(n) + map.prior.concentration).ln()).sum();
    assert!((map.prior.ln_tries(500) - rising).abs() < 1e-6);
}
