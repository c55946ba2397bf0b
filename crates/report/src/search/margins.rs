//! One policy against each of its rivals, by our measure and by the published one.

use plumetrace_search::episodes::{Failures, Trial};

use super::{
    arrival::about_published,
    columns::{CAPPED_MEANING, Column, FAILS_OFTEN, POLICY, failure_note, interval},
};
use crate::{
    results::{Case, Part, Run, Study, time},
    style::Style,
    table::{Entry, Table},
};

/// For the best policy that is no heuristic, or else the best of all.
pub(crate) fn margins(study: &Study, case: &Case) -> Table {
    let runs = case.ranked();
    table("margins", study, case, &runs, runs.iter().copied().find(|run| !run.is_heuristic()))
}

/// The same on the terms of papers, for the first published policy, if the ranking has the guard.
pub(super) fn without_guard(study: &Study, case: &Case) -> Table {
    let mut runs = case.with_plainest_model();
    let is_guarded = runs.first().is_some_and(|leader| leader.guarded == Some(true));
    runs.retain(|run| is_guarded && run.guarded == Some(false));
    if let Some(&first) = runs.first() {
        runs.retain(|run| run.team_size() == first.team_size() && run.is_comparable_to(first));
    }
    let published = study.style().published.first();
    let subject =
        runs.iter().find(|run| published.is_some_and(|row| row.policy == run.search.policy));
    let subject = subject.or(runs.iter().find(|run| !run.is_heuristic())).copied();
    table("margins-unguarded", study, case, &runs, subject).listed_as("Margins without the guard")
}

fn table(name: &str, study: &Study, case: &Case, runs: &[&Run], subject: Option<&Run>) -> Table {
    let Some(subject) = subject.or(runs.first().copied()) else { return Table::new(name, "") };
    let part = Part::ALL.shared_by(runs);
    let others: Vec<&Run> =
        runs.iter().copied().filter(|run| !run.has_times_of(subject, part)).collect();
    let caption = format!(
        "Paired differences in $T${}: “{}” less each other policy with the same guard, on the episodes \
         that all share, with 95% intervals. A margin is \
         the share of the other policy's time that is saved. {CAPPED_MEANING} A mean over its own \
         successes, which papers publish, flatters a policy that gives up on long searches.{}",
        case.setting_in_brackets(runs),
        subject.marked_name(),
        about_published(study)
    );
    let margins = |time: fn(&Trial) -> Option<f64>| {
        others
            .iter()
            .map(move |other| margin([subject, other].map(|run| part.mean(&run.trials, time))))
    };
    let theirs = |other: &&Run| {
        let [subject, other] = [subject, other].map(|run| published_time(study.style(), run));
        subject.zip(other).map_or(Entry::Missing, |times| margin(times.into()))
    };
    let differences = |failures| {
        others.iter().map(move |other| interval(subject.difference(other, part, failures)))
    };
    let entries = |column: Column| others.iter().map(move |other| (column.entry)(case, other));
    Table::new(name, caption)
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

fn margin([time, other]: [f64; 2]) -> Entry {
    Entry::Number((1000.0 * (1.0 - time / other)).round() / 10.0)
}
