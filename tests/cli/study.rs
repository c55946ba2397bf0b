use std::{fs, process::Stdio};

use ndarray::Array3;
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const RUN: &str = "run study.toml --out out";

const MOVIE_STUDY: &str = r#"
[movie]
path = "plume.npy"
axes = "txy"
source_cell = [2, 3]

[likelihood]
threshold = 1
symmetry = "mirror"

[solve]
iterations = 2

[search]
policy = ["solved", "infotaxis"]
episodes = 60
max_time = 60
"#;

const MODEL_STUDY: &str = r#"
[model]
name = "isotropic-19"

[search]
policy = ["infotaxis", "thompson"]
episodes = 101
"#;

/// A study beside a movie of a plume that blows along x from the cell 2,3.
fn sandbox_with(study: &str) -> Sandbox {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let movie = Array3::from_shape_fn((300, 12, 7), |(_, x, y)| {
        let (x, y) = (x as f64 - 2.0, y as f64 - 3.0);
        f32::from(random.random_bool(0.8 * (0.6 * x - 0.75 * x.hypot(y)).exp()))
    });
    let sandbox = Sandbox::new();
    ndarray_npy::write_npy(sandbox.path("plume.npy"), &movie).unwrap();
    sandbox.write("study.toml", study);
    sandbox
}

fn searches(sandbox: &Sandbox, folder: &str) -> Vec<Value> {
    let manifest: Value =
        serde_json::from_str(&sandbox.read(&format!("{folder}/results.json"))).unwrap();
    manifest["problems"][0]["searches"].as_array().unwrap().clone()
}

/// The summary in the record of the job that wrote `file`.
fn summary_of(sandbox: &Sandbox, folder: &str, file: &Value) -> Value {
    let (job, _) = file.as_str().unwrap().rsplit_once('/').unwrap();
    let record: Value =
        serde_json::from_str(&sandbox.read(&format!("{folder}/{job}.json"))).unwrap();
    record["summary"].clone()
}

