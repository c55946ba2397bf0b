//! Policies across a study's problems, thresholds and conditions.

use plumetrace_search::model::Family;

use super::{
    columns::{
        CAPPED, CAPPED_EXCESS, CAPPED_MEANING, Column, EPISODES, EXCESS, FAILURES, GUARD, MARGIN,
        MEAN, OTHER_TERMS, OVER_BASELINE, OVER_BASELINE_IN_SUCCESSES, P99, POLICY, PROBLEM, Row,
        SECONDS, tabulate,
    },
    curves::on_curves,
    scale::is_far_behind,
    sweeps::Sweep,
};
use crate::{
    plot::{Axis, Figure, Panel, Point, Width},
    results::{Case, Clock, EVEN, Run, Study, excess, failure_rings, time},
    section::Section,
    table::Table,
    theme::distinct,
};

const RANKED: &str = "in moves, with standard errors. Of searches on the same terms, the best is first. The difference from the reference \
                      heuristic is paired, and has its 95% interval.";
/// An axis of margins reaches losses of twice the greatest gain, or of twice this many percent.
const LEAST_MARGIN: f64 = 10.0;
const PLAIN: &str = "plain search";

fn rows_of<'a>(cases: &[&'a Case<'a>]) -> Vec<Row<'a>> {
    cases
        .iter()
        .flat_map(|&case| case.with_plainest_model().into_iter().map(move |run| (case, run)))
        .collect()
}

pub(super) fn add_problems(section: &mut Section, study: &Study) {
    let cases = study.searched();
    if cases.len() < 2 {
        return;
    }
    let rows = rows_of(&cases);
    let runs: Vec<&Run> = rows.iter().map(|&(_, run)| run).collect();
    let conditions =
        Run::shared_conditions(&runs).map_or(String::new(), |words| format!(" ({words})"));
    let caption = format!("Each policy on each problem{conditions}, {RANKED} {CAPPED_MEANING}");
    let table = Table::new("comparison", caption).listed_as("All problems");
    let columns = [
        PROBLEM,
        POLICY,
        OTHER_TERMS,
        EPISODES,
        CAPPED,
        SECONDS,
        OVER_BASELINE,
        MARGIN,
        MEAN,
        P99,
        FAILURES,
        GUARD,
        CAPPED_EXCESS.only_in_csv(),
        EXCESS.only_in_csv(),
        OVER_BASELINE_IN_SUCCESSES,
    ];
    section.table(tabulate(table, &rows, &columns));
    let by_wind = |case: &&Case| case.problem.wind.is_some() && case.problem.label.is_none();
    // A few further thresholds have their own figure. A full grid of them needs a panel for each.
    let mut winds = cases.clone();
    winds.retain(|case| case.problem.threshold == study.main().problem.threshold);
    let has_its_wind = |case: &&Case| winds.iter().any(|one| one.problem.wind == case.problem.wind);
    let others_are_thresholds = cases.iter().all(|case| by_wind(case) && has_its_wind(case));
    if winds.len() > 1 && others_are_thresholds && cases.len() < 2 * winds.len() {
        section.figure(against_wind(study, &rows_of(&winds), &conditions));
    } else {
        let groups: Vec<_> =
            cases.iter().map(|case| (case.title.clone(), case.with_plainest_model())).collect();
        section.figure(dots("excess-time", &format!("on each problem{conditions}"), &groups));
    }
}

fn against_wind(study: &Study, rows: &[Row], conditions: &str) -> Figure {
    let points = rows.iter().filter_map(|&(case, run)| Some((case.problem.wind?, run)));
    let sweep = Sweep::new(format!("Wind {}", study.style().wind_label), points.collect());
    let caption = format!(
        "Arrival times against the wind{conditions}, with 95% intervals: (a) the mean excess with a \
         failure counted as $T$_{{max}}, (b) the paired margin over the reference heuristic, (c) the \
         mean excess over the successes alone, which flatters a policy that fails often, and (d) the \
         failures."
    );
    let panels = [
        sweep.times("Capped mean excess", |run| run.capped(excess)).title("All episodes"),
        margins(&sweep, rows).title("Margin"),
        sweep
            .times("Mean excess over successes", |run| run.over_successes(excess))
            .title("Successes"),
        sweep.failures(),
    ];
    Figure::new("excess-time", caption, panels)
}

