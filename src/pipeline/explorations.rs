//! Plans a study's `[[explore]]` tables: a job for every combination of each one's lists.

use std::{
    num::NonZeroUsize,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use plumetrace_base::{ensure_usage, monitor::Monitor, shard::Shard};
use plumetrace_explore::{AgentKind, ExploreSettings, Room, RoomSettings};
use plumetrace_stages::explore;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    input::Input,
    job::Task,
    plan::{Plan, labelled},
    tables::List,
};

const MAX_COMBINATIONS: usize = 10_000;
const BYTES_PER_RUN: u64 = 1500;
const DRAWING_DATA_BYTES: u64 = 400_000;

#[derive(Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct ExploreTable {
    room: List<String>,
    size: List<usize>,
    unique_fraction: List<f64>,
    agent: List<AgentKind>,
    slip: Option<f64>,
    jumps: Option<usize>,
    clones: Option<usize>,
    walk_length: Option<usize>,
    runs: usize,
    budget: usize,
    score_at: Option<usize>,
    checkpoints: List<usize>,
    shards: NonZeroUsize,
    seed: Option<u64>,
}

impl Default for ExploreTable {
    fn default() -> Self {
        Self {
            room: List::default(),
            size: List::default(),
            unique_fraction: List::default(),
            agent: List(vec![AgentKind::Random, AgentKind::Efex, AgentKind::Adaptive]),
            slip: None,
            jumps: None,
            clones: None,
            walk_length: None,
            runs: ExploreSettings::default().runs,
            budget: ExploreSettings::default().budget,
            score_at: None,
            checkpoints: List::default(),
            shards: NonZeroUsize::MIN,
            seed: None,
        }
    }
}

/// The file of each exploration, as the results folder sees it.
pub(super) fn plan(
    tables: &[ExploreTable],
    seed: u64,
    home: &Path,
    plan: &mut Plan,
) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for (number, table) in (1..).zip(tables) {
        let planned = table.plan(seed, home, plan);
        for file in planned.with_context(|| format!("[[explore]] number {number}"))? {
            if !files.contains(&file) {
                files.push(file);
            }
        }
    }
    Ok(files)
}

impl ExploreTable {
    fn plan(&self, study_seed: u64, home: &Path, plan: &mut Plan) -> Result<Vec<PathBuf>> {
        ensure_usage!(!self.room.is_empty(), "`room` must name a room or a map file");
        ensure_usage!(!self.agent.is_empty(), "`agent` needs at least one value");
        let lists =
            [self.room.len(), self.size.len(), self.unique_fraction.len(), self.agent.len()];
        let combinations = lists.iter().fold(1, |all, &len| len.max(1).saturating_mul(all));
        ensure_usage!(combinations <= MAX_COMBINATIONS, "over {MAX_COMBINATIONS} combinations");
        let mut files = Vec::new();
        for mut room in self.rooms() {
            let label = room_label(&room);
            let map = room.room.file().map(|map| home.join(map)).filter(|map| map.exists());
            let map = map.map(|map| Input::user(&map)).transpose()?;
            if map.is_some() {
                room.room = Room::Map(String::new());
            }
            for &agent in self.agent.iter() {
                let settings = self.settings(room.clone(), agent, study_seed);
                let part = |shard| Explore {
                    map: map.clone(),
                    settings: ExploreSettings { shard, ..settings.clone() },
                };
                explore::prepare(&part(Shard { index: 1, count: self.shards.get() }).located())?;
                let label = labelled([&label, agent.name()]);
                let file = plan.add_sharded(&label, self.shards, Explore::FILE, part)?;
                files.push(file.in_results());
            }
        }
        Ok(files)
    }

    fn rooms(&self) -> impl Iterator<Item = RoomSettings> {
        self.room.iter().flat_map(move |name| {
            or_default(&self.size).flat_map(move |size| {
                or_default(&self.unique_fraction).map(move |unique_fraction| RoomSettings {
                    room: Room::named(name),
                    size,
                    unique_fraction,
                    slip: self.slip,
                    jumps: self.jumps,
                })
            })
        })
    }

    fn settings(&self, room: RoomSettings, agent: AgentKind, study_seed: u64) -> ExploreSettings {
        ExploreSettings {
            room,
            agent,
            runs: self.runs,
            budget: self.budget,
            score_at: self.score_at,
            checkpoints: self.checkpoints.to_vec(),
            clones: self.clones,
            walk_length: self.walk_length.filter(|_| agent == AgentKind::Efex),
            portrait: true,
            seed: self.seed.unwrap_or(study_seed),
            shard: Shard::WHOLE,
        }
    }
}

/// Each value, or `None` for the room's own if there are none.
fn or_default<T: Copy>(values: &[T]) -> impl Iterator<Item = Option<T>> {
    values.iter().copied().map(Some).chain(values.is_empty().then_some(None))
}

fn room_label(room: &RoomSettings) -> String {
    let size = room.size.map(|size| format!("size {size}"));
    let fraction = room.unique_fraction.map(|fraction| format!("unique {fraction}"));
    let jumps = room.jumps.map(|jumps| format!("jumps {jumps}"));
    labelled([Some(room.room.to_string()), size, fraction, jumps].into_iter().flatten())
}

#[derive(Serialize)]
struct Explore {
    /// In place of a built-in room's name.
    map: Option<Input>,
    settings: ExploreSettings,
}

impl Explore {
    const FILE: &str = "runs.json";

    fn located(&self) -> ExploreSettings {
        let mut settings = self.settings.clone();
        if let Some(map) = &self.map {
            settings.room.room = Room::Map(map.path().display().to_string());
        }
        settings
    }
}

impl Task for Explore {
    const KIND: &'static str = "explore";

    fn inputs(&self) -> Vec<&Input> {
        self.map.iter().collect()
    }

    fn run(&self, folder: &Path, monitor: &Monitor) -> Result<Value> {
        Ok(serde_json::to_value(explore::run(
            &self.located(),
            Some(&folder.join(Self::FILE)),
            monitor,
        )?)?)
    }

    fn disk_bytes(&self) -> u64 {
        DRAWING_DATA_BYTES
            + BYTES_PER_RUN * self.settings.shard.range(self.settings.runs).len() as u64
    }
}
