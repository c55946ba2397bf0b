//! Searchers and their conditions, in words.

use plumetrace_base::settings::as_typed;
use plumetrace_search::policies::Heuristic;
use serde_json::Value;

use crate::{
    entry::SearchEntry,
    manifest::{Manifest, Problem},
    number::significant,
    style::Style,
    theme::distinct,
};

/// A label for the whole of `policy` comes before those of a team's members.
pub(crate) fn team_name(style: &Style, policy: &str) -> String {
    let members: Vec<&str> = policy.split(',').collect();
    let counted = |name: &&str| match members.iter().filter(|other| **other == *name).count() {
        1 => style.label(name),
        count => format!("{count} × {}", style.label(name)),
    };
    let team = || distinct(&members, |name| **name).into_iter().map(counted).collect::<Vec<_>>();
    style.labels.get(policy).cloned().unwrap_or_else(|| team().join(" + "))
}

pub(super) fn policy_name(manifest: &Manifest, search: &SearchEntry) -> String {
    let name = team_name(&manifest.style, &search.policy);
    let options = listed([
        search.lookahead.map(|depth| format!("lookahead {depth}")),
        lacks_guard(manifest, search).then(|| "unguarded".to_owned()),
        Some(search.varied_words(&search.tuning)),
    ]);
    if options.is_empty() { name } else { format!("{name} ({options})") }
}

/// Whether a reader of the study would expect it to have the guard that it lacks.
fn lacks_guard(manifest: &Manifest, search: &SearchEntry) -> bool {
    let misleads = |other: &SearchEntry| {
        other.guarded() == Some(true)
            && (other.policy == search.policy || Heuristic::keeps_belief(&search.policy))
    };
    let mut all = manifest.problems.iter().flat_map(|problem| &problem.searches);
    search.guarded() == Some(false) && all.any(misleads)
}

/// The conditions that a caption always states, unless they are the plain ones, and their words.
const STATED: [(&str, &str); 6] = [
    ("start", "starts"),
    ("prior", "prior from the"),
    ("source_radius", "source radius"),
    ("false_alarm", "false-alarm rate"),
    ("miss", "miss rate"),
    ("walls", "walls"),
];

/// The value of a stated condition, unless the search starts at a hit in the open with a true sensor.
pub(crate) fn unusual<'a>(search: &'a SearchEntry, name: &str) -> Option<&'a Value> {
    let is_plain = |value: &&Value| {
        value.is_null() || **value == 0.0 || **value == "hit" || **value == "uniform"
    };
    search.conditions.get(name).filter(|value| !is_plain(value))
}

/// What sets a search apart from the plain one, and from the others of its problem.
pub(crate) fn condition_words(search: &SearchEntry, world: Option<&str>) -> String {
    let stated = STATED.map(|(name, words)| {
        let value = unusual(search, name)?;
        match value.as_str().map(|text| text.split_once(':').unwrap_or((text, ""))) {
            Some(("edge", _)) => Some("starts on the downwind edge".to_owned()),
            Some(("distance", cells)) => Some(format!("starts {cells} cells away")),
            Some(("hit-beyond", cells)) => Some(format!("starts at a hit over {cells} cells away")),
            Some(("region", ranges)) => Some(format!("starts in the cells {ranges}")),
            Some(("cell", cell)) => Some(format!("starts at ({cell})")),
            _ => setting_words(words, value),
        }
    });
    let mut others = search.conditions.clone();
    others.retain(|name, _| STATED.iter().all(|(stated, _)| name != stated));
    let world = world.map(|world| format!("in the world {world}"));
    listed([world].into_iter().chain(stated).chain([Some(search.varied_words(&others))]))
}

/// Such as `max time 20`. A switch is its name if it is on.
pub(crate) fn setting_words(name: &str, value: &Value) -> Option<String> {
    let name = name.replace('_', " ");
    match value {
        Value::Bool(on) => on.then_some(name),
        _ => as_typed(value).filter(|text| !text.is_empty()).map(|text| format!("{name} {text}")),
    }
}

/// The model or the wind.
pub(super) fn plume_title(style: &Style, problem: &Problem) -> String {
    let wind = problem.wind.map(|wind| format!("{} = {}", style.wind_label, significant(wind, 4)));
    listed([problem.model.clone(), problem.label.clone().or(wind)])
}

/// The levels that these multiples of the threshold make, if they add any to none and a hit.
pub fn levels_in_words(ratios: &[f64]) -> Option<String> {
    (!ratios.is_empty()).then(|| format!("{} levels", ratios.len() + 2))
}

pub fn listed(parts: impl IntoIterator<Item = Option<String>>) -> String {
    let parts: Vec<String> = parts.into_iter().flatten().filter(|part| !part.is_empty()).collect();
    parts.join(", ")
}

/// "a", "a and b", or "a, b and c".
pub fn in_words(items: impl IntoIterator<Item = String>) -> String {
    match &Vec::from_iter(items)[..] {
        [others @ .., last] if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        few => few.concat(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn teams_and_protocols_are_spelt_out() {
        let conditions = serde_json::json!({
            "start": "distance:9", "miss": 0.25, "false_alarm": 0.0, "max_time": 20, "seed": 3
        });
        let search = SearchEntry {
            policy: "infotaxis,greedy,infotaxis".into(),
            lookahead: Some(2),
            conditions: serde_json::from_value(conditions).unwrap(),
            varied: ["max_time".to_owned()].into(),
            ..SearchEntry::default()
        };
        assert_eq!(
            policy_name(&Manifest::default(), &search),
            "2 × infotaxis + greedy (lookahead 2)"
        );
        assert_eq!(
            condition_words(&search, None),
            "starts 9 cells away, miss rate 0.25, max time 20"
        );
        assert_eq!(condition_words(&SearchEntry::default(), None), "");
    }
}