/// Times may change far more along a sweep than between its policies, which this tells apart.
fn margins(sweep: &Sweep, rows: &[Row]) -> Panel {
    let all = Vec::from_iter(rows.iter().map(|&(case, run)| (run, case.margin(run))));
    let margin = |run: &Run| {
        all.iter().find(|(other, _)| other.is(run)).and_then(|&(_, margin)| margin).unwrap_or(EVEN)
    };
    let floor = -2.0 * sweep.runs().map(|run| margin(run).mean).fold(LEAST_MARGIN, f64::max);
    let lags = |searcher: &Run| sweep.of(searcher).any(|(_, run)| margin(run).mean < floor);
    sweep.panel_of(Axis::linear("Margin over the reference (%)"), margin, lags)
}

/// The windy problems that differ only in their emission, with each policy that finds the source.
pub(super) fn against_emission(study: &Study) -> Figure {
    let emission = |case: &Case| case.problem.model.as_ref()?.parse::<Family>().ok()?.emission();
    let mut cases: Vec<_> =
        study.searched().into_iter().filter_map(|case| Some((emission(case)?, case))).collect();
    let law = cases.first().map(|&((_, law), _)| law);
    cases.retain(|&((_, own), _)| Some(own) == law);
    cases.sort_by(|((a, _), _), ((b, _), _)| a.total_cmp(b));
    let all = cases.iter().flat_map(|(_, case)| case.with_plainest_model());
    let failing: Vec<&Run> = all.filter(|run| run.is_heuristic() && run.fails_often()).collect();
    let gives_up = |run: &Run| failing.iter().any(|other| other.name == run.name);
    let mut groups = Vec::new();
    for ((rate, _), case) in cases.iter().filter(|_| cases.len() > 1) {
        let all = case.with_plainest_model();
        let runs =
            all.iter().copied().filter(|run| run.guarded == all[0].guarded && !gives_up(run));
        groups.push((format!("Emission rate $R$ = {rate}"), runs.collect()));
    }
    let setting = "in the wind at each emission rate, without the heuristics that fail in over 1% \
                   of episodes at any";
    dots("excess-by-emission", setting, &groups)
}

/// A row of panels for each plume that was searched at several thresholds.
pub(super) fn against_threshold(study: &Study) -> Figure {
    let (cases, mut panels) = (study.searched(), Vec::new());
    let (label, unit) = match study.manifest.settings["likelihood"]["relative_threshold"].is_null()
    {
        true => ("Threshold $c$_{thr}", ""),
        false => ("Relative threshold", " as a multiple of the mean non-zero concentration,"),
    };
    for plume in distinct(cases.iter().map(|case| &case.plume), |plume| *plume) {
        let own: Vec<&Case> = cases.iter().copied().filter(|case| case.plume == *plume).collect();
        let rows = rows_of(&own);
        let points = rows.iter().filter_map(|&(case, run)| Some((case.problem.threshold?, run)));
        let sweep = Sweep::new(label.to_owned(), points.collect());
        if sweep.runs().next().is_some() {
            panels.push(sweep.times("Capped mean $T$", |run| run.capped(time)).title(plume));
            panels.push(sweep.times("Capped mean excess", |run| run.capped(excess)).title(plume));
            panels.push(margins(&sweep, &rows).title(plume));
        }
    }
    let caption = format!(
        "Arrival time against the least concentration that counts as a hit,{unit} with 95% intervals. \
         {CAPPED_MEANING} A search that starts at a hit starts nearer to the source at a higher \
         threshold, so the excess over the starting distance is the fairer measure."
    );
    Figure::new("time-against-threshold", caption, panels).arranged(Width::Double, 3)
}

