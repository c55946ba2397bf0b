//! Searchers that were trained on one problem and tested on another.

use ndarray::Array2;
use plumetrace_search::episodes::Failures;

use super::columns::{
    CAPPED, CAPPED_MEANING, Column, FAILS_OFTEN, FAILURES, GUARD, MEAN, POLICY, about_failures,
    failure_note, interval,
};
use crate::{
    plot::{Axis, Figure, Grid, Layer, Panel, Ramp, Width},
    results::{Case, Estimate, Run, Study, listed, time},
    section::Section,
    table::{Entry, Table},
    theme::distinct,
};

const MEANING: &str = "A searcher keeps the likelihood and the policy of the problem that it was trained \
    on. The difference is paired, with its 95% interval, from the same policy trained where it is \
    tested, or else from the best in that world.";
/// Keeps the colours light enough to write on.
const COLOUR_HEADROOM: f64 = 1.6;

/// One cell of a matrix.
struct MatrixCell<'a> {
    case: &'a Case<'a>,
    run: &'a Run<'a>,
    trained: String,
    tested: String,
    difference: Option<Estimate>,
}

pub(super) fn section(study: &Study) -> Section {
    let (mut section, matrix_cells) = (Section::new("Trained and tested"), matrix_cells(study));
    section.figure(matrices(&matrix_cells));
    section.table(table(&matrix_cells));
    section
}

/// Whether two searches belong in one matrix.
fn same_matrix(a: &Run, b: &Run) -> bool {
    let key =
        |run: &Run| (run.search.fitted, run.history(), run.search.alpha, run.protocol_words());
    let same_speed = a.search.flow_time.zip(b.search.flow_time).is_none_or(|(a, b)| a == b);
    let same_levels = a.search.level_ratios == b.search.level_ratios;
    a.searchers() == b.searchers() && key(a) == key(b) && same_speed && same_levels
}

fn matrix_cells<'a>(study: &'a Study) -> Vec<MatrixCell<'a>> {
    let is_crossed = |run: &&Run| run.search.trained_on.is_some() || run.search.world.is_some();
    let crossed: Vec<&Run> = study.runs().filter(is_crossed).collect();
    let name = |case: &Case| {
        if case.title.is_empty() { "this plume".to_owned() } else { case.title.clone() }
    };
    let mut cells = Vec::new();
    for (index, case) in study.cases.iter().enumerate() {
        let sends = crossed.iter().any(|run| run.search.trained_on == Some(index));
        if !sends && !case.runs.iter().any(|run| is_crossed(&run)) {
            continue;
        }
        // A problem may also be searched in its own model, which no other searcher met.
        let met = |run: &Run| {
            let mut visitors =
                case.runs.iter().filter(|other| other.search.trained_on.is_some()).peekable();
            let plainest = || {
                case.with_plainest_model()
                    .first()
                    .is_some_and(|first| first.search.flow_time == run.search.flow_time)
            };
            if visitors.peek().is_some() {
                visitors.any(|other| other.shares_starts(run))
            } else {
                plainest()
            }
        };
        for run in &case.runs {
            if is_crossed(&run) || met(run) && crossed.iter().any(|other| same_matrix(run, other)) {
                let trained =
                    run.search.trained_on.and_then(|index| study.cases.get(index)).unwrap_or(case);
                let tested = run.search.world.clone().unwrap_or_else(|| name(case));
                cells.push(MatrixCell {
                    case,
                    run,
                    trained: name(trained),
                    tested,
                    difference: None,
                });
            }
        }
    }
    let difference = |cell: &MatrixCell| {
        let column = || {
            cells
                .iter()
                .filter(|other| other.tested == cell.tested && same_matrix(other.run, cell.run))
        };
        let matched = column().find(|other| other.trained == other.tested);
        let reference = matched.or_else(|| column().min_by(|a, b| a.run.rank(b.run)))?;
        cell.run.time_minus(reference.run, Failures::Counted)
    };
    let differences: Vec<_> = cells.iter().map(difference).collect();
    cells
        .into_iter()
        .zip(differences)
        .map(|(cell, difference)| MatrixCell { difference, ..cell })
        .collect()
}

