//! What the sections share: labels, colours, and steps to cover.

use std::path::Path;

use plumetrace_explore::AgentKind;
use plumetrace_io::formats::exploration::Exploration;

use super::sample::Sample;
use crate::{
    number::count,
    plot::{Colour, Marker, PALETTE},
    table::{Entry, Table},
};

pub(super) fn colour(agent: AgentKind) -> Colour {
    match agent {
        AgentKind::Efex => PALETTE[0],
        AgentKind::Random => PALETTE[1],
        AgentKind::Adaptive => PALETTE[2],
        AgentKind::Max => PALETTE[3],
    }
}

pub(super) fn marker(agent: AgentKind) -> Marker {
    match agent {
        AgentKind::Efex => Marker::Circle,
        AgentKind::Random => Marker::Square,
        AgentKind::Adaptive => Marker::Triangle,
        AgentKind::Max => Marker::Diamond,
    }
}

/// The explorations that share each key, in the order of the study.
pub(super) fn grouped<'a, K: PartialEq>(
    all: &[&'a Exploration],
    key: impl Fn(&Exploration) -> K,
) -> Vec<Vec<&'a Exploration>> {
    let mut groups: Vec<Vec<&Exploration>> = Vec::new();
    for &one in all {
        match groups.iter_mut().find(|group| key(group[0]) == key(one)) {
            Some(group) => group.push(one),
            None => groups.push(vec![one]),
        }
    }
    groups
}

/// The agent, with those of its settings that the study chose.
pub(super) fn agent_label(one: &Exploration) -> String {
    let mut label = one.settings.agent.name().to_owned();
    label.extend(one.settings.walk_length.map(|length| format!(", $L$ = {length}")));
    label.extend(one.settings.clones.map(|clones| format!(", {clones} clones")));
    label
}

pub(super) fn room_label(one: &Exploration) -> String {
    let room = &one.settings.room;
    let name = room.room.to_string();
    let name = Path::new(&name).file_name().unwrap_or_default().to_string_lossy();
    let mut label = name.into_owned();
    label.extend(room.size.map(|size| format!(", size {size}")));
    label.extend(room.slip.map(|slip| format!(", slip {slip}")));
    label
}

pub(super) fn unique_fraction(one: &Exploration) -> f64 {
    let own = one.room.sizes.symbols as f64 / one.room.states as f64;
    one.settings.room.unique_fraction.unwrap_or((100.0 * own).round() / 100.0)
}

pub(super) fn out_of_budget(one: &Exploration) -> usize {
    one.runs.iter().filter(|run| run.steps_to_cover.is_none()).count()
}

/// A run whose budget ran out counts with the steps that it took, which gives a lower bound.
pub(super) fn steps_to_cover(one: &Exploration) -> Sample {
    one.runs.iter().map(|run| run.steps_to_cover.unwrap_or(run.steps_taken) as f64).collect()
}

pub(super) fn steps_entry(one: &Exploration) -> Entry {
    let steps = steps_to_cover(one);
    match out_of_budget(one) {
        0 => steps.estimate(),
        _ => format!("> {}", count(steps.mean() as usize)).into(),
    }
}

/// The slowest run's steps over the median, if all finished.
pub(super) fn tail_entry(one: &Exploration) -> Entry {
    let steps = steps_to_cover(one);
    let ratio = (10.0 * steps.quantile(1.0) / steps.quantile(0.5)).round() / 10.0;
    if out_of_budget(one) == 0 { Entry::Number(ratio) } else { Entry::Missing }
}

/// Adds the columns that say how many runs there were, and how many did not finish.
pub(super) fn with_run_counts(table: Table, rows: &[&Exploration]) -> Table {
    let unfinished = rows.iter().map(|one| Entry::Count(out_of_budget(one)));
    table.column("runs", "Runs", rows.iter().map(|one| Entry::Count(one.runs.len()))).column(
        "runs_out_of_budget",
        "Out of budget",
        unfinished,
    )
}
