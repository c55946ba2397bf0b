//! Runs the binary in a scratch folder.

use std::{
    fs,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    process::Command,
};

pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// For tests marked `#[ignore]`: the folder `reference` links to the reference data.
    pub fn with_reference() -> Self {
        let sandbox = Self::new();
        let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/reference");
        let data = data.canonicalize().expect("../shared/reference exists");
        std::os::unix::fs::symlink(data, sandbox.path("reference")).unwrap();
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The binary with the words of `line` as its arguments.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_plumetrace"));
        command.current_dir(self.0.path()).args(line.split_whitespace());
        // Tests share the choices of `tuned`, but not with another build.
        let built = fs::metadata(env!("CARGO_BIN_EXE_plumetrace")).unwrap().mtime();
        command.env("XDG_CACHE_HOME", format!("{}/cache-{built}", env!("CARGO_TARGET_TMPDIR")));
        command
    }

    pub fn stdout(&self, line: &str) -> String {
        let output = self.command(line).output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "`{line}` failed: {stderr}");
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn json(&self, line: &str) -> serde_json::Value {
        serde_json::from_str(&self.stdout(&format!("{line} --json"))).unwrap()
    }

    /// Asserts that `line` exits with `code` and a message that holds each of `words`.
    pub fn fails(&self, line: &str, code: i32, words: &[&str]) {
        let output = self.command(line).output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(code), "`{line}`: {stderr}");
        for word in words {
            assert!(stderr.contains(word), "`{line}`: no `{word}` in: {stderr}");
        }
    }
}

pub fn number(value: &serde_json::Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is not a number"))
}
