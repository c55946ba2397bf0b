//! The likelihood of a hit, and the law fitted to it.

use ndarray::Zip;
use plumetrace_base::quantiles::quantile;
use plumetrace_plume::likelihood::Tables;

use super::profiles::{profiles, sections};
use crate::{
    number::significant,
    plot::{Axis, Figure, Ramp},
    results::{Case, Study},
    section::Section,
    space::Field,
    table::{Entry, Table},
    theme::{HIT, distinct, probability_axis},
};

/// More maps than this cannot be read together.
const MAX_PANELS: usize = 6;
/// A ratio needs this many hits, counted or predicted.
const LEAST_HITS: f64 = 5.0;
/// No hit at all counts as this many, since its logarithm would be infinite.
const LEAST_COUNTED: f64 = 0.5;

pub(super) fn add(section: &mut Section, study: &Study) {
    let (main, shown) = (study.main(), shown(study));
    let (cases, mut figure) = (&shown[..], empirical(&shown));
    if shown.len() < study.cases.len() {
        figure.caption +=
            &format!(" The maps show {} of the {} problems.", shown.len(), study.cases.len());
    }
    section.figure(figure);
    section.figure(projections(main));
    section.figure(sections(main));
    section.figure(levels(main));
    let fitted = |case: &Case| {
        let tables = case.tables.as_ref()?;
        Some(Field::new(tables.fitted()?.view(), tables.source_cell))
    };
    let caption = "The advection–diffusion law Pr(hit) = 1 − exp[−($R$/$d$) exp($Vx$/2 − $d$/$λ$)], \
                   fitted by maximum likelihood, on the same scale. $d$ is the distance from the source.";
    section.figure(maps(
        "fitted-likelihood",
        caption,
        cases,
        fitted,
        shared_axis(cases),
        Ramp::Cool,
    ));
    let residuals = cases.iter().filter_map(|case| residual(case)).flat_map(|field| field.sliced());
    let reach = quantile(residuals.map(f64::abs), 0.95);
    let caption = format!(
        "The logarithm of the empirical likelihood over the fitted law. Cells where neither gives \
         {LEAST_HITS} hits have no data, and one without a hit counts as having half of one."
    );
    let axis = Axis::linear("log_{10}(empirical / fitted)").range(-reach, reach);
    section.figure(maps("fit-residual", &caption, cases, residual, axis, Ramp::Loss));
    section.figure(profiles(main, fitted(main)));
    section.table(parameters(&study.cases));
}

/// All the problems if they fit. Otherwise one threshold of each plume, with the main problem's first.
fn shown<'a>(study: &'a Study) -> Vec<&'a Case<'a>> {
    let main = study.main();
    let (mut cases, room) =
        (Vec::from_iter(&study.cases), MAX_PANELS / main.scene().planes().len());
    if cases.len() <= room {
        return cases;
    }
    cases.sort_by_key(|case| {
        (!std::ptr::eq(*case, main), case.problem.threshold != main.problem.threshold)
    });
    let mut chosen = distinct(cases.iter().copied(), |case| &case.plume);
    if chosen.len() == 1 {
        chosen = cases;
    }
    chosen.truncate(room);
    study
        .cases
        .iter()
        .filter(|&case| chosen.iter().any(|&other| std::ptr::eq(other, case)))
        .collect()
}

fn residual(case: &Case) -> Option<Field> {
    let tables = case.tables.as_ref()?;
    let ratio =
        |&hit: &f64, &samples: &f64, &law: &f64| match [hit, law].map(|chance| chance * samples) {
            [counted, predicted] if hit.is_finite() && counted.max(predicted) >= LEAST_HITS => {
                (counted.max(LEAST_COUNTED) / predicted.max(f64::MIN_POSITIVE)).log10()
            }
            _ => f64::NAN,
        };
    let ratios = Zip::from(&tables.hit.value)
        .and(&tables.hit_counts.samples)
        .and(&tables.fitted()?)
        .map_collect(ratio);
    Some(Field::new(ratios.view(), tables.source_cell))
}

fn shared_axis(cases: &[&Case]) -> Axis {
    let shown: Vec<f64> =
        cases.iter().filter_map(|case| case.hit()).flat_map(|hit| hit.sliced()).collect();
    probability_axis(HIT, shown.into_iter())
}

pub(crate) fn empirical(cases: &[&Case]) -> Figure {
    let caption = match cases.iter().all(|case| case.tables.is_some()) {
        true => {
            "The empirical likelihood: the share of frames with a hit at each offset from the source."
        }
        false => "The likelihood: the chance of a hit at each offset from the source.",
    };
    maps("likelihood", caption, cases, Case::hit, shared_axis(cases), Ramp::Cool)
}

