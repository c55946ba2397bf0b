//! The headline tables: how long each policy takes, beside any published values.

use plumetrace_search::episodes::{Failures, Trial};

use super::columns::{
    AT_LEAST_50, AT_LEAST_100, CAPPED, CAPPED_MEANING, Column, EPISODES, FAILS_OFTEN, FAILURES,
    GUARD, MEAN, MEDIAN, P99, POLICY, SECONDS, failure_note, interval, text,
};
use crate::{
    number::count,
    results::{Case, FAILURE_NOTE, NOTABLE_FAILURES, Run, Study, failure_mark, time},
    style::{Published, Style},
    table::{Entry, Table},
    theme::distinct,
};

const SMALL_FLOW: &str =
    "A small simulation reproduces the trends of a larger one, and not its digits.";

/// What a caption must say of published values, if the study gives any.
fn about_published(study: &Study) -> String {
    let source = study.style().published_by.trim_end_matches('.');
    match (study.style().published.is_empty(), study.manifest.flow.is_some()) {
        (true, _) => String::new(),
        (false, true) => format!(" Published values: {source}. {SMALL_FLOW}"),
        (false, false) => format!(" Published values: {source}."),
    }
}

pub(crate) fn arrival_times(study: &Study, case: &Case) -> Table {
    let (style, runs) = (study.style(), case.unaltered());
    let differ = |key: fn(&Run) -> String| runs.iter().any(|run| key(run) != key(runs[0]));
    let counts_differ = differ(|run| run.summary.episodes.to_string());
    let episodes = runs.first().filter(|_| !counts_differ).map_or(String::new(), |run| {
        let rows = if style.published.is_empty() { "row" } else { "of our rows" };
        format!(" Each {rows} has {} episodes.", count(run.summary.episodes))
    });
    let caption = format!(
        "Arrival times in moves{}, with standard errors, the best policy first. {CAPPED_MEANING}{episodes} {}{}",
        case.setting_in_brackets(&runs),
        about_guard(&runs),
        about_published(study)
    );
    let fails_often =
        |row: &Published| row.failure_rate.is_some_and(|rate| rate > NOTABLE_FAILURES);
    let marked =
        runs.iter().any(|run| run.fails_often()) || style.published.iter().any(fails_often);
    let beside = |table: Table, column: Column, published: &dyn Fn(&Published) -> Entry| {
        let ours = runs.iter().map(|run| (column.entry)(case, run));
        table.column(column.key, column.label, ours.chain(style.published.iter().map(published)))
    };
    let ours = |table: Table, column: Column| beside(table, column, &|_| Entry::Missing);
    let number = |value: Option<f64>| value.map_or(Entry::Missing, Entry::Number);

    let mut table = Table::new("arrival-times", caption).note(marked.then_some(FAILURE_NOTE));
    table = beside(table, POLICY, &|row| {
        Entry::Marked(style.label(&row.policy), failure_mark(fails_often(row)))
    });
    if !style.published.is_empty() || runs.iter().any(|run| !run.model_words().is_empty()) {
        table = beside(table, Column::new("likelihood", "Likelihood", model_name), &|_| {
            "published".into()
        });
    }
    if differ(|run| run.conditions.clone()) {
        table =
            ours(table, Column::new("conditions", "Conditions", |_, run| text(&run.conditions)));
    }
    if counts_differ {
        table = ours(table, EPISODES);
    }
    table = [CAPPED, SECONDS].into_iter().fold(table, ours);
    table = beside(table, MEAN, &|row| Entry::Estimate {
        value: row.mean_time,
        stderr: row.mean_time_stderr.unwrap_or(f64::NAN),
    });
    table = [MEDIAN, P99].into_iter().fold(table, ours);
    table = beside(table, AT_LEAST_50, &|row| number(row.at_least_50));
    table = beside(table, AT_LEAST_100, &|row| number(row.at_least_100));
    table = beside(table, FAILURES, &|row| {
        row.failure_rate_below.map_or(number(row.failure_rate), Entry::Below)
    });
    beside(ours(table, GUARD), FAILS_OFTEN, &|row| fails_often(row).to_string().into())
}

fn about_guard(runs: &[&Run]) -> String {
    let names = |guarded| {
        let runs = runs.iter().filter(|run| run.guarded == Some(guarded));
        distinct(runs.map(|run| format!("“{}”", run.name)), Clone::clone)
    };
    match (names(true), names(false)) {
        (with, without) if with.is_empty() && without.is_empty() => String::new(),
        (with, _) if with.is_empty() => "None has the loop guard.".to_owned(),
        (_, without) if without.is_empty() => "All have the loop guard.".to_owned(),
        (with, without) if with.len() < without.len() => {
            format!("The loop guard is on only for {}.", with.join(", "))
        }
        (_, without) => format!("The loop guard is on for all but {}.", without.join(", ")),
    }
}

fn model_name(_: &Case, run: &Run) -> Entry {
    match run.model_words() {
        words if run.search.fitted => words.into(),
        words if words.is_empty() => "empirical".into(),
        words => format!("empirical, {words}").into(),
    }
}

/// The best policy that is no heuristic, or else the best of all, against each other policy.
pub(crate) fn margins(study: &Study, case: &Case) -> Table {
    let runs = case.comparable();
    let Some(&subject) = runs.iter().find(|run| !run.is_heuristic()).or(runs.first()) else {
        return Table::new("margins", "");
    };
    let others: Vec<&Run> = runs.iter().copied().filter(|run| !run.is(subject)).collect();
    let caption = format!(
        "Paired differences in $T${}: {} less each other policy with the same guard, on the episodes \
         that they share, with 95% intervals. A margin is \
         the share of the other policy's time that is saved. {CAPPED_MEANING} A mean over its own \
         successes, which papers publish, flatters a policy that gives up on long searches.{}",
        case.setting_in_brackets(&runs),
        subject.marked_name(),
        about_published(study)
    );
    let margins = |time: fn(&Trial) -> Option<f64>| {
        others.iter().map(move |other| {
            margin(subject.mean_beside(other, time), other.mean_beside(subject, time))
        })
    };
    let theirs = |other: &&Run| {
        let [subject, other] = [subject, other].map(|run| published_time(study.style(), run));
        subject.zip(other).map_or(Entry::Missing, |(subject, other)| margin(subject, other))
    };
    let differences =
        |failures| others.iter().map(move |other| interval(subject.time_minus(other, failures)));
    let entries = |column: Column| others.iter().map(move |other| (column.entry)(case, other));
    Table::new("margins", caption)
        .note(failure_note(runs.iter().copied()))
        .column("policy", "Against", entries(POLICY))
        .column("difference_with_failures", "Capped difference", differences(Failures::Counted))
        .column("capped_margin_percent", "Capped margin (%)", margins(|trial| Some(time(trial))))
        .column(
            "difference_where_both_arrive",
            "Where both arrive",
            differences(Failures::LeftOutOfBoth),
        )
        .column("difference", "Difference over successes", differences(Failures::LeftOut))
        .column(
            "margin_percent",
            "Margin over successes (%)",
            margins(|trial| trial.found.then(|| time(trial))),
        )
        .column(
            "published_margin_percent",
            "Published margin over successes (%)",
            others.iter().map(theirs),
        )
        .column(FAILS_OFTEN.key, "", entries(FAILS_OFTEN))
}

fn published_time(style: &Style, run: &Run) -> Option<f64> {
    style.published.iter().find(|row| row.policy == run.search.policy).map(|row| row.mean_time)
}

fn margin(time: f64, other: f64) -> Entry {
    Entry::Number((1000.0 * (1.0 - time / other)).round() / 10.0)
}
