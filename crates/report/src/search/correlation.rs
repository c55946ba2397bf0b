//! Correlations between hits: how strong they are, what they cost, and why.

use plumetrace_base::quantiles::quantile;

use super::{alpha, columns::CAPPED_MEANING, convergence, effects, history, sweeps::Sweep};
use crate::{
    entry::SearchEntry,
    plot::Figure,
    results::{Case, Run, Study, time},
    section::Section,
};

pub(super) fn section(study: &Study) -> Section {
    let mut section = Section::new("Correlations");
    alpha::add(&mut section, study);
    history::add(&mut section, study);
    add_sweep(&mut section, study, &ALPHA);
    add_sweep(&mut section, study, &flow_time(study));
    convergence::add(&mut section, study);
    section
}

struct Setting {
    name: &'static str,
    symbol: &'static str,
    label: &'static str,
    meaning: &'static str,
    value: fn(&SearchEntry) -> Option<f64>,
    /// The value that the others are compared with.
    plain: f64,
    /// What a value of 1 is shown as.
    unit: f64,
}

const ALPHA: Setting = Setting {
    name: "alpha",
    symbol: "$α$",
    label: "Artificial correlation $α$",
    meaning: "an artificial correlation that leaves Pr(hit) unchanged; $α$ = 1 is uncorrelated",
    value: |search| search.alpha,
    plain: 1.0,
    unit: 1.0,
};

/// In a simulation it is in Kolmogorov times, however close the frames are.
fn flow_time(study: &Study) -> Setting {
    Setting {
        name: "flow-time",
        symbol: "$c$",
        label: "Flow-time factor $c$",
        meaning: match study.frame_interval() {
            Some(_) => "the Kolmogorov times that pass in a move; $c$ = 0 is a frozen flow",
            None => "the number of frames that pass in a move; $c$ = 0 is a frozen flow",
        },
        value: |search| search.flow_time,
        plain: study.main().flow_time(),
        unit: study.frame_interval().unwrap_or(1.0),
    }
}

/// Draws the case that sweeps the setting furthest. Times stay in moves, whose length may be swept.
fn add_sweep(section: &mut Section, study: &Study, setting: &Setting) {
    let sweeps = study.cases.iter().map(|case| (case, sweep(case, setting)));
    let widest = sweeps.max_by_key(|(_, sweep)| sweep.runs().count());
    let Some((case, sweep)) = widest.filter(|(_, sweep)| sweep.runs().count() > 1) else {
        return;
    };
    let starts = sweep.runs().take(1).flat_map(|run| &run.trials.rows);
    let median = || quantile(starts.map(|trial| trial.start.manhattan() as f64), 0.5) as usize;
    let far = study.style().far_start.unwrap_or_else(median);
    let from_afar = |run: &Run| run.mean_of(time, |trial| trial.start.manhattan() >= far);
    let capped = "Capped mean $T$ (moves)";
    let panels = [
        sweep.panel(capped, |run| run.capped(time)).title("All starts"),
        sweep.panel(capped, from_afar).title(format!("Starts ≥ {far} cells away")),
        sweep.failures(),
        sweep
            .panel("Mean $T$ over successes (moves)", |run| run.over_successes(time))
            .title("Successes"),
    ];
    let caption = format!(
        "Mean arrival time{} against {}. An aware searcher conditions on its previous observation. \
         {CAPPED_MEANING} Bars are 95% intervals.{}",
        case.setting_in_brackets(&sweep.runs().collect::<Vec<_>>()),
        setting.meaning,
        if sweep.is_spaced_evenly() { " The swept values are spaced evenly." } else { "" }
    );
    section.figure(Figure::new(format!("time-against-{}", setting.name), caption, panels));
    let name = format!("effect-of-{}", setting.name);
    section.table(effects::of_sweep(
        &name,
        setting.symbol,
        case,
        sweep.points(),
        (setting.plain * setting.unit, far),
    ));
}

/// Keeps to the first protocol and world, and leaves out fitted models unless there is no other.
fn sweep<'a>(case: &'a Case, setting: &Setting) -> Sweep<'a> {
    let swept = case
        .with_own_likelihood()
        .filter_map(|run| Some(((setting.value)(run.search)? * setting.unit, run)));
    let mut points: Vec<(f64, &Run)> = swept.collect();
    let key = |run: &'a Run| (run.search.fitted, &run.conditions);
    let varies = |&&(value, run): &&(f64, &'a Run)| {
        points.iter().any(|&(v, other)| v != value && key(other) == key(run))
    };
    let plainest = points
        .iter()
        .filter(varies)
        .min_by_key(|(_, run)| run.search.fitted)
        .map(|&(_, run)| key(run));
    points.retain(|&(_, run)| Some(key(run)) == plainest);
    Sweep::new(setting.label.to_owned(), points)
}
