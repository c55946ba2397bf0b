//! A search's settings in one flat table, so that any number among them can be an axis.

use serde_json::{Value, json};

use crate::entry::{SearchEntry, SettingValues};

/// Those of a study's search. The settings that have figures of their own are kept as text.
pub(super) fn of_entry(search: &SearchEntry) -> SettingValues {
    let text = |value: Option<f64>| value.map(|value| value.to_string());
    let is_heuristic = plumetrace_search::policies::Heuristic::is_built_in_name(&search.policy);
    let own = json!({
        "policy": search.policy,
        "guard": search.guard,
        "lookahead": search.lookahead.or(is_heuristic.then_some(1)),
        "fitted": search.fitted,
        "history": search.history.to_string(),
        "level_ratios": search.level_ratios,
        "world": search.world,
        "alpha": text(search.alpha),
        "flow_time": text(search.flow_time),
    });
    flattened(&json!([own, search.conditions, search.tuning]))
}

/// The values within `settings`, however they are grouped. A number within a name, as in
/// `distance:5` or `windy:rate=25`, becomes a setting of its own.
pub(crate) fn flattened(settings: &Value) -> SettingValues {
    let mut all = SettingValues::new();
    add(&mut all, "", settings);
    all
}

fn add(all: &mut SettingValues, name: &str, value: &Value) {
    match value {
        Value::Null => {}
        Value::Object(keys) => keys.iter().for_each(|(key, value)| add(all, key, value)),
        Value::Array(items) if name.is_empty() || items.len() == 1 => {
            items.iter().for_each(|item| add(all, name, item));
        }
        _ => {
            let split = value.as_str().and_then(numbers_within);
            let (value, numbers) = split.unwrap_or((value.clone(), Vec::new()));
            all.extend(numbers.into_iter().chain([(name.to_owned(), value)]));
        }
    }
}

fn numbers_within(text: &str) -> Option<(Value, Vec<(String, Value)>)> {
    let (kind, parts) =
        text.split_once(':').filter(|(kind, _)| kind.starts_with(char::is_alphabetic))?;
    let number = |part: &str| {
        let (name, number) = part.split_once('=').or((part == parts).then_some((kind, part)))?;
        Some((name.to_owned(), number.parse::<f64>().ok()?.into()))
    };
    Some((kind.into(), parts.split(',').map(number).collect::<Option<_>>()?))
}
