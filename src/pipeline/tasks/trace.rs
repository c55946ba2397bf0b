//! The job that records a search's paths for the figures.

use std::path::Path;

use anyhow::Result;
use plumetrace_base::{monitor::Monitor, shard::Shard};
use plumetrace_io::formats::{traces, trials};
use plumetrace_report::episode_to_trace;
use plumetrace_stages::search::{SearchSettings, Selection, illustrate, replay};
use serde::Serialize;
use serde_json::Value;

use super::search::SearchJob;
use crate::pipeline::{input::Input, job::Task};

const BELIEF_BYTES_PER_CELL: u64 = 200;
const PATH_BYTES: u64 = 400_000;

/// A searcher without hits turns back after it has visited about one cell in this many.
const CELLS_PER_STEP_WITHOUT_HITS: u64 = 6;

/// One episode with its beliefs, a path that meets no hit, and the first episodes' paths.
#[derive(Serialize)]
pub struct Trace {
    /// One for each solve that ran a share of the episodes.
    pub searches: Vec<SearchJob>,
    /// Groups of trials, of which the best are drawn together. The episode is typical of those.
    pub rivals: Vec<Vec<Input>>,
    /// The trials of a caller's policy. Only the episode is made, from the paths beside them.
    pub replayed: Option<Input>,
    #[serde(skip)]
    pub cells: u64,
}

impl Trace {
    pub const EPISODE_FILE: &str = "traces.h5";
    pub const NO_HITS_FILE: &str = "no-hits.h5";
    pub const PATHS_FILE: &str = "paths.parquet";
}

impl Task for Trace {
    const KIND: &'static str = "trace";

    fn inputs(&self) -> Vec<&Input> {
        self.searches
            .iter()
            .flat_map(Task::inputs)
            .chain(self.rivals.iter().flatten())
            .chain(&self.replayed)
            .collect()
    }

    fn run(&self, folder: &Path, monitor: &Monitor) -> Result<Value> {
        let load = |group: &Vec<Input>| -> Result<Vec<_>> {
            group.iter().map(|file| Ok(trials::load(file.path())?.0)).collect()
        };
        let rivals = self.rivals.iter().map(load).collect::<Result<Vec<_>>>()?;
        let episode = episode_to_trace(&rivals).unwrap_or(0);
        let steps = (self.cells / CELLS_PER_STEP_WITHOUT_HITS).clamp(300, 2000) as usize;
        let ran_it = |&(index, search): &(usize, &SearchJob)| {
            episode
                < Shard { index, count: self.searches.len() }.range(search.settings.episodes).end
        };
        let own = (1..).zip(&self.searches).find(ran_it);
        let settings = own.map_or(&self.searches[0], |(_, search)| search).complete()?;
        let settings = SearchSettings { traces: None, ..settings };
        let traces = match &self.replayed {
            Some(trials) => {
                let paths = Selection::Paths.file_beside(Some(trials.path()));
                vec![replay(&settings, episode, &paths, monitor)?]
            }
            None => {
                illustrate(&settings, (episode, steps), &folder.join(Self::PATHS_FILE), monitor)?
                    .into()
            }
        };
        for (file, trace) in [Self::EPISODE_FILE, Self::NO_HITS_FILE].into_iter().zip(traces) {
            traces::save(&folder.join(file), &[trace], &settings.provenance()?)?;
        }
        Ok(Value::Null)
    }

    fn disk_bytes(&self) -> u64 {
        PATH_BYTES + self.cells * BELIEF_BYTES_PER_CELL
    }
}
