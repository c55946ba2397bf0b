//! Paths in an HDF5 file with placeholders, such as `/Step#{step}/{axis}`.

use anyhow::{Context, Result};
use hdf5::Group;
use plumetrace_base::ensure_usage;

pub const STEP: &str = "{step}";
pub const SOURCE: &str = "{source}";
pub const AXIS: &str = "{axis}";

/// A path that fits a pattern.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Match {
    pub path: String,
    pub step: Option<f64>,
    /// The step as the path spells it.
    step_name: String,
    pub source: Option<String>,
}

impl Match {
    /// Another pattern's path for the same step and source.
    pub fn fill(&self, pattern: &str) -> String {
        pattern.replace(STEP, &self.step_name).replace(SOURCE, self.source.as_deref().unwrap_or(""))
    }
}

pub fn validate(pattern: &str) -> Result<()> {
    let rest =
        [STEP, SOURCE, AXIS].iter().fold(pattern.to_owned(), |rest, name| rest.replace(name, ""));
    ensure_usage!(
        !rest.contains(['{', '}']),
        "the pattern {pattern} has an unknown placeholder: there are {STEP}, {AXIS} and {SOURCE}"
    );
    Ok(())
}

/// The paths that fit `pattern` as far as its last `{step}` or `{source}`, in order of step.
///
/// The rest is left unchecked, so that a step that lacks its data is an error and not a gap.
pub fn find(root: &Group, pattern: &str) -> Result<Vec<Match>> {
    find_among(|folder| members(root, folder), pattern)
}

/// None, if there is no such group.
pub(super) fn members(root: &Group, folder: &str) -> Result<Vec<String>> {
    let Ok(group) = root.group(folder) else { return Ok(Vec::new()) };
    group.member_names().with_context(|| format!("cannot list {folder}"))
}

pub(super) fn find_among(
    members: impl Fn(&str) -> Result<Vec<String>>,
    pattern: &str,
) -> Result<Vec<Match>> {
    let mut matches = vec![Match::default()];
    for part in pattern.split('/').filter(|part| !part.is_empty()) {
        let mut longer = Vec::new();
        for parent in &matches {
            let child =
                |name: &str| Match { path: format!("{}/{name}", parent.path), ..parent.clone() };
            if !part.contains(STEP) && !part.contains(SOURCE) {
                longer.push(child(part));
                continue;
            }
            let folder = format!("{}/", parent.path);
            for name in members(&folder)? {
                longer.extend(fit(part, &name, child("")));
            }
        }
        matches = longer;
    }
    matches.sort_by(|a, b| a.step.unwrap_or(0.0).total_cmp(&b.step.unwrap_or(0.0)));
    Ok(matches)
}

/// Extends `found` by `name`, if that fits `part`.
fn fit(part: &str, name: &str, mut found: Match) -> Option<Match> {
    let Some(open) = part.find('{') else {
        found.path += name;
        return (part == name).then_some(found);
    };
    let name = name.strip_prefix(&part[..open])?;
    found.path += &part[..open];
    let (placeholder, rest) = part[open..].split_at(part[open..].find('}')? + 1);
    (1..=name.len()).rev().filter_map(|end| name.split_at_checked(end)).find_map(|(text, after)| {
        let mut found = found.clone();
        match placeholder {
            STEP => (found.step, found.step_name) = (Some(number(text)?), text.to_owned()),
            SOURCE => found.source = Some(text.to_owned()),
            _ => return None,
        }
        found.path += text;
        fit(rest, after, found)
    })
}

fn number(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite())
}

/// `path` with `{step}` in place of its last number, if it has one.
pub(crate) fn generalise(path: &str) -> Option<String> {
    let end = path.rfind(|c: char| c.is_ascii_digit())? + 1;
    let before = path[..end].trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let dots = path[before.len()..].chars().take_while(|&c| c == '.').count();
    Some(format!("{}{STEP}{}", &path[..before.len() + dots], &path[end..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_fit_with_padding_and_sources() {
        let fitted = |part, name| fit(part, name, Match::default());
        assert_eq!(fitted("Step#{step}", "Step#007").unwrap().step, Some(7.0));
        assert_eq!(fitted("Step#{step}", "Step#old"), None);
        let all = fitted("x_{source}_{step}", "x_left_1_0.5").unwrap();
        assert_eq!(all.path, "x_left_1_0.5");
        assert_eq!((all.source.as_deref(), all.step), (Some("left_1"), Some(0.5)));
        assert_eq!(generalise("/run2/t.0.25/x").unwrap(), "/run2/t.{step}/x");
    }
}
