//! From settings to trials, a summary and traces.

use std::{
    path::{Path, PathBuf},
    time::Instant,
};

use anyhow::Result;
use plumetrace_base::{
    ensure_usage,
    monitor::Monitor,
    settings::names::{MARGIN, TRACES},
};
use plumetrace_io::{
    formats::{
        traces,
        trials::{self, TrialWriter},
    },
    store::{Provenance, ensure_writable, table::ensure_table_name},
};
use plumetrace_search::{
    episodes::{
        Conditions, Outcome, Runner, Summariser, Summary, TableError, Trace, Trial, Trials, World,
    },
    policies::DEFAULT_DISCOUNT,
};
use serde::{Deserialize, Serialize};

use super::{
    agents::{Team, team},
    inputs::Inputs,
    resamples::{ResampledTimes, table_error},
    scene::{InSample, Scene},
    selection::Selection,
    settings::SearchSettings,
};

/// The beliefs of a search's traces take no more than this.
const BELIEF_BYTES: usize = 256 << 20;
/// A study's traces keep their beliefs for this many steps.
const BELIEFS_IN_A_STUDY: usize = 250;

#[derive(Clone, Serialize)]
pub struct SearchSummary {
    #[serde(flatten)]
    pub statistics: Summary,
    /// Moves computed: fewer than `steps` where episodes share a history.
    pub decisions: u64,
    /// Time spent on the episodes, without loading or writing.
    pub seconds: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub traces_file: Option<PathBuf>,
}

pub struct Searched {
    pub summary: SearchSummary,
    pub trials: Trials,
    pub traces: Vec<Trace>,
    /// With all that was taken from the tables.
    pub settings: SearchSettings,
}

/// A search whose trials are kept in memory.
pub fn search(settings: &SearchSettings, inputs: Inputs, monitor: &Monitor) -> Result<Searched> {
    let mut rows = Vec::new();
    let mut searched = stream(settings, inputs, monitor, |trials, _| {
        rows.extend_from_slice(trials);
        Ok(())
    })?;
    searched.trials.rows = rows;
    Ok(searched)
}

/// A search whose trials go to `output` as they come, and its traces beside it.
pub fn run(
    settings: &SearchSettings,
    output: Option<&Path>,
    monitor: &Monitor,
) -> Result<SearchSummary> {
    let traces_file = settings.traces.as_ref().map(|_| traces_beside(output));
    ensure_outputs(output, traces_file.as_deref(), &settings.files())?;
    let mut writer = output.map(TrialWriter::create).transpose()?;
    let searched = stream(settings, Inputs::default(), monitor, |trials, conditions| {
        writer.as_mut().map_or(Ok(()), |writer| writer.push(trials, conditions))
    })?;
    let provenance = || Provenance::new(&searched.settings, searched.settings.files());
    if let Some(writer) = writer {
        writer.finish(searched.trials.conditions, settings.shard, provenance()?)?;
    }
    if let Some(path) = &traces_file {
        traces::save(path, &searched.traces, &provenance()?)?;
    }
    Ok(SearchSummary { traces_file, ..searched.summary })
}

/// Checks both files before either is written.
pub fn ensure_outputs(
    trials: Option<&Path>,
    traces: Option<&Path>,
    inputs: &[PathBuf],
) -> Result<()> {
    if let Some(path) = trials {
        ensure_table_name(path)?;
        ensure_writable(path, &trials::TABLE, inputs)?;
    }
    traces.map_or(Ok(()), |path| ensure_writable(path, &traces::FORMAT, inputs))
}

pub fn traces_beside(trials: Option<&Path>) -> PathBuf {
    trials.map_or("traces.h5".into(), |trials| trials.with_extension("traces.h5"))
}

