//! Trials as a table, with a row for each episode. They are written and merged as a stream.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use plumetrace_base::shard::Shard;
use plumetrace_plume::likelihood::RESAMPLES;
use plumetrace_search::episodes::{Conditions, Summariser, Summary, Trial, Trials};
use serde::{Deserialize, Serialize};

use crate::store::{
    Format, Provenance, ensure_writable,
    table::{Columns, DataFrame, TableKind, TableReader, TableWriter, data_frame, integers},
};

/// Version 2 adds `guard_moves`, `start_z` where there are three axes, and the team's size.
const FORMAT: Format = Format { name: "trials", version: 2 };
pub const TABLE: TableKind = TableKind {
    rows: "trials",
    columns: &["episode", "start_frame", "time", "found", "crossed_seam"],
};
const ROWS_PER_BATCH: usize = 1 << 16;

#[derive(Serialize, Deserialize)]
struct Header {
    format: String,
    format_version: u32,
    conditions: Conditions,
    shard: Shard,
    #[serde(flatten)]
    provenance: Provenance,
}

pub struct TrialWriter {
    table: TableWriter<'static>,
    has_rows: bool,
}

impl TrialWriter {
    pub fn create(path: &Path) -> Result<Self> {
        Ok(Self { table: TableWriter::create(path, &TABLE)?, has_rows: false })
    }

    pub fn push(&mut self, trials: &[Trial], conditions: Conditions) -> Result<()> {
        self.has_rows |= !trials.is_empty();
        trials
            .chunks(ROWS_PER_BATCH)
            .try_for_each(|rows| self.table.push(&to_frame(rows, conditions)?))
    }

    pub fn finish(
        mut self,
        conditions: Conditions,
        shard: Shard,
        provenance: Provenance,
    ) -> Result<()> {
        if !self.has_rows {
            self.table.push(&to_frame(&[], conditions)?)?;
        }
        let (format, format_version) = (FORMAT.name.to_owned(), FORMAT.version);
        self.table.finish(&serde_json::to_value(Header {
            format,
            format_version,
            conditions,
            shard,
            provenance,
        })?)
    }
}

pub fn save(path: &Path, trials: &Trials, shard: Shard, provenance: Provenance) -> Result<()> {
    let mut writer = TrialWriter::create(path)?;
    writer.push(&trials.rows, trials.conditions)?;
    writer.finish(trials.conditions, shard, provenance)
}

/// The trials, and what they were made from.
pub fn load(path: &Path) -> Result<(Trials, Provenance)> {
    let (file, mut rows) = (TrialFile::open(path)?, Vec::new());
    file.for_each_batch(|batch| {
        rows.extend(batch);
        Ok(())
    })?;
    Ok((Trials { rows, conditions: file.header.conditions }, file.header.provenance))
}

/// The summary of a file of any size.
pub fn summarise(path: &Path) -> Result<Summary> {
    let file = TrialFile::open(path)?;
    let mut summariser = Summariser::new(file.header.conditions);
    file.for_each_batch(|batch| {
        batch.iter().for_each(|trial| summariser.add(trial));
        Ok(())
    })?;
    Ok(summariser.summary())
}

/// Joins all the shards of one search, given in any order.
pub fn merge(paths: &[PathBuf], output: &Path) -> Result<Summary> {
    join(paths, output, false)
}

/// The same for shards that had different policies. It records the inputs of them all.
pub fn pool(paths: &[PathBuf], output: &Path) -> Result<Summary> {
    join(paths, output, true)
}

fn settings_without_policies(provenance: &Provenance) -> Vec<(&String, &serde_json::Value)> {
    let settings = provenance.settings.as_object().into_iter().flatten();
    settings.filter(|(key, _)| !["policy", "team"].contains(&key.as_str())).collect()
}

fn join(paths: &[PathBuf], output: &Path, policies_differ: bool) -> Result<Summary> {
    ensure_writable(output, &TABLE, paths)?;
    let header = |path| Ok((path, TrialFile::open(path)?.header));
    let mut shards = paths.iter().map(PathBuf::as_path).map(header).collect::<Result<Vec<_>>>()?;
    shards.sort_by_key(|(_, header)| header.shard.index);
    for (_, header) in &mut shards {
        if let Some(shard) = header.provenance.settings.get_mut("shard") {
            *shard = Shard::WHOLE.to_string().into();
        }
    }
    let (_, first) = shards.first().context("no shards to merge")?;
    let mut provenance = first.provenance.clone();
    for (index, (path, header)) in (1..).zip(&shards) {
        let (name, expected) = (path.display(), Shard { index, count: shards.len() });
        ensure!(
            header.shard == expected,
            "{name} is shard {}, where {expected} was expected: give each shard once",
            header.shard
        );
        ensure!(
            match policies_differ {
                true =>
                    settings_without_policies(&header.provenance)
                        == settings_without_policies(&first.provenance),
                false => header.provenance == first.provenance,
            },
            "{name} was made from other settings or inputs than shard 1"
        );
        ensure!(
            header.conditions == first.conditions,
            "{name} was made by another release than shard 1"
        );
        for input in &header.provenance.inputs {
            if !provenance.inputs.contains(input) {
                provenance.inputs.push(input.clone());
            }
        }
    }
    let (mut writer, mut summariser) =
        (TrialWriter::create(output)?, Summariser::new(first.conditions));
    for (path, _) in &shards {
        TrialFile::open(path)?.for_each_batch(|batch| {
            batch.iter().for_each(|trial| summariser.add(trial));
            writer.push(&batch, first.conditions)
        })?;
    }
    writer.finish(first.conditions, Shard::WHOLE, provenance)?;
    Ok(summariser.summary())
}

