use std::{fs, path::Path};

use serde_json::json;

use crate::sandbox::{Sandbox, number};

const MODELS: &str = r#"
model = [{ name = "isotropic-19" }, { name = "windy-medium" }]
search = { policy = ["infotaxis", "greedy"], episodes = 60, max_time = 300 }
"#;

fn run(study: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("study.toml", study);
    sandbox.json("run study.toml --out out");
    sandbox
}

fn copy_of(stored: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats").join(stored);
    for file in fs::read_dir(stored).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), sandbox.path("").join(file.file_name())).unwrap();
    }
    sandbox
}

fn column(sandbox: &Sandbox, file: &str, name: &str) -> Vec<String> {
    let mut reader = csv::Reader::from_path(sandbox.path(&format!("out/report/{file}"))).unwrap();
    let index = reader.headers().unwrap().iter().position(|heading| heading == name).unwrap();
    reader.records().map(|record| record.unwrap()[index].to_owned()).collect()
}

#[test]
fn a_swept_study_has_every_figure_and_table() {
    let sandbox = run(include_str!("report.toml"));
    let index = sandbox.read("out/report/index.html");
    let figures = "ranked-policies concentration likelihood fitted-likelihood fit-residual likelihood-profiles \
                   arrival-time-distributions excess-by-start excess-by-distance excess-time \
                   trajectories no-hit-trajectories alpha time-against-alpha \
                   time-against-flow-time convergence convergence-by-lag bounds flow";
    for figure in figures.split_whitespace() {
        assert!(index.contains(&format!("src=\"{figure}.svg\"")), "{figure}");
        assert!(sandbox.read(&format!("out/report/{figure}.svg")).len() < 300_000, "{figure}");
        assert!(!column(&sandbox, &format!("{figure}.csv"), "x").is_empty(), "{figure}");
    }
    assert!(index.contains("seed = 7") && index.contains("not its digits"));
    assert!(
        sandbox
            .read("out/report/arrival-times.md")
            .lines()
            .any(|row| row.contains("published") && row.contains("39.4 ± 0.2"))
    );
    assert!(column(&sandbox, "margins.csv", "published_margin_percent").contains(&"18.9".into()));

    // Five policies at two winds, one fitted, four with α, and five more at other flow times.
    let seams = column(&sandbox, "searches.csv", "crossed_seam");
    assert_eq!(seams.len(), 10 + 1 + 4 + 5);
    let crossed: usize = seams.iter().flat_map(|count| count.parse::<usize>()).sum();
    assert!(crossed > 0 && index.contains(&format!(" {crossed} crossed the seam")));

    // The aware rows come last, and each has its own searcher at c = 1 to differ from.
    let numbers = |name| column(&sandbox, "effect-of-flow-time.csv", name);
    assert_eq!(numbers("value"), ["0", "1", "2", "0", "1", "2"]);
    let [times, changes] = ["mean_time_capped", "change"].map(|name| {
        numbers(name).iter().map(|text| text.parse().unwrap_or(0.0)).collect::<Vec<f64>>()
    });
    for row in 0..6 {
        assert!((times[row] - times[row / 3 * 3 + 1] - changes[row]).abs() <= 1.5, "{changes:?}");
    }

    let home = sandbox.path("").display().to_string();
    for file in listed(&sandbox, "out/report") {
        assert!(!sandbox.read(&format!("out/report/{file}")).contains(&home), "{file}");
    }
}

