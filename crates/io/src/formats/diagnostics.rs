//! `diagnostics.json`, in a simulation's folder.

use std::path::Path;

use anyhow::{Context, Result};
use plumetrace_flow::{Diagnostics, SimulateSettings};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::store::{Format, KindBySignature, Provenance, read_text, write_json};

const FORMAT: Format = Format { name: "diagnostics", version: 1 };
pub const KIND: KindBySignature = KindBySignature::new(
    "a file of diagnostics",
    br#"{"format_version":"#,
    &[r#""provenance":{"program_version":"#],
);
pub const FILE: &str = "diagnostics.json";
const MOST_BYTES: u64 = 1 << 31;

pub fn save(diagnostics: &Diagnostics, folder: &Path, provenance: &Provenance) -> Result<()> {
    #[derive(Serialize)]
    struct Stored<'a> {
        format_version: u32,
        provenance: &'a Provenance,
        #[serde(flatten)]
        diagnostics: &'a Diagnostics,
    }
    let stored = Stored { format_version: FORMAT.version, provenance, diagnostics };
    write_json(&folder.join(FILE), &KIND, &stored)
}

pub fn load(folder: &Path) -> Result<Diagnostics> {
    read(folder)
}

/// What the folder's flow was simulated with.
pub fn settings(folder: &Path) -> Result<SimulateSettings> {
    #[derive(Deserialize)]
    struct Stored {
        provenance: Provenance,
    }
    Ok(SimulateSettings::deserialize(read::<Stored>(folder)?.provenance.settings)?.as_stored())
}

fn read<T: DeserializeOwned>(folder: &Path) -> Result<T> {
    #[derive(Deserialize)]
    struct Header {
        format_version: u32,
    }
    let path = folder.join(FILE);
    let text = read_text(&path, MOST_BYTES)?;
    let unreadable = || format!("cannot read {} as a flow's diagnostics", path.display());
    let header: Header = serde_json::from_str(&text).with_context(unreadable)?;
    FORMAT.ensure_readable(&path, header.format_version)?;
    serde_json::from_str(&text).with_context(unreadable)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stored_diagnostics_open_and_newer_ones_are_refused() {
        let folder = tempfile::tempdir().unwrap();
        let read = |text: &str| {
            std::fs::write(folder.path().join(FILE), text).unwrap();
            load(folder.path())
        };
        let stored = include_str!("../../../../tests/formats/diagnostics-1.json");
        assert_eq!(read(stored).unwrap().budget.time, [-4.0, -3.0, -2.0, -1.0, 0.0, 1.0]);
        let refusal = read(r#"{"format_version": 2}"#).unwrap_err().to_string();
        assert!(refusal.contains("diagnostics format version 2"), "{refusal}");
    }
}
