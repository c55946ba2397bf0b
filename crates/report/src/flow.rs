//! The simulation's diagnostics.

use plumetrace_flow::Diagnostics;

use super::{
    number::significant,
    plot::{Axis, Dash, Figure, INK, PALETTE, Panel, Series},
    section::Section,
    table::{Entry, Table},
};

/// The Kolmogorov constant.
const SPECTRUM_CONSTANT: f64 = 1.6;
const MAX_POINTS: usize = 800;
/// A reference slope spans this factor in time, and stands off its curve by the same.
const SLOPE_SPAN: f64 = 4.0;
/// Pairs that start one Kolmogorov length apart have left the viscous range by this time.
const RICHARDSON_START: f64 = 10.0;
const TIME: &str = "Time ($τ$_{$η$})";

pub(super) fn section(diagnostics: &Diagnostics) -> Section {
    let mut section = Section::new("Flow");
    section.paragraph(
        "The flow is a direct numerical simulation, far smaller than those run on clusters. It \
         reproduces their trends, and not their digits. Its units make the viscosity 1, and the \
         Kolmogorov scale $η$ and time $τ$_{$η$} close to 1.",
    );
    section.table(scales(diagnostics));
    section.table(winds(diagnostics));
    let caption = "(a) The energy spectrum, beside Kolmogorov's law. (b) The same over that law's \
                   $ε$^{2/3}$k$^{−5/3}: an inertial range would be a plateau near 1.6. (c) The tracers' \
                   mean square displacement and pair separation, beside the ballistic slope of 2, \
                   Richardson's of 3 and the diffusive one of 1. (d) The power of the forcing and the \
                   dissipation. (e) The Taylor-scale Reynolds number. Negative times are the spin-up.";
    let panels = [spectrum, compensated, dispersion, budget, reynolds_number];
    section.figure(Figure::new("flow", caption, panels.map(|panel| panel(diagnostics))));
    section
}

fn scales(Diagnostics { summary, .. }: &Diagnostics) -> Table {
    let rows = [
        ("Taylor-scale Reynolds number Re_{$λ$}", summary.re_lambda),
        ("Resolution $k$_{max}$η$", summary.kmax_eta),
        ("Kolmogorov scale $η$", summary.eta),
        ("Kolmogorov time $τ$_{$η$}", summary.tau_eta),
        ("Velocity fluctuation $u$′", summary.u_rms),
        ("Integral scale", summary.integral_scale),
        ("Large-eddy time", summary.large_eddy_time),
        ("Dissipation $ε$", summary.dissipation),
        ("Injected power", summary.injection),
        ("Budget residual over dissipation", summary.budget_residual),
        ("Window over box, along the wind", summary.window_to_box[0]),
        (
            "Window over box, across the wind",
            summary.window_to_box.get(1).copied().unwrap_or(f64::NAN),
        ),
    ];
    let [nx, ny, nz] = summary.grid;
    let caption =
        format!("The flow on {nx}×{ny}×{nz} points, averaged over {} frames.", summary.frames);
    Table::new("flow-scales", caption)
        .column("quantity", "Quantity", rows.map(|(name, _)| name))
        .column("value", "Value", rows.map(|(_, value)| Entry::Number(value)))
}

fn winds(Diagnostics { summary, .. }: &Diagnostics) -> Table {
    let winds = || summary.winds.iter();
    let caption = match summary.passage_miss {
        None => "The winds. The same eddies pass a source again after one passage of the box, so \
                 that time should be near or above the large-eddy time."
            .to_owned(),
        Some(miss) => format!(
            "The winds. They are oblique to the box, so after one passage of it a source misses \
             its own path by {} integral scales.",
            significant(miss, 2)
        ),
    };
    Table::new("winds", caption)
        .column("nominal", "Nominal $V$/$u$′", winds().map(|wind| Entry::Number(wind.nominal)))
        .column(
            "measured",
            "Measured $V$/$u$′",
            winds().map(|wind| Entry::Number(wind.wind_to_u_rms)),
        )
        .column(
            "passage_to_eddy_time",
            "Passage over large-eddy time",
            winds().map(|wind| wind.passage_to_eddy_time.map_or(Entry::Missing, Entry::Number)),
        )
        .column(
            "mean_tracers",
            "Mean tracers",
            winds().map(|wind| Entry::Count(wind.mean_tracers as usize)),
        )
}

