//! The arrival time against any number that searches differ in.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{columns::CAPPED_MEANING, scale::lags};
use crate::{
    entry::SettingValues,
    markup::heading_from,
    number::significant,
    plot::{Axis, Figure, Panel, Series},
    results::{Case, Run, Study, failure_rings, listed, point, setting_words, team_name, time},
    theme::distinct,
};

const MAX_PANELS: usize = 6;
/// Values that span this factor go on a logarithmic axis.
const WIDE_RATIO: f64 = 30.0;
const AXIS_LABELS: [(&str, &str); 12] = [
    ("solve_shaping", "Slope of the reward's shaping"),
    ("solve_time", "Solving time (s)"),
    ("solve_iterations", "Iterations of the solver"),
    ("solve_discount", "Discount of the solver"),
    ("miss", "Miss rate"),
    ("false_alarm", "False-alarm rate"),
    ("max_time", "Time limit $T$_{max} (moves)"),
    ("distance", "Starting Manhattan distance (cells)"),
    ("hit-beyond", "Distance that the first hit exceeds (cells)"),
    ("blend", "Blend weight $W$"),
    ("source_radius", "Source radius (cells)"),
    ("antennae", "Reach of the antennae (cells)"),
];

/// A setting's name as the heading of an axis or a column.
pub(super) fn setting_label(name: &str) -> String {
    let words = AXIS_LABELS.iter().find(|(own, _)| *own == name);
    words.map_or_else(|| heading_from(&name.replace('_', "-")), |(_, label)| (*label).to_owned())
}

/// Searches that differ in one number alone, in its order.
struct Curve<'a> {
    case: &'a Case<'a>,
    others: SettingValues,
    points: Vec<(f64, &'a Run<'a>)>,
}

fn numeric_settings<'a>(runs: impl Iterator<Item = &'a Run<'a>>) -> BTreeSet<&'a str> {
    let numbers = runs.flat_map(|run| &run.settings).filter(|(_, value)| value.is_number());
    // A seed only names a stream.
    numbers.map(|(name, _)| &name[..]).filter(|name| !name.ends_with("seed")).collect()
}

fn curves<'a>(case: &'a Case<'a>, name: &str) -> Vec<Curve<'a>> {
    let mut curves = Vec::<Curve>::new();
    let values =
        case.with_own_likelihood().filter_map(|run| Some((run.settings.get(name)?.as_f64()?, run)));
    let mut values: Vec<_> = values.collect();
    values.sort_by(|a, b| a.0.total_cmp(&b.0));
    if values.first().map(|first| first.0) == values.last().map(|last| last.0) {
        return curves;
    }
    for (value, run) in values {
        let mut others = run.settings.clone();
        others.remove(name);
        match curves.iter_mut().find(|curve| curve.others == others) {
            Some(curve) => curve.points.push((value, run)),
            None => curves.push(Curve { case, others, points: vec![(value, run)] }),
        }
    }
    curves.retain(|curve| curve.points.len() > 1 && curve.points.is_sorted_by(|a, b| a.0 < b.0));
    curves
}

/// The searches on a curve along which the task changes.
pub(crate) fn on_curves<'a>(case: &'a Case<'a>) -> Vec<&'a Run<'a>> {
    let all = numeric_settings(case.runs.iter()).into_iter().flat_map(|name| curves(case, name));
    let changes_task = |curve: &Curve| {
        let (first, second) = (curve.points[0].1, curve.points[1].1);
        !first.shares_starts(second)
            || !first.is_comparable_to(second)
            || !first.has_starts_of(second)
    };
    all.filter(changes_task).flat_map(|curve| curve.points).map(|(_, run)| run).collect()
}

pub(super) fn figures(study: &Study) -> Vec<Figure> {
    numeric_settings(study.runs()).into_iter().map(|name| figure(study, name)).collect()
}

/// A panel for each problem and each value of any other setting that is swept too.
fn figure(study: &Study, name: &str) -> Figure {
    let curves: Vec<Curve> = study.cases.iter().flat_map(|case| curves(case, name)).collect();
    let policy = |curve: &Curve| {
        curve.others.get("policy").and_then(Value::as_str).unwrap_or_default().to_owned()
    };
    let searcher =
        |curve: &Curve| (policy(curve), curve.others.get("blend").and_then(Value::as_f64));
    let is_varied = |other: &String| {
        let differ = |a: &Curve, b: &Curve| {
            std::ptr::eq(a.case, b.case)
                && searcher(a) == searcher(b)
                && a.others.get(other) != b.others.get(other)
        };
        curves.iter().any(|a| curves.iter().any(|b| differ(a, b)))
    };
    let varied: BTreeSet<&String> = curves.iter().flat_map(|curve| curve.others.keys()).collect();
    let varied: Vec<&String> = varied.into_iter().filter(|other| is_varied(other)).collect();
    let has_problems = distinct(&curves, |curve| &curve.case.title).len() > 1;
    let title = |curve: &Curve| {
        let words = varied.iter().map(|other| setting_words(other, curve.others.get(*other)?));
        listed([has_problems.then(|| curve.case.title.clone())].into_iter().chain(words))
    };
    let label = setting_label(name);
    let values = || curves.iter().flat_map(|curve| &curve.points).map(|&(value, _)| value);
    let (least, most) = (values().fold(f64::INFINITY, f64::min), values().fold(0.0, f64::max));
    let axis = if least > 0.0 && most >= WIDE_RATIO * least { Axis::log } else { Axis::linear };
    let line = |curve: &Curve| {
        let (first, (policy, weight)) = (curve.points[0].1, searcher(curve));
        let policy = weight.map_or(policy, |weight| format!("blend:{}", significant(weight, 3)));
        let points = curve.points.iter().map(|&(value, run)| point(value, run.capped(time)));
        Series::line(team_name(study.style(), &policy), first.look.0, points).marked(first.look.1)
    };
    let titles = distinct(curves.iter().map(title), Clone::clone);
    let panel = |own: &String| {
        let curves = || curves.iter().filter(|curve| title(curve) == *own);
        let failing = curves().flat_map(|curve| &curve.points).filter(|(_, run)| run.fails_often());
        let all = Vec::from_iter(curves().flat_map(|curve| curve.points.iter().copied()));
        let line = |curve: &Curve| line(curve).off_scale(lags(curve.points.iter().copied(), &all));
        Panel::new(axis(label.clone()), Axis::linear("Capped mean $T$ (moves)"))
            .title(own)
            .with_all(curves().map(line))
            .with_all(failure_rings(failing.map(|&(value, run)| [value, run.capped_mean()])))
    };
    let setting =
        curves.first().filter(|_| !has_problems).map(|curve| curve.case.title_in_brackets());
    let caption = format!(
        "Mean arrival time{} against the {}, with 95% intervals. {CAPPED_MEANING}{}",
        setting.unwrap_or_default(),
        label
            .split_at_checked(1)
            .map_or(label.clone(), |(first, rest)| first.to_lowercase() + rest),
        if titles.len() > MAX_PANELS {
            " The table of all searches has the combinations that do not fit."
        } else {
            ""
        }
    );
    Figure::new(
        format!("time-against-{}", name.replace('_', "-")),
        caption,
        titles.iter().take(MAX_PANELS).map(panel),
    )
}
