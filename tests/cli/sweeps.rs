//! Sweeps of any setting, and how the report tells their rows apart.

use crate::sandbox::Sandbox;

const RUN: &str = "run study.toml --out out";
const MODEL: &str = "isotropic:n=2,lambda=1,rate=1";

/// The fields under these headings in each row of one of the report's tables.
fn fields(sandbox: &Sandbox, table: &str, headings: &[&str]) -> Vec<Vec<String>> {
    let mut reader =
        csv::Reader::from_path(sandbox.path(&format!("out/report/{table}.csv"))).unwrap();
    let all = reader.headers().unwrap().clone();
    let place = |name: &&str| {
        all.iter().position(|own| own == *name).unwrap_or_else(|| panic!("{name} in {all:?}"))
    };
    let places: Vec<usize> = headings.iter().map(place).collect();
    reader
        .records()
        .map(|row| places.iter().map(|&at| row.as_ref().unwrap()[at].to_owned()).collect())
        .collect()
}

#[test]
fn sweeps_of_walls_and_of_the_time_limit_each_get_their_own_result() {
    let sandbox = Sandbox::new();
    let study = format!(
        "[model]\nname = '{MODEL}'\n[search]\npolicy = 'cast-and-surge'\nepisodes = 200\nmax_time = 90
         [sweeps.tank]\nwalls = true\n[sweeps.short]\nmax_time = 20"
    );
    sandbox.write("study.toml", study);
    sandbox.json(RUN);
    let rows = fields(&sandbox, "conditions", &["conditions", "mean_time_capped"]);
    let expected = [
        ("max time 90", "--max-time 90"),
        ("max time 20", "--max-time 20"),
        ("walls, max time 90", "--max-time 90 --walls"),
    ];
    assert_eq!(rows.len(), expected.len());
    for (row, (label, flags)) in rows.iter().zip(expected) {
        let by_hand =
            sandbox.json(&format!("search {MODEL} --policy cast-and-surge --episodes 200 {flags}"));
        let gap = row[1].parse::<f64>().unwrap() - by_hand["mean_time_capped"].as_f64().unwrap();
        assert!(row[0] == label && gap.abs() <= 0.5, "{row:?} against {by_hand}");
    }
    assert_eq!(
        fields(&sandbox, "searches", &["max_time", "walls"]),
        [["90", "false"], ["20", "false"], ["90", "true"]]
    );
}

#[test]
fn each_sweep_has_its_own_solver_settings_and_episodes() {
    let sandbox = Sandbox::new();
    let study = format!(
        "[model]\nname = '{MODEL}'\n[solve]\niterations = 1
         [search]\npolicy = ['solved', 'greedy']\nepisodes = 40\nmax_time = 40
         [sweeps.longer]\nsolve.iterations = [1, 3]\n[sweeps.more]\npolicy = 'greedy'\nepisodes = 90"
    );
    sandbox.write("study.toml", study);
    let planned = sandbox.json(&format!("{RUN} --dry-run"));
    let labels = |kind: &str| -> Vec<String> {
        let jobs = planned["jobs"].as_array().unwrap().iter().filter(|job| job["kind"] == kind);
        jobs.map(|job| job["label"].as_str().unwrap().replace(&format!("{MODEL}, "), "")).collect()
    };
    let solves = ["solved, solve iterations 1", "solved, solve iterations 3"];
    assert_eq!(labels("solve"), solves);
    assert_eq!(
        labels("search"),
        [solves[0], "greedy, guarded, episodes 40", solves[1], "greedy, guarded, episodes 90"]
    );
    sandbox.json(RUN);
    // The fewer episodes are the first of the more, so they are listed but not compared.
    let mut compared = fields(&sandbox, "arrival-times", &["policy", "episodes"]);
    compared.sort();
    assert_eq!(
        compared,
        [
            ["greedy", "90"],
            ["solved (solve iterations 1)", "40"],
            ["solved (solve iterations 3)", "40"]
        ]
    );
    assert_eq!(
        fields(&sandbox, "searches", &["solve_iterations", "episodes"]),
        [["1", "40"], ["", "90"], ["3", "40"], ["", "40"]]
    );
}
