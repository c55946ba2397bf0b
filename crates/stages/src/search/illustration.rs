//! The episodes of a search that a report draws, without running the others.

use std::path::Path;

use anyhow::Result;
use plumetrace_base::monitor::Monitor;
use plumetrace_io::formats::paths::{PathFile, PathWriter};
use plumetrace_search::{
    episodes::{Runner, Stepper, Trace},
    policies::Choice,
};

use super::{
    agents::team,
    inputs::Inputs,
    run::BELIEF_BYTES,
    scene::{Mover, Scene},
    settings::SearchSettings,
};

/// A trace keeps its beliefs for this many steps.
const STEPS_WITH_BELIEFS: usize = 250;
/// The sample of paths has one episode in this many, within these limits.
const EPISODES_PER_PATH: usize = 5;
const PATHS: [usize; 2] = [200, 2000];

/// Returns `episode`, and a path of `length` moves without a hit. The first episodes' paths go to `paths`.
pub fn illustrate(
    settings: &SearchSettings,
    (episode, length): (usize, usize),
    paths: &Path,
    monitor: &Monitor,
) -> Result<[Trace; 2]> {
    let scene = Scene::new(settings, Inputs::default(), Mover::Policies, monitor)?.stepper;
    let agents = team(settings, Inputs::default(), &scene.model, monitor)?.agents;
    let environment = scene.environment(settings.seed);
    let mut runner = Runner::new(environment, &agents)?;
    runner.keeps_moves = true;
    let count =
        (settings.episodes / EPISODES_PER_PATH).clamp(PATHS[0], PATHS[1]).min(settings.episodes);
    let mut writer =
        PathWriter::create(paths, scene.model.arena(), scene.world.sense_layout().sensors)?;
    runner.run(0..count, monitor, |outcomes| {
        outcomes
            .iter()
            .try_for_each(|one| environment.path(one, agents.len(), |step| writer.push(step)))
    })?;
    writer.finish(&settings.provenance()?)?;
    let moves = runner.repeat(episode, monitor)?.moves;
    Ok([
        trace(&scene, settings, (episode, &moves), monitor)?,
        environment.trace_no_hits(&agents, length, monitor)?,
    ])
}

/// An episode from its stored path, for a policy that might not move the same way twice.
pub fn replay(
    settings: &SearchSettings,
    episode: usize,
    paths: &Path,
    monitor: &Monitor,
) -> Result<Trace> {
    let scene = Scene::new(settings, Inputs::default(), Mover::Policies, monitor)?.stepper;
    let mut moves = Vec::new();
    PathFile::open(paths)?.for_each(|row| {
        let is_wanted = row.episode == episode && row.step > 0;
        moves.extend(is_wanted.then_some(Choice { step: row.made, by_guard: row.by_guard }));
    })?;
    trace(&scene, settings, (episode, &moves), monitor)
}

fn trace(
    scene: &Stepper,
    settings: &SearchSettings,
    episode: (usize, &[Choice]),
    monitor: &Monitor,
) -> Result<Trace> {
    let fitting = BELIEF_BYTES / (scene.model.arena().size() * size_of::<f32>());
    let keeps_belief = |step| step < STEPS_WITH_BELIEFS.min(fitting);
    scene.environment(settings.seed).trace(
        episode,
        settings.policies().len(),
        keeps_belief,
        monitor,
    )
}
