//! Numbers as a journal prints them.

use plumetrace_search::episodes::Difference;

/// The decimal places that an uncertainty justifies: one digit of it, or two if it starts with 1.
/// Negative places round to tens, hundreds and so on.
pub(super) fn places_for(uncertainty: f64) -> i32 {
    -(uncertainty / 1.95).log10().floor() as i32
}

/// The same for an interval. One that excludes zero is never rounded so that it seems to hold it.
pub(super) fn places_between(low: f64, high: f64) -> Option<i32> {
    let (reach, nearest) = ((high - low) / 2.0, low.max(-high));
    let places = (reach.is_normal() && reach > 0.0).then(|| places_for(reach))?;
    let needed = if nearest > 0.0 { -(nearest / 0.5).log10().floor() as i32 } else { places };
    Some(needed.clamp(places, places + 3))
}

/// An estimate and the ends of its interval, rounded alike.
pub(super) fn with_interval(Difference { mean, low, high, .. }: Difference) -> [String; 3] {
    let places = places_between(low, high);
    [mean, low, high]
        .map(|value| places.map_or(significant(value, 3), |places| typeset(value, places)))
}

/// Plain ASCII, with no sign on a zero.
pub(super) fn fixed(value: f64, places: i32) -> String {
    let unit = 10f64.powi(-places.min(0));
    let value = if places < 0 { (value / unit).round() * unit } else { value };
    let text = format!("{value:.*}", places.max(0) as usize);
    let zero = text.chars().all(|c| matches!(c, '-' | '0' | '.'));
    if zero { text.replace('-', "") } else { text }
}

pub(super) fn round_to_digits(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}

/// With a true minus sign, and commas in numbers of five digits or more.
pub(super) fn typeset(value: f64, places: i32) -> String {
    let text = fixed(value, places);
    let (sign, text) = text.strip_prefix('-').map_or(("", text.as_str()), |rest| ("−", rest));
    let (whole, fraction) = text.split_at(text.find('.').unwrap_or(text.len()));
    let group = if whole.len() > 4 { 3 } else { 4 };
    let groups = whole.as_bytes().rchunks(group).rev().map(String::from_utf8_lossy);
    format!("{sign}{}{fraction}", groups.collect::<Vec<_>>().join(","))
}

pub(super) fn count(value: usize) -> String {
    typeset(value as f64, 0)
}

/// At most `digits` significant digits, with a power of ten where that is shorter.
pub(super) fn significant(value: f64, digits: usize) -> String {
    let value = round_to_digits(value, digits);
    if value.is_normal() && !(1e-3..1e6).contains(&value.abs()) {
        return scientific(value);
    }
    let places = value.to_string().split_once('.').map_or(0, |(_, fraction)| fraction.len());
    typeset(value, places as i32)
}

pub(super) fn scientific(value: f64) -> String {
    let text = format!("{:e}", round_to_digits(value, 12)).replace('-', "−");
    match text.split_once('e') {
        Some(("0" | "−0", _)) => "0".to_owned(),
        Some(("1", power)) => format!("10^{{{power}}}"),
        Some((mantissa, power)) => format!("{mantissa}×10^{{{power}}}"),
        None => text,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_round_to_their_uncertainty() {
        let pair = |value, error| [value, error].map(|v| typeset(v, places_for(error))).join(" ");
        assert_eq!(pair(39.4321, 0.2345), "39.4 0.2");
        assert_eq!(pair(0.09512, 0.00092), "0.0951 0.0009");
        assert_eq!(pair(13.912, 0.137), "13.91 0.14");
        assert_eq!(pair(13.912, 0.0996), "13.91 0.10");
        assert_eq!(pair(120_991.0, 4321.0), "121,000 4000");
        assert_eq!(pair(-0.04, 0.3), "0.0 0.3");
    }

    #[test]
    fn a_clear_interval_does_not_round_to_zero() {
        let ends = |low, high| {
            with_interval(Difference { mean: low, stderr: 0.0, low, high })[1..].join(" ")
        };
        assert_eq!(
            [ends(0.04, 1.3), ends(-7.0, -0.3), ends(-0.04, 1.3)],
            ["0.04 1.30", "−7.0 −0.3", "0.0 1.3"]
        );
    }

    #[test]
    fn extreme_values_get_powers_of_ten() {
        assert_eq!(significant(9.9999e-5, 3), "10^{−4}");
        assert_eq!(significant(-2.5e7, 3), "−2.5×10^{7}");
        assert_eq!(significant(1.5, 3), "1.5");
        assert_eq!(significant(0.0, 3), "0");
    }
}
