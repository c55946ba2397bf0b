//! The list, in a report's folder, of what we wrote there. The folder may hold the user's files too.

use std::{collections::BTreeMap, fs, path::Path};

use anyhow::{Context, Result};
use plumetrace_base::monitor::Monitor;
use plumetrace_io::store::{
    Format, Kind, KindByHash, KindBySignature, content_hash, ensure_replaceable, set_aside,
    write_bytes, write_json,
};
use serde::{Deserialize, Serialize};

const FILE: &str = "plumetrace-files.json";
const FORMAT: Format = Format { name: "report listing", version: 1 };
const KIND: KindBySignature =
    KindBySignature::new("a report's list", br#"{"format":"report listing""#, &["files"]);
pub(super) const INDEX: &str = "index.html";
const PAGE: KindBySignature =
    KindBySignature::new("a report", b"<!doctype html>", &["--accent: #0065a0;"]);

#[derive(Serialize, Deserialize)]
pub(super) struct Listing {
    format: String,
    format_version: u32,
    /// The hash of each file as we left it. While a report is being written there may be two.
    files: BTreeMap<String, Vec<String>>,
}

impl Listing {
    /// Fails if the folder's page or list is someone else's.
    pub fn of(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE);
        ensure_replaceable(&path, &KIND)?;
        let listing = match fs::read(&path).unwrap_or_default() {
            bytes if bytes.is_empty() => Self::unhashed(folder),
            bytes => serde_json::from_slice(&bytes)
                .with_context(|| format!("{} is damaged: delete it", path.display()))?,
        };
        FORMAT.ensure_readable(&path, listing.format_version)?;
        if !listing.files.contains_key(INDEX) {
            ensure_replaceable(&folder.join(INDEX), &PAGE)?;
        }
        Ok(listing)
    }

    /// Reports of version 2 results and before name their files in `files.txt`, which anyone may have
    /// written. It has no hashes, so nothing is deleted on its word.
    fn unhashed(folder: &Path) -> Self {
        let mut names = Vec::new();
        if PAGE.mismatch(&folder.join(INDEX)).is_none() {
            let listed = fs::read_to_string(folder.join("files.txt")).unwrap_or_default();
            names.extend(listed.lines().chain([INDEX]).map(str::to_owned));
        }
        let files = names.into_iter().map(|name| (name, Vec::new())).collect();
        Self { format: FORMAT.name.to_owned(), format_version: FORMAT.version, files }
    }

    /// Puts `files` in the place of the earlier report's. One of those that has changed since is kept.
    pub fn replace(
        mut self,
        folder: &Path,
        files: &BTreeMap<&str, &[u8]>,
        monitor: &Monitor,
    ) -> Result<()> {
        let hashes: Vec<String> = files.values().map(|bytes| content_hash(bytes)).collect();
        let mut changed = Vec::new();
        for (&name, hash) in files.keys().zip(&hashes) {
            let (path, is_listed) = (folder.join(name), self.files.contains_key(name));
            let known = self.files.entry(name.to_owned()).or_default();
            known.push(hash.clone());
            match ensure_replaceable(&path, &KindByHash(known)) {
                Err(_) if is_listed => changed.push(path),
                checked => checked?,
            }
        }
        // The list goes first, so that the next report knows the files of one that was cut short.
        write_json(&folder.join(FILE), &KIND, &self)?;
        for path in changed {
            let (name, kept) = (path.display(), set_aside(&path)?);
            monitor
                .note(format!("{name} may have been edited, so it is kept as {}", kept.display()));
        }
        for ((&name, bytes), hash) in files.iter().zip(hashes) {
            write_bytes(&folder.join(name), &KindByHash(&self.files[name]), bytes)?;
            self.files.insert(name.to_owned(), vec![hash]);
        }
        self.remove_all_but(files, folder)?;
        write_json(&folder.join(FILE), &KIND, &self)
    }

    /// It goes by the folder's entries, so that no name in a list can lead out of the folder.
    fn remove_all_but(&mut self, kept: &BTreeMap<&str, &[u8]>, folder: &Path) -> Result<()> {
        let mut listed = std::mem::take(&mut self.files);
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let known = entry.file_name().to_str().and_then(|name| listed.remove_entry(name));
            let (Some((name, hashes)), path) = (known, entry.path()) else { continue };
            let is_stale = !kept.contains_key(name.as_str()) && entry.file_type()?.is_file();
            if is_stale && !hashes.is_empty() && KindByHash(&hashes).mismatch(&path).is_none() {
                fs::remove_file(&path)
                    .with_context(|| format!("cannot remove {}", path.display()))?;
            } else {
                self.files.insert(name, hashes);
            }
        }
        Ok(())
    }
}