/// A long series is drawn at every few points.
fn pairs(x: &[f64], y: &[f64]) -> Vec<[f64; 2]> {
    x.iter().zip(y).step_by(x.len().div_ceil(MAX_POINTS).max(1)).map(|(&x, &y)| [x, y]).collect()
}

/// The spectrum, and Kolmogorov's law, each as `shown` makes it of a wavenumber's value and that law's.
fn spectra(
    Diagnostics { spectrum, summary, .. }: &Diagnostics,
    y: Axis,
    shown: fn(f64, f64) -> f64,
) -> Panel {
    let law = |k: f64| SPECTRUM_CONSTANT * summary.dissipation.powf(2.0 / 3.0) * k.powf(-5.0 / 3.0);
    let place = |[k, energy]: [f64; 2]| [k * summary.eta, shown(energy, law(k))];
    let measured = pairs(&spectrum.wavenumber, &spectrum.energy);
    let predicted = measured.iter().map(|&[k, _]| place([k, law(k)]));
    Panel::new(Axis::log("Wavenumber $kη$"), y)
        .with(Series::line("1.6 $ε$^{2/3}$k$^{−5/3}", PALETTE[2], predicted).dash(Dash::Dashed))
        .with(Series::line("spectrum", INK, measured.into_iter().map(place)).unlisted())
}

fn spectrum(diagnostics: &Diagnostics) -> Panel {
    spectra(diagnostics, Axis::log("Energy spectrum $E$($k$)"), |energy, _| energy)
}

fn compensated(diagnostics: &Diagnostics) -> Panel {
    let y = Axis::linear("Compensated spectrum").starting_at(0.0);
    spectra(diagnostics, y, |energy, law| SPECTRUM_CONSTANT * energy / law)
}

fn budget(Diagnostics { budget, .. }: &Diagnostics) -> Panel {
    Panel::new(Axis::linear(TIME), Axis::linear("Power per unit mass"))
        .with(Series::line("injection", PALETTE[4], pairs(&budget.time, &budget.injection)).thin())
        .with(Series::line("dissipation", PALETTE[6], pairs(&budget.time, &budget.dissipation)))
}

fn reynolds_number(Diagnostics { budget, .. }: &Diagnostics) -> Panel {
    let series = Series::line("Re_{$λ$}", INK, pairs(&budget.time, &budget.re_lambda));
    Panel::new(Axis::linear(TIME), Axis::linear("Re_{$λ$}").starting_at(0.0))
        .with(series.thin().unlisted())
}

fn dispersion(Diagnostics { dispersion, .. }: &Diagnostics) -> Panel {
    // Points are evenly spaced on the logarithmic axis.
    let curve = |values: &[f64]| {
        let mut points = Vec::from_iter(dispersion.time.iter().zip(values).map(|(&t, &r)| [t, r]));
        points.dedup_by(|later, kept| later[0] < 1.03 * kept[0]);
        points
    };
    let (single, pair) = (curve(&dispersion.single), curve(&dispersion.pair));
    let [first, last] =
        [single.first(), single.last()].map(|end| end.map_or(f64::NAN, |end| end[0]));
    let slope = |power: i32, curve: &[[f64; 2]], from: f64, offset: f64, dash| {
        let &[time, value] =
            curve.iter().find(|[time, _]| *time >= from && SLOPE_SPAN * time <= 1.1 * last)?;
        let ends =
            [1.0, SLOPE_SPAN].map(|later: f64| [time * later, offset * value * later.powi(power)]);
        let label = if power == 1 { "∝ $t$".to_owned() } else { format!("∝ $t$^{{{power}}}") };
        Some(Series::line(label, INK, ends).dash(dash).thin())
    };
    let slopes = [
        slope(2, &single, first, SLOPE_SPAN, Dash::Solid),
        slope(3, &pair, RICHARDSON_START, 1.0 / SLOPE_SPAN, Dash::Dashed),
        slope(1, &single, last / SLOPE_SPAN, 1.0 / SLOPE_SPAN, Dash::Dotted),
    ];
    Panel::new(Axis::log(TIME), Axis::log("Mean square distance"))
        .with(Series::line("single tracers", PALETTE[8], single))
        .with(Series::line("pairs", PALETTE[5], pair))
        .with_all(slopes.into_iter().flatten())
}
