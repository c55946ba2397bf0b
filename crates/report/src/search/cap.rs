//! How the margin between the first two policies depends on the time limit.

use super::findings::rival;
use crate::{
    plot::{Axis, Figure, Panel, Point},
    results::Case,
};

const LIMITS: usize = 12;

/// It is left out if neither policy ever fails, since no longer limit would change the margin.
pub(super) fn margin_against_cap(case: &Case) -> Figure {
    let runs = case.comparable();
    let pair = runs.first().zip(rival(&runs));
    let pair =
        pair.filter(|(best, rival)| best.summary.failure_rate + rival.summary.failure_rate > 0.0);
    let Some((best, rival)) = pair else { return Figure::new("margin-against-cap", "", None) };
    let most = best.summary.max_time as f64;
    let least = best.summary.median_time.min(most / 4.0).max(2.0);
    let mut caps: Vec<usize> = (0..LIMITS)
        .map(|step| {
            (least * (most / least).powf(step as f64 / (LIMITS - 1) as f64)).round() as usize
        })
        .collect();
    caps.dedup();
    let point = |cap: usize| {
        let saved = rival.time_minus_at_cap(best, cap)?;
        let shared = &rival.trials.rows[..rival.trials.rows.len().min(best.trials.rows.len())];
        let moves: usize = shared.iter().map(|trial| trial.time.min(cap)).sum();
        let percent = |time: f64| 100.0 * time * shared.len() as f64 / moves as f64;
        Some(Point::within(
            cap as f64,
            percent(saved.mean),
            percent(saved.low),
            percent(saved.high),
        ))
    };
    let panel =
        Panel::new(Axis::log("Time limit $T$_{max} (moves)"), Axis::linear("Capped margin (%)"))
            .with(best.line(caps.into_iter().filter_map(point)).unlisted());
    let caption = format!(
        "The share of the capped mean of “{}” that “{}” saves{}, had the time limit been shorter, with 95% \
         intervals. A margin that still changes at the right depends on the limit.",
        rival.name,
        best.name,
        case.setting_in_brackets(&runs)
    );
    Figure::new("margin-against-cap", caption, Some(panel))
}
