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
        paths::{self, PathFile, PathWriter},
        traces,
        trials::{self, TrialWriter},
    },
    store::{ensure_writable, table::ensure_table_name},
};
use plumetrace_search::{
    episodes::{
        Conditions, Outcome, Runner, Summariser, Summary, TableError, Trace, Trial, Trials, World,
    },
    policies::DEFAULT_DISCOUNT,
};
use serde::Serialize;

use super::{
    agents::{Team, team},
    inputs::Inputs,
    resamples::{ResampledTimes, table_error},
    scene::{Mover, Scene},
    selection::Selection,
    settings::SearchSettings,
};

/// The beliefs of a search's traces take no more than this.
pub(super) const BELIEF_BYTES: usize = 256 << 20;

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
    pub paths: Option<PathFile>,
    /// With all that was taken from the tables.
    pub settings: SearchSettings,
}

/// A search whose trials are kept in memory, and its paths in a file with no name.
pub fn search(settings: &SearchSettings, inputs: Inputs, monitor: &Monitor) -> Result<Searched> {
    let mut rows = Vec::new();
    let folder = settings.keeps_paths().then(tempfile::tempdir).transpose()?;
    let paths = folder.as_ref().map(|folder| folder.path().join("paths.parquet"));
    let mut searched = stream(settings, inputs, paths.as_deref(), monitor, |trials, _| {
        rows.extend_from_slice(trials);
        Ok(())
    })?;
    searched.trials.rows = rows;
    searched.paths = paths.as_deref().map(PathFile::open).transpose()?;
    Ok(searched)
}

/// A search whose trials go to `output` as they come, and its traces beside it.
pub fn run(
    settings: &SearchSettings,
    inputs: Inputs,
    output: Option<&Path>,
    monitor: &Monitor,
) -> Result<SearchSummary> {
    let traces_file = ensure_outputs(output, settings.traces.as_ref(), &settings.files())?;
    let paths = traces_file.as_deref().filter(|_| settings.keeps_paths());
    let mut writer = output.map(TrialWriter::create).transpose()?;
    let searched = stream(settings, inputs, paths, monitor, |trials, conditions| {
        writer.as_mut().map_or(Ok(()), |writer| writer.push(trials, conditions))
    })?;
    let provenance = || searched.settings.provenance();
    if let Some(writer) = writer {
        writer.finish(searched.trials.conditions, settings.shard, provenance()?)?;
    }
    if let Some(path) = traces_file.as_ref().filter(|_| paths.is_none()) {
        traces::save(path, &searched.traces, &provenance()?)?;
    }
    Ok(SearchSummary { traces_file, ..searched.summary })
}

/// Checks both files before either is written, and returns that of the traces.
pub fn ensure_outputs(
    trials: Option<&Path>,
    selection: Option<&Selection>,
    inputs: &[PathBuf],
) -> Result<Option<PathBuf>> {
    if let Some(path) = trials {
        ensure_table_name(path)?;
        ensure_writable(path, &trials::TABLE, inputs)?;
    }
    let Some(selection) = selection else { return Ok(None) };
    let path = selection.file_beside(trials);
    match selection {
        Selection::Paths => ensure_writable(&path, &paths::TABLE, inputs)?,
        _ => ensure_writable(&path, &traces::FORMAT, inputs)?,
    }
    Ok(Some(path))
}

/// Hands `receive` the trials in order, and returns the rest of the result.
fn stream(
    settings: &SearchSettings,
    inputs: Inputs,
    paths: Option<&Path>,
    monitor: &Monitor,
    mut receive: impl FnMut(&[Trial], Conditions) -> Result<()>,
) -> Result<Searched> {
    if let Some(Selection::Episodes(numbers)) = &settings.traces {
        let last = settings.episodes.saturating_sub(1);
        ensure_usage!(numbers.iter().all(|&n| n <= last), "{TRACES}: the episodes are 0 to {last}");
    }
    let Scene { stepper: scene, clipped_cells, settings: resolved } =
        Scene::new(settings, inputs, Mover::Policies, monitor)?;
    let Team { agents, discount: own_discount, tuned } =
        team(settings, inputs, &scene.model, monitor)?;
    let environment = scene.environment(settings.seed);
    let mut runner = Runner::new(environment, &agents)?;
    runner.keeps_moves =
        paths.is_some() || settings.traces.is_some() && !runner.can_repeat_episodes();
    let (arena, sensors) = (scene.model.arena(), scene.world.sense_layout().sensors);
    let mut paths = paths.map(|path| PathWriter::create(path, arena, sensors)).transpose()?;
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
        if let Some(writer) = &mut paths {
            for outcome in &outcomes {
                monitor.check()?;
                environment.path(outcome, agents.len(), |step| writer.push(step))?;
            }
        }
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

    if let Some(writer) = paths {
        writer.finish(&resolved.provenance()?)?;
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
    let trace = |one: &Outcome| {
        environment.trace((one.trial.episode, &one.moves), agents.len(), &mut keeps_belief, monitor)
    };
    Ok(Searched {
        traces: chosen.iter().map(trace).collect::<Result<_>>()?,
        paths: None,
        summary: SearchSummary { statistics, decisions, seconds, traces_file: None },
        trials: Trials { rows: Vec::new(), conditions },
        settings: resolved,
    })
}
