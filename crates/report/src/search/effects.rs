//! What one change does to the same searchers on the same starts.

use plumetrace_search::episodes::Failures;

use super::columns::{
    CAPPED, CAPPED_MEANING, Column, EPISODES, FAILS_OFTEN, FAILURES, OVER_UNAWARE, POLICY, Row,
    failure_note, interval, tabulate,
};
use crate::{
    number::significant,
    results::{Case, Model, Part, Run},
    table::{Entry, Table},
};

const PAIRED: &str = "Differences are paired, and have 95% intervals.";

/// Each searcher at each value of a setting, against itself at the value `plain`.
pub(super) fn of_sweep(
    name: &str,
    symbol: &str,
    case: &Case,
    points: &[(f64, &Run)],
    (plain, far): (f64, usize),
) -> Table {
    let mut points = points.to_vec();
    points.sort_by(|(x, a), (y, b)| {
        (a.searchers(), a.history()).cmp(&(b.searchers(), b.history())).then(x.total_cmp(y))
    });
    let unchanged = |run: &Run| {
        let is_twin = |&&(value, other): &&(f64, &Run)| {
            value == plain && (other.searchers(), other.model()) == (run.searchers(), run.model())
        };
        points.iter().find(is_twin).map(|&(_, twin)| twin)
    };
    let change = |least: usize| {
        points.iter().map(move |&(_, run)| {
            let part = Part { distances: [least, usize::MAX], ..Part::ALL };
            interval(unchanged(run).and_then(|twin| run.time_minus_in(twin, part)))
        })
    };
    let entries = |column: Column| points.iter().map(move |(_, run)| (column.entry)(case, run));
    let caption = format!(
        "What {symbol} does to the capped mean{}, in moves. Far starts are {far} cells away or \
         more. {PAIRED}",
        case.title_in_brackets()
    );
    Table::new(name, caption)
        .listed_as(&format!("Effect of {symbol}"))
        .note(failure_note(points.iter().map(|&(_, run)| run)))
        .column(POLICY.key, POLICY.label, entries(POLICY))
        .column("history", "History", points.iter().map(|(_, run)| Entry::Count(run.history())))
        .column("value", symbol, points.iter().map(|&(value, _)| Entry::Number(value)))
        .column(CAPPED.key, CAPPED.label, entries(CAPPED))
        .column("change", &format!("Less that at {symbol} = {}", significant(plain, 4)), change(0))
        .column("change_from_afar", "The same for far starts", change(far))
        .column(OVER_UNAWARE.key, "Less unaware", entries(OVER_UNAWARE))
        .column(FAILS_OFTEN.key, "", entries(FAILS_OFTEN))
}

/// Each searcher whose model is not the plainest, against itself with one thing less.
pub(super) fn of_models(case: &Case) -> Table {
    let mut rows: Vec<Row> = case.unaltered().into_iter().map(|run| (case, run)).collect();
    rows.retain(|(case, run)| simpler(case, run).is_some());
    rows.sort_by_key(|(_, run)| run.model_words());
    let caption = format!(
        "What a richer or a fitted model does to the capped mean{}, in moves. {CAPPED_MEANING} {PAIRED}",
        case.title_in_brackets()
    );
    let columns = [
        Column::new("model", "Model", |_, run| run.model_words().into()),
        Column::new("against", "Against", |case, run| {
            let words = simpler(case, run).map(Run::model_words).filter(|words| !words.is_empty());
            words.unwrap_or_else(|| "plain".to_owned()).into()
        }),
        POLICY,
        EPISODES,
        CAPPED,
        Column::new("difference_capped", "Difference", |case, run| {
            interval(simpler(case, run).and_then(|other| run.time_minus(other, Failures::Counted)))
        }),
        FAILURES,
    ];
    tabulate(
        Table::new("effect-of-model", caption).listed_as("Effect of the model"),
        &rows,
        &columns,
    )
}

fn simpler<'a>(case: &'a Case, run: &Run) -> Option<&'a Run<'a>> {
    let own = run.model();
    let models = [
        Model { history: own.history.saturating_sub(1), ..own },
        Model { level_ratios: &[], ..own },
        Model { fitted: false, ..own },
        Model { history: 0, ..own },
    ];
    models.into_iter().filter(|&model| model != own).find_map(|model| case.twin(run, model))
}
