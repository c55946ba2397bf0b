//! Each part of a search from a study, held against the same search by hand.

use ndarray::{Array2, Array3, ArrayD, Dimension};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, number};

const RUN: &str = "run study.toml --out out";
const SHORT: &str = "[solve]\niterations = 2\n[search]\nepisodes = 40\nmax_time = 40";

/// 200 frames of a plume from the cell 2,2,2 whose concentration is `scale` or twice that.
fn plume(shape: &[usize], wind: f64, scale: f32) -> ArrayD<f32> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    ArrayD::from_shape_fn([&[200], shape].concat(), |index| {
        let offset: Vec<f64> = index.slice()[1..].iter().map(|&at| at as f64 - 2.0).collect();
        let distance = offset.iter().map(|x| x * x).sum::<f64>().sqrt();
        let hit = random.random_bool(0.8 * (wind * offset[0] - (wind + 0.15) * distance).exp());
        f32::from(hit) * scale * random.random_range(1..=2) as f32
    })
}

fn save<D: Dimension>(sandbox: &Sandbox, name: &str, array: &ndarray::Array<f32, D>) {
    ndarray_npy::write_npy(sandbox.path(name), array).unwrap();
}

/// Runs the study, and returns its problems. Each search has its job's `summary`.
fn run(sandbox: &Sandbox, study: &str) -> Vec<Value> {
    sandbox.write("study.toml", study);
    sandbox.json(RUN);
    let read = |name: &str| serde_json::from_str::<Value>(&sandbox.read(&format!("out/{name}")));
    let mut problems = read("results.json").unwrap()["problems"].as_array().unwrap().clone();
    for search in problems.iter_mut().flat_map(|one| one["searches"].as_array_mut().unwrap()) {
        let (job, _) = search["trials"].as_str().unwrap().rsplit_once('/').unwrap();
        search["summary"] = read(&format!("{job}.json")).unwrap()["summary"].take();
    }
    problems
}

fn stored(path: &Value) -> String {
    format!("out/{}", path.as_str().unwrap())
}

fn assert_as_by_hand(sandbox: &Sandbox, search: &Value, arguments: &str) {
    let by_hand = sandbox.json(&format!("search {arguments} --episodes 40 --max-time 40"));
    for key in ["steps", "mean_time_capped", "guard_share"] {
        assert_eq!(search["summary"][key], by_hand[key], "{key} of {arguments}");
    }
}

#[test]
fn guards_teams_protocols_and_worlds_are_those_of_the_command() {
    let (sandbox, model) = (Sandbox::new(), "isotropic:n=1,lambda=2,rate=2");
    let study = format!(
        "[model]\nname = '{model}'\n{SHORT}
         policy = ['unguarded:greedy', 'greedy', 'unguarded:solved']
         [sweeps.a]\npolicy = 'greedy'\nguard = [false, true]
         [sweeps.b]\nteam = [['blend:0.5', 'infotaxis'], ['unguarded:greedy', 'greedy']]
         [sweeps.c]\npolicy = 'solved'\nstart = 'distance:4'\nprior = 'starts'\nsource_radius = 1
         miss = [0, 0.2]
         [sweeps.d]\npolicy = 'p-over-d'\nworld = 'isotropic:n=1,lambda=2,rate=1'\ntraces = 3"
    );
    let problems = run(&sandbox, &study);
    let searches = problems[0]["searches"].as_array().unwrap();
    let protocol = "--start distance:4 --prior starts --source-radius 1";
    sandbox.json(&format!("solve {model} --iterations 2 -o plain.h5"));
    sandbox.json(&format!("solve {model} --iterations 2 {protocol} -o near.h5"));
    sandbox.json(&format!("solve {model} --iterations 2 {protocol} --miss 0.2 -o noisy.h5"));
    let by_hand = [
        "--policy greedy",
        "--policy greedy --guard",
        "--policy plain.h5 --no-guard",
        "--team blend:0.5,infotaxis --guard",
        "--team greedy,guarded:greedy",
        &format!("--policy near.h5 {protocol}"),
        &format!("--policy noisy.h5 {protocol} --miss 0.2"),
        "--policy p-over-d --guard --world isotropic:n=1,lambda=2,rate=1",
    ];
    assert_eq!(searches.len(), by_hand.len(), "the first sweep repeats two searches");
    for (search, flags) in searches.iter().zip(by_hand) {
        assert_as_by_hand(&sandbox, search, &format!("{model} {flags}"));
    }
    assert_eq!(
        json!([searches[1]["guard"], searches[3]["policy"]]),
        json!([true, "blend:0.5,infotaxis"])
    );
    assert!(sandbox.path(&stored(&searches[7]["chosen_traces"])).is_file());
    assert!(sandbox.command(RUN).output().unwrap().stderr.is_empty(), "each met its own model");
}

