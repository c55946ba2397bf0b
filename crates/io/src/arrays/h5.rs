//! Listings of HDF5 files that others wrote.

use std::{collections::HashMap, fmt};

use anyhow::Result;
use hdf5::{Group, Location};

use super::{
    attributes::text_attribute,
    record::{Record, substitute},
};

/// Of many members of a group whose names differ only in their numbers, this many are listed.
const LISTED_ALIKE: usize = 3;
const DEEPEST_LISTED: usize = 8;
const MOST_QUOTED: usize = 12;

#[derive(Clone)]
pub struct Entry {
    pub path: String,
    pub shape: Vec<usize>,
    pub record: Record,
}

/// The datasets of a file, with only the first few steps of a series.
pub fn list_contents(root: &Group) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    list_group(root, "", &mut entries)?;
    Ok(entries)
}

fn list_group(group: &Group, path: &str, entries: &mut Vec<Entry>) -> Result<()> {
    let mut names = group.member_names()?;
    names.sort_by(|a, b| natord::compare(a, b));
    let mut seen = HashMap::new();
    names.retain(|name| {
        let alike = seen.entry(name.replace(char::is_numeric, "")).or_insert(0);
        *alike += 1;
        // MATLAB keeps the contents of cell arrays under `#refs#`, and PyTables indexes under `_i_`.
        *alike <= LISTED_ALIKE && !name.starts_with('#') && !name.starts_with("_i_")
    });
    for name in names {
        let path = format!("{path}/{name}");
        if let Ok(dataset) = group.dataset(&name) {
            if is_bare_dimension(&dataset) {
                continue;
            }
            let stored = dataset.dtype()?;
            let record = Record::of(&substitute(&stored)?.unwrap_or(stored))?;
            entries.push(Entry { path, shape: dataset.shape(), record });
        } else if let Ok(inner) = group.group(&name)
            && path.matches('/').count() < DEEPEST_LISTED
        {
            list_group(&inner, &path, entries)?;
        }
    }
    Ok(())
}

/// netCDF stores a dimension that has no values as a dataset all the same.
pub(super) fn is_bare_dimension(dataset: &Location) -> bool {
    text_attribute(dataset, "NAME")
        .is_some_and(|name| name.starts_with("This is a netCDF dimension"))
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:?} {}", self.path, self.shape, self.record)
    }
}

/// The end of a message about a dataset that was not found.
pub(crate) fn contents_hint(entries: &[Entry]) -> String {
    if entries.is_empty() {
        return "it holds no dataset".to_owned();
    }
    let lines: String =
        entries.iter().take(MOST_QUOTED).map(|entry| format!("\n  {entry}")).collect();
    format!("its datasets include:{lines}")
}
