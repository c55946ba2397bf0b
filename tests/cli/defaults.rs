//! What a user gets with no flags: true intervals, fair races, and settings that fit the problem.

use std::path::Path;

use ndarray::Array3;
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use serde_json::Value;

use crate::sandbox::{Sandbox, number};

const MOVIE: &str = "plume.npy --axes txy --source-cell 2,2";
const SEARCH: &str = "search t.h5 --movie plume.npy --policy infotaxis --guard --episodes 400";
const STUDY: &str = "movie = { path = 'plume.npy', axes = 'txy', source_cell = [2, 2] }
                     likelihood.threshold = 1\nsolve.iterations = 2\nsearch.episodes = 300";

/// Each cell keeps its value for `memory` frames on average.
fn with_plume(frames: usize, memory: f64) -> Sandbox {
    let (sandbox, mut random) = (Sandbox::new(), Xoshiro256PlusPlus::seed_from_u64(1));
    let mut plume = Array3::<f32>::zeros((frames, 11, 5));
    for (frame, x, y) in ndarray::indices(plume.dim()) {
        let (along, across) = (x as f64 - 2.0, y as f64 - 2.0);
        plume[(frame, x, y)] = match frame == 0 || random.random_bool(1.0 / memory) {
            true => random.random_bool(0.7 * (along - 1.35 * along.hypot(across)).exp()).into(),
            false => plume[(frame - 1, x, y)],
        };
    }
    ndarray_npy::write_npy(sandbox.path("plume.npy"), &plume).unwrap();
    sandbox
}

fn report(sandbox: &Sandbox, study: &str) -> String {
    sandbox.write("study.toml", study);
    sandbox.json("run study.toml --out out");
    sandbox.read("out/report/index.html")
}

#[test]
fn a_search_takes_the_frames_that_the_tables_left() {
    let sandbox = with_plume(600, 1.0);
    for (counted, left) in [(":200", "200:"), ("450:", ":450"), ("100:300", "300:")] {
        sandbox.json(&format!("likelihood {MOVIE} --threshold 1 --frames {counted} -o t.h5"));
        let [default, named] = [SEARCH.to_owned(), format!("{SEARCH} --frames {left}")]
            .map(|line| sandbox.json(&line));
        assert_eq!(default["steps"], named["steps"], "{counted}");
    }
}

#[test]
fn with_no_frames_left_it_gives_a_command_that_works() {
    let sandbox = with_plume(600, 1.0);
    sandbox.json(&format!("likelihood {MOVIE} --threshold 1 --symmetry mirror -o t.h5"));
    sandbox.json(&format!("{SEARCH} --frames 0:600"));
    let refusal = sandbox.command(SEARCH).output().unwrap();
    assert_eq!(refusal.status.code(), Some(2));
    let message = String::from_utf8(refusal.stderr).unwrap();
    let command = message.split_once("plumetrace ").unwrap().1;
    assert!(
        command.contains("--symmetry mirror") && command.contains("--frames :300"),
        "{message}"
    );
    sandbox.json(command);
    assert!(sandbox.json(SEARCH)["mean_time_capped_low"].is_number());
}

#[test]
fn a_short_movie_has_no_interval_and_no_winner_and_says_what_would_do() {
    let sandbox = with_plume(160, 12.0);
    let tables = sandbox.json(&format!("likelihood {MOVIE} --threshold 1 --frames :80 -o t.h5"));
    assert!(number(&tables["tables"][0]["frames_needed"]) > 80.0);
    let low = hdf5::File::open(sandbox.path("t.h5")).unwrap().dataset("hit_low").unwrap();
    assert!(low.read_raw::<f64>().unwrap().iter().all(|end| end.is_nan()));
    let summary = sandbox.json(SEARCH);
    assert!(summary["mean_time_capped"].is_number() && number(&summary["frames_needed"]) > 80.0);
    for key in ["mean_time_capped_low", "mean_time_capped_high", "mean_time_capped_stderr"] {
        assert_eq!(summary[key], Value::Null, "{key}");
    }
    let page = report(&sandbox, STUDY);
    assert!(
        page.contains("No winner is named")
            && page.contains("too short")
            && !page.contains("The best policy")
    );
}

#[test]
fn shards_and_a_stored_file_give_the_same_interval() {
    let sandbox = with_plume(1200, 2.0);
    sandbox.json(&format!("likelihood {MOVIE} --threshold 1 --frames :600 -o t.h5"));
    let search = SEARCH.replace("400", "8200");
    let whole = sandbox.json(&search);
    for shard in 1..=3 {
        sandbox.json(&format!("{search} --shard {shard}/3 -o {shard}.parquet"));
    }
    let merged = sandbox.json("merge 1.parquet 2.parquet 3.parquet -o all.parquet");
    for key in ["mean_time_capped_low", "mean_time_capped_high"] {
        assert_eq!(number(&whole[key]), number(&merged[key]));
    }
}

