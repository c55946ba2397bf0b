//! Searches beyond the usual one: other dimensions, worlds, protocols and teams.

use ndarray::{Array3, Array4};

use crate::sandbox::{Sandbox, number};

/// One column of a trials file in CSV.
fn column(sandbox: &Sandbox, file: &str, name: &str) -> Vec<i64> {
    let text = sandbox.read(file);
    let mut rows = text.lines().map(|line| line.split(','));
    let place = rows.next().unwrap().position(|heading| heading == name).unwrap();
    rows.map(|mut row| row.nth(place).unwrap().parse().unwrap()).collect()
}

fn warnings(sandbox: &Sandbox, line: &str) -> String {
    let output = sandbox.command(line).output().unwrap();
    assert!(output.status.success(), "{line}");
    String::from_utf8(output.stderr).unwrap()
}

/// The means come from a separate implementation that walks the tree of histories.
fn assert_family_means(parameters: &str, episodes: usize, expected: [f64; 2], spread: f64) {
    for (policy, mean) in ["infotaxis", "space-aware"].into_iter().zip(expected) {
        let line = format!("search isotropic:{parameters} --policy {policy} --episodes {episodes}");
        let found = Sandbox::new().json(&line);
        let reach = 3.0 * number(&found["mean_time_stderr"]) + spread;
        assert!((number(&found["mean_time"]) - mean).abs() < reach, "{line}: {found}");
    }
}

#[test]
fn the_isotropic_family_has_the_reference_times_in_one_and_two_dimensions() {
    assert_family_means("n=1,lambda=2,rate=2", 50_000, [13.09, 7.29], 0.05);
    assert_family_means("n=2,lambda=1,rate=4", 30_000, [10.69, 10.30], 0.07);
}

#[test]
#[ignore = "takes half a minute"]
fn the_isotropic_family_has_the_reference_times_in_three_dimensions() {
    assert_family_means("n=3,lambda=1,rate=2", 20_000, [61.9, 60.8], 0.7);
}

#[test]
fn other_spellings_of_one_search_give_the_same_trials() {
    let sandbox = Sandbox::new();
    let trials = |line: &str| {
        sandbox.json(&format!("search {line} --episodes 60 --max-time 200 -o t.csv"));
        sandbox.read("t.csv")
    };
    for policy in ["infotaxis", "thompson"] {
        let usual = trials(&format!("isotropic-19 --policy {policy}"));
        for other in [
            "isotropic-19 --team",
            "isotropic:n=2,lambda=1,rate=1 --policy",
            "isotropic-19 --world isotropic-19 --start hit --prior starts --miss 0 --policy",
        ] {
            assert_eq!(trials(&format!("{other} {policy}")), usual, "{other}");
        }
    }
    assert_eq!(trials("windy:rate=0.25 --policy qmdp"), trials("windy-low --policy qmdp"));
    assert_eq!(trials("windy: --policy blend:1"), trials("windy: --policy mean-distance"));
    assert_eq!(
        trials("windy-low --policy guarded:greedy"),
        trials("windy-low --policy greedy --guard")
    );
}

#[test]
fn the_world_alone_sets_the_starts_and_the_searcher_keeps_its_likelihood() {
    let sandbox = Sandbox::new();
    let search = |model: &str, file: &str| {
        let flags = "--world windy:rate=25 --policy infotaxis --episodes 150 --max-time 400";
        number(&sandbox.json(&format!("search {model} {flags} -o {file}"))["mean_time_capped"])
    };
    assert!(search("windy:rate=25", "right.csv") < 0.8 * search("windy-low", "wrong.csv"));
    for name in ["start_x", "start_y"] {
        assert_eq!(column(&sandbox, "right.csv", name), column(&sandbox, "wrong.csv", name));
    }
}

#[test]
fn a_source_outside_the_arena_is_a_failure_until_a_margin_holds_it() {
    let sandbox = Sandbox::new();
    sandbox.write("short.dat", "0.5\n0.5\n0.5\n");
    sandbox.write("long.dat", "0.5 0.5 0.5 0.5 0.5\n");
    let line = "search short.dat --axes xy --source-cell 0,0 --world long.dat --world-axes yx \
                --policy qmdp --episodes 2000";
    assert!(warnings(&sandbox, line).contains("outside the searcher's arena"));
    assert!((number(&sandbox.json(line)["failure_rate"]) - 0.5).abs() < 0.04);
    assert_eq!(sandbox.json(&format!("{line} --margin 2 --guard"))["failure_rate"], 0.0);
}

/// A movie of `frames` frames of a corridor, with hits two cells downwind of the source.
fn steady_corridor(frames: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    let movie = Array3::from_shape_fn((frames, 5, 1), |(_, x, _)| f32::from(x == 2));
    ndarray_npy::write_npy(sandbox.path("movie.npy"), &movie).unwrap();
    sandbox.write("map.dat", "0.1 0.1 0.9 0.1 0.1\n");
    sandbox
}

const MAP_AND_MOVIE: &str = "search map.dat --map-axes yx --movie movie.npy --axes txy \
                             --source-cell 0,0 --threshold 1 --policy qmdp";