/// The policies under each protocol, world and noise, on the problems that have several.
pub(super) fn add_conditions(section: &mut Section, study: &Study) {
    let (mut rows, mut groups) = (Vec::<Row>::new(), Vec::new());
    for case in study.searched() {
        let plain = case.with_plainest_model()[0];
        let alike = |run: &&Run| {
            run.model() == plain.model()
                && run.search.alpha == plain.search.alpha
                && (run.search.flow_time == plain.search.flow_time || run.search.world.is_some())
        };
        let variants = distinct(case.with_own_likelihood().filter(alike), |run| {
            (&run.search.conditions, &run.search.world)
        });
        // Those on a curve have a better figure, but the first is the yardstick of any others.
        let swept = on_curves(case);
        let is_swept = |variant: &&Run| swept.iter().any(|run| run.shares_starts(variant));
        let has_others = !variants.iter().all(is_swept);
        for (index, variant) in variants.iter().enumerate().filter(|_| variants.len() > 1) {
            let runs: Vec<&Run> = case.on_same_starts(variant).into_iter().filter(alike).collect();
            rows.extend(runs.iter().map(|&run| (case, run)));
            let title = case.setting(&runs);
            if has_others && (index == 0 || !is_swept(variant)) {
                groups.push((if title.is_empty() { PLAIN.to_owned() } else { title }, runs));
            }
        }
    }
    let words = Column::new("conditions", "Conditions", |_, run| {
        if run.conditions.is_empty() { PLAIN } else { &run.conditions }.into()
    });
    let caption = format!(
        "Each policy under each protocol, world and sensor, {RANKED} {CAPPED_MEANING} A {PLAIN} \
         starts at a hit and has a true sensor."
    );
    let columns =
        [words, PROBLEM, POLICY, EPISODES, CAPPED, SECONDS, OVER_BASELINE, MEAN, FAILURES, GUARD];
    section.table(tabulate(Table::new("conditions", caption), &rows, &columns));
    section.figure(
        dots("excess-by-conditions", "under each protocol, world and sensor", &groups).share_x(),
    );
}

/// A panel for each group of searches, with a row for each policy.
fn dots(name: &str, setting: &str, groups: &[(String, Vec<&Run>)]) -> Figure {
    let runs = || groups.iter().flat_map(|(_, runs)| runs).copied();
    let names = distinct(runs().map(|run| run.name.clone()), Clone::clone);
    let clock = Clock::of(runs());
    // A team, or a source with a radius, may be found in fewer moves than the distance.
    let axis =
        if runs().all(|run| run.capped(excess).mean > 0.0) { Axis::log } else { Axis::linear };
    let panel = |(title, runs): &(String, Vec<&Run>)| {
        let place = |run: &Run| {
            let row = names.iter().position(|name| *name == run.name).unwrap_or(0) as f64;
            let mean = clock(run).estimate(run.capped(excess));
            Point::within(mean.mean, row, mean.low, mean.high)
        };
        let all = Vec::from_iter(
            runs.iter().map(|run| place(run)).map(|at| (at.x, (at.high - at.low) / 2.0)),
        );
        let mark = |run: &&Run| {
            let series = run.line([place(run)]).unlisted().scattered(run.look.1).bars_along_x();
            series.off_scale(is_far_behind(place(run).x, &all))
        };
        let failing = runs.iter().filter(|run| run.fails_often()).map(|run| place(run).place());
        let unit = runs.first().map_or("", |run| clock(run).unit());
        Panel::new(
            axis(format!("Capped mean excess ({unit})")),
            Axis::categories("", names.clone()),
        )
        .title(title)
        .with_all(runs.iter().map(mark))
        .with_all(failure_rings(failing))
    };
    let caption = format!(
        "Mean excess time {setting}, with 95% intervals, which may be smaller than the markers. \
         {CAPPED_MEANING}"
    );
    Figure::new(name, caption, groups.iter().map(panel))
}