#[test]
fn a_crossed_searcher_keeps_its_likelihood_and_policy_and_shares_the_starts() {
    let sandbox = Sandbox::new();
    save(&sandbox, "calm.npy", &plume(&[9, 5], 0.1, 1.0));
    save(&sandbox, "gale.npy", &plume(&[9, 5], 1.0, 10.0));
    let movie = |name| {
        format!(
            "[[movie]]\npath = '{name}.npy'\nwind = '{name}'\naxes = 'txy'\nsource_cell = [2, 2]\n"
        )
    };
    let study = format!(
        "{}{}[likelihood]\nrelative_threshold = 1\n{SHORT}
         policy = 'solved'\ntrained_on = 'all'\nenvironment = ['movie', 'model']",
        movie("calm"),
        movie("gale")
    );
    let problems = run(&sandbox, &study);
    let (calm, gale) = (&problems[0], &problems[1]);
    let own = format!(
        "{} --policy {}",
        stored(&calm["tables"]),
        stored(&calm["searches"][0]["solution"])
    );
    let [in_movie, in_model] = [2, 3].map(|index| &gale["searches"][index]);
    assert_eq!(json!([gale["label"], in_movie["trained_on"]]), json!(["gale", 0]));
    let held_out = "--movie gale.npy --axes txy --source-cell 2,2 --frames 100: --threshold 15";
    assert_as_by_hand(&sandbox, in_movie, &format!("{own} {held_out}"));
    assert_as_by_hand(&sandbox, in_model, &format!("{own} --world {}", stored(&gale["tables"])));
    let starts = |search: &Value| {
        sandbox.json(&format!("export {} -o trials.csv", stored(&search["trials"])));
        let start = |row: &str| row.split(',').take(6).collect::<Vec<_>>().join(",");
        sandbox.read("trials.csv").lines().map(start).collect::<Vec<_>>()
    };
    assert_eq!(starts(in_movie), starts(&gale["searches"][0]));
    assert_eq!(starts(in_model), starts(&gale["searches"][1]));
    assert!(sandbox.read("out/report/index.html").contains("Trained on"));
    sandbox.fails(&format!("{RUN} --set search.tested_on=breeze"), 2, &["`breeze`", "gale"]);
}

#[test]
fn a_study_warns_of_a_foreign_policy_and_of_frames_used_twice_even_when_cached() {
    let sandbox = Sandbox::new();
    save(&sandbox, "plume.npy", &plume(&[9, 5], 1.0, 1.0));
    save(&sandbox, "other.npy", &plume(&[9, 5], 0.1, 1.0));
    sandbox.json("likelihood other.npy --axes txy --source-cell 2,2 --threshold 1 -o other.h5");
    sandbox.json("solve other.h5 --iterations 1 -o foreign.h5");
    let movie = "[movie]\npath = 'plume.npy'\naxes = 'txy'\nsource_cell = [2, 2]";
    run(
        &sandbox,
        &format!(
            "{movie}\n[likelihood]\nthreshold = 1\nheld_out = 0\n{SHORT}\npolicy = 'foreign.h5'"
        ),
    );
    let cached = sandbox.command(RUN).output().unwrap();
    for text in [String::from_utf8(cached.stderr).unwrap(), sandbox.read("out/report/index.html")] {
        assert!(
            text.contains("foreign.h5 was solved for") && text.contains("counted"),
            "{text:.900}"
        );
    }
}

