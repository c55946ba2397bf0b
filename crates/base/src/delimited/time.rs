//! Dates and times of day, as seconds.

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime};

/// Only orders that cannot be mistaken: 01/02/2024 may be in January or February.
const DATES: [&str; 7] =
    ["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d-%b-%Y", "%d %B %Y", "%B %d, %Y", "%Y.%m.%d"];
const TIMES: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p"];

/// Since 1970 for a date, which is in UTC unless it says otherwise; else since midnight.
pub fn seconds(text: &str) -> Option<f64> {
    let since_1970 = |moment: NaiveDateTime| {
        let moment = moment.and_utc();
        moment.timestamp() as f64 + f64::from(moment.timestamp_subsec_nanos()) / 1e9
    };
    let time_of_day = |text: &str| {
        let text = text.replace(',', ".");
        let time = TIMES.iter().find_map(|form| NaiveTime::parse_from_str(&text, form).ok())?;
        Some(since_1970(NaiveDate::default().and_time(time)))
    };
    let unzoned = text.trim_end_matches('Z');
    let dated = DATES.iter().find_map(|form| {
        // Two digits would pass for a year, in the wrong place.
        let (date, rest) = NaiveDate::parse_and_remainder(unzoned, form)
            .ok()
            .filter(|(date, _)| chrono::Datelike::year(date) >= 1000)?;
        let time = match rest.trim_start_matches(['T', ' ']) {
            "" => 0.0,
            rest => time_of_day(rest)?,
        };
        Some(since_1970(date.into()) + time)
    });
    let zoned = || text.parse::<DateTime<chrono::FixedOffset>>().ok();
    // As pandas writes a duration.
    let duration = || {
        let (days, rest) = text.split_once(" days")?;
        let time = if rest.is_empty() { 0.0 } else { time_of_day(rest.trim())? };
        Some(86_400.0 * f64::from(days.parse::<u32>().ok()?) + time)
    };
    dated
        .or_else(|| zoned().map(|moment| since_1970(moment.naive_utc())))
        .or_else(|| time_of_day(text))
        .or_else(duration)
}
