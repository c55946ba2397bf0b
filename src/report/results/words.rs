//! Searchers and their conditions, in words.

use crate::report::{
    manifest::{Problem, Protocol, Search},
    number::significant,
    style::Style,
    theme::distinct,
};

/// A label for the whole of `search.policy` comes before those of a team's members.
pub(super) fn policy_name(style: &Style, search: &Search) -> String {
    let members: Vec<&str> = search.policy.split(',').collect();
    let counted = |name: &&str| match members.iter().filter(|other| **other == *name).count() {
        1 => style.label(name),
        count => format!("{count} × {}", style.label(name)),
    };
    let team = || distinct(&members, |name| **name).into_iter().map(counted).collect::<Vec<_>>();
    let name = style.labels.get(&search.policy).cloned().unwrap_or_else(|| team().join(" + "));
    let options = listed([
        search.lookahead.map(|depth| format!("lookahead {depth}")),
        search.guard.map(|guard| if guard { "guarded" } else { "unguarded" }.to_owned()),
    ]);
    if options.is_empty() { name } else { format!("{name} ({options})") }
}

/// What sets a search apart from one that starts at a hit, in its own problem, with a true sensor.
pub(crate) fn conditions(protocol: &Protocol, world: Option<&str>) -> String {
    let start = protocol.start.as_deref().and_then(|start| {
        Some(match start.split_once(':').unwrap_or((start, "")) {
            ("hit", _) => return None,
            ("edge", _) => "starts on the downwind edge".to_owned(),
            ("distance", cells) => format!("starts {cells} cells away"),
            ("cell", cell) => format!("starts at ({cell})"),
            _ => format!("starts {start}"),
        })
    });
    let positive =
        |name: &str, value: f64| (value > 0.0).then(|| format!("{name} {}", significant(value, 3)));
    listed([
        world.map(|world| format!("in the world {world}")),
        start,
        (protocol.prior.as_deref() == Some("starts")).then(|| "prior from the starts".to_owned()),
        positive("source radius", protocol.source_radius),
        positive("false-alarm rate", protocol.false_alarm),
        positive("miss rate", protocol.miss),
    ])
}

/// The model or the wind.
pub(super) fn plume_title(style: &Style, problem: &Problem) -> String {
    let wind = problem.wind.map(|wind| format!("{} = {}", style.wind_label, significant(wind, 4)));
    listed([problem.model.clone(), problem.label.clone().or(wind)])
}

/// The levels that these multiples of the threshold make, if they add any to none and a hit.
pub(crate) fn levels_in_words(ratios: &[f64]) -> Option<String> {
    (!ratios.is_empty()).then(|| format!("{} levels", ratios.len() + 2))
}

pub(crate) fn listed(parts: impl IntoIterator<Item = Option<String>>) -> String {
    let parts: Vec<String> = parts.into_iter().flatten().filter(|part| !part.is_empty()).collect();
    parts.join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn teams_and_protocols_are_spelt_out() {
        let protocol =
            Protocol { start: Some("distance:9".into()), miss: 0.25, ..Protocol::default() };
        let policy = "infotaxis,greedy,infotaxis".into();
        let search = Search { policy, guard: Some(true), protocol, ..Search::default() };
        assert_eq!(policy_name(&Style::default(), &search), "2 × infotaxis + greedy (guarded)");
        assert_eq!(conditions(&search.protocol, None), "starts 9 cells away, miss rate 0.25");
        assert_eq!(conditions(&Protocol::default(), None), "");
    }
}
