//! The `explore` stage: a room and an agent in, the runs out.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use plumetrace_base::{ensure_usage, monitor::Monitor, shard::Shard, usage::suggestion};
use plumetrace_explore::{Experiment, ExploreSettings, MapText, Room};
use plumetrace_io::{
    FileType,
    formats::exploration::{Exploration, Summary},
    store::{ensure_writable, read_text},
};

const MAX_MAP_BYTES: u64 = 64 << 20;

pub fn explore(settings: &ExploreSettings, monitor: &Monitor) -> Result<Exploration> {
    let experiment = prepare(settings)?;
    Exploration::new(settings, experiment.room, experiment.runs(monitor)?)
}

pub fn run(
    settings: &ExploreSettings,
    output: Option<&Path>,
    monitor: &Monitor,
) -> Result<Summary> {
    if let Some(path) = output {
        ensure_writable(path, Exploration::kind(path)?, settings.room.room.file())?;
    }
    let exploration = explore(settings, monitor)?;
    output.map(|path| exploration.write(path)).transpose()?;
    Ok(exploration.summary())
}

/// Checks the settings, and reads the map if there is one.
pub fn prepare(settings: &ExploreSettings) -> Result<Experiment<'_>> {
    let map = settings.room.room.file().map(read_map).transpose()?;
    Experiment::new(settings, map.as_ref())
}

fn read_map(name: &str) -> Result<MapText> {
    let (path, rooms) = (Path::new(name), Room::built_in_names());
    ensure_usage!(
        path.exists() || path.extension().is_some(),
        "`{name}` is neither a file nor one of the rooms ({}){}",
        rooms.join(", "),
        suggestion(name, rooms.iter().copied())
    );
    let is_table = FileType::by_name(path) == FileType::Csv;
    Ok(MapText { text: read_text(path, MAX_MAP_BYTES)?, is_table })
}

/// Joins the JSON files of all the shards into exactly the unsharded result.
pub fn merge(shards: &[PathBuf], output: &Path) -> Result<Summary> {
    ensure_writable(output, Exploration::kind(output)?, shards)?;
    let mut whole: Option<Exploration> = None;
    let mut runs = Vec::new();
    for path in shards {
        let mut part = Exploration::read(path)?;
        runs.append(&mut part.runs);
        part.settings.shard = Shard::WHOLE;
        ensure!(
            *whole.get_or_insert_with(|| part.clone()) == part,
            "{} and {} come from different explorations",
            shards[0].display(),
            path.display()
        );
    }
    let mut whole = whole.context("there are no shards to merge")?;
    runs.sort_by_key(|run| run.run);
    if let Some(pair) = runs.windows(2).find(|pair| pair[0].run == pair[1].run) {
        anyhow::bail!("run {} is in two of the shards", pair[0].run);
    }
    let expected = whole.settings.runs;
    ensure!(
        runs.len() == expected,
        "a shard is missing: these hold {} of {expected} runs",
        runs.len()
    );
    whole.runs = runs;
    whole.write(output)?;
    Ok(whole.summary())
}
