//! Solving in any dimension, with levels, history, noise and protocols.

use super::{assert_earns_its_bound, export::check_by_enumeration, warnings};
use crate::sandbox::{Sandbox, number};

/// Writes `NAME.h5`: tables of three levels and a history of 3, from a movie whose cells drift
/// between levels. The source is in the second cell along the wind, and in the middle across it.
fn write_tables(sandbox: &Sandbox, name: &str, sides: &[usize], flags: &str) {
    const FRAMES: usize = 3000;
    let (cells, mut state) = (sides.iter().product::<usize>(), 12345_u64);
    let mut uniform = || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 40) as f32 / (1 << 24) as f32
    };
    let (mut gusts, mut values) = (vec![0.0; sides[0]], Vec::new());
    for _ in 0..FRAMES {
        gusts.iter_mut().for_each(|gust| *gust = 0.7 * *gust + uniform());
        values.extend((0..cells).map(|cell| {
            let along = cell / (cells / sides[0]);
            gusts[along] * uniform() * if along == 0 { 0.4 } else { 2.0 / (1.0 + along as f32) }
        }));
    }
    let file = hdf5::File::create(sandbox.path("movie.h5")).unwrap();
    let dataset = file.new_dataset::<f32>().shape([&[FRAMES], sides].concat()).create("c").unwrap();
    dataset.write_raw(&values).unwrap();
    drop((dataset, file));
    let source: String = sides[1..].iter().map(|side| format!(",{}", side / 2)).collect();
    sandbox.json(&format!(
        "likelihood movie.h5 --dataset c --axes {} --source-cell 1{source} --levels 0.5,1 \
         --history 3 {flags} -o {name}.h5",
        &"txyz"[..=sides.len()]
    ));
}

#[test]
fn bounds_hold_the_optimum_on_a_line() {
    let sandbox = Sandbox::new();
    write_tables(&sandbox, "line", &[5], "");
    for flags in ["", "--history 3", "--history 2 --false-alarm 0.1 --miss 0.2", "--margin 1"] {
        check_by_enumeration(&sandbox, &format!("line.h5 {flags}"), 6);
    }
    check_by_enumeration(&sandbox, "isotropic:n=1 --source-radius 1", 6);
}

#[test]
fn bounds_hold_the_optimum_in_a_plane_and_in_space() {
    let sandbox = Sandbox::new();
    write_tables(&sandbox, "plane", &[4, 3], "--symmetry mirror");
    check_by_enumeration(&sandbox, "plane.h5 --history 2 --source-radius 1", 4);
    write_tables(&sandbox, "space", &[3, 3, 3], "--symmetry mirror");
    check_by_enumeration(&sandbox, "space.h5 --source-radius 1", 4);
}

#[test]
fn without_a_first_hit_the_bounds_are_means_over_the_first_observation() {
    let sandbox = Sandbox::new();
    write_tables(&sandbox, "line", &[5], "");
    for start in ["anywhere", "edge --prior starts", "distance:1 --prior starts --miss 0.3"] {
        let model = format!("line.h5 --history 1 --discount 0.5 --start {start}");
        let mut optimum = 0.0;
        for first in 0..3 {
            sandbox.json(&format!("export {model} --first-hit {first} -o flat.pomdp"));
            let text = sandbox.read("flat.pomdp");
            let chance = text.lines().next().unwrap().rsplit(' ').next().unwrap();
            optimum +=
                chance.parse::<f64>().unwrap() * super::plain::Plain::read(&text).optimum(7)[0];
        }
        let solved = sandbox.json(&format!("solve {model} --iterations 20 -o p.h5"));
        assert!((number(&solved["lower_bound"]) - optimum).abs() < 2e-3, "{optimum}: {solved}");
        assert!(number(&solved["upper_bound"]) > optimum - 1e-6, "{optimum}: {solved}");
    }
}

#[test]
fn unguarded_policies_earn_their_bounds_in_every_kind_of_search() {
    let sandbox = Sandbox::new();
    write_tables(&sandbox, "plane", &[9, 5], "--symmetry mirror");
    write_tables(&sandbox, "space", &[6, 3, 3], "--symmetry mirror");
    for (model, flags) in [
        ("isotropic:n=1,lambda=2,rate=2", "--first-hit 1"),
        ("isotropic-19 --source-radius 2 --start distance:6 --prior starts", ""),
        ("plane.h5 --history 3", "--first-hit 1"),
        ("plane.h5 --history 1 --start anywhere --false-alarm 0.05 --miss 0.2", ""),
        ("space.h5 --history 1 --start edge --prior starts", ""),
    ] {
        let solved = sandbox.json(&format!("solve {model} --iterations 10 -o p.h5"));
        assert_earns_its_bound(&sandbox, model, flags, &solved);
    }
}

#[test]
fn a_search_warns_of_a_policy_for_another_model_or_protocol() {
    let sandbox = Sandbox::new();
    let search = |model: &str, policy: &str| {
        warnings(&sandbox, &format!("search {model} --policy {policy} --episodes 2 --max-time 9"))
    };
    sandbox.json("solve windy-medium --iterations 0 -o p.h5");
    assert_eq!(search("windy-medium", "p.h5"), "");
    assert_eq!(search("windy-medium --world windy-low", "p.h5"), "");
    assert!(search("windy-low", "p.h5").contains("p.h5 was solved for another model"));
    assert!(search("windy-medium --miss 0.1", "p.h5").contains("another model"));
    assert!(search("windy-medium --start edge", "p.h5").contains("protocol, with --start hit"));
    sandbox.json("export p.h5 -o p.policy");
    assert!(search("windy-low", "p.policy").contains("does not say which model"));
    let solve = "solve windy-medium --start edge --iterations 0 -o p.h5";
    assert!(sandbox.json(solve)["simulated_mean_time"].is_number());
}

#[test]
fn what_cannot_work_is_refused_by_name() {
    let sandbox = Sandbox::new();
    write_tables(&sandbox, "line", &[5], "");
    sandbox.json("solve line.h5 --history 2 --iterations 0 -o p.h5");
    sandbox.fails("search line.h5 --history 3 --policy p.h5", 1, &["p.h5", "--history 2"]);
    sandbox.fails("search isotropic-19 --policy p.h5", 1, &["p.h5", "arena of 5 cells"]);
    let large = "isotropic:n=3,lambda=3,rate=2";
    sandbox.fails(
        &format!("solve {large} --solver guided --memory 300 -o q.h5"),
        1,
        &["--memory", "57×57×57"],
    );
    sandbox.fails("export line.h5 --first-hit 3 -o q.pomdp", 2, &["--first-hit"]);
    sandbox.write("tiger.pomdp", super::TIGER);
    for flag in ["--source-radius 1", "--miss 0.1", "--history 1"] {
        sandbox.fails(&format!("solve tiger.pomdp {flag} -o q.h5"), 2, &["not for a .pomdp file"]);
    }
    sandbox.write("m.pomdpx", "<?xml version=\"1.0\"?>\n<pomdpx version=\"1.0\"></pomdpx>");
    sandbox.fails("solve m.pomdpx -o q.h5", 1, &["m.pomdpx", "POMDPX"]);
}