fn matrix_title(&MatrixCell { case, run, .. }: &MatrixCell) -> String {
    let speed =
        run.search.flow_time.filter(|&c| c != case.flow_time()).map(|c| format!("$c$ = {c}"));
    let parts =
        [Some(run.name.clone()), Some(run.model_words()), Some(run.protocol_words()), speed];
    listed(parts)
}

fn matrices(matrix_cells: &[MatrixCell]) -> Figure {
    let names =
        |name: fn(&MatrixCell) -> String| distinct(matrix_cells.iter().map(name), Clone::clone);
    let (mut trained, tested) =
        (names(|cell| cell.trained.clone()), names(|cell| cell.tested.clone()));
    trained.sort_by_key(|name| tested.iter().take_while(|other| *other != name).count());
    let panel = |title: String| {
        let (mut losses, mut labels) =
            (Array2::from_elem((tested.len(), trained.len()), f64::NAN), Vec::new());
        let cells = matrix_cells.iter().filter(|cell| matrix_title(cell) == title);
        for cell in distinct(cells, |cell| (&cell.trained, &cell.tested)) {
            let index =
                |names: &[String], name| names.iter().take_while(|&other| other != name).count();
            let (x, y) = (index(&tested, &cell.tested), index(&trained, &cell.trained));
            let gap = cell.difference.map_or(0.0, |difference| difference.mean);
            losses[(x, y)] = 100.0 * gap / (cell.run.capped_mean() - gap);
            let mut lines =
                vec![format!("{}{}", Entry::from(cell.run.capped(time)).label(), cell.run.mark())];
            if cell.difference.is_some() {
                let label = format!(
                    "{}{}",
                    if gap > 0.0 { "+" } else { "" },
                    interval(cell.difference).label()
                );
                lines.extend(label.splitn(2, ' ').map(str::to_owned));
            }
            labels.push(([x as f64, y as f64], lines));
        }
        Panel::new(
            Axis::categories("Tested on", tested.clone()),
            Axis::categories("Trained on", trained.clone()),
        )
        .title(title)
        .with(Layer::Heat(Grid::new(losses)))
        .with(Layer::Labels(labels))
    };
    let titles = distinct(matrix_cells.iter().map(matrix_title), Clone::clone);
    let runs: Vec<&Run> = matrix_cells.iter().map(|cell| cell.run).collect();
    let caption = format!(
        "The capped mean of $T$ in moves, with its standard error, and under it the difference \
         that a mismatch makes. {MEANING}{}",
        about_failures(&runs)
    );
    let figure = Figure::new("transfer", caption, titles.into_iter().map(panel));
    let reach = COLOUR_HEADROOM * figure.heat_values().map(f64::abs).fold(1.0, f64::max);
    let width =
        if figure.panels.len() == 1 && tested.len() <= 2 { Width::Single } else { Width::Double };
    figure
        .arranged(width, if tested.len() > 3 { 1 } else { 2 })
        .colour_bar(Axis::linear("Time lost (%)").range(-reach, reach), Ramp::Loss)
        .listed_as("Trained on × tested on")
}

fn table(matrix_cells: &[MatrixCell]) -> Table {
    let caption = format!(
        "Each searcher in each world, in moves, with standard errors. {CAPPED_MEANING} {MEANING}"
    );
    let add = |table: Table, column: Column| {
        table.column(
            column.key,
            column.label,
            matrix_cells.iter().map(|cell| (column.entry)(cell.case, cell.run)),
        )
    };
    let searcher = |cell: &MatrixCell| Entry::Marked(matrix_title(cell), cell.run.mark());
    let table = Table::new("transfer-times", caption)
        .note(failure_note(matrix_cells.iter().map(|cell| cell.run)))
        .column(POLICY.key, POLICY.label, matrix_cells.iter().map(searcher))
        .column("trained_on", "Trained on", matrix_cells.iter().map(|cell| &cell.trained))
        .column("tested_on", "Tested on", matrix_cells.iter().map(|cell| &cell.tested));
    let differences = matrix_cells.iter().map(|cell| interval(cell.difference));
    let table = add(table, CAPPED).column("difference_capped", "Difference", differences);
    [MEAN, FAILURES, GUARD, FAILS_OFTEN].into_iter().fold(table, add)
}