#[test]
fn levels_and_histories_work_in_one_to_three_dimensions() {
    for (shape, axes) in [(&[9][..], "tx"), (&[7, 5], "txy"), (&[6, 4, 4], "txyz")] {
        let (sandbox, source) = (Sandbox::new(), vec!["2"; shape.len()].join(","));
        save(&sandbox, "plume.npy", &plume(shape, 0.5, 1.0));
        let study = format!(
            "[movie]\npath = 'plume.npy'\naxes = '{axes}'\nsource_cell = [{source}]
             [likelihood]\nlevels = [1, 2]\n{SHORT}\npolicy = 'infotaxis'\nhistory = [0, 2]
             [sweeps.solved]\npolicy = 'solved'\naware = true"
        );
        let problems = run(&sandbox, &study);
        let movie = format!("plume.npy --axes {axes} --source-cell {source}");
        sandbox.json(&format!("likelihood {movie} --levels 1,2 --history 2 --frames :100 -o t.h5"));
        let searches = &problems[0]["searches"];
        let solved = format!("{} --aware", stored(&searches[2]["solution"]));
        for (index, policy) in ["infotaxis", "infotaxis --history 2", &solved].iter().enumerate() {
            let flags = format!("t.h5 --policy {policy} --guard --movie {movie} --frames 100:");
            assert_as_by_hand(&sandbox, &searches[index], &flags);
        }
    }
}

#[test]
fn a_simulated_box_is_gridded_and_searched() {
    let sandbox = Sandbox::new();
    let study = "[simulate]\ngrid = [16, 16, 16]\nspin_up = 2\nplume_spin_up = 4\nframes = 40\n\
                 winds = [1]\nsources = 1\nshape = [7, 5, 5]\nsource_cell = [1, 2, 2]\n\
                 [likelihood]\nthreshold = 1";
    let problems = run(&sandbox, &format!("{study}\n{SHORT}\npolicy = 'infotaxis'"));
    let [tables, movie] = [&problems[0]["tables"], &problems[0]["movie"]["path"]].map(stored);
    let hit = hdf5::File::open(sandbox.path(&tables)).unwrap().dataset("hit").unwrap();
    assert_eq!(hit.shape(), [7, 5, 5]);
    let by_hand = format!("{tables} --policy infotaxis --guard --movie {movie} --frames 20:");
    assert_as_by_hand(&sandbox, &problems[0]["searches"][0], &by_hand);
}

#[test]
fn a_camera_movie_and_a_turned_map_give_what_the_upright_ones_give() {
    let sandbox = Sandbox::new();
    let upright = plume(&[9, 5], 1.0, 4.0);
    let shade = |row: usize, column: usize| (row + 2 * column) as f32;
    // Three pixels to a cell, with the wind toward the first row.
    let camera = Array3::from_shape_fn((200, 27, 15), |(frame, row, column)| {
        upright[[frame, 8 - row / 3, column / 3]] + shade(row, column)
    });
    std::fs::create_dir(sandbox.path("lab")).unwrap();
    save(&sandbox, "lab/camera.npy", &camera);
    save(
        &sandbox,
        "lab/dark.npy",
        &Array2::from_shape_fn((27, 15), |(row, column)| shade(row, column)),
    );
    save(
        &sandbox,
        "lab/map.npy",
        &Array2::from_shape_fn((9, 5), |(x, y)| 0.1 * x as f32 / (1 + y.abs_diff(2)) as f32),
    );
    let study = format!(
        "[movie]\npath = 'lab/camera.npy'\naxes = 'tyx'\nsource_pixel = [19, 7]\nwind_axis = '-y'
         bin = 3\nbackground = 'lab/dark.npy'\npixel_size = 0.1\nframe_time = 0.5\nwind = 'fan on'
         [model]\nname = 'lab/map.npy'\naxes = 'xy'\nsource_cell = [8, 2]\nwind_axis = '-x'
         [likelihood]\nthreshold = 2\nsymmetry = 'mirror'\n{SHORT}\npolicy = 'infotaxis'"
    );
    let problems = run(&sandbox, &study);
    let hits = hdf5::File::open(sandbox.path(&stored(&problems[0]["tables"]))).unwrap();
    let hits = hits.dataset("hit").unwrap().read_2d::<f64>().unwrap();
    let counted = (0..100).filter(|&frame| upright[[frame, 5, 2]] > 0.0).count();
    assert!((hits[[5, 2]] - counted as f64 / 100.0).abs() < 1e-6);
    let map = "lab/map.npy --axes xy --source-cell 8,2 --wind-axis -x --policy infotaxis --guard";
    assert_as_by_hand(&sandbox, &problems[1]["searches"][0], map);
    let page = sandbox.read("out/report/index.html");
    assert!(page.contains("fan on") && page.contains("(s)"));
    assert!(sandbox.read("out/report/likelihood.svg").contains("(cm)"));
    save(&sandbox, "lab/dark.npy", &Array2::zeros((27, 15)));
    assert_eq!(sandbox.json(&format!("{RUN} --dry-run"))["jobs_cached"], 2, "those of the map");
}