/// Hands `receive` the trials in order, and returns the rest of the result.
fn stream(
    settings: &SearchSettings,
    inputs: Inputs,
    monitor: &Monitor,
    mut receive: impl FnMut(&[Trial], Conditions) -> Result<()>,
) -> Result<Searched> {
    if let Some(Selection::Episodes(numbers)) = &settings.traces {
        let last = settings.episodes.saturating_sub(1);
        ensure_usage!(numbers.iter().all(|&n| n <= last), "{TRACES}: the episodes are 0 to {last}");
    }
    let Scene { stepper: scene, clipped_cells, settings: resolved } =
        Scene::new(settings, inputs, InSample::Refused, monitor)?;
    let Team { agents, discount: own_discount, tuned } =
        team(settings, inputs, &scene.model, monitor)?;
    let environment = scene.environment(settings.seed);
    let mut runner = Runner::new(environment, &agents)?;
    runner.keeps_moves = settings.traces.is_some() && !runner.can_repeat_episodes();
    let discount = settings.discount.or(own_discount).unwrap_or(DEFAULT_DISCOUNT);
    let movie = match &scene.world {
        World::Movie(world) => Some(world.searched(table_error(settings, &scene.model, &agents))),
        World::Model(_) => None,
    };
    let conditions = Conditions {
        in_movie: movie.is_some(),
        movie,
        guarded: Some(agents[0].guarded)
            .filter(|&first| agents.iter().all(|agent| agent.guarded == first)),
        clipped_cells,
        searchers: agents.len(),
        tuned,
        ..Conditions::in_model(scene.max_time, discount, scene.model.arena().axes())
    };

    let resampled = match conditions.is_resampled() {
        true => ResampledTimes::new(settings, inputs, environment, monitor)?,
        false => ResampledTimes::default(),
    };

    let (mut summariser, mut chosen, mut out_of_reach) =
        (Summariser::new(conditions), Vec::new(), 0);
    let (began, mut receiving) = (Instant::now(), 0.0);
    let decisions = runner.run(settings.shard.range(settings.episodes), monitor, |outcomes| {
        let trial =
            |one: &Outcome| Trial { resampled_times: resampled.of(one.trial.episode), ..one.trial };
        let (began, trials) = (Instant::now(), Vec::from_iter(outcomes.iter().map(trial)));
        trials.iter().for_each(|trial| summariser.add(trial));
        out_of_reach +=
            trials.iter().filter(|one| !one.found && environment.source(one).is_none()).count();
        if let Some(selection) = &settings.traces {
            selection.update_kept(&mut chosen, outcomes);
        }
        receive(&trials, conditions)?;
        receiving += began.elapsed().as_secs_f64();
        Ok(())
    })?;
    let (seconds, statistics) = (began.elapsed().as_secs_f64() - receiving, summariser.summary());
    if movie.is_some_and(|movie| movie.tables == TableError::Unrecorded) {
        monitor.warn(format!(
            "{} does not record its sampling error, so there are no intervals: count the tables again",
            settings.model.model
        ));
    } else if let Some(frames) = statistics.frames_needed.filter(|_| settings.shard.count == 1) {
        monitor.note(format!(
            "the movie is too short for intervals: they need about {frames} frames to search, and as many for the tables"
        ));
    }
    if out_of_reach > 0 {
        monitor.warn(format!(
            "in {out_of_reach} of {} episodes the source lay outside the searcher's arena, and they \
             count as failures; {MARGIN} widens the arena",
            statistics.episodes
        ));
    }

    if !runner.keeps_moves {
        let repeat = |one: &Outcome| runner.repeat(one.trial.episode, monitor);
        chosen = chosen.iter().map(repeat).collect::<Result<_>>()?;
    }
    let steps: usize = chosen.iter().map(|one| one.moves.len() / agents.len()).sum();
    let every =
        (steps * scene.model.arena().size() * size_of::<f32>()).div_ceil(BELIEF_BYTES).max(1);
    if every > 1 {
        monitor.note(format!("the traces are long, so they keep one belief in {every}"));
    }
    // Counted over all the traces, so that many short ones stay within the limit too.
    let mut seen = 0usize;
    let mut keeps_belief = |_| {
        seen += 1;
        (seen - 1).is_multiple_of(every)
    };
    let trace = |one| environment.trace(one, agents.len(), &mut keeps_belief, monitor);
    Ok(Searched {
        traces: chosen.iter().map(trace).collect::<Result<_>>()?,
        summary: SearchSummary { statistics, decisions, seconds, traces_file: None },
        trials: Trials { rows: Vec::new(), conditions },
        settings: resolved,
    })
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum TraceRequest {
    /// The first episodes.
    Episodes(usize),
    /// The same, with the beliefs.
    EpisodesWithBeliefs(usize),
    /// The episode of this number, with the beliefs.
    EpisodeWithBeliefs(usize),
    /// One path of this many steps, on which nothing is ever detected or found.
    NoHits(usize),
}

/// Episodes of the search with these settings, without running the others.
pub fn trace(
    settings: &SearchSettings,
    request: TraceRequest,
    monitor: &Monitor,
) -> Result<Vec<Trace>> {
    let scene = Scene::new(settings, Inputs::default(), InSample::Refused, monitor)?.stepper;
    let agents = team(settings, Inputs::default(), &scene.model, monitor)?.agents;
    let environment = scene.environment(settings.seed);
    let (numbers, beliefs) = match request {
        TraceRequest::Episodes(count) => (0..count, 0),
        TraceRequest::EpisodesWithBeliefs(count) => (0..count, BELIEFS_IN_A_STUDY),
        TraceRequest::EpisodeWithBeliefs(number) => (number..number + 1, BELIEFS_IN_A_STUDY),
        TraceRequest::NoHits(steps) => {
            return Ok(vec![environment.trace_no_hits(&agents, steps, monitor)?]);
        }
    };
    let fitting =
        BELIEF_BYTES / (numbers.len().max(1) * scene.model.arena().size() * size_of::<f32>());
    let runner = Runner::new(environment, &agents)?;
    let trace = |number| {
        let outcome = runner.repeat(number, monitor)?;
        environment.trace(&outcome, agents.len(), |step| step < beliefs.min(fitting), monitor)
    };
    numbers.map(trace).collect()
}
