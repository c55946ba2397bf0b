//! How long each policy takes, beside any published values.

use super::columns::{
    AT_LEAST_50, AT_LEAST_100, CAPPED, CAPPED_MEANING, Column, EPISODES, FAILS_OFTEN, FAILURES,
    GUARD, MEAN, MEDIAN, OTHER_TERMS, P99, POLICY, SCATTER, SCATTER_IN_SUCCESSES, SECONDS, text,
};
use crate::{
    number::count,
    results::{Case, FAILURE_NOTE, NOTABLE_FAILURES, Run, Study, failure_mark},
    style::Published,
    table::{Entry, Table},
    theme::distinct,
};

const SMALL_FLOW: &str =
    "A small simulation reproduces the trends of a larger one, and not its digits.";

/// What a caption must say of published values, if the study gives any.
pub(super) fn about_published(study: &Study) -> String {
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
    let unequal = " Each row has all its own episodes, and the ranking only those that are shared.";
    let episodes = runs.first().filter(|_| !counts_differ).map_or(unequal.to_owned(), |run| {
        let rows = if style.published.is_empty() { "row" } else { "of our rows" };
        format!(" Each {rows} has {} episodes.", count(run.summary.episodes))
    });
    let caption = format!(
        "Arrival times in moves{}, with standard errors, in the order of the ranking.{} {CAPPED_MEANING} SD is the \
         standard deviation of $T$.{episodes} {}{}",
        case.setting_in_brackets(&runs),
        if runs.len() > case.ranked().len() { " Searches on other terms follow." } else { "" },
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
        table = beside(table, Column::new("likelihood", "", model_name), &|_| "published".into());
    }
    table = beside(table, OTHER_TERMS, &|_| "published".into());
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
    table = [MEDIAN, P99, SCATTER, SCATTER_IN_SUCCESSES].into_iter().fold(table, ours);
    table = beside(table, AT_LEAST_50, &|row| number(row.at_least_50));
    table = beside(table, AT_LEAST_100, &|row| number(row.at_least_100));
    table = beside(table, FAILURES, &|row| {
        row.failure_rate_below.map_or(number(row.failure_rate), Entry::Below)
    });
    beside(ours(table, GUARD), FAILS_OFTEN, &|row| fails_often(row).into())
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
