//! The ranking as a table and as a figure.

use super::{
    columns::{
        CAPPED, CAPPED_MEANING, FAILS_OFTEN, POLICY, SECONDS, about_failures, failure_note,
        interval,
    },
    scale::is_far_behind,
};
use crate::{
    number::count,
    plot::{Axis, Dash, Figure, GREY, Panel, Point, Series},
    results::{Case, Clock, EVEN, Estimate, Ranking, Run, Standing},
    table::{Entry, Table},
};

/// What both captions say of the comparison.
fn terms(case: &Case, ranking: &Ranking) -> String {
    let (leader, reference) = (ranking.leader().run, ranking.reference().run);
    let guard = match leader.guarded {
        Some(true) => ", with the loop guard",
        Some(false) => ", without the loop guard",
        None => "",
    };
    let margin = match ranking.rows.len() {
        1 => String::new(),
        _ => format!(" A margin is the share of the time of “{}” that is saved.", reference.name),
    };
    format!(
        "The ranking{}, the best policy first, on the same {} episodes{guard}. {CAPPED_MEANING}{margin}",
        case.setting_in_brackets(&ranking.runs()),
        count(ranking.part.episodes)
    )
}

pub(super) fn table(case: &Case, ranking: &Ranking) -> Table {
    let caption = format!(
        "{} Times are in moves, with standard errors. Brackets are paired 95% intervals.",
        terms(case, ranking)
    );
    let column = |entry: fn(&Standing) -> Entry| ranking.rows.iter().map(entry);
    let seconds = |Standing { run, mean, .. }: &Standing| {
        run.clock.seconds_per_move.map_or(Entry::Missing, |_| run.clock.estimate(*mean).into())
    };
    let runs = || ranking.rows.iter().map(|row| row.run);
    let twin = |[run, first]: [&Run; 2]| {
        format!("“{}” took the same time as “{}” in every episode.", run.name, first.name)
    };
    let table = Table::new("ranking", caption).note(failure_note(runs()));
    ranking
        .twins()
        .map(twin)
        .fold(table, |table, note| table.note(Some(note)))
        .column(POLICY.key, POLICY.label, runs().map(|run| (POLICY.entry)(case, run)))
        .column(CAPPED.key, CAPPED.label, column(|row| row.mean.into()))
        .column(SECONDS.key, SECONDS.label, column(seconds))
        .column("capped_margin_percent", "Margin (%)", column(|row| interval(row.margin)))
        .column("behind_leader_capped", "Behind the first", column(|row| interval(row.behind)))
        .column(FAILS_OFTEN.key, "", runs().map(|run| (FAILS_OFTEN.entry)(case, run)))
}

/// One search alone has no figure.
pub(super) fn figure(case: &Case, ranking: &Ranking) -> Figure {
    let names: Vec<String> = ranking.rows.iter().map(|row| row.run.marked_name()).collect();
    // `sign` makes the lower value the better.
    let panel = |label: &str, value: &dyn Fn(&Standing) -> Estimate, sign: f64| {
        let points = (0..).zip(&ranking.rows).map(|(place, row)| {
            let Estimate { mean, low, high, .. } = value(row);
            Point::within(mean, f64::from(place), low, high)
        });
        let losses = Vec::from_iter(
            ranking
                .rows
                .iter()
                .map(value)
                .map(|Estimate { mean, low, high, .. }| (sign * mean, (high - low) / 2.0)),
        );
        let mark = |(row, point): (&Standing, Point)| {
            let series = row.run.line([point]).unlisted().scattered(row.run.look.1).bars_along_x();
            let is_reference = row.run.is(ranking.reference().run);
            series.off_scale(!is_reference && is_far_behind(sign * point.x, &losses))
        };
        Panel::new(Axis::linear(label), Axis::categories("", names.clone()))
            .with_all(ranking.rows.iter().zip(points).map(mark))
    };
    let zero = Series::line("no margin", GREY, [[0.0, -0.5], [0.0, names.len() as f64 - 0.5]]);
    let clock = Clock::of(ranking.runs().into_iter());
    let unit = clock(ranking.leader().run).unit();
    let panels = [
        panel(&format!("Capped mean $T$ ({unit})"), &|row| clock(row.run).estimate(row.mean), 1.0),
        panel("Paired margin (%)", &|row| row.margin.unwrap_or(EVEN), -1.0)
            .over(zero.thin().dash(Dash::Dashed).unlisted().into()),
    ];
    let caption = format!(
        "{} Bars are 95% intervals.{}",
        terms(case, ranking),
        about_failures(&ranking.runs())
    );
    Figure::new("ranked-policies", caption, panels.into_iter().filter(|_| names.len() > 1))
}
