//! The paths that policies take.

use anyhow::Result;

use super::{behaviour, columns::about_failures};
use crate::{
    number::significant,
    plot::{Axis, Figure, Layer, Ramp},
    replay::Player,
    results::{Case, Run, Study, TypicalEpisode},
    section::{Item, Section},
    space::{Episode, Field},
    theme::{HIT, probability_axis},
};

pub(super) fn section(study: &Study) -> Result<Section> {
    let (mut section, case) = (Section::new("Trajectories"), study.main());
    if let Some(typical) = case.typical() {
        section.figure(one_episode(case, &typical));
        section.items.extend(Player::of(case, &typical)?.map(Item::Replay));
    }
    section.figure(no_hits(case));
    section.figure(behaviour::time_spent(case));
    section.figure(behaviour::headings(case));
    Ok(section)
}

fn one_episode(case: &Case, typical: &TypicalEpisode) -> Figure {
    let (scene, hit) = (case.scene(), case.hit().filter(|hit| hit.axes > 1));
    let mut panels = Vec::new();
    for &(run, episode) in &typical.episodes {
        let time =
            |moves: f64| significant(run.clock.time(moves), if moves < 1000.0 { 3 } else { 6 });
        let title = format!(
            "{}: {} {}{} (mean {})",
            run.marked_name(),
            if episode.trace.found { "$T$ =" } else { "unfinished after" },
            time(episode.moves() as f64),
            if run.clock.seconds_per_move.is_some() { " s" } else { "" },
            time(run.capped_mean())
        );
        for &plane in scene.planes() {
            let behind =
                hit.as_ref().map(|hit| Layer::Heat(scene.scaled(hit.projected(plane, f64::max))));
            let panel =
                scene.path_panel(plane, if plane[1] == 1 { &title } else { "" }).with_all(behind);
            panels.push(scene.with_paths(panel, plane, episode, usize::MAX, run.look.0));
        }
    }
    let runs: Vec<&Run> = typical.episodes.iter().map(|&(run, _)| run).collect();
    let caption = format!(
        "One typical episode under each policy{}, with its capped mean in brackets. {}{}{}",
        case.setting_in_brackets(&runs),
        typical.rule(),
        scene.about_paths(),
        about_failures(&runs)
    );
    let axis = probability_axis(HIT, hit.iter().flat_map(Field::finite));
    scene
        .figure("trajectories", caption, panels)
        .colour_bar(axis, Ramp::Faint)
        .share_x()
        .share_y()
        .listed_as("A typical episode")
}

fn no_hits(case: &Case) -> Figure {
    let (scene, runs, mut panels) = (case.scene(), case.best_few(), Vec::new());
    for run in &runs {
        for (episode, &plane) in Episode::all(&run.no_hits)
            .take(1)
            .flat_map(|e| scene.planes().iter().map(move |p| (e, p)))
        {
            let paths: Vec<_> =
                episode.paths().iter().map(|path| scene.places(plane, path)).collect();
            let starts = scene.starts(&paths);
            let panel = scene.path_panel(plane, if plane[1] == 1 { &run.name } else { "" });
            panels.push(
                panel.with_all(paths.into_iter().map(Layer::Track)).with(starts).wind(scene.windy),
            );
        }
    }
    let caption = format!(
        "The path of each policy when no hit follows the first{}, measured from the start.{}",
        case.setting_in_brackets(&runs),
        scene.about_paths()
    );
    scene
        .figure("no-hit-trajectories", caption, panels)
        .colour_bar(Axis::linear("Moves since the hit"), Ramp::Course)
        .share_x()
        .share_y()
        .listed_as("Paths without hits")
}
