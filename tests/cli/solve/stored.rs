//! Stored policies of each version, and what they remember of their problems.

use std::{fs, path::Path};

use super::warnings;
use crate::sandbox::{Sandbox, number};

fn with_stored(files: &[&str]) -> Sandbox {
    let (sandbox, stored) =
        (Sandbox::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats"));
    for file in files.iter().map(|name| stored.join(name)) {
        fs::copy(&file, sandbox.path("").join(file.file_name().unwrap())).unwrap();
    }
    sandbox
}

#[test]
fn a_first_version_policy_knows_its_model_and_is_believed_unless_it_was_resumed() {
    let sandbox = with_stored(&["results-1/policy.h5", "results-1/tables.h5"]);
    let search = "search tables.h5 --policy policy.h5 --episodes 2";
    assert_eq!(warnings(&sandbox, search), "");
    assert!(warnings(&sandbox, &format!("{search} --fitted")).contains("another model"));
    assert!(
        warnings(&sandbox, &format!("{search} --source-radius 1")).contains("another protocol")
    );

    let resume = "solve tables.h5 --resume policy.h5 --iterations 0 -o p.h5";
    assert_eq!(warnings(&sandbox, resume), "");
    let file = hdf5::File::open_rw(sandbox.path("policy.h5")).unwrap();
    let settings: hdf5::types::VarLenUnicode = r#"{"resume": "any.policy"}"#.parse().unwrap();
    file.attr("settings").unwrap().write_scalar(&settings).unwrap();
    file.close().unwrap();
    assert!(warnings(&sandbox, resume).contains("only guides"));
}

#[test]
fn a_second_version_policy_keeps_its_protocol_and_its_bound() {
    let sandbox = with_stored(&["policy-2.h5"]);
    let model = "isotropic:n=1,lambda=2,rate=2 --source-radius 1 --start distance:5 --prior starts";
    let resume = format!("solve {model} --resume policy-2.h5 --iterations 0 -o p.h5");
    assert_eq!(warnings(&sandbox, &resume), "");
    assert!((number(&sandbox.json(&resume)["lower_bound"]) - 0.869241).abs() < 1e-5);
    let elsewhere = "search isotropic:n=1,lambda=2,rate=2 --policy policy-2.h5 --episodes 2";
    assert!(warnings(&sandbox, elsewhere).contains("--start distance:5"));
}

#[test]
fn a_stored_network_and_stored_rounded_vectors_search_as_they_did() {
    let sandbox = with_stored(&["policy-2-network.h5", "policy-2-rounded.h5"]);
    for (line, expected) in [
        ("isotropic:n=1,lambda=2,rate=2 --policy policy-2-network.h5 --episodes 5000", 7.179),
        ("isotropic-19 --policy policy-2-rounded.h5 --episodes 3000 --max-time 100", 13.66),
    ] {
        let time = number(&sandbox.json(&format!("search {line} --no-guard"))["mean_time_capped"]);
        // Another processor may break a tie the other way.
        assert!((time / expected - 1.0).abs() < 0.04, "{line}: {time}");
    }
    let resume = "solve isotropic-19 --resume policy-2-rounded.h5 --iterations 0 -o p.h5";
    assert!((number(&sandbox.json(resume)["lower_bound"]) - 0.791561).abs() < 1e-5);
}

#[test]
fn a_third_version_policy_keeps_its_opening() {
    let (sandbox, model) = (with_stored(&["policy-3.h5"]), "isotropic:n=1,lambda=2,rate=0.1");
    let resume = format!("solve {model} --resume policy-3.h5 --iterations 0 --discount 0.99");
    assert!(number(&sandbox.json(&format!("{resume} -o p.h5"))["opening_moves"]) > 60.0);
    // Space-aware infotaxis alone takes 8.42.
    let search = format!("search {model} --policy opening:policy-3.h5 --episodes 20000");
    let time = number(&sandbox.json(&search)["mean_time_capped"]);
    assert!((time - 8.28).abs() < 0.05, "{time}");
}

#[test]
fn a_fourth_version_policy_keeps_its_heuristic() {
    let (sandbox, model) = (with_stored(&["policy-4.h5"]), "isotropic:n=1,lambda=2,rate=2");
    let steps =
        |policy| sandbox.json(&format!("search {model} --policy {policy}"))["steps"].clone();
    assert_eq!(steps("policy-4.h5"), steps("guarded:space-aware"));
}