struct TrialFile<'a> {
    path: &'a Path,
    reader: TableReader,
    header: Header,
}

impl<'a> TrialFile<'a> {
    fn open(path: &'a Path) -> Result<Self> {
        let reader = TableReader::open(path)?;
        ensure!(reader.metadata["format"] == FORMAT.name, not_trials(path));
        let version = Deserialize::deserialize(&reader.metadata["format_version"]);
        FORMAT.ensure_readable(path, version.with_context(|| not_trials(path))?)?;
        let header = Header::deserialize(&reader.metadata).with_context(|| not_trials(path))?;
        Ok(Self { path, reader, header })
    }

    fn for_each_batch(&self, mut receive: impl FnMut(Vec<Trial>) -> Result<()>) -> Result<()> {
        let rows = |frame| from_frame(&frame).with_context(|| not_trials(self.path));
        self.reader.batches().try_for_each(|frame| receive(rows(frame?)?))
    }
}

fn not_trials(path: &Path) -> String {
    format!("{} is not a plumetrace trials file", path.display())
}

pub fn to_frame(rows: &[Trial], conditions: Conditions) -> Result<DataFrame> {
    let column = |name, value: fn(&Trial) -> i64| integers(name, rows.iter().map(value));
    let mut columns = vec![
        column("episode", |trial| trial.episode as i64),
        column("source", |trial| trial.source as i64),
        column("start_frame", |trial| trial.start_frame as i64),
        column("mirrored", |trial| trial.mirrored.into()),
        column("start_x", |trial| trial.start.x as i64),
        column("start_y", |trial| trial.start.y as i64),
        column("first_hit", |trial| trial.first_hit as i64),
        column("distance", |trial| trial.start.manhattan() as i64),
        column("time", |trial| trial.time as i64),
        column("found", |trial| trial.found.into()),
        column("crossed_seam", |trial| trial.crossed_seam.into()),
    ];
    if rows.iter().all(|trial| trial.guard_moves.is_some()) {
        columns.push(column("guard_moves", |trial| trial.guard_moves.unwrap_or_default() as i64));
    }
    if rows.iter().all(|trial| trial.hits.is_some()) {
        columns.push(column("hits", |trial| trial.hits.unwrap_or_default() as i64));
    }
    if conditions.axes == 3 {
        columns.insert(6, column("start_z", |trial| trial.start.z as i64));
    }
    for resample in (0..RESAMPLES).filter(|_| conditions.is_resampled()) {
        let time = |trial: &Trial| trial.resampled_times.map_or(-1, |times| times[resample].into());
        columns.push(integers(&resampled_name(resample), rows.iter().map(time)));
    }
    data_frame(columns)
}

fn resampled_name(resample: usize) -> String {
    format!("resampled_time_{}", resample + 1)
}

fn from_frame(table: &DataFrame) -> Result<Vec<Trial>> {
    let counts = |name| -> Result<Vec<usize>> {
        let count =
            |value: i64| usize::try_from(value).with_context(|| format!("`{name}` holds {value}"));
        table.integers(name)?.into_iter().map(count).collect()
    };
    let has = |name: &str| table.column(name).is_ok();
    let (episode, source, start_frame) =
        (counts("episode")?, counts("source")?, counts("start_frame")?);
    let (mirrored, first_hit, time) = (counts("mirrored")?, counts("first_hit")?, counts("time")?);
    let (found, crossed_seam) = (counts("found")?, counts("crossed_seam")?);
    let (x, y) = (table.integers("start_x")?, table.integers("start_y")?);
    let z = has("start_z").then(|| table.integers("start_z")).transpose()?;
    let guard_moves = has("guard_moves").then(|| counts("guard_moves")).transpose()?;
    let hits = has("hits").then(|| counts("hits")).transpose()?;
    let names = (0..RESAMPLES).map(resampled_name).filter(|_| has(&resampled_name(0)));
    let resampled = names.map(|name| table.integers(&name)).collect::<Result<Vec<_>>>()?;
    let resampled_times = |row: usize| {
        let times = resampled.iter().map(|times| u32::try_from(times[row]).ok());
        times.collect::<Option<Vec<u32>>>()?.try_into().ok()
    };
    let row = |row: usize| Trial {
        episode: episode[row],
        source: source[row],
        start_frame: start_frame[row],
        mirrored: mirrored[row] != 0,
        start: [x[row], y[row], z.as_ref().map_or(0, |z| z[row])]
            .map(|cells| cells as isize)
            .into(),
        first_hit: first_hit[row],
        time: time[row],
        found: found[row] != 0,
        crossed_seam: crossed_seam[row] != 0,
        guard_moves: guard_moves.as_ref().map(|moves| moves[row]),
        hits: hits.as_ref().map(|hits| hits[row]),
        resampled_times: resampled_times(row),
    };
    Ok((0..episode.len()).map(row).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stored(name: &str) -> Trials {
        load(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/formats").join(name))
            .unwrap()
            .0
    }

    #[test]
    fn version_1_opens_with_an_unknown_share_for_the_guard() {
        let summary = stored("results-1/trials.parquet").summary();
        assert_eq!((summary.episodes, summary.steps), (20, 136));
        assert!(summary.guard_share.is_nan());
    }

    #[test]
    fn version_2_opens_whole() {
        let Trials { rows, conditions } = stored("trials-2.parquet");
        assert_eq!((conditions.axes, conditions.searchers), (3, 2));
        assert_eq!(
            (rows[4].start, rows[4].time, rows[4].guard_moves),
            ([1, 0, 1].into(), 5, Some(0))
        );
    }
}