#[test]
fn starts_cover_the_whole_movie_whatever_the_time_limit_and_flow_time() {
    for frames in [1000, 1001] {
        let sandbox = steady_corridor(frames);
        let starts = |flags: &str| {
            sandbox.json(&format!("{MAP_AND_MOVIE} --episodes 4000 {flags} -o t.csv"));
            column(&sandbox, "t.csv", "start_frame")
        };
        let usual = starts("");
        for quarter in 0..4 {
            let count = usual.iter().filter(|&&frame| frame * 4 / frames as i64 == quarter).count();
            assert!(count.abs_diff(1000) < 110, "{frames} frames: {count}");
        }
        assert_eq!(starts("--max-time 10 --flow-time 0.25"), usual);
    }
}

#[test]
fn a_search_warns_of_the_frames_that_its_tables_were_counted_on() {
    let sandbox = steady_corridor(40);
    let layout = "movie.npy --axes txy --source-cell 0,0";
    sandbox.json(&format!("likelihood {layout} --threshold 1 --frames :20 -o tables.h5"));
    let search = |frames| {
        warnings(
            &sandbox,
            &format!("search tables.h5 --policy qmdp --movie {layout} --frames {frames}"),
        )
    };
    assert!(search("10:").contains("counted"), "{}", search("10:"));
    assert_eq!(search("20:"), "");
}

#[test]
fn a_movie_of_three_axes_and_levels_is_searched_in_every_protocol() {
    let sandbox = Sandbox::new();
    // The concentration tells the offset's x, and is only off the source's own line.
    let movie = Array4::from_shape_fn(
        (12, 4, 3, 3),
        |(_, x, y, z)| if (y, z) == (1, 2) { x as f32 } else { 0.0 },
    );
    ndarray_npy::write_npy(sandbox.path("movie.npy"), &movie).unwrap();
    let layout = "movie.npy --axes txyz --source-cell 0,1,1";
    sandbox.json(&format!("likelihood {layout} --levels 1,2,3 --history 2 -o tables.h5"));
    let line = format!(
        "search tables.h5 --history 2 --policy qmdp --movie {layout} --frames 0: --episodes 300"
    );
    assert_eq!(sandbox.json(&format!("{line} -o t.csv"))["mean_excess_time"], 0.0);
    assert_eq!(column(&sandbox, "t.csv", "first_hit"), column(&sandbox, "t.csv", "start_x"));
    for (start, distance) in [("edge", 4), ("distance:2", 2), ("cell:1,0,0", 3)] {
        sandbox.json(&format!("{line} --start {start} -o t.csv"));
        assert_eq!(column(&sandbox, "t.csv", "distance"), [distance; 300], "{start}");
    }
    // With as many false alarms as that, 32 blank cells give as many starts as the 3 hits.
    sandbox.json(&format!("{line} --false-alarm 0.09375 -o t.csv"));
    let [y, z] = ["start_y", "start_z"].map(|name| column(&sandbox, "t.csv", name));
    let off_the_line = y.iter().zip(&z).filter(|&(&y, &z)| (y, z) != (0, 1)).count();
    assert!(off_the_line.abs_diff(145) < 30, "{off_the_line}");
}

#[test]
fn shares_past_the_time_limit_are_null() {
    let found =
        Sandbox::new().json("search windy-medium --policy qmdp --max-time 30 --episodes 50");
    assert!(found["share_50_or_more"].is_null() && found["share_100_or_more"].is_null());
    let (failed, arrived) = (number(&found["failure_rate"]), number(&found["mean_time"]));
    assert!(
        (number(&found["mean_time_capped"]) - 30.0 * failed - arrived * (1.0 - failed)).abs()
            < 1e-9
    );
}

#[test]
fn what_cannot_work_is_refused_by_name() {
    let sandbox = Sandbox::new();
    let team = ["infotaxis"; 33].join(",");
    for (line, word) in [
        ("isotropic:n=3 --world windy-low --policy qmdp", "axes"),
        ("isotropic:n=3,lambda=30 --policy qmdp", "the arena has"),
        ("isotropic:n=3,lambda=8,rate=0.3 --alpha 0.5 --history 2 --policy qmdp", "--history"),
        ("windy-low --history 4 --policy qmdp", "--history"),
        ("windy-low --start distance:500 --policy qmdp", "--start distance:500"),
        ("windy-low --start cell:15,20 --policy qmdp", "--start cell:15,20"),
        ("windy-low --start edge --first-hit 1 --policy qmdp", "--first-hit"),
        ("isotropic-19 --source-radius 30 --policy qmdp", "--source-radius"),
        ("windy-low --miss 1 --policy qmdp", "--miss"),
        ("windy-low --policy blend:2", "blend:W"),
        ("windy-low --policy qmdp --traces episodes:1000", "--traces"),
        (&format!("windy-low --team {team}"), "--team has 33"),
    ] {
        sandbox.fails(&format!("search {line}"), 2, &[word]);
    }
}
