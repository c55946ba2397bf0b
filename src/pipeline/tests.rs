//! Every declared setting of a search or a solve, swept.

use std::{collections::BTreeSet, fs, path::Path, sync::Arc};

use ndarray::Array3;
use plumetrace_base::settings::{Arity, Flag};
use plumetrace_search::policies::{Batch, BatchPolicy};
use plumetrace_stages::{search::SearchSettings, solve::SolveSettings};

use super::{keys::StudyKeys, own_policy::OwnPolicy, planning::plan_study, study::Study};

/// A setting must work in one of these.
const STUDIES: [&str; 8] = [
    "movie = { path = 'plume.npy', axes = 'txy', source_cell = [1, 1] }
     likelihood.threshold = 1\nsearch.policy = 'mine'",
    "model.name = 'isotropic-19'\nsearch.policy = 'infotaxis'",
    "model.name = 'isotropic-19'\nsearch.policy = 'thompson'",
    "model.name = 'isotropic-19'\nsearch.policy = 'solved'",
    "model.name = 'isotropic-19'\nsearch.policy = 'perseus'",
    "model.name = 'isotropic-19'\nsearch = { policy = 'greedy', world = 'isotropic-53' }",
    "movie = { path = 'plume.npy', axes = 'txy', source_cell = [1, 1] }
     likelihood.threshold = 1\nsearch.policy = 'infotaxis'",
    "movie = { path = 'plume.npy', axes = 'txy', source_cell = [1, 1] }
     likelihood.threshold = 1\nsearch = { policy = 'infotaxis', environment = 'model' }",
];

/// A setting that is no switch and has no choices must take one of these pairs.
const PAIRS: [[&str; 2]; 9] = [
    ["'xy'", "'yx'"],
    ["[0, 1]", "[1, 0]"],
    ["2", "3"],
    ["1", "2"],
    ["0.25", "0.5"],
    ["[0.25, 0]", "[0.5, 0]"],
    ["'edge'", "'anywhere'"],
    ["'isotropic-53'", "'isotropic:n=2,lambda=2,rate=1'"],
    ["'a/policy.h5'", "'b/policy.h5'"],
];

struct Upwind;

impl BatchPolicy for Upwind {
    fn moves(&self, batch: Batch) -> anyhow::Result<Vec<usize>> {
        Ok(vec![0; batch.step.len()])
    }
}

fn home() -> tempfile::TempDir {
    let home = tempfile::tempdir().unwrap();
    let plume = Array3::from_elem((40, 4, 3), 1f32);
    ndarray_npy::write_npy(home.path().join("plume.npy"), &plume).unwrap();
    for folder in ["a", "b"] {
        fs::create_dir(home.path().join(folder)).unwrap();
        fs::write(home.path().join(folder).join("policy.h5"), folder).unwrap();
    }
    home
}

/// The name and the label of each search job, or nothing if the study is refused.
fn searches(study: &str, home: &Path) -> Vec<(String, String)> {
    let own_policies = vec![OwnPolicy { name: "mine".into(), policy: Arc::new(Upwind) }];
    let plan = toml::from_str(study).ok().and_then(|mut study: Study| {
        study.own_policies = own_policies;
        plan_study(&study, home, home).ok()
    });
    let jobs = plan.into_iter().flat_map(|plan| plan.jobs).filter(|job| job.kind == "search");
    jobs.map(|job| (job.name, job.label)).collect()
}

fn pairs(flag: &Flag) -> Vec<[String; 2]> {
    match (flag.arity, flag.choices) {
        (Arity::Switch, _) => vec![["false", "true"].map(String::from)],
        (_, [a, b, ..]) => vec![[a, b].map(|choice| format!("'{}'", choice.name))],
        _ => PAIRS.map(|pair| pair.map(String::from)).into(),
    }
}

/// As a list and as two sweeps, two values give the same two jobs, with labels that differ.
fn assert_swept(key: &str, pairs: &[[String; 2]], home: &Path) {
    let works = STUDIES.iter().any(|study| {
        pairs.iter().any(|[a, b]| {
            let listed = searches(&format!("{study}\nsweeps.a.{key} = [{a}, {b}]"), home);
            let apart =
                searches(&format!("{study}\nsweeps.a.{key} = {a}\nsweeps.b.{key} = {b}"), home);
            // A pair that the setting reads as lists of values, or not at all, is not its kind.
            let [with_a, with_b] = [a, b].map(|value| {
                let mut found = searches(&format!("{study}\nsweeps.a.{key} = {value}"), home);
                let both = format!("{study}\nsweeps.a.{key} = [{value}]");
                let is_one_value = found == searches(&both, home);
                found.pop().filter(|_| is_one_value).map(|(name, _)| name)
            });
            if with_a.is_none() || with_b.is_none() || with_a == with_b {
                return false;
            }
            assert_eq!(listed, apart, "{key}");
            let names: Vec<_> = listed.iter().map(|(name, _)| Some(name.clone())).collect();
            assert!(names.contains(&with_a) && names.contains(&with_b), "{key}: {listed:?}");
            let labels: BTreeSet<_> = listed.iter().map(|(_, label)| label).collect();
            assert_eq!(labels.len(), listed.len(), "{key}: {listed:?}");
            true
        })
    });
    assert!(works, "no two values of {key} give two searches");
}

#[test]
fn every_setting_of_a_search_can_be_swept_and_shows_in_the_label() {
    let home = home();
    for flag in SearchSettings::keys() {
        assert_swept(flag.name, &pairs(&flag), home.path());
    }
}

#[test]
fn every_setting_of_a_solve_can_be_swept_and_shows_in_the_label() {
    let home = home();
    for flag in SolveSettings::keys() {
        assert_swept(&format!("solve.{}", flag.name), &pairs(&flag), home.path());
    }
}

#[test]
fn so_can_the_keys_that_make_a_team_and_its_model() {
    let home = home();
    for (key, pair) in [
        ("policy", ["'a/policy.h5'", "'b/policy.h5'"]),
        ("team", ["['greedy', 'voting']", "['greedy', 'unguarded:voting']"]),
        ("guard", ["false", "true"]),
        ("no_guard", ["false", "true"]),
        ("environment", ["'movie'", "'model'"]),
        ("level_ratios", ["[2]", "[3]"]),
    ] {
        assert_swept(key, &[pair.map(String::from)], home.path());
    }
}
