//! The measure C of how slowly the posterior converges, in its three cases.

use ndarray::Array2;
use plumetrace_base::quantiles::quantile;
use plumetrace_plume::likelihood::{Convergence, Measure};

use super::columns::interval;
use crate::{
    plot::{Axis, Figure, GREY, INK, Marker, PALETTE, Panel, Ramp, Series},
    results::{Case, Estimate, Study},
    section::Section,
    space::Field,
    table::{Entry, Table},
};

const CASES: [&str; 3] = ["uncorrelated data", "aware searcher", "unaware searcher"];

pub(super) fn add(section: &mut Section, study: &Study) {
    let measured: Vec<(&Case, &Convergence)> =
        study.cases.iter().filter_map(|case| Some((case, case.convergence.as_ref()?))).collect();
    let main = measured.iter().find(|(case, _)| std::ptr::eq(*case, study.main()));
    if let Some((case, convergence)) = main.or(measured.last()) {
        section.figure(maps(case, convergence));
        section.figure(partial_sums(case, convergence));
        section.table(means(&measured));
    }
}

fn measures(convergence: &Convergence) -> [&Measure; 3] {
    [&convergence.uncorrelated, &convergence.aware, &convergence.unaware]
}

fn maps(case: &Case, convergence: &Convergence) -> Figure {
    let [uncorrelated, aware, unaware] = measures(convergence).map(|measure| &measure.map);
    let rises = [
        ("Aware less uncorrelated", aware - uncorrelated),
        ("Unaware less aware", unaware - aware),
    ];
    let reach = quantile(rises.iter().flat_map(|(_, rise)| rise).map(|rise| rise.abs()), 0.99);
    let (scene, axis) = (case.scene(), Axis::linear("Difference in $C$").range(-reach, reach));
    let panels = |(title, rise): &(&str, Array2<f64>)| {
        scene.panels(title, &Field::new(rise.view().into_dyn(), convergence.source_cell), &axis)
    };
    let caption = format!(
        "What correlations add to $C$ = Σ_{{$t$}} Cov($λ$_{{$t$}}, $λ$_{{1}}){}, summed to a lag of {}, where $λ$_{{$t$}} is the \
         log-likelihood of observation $t$. The searcher steps back and forth across the wind at \
         each cell. The larger $C$ is, the more slowly the posterior converges. (a) A \
         searcher that is aware of the correlations, less one that meets none; this has the \
         covariances' sampling noise, which mostly cancels in the other. (b) One that is unaware of \
         them, less one that is aware.{}",
        case.title_in_brackets(),
        convergence.truncation,
        scene.about_slices()
    );
    let panels = rises.iter().flat_map(panels).collect();
    scene.figure("convergence", caption, panels).colour_bar(axis, Ramp::Loss)
}

fn partial_sums(case: &Case, convergence: &Convergence) -> Figure {
    let looks = [(GREY, Marker::Square), (INK, Marker::Circle), (PALETTE[10], Marker::Triangle)];
    let curves =
        CASES.iter().zip(measures(convergence)).zip(looks).map(|((name, measure), look)| {
            let points =
                measure.partial_sums.iter().enumerate().map(|(lag, &sum)| [lag as f64, sum]);
            Series::line(*name, look.0, points).marked(look.1).marker_radius(1.5)
        });
    let y = Axis::linear("$C$, mean under the prior").starting_at(0.0);
    let panel = Panel::new(Axis::linear("Truncation lag (moves)"), y).with_all(curves);
    let caption = format!(
        "The mean of $C$ against the lag at which its sum is cut{}.",
        case.title_in_brackets()
    );
    Figure::new("convergence-by-lag", caption, [panel])
}

fn means(measured: &[(&Case, &Convergence)]) -> Table {
    let all = || measured.iter().map(|(_, convergence)| measures(convergence));
    let mean = |index: usize| {
        all().map(move |measures| {
            let Measure { mean, block_means, .. } = measures[index];
            Entry::from(Estimate::from_batches(*mean, block_means))
        })
    };
    let rise = |index: usize| {
        all().map(move |measures| {
            let [lower, upper] = [measures[index - 1], measures[index]];
            let gaps: Vec<f64> =
                upper.block_means.iter().zip(&lower.block_means).map(|(a, b)| a - b).collect();
            interval(Some(Estimate::from_batches(upper.mean - lower.mean, &gaps)))
        })
    };
    let caption = "The mean of $C$ under the prior, with standard errors from blocks of frames. The \
                   differences are paired, and have 95% intervals.";
    Table::new("convergence-means", caption)
        .column("problem", "Problem", measured.iter().map(|(case, _)| case.title_entry()))
        .column(
            "truncation",
            "Truncation lag",
            measured.iter().map(|(_, c)| Entry::Count(c.truncation)),
        )
        .column("uncorrelated", "Uncorrelated", mean(0))
        .column("aware", "Aware", mean(1))
        .column("unaware", "Unaware", mean(2))
        .column("aware_less_uncorrelated", "Aware less uncorrelated", rise(1))
        .column("unaware_less_aware", "Unaware less aware", rise(2))
}
