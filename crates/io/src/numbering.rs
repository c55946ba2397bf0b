//! The numbers in the names of a series of files.

use chrono::NaiveDateTime;
use plumetrace_plume::movie::Spacing;

/// The seconds of a name whose digits are a date, with or without a time: `2024-01-31_1200`.
pub fn date_in(name: &str) -> Option<f64> {
    let digits: String = name.chars().filter(char::is_ascii_digit).collect();
    let is_dated = matches!(digits.len(), 8 | 10 | 12 | 14) && ["19", "20"].contains(&&digits[..2]);
    let moment = NaiveDateTime::parse_from_str(&format!("{digits:0<14}"), "%Y%m%d%H%M%S").ok();
    moment.filter(|_| is_dated).map(|moment| moment.and_utc().timestamp() as f64)
}

pub fn are_distinct(steps: &[f64]) -> bool {
    let mut sorted = steps.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted.is_sorted_by(|a, b| a < b)
}

/// Whether 1.00, 1.01, 2.00, 2.01 are rather steps and ranks than decimals.
pub fn are_ranks<'a>(words: impl Iterator<Item = &'a str>, steps: &[f64]) -> bool {
    let ranks: Option<Vec<u64>> = words.map(|word| word.split_once('.')?.1.parse().ok()).collect();
    let (mut ranks, mut steps) = (ranks.unwrap_or_default(), steps.to_vec());
    ranks.sort_unstable();
    ranks.dedup();
    steps.sort_by(f64::total_cmp);
    let are_counted =
        ranks.len() > 1 && ranks[0] <= 1 && ranks.array_windows().all(|[a, b]| a + 1 == *b);
    let spacing = Spacing::of(&steps);
    // Decimals with a few files missing are even for the most part, and reach .9.
    let are_decimals = spacing.uneven.is_empty() || (ranks.len() == 10 && spacing.usual > 0.09);
    are_counted && ranks.len() < steps.len() && !are_decimals
}

/// Such as `12`, `0.5`, `1e-3`, `1.2.3`, and `-4` where the hyphen does not follow a word.
pub fn numbers_in(name: &str) -> Vec<&str> {
    let (bytes, mut numbers, mut end) = (name.as_bytes(), Vec::new(), 0);
    while let Some(start) = (end..bytes.len()).find(|&at| bytes[at].is_ascii_digit()) {
        end = start;
        loop {
            end += match bytes[end..] {
                [b'0'..=b'9', ..] => 1,
                [b'.', b'0'..=b'9', ..] => 2,
                [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => 3,
                _ => break,
            };
        }
        let is_negative =
            matches!(bytes[..start], [b'-'] | [.., b'=' | b'_' | b'-' | b' ' | b'/', b'-']);
        let word = &name[start - usize::from(is_negative)..end];
        if word.parse::<f64>().is_ok() {
            numbers.push(word)
        } else {
            numbers.extend(word.split('.'))
        }
    }
    numbers
}
