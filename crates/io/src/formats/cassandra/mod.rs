//! Cassandra's `.pomdp` text format.

mod entries;
mod parse;
#[cfg(test)]
mod tests;
mod tokens;
mod write;

use std::{
    fs::File,
    io::{BufWriter, Write},
    path::Path,
};

use anyhow::{Context, Result};
use plumetrace_pomdp::Pomdp;

use crate::store::{KindBySignature, read_text, write_atomically};

pub const KIND: KindBySignature = KindBySignature::new("a model", b"#", &[AFTER, REWRITTEN]);
const AFTER: &str = "# The search after a first observation of";
const REWRITTEN: &str = "# Rewritten by plumetrace";
const MAX_FILE_BYTES: u64 = 1 << 30;

pub fn load(path: &Path) -> Result<Pomdp> {
    parse::parse(&read_text(path, MAX_FILE_BYTES)?).with_context(|| path.display().to_string())
}

/// A search has a `first` observation, with its chance.
pub fn save(path: &Path, pomdp: &Pomdp, first: Option<(usize, f64)>) -> Result<()> {
    write_atomically(path, &KIND, |temporary| {
        let mut out = BufWriter::new(File::create(temporary)?);
        match first {
            Some((level, chance)) => writeln!(out, "{AFTER} {level}, whose chance is {chance}")?,
            None => writeln!(out, "{REWRITTEN}")?,
        }
        write!(out, "{}", write::Text(pomdp))?;
        Ok(out.flush()?)
    })
}
