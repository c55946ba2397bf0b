//! Files that a release stored. They must open, whole, in every later one.

use std::{fs, path::Path};

use crate::sandbox::Sandbox;

fn stored_results() -> Sandbox {
    let sandbox = Sandbox::new();
    let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats/results-1");
    for file in fs::read_dir(stored).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), sandbox.path("").join(file.file_name())).unwrap();
    }
    sandbox
}

#[test]
fn the_first_results_give_their_report_and_repeat_their_search() {
    let sandbox = stored_results();
    sandbox.json("report .");
    assert!(sandbox.read("report/arrival-times.csv").contains("solved,6.8,4.75,6,15"));
    for figure in ["flow", "concentration", "bounds", "trajectories", "convergence"] {
        assert!(sandbox.read(&format!("report/{figure}.csv")).lines().count() > 2, "{figure}");
    }
    let again = sandbox
        .json("search tables.h5 --policy policy.h5 --movie wind-3.h5 --frames 20: --episodes 20");
    assert_eq!(again["steps"], 85);
    let gridded = sandbox.json(
        "grid dumps.h5part --source 0,0,0 --source-cell 1,1 --shape 3,3 --cell 99 --slab 99 -o m.h5",
    );
    assert_eq!(gridded["particles_counted"], 24 + 30);
}

#[test]
fn a_stored_listing_still_proves_which_files_a_report_wrote() {
    let sandbox = stored_results();
    fs::create_dir(sandbox.path("report")).unwrap();
    sandbox.write("report/plumetrace-files.json", include_str!("../formats/report-listing-1.json"));
    sandbox.write("report/unchanged.csv", "");
    sandbox.write("report/edited.csv", "mine");
    sandbox.json("report .");
    assert!(!sandbox.path("report/unchanged.csv").exists());
    assert_eq!(sandbox.read("report/edited.csv"), "mine");
}

#[test]
fn a_weighted_box_and_tables_of_levels_open_whole() {
    let sandbox = Sandbox::new();
    for name in ["movie-2.h5", "tables-v2.h5"] {
        let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats").join(name);
        fs::copy(stored, sandbox.path(name)).unwrap();
    }
    sandbox.json("likelihood movie-2.h5 --threshold 1 -o t.h5");
    let file = hdf5::File::open(sandbox.path("t.h5")).unwrap();
    let counts: Vec<f64> = file.dataset("hit_count").unwrap().read_raw().unwrap();
    assert_eq!(Vec::from_iter((0..27).filter(|&cell| counts[cell] > 0.0)), [13, 14, 22]);
    sandbox.json("export tables-v2.h5 -o levels.pomdp");
    assert!(sandbox.read("levels.pomdp").contains("observations: 4"));
}

#[test]
fn stored_statistics_open_whole() {
    let sandbox = Sandbox::new();
    sandbox.write("s.h5", include_bytes!("../formats/statistics-1.h5"));
    assert_eq!(sandbox.json("inspect s.h5")["summary"]["max_lag"], 2);
    sandbox.json("export s.h5 --array axis_mean -o axis.csv");
    assert_eq!(sandbox.read("axis.csv"), "offset_x,axis_mean\n0,0.5\n1,1.0\n");
}

#[test]
fn a_newer_version_of_each_is_refused_by_name() {
    let hdf5_readers = [
        ("wind-3.h5", "likelihood wind-3.h5 --threshold 1 -o t.h5"),
        ("tables.h5", "search tables.h5 --policy infotaxis --episodes 1"),
        ("policy.h5", "search tables.h5 --policy policy.h5 --episodes 1"),
    ];
    for (name, command) in hdf5_readers {
        let sandbox = stored_results();
        let file = hdf5::File::open_rw(sandbox.path(name)).unwrap();
        file.attr("format_version").unwrap().write_scalar(&99_u32).unwrap();
        file.close().unwrap();
        sandbox.fails(command, 1, &[name, "format version 99"]);
    }
    for name in ["results.json", "runs.json", "diagnostics.json"] {
        let sandbox = stored_results();
        let mut json: serde_json::Value = serde_json::from_str(&sandbox.read(name)).unwrap();
        json["format_version"] = 99.into();
        sandbox.write(name, json.to_string());
        sandbox.fails("report .", 1, &[name, "format version 99"]);
    }
}

#[test]
fn stored_paths_open_whole() {
    let sandbox = Sandbox::new();
    sandbox.write("p.parquet", include_bytes!("../formats/paths-1.parquet"));
    assert_eq!(sandbox.json("inspect p.parquet")["rows"], 3);
    sandbox.json("export p.parquet -o p.csv");
    let expected = "episode,step,searcher,offset_x,move,observation,concentration,frame,guard\n\
                    0,0,0,2,-1,1,1.5,0,0\n0,1,0,1,0,1,2.5,0,0\n0,2,0,0,0,0,4.0,0,0\n";
    assert_eq!(sandbox.read("p.csv"), expected);
}
