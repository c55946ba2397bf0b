//! How the leader's margin depends on the time limit, which shows where its gain lies.

use crate::{
    plot::{Axis, Figure, Panel},
    results::{Case, Part, Ranking, point},
};

const LIMITS: usize = 12;

pub(super) fn margin_against_cap(case: &Case, ranking: &Ranking) -> Figure {
    let Some(rival) = ranking.yardstick().map(|row| row.run) else {
        return Figure::new("margin-against-cap", "", None);
    };
    let best = ranking.leader().run;
    let most = best.summary.max_time as f64;
    let least = best.summary.median_time.min(most / 4.0).max(2.0);
    let mut caps: Vec<usize> = (0..LIMITS)
        .map(|step| {
            (least * (most / least).powf(step as f64 / (LIMITS - 1) as f64)).round() as usize
        })
        .collect();
    caps.dedup();
    let margin =
        |cap| Some(point(cap as f64, best.margin_over(rival, Part { cap, ..ranking.part })?));
    let panel =
        Panel::new(Axis::log("Time limit $T$_{max} (moves)"), Axis::linear("Capped margin (%)"))
            .with(best.line(caps.into_iter().filter_map(margin)).unlisted());
    let caption = format!(
        "The share of the capped mean of “{}” that “{}” saves{}, had the time limit been shorter, with 95% \
         intervals. A margin that still changes at the right depends on the limit.",
        rival.name,
        best.name,
        case.setting_in_brackets(&ranking.runs())
    );
    Figure::new("margin-against-cap", caption, Some(panel))
}