#[test]
fn what_cannot_work_is_refused_before_any_job() {
    let sandbox = Sandbox::new();
    let models =
        "[[model]]\nname = 'isotropic-19'\n[[model]]\nname = 'isotropic:n=1,lambda=2,rate=2'";
    sandbox.write("study.toml", format!("{models}\n{SHORT}\npolicy = 'solved'"));
    for (flag, message) in [
        ("search.trained_on=all", "axes"),
        ("search.world=windy-low", "axes"),
        ("search.history=2", "history needs conditional tables"),
        ("search.history=4", "history must be from 0 to 3"),
        ("search.miss=1", "miss must be"),
        ("search.start=distance:900", "900"),
        ("search.max_time=soon", "max_time"),
        ("search.margn=2", "did you mean `margin`?"),
        ("search.frames=3", "unknown key `frames`"),
    ] {
        sandbox.fails(&format!("{RUN} --set {flag}"), 2, &[message]);
    }
    assert!(!sandbox.path("out").exists());
}

#[test]
fn each_solver_seed_runs_its_own_share_of_the_episodes() {
    let (sandbox, model) = (Sandbox::new(), "isotropic-19");
    let study = format!(
        "[model]\nname = '{model}'\n{SHORT}\npolicy = ['solved', 'greedy']\nsolver_seeds = 2\nshards = 2"
    );
    let searches = run(&sandbox, &study).remove(0)["searches"].take();
    let steps = [0, 1].map(|seed| {
        sandbox.json(&format!("solve {model} --iterations 2 --seed {seed} -o p.h5"));
        let flags = format!("--episodes 40 --max-time 40 --shard {}/2", seed + 1);
        sandbox.json(&format!("search {model} --policy p.h5 {flags}"))["steps"].as_u64().unwrap()
    });
    assert_eq!(searches[0]["summary"]["steps"], steps[0] + steps[1]);
    assert_eq!([0, 1].map(|index| &searches[index]["solver_seeds"]), [&json!(2), &Value::Null]);
    assert_as_by_hand(&sandbox, &searches[1], &format!("{model} --policy greedy --guard"));
    assert!(sandbox.read("out/report/index.html").contains("scatter between solves"));
    sandbox.fails(&format!("{RUN} --set search.solver_seeds=21"), 2, &["solver_seeds"]);
}

#[test]
fn further_levels_keep_the_threshold_and_so_the_starts() {
    let sandbox = Sandbox::new();
    save(&sandbox, "plume.npy", &plume(&[9, 5], 0.5, 10.0));
    let study = format!(
        "[movie]\npath = 'plume.npy'\naxes = 'txy'\nsource_cell = [2, 2]
         [likelihood]\nthreshold = 8\n{SHORT}\npolicy = 'infotaxis'
         [sweeps.levels]\nlevel_ratios = 2"
    );
    let searches = run(&sandbox, &study).remove(0)["searches"].take();
    let movie = "plume.npy --axes txy --source-cell 2,2";
    sandbox.json(&format!("likelihood {movie} --levels 8,16 --frames :100 -o t.h5"));
    let by_hand = format!("t.h5 --policy infotaxis --guard --movie {movie} --frames 100:");
    assert_as_by_hand(&sandbox, &searches[1], &by_hand);
    let table = sandbox.read("out/report/effect-of-model.csv");
    let row: Vec<&str> = table.lines().nth(1).unwrap().split(',').collect();
    assert_eq!(row[..3], ["3 levels", "plain", "infotaxis"]);
    let [plain, graded] =
        [0, 1].map(|index| number(&searches[index]["summary"]["mean_time_capped"]));
    let printed: f64 = row[6].parse().unwrap();
    assert!((printed - (graded - plain)).abs() <= 0.5, "{table}");
    sandbox.fails(&format!("{RUN} --set sweeps.levels.level_ratios=[3,2]"), 2, &["level_ratios"]);
}
