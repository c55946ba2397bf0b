//! Stamps the build with its commit, as `PLUMETRACE_COMMIT`.
//!
//! A new commit alone rebuilds nothing: the stamp is the commit at which the sources last changed,
//! or any later one with the same sources.

use std::{fs, path::Path, process::Command};

const SOURCES: [&str; 6] = ["src", "crates", "pipelines", "build.rs", "Cargo.toml", "Cargo.lock"];

fn main() {
    // A package has no `crates`, and a path that is absent would always count as changed.
    for source in SOURCES.into_iter().filter(|source| Path::new(source).exists()) {
        println!("cargo::rerun-if-changed={source}");
    }
    if let Some(commit) = checked_out().or_else(packaged) {
        println!("cargo::rustc-env=PLUMETRACE_COMMIT={commit}");
    }
}

fn checked_out() -> Option<String> {
    // An unpacked copy may lie inside someone else's repository.
    let commit = Path::new(".git").exists().then(|| git(&["rev-parse", "HEAD"]))??;
    if git(&[&["status", "--porcelain", "--"], &SOURCES[..]].concat())?.is_empty() {
        return Some(commit);
    }
    // Committing these changes must replace the stamp.
    println!("cargo::rerun-if-changed={}", git(&["rev-parse", "--git-path", "logs/HEAD"])?);
    Some(commit + "-dirty")
}

fn packaged() -> Option<String> {
    let info = fs::read_to_string(".cargo_vcs_info.json").ok()?;
    Some(info.split('"').skip_while(|&word| word != "sha1").nth(2)?.to_owned())
}

fn git(arguments: &[&str]) -> Option<String> {
    let output = Command::new("git").arg("--no-optional-locks").args(arguments).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
