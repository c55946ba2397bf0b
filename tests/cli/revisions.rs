//! Fails when a kind of job gives other output than it did at its present revision.
//!
//! `PLUMETRACE_RECORD=1 cargo test --release --test cli revisions` raises the revision of each such
//! kind, and records the output anew.

use std::{collections::BTreeMap, env, fs, path::Path};

use ndarray::Array3;
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use serde::{Deserialize, Serialize};

use crate::{
    fingerprint::{Fingerprint, fingerprint},
    sandbox::Sandbox,
};

const REVISIONS: &str = "src/pipeline/revisions.toml";
const RECORDED: &str = "tests/cli/revisions.json";

/// These only count, so they give the same on any processor. In the others a sum rounds differently
/// with the width of the vectors, and may tip a choice between two moves.
const EXACT_KINDS: [&str; 3] = ["grid", "likelihood", "convergence"];
const CLOSE: f64 = 1e-9;
const ROUGH: f64 = 0.25;

/// The simulation feeds no other job, whose inputs would then depend on the processor.
const STUDIES: [&str; 2] = [
    include_str!("revisions.toml"),
    "search.policy = []\nlikelihood.threshold = 1\n[simulate]\ngrid = [16, 16, 16]\nspin_up = 2\n\
     plume_spin_up = 4\nframes = 6\nwinds = [1]\nsources = 1\nshape = [7, 5]\nsource_cell = [1, 2]\n\
     store = 'both'",
];

#[derive(Default, Serialize, Deserialize)]
struct Recorded {
    processor: String,
    kinds: BTreeMap<String, Output>,
}

#[derive(Serialize, Deserialize)]
struct Output {
    revision: u64,
    /// For all the files of one name, or in the report of one extension.
    files: BTreeMap<String, Fingerprint>,
}

fn processor() -> String {
    #[cfg(target_arch = "x86_64")]
    let features = [is_x86_feature_detected!("avx2"), is_x86_feature_detected!("avx512vl")];
    #[cfg(not(target_arch = "x86_64"))]
    let features = [false; 2];
    let width = 128 << features.into_iter().filter(|&has| has).count();
    format!("{}, {width} bits", env::consts::ARCH)
}

fn outputs() -> BTreeMap<String, Output> {
    let (sandbox, mut random) = (Sandbox::new(), Xoshiro256PlusPlus::seed_from_u64(1));
    let mut tracers = Array3::<f64>::zeros((120, 30, 3));
    for mut place in tracers.rows_mut() {
        let age: f64 = random.random_range(0.0..8.0);
        place[0] = age;
        (1..3).for_each(|axis| place[axis] = age.sqrt() * random.random_range(-1.0..1.0));
    }
    let file = hdf5::File::create(sandbox.path("tracers.h5")).unwrap();
    file.new_dataset_builder().with_data(&tracers).create("places").unwrap();
    file.close().unwrap();
    let mut kinds = BTreeMap::new();
    for (study, only) in STUDIES.into_iter().zip([None, Some("simulate")]) {
        sandbox.write("study.toml", study);
        for job in sandbox.json("run study.toml --dry-run")["jobs"].as_array().unwrap() {
            let [kind, name] = ["kind", "name"].map(|key| job[key].as_str().unwrap());
            if only.is_some_and(|only| only != kind) {
                continue;
            }
            let flag = only.map_or(String::new(), |_| format!("--job {name}"));
            if kinds.is_empty() || only.is_some() {
                sandbox.json(&format!("run study.toml {flag}"));
            }
            let revision = job["revision"].as_u64().unwrap();
            let output = Output { revision, files: BTreeMap::new() };
            let files = &mut kinds.entry(kind.to_owned()).or_insert(output).files;
            let folder = if kind == "report" { name.to_owned() } else { format!("jobs/{name}") };
            add_folder(&sandbox, &sandbox.path("results/study").join(folder), kind, files);
        }
    }
    kinds
}

fn add_folder(
    sandbox: &Sandbox,
    folder: &Path,
    kind: &str,
    files: &mut BTreeMap<String, Fingerprint>,
) {
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    for path in paths {
        let name = path.file_name().unwrap().to_str().unwrap();
        // The page shows the commit, and the solver's bounds against the clock. The list of files
        // has the hashes of both.
        if ["index.html", "plumetrace-files.json"].contains(&name) || name.starts_with("bounds") {
            continue;
        }
        let group = if kind == "report" { name.rsplit('.').next().unwrap() } else { name };
        match path.is_dir() {
            true => add_folder(sandbox, &path, kind, files),
            false => fingerprint(sandbox, &path, files.entry(group.to_owned()).or_default()),
        }
    }
}

#[test]
fn output_changes_only_with_its_revision() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let recorded = fs::read(root.join(RECORDED)).unwrap_or_default();
    let recorded: Recorded = serde_json::from_slice(&recorded).unwrap_or_default();
    let mut now = Recorded { processor: processor(), kinds: outputs() };
    let mut revisions = fs::read_to_string(root.join(REVISIONS)).unwrap();
    let listed: BTreeMap<String, u64> = toml::from_str(&revisions).unwrap();
    assert!(listed.keys().eq(now.kinds.keys()), "the studies must have a job of every kind");

    let mut faults = Vec::new();
    for (kind, output) in &mut now.kinds {
        let Some(old) = recorded.kinds.get(kind).filter(|old| old.revision == output.revision)
        else {
            faults.push(format!("revision {} of {kind} is not recorded", output.revision));
            continue;
        };
        let exact = recorded.processor == now.processor || EXACT_KINDS.contains(&kind.as_str());
        let same = |(name, new): (&String, &Fingerprint)| {
            old.files.get(name).is_some_and(|old| match exact {
                true => old.text == new.text && old.is_near(new, CLOSE),
                false => old.is_near(new, ROUGH),
            })
        };
        if old.files.len() != output.files.len() || !output.files.iter().all(same) {
            faults.push(format!("the output of {kind} changed, but not its revision"));
            let line = |revision| format!("\n{kind} = {revision}\n");
            revisions = revisions.replace(&line(old.revision), &line(old.revision + 1));
            output.revision += 1;
        }
    }
    if env::var_os("PLUMETRACE_RECORD").is_some() {
        fs::write(root.join(REVISIONS), revisions).unwrap();
        fs::write(root.join(RECORDED), serde_json::to_string_pretty(&now).unwrap() + "\n").unwrap();
    } else {
        assert!(
            faults.is_empty(),
            "{faults:#?}\nIf that is meant, run this with PLUMETRACE_RECORD=1"
        );
    }
}
