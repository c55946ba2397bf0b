//! Units of time and length, as the CF conventions spell them.

use chrono::NaiveDate;

const DAY: f64 = 86_400.0;
/// The tropical year of UDUNITS.
const YEAR: f64 = 365.242_198_781 * DAY;
const TIMES: [(&[&str], f64); 13] = [
    (&["ns", "nsec", "nanosec", "nanosecond"], 1e-9),
    (&["us", "µs", "μs", "usec", "microsec", "microsecond"], 1e-6),
    (&["ms", "msec", "millisec", "millisecond"], 1e-3),
    (&["s", "sec", "second"], 1.0),
    (&["min", "minute"], 60.0),
    (&["h", "hr", "hour"], 3600.0),
    (&["d", "day"], DAY),
    (&["week"], 7.0 * DAY),
    (&["month"], YEAR / 12.0),
    (&["yr", "year"], YEAR),
    (&["common_year"], 365.0 * DAY),
    (&["leap_year"], 366.0 * DAY),
    (&["julian_year"], 365.25 * DAY),
];
const LENGTHS: [(&[&str], f64); 5] = [
    (&["um", "µm", "μm", "micron", "micrometer", "micrometre"], 1e-4),
    (&["mm", "millimeter", "millimetre"], 0.1),
    (&["cm", "centimeter", "centimetre"], 1.0),
    (&["m", "meter", "metre"], 100.0),
    (&["km", "kilometer", "kilometre"], 1e5),
];

fn look_up(table: &[(&[&str], f64)], unit: &str) -> Option<f64> {
    let unit = unit.trim().to_lowercase();
    let find = |unit: &str| table.iter().find(|(names, _)| names.contains(&unit));
    find(&unit).or_else(|| find(unit.strip_suffix('s')?)).map(|&(_, size)| size)
}

pub fn centimetres(unit: &str) -> Option<f64> {
    look_up(&LENGTHS, unit)
}

/// The factor and the offset that make seconds since 1970 of "days since 2000-1-1", or seconds of
/// "days". Files of one run may differ in both.
pub fn time_scale(units: &str, calendar: Option<&str>) -> Option<[f64; 2]> {
    let calendar = calendar.unwrap_or_default().to_lowercase();
    let mut words = units.split_whitespace();
    let scale = match look_up(&TIMES, words.next()?)? {
        long if calendar == "360_day" && [YEAR, YEAR / 12.0].contains(&long) => {
            (long / YEAR * 360.0).round() * DAY
        }
        scale => scale,
    };
    let Some(link) = words.next().map(str::to_lowercase) else { return Some([scale, 0.0]) };
    ["since", "after", "from", "ref", "@"].contains(&link.as_str()).then_some(())?;
    // Such as "seconds since release".
    Some([scale, epoch(&Vec::from_iter(words).join(" "), &calendar).unwrap_or(0.0)])
}

/// Such as `1992-10-8 15:15:42.5 -6:00`, in which all after the year may be left out.
fn epoch(text: &str, calendar: &str) -> Option<f64> {
    let text = text.to_uppercase();
    let text = text.trim_end_matches("UTC").trim_end_matches("GMT").trim_end_matches('Z').trim();
    let (date, rest) = text.split_once([' ', 'T']).unwrap_or((text, ""));
    let (time, zone) = rest.split_at(rest.find(['+', '-']).unwrap_or(rest.len()));
    let (time, zone) = time.trim().split_once(' ').unwrap_or((time, zone));
    let date: Vec<u32> = date.split('-').map(|part| part.parse().ok()).collect::<Option<_>>()?;
    let [year, month, day] = [0, 1, 2].map(|part| date.get(part).copied().unwrap_or(1));
    let east = match zone.trim_start_matches(['+', '-']) {
        digits if digits.len() > 2 && !digits.contains(':') => {
            let (hours, minutes) = digits.split_at_checked(digits.len() - 2)?;
            clock(&format!("{hours}:{minutes}"))?
        }
        spelled => clock(spelled)?,
    };
    let east = if zone.starts_with('-') { -east } else { east };
    Some(days(i32::try_from(year).ok()?, month, day, calendar)? * DAY + clock(time)? - east)
}

fn clock(text: &str) -> Option<f64> {
    let parts = text.trim().split(':').filter(|part| !part.is_empty()).zip([3600.0, 60.0, 1.0]);
    parts.map(|(part, seconds)| Some(part.parse::<f64>().ok()? * seconds)).sum()
}

/// Since the first day of 1970 in that calendar.
fn days(year: i32, month: u32, day: u32, calendar: &str) -> Option<f64> {
    let since = |first_year: i32, year: i32| {
        let first = NaiveDate::from_ymd_opt(first_year, 1, 1)?;
        Some((NaiveDate::from_ymd_opt(year, month, day)? - first).num_days() as f64)
    };
    let years = f64::from(year) - 1970.0;
    Some(match calendar {
        "360_day" => 360.0 * years + 30.0 * (f64::from(month) - 1.0) + f64::from(day) - 1.0,
        "noleap" | "365_day" => 365.0 * years + since(1970, 1970)?,
        "all_leap" | "366_day" => 366.0 * years + since(1972, 1972)?,
        _ => since(1970, year)?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_of_time_are_read_in_each_spelling() {
        for (units, calendar, expected) in [
            ("s since 1970-1-1", None, [1.0, 0.0]),
            ("Hours since 1970-01-02T00:00:00Z", None, [3600.0, DAY]),
            ("hrs after 1970-1-1 6:0:0 -6:00", None, [3600.0, DAY / 2.0]),
            ("ms since 1970-01-01 01:30 +0130", None, [1e-3, 0.0]),
            ("d since 0001-01-01 00:00:0.0 UTC", None, [DAY, -719_162.0 * DAY]),
            ("days since 1973-03-01", Some("noleap"), [DAY, 1154.0 * DAY]),
            ("months since 1971-02-30", Some("360_day"), [30.0 * DAY, 419.0 * DAY]),
            ("minutes", None, [60.0, 0.0]),
            ("seconds since release", None, [1.0, 0.0]),
        ] {
            assert_eq!(time_scale(units, calendar), Some(expected), "{units}");
        }
        assert_eq!(time_scale("m", None), None);
        assert_eq!(time_scale("s m-1", None), None);
        assert_eq!(centimetres("Metres"), Some(100.0));
    }
}