fn labels_to_run(sandbox: &Sandbox, flags: &str, kind: &str) -> Vec<String> {
    let forecast = sandbox.json(&format!("{RUN} --dry-run {flags}"));
    let jobs = forecast["jobs"].as_array().unwrap().iter();
    let chosen = jobs.filter(|job| job["kind"] == kind && job["cached"] == false);
    chosen.map(|job| job["label"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_study_gives_what_the_stages_give_by_hand_on_held_out_frames() {
    let sandbox = sandbox_with(MOVIE_STUDY);
    let summary = sandbox.json(RUN);
    assert!(sandbox.read(summary["report"].as_str().unwrap()).contains("html"));
    let layout = "plume.npy --axes txy --source-cell 2,3";
    sandbox.json(&format!(
        "likelihood {layout} --threshold 1 --symmetry mirror --frames :150 -o t.h5"
    ));
    let by_hand = sandbox.json(&format!(
        "search t.h5 --policy infotaxis --guard --episodes 60 --max-time 60 --movie {layout} --frames 150:"
    ));
    let in_study = summary_of(&sandbox, "out", &searches(&sandbox, "out")[1]["trials"]);
    assert_eq!(in_study["mean_time"], by_hand["mean_time"]);
    let index = sandbox.read("out/report/index.html");
    assert!(!index.contains(sandbox.path("").to_str().unwrap()), "no path of this machine");
}

#[test]
fn only_what_a_change_affects_is_run_again() {
    let sandbox = sandbox_with(MOVIE_STUDY);
    let jobs_run = |flags: &str| sandbox.json(&format!("{RUN} {flags}"))["jobs_run"].clone();
    assert_eq!(jobs_run("--dry-run"), 0);
    assert!(!sandbox.path("out").exists());
    assert_eq!(jobs_run(""), 12);
    assert_eq!(
        sandbox.json(RUN),
        json!({"jobs_run": 0, "jobs_cached": 12, "report": "out/report/index.html"})
    );
    assert_eq!(jobs_run("--set report.title=Other"), 1);
    assert_eq!(
        jobs_run("--set search.episodes=70"),
        5,
        "two searches, their traces and the report"
    );
    fs::remove_file(
        sandbox.path("out").join(searches(&sandbox, "out")[0]["solution"].as_str().unwrap()),
    )
    .unwrap();
    assert_eq!(jobs_run(""), 5, "the policy, its search, both traces and the report");
    ndarray_npy::write_npy(sandbox.path("plume.npy"), &Array3::<f32>::ones((300, 12, 7))).unwrap();
    assert_eq!(sandbox.json(&format!("{RUN} --dry-run"))["jobs_cached"], 0);
}

#[test]
fn sweeps_share_tables_and_solve_each_distinct_model_once() {
    let sweeps = "[sweeps.slow]\nflow_time = [0.5, 1]\naware = [false, true]\n\
                  [sweeps.sticky]\npolicy = 'solved'\nalpha = [0.5, 0.8]\naware = [false, true]";
    let sandbox = sandbox_with(&format!("{MOVIE_STUDY}{sweeps}"));
    assert_eq!(
        labels_to_run(&sandbox, "", "likelihood"),
        ["threshold 1, lag 1", "threshold 1, lag 0.5"]
    );
    let models =
        ["", ", c 0.5, history 1", ", history 1", ", α 0.5, history 1", ", α 0.8, history 1"];
    let solves = |flags| {
        let mut labels = labels_to_run(&sandbox, flags, "solve");
        labels.retain(|label| !label.contains("resample"));
        labels
    };
    assert_eq!(solves(""), models.map(|model| format!("threshold 1, solved{model}")));
    sandbox.json(RUN);
    assert_eq!(searches(&sandbox, "out").len(), 2 * 2 * 2 + 2 * 2);
    let more = solves("--set likelihood.threshold=[1,0.5]");
    assert!(more.len() == 5 && more.iter().all(|label| label.starts_with("threshold 0.5")));
}

#[test]
fn shards_merge_to_the_unsharded_result() {
    let sandbox = sandbox_with(MODEL_STUDY);
    sandbox.json(RUN);
    sandbox.json("run study.toml --out split --set search.shards=3");
    let [whole, merged] = ["out", "split"]
        .map(|folder| summary_of(&sandbox, folder, &searches(&sandbox, folder)[1]["trials"]));
    for key in ["episodes", "steps", "mean_time", "mean_time_stderr", "p99_time"] {
        assert!(whole[key].is_number() && whole[key] == merged[key], "{key}");
    }
}

#[test]
fn a_sharded_exploration_study_gives_the_runs_of_the_command() {
    let sandbox = Sandbox::new();
    let table = "room = 'grid-2d'\nsize = 5\nunique_fraction = 0.5\nagent = 'efex'\nruns = 5";
    sandbox.write("study.toml", format!("[[explore]]\n{table}\nshards = 2"));
    assert_eq!(sandbox.json(RUN)["jobs_run"], 4);
    let read = |name: &str| serde_json::from_str::<Value>(&sandbox.read(name)).unwrap();
    let merged = read("out/results.json")["explorations"][0].as_str().unwrap().to_owned();
    sandbox.json(
        "explore grid-2d --size 5 --unique-fraction 0.5 --agent efex --runs 5 --portrait -o e.json",
    );
    assert_eq!(read(&format!("out/{merged}"))["runs"], read("e.json")["runs"]);
}

#[test]
fn runs_into_one_folder_share_the_work_and_survive_a_kill() {
    let sandbox = sandbox_with(MOVIE_STUDY);
    let start = || {
        sandbox
            .command(&format!("{RUN} --json"))
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    };
    let mut killed = start();
    // The third job has begun once its line is out.
    let progress = std::io::BufRead::lines(std::io::BufReader::new(killed.stderr.take().unwrap()));
    assert!(progress.map_while(Result::ok).any(|line| line.starts_with("[3/12]")));
    killed.kill().unwrap();
    killed.wait().unwrap();
    let left = sandbox.json(&format!("{RUN} --dry-run"))["jobs_to_run"].as_u64().unwrap();
    assert!(left <= 10);
    let ran = [start(), start()].map(|run| {
        let summary: Value =
            serde_json::from_slice(&run.wait_with_output().unwrap().stdout).unwrap();
        summary["jobs_run"].as_u64().unwrap()
    });
    assert_eq!(ran[0] + ran[1], left);
    sandbox.json("run study.toml --out alone");
    assert_eq!(sandbox.read("out/results.json"), sandbox.read("alone/results.json"));
    assert_eq!(
        sandbox.read("out/report/index.html").len(),
        sandbox.read("alone/report/index.html").len()
    );
}

#[test]
fn a_fault_in_a_study_is_named_before_any_job_runs() {
    let sandbox = sandbox_with(MOVIE_STUDY);
    for (flag, message) in [
        ("serch.episodes=3", "did you mean `search`?"),
        ("search.episods=3", "did you mean `episodes`?"),
        ("solve.iteration=3", "did you mean `iterations`?"),
        ("search.episodes=many", "episodes"),
        ("search.policy=[solved,infotaxi]", "did you mean `infotaxis`?"),
        ("search.wind=3", "no plume of the study has the wind 3"),
        ("search.flow_time=-1", "flow_time must be from 0"),
        ("likelihood.symmetry=miror", "did you mean `mirror`?"),
        ("likelihood.relative_threshold=2", "either"),
        ("likelihood.held_out=1", "held_out"),
        ("model.name=windy-meduim", "did you mean `windy-medium`?"),
    ] {
        sandbox.fails(&format!("{RUN} --set {flag}"), 2, &[message]);
    }
    sandbox.fails(&format!("{RUN} --set movie.path=gone.h5"), 1, &["gone.h5"]);
    sandbox.write("study.toml", MOVIE_STUDY.replace("threshold", "treshold"));
    sandbox.fails(RUN, 2, &["study.toml, line 8", "did you mean `threshold`?"]);
    sandbox.write("study.toml", "");
    sandbox.fails(RUN, 2, &["no input"]);
    assert!(!sandbox.path("out").exists());
}

#[test]
fn a_move_may_outlast_the_counted_frames() {
    let summary = sandbox_with(MOVIE_STUDY).json(&format!("{RUN} --set search.flow_time=5000"));
    assert!(summary["jobs_run"].as_u64().unwrap() > 2);
}

#[test]
fn init_writes_studies_that_load_and_spares_an_edited_one() {
    let sandbox = Sandbox::new();
    for name in ["quickstart", "benchmark", "exploration", "turbulence", "turbulence-full"] {
        sandbox.json(&format!("init {name}"));
        let forecast = sandbox.json(&format!("run {name}.toml --dry-run"));
        assert!(forecast["jobs_to_run"].as_u64().unwrap() > 5, "{name}");
    }
    sandbox.json("init dumps");
    sandbox.fails("run dumps.toml", 1, &["dumps/*.h5"]);
    sandbox.write("quickstart.toml", "# mine");
    sandbox.fails("init", 1, &["quickstart.toml exists"]);
    assert_eq!(sandbox.read("quickstart.toml"), "# mine");
}
