//! What the plume looks like, and where the threshold lies.

use plumetrace_base::quantiles::quantile;
use plumetrace_plume::likelihood::Histogram;

use crate::{
    number::significant,
    plot::{Axis, Dash, Figure, INK, Layer, PALETTE, Panel, Ramp, Series},
    results::{Case, Study},
    space::Field,
    theme::{distinct, is_dense},
};

/// Fainter concentrations than this share of the peak get the lightest colour.
const FAINTEST: f64 = 1e-4;

pub(super) fn snapshots(study: &Study) -> Figure {
    let shown: Vec<(&Case, &Field)> = study
        .cases
        .iter()
        .filter_map(|case| Some((case, case.excerpt.snapshot.as_ref()?)))
        .collect();
    let values: Vec<f64> = shown.iter().flat_map(|(_, frame)| frame.sliced()).collect();
    let positive = || values.iter().copied().filter(|&value| value > 0.0);
    let counts = shown.iter().any(|(case, _)| case.excerpt.outside_slab.is_some());
    let linear = !counts && is_dense(values.iter().copied());
    let axis = if linear {
        Axis::linear("Concentration").range(0.0, quantile(positive(), 0.995))
    } else {
        let peak = quantile(positive(), 1.0);
        Axis::log("Concentration").range(quantile(positive(), 0.0).max(FAINTEST * peak), peak)
    };
    // A linear scale leaves no cell white, so nothing would show through.
    let panels = |(case, frame): &(&Case, &Field)| match linear {
        true => case.scene().panels(&case.plume, frame, &axis),
        false => panels_with_backdrop(case, frame, &axis),
    };
    let panels = shown.iter().flat_map(panels).collect();
    let scene = study.main().scene();
    let behind = counts || !linear && scene.axes == 3;
    let caption = format!(
        "Concentration from one source, in the fullest of the frames that were sampled.{}{}",
        scene.about_slices(),
        if behind {
            " Grey shows the rest of the plume, summed along the line of sight."
        } else {
            ""
        }
    );
    scene.figure("concentration", caption, panels).colour_bar(axis, Ramp::Warm)
}

fn panels_with_backdrop(case: &Case, frame: &Field, axis: &Axis) -> Vec<Panel> {
    let scene = case.scene();
    let (rest, label) = match &case.excerpt.outside_slab {
        Some(tracers) => (Some(tracers), "tracers outside the slab"),
        None => (Some(frame).filter(|frame| frame.axes == 3), "outside the slice"),
    };
    let panels = scene.panels(&case.plume, frame, axis).into_iter().zip(scene.planes());
    let backed = |(panel, &plane): (Panel, _)| match rest {
        Some(rest) => {
            let grid = scene.scaled(rest.projected(plane, |a, b| a.max(0.0) + b.max(0.0)));
            panel.over(Layer::Backdrop { label: label.to_owned(), grid })
        }
        None => panel,
    };
    panels.map(backed).collect()
}

/// A panel for each plume, with all its thresholds.
pub(super) fn histograms(study: &Study) -> Figure {
    let panel = |plume: &String| {
        let tables = study
            .cases
            .iter()
            .filter(|case| case.plume == *plume)
            .filter_map(|case| case.tables.as_ref());
        let reach = |histogram: &&Histogram| histogram.edges.last().copied().unwrap_or(0.0);
        let histograms = tables.clone().filter_map(|tables| tables.histogram.as_ref());
        let widest = histograms.max_by(|a, b| reach(a).total_cmp(&reach(b)))?;
        let thresholds =
            distinct(tables.flat_map(|tables| tables.thresholds.iter().copied()), |&c| c);
        Some(histogram(widest, &thresholds).title(plume))
    };
    let plumes = distinct(study.cases.iter().map(|case| &case.plume), |plume| *plume);
    let caption = "The share of the counted cells and frames at each concentration, with the least \
                   that is a hit, or a higher level. A threshold should lie clear of the peak at the \
                   left, which is the background.";
    Figure::new("concentration-histogram", caption, plumes.into_iter().filter_map(panel))
        .listed_as("Histogram and threshold")
}

fn histogram(Histogram { edges, counts, beyond }: &Histogram, thresholds: &[f64]) -> Panel {
    let total = (counts.iter().sum::<u64>() + beyond) as f64;
    let shares = || counts.iter().map(|&count| count as f64 / total);
    let steps = edges
        .array_windows()
        .zip(shares())
        .flat_map(|(&[low, high], share)| [[low, share], [high, share]]);
    let least = shares().filter(|&share| share > 0.0).fold(1.0, f64::min) / 2.0;
    let mark = |&threshold: &f64| {
        Series::line("threshold", PALETTE[0], [[threshold, least], [threshold, 1.0]])
            .dash(Dash::Dashed)
    };
    let bin = significant(edges.get(1).map_or(f64::NAN, |second| second - edges[0]), 2);
    Panel::new(
        Axis::linear(format!("Concentration (bins of {bin})")),
        Axis::log("Share of samples").range(least, 1.0),
    )
    .with(Series::line("histogram", INK, steps).unlisted())
    .with_all(thresholds.iter().map(mark))
}
