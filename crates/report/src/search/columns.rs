//! The columns that tables of searches are put together from.

use plumetrace_search::episodes::Failures;

use crate::{
    number::round_to_digits,
    results::{Case, Estimate, FAILURE_NOTE, Run, excess, time},
    table::{Entry, Table},
};

pub(super) type Row<'a> = (&'a Case<'a>, &'a Run<'a>);

pub(super) const CAPPED_MEANING: &str = "A capped mean counts a failure as $T$_{max}.";

#[derive(Clone, Copy)]
pub(super) struct Column {
    pub key: &'static str,
    pub label: &'static str,
    pub entry: fn(&Case, &Run) -> Entry,
}

impl Column {
    pub const fn new(
        key: &'static str,
        label: &'static str,
        entry: fn(&Case, &Run) -> Entry,
    ) -> Self {
        Self { key, label, entry }
    }

    pub const fn only_in_csv(self) -> Self {
        Self { label: "", ..self }
    }
}

pub(super) const PROBLEM: Column = Column::new("problem", "Problem", |case, _| case.title_entry());
pub(super) const POLICY: Column =
    Column::new("policy", "Policy", |_, run| Entry::Marked(run.name.clone(), run.mark()));
pub(super) const FAILS_OFTEN: Column =
    Column::new("fails_over_1_percent", "", |_, run| run.fails_often().into());
pub(super) const CAPPED: Column =
    Column::new("mean_time_capped", "Capped mean $T$", |_, run| run.capped(time).into());
pub(super) const SECONDS: Column =
    Column::new("mean_seconds_capped", "Capped mean (s)", |_, run| {
        let seconds = |_| run.clock.estimate(run.capped(time)).into();
        run.clock.seconds_per_move.map_or(Entry::Missing, seconds)
    });
pub(super) const CAPPED_EXCESS: Column =
    Column::new("mean_excess_capped", "Capped mean excess", |_, run| run.capped(excess).into());
pub(super) const MEAN: Column =
    Column::new("mean_time", "Mean $T$ over successes", |_, run| run.over_successes(time).into());
pub(super) const EXCESS: Column =
    Column::new("mean_excess", "Mean excess over successes", |_, run| {
        run.over_successes(excess).into()
    });
pub(super) const SCATTER: Column = Column::new("sd_time_capped", "Capped SD", |_, run| {
    Entry::Number(round_to_digits(run.scatter(|trial| Some(time(trial))), 3))
});
pub(super) const SCATTER_IN_SUCCESSES: Column =
    Column::new("sd_time", "SD over successes", |_, run| {
        Entry::Number(round_to_digits(run.scatter(|trial| trial.found.then(|| time(trial))), 3))
    });
pub(super) const MEDIAN: Column =
    Column::new("median_time", "Median", |_, run| Entry::Number(run.summary.median_time));
pub(super) const P99: Column =
    Column::new("p99_time", "P99", |_, run| Entry::Number(run.summary.p99_time));
pub(super) const AT_LEAST_50: Column =
    Column::new("at_least_50", "Pr($T$ ≥ 50)", |_, run| run.share_lasting(50).into());
pub(super) const AT_LEAST_100: Column =
    Column::new("at_least_100", "Pr($T$ ≥ 100)", |_, run| run.share_lasting(100).into());
pub(super) const FAILURES: Column =
    Column::new("failure_rate", "Pr($T$ ≥ $T$_{max})", |_, run| run.failures().into());
pub(super) const GUARD: Column = Column::new("guard_share", "Guard's share of moves", |_, run| {
    run.guard_share().map_or(Entry::Missing, |share| Entry::Number(round_to_digits(share, 2)))
});
pub(super) const EPISODES: Column =
    Column::new("episodes", "Episodes", |_, run| Entry::Count(run.summary.episodes));
pub(super) const OVER_BASELINE: Column =
    Column::new("difference_capped", "Capped mean less reference heuristic", |case, run| {
        interval(case.rival_heuristic(run).and_then(|best| run.time_minus(best, Failures::Counted)))
    });
pub(super) const MARGIN: Column =
    Column::new("capped_margin_percent", "Margin over it (%)", |case, run| {
        interval(case.margin(run))
    });
pub(super) const OTHER_TERMS: Column = Column::new("other_terms", "Other terms", |case, run| {
    case.unranked_for(run).map_or(Entry::Missing, Entry::Text)
});
pub(super) const OVER_BASELINE_IN_SUCCESSES: Column = Column::new("difference", "", |case, run| {
    interval(case.rival_heuristic(run).and_then(|best| run.time_minus(best, Failures::LeftOut)))
});
pub(super) const OVER_UNAWARE: Column =
    Column::new("aware_difference_capped", "Capped mean less unaware", |case, run| {
        interval(case.unaware_twin(run).and_then(|twin| run.time_minus(twin, Failures::Counted)))
    });

pub(super) fn interval(estimate: Option<Estimate>) -> Entry {
    estimate.map_or(Entry::Missing, |Estimate { mean, low, high, .. }| Entry::Interval {
        value: mean,
        low,
        high,
    })
}

pub(super) fn text(text: &str) -> Entry {
    if text.is_empty() { Entry::Missing } else { text.into() }
}

/// Explains the mark, if one of `runs` has it.
pub(super) fn failure_note<'a>(
    mut runs: impl Iterator<Item = &'a Run<'a>>,
) -> Option<&'static str> {
    runs.any(Run::fails_often).then_some(FAILURE_NOTE)
}

/// The same, to end a caption.
pub(super) fn about_failures(runs: &[&Run]) -> String {
    failure_note(runs.iter().copied()).map_or(String::new(), |note| format!(" {note}"))
}

pub(super) fn tabulate(table: Table, rows: &[Row], columns: &[Column]) -> Table {
    let table = table.note(failure_note(rows.iter().map(|&(_, run)| run)));
    columns.iter().chain([&FAILS_OFTEN]).fold(table, |table, Column { key, label, entry }| {
        table.column(key, label, rows.iter().map(|(case, run)| entry(case, run)))
    })
}
