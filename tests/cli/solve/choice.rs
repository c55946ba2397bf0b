//! `tuned`, and the policy that `solve` chooses by simulation.

use std::{
    fs,
    io::{BufRead, BufReader},
};

use serde_json::Value;

use crate::sandbox::{Sandbox, number};

const RARE: &str = "isotropic:n=2,lambda=2,rate=0.05";

fn time(sandbox: &Sandbox, model: &str, policy: &str) -> f64 {
    let line = format!("search {model} --policy {policy} --episodes 6000");
    number(&sandbox.json(&line)["mean_time_capped"])
}

#[test]
fn tuned_is_the_guarded_heuristic_that_it_names_with_or_without_its_cache() {
    let (sandbox, model) = (Sandbox::new(), "isotropic:n=1,lambda=2,rate=2");
    let search = |cache: &str| -> Value {
        let mut command =
            sandbox.command(&format!("search {model} --policy tuned --json -o tuned.csv"));
        serde_json::from_slice(
            &command.env("XDG_CACHE_HOME", sandbox.path(cache)).output().unwrap().stdout,
        )
        .unwrap()
    };
    let chosen = search("cache")["tuned"].as_str().unwrap().to_owned();
    sandbox.json(&format!("search {model} --policy {chosen} --guard -o named.csv"));
    let rows =
        |name| sandbox.read(name).lines().filter(|line| !line.starts_with('#')).collect::<String>();
    assert_eq!(rows("tuned.csv"), rows("named.csv"));

    let entry = fs::read_dir(sandbox.path("cache/plumetrace/tuned"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    fs::write(&entry, fs::read_to_string(&entry).unwrap().replace(&chosen, "blend:0.125")).unwrap();
    assert_eq!(search("cache")["tuned"], "blend:0.125", "it is not chosen again");
    fs::write(&entry, "{").unwrap();
    sandbox.write("file", "no folder");
    for cache in ["cache", "file"] {
        assert_eq!(search(cache)["tuned"], *chosen);
    }
    sandbox.fails(&format!("search {model} --policy tuned --lookahead 2"), 2, &["not for tuned"]);
}

#[test]
fn a_short_solve_is_no_worse_than_tuned_and_reports_both_times() {
    let sandbox = Sandbox::new();
    let tuned = time(&sandbox, RARE, "tuned");
    for (flags, is_own) in [("", false), ("--no-opening", false), ("--solver perseus", true)] {
        let solved = sandbox.json(&format!("solve {RARE} --iterations 1 {flags} -o p.h5"));
        let taken = time(&sandbox, RARE, "p.h5");
        assert_eq!(solved["chosen"] == "vectors", is_own, "{solved}");
        assert_eq!(taken > 1.05 * tuned, is_own, "{taken} {tuned}: {solved}");
        for (key, truth) in [("simulated_mean_time", taken), ("best_heuristic_mean_time", tuned)] {
            let error = number(&solved[format!("{key}_stderr")]);
            assert!(
                (number(&solved[key]) - truth).abs() < 4.0 * error + 0.05 * truth,
                "{truth}: {solved}"
            );
        }
    }
}

#[test]
fn a_policy_that_follows_a_heuristic_keeps_its_vectors_for_resuming_and_export() {
    let sandbox = Sandbox::new();
    let first = sandbox.json(&format!("solve {RARE} --iterations 1 -o p.h5"));
    assert!(!first["chosen"].as_str().unwrap().contains("vectors"));
    let resumed = sandbox.json(&format!("solve {RARE} --iterations 0 --resume p.h5 -o q.h5"));
    assert_eq!(resumed["lower_bound"], first["lower_bound"]);
    sandbox.json("export p.h5 -o p.policy");
    let head = BufReader::new(fs::File::open(sandbox.path("p.policy")).unwrap()).lines().nth(2);
    let images = 8.0 * number(&first["alpha_vectors"]);
    assert!(head.unwrap().unwrap().contains(&format!("numVectors=\"{images}\"")));
}

#[test]
fn without_room_for_vectors_it_plans_an_opening_alone() {
    let (sandbox, model) = (Sandbox::new(), "windy:rate=0.1");
    let line = format!("solve {model} --iterations 0 --memory 45");
    let solved = sandbox.json(&format!("{line} -o p.h5"));
    assert!(solved["lower_bound"].is_null() && solved["alpha_vectors"] == 0, "{solved}");
    assert!(number(&solved["opening_moves"]) > 100.0, "{solved}");
    assert!(
        number(
            &sandbox.json(&format!("search {model} --policy p.h5 --episodes 50"))["failure_rate"]
        ) < 0.1
    );
    sandbox.fails("export p.h5 -o p.policy", 1, &["has none", "--memory"]);
    assert!(
        number(&sandbox.json(&format!("{line} --resume p.h5 -o p.h5"))["opening_moves"]) > 100.0
    );
}
