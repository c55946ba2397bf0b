//! What to suggest as the positions in a file of unknown layout.

use crate::arrays::{
    Entry,
    pattern::{self, AXIS},
};

/// A path with one of these in it holds some other vector.
const OTHER_VECTORS: [&str; 11] =
    ["vel", "speed", "moment", "acc", "force", "vort", "grad", "rhs", "offset", "spin", "orient"];
/// So does one that ends in such a name, with `#` for x, y and z.
const OTHER_SYMBOLS: [&str; 22] = [
    "u", "v", "w", "uu", "vv", "up", "vp", "uvw", "u#", "v#", "w#", "a#", "f#", "p#", "up#", "vp#",
    "u#p", "v#p", "#u", "#v", "#dot", "d#dt",
];

/// Patterns for what may be positions, the likelier first: datasets named x and y, tables, and
/// arrays with few columns.
pub fn position_candidates(entries: &[Entry]) -> Vec<String> {
    let has = |path: String| entries.iter().any(|entry| entry.path == path);
    let components = entries.iter().filter_map(|entry| {
        entry.path.rmatch_indices(['x', 'X']).find_map(|(at, _)| {
            let pattern = format!("{}{AXIS}{}", &entry.path[..at], &entry.path[at + 1..]);
            (has(pattern.replace(AXIS, "y")) || has(pattern.replace(AXIS, "Y"))).then_some(pattern)
        })
    });
    let has_columns = |entry: &&Entry| {
        let has_few = matches!(entry.shape.len(), 2 | 3)
            && entry.shape.iter().any(|length| matches!(length, 2 | 3));
        has_few || entry.record.is_table()
    };
    let arrays = entries.iter().filter(has_columns).map(|entry| entry.path.clone());
    let mut paths: Vec<String> =
        components.chain(arrays).filter(|path| !is_other_vector(path)).collect();
    paths.sort_by_key(|path| !(path.to_lowercase().contains("pos") || path.ends_with("/{axis}")));
    series_of(paths)
}

/// It goes by the last name in the path that is more than a number or an axis.
fn is_other_vector(path: &str) -> bool {
    let path = path.replace(AXIS, "#").to_lowercase();
    let letters = |name: &str| name.replace(|c: char| !c.is_alphabetic() && c != '#', "");
    let mut names = path.rsplit('/').map(letters);
    names.find(|name| !["", "#", "t", "step"].contains(&name.as_str())).is_some_and(|name| {
        let is_level = |word: &str| word == "vel" && name.contains("level");
        OTHER_SYMBOLS.contains(&name.as_str())
            || OTHER_VECTORS.iter().any(|word| name.contains(word) && !is_level(word))
    })
}

/// The paths, with one pattern in place of those that differ only in their last number.
pub(super) fn series_of(paths: Vec<String>) -> Vec<String> {
    let general: Vec<Option<String>> = paths.iter().map(|path| pattern::generalise(path)).collect();
    let is_shared =
        |pattern: &String| general.iter().flatten().filter(|other| *other == pattern).count() > 1;
    let mut patterns = Vec::new();
    for (path, general) in paths.into_iter().zip(&general) {
        let pattern = general.clone().filter(is_shared).unwrap_or(path);
        if !patterns.contains(&pattern) {
            patterns.push(pattern);
        }
    }
    patterns
}
