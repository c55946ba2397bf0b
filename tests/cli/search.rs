use ndarray::Array3;

use crate::sandbox::{Sandbox, number};

const HEURISTICS: &str = "infotaxis space-aware cast-and-surge qmdp thompson most-likely-state \
                          voting mean-distance greedy random";

/// A corridor of five cells with the source in the first, and a movie of `hit(frame, x)`.
fn corridor(hit: impl Fn(usize, usize) -> bool) -> Sandbox {
    let sandbox = Sandbox::new();
    let movie = Array3::from_shape_fn((40, 5, 1), |(frame, x, _)| f32::from(hit(frame, x)));
    ndarray_npy::write_npy(sandbox.path("movie.npy"), &movie).unwrap();
    sandbox.json("likelihood movie.npy --axes txy --source-cell 0,0 --threshold 1 -o tables.h5");
    sandbox
}

const IN_CORRIDOR: &str =
    "search tables.h5 --movie movie.npy --axes txy --source-cell 0,0 --frames 0:";

#[test]
fn every_heuristic_goes_straight_to_a_source_that_it_is_sure_of() {
    let sandbox = corridor(|_, x| x == 3);
    // In a corridor every information gain ties, and a tie goes upwind.
    for policy in
        HEURISTICS.split(' ').filter(|policy| !["random", "cast-and-surge"].contains(policy))
    {
        let found =
            sandbox.json(&format!("{IN_CORRIDOR} --policy {policy} --max-time 20 --episodes 9"));
        assert_eq!(found["median_time"], 3.0, "{policy}");
    }
}

#[test]
fn starts_are_drawn_evenly_from_the_hits() {
    let sandbox = corridor(|frame, x| x == 0 || x == 1 || (x == 4 && frame % 2 == 0));
    let found = sandbox.json(&format!("{IN_CORRIDOR} --policy qmdp --max-time 20 --episodes 6000"));
    assert!((number(&found["mean_time"]) - (2.0 * 1.0 + 4.0) / 3.0).abs() < 0.06, "{found}");
    assert_eq!(found["mean_excess_time"], 0.0);
    let looped = sandbox.json(&format!("{IN_CORRIDOR} --policy qmdp --flow-time 30"));
    // T − 1 later frames are seen, so that many of the 40 first frames lead over the seam.
    assert!((number(&found["crossed_seam"]) / 6000.0 - 1.0 / 40.0).abs() < 0.03, "{found}");
    assert!(number(&looped["crossed_seam"]) > 300.0);
}

#[test]
fn threads_and_shards_change_no_trial() {
    let sandbox = Sandbox::new();
    for policy in HEURISTICS.split(' ') {
        let line = format!("search isotropic-19 --policy {policy} --episodes 41");
        sandbox.json(&format!("{line} --threads 1 -o whole.csv"));
        sandbox.json(&format!("{line} --threads 3 --shard 1/2 -o a.parquet"));
        sandbox.json(&format!("{line} --shard 2/2 -o b.parquet"));
        sandbox.json("merge b.parquet a.parquet -o merged.csv");
        assert_eq!(sandbox.read("whole.csv"), sandbox.read("merged.csv"), "{policy}");
    }
    sandbox.fails("merge a.parquet -o merged.csv", 1, &["a.parquet", "shard"]);
}

#[test]
fn with_alpha_one_awareness_changes_nothing() {
    let sandbox = Sandbox::new();
    for policy in ["infotaxis", "space-aware"] {
        let line = format!("search windy-medium --policy {policy} --alpha 1 --episodes 100");
        let [aware, unaware] = ["--aware", ""].map(|flag| sandbox.json(&format!("{line} {flag}")));
        assert_eq!(aware["steps"], unaware["steps"], "{policy}");
    }
}

#[test]
fn bad_settings_name_their_cause() {
    let sandbox = corridor(|_, x| x == 3);
    sandbox.fails("search isotropic-19 --policy infotaxi", 2, &["infotaxis"]);
    sandbox.fails("search isotropic-19 --policy infotaxis --aware", 2, &["conditional tables"]);
    sandbox.fails("search isotropic-19 --policy tables.h5", 1, &["tables.h5", "policy"]);
    sandbox.fails(&format!("{IN_CORRIDOR} --policy qmdp --threshold 9"), 1, &["no hit"]);
}

/// The means and their standard errors come from a separate implementation in double precision.
fn assert_reference_means(problem: &str, episodes: usize, expected: [(f64, f64); 2]) {
    let sandbox = Sandbox::new();
    for (policy, (mean, stderr)) in ["infotaxis", "space-aware"].into_iter().zip(expected) {
        let found =
            sandbox.json(&format!("search {problem} --policy {policy} --episodes {episodes}"));
        let reach = 3.0 * number(&found["mean_time_stderr"]).hypot(stderr);
        assert!((number(&found["mean_time"]) - mean).abs() < reach, "{problem}, {policy}: {found}");
    }
}

#[test]
fn mean_times_match_the_reference_on_the_small_problem() {
    assert_reference_means("isotropic-19", 50_000, [(13.91, 0.04), (13.65, 0.04)]);
}

#[test]
#[ignore = "takes half a minute"]
fn mean_times_match_the_reference_on_the_large_problems() {
    assert_reference_means("isotropic-53", 10_000, [(36.62, 0.24), (34.78, 0.23)]);
    assert_reference_means("windy-medium", 10_000, [(72.27, 0.48), (67.64, 0.44)]);
    assert_reference_means("windy-low", 4000, [(243.6, 3.5), (298.1, 8.1)]);
}

#[test]
#[ignore = "needs the reference data"]
fn a_policy_for_the_experimental_plume_finds_its_source() {
    let sandbox = Sandbox::with_reference();
    let map = "reference/likelihood/experimental_plume.dat --axes yx --source-cell 10,25";
    let solved = sandbox.json(&format!("solve {map} --iterations 6 -o p.h5"));
    let found = sandbox.json(&format!("search {map} --policy p.h5 --episodes 1000"));
    let reach = 3.0 * number(&found["mean_discounted_reward_stderr"]);
    assert!(number(&found["mean_discounted_reward"]) > number(&solved["lower_bound"]) - reach);
    assert!(number(&found["failure_rate"]) < 0.01, "{found}");
}
