//! The solvers' progress.

use anyhow::Result;
use plumetrace_io::store::table::{Columns, DataFrame};
use plumetrace_search::policies::OPENING_PREFIX;

use crate::{
    plot::{Axis, Dash, Figure, Panel, Series},
    results::{Case, Run, Study},
    section::Section,
    theme::distinct,
};

/// The column and the name of a solid and of a dashed line.
type Curves = [(&'static str, &'static str); 2];
const BOUNDS: Curves = [("lower_bound", "lower"), ("upper_bound", "upper")];
const LEARNING: Curves = [("simulated_mean_time", "simulated"), ("predicted_time", "predicted")];

pub(super) fn section(study: &Study) -> Result<Section> {
    let panels = |curves: Curves, axis: fn() -> Axis| -> Result<Vec<Panel>> {
        study.cases.iter().filter_map(|case| panel(case, curves, axis()).transpose()).collect()
    };
    let caption = "Lower (solid) and upper (dashed) bounds on the discounted reward at the starting \
                   belief, against solving time. They refer to the model without walls, and to each \
                   solver's own discount, so they do not rank solvers whose discounts differ.";
    let mut section = Section::new("Solving");
    section.figure(Figure::new(
        "bounds",
        caption,
        panels(BOUNDS, || Axis::linear("Discounted reward").starting_at(0.0))?,
    ));
    let caption = "The mean time of the network's latest training episodes (solid), which include \
                   random moves, and the time that it predicts at the start (dashed). Neither is a \
                   bound. Heuristics steer the first episodes. Short ones end first, so the solid line \
                   starts low.";
    section.figure(Figure::new(
        "learning",
        caption,
        panels(LEARNING, || Axis::log("Arrival time (moves)"))?,
    ));
    Ok(section)
}

fn panel(case: &Case, columns: Curves, axis: Axis) -> Result<Option<Panel>> {
    let mut curves = Vec::new();
    let mut runs = case.with_plainest_model();
    // Bounds belong to the whole policy, and not to its opening.
    runs.sort_by_key(|run| run.search.policy.contains(OPENING_PREFIX));
    for run in distinct(runs, |run: &&Run| &run.search.solution) {
        let has_them = |history: &&DataFrame| history.column(columns[0].0).is_ok();
        let Some(history) = run.bounds.as_ref().filter(has_them) else { continue };
        let seconds = history.numbers("seconds")?;
        for ((column, side), dash) in columns.into_iter().zip([Dash::Solid, Dash::Dashed]) {
            let bounds = history.numbers(column)?;
            let points = seconds.iter().zip(bounds).map(|(&time, bound)| [time, bound]);
            let curve =
                Series::line(format!("{}, {side}", run.name), run.look.0, points).dash(dash);
            curves.push(if dash == Dash::Solid { curve } else { curve.unlisted() });
        }
    }
    let panel = Panel::new(Axis::log("Solving time (s)"), axis);
    Ok((!curves.is_empty()).then(|| panel.title(&case.title).with_all(curves)))
}
