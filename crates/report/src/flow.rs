//! The simulation's diagnostics.

use plumetrace_flow::Diagnostics;

use super::{
    number::significant,
    plot::{Axis, Dash, Figure, GREY, INK, PALETTE, Panel, Series},
    section::Section,
    table::{Entry, Table},
};

/// The Kolmogorov constant.
const SPECTRUM_CONSTANT: f64 = 1.6;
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
    let caption = "(a) The energy spectrum, beside Kolmogorov's law. (b) The power of the forcing \
                   and the dissipation. (c) The Taylor-scale Reynolds number. (d) The tracers' \
                   mean square displacement and pair separation. Negative times are the spin-up.";
    let panels = [spectrum, budget, reynolds_number, dispersion].map(|panel| panel(diagnostics));
    section.figure(Figure::new("flow", caption, panels));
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

fn pairs(x: &[f64], y: &[f64]) -> Vec<[f64; 2]> {
    x.iter().zip(y).map(|(&x, &y)| [x, y]).collect()
}

fn spectrum(Diagnostics { spectrum, summary, .. }: &Diagnostics) -> Panel {
    let law = |&k: &f64| {
        [k, SPECTRUM_CONSTANT * summary.dissipation.powf(2.0 / 3.0) * k.powf(-5.0 / 3.0)]
    };
    let label = "1.6 $ε$^{2/3}$k$^{−5/3}";
    Panel::new(Axis::log("Wavenumber $k$"), Axis::log("Energy spectrum $E$($k$)"))
        .with(Series::line(label, GREY, spectrum.wavenumber.iter().map(law)).dash(Dash::Dashed))
        .with(
            Series::line("spectrum", INK, pairs(&spectrum.wavenumber, &spectrum.energy)).unlisted(),
        )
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
    Panel::new(Axis::log(TIME), Axis::log("Mean square distance"))
        .with(Series::line(
            "single tracers",
            PALETTE[8],
            pairs(&dispersion.time, &dispersion.single),
        ))
        .with(Series::line("pairs", PALETTE[5], pairs(&dispersion.time, &dispersion.pair)))
}
