//! Chooses the heuristic `tuned`, and remembers the choice in the user's cache folder.

use std::{env, fs, path::PathBuf};

use anyhow::Result;
use plumetrace_base::monitor::Monitor;
use plumetrace_pomdp::{Effort, Tuning, tune, tuning_key, tuning_work};
use plumetrace_search::model::Model;

/// The cache only saves time: where it cannot be read or written, the same choice is made again.
pub(crate) fn tuning(model: &Model, effort: Effort, monitor: &Monitor) -> Result<Tuning> {
    let folder = cache_folder().filter(|_| effort.work >= tuning_work(model));
    let path = folder.as_ref().map(|folder| folder.join(tuning_key(model)).with_extension("json"));
    let known = path.as_ref().and_then(|path| serde_json::from_slice(&fs::read(path).ok()?).ok());
    if let Some(known) = known {
        return Ok(known);
    }
    let tuning = tune(model, effort, monitor)?;
    if let Some((folder, path)) = folder.zip(path).filter(|_| tuning.is_complete) {
        // A file that is cut short is no JSON, and is written again.
        let text = serde_json::to_string(&tuning)?;
        _ = fs::create_dir_all(folder).and_then(|()| fs::write(path, text));
    }
    Ok(tuning)
}

fn cache_folder() -> Option<PathBuf> {
    let named = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    Some(named.or_else(|| Some(env::home_dir()?.join(".cache")))?.join("plumetrace/tuned"))
}