/// Panels for each case that has a `field`.
fn maps<'a>(
    name: &str,
    caption: &str,
    cases: &[&Case<'a>],
    field: impl Fn(&Case<'a>) -> Option<Field>,
    axis: Axis,
    ramp: Ramp,
) -> Figure {
    let panels = |case| Some(Case::scene(case).panels(&case.title, &field(case)?, &axis));
    let panels = cases.iter().copied().filter_map(panels).flatten().collect();
    let widest = cases
        .iter()
        .map(|case| case.scene())
        .max_by_key(|scene| scene.axes)
        .expect("a study has a case");
    widest
        .figure(name, format!("{caption}{}", widest.about_slices()), panels)
        .colour_bar(axis, ramp)
}

fn projections(case: &Case) -> Figure {
    let (scene, hit) = (case.scene(), case.hit().filter(|hit| hit.axes == 3));
    let panels = hit.iter().flat_map(|hit| {
        let panel = move |&plane| {
            scene.heat(plane, scene.titled("", plane, "Along $@$"), hit.projected(plane, f64::max))
        };
        scene.planes().iter().map(panel)
    });
    let caption = format!(
        "The greatest chance of a hit along each line of sight{}.",
        case.title_in_brackets()
    );
    let axis = probability_axis(HIT, hit.iter().flat_map(Field::finite));
    scene.figure("likelihood-projections", caption, panels.collect()).colour_bar(axis, Ramp::Cool)
}

/// It is left out where there are only hits and misses.
fn levels(case: &Case) -> Figure {
    let (scene, mut levels) = (case.scene(), case.levels());
    if levels.len() <= 2 {
        levels.clear();
    }
    let axis = probability_axis("Pr(level)", levels.iter().skip(1).flat_map(Field::finite));
    let panels = levels.iter().enumerate().skip(1);
    let panels =
        panels.flat_map(|(level, field)| scene.panels(&level_title(case, level), field, &axis));
    let caption = format!(
        "The chance of each level of observation above none{}.{}",
        case.title_in_brackets(),
        scene.about_slices()
    );
    scene
        .figure("level-likelihood", caption, panels.collect())
        .colour_bar(axis, Ramp::Cool)
        .listed_as("Levels")
}

fn level_title(case: &Case, level: usize) -> String {
    let bound = |index: usize| Some(significant(*case.tables.as_ref()?.thresholds.get(index)?, 4));
    match (bound(level - 1), bound(level)) {
        (Some(least), Some(next)) => format!("{least} ≤ $c$ < {next}"),
        (Some(least), None) => format!("$c$ ≥ {least}"),
        _ => format!("Level {level}"),
    }
}

fn parameters(cases: &[Case]) -> Table {
    let measured = || cases.iter().filter_map(|case| Some((case, case.tables.as_ref()?)));
    let column = |value: &dyn Fn(&Tables) -> Option<f64>| -> Vec<Entry> {
        measured().map(|(_, tables)| value(tables).map_or(Entry::Missing, Entry::Number)).collect()
    };
    let misfits: Vec<f64> = measured().filter_map(|(_, tables)| tables.unsuited_fit()).collect();
    let unsuited = misfits.iter().copied().reduce(f64::max).map_or(String::new(), |worst| {
        let which =
            if misfits.len() < measured().count() { "some of these plumes" } else { "this plume" };
        format!(
            " The law does not suit {which}: it is off by up to {:.0}% of the likelihood.",
            100.0 * worst
        )
    });
    let caption = format!(
        "The concentration that counts as a hit, and the fitted law's parameters, with lengths in cells. \
         The fit keeps 1/$λ$ ≥ |$V$|/2, so that the plume cannot grow downwind.{unsuited}"
    );
    // Symmetry makes a calm plume's wind zero but for rounding.
    let without_noise = |wind: f64| if wind.abs() < 1e-9 { 0.0 } else { wind };
    let thresholds =
        measured().map(|(case, _)| case.threshold().map_or(Entry::Missing, Entry::Number));
    Table::new("fit", caption)
        .column("problem", "Problem", measured().map(|(case, _)| case.title_entry()))
        .column("threshold", "$c$_{thr}", thresholds)
        .column("rate", "$R$", column(&|tables| Some(tables.fit?.rate)))
        .column("wind", "$V$", column(&|tables| Some(without_noise(tables.fit?.wind))))
        .column("length", "$λ$", column(&|tables| Some(tables.fit?.length)))
}