fn listed(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(sandbox.path(folder)).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn the_table_agrees_with_the_search_command() {
    let sandbox = run(MODELS);
    let alone =
        sandbox.json("search isotropic-19 --policy infotaxis --guard --episodes 60 --max-time 300");
    let row =
        column(&sandbox, "comparison.csv", "policy").iter().position(|name| name == "infotaxis");
    for key in ["mean_time", "mean_time_capped"] {
        let [mean, stderr] = [key, &format!("{key}_stderr")].map(|key| number(&alone[key]));
        let printed: f64 = column(&sandbox, "comparison.csv", key)[row.unwrap()].parse().unwrap();
        assert!((printed - mean).abs() <= stderr / 3.0, "{printed} against {mean} ± {stderr}");
    }
}

#[test]
fn restyling_runs_no_search_and_removes_only_stale_files() {
    let sandbox = run(MODELS);
    let style = r#"
        [report]
        formats = ["pdf", "png"]
        dpi = 100
        labels = { greedy = "<script>&" }
        figures.excess-time = { title = "A new title", width_mm = 127, x_range = [1, 1e4] }
    "#;
    sandbox.write("styled.toml", format!("{MODELS}{style}"));
    assert_eq!(sandbox.json("run styled.toml --out out")["jobs_run"], 1, "the report");
    let svg = sandbox.read("out/report/excess-time.svg");
    assert!(svg.contains("A new title") && svg.contains("width=\"360pt\""));
    assert!(svg.contains("&lt;script&gt;&amp;") && !svg.contains("<script>"));
    let bytes = |name: &str| fs::read(sandbox.path(&format!("out/report/{name}")));
    assert!(bytes("excess-time.pdf").unwrap().starts_with(b"%PDF"));
    // A PNG's header holds its width: five inches at 100 dpi.
    assert_eq!(bytes("excess-time.png").unwrap()[16..20], 500u32.to_be_bytes());

    sandbox.write("out/report/mine.png", "mine");
    sandbox.json("run study.toml --out out");
    assert!(bytes("excess-time.png").is_err() && bytes("mine.png").is_ok());
}

#[test]
fn bad_styles_and_folders_are_named() {
    let sandbox = run(MODELS);
    let index = sandbox.read("out/report/index.html");
    sandbox.fails("run study.toml --out out --set report.font_size_pt=5", 2, &["font_size_pt"]);
    let range = "--set report.figures.excess-time.x_range=[0,10]";
    sandbox.fails(&format!("run study.toml --out out {range}"), 2, &["x_range", "logarithmic"]);
    assert_eq!(sandbox.read("out/report/index.html"), index);
    sandbox.fails("report nowhere", 1, &["nowhere/results.json"]);
    sandbox.write("results.json", json!({ "format_version": 4 }).to_string());
    sandbox.fails("report .", 1, &["results.json", "version 4", "upgrade"]);
}

#[test]
fn a_policy_that_gives_up_ranks_last_and_is_marked() {
    let sandbox = run(r#"model = { name = "isotropic-19" }
           search = { policy = ["cast-and-surge", "infotaxis"], guard = false, episodes = 300, max_time = 90 }"#);
    let values = |name| column(&sandbox, "arrival-times.csv", name);
    let numbers =
        |name| values(name).iter().map(|text| text.parse().unwrap()).collect::<Vec<f64>>();
    assert_eq!(values("policy"), ["infotaxis", "cast-and-surge"]);
    assert!(numbers("mean_time")[1] < numbers("mean_time")[0], "the trap is there");
    assert!(numbers("mean_time_capped")[1] > 2.0 * numbers("mean_time_capped")[0]);
    assert_eq!(values("fails_over_1_percent"), ["false", "true"]);
    assert_eq!(values("at_least_100"), ["", ""]);
    assert_eq!(column(&sandbox, "margins.csv", "policy"), ["cast-and-surge"]);
    let latex = sandbox.read("out/report/arrival-times.tex");
    for words in [r"\textit{T} over successes", r"cast-and-surge~$\dagger$ &", r"in over 1\%"] {
        assert!(latex.lines().skip(1).any(|line| line.contains(words)), "{words}\n{latex}");
    }
    assert!(
        sandbox.read("out/report/arrival-time-distributions.svg").contains("cast-and-surge\u{a0}†")
    );
    assert!(sandbox.read("out/report/index.html").contains("is “infotaxis”: it takes"));
}

#[test]
fn teams_twins_and_short_searches_leave_one_ranking() {
    let sandbox = run(r#"model = { name = "isotropic-19" }
        solve = { iterations = 1 }
        search = { policy = ["random", "infotaxis", "blend:0", "qmdp"], episodes = 600, max_time = 400 }
        sweeps.teams = { team = ["solved,solved,solved,solved", "qmdp,qmdp,qmdp,qmdp"] }
        sweeps.short = { policy = "mean-distance", episodes = 20 }"#);
    let (ranked, index) =
        (column(&sandbox, "ranking.csv", "policy"), sandbox.read("out/report/index.html"));
    assert!(ranked.len() == 3 && ranked[2] == "qmdp", "{ranked:?}");
    assert_eq!(index.split(['“', '”']).nth(1).unwrap(), ranked[0]);
    assert_eq!(column(&sandbox, "ranked-policies.csv", "y")[..3], ranked);
    assert_eq!(column(&sandbox, "arrival-times.csv", "policy")[..3], ranked);
    assert_eq!(
        column(&sandbox, "arrival-times.csv", "other_terms")[3..],
        ["too few episodes", "no loop guard", "a team of 4", "a team of 4"]
    );
    let body = index.split("id=\"provenance\"").next().unwrap();
    assert!(!body.contains("solved,solved") && !body.contains(">false<"));
}

#[test]
fn a_policy_far_behind_is_in_a_curves_data_but_does_not_set_its_scale() {
    let sandbox = run(r#"model = { name = "isotropic-19" }
        search = { policy = ["infotaxis", "random"], episodes = 200 }
        sweeps.noise = { policy = ["infotaxis", "space-aware", "random"], miss = [0.2, 0.4] }"#);
    let times = column(&sandbox, "time-against-miss.csv", "y");
    assert!(times.iter().any(|time| time.parse::<f64>().unwrap() > 200.0));
    let svg = sandbox.read("out/report/time-against-miss.svg");
    assert!(svg.contains(">14<") && !svg.contains(">200<"));
}

#[test]
fn the_flow_time_of_the_search_table_is_the_one_that_is_ranked() {
    let study = include_str!("report.toml")
        .replace("frames = 160", "frames = 320\nframe_interval = 0.5")
        .replace("[search]", "[search]\nflow_time = 2")
        .replace("threshold = 2", "relative_threshold = [1, 1.5]");
    let sandbox = run(&study);
    let values = |name| column(&sandbox, "effect-of-flow-time.csv", name);
    assert_eq!(values("value")[..3], ["0", "0.5", "1"]);
    assert!(values("change")[2].is_empty() && !values("change")[1].is_empty());
    assert!(column(&sandbox, "ranking.csv", "policy").contains(&"solved".into()));
    assert!(sandbox.read("out/report/index.html").contains("at a lag of 2 (frames)"));
    assert!(
        column(&sandbox, "time-against-threshold.csv", "x").iter().all(|x| x == "1" || x == "1.5")
    );
}

#[test]
fn a_moved_folder_gives_the_same_bytes_without_its_movie_or_map() {
    let sandbox = Sandbox::new();
    let stored = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/formats/results-1/wind-3.h5");
    fs::copy(stored, sandbox.path("movie.h5")).unwrap();
    sandbox.write("map.csv", "0.1,0.2,0.1\n0.3,0.9,0.3\n0.2,0.5,0.2\n0.1,0.25,0.1\n");
    sandbox.write(
        "study.toml",
        r#"movie = { path = "movie.h5" }
           model = { name = "map.csv", source_cell = [1, 1], axes = "xy" }
           likelihood = { threshold = 2 }
           search = { policy = "infotaxis", episodes = 20, max_time = 15 }
           report = { formats = ["pdf"] }"#,
    );
    sandbox.json("run study.toml --out first");
    let names = listed(&sandbox, "first/report");
    let contents = |folder: &str| -> Vec<_> {
        names.iter().map(|name| fs::read(sandbox.path(folder).join(name)).unwrap()).collect()
    };
    let before = contents("first/report");
    fs::remove_dir_all(sandbox.path("first/report")).unwrap();
    fs::rename(sandbox.path("first"), sandbox.path("out")).unwrap();
    for name in ["movie.h5", "map.csv"] {
        fs::remove_file(sandbox.path(name)).unwrap();
    }
    sandbox.json("report out");
    assert!(contents("out/report") == before && names.contains(&"concentration.pdf".into()));
    let chances = column(&sandbox, "likelihood.csv", "value");
    assert!(chances.contains(&"0.9".into()) && chances.len() == 7 * 5 + 4 * 3 + 2);
}

#[test]
fn a_first_version_folder_reports_without_its_movie() {
    let sandbox = copy_of("results-1");
    fs::remove_file(sandbox.path("wind-3.h5")).unwrap();
    sandbox.fails("report .", 0, &["wind-3.h5 is gone"]);
    assert!(sandbox.read("report/index.html").contains("id=\"replay\""));
}

#[test]
fn a_character_that_cannot_be_printed_draws_a_warning() {
    let sandbox = Sandbox::new();
    sandbox.write("study.toml", format!("{MODELS}report.labels = {{ greedy = \"Ω 風\" }}"));
    sandbox.fails("run study.toml --out out", 0, &["comparison.tex", "excess-time.svg", "`風`"]);
}

#[test]
fn a_third_version_folder_labels_its_rows() {
    let sandbox = copy_of("results-3");
    sandbox.json("report .");
    let table = sandbox.read("report/conditions.csv");
    for words in ["walls, max time 15", "thompson (persistence 3)"] {
        assert!(table.contains(words), "{table}");
    }
}

#[test]
fn a_second_version_folder_gives_its_report() {
    let sandbox = copy_of("results-2");
    sandbox.json("report .");
    let index = sandbox.read("report/index.html");
    for words in ["infotaxis", "miss rate 0.1", "Concentration</b>"] {
        assert!(index.contains(words), "{words}");
    }
    assert!(sandbox.read("report/concentration.svg").contains("(cm)"));
}
