//! The path that a solved policy follows until its next hit.

use std::fs;

use super::warnings;
use crate::sandbox::{Sandbox, number};

const MODEL: &str = "isotropic:n=2,lambda=2,rate=0.1";
const SOLVE: &str = "--iterations 6 --discount auto";

#[test]
fn an_opening_is_stored_and_resumed_and_is_the_same_on_any_number_of_threads() {
    let sandbox = Sandbox::new();
    let moves =
        |flags: &str| number(&sandbox.json(&format!("solve {MODEL} {flags}"))["opening_moves"]);
    let time = |policy: &str| {
        let search = format!("search {MODEL} --policy {policy} --guard --episodes 400");
        number(&sandbox.json(&search)["mean_time_capped"])
    };
    let planned = moves(&format!("{SOLVE} --threads 1 -o one.h5"));
    assert!(planned > 100.0);
    assert_eq!(moves(&format!("{SOLVE} --threads 3 -o three.h5")), planned);
    assert_eq!(time("opening:three.h5"), time("opening:one.h5"));
    // A resumed solve goes on annealing it.
    let again = moves("--iterations 0 --discount auto --resume one.h5 -o again.h5");
    assert!((again / planned - 1.0).abs() < 0.1, "{again} {planned}");
    assert_eq!(time("three.h5"), time("one.h5"));
    assert_ne!(time("opening:one.h5"), time("space-aware"));

    assert_eq!(moves(&format!("{SOLVE} --no-opening -o bare.h5")), 0.0);
    let search = format!("search {MODEL} --policy opening:bare.h5 --episodes 2");
    assert!(warnings(&sandbox, &search).contains("bare.h5 has no opening"));
    assert_eq!(time("opening:bare.h5"), time("space-aware"));
}

#[test]
fn a_study_compares_an_opening_from_the_same_solve() {
    let sandbox = Sandbox::new();
    let study = format!(
        "[model]\nname = '{MODEL}'\n[solve]\niterations = 6\ndiscount = 'auto'\n\
         [search]\npolicy = ['solved', 'opening:solved', 'space-aware', 'infotaxis', 'random']\n\
         episodes = 50\nmax_time = 300"
    );
    fs::write(sandbox.path("study.toml"), study).unwrap();
    let plan = sandbox.json("run study.toml --out out --dry-run");
    let jobs = plan["jobs"].as_array().unwrap().iter();
    assert_eq!(jobs.filter(|job| job["kind"] == "solve").count(), 1);
    assert_eq!(warnings(&sandbox, "run study.toml --out out").matches("has no opening").count(), 0);
    let table = fs::read_to_string(sandbox.path("out/report/arrival-times.csv")).unwrap();
    assert!(table.contains("\nopening:solved,") && table.contains("\nsolved,"), "{table}");
    // The traces must be of the episode that is typical of the policies drawn.
    let page = fs::read_to_string(sandbox.path("out/report/index.html")).unwrap();
    assert!(page.contains("of 50 candidates"));
    let bounds = fs::read_to_string(sandbox.path("out/report/bounds.csv")).unwrap();
    assert!(bounds.contains("solved, lower") && !bounds.contains("opening"));
}
