//! Runs some of a search's episodes again under each resample of its tables, for its interval.

use anyhow::Result;
use plumetrace_base::monitor::Monitor;
use plumetrace_plume::likelihood::{RESAMPLES, SamplingError};
use plumetrace_search::{
    episodes::{Environment, Runner, TableError, resampled_stride},
    model::Model,
    policies::{Agent, Heuristic, Rule},
};

use super::{agents::team, inputs::Inputs, settings::SearchSettings};
use crate::model::ModelSettings;

/// How the tables' sampling enters the interval of a search in a movie.
pub(super) fn table_error(
    settings: &SearchSettings,
    model: &Model,
    agents: &[Agent],
) -> TableError {
    let mut searchers = settings.policies().iter().zip(agents);
    let uses_tables = searchers
        .any(|(name, agent)| agent.guarded || Heuristic::keeps_belief(&name.source.to_string()));
    // A caller's policy may learn or count, so it must meet each episode once.
    let is_external =
        agents.iter().any(|agent| matches!(agent.rule, Rule::External(_) | Rule::WithoutBelief(_)));
    match model.plume.map().map(|map| map.sampling_error).filter(|_| uses_tables && !is_external) {
        None | Some(SamplingError::None) => TableError::None,
        Some(SamplingError::CanBeResampled) => TableError::Resampled,
        Some(SamplingError::TooFewFrames(frames)) => TableError::TooFewFrames(frames),
        Some(SamplingError::Unrecorded) => TableError::Unrecorded,
    }
}

#[derive(Default)]
pub(super) struct ResampledTimes {
    stride: usize,
    /// The number of the first episode, over the stride.
    first: usize,
    times: Vec<[u32; RESAMPLES]>,
}

impl ResampledTimes {
    /// Only one resample's model is held at a time.
    pub fn new(
        settings: &SearchSettings,
        inputs: Inputs,
        environment: Environment,
        monitor: &Monitor,
    ) -> Result<Self> {
        let (episodes, stride) =
            (settings.shard.range(settings.episodes), resampled_stride(settings.episodes));
        let numbers = episodes.start.div_ceil(stride)..episodes.end.div_ceil(stride);
        let mut times = vec![[0; RESAMPLES]; numbers.len()];
        // The whole tables have given any warning that is due.
        let monitor = &monitor.relaying(|_| None);
        for resample in 0..RESAMPLES {
            let mut settings = settings.clone();
            if let Some(names) = settings.resampled_teams.get(resample) {
                settings.team = names.clone();
            }
            let model = ModelSettings { resample: Some(resample), ..settings.model_settings() };
            let model = model.load(inputs.model, monitor)?.model;
            let agents = team(&settings, inputs, &model, monitor)?.agents;
            let mut runner = Runner::new(Environment { model: &model, ..environment }, &agents)?;
            runner.stride = stride;
            for (times, trial) in times.iter_mut().zip(runner.trials(numbers.clone(), monitor)?) {
                times[resample] = trial.time as u32;
            }
        }
        Ok(Self { stride, first: numbers.start, times })
    }

    pub fn of(&self, episode: usize) -> Option<[u32; RESAMPLES]> {
        let is_run = !self.times.is_empty() && episode.is_multiple_of(self.stride);
        is_run.then(|| self.times[episode / self.stride - self.first])
    }
}
