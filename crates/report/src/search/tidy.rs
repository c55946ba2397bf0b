//! Every search of a study as one tidy table.

use std::collections::BTreeSet;

use plumetrace_base::settings::as_typed;
use plumetrace_search::episodes::Failures;
use serde_json::Value;

use super::{columns::*, curves::setting_label};
use crate::{
    results::{Case, Run, Study, team_name, unusual},
    section::Section,
    table::{Entry, Table},
};

/// What was searched, and by whom.
const SETTINGS: &[Column] = &[
    Column::new("model", "Model", |case, _| name(&case.problem.model)),
    Column::new("label", "Plume", |case, _| name(&case.problem.label)),
    Column::new("wind", "Wind", |case, _| number(case.problem.wind)),
    Column::new("threshold", "Threshold", |case, _| number(case.problem.threshold)),
    Column::new("environment", "In", |_, run| {
        if run.trials.conditions.in_movie { "movie" } else { "model" }.into()
    }),
    Column::new("world", "World", |_, run| name(&run.search.world)),
    Column::new("flow_time", "Frames in a move", |_, run| number(run.search.flow_time)),
    Column::new("alpha", "$α$", |_, run| number(run.search.alpha)),
    Column::new("start", "Start", |_, run| setting(unusual(run.search, "start"))),
    Column::new("prior", "Prior", |_, run| setting(unusual(run.search, "prior"))),
    Column::new("source_radius", "Source radius", |_, run| {
        setting(unusual(run.search, "source_radius"))
    }),
    Column::new("false_alarm", "False alarms", |_, run| {
        setting(unusual(run.search, "false_alarm"))
    }),
    Column::new("miss", "Misses", |_, run| setting(unusual(run.search, "miss"))),
    Column::new("guard", "Guard", |_, run| run.guarded.map_or(Entry::Missing, Entry::from)),
    Column::new("lookahead", "Lookahead", |_, run| {
        run.search.lookahead.map_or(Entry::Missing, Entry::Count)
    }),
    Column::new("fitted", "Fitted", |_, run| run.search.fitted.into()),
    Column::new("aware", "", |_, run| (run.history() > 0).into()),
    Column::new("history", "History", |_, run| Entry::Count(run.history())),
    Column::new("level_ratios", "Further levels", |_, run| {
        text(&run.search.level_ratios.iter().map(f64::to_string).collect::<Vec<_>>().join(" "))
    }),
    Column::new("solver_seeds", "Solves", |_, run| {
        run.search.solver_seeds.map_or(Entry::Missing, Entry::Count)
    }),
];

const RESULTS: &[Column] = &[
    EPISODES,
    CAPPED,
    SECONDS,
    CAPPED_EXCESS,
    MEAN,
    EXCESS,
    MEDIAN,
    P99,
    AT_LEAST_50,
    AT_LEAST_100,
    FAILURES,
    GUARD,
    Column::new("crossed_seam", "Crossed seam", |_, run| {
        if run.trials.conditions.in_movie {
            Entry::Count(run.summary.crossed_seam)
        } else {
            Entry::Missing
        }
    }),
    Column::new("clipped_cells", "Cells with $α$ clipped", |_, run| {
        run.summary.clipped_cells.map_or(Entry::Missing, Entry::Count)
    }),
    Column::new("baseline", "Reference heuristic", |case, run| {
        let keyed =
            |run: &Run| Entry::Keyed { key: run.search.policy.clone(), words: run.name.clone() };
        case.baseline(run).map_or(Entry::Missing, keyed)
    }),
    OVER_BASELINE,
    OVER_BASELINE_IN_SUCCESSES,
    OVER_UNAWARE,
    Column::new("aware_difference", "", |case, run| {
        interval(case.unaware_twin(run).and_then(|twin| run.time_minus(twin, Failures::LeftOut)))
    }),
];

pub(super) fn section(study: &Study) -> Section {
    let rows: Vec<Row> = study
        .cases
        .iter()
        .flat_map(|case| case.runs.iter().chain(&case.repeats).map(move |run| (case, run)))
        .collect();
    let caption = format!(
        "Every search of the study, in moves, with standard errors. {CAPPED_MEANING} Differences \
         are paired, and have 95% intervals. The reference heuristic is “tuned”, or without it the one with the least capped mean."
    );
    let policy = |(_, run): &Row| Entry::Keyed {
        key: run.search.policy.clone(),
        words: team_name(study.style(), &run.search.policy) + run.mark(),
    };
    let trained_on = |(_, run): &Row| {
        let case = run.search.trained_on.and_then(|index| study.cases.get(index));
        case.map_or(Entry::Missing, Case::title_entry)
    };
    let table = Table::new("searches", caption)
        .listed_as("Every search")
        .column(POLICY.key, POLICY.label, rows.iter().map(policy))
        .column("trained_on", "Trained on", rows.iter().map(trained_on));
    let mut table = SETTINGS.iter().fold(table, |table, Column { key, label, entry }| {
        table.column(key, label, rows.iter().map(|(case, run)| entry(case, run)))
    });
    let varied: BTreeSet<&String> = rows.iter().flat_map(|(_, run)| &run.search.varied).collect();
    for name in varied
        .into_iter()
        .filter(|&name| SETTINGS.iter().chain(RESULTS).all(|column| column.key != name))
    {
        let values = rows.iter().map(|(_, run)| setting(run.search.value(name)));
        table = table.column(name, &setting_label(name), values);
    }
    let mut section = Section::new("All searches");
    section.table(tabulate(table, &rows, RESULTS));
    section
}

fn name(value: &Option<String>) -> Entry {
    value.as_ref().map_or(Entry::Missing, Entry::from)
}

fn number(value: Option<f64>) -> Entry {
    value.map_or(Entry::Missing, Entry::Number)
}

fn setting(value: Option<&Value>) -> Entry {
    match value {
        Some(&Value::Bool(on)) => on.into(),
        other => text(&other.and_then(as_typed).unwrap_or_default()),
    }
}
