//! Kinds of output that are known by their first bytes.

use std::path::Path;

use super::{replace::Kind, text::first_bytes};

/// White space does not count, so that a file is still known once a tool has indented it.
#[derive(Clone, Copy)]
pub struct KindBySignature {
    /// Such as "a figure".
    pub name: &'static str,
    pub start: &'static [u8],
    /// One of these comes within the first `reach` bytes, and would not in another program's file.
    pub marks: &'static [&'static str],
    pub reach: u64,
}

impl KindBySignature {
    pub const fn new(
        name: &'static str,
        start: &'static [u8],
        marks: &'static [&'static str],
    ) -> Self {
        Self { name, start, marks, reach: 4096 }
    }
}

impl Kind for KindBySignature {
    fn mismatch(&self, path: &Path) -> Option<String> {
        let head = without_whitespace(&first_bytes(path, self.reach).unwrap_or_default());
        let is_there = |mark: &&str| {
            let mark = without_whitespace(mark.as_bytes());
            let is_cut_short = (mark.len() / 2 + 1..mark.len()).any(|n| head.ends_with(&mark[..n]));
            is_cut_short || head.windows(mark.len()).any(|bytes| bytes == mark)
        };
        let is_ours =
            head.starts_with(&without_whitespace(self.start)) && self.marks.iter().any(is_there);
        (!is_ours).then(|| format!("not {} that plumetrace wrote", self.name))
    }
}

fn without_whitespace(bytes: &[u8]) -> Vec<u8> {
    bytes.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect()
}