#[test]
fn a_study_guards_every_belief_and_solves_again_for_each_resample() {
    let sandbox = with_plume(1200, 2.0);
    let page = report(&sandbox, STUDY);
    assert!(page.contains("The loop guard is on for all but “cast-and-surge”"));
    let margins = sandbox.read("out/report/margins.csv");
    assert!(margins.contains("infotaxis") && !margins.contains("cast-and-surge"));
    let plan = sandbox.json("run study.toml --out out --dry-run");
    let solves = plan["jobs"].as_array().unwrap().iter().filter(|job| job["kind"] == "solve");
    assert_eq!(solves.count(), 6);
}

#[test]
fn no_winner_is_named_while_the_time_limit_decides() {
    let sandbox = Sandbox::new();
    let study = |limit: usize| {
        format!(
            "model.name = 'isotropic-19'
             search = {{ policy = ['infotaxis', 'greedy'], episodes = 2000, max_time = {limit} }}"
        )
    };
    assert!(report(&sandbox, &study(10)).contains("the time limit decides the ranking"));
    assert!(sandbox.read("out/report/margin-against-cap.csv").lines().count() > 4);
    assert!(!report(&sandbox, &study(5000)).contains("the time limit decides"));
}

#[test]
fn the_discount_and_the_time_limit_fit_the_problem() {
    let sandbox = Sandbox::new();
    let discount =
        |line: &str| number(&sandbox.json(&format!("solve {line} --iterations 1"))["discount"]);
    assert_eq!(discount("windy-medium -o a.h5"), discount("windy-medium --discount auto -o a.h5"));
    assert!(discount("windy-medium -o a.h5") > 0.99);
    discount("isotropic-19 --discount 0.9 -o b.h5");
    assert_eq!(discount("isotropic-19 --resume b.h5 -o c.h5"), 0.9);
    sandbox.json("export isotropic:n=1 -o line.pomdp");
    assert_eq!(discount("line.pomdp -o d.h5"), 0.98);
    for (side, limit) in [(9, 1000), (128, 5200)] {
        ndarray_npy::write_npy(
            sandbox.path("map.npy"),
            &ndarray::Array2::from_elem((side, side), 0.1),
        )
        .unwrap();
        let search = "search map.npy --axes xy --source-cell 2,2 --policy random --episodes 1";
        assert_eq!(sandbox.json(search)["max_time"], limit);
    }
}

#[test]
fn a_solve_for_other_starts_reports_the_time_that_a_search_then_takes() {
    let (sandbox, problem) = (Sandbox::new(), "isotropic-19 --start distance:6");
    let solving = sandbox
        .command(&format!("solve {problem} --iterations 5 -o p.h5 --json"))
        .output()
        .unwrap();
    assert!(solving.stderr.is_empty());
    let solved: Value = serde_json::from_slice(&solving.stdout).unwrap();
    let searched = sandbox.json(&format!("search {problem} --policy p.h5 --episodes 5000"));
    let gap = number(&solved["simulated_mean_time"]) - number(&searched["mean_time_capped"]);
    assert!(gap.abs() < 3.5 * number(&solved["simulated_mean_time_stderr"]), "{solved} {searched}");
}

#[test]
fn shards_that_searched_with_different_policies_of_one_name_do_not_merge() {
    let sandbox = Sandbox::new();
    for shard in 1..=2 {
        let solved =
            sandbox.json(&format!("solve isotropic-19 --iterations 1 --seed {shard} -o p.h5"));
        assert!(solved["instructions"].is_string());
        sandbox.json(&format!(
            "search isotropic-19 --policy p.h5 --episodes 20 --shard {shard}/2 -o {shard}.parquet"
        ));
    }
    sandbox.fails("merge 1.parquet 2.parquet -o all.parquet", 1, &["other settings or inputs"]);
}

#[test]
fn the_tutorial_agrees_with_inspect_and_its_edge_traps_nobody() {
    let sandbox = Sandbox::new();
    std::os::unix::fs::symlink(
        Path::new(env!("CARGO_MANIFEST_DIR")).join("data"),
        sandbox.path("data"),
    )
    .unwrap();
    sandbox.json("init movie");
    let (study, advice) = (sandbox.read("movie.toml"), sandbox.stdout("inspect data/camera.tif"));
    for key in ["bin", "threshold"] {
        let value = advice.split_once(&format!("--{key} ")).unwrap().1.split(' ').next().unwrap();
        assert!(study.contains(&format!("\n{key} = {value} ")), "{key} {value}");
    }
    let run = sandbox.command("run movie.toml --set solve.iterations=2").output().unwrap();
    assert!(run.status.success() && !String::from_utf8(run.stderr).unwrap().contains("warning"));

    // At this threshold the frame cuts the plume where nearly every frame has a hit.
    let movie = "data/camera.tif --source-pixel 82,22 --wind-axis -y --bin 3 --background p5";
    let tables = sandbox.json(&format!("likelihood {movie} --threshold 3 --frames :240 -o t.h5"));
    let fit = &tables["tables"][0]["fit"];
    assert!(number(&fit["wind"]) / 2.0 * number(&fit["length"]) <= 1.0 + 1e-9);
    assert_eq!(tables["tables"][0]["fit_suits"], false);
    let search = "search t.h5 --movie data/camera.tif --policy infotaxis --episodes 300";
    assert!(number(&sandbox.json(search)["failure_rate"]) > 0.1, "the trap is there");
    assert_eq!(sandbox.json(&format!("{search} --guard"))["failure_rate"], 0.0);
}
