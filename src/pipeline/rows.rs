//! A search's description as its row in the report.

use std::path::Path;

use plumetrace_base::settings::{Flag, Role};
use plumetrace_report::{SearchEntry, SettingValues, mark_differences};
use plumetrace_search::policies::OPENING_PREFIX;
use plumetrace_stages::{search::SearchSettings, solve::SolveSettings};
use serde::Serialize;
use serde_json::{Value, to_value};

use super::{
    description::{Member, SOLVED, SearchDescription},
    keys::StudyKeys,
};

/// The settings that figures are drawn against, which have fields of their own in a row.
const OWN_FIELDS: [&str; 8] =
    ["fitted", "aware", "history", "alpha", "flow_time", "lookahead", "world", "world_history"];

/// The rows of each problem's searches, as yet without files.
pub(super) fn of_searches(problems: &[Vec<SearchDescription>]) -> Vec<Vec<SearchEntry>> {
    let searches = || problems.iter().flatten();
    let policies = searches().flat_map(|search| &search.team).filter(|member| !member.is_heuristic);
    let worlds = searches().filter_map(|search| search.settings.world.as_ref());
    let mut files: Vec<String> = policies.map(|member| member.name.clone()).collect();
    files.extend(worlds.map(ToString::to_string));
    files.sort();
    files.dedup();
    let rows = |searches: &Vec<_>| searches.iter().map(|search| row(search, &files)).collect();
    let mut rows: Vec<_> = problems.iter().map(rows).collect();
    mark_differences(&mut rows);
    rows
}

fn row(search: &SearchDescription, files: &[String]) -> SearchEntry {
    let SearchDescription { team, settings, .. } = search;
    let is_unusual = |member: &Member| member.guarded == member.is_heuristic;
    let alike = team.iter().all(|member| member.guarded == team[0].guarded);
    let name = |member: &Member| {
        let guard = match (!alike && is_unusual(member), member.guarded) {
            (false, _) => "",
            (true, true) => "guarded:",
            (true, false) => "unguarded:",
        };
        let part = if member.only_opening { OPENING_PREFIX } else { "" };
        let name = if member.is_heuristic || member.is_own {
            &member.name
        } else {
            shortened(&member.name, files, Path::file_stem)
        };
        format!("{guard}{part}{name}")
    };
    let world = settings
        .world
        .as_ref()
        .map(|world| shortened(&world.to_string(), files, Path::file_name).to_owned());
    let world = match settings.world_history {
        Some(history) => Some(format!(
            "{}with history {history}",
            world.map_or(String::new(), |name| name + " ")
        )),
        None => world,
    };
    let mut entry = SearchEntry {
        policy: team.iter().map(name).collect::<Vec<_>>().join(","),
        guard: (alike && team.iter().any(is_unusual)).then_some(team[0].guarded),
        lookahead: settings.lookahead,
        trained_on: Some(search.trained_on).filter(|&index| index != search.tested_on),
        fitted: settings.model.fitted,
        history: settings.model.history(),
        level_ratios: search.level_ratios.clone(),
        solver_seeds: Some(search.solver_seeds).filter(|&seeds| seeds > 1),
        world,
        alpha: settings.model.alpha,
        flow_time: settings.flow_time,
        tuning: solve_values(team),
        ..SearchEntry::default()
    };
    for (flag, value) in
        values::<SearchSettings>(settings).filter(|(flag, _)| !OWN_FIELDS.contains(&flag.name))
    {
        let group = match flag.role {
            Role::Condition => &mut entry.conditions,
            Role::Tuning => &mut entry.tuning,
            Role::Extent => &mut entry.extent,
        };
        group.insert(flag.name.to_owned(), value);
    }
    entry
}

/// A file goes by a part of its name, unless another of `files` has the same.
fn shortened<'a>(
    name: &'a str,
    files: &[String],
    part: fn(&Path) -> Option<&std::ffi::OsStr>,
) -> &'a str {
    let short = part(Path::new(name));
    let is_shared = files.iter().any(|other| other != name && part(Path::new(other)) == short);
    short.and_then(|short| short.to_str()).filter(|_| !is_shared).unwrap_or(name)
}

/// The members of a team share one table of them, of which `solved` takes the whole.
fn solve_values(team: &[Member]) -> SettingValues {
    let mut members: Vec<&Member> = team.iter().collect();
    members.sort_by_key(|member| member.name == SOLVED);
    let solves = members.into_iter().filter_map(|member| member.solve.as_ref());
    let key = |name| if name == "solver" { "solver".to_owned() } else { format!("solve_{name}") };
    solves.flat_map(values::<SolveSettings>).map(|(flag, value)| (key(flag.name), value)).collect()
}

/// Each key that has a value.
fn values<S: StudyKeys + Serialize>(settings: &S) -> impl Iterator<Item = (Flag, Value)> + use<S> {
    let nested = to_value(settings).expect("the keys of settings are text");
    S::keys().into_iter().filter_map(move |flag| {
        let value = find(&nested, flag.name).filter(|value| !value.is_null())?.clone();
        Some((flag, value))
    })
}

/// A group's settings stand beside the others as keys, but within the group when serialised.
fn find<'v>(settings: &'v Value, name: &str) -> Option<&'v Value> {
    let fields = settings.as_object()?;
    fields.get(name).or_else(|| fields.values().find_map(|group| find(group, name)))
}
