//! Users' names for symbols, actions and states, and the numbers that stand for them.

use plumetrace_base::delimited::Heading;
use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

pub(super) const ACTION: Heading = &["action", "actions", "act", "a"];
pub(super) const OBSERVATION: Heading = &["observation", "observations", "obs", "symbol"];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Names {
    pub symbols: Vec<String>,
    pub actions: Vec<String>,
}

/// Numbers names in the order of their first appearance.
#[derive(Default)]
pub(super) struct Numbering {
    pub names: Vec<String>,
    /// By every spelling met.
    numbers: FxHashMap<String, u32>,
}

impl Numbering {
    pub fn of(names: &[String]) -> Self {
        let spellings = names.iter().map(|name| canonical(name)).zip(0..);
        let numbers = spellings.chain(names.iter().cloned().zip(0..)).collect();
        Self { names: names.to_vec(), numbers }
    }

    /// Two words that differ only in case or a full stop, and so may be one name mistyped.
    pub fn lookalikes(&self) -> Option<[&str; 2]> {
        let mut seen = FxHashMap::default();
        self.names.iter().filter(|name| name.len() > 1).find_map(|name| {
            Some([seen.insert(name.trim_end_matches('.').to_lowercase(), name.as_str())?, name])
        })
    }

    pub fn number(&mut self, spelling: &str) -> u32 {
        self.numbers.get(spelling).copied().unwrap_or_else(|| {
            let number = *self.numbers.entry(canonical(spelling)).or_insert_with_key(|name| {
                self.names.push(name.clone());
                self.names.len() as u32 - 1
            });
            self.numbers.insert(spelling.to_owned(), number);
            number
        })
    }
}

/// Composes accents, and undoes what pandas and NumPy do to numbers: `1.0` and `1.000e+00` are `1`.
/// `1.10` stays, since it may be the name after `1.9`.
fn canonical(name: &str) -> String {
    let is_exact = |value: &f64| value.abs() < 2_f64.powi(f64::MANTISSA_DIGITS as i32);
    let number = name.contains('.').then(|| name.parse().ok()).flatten().filter(is_exact);
    match number {
        Some(value) if value.fract() == 0.0 || name.contains(['e', 'E']) => {
            (value + 0.0).to_string()
        }
        _ => name.nfc().collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_name_share_a_number() {
        let mut numbering = Numbering::default();
        let spellings = "1.0 1 1.000e+00 caf\u{e9} cafe\u{301} 1.1 1.10 01 -0.0 0 5.0e-01 0.5 1e0";
        let numbers: Vec<u32> = spellings.split(' ').map(|name| numbering.number(name)).collect();
        assert_eq!(numbers, [0, 0, 0, 1, 1, 2, 3, 4, 5, 5, 6, 6, 7]);
        assert_eq!(numbering.names[..2], ["1", "caf\u{e9}"]);
        assert_eq!(Numbering::of(&["x".into(), "2.0".into()]).number("2"), 1);
    }
}
