//! How arrival times are spread.

use plumetrace_base::quantiles::quantile;
use plumetrace_search::episodes::Trial;

use super::columns::about_failures;
use crate::{
    number::significant,
    plot::{Axis, Figure, Panel},
    results::{Case, Clock, Run, point, time},
};

const TIME_BINS: f64 = 30.0;

pub fn times(case: &Case) -> Figure {
    let runs = case.best_few();
    let clock = Clock::of(runs.iter().copied());
    let tail = |run: &&Run| quantile(run.successes().map(time), 0.995);
    // Even, since an episode's time has the parity of its distance.
    let width =
        2 * (quantile(runs.iter().map(tail), 0.75) / TIME_BINS / 2.0).ceil().max(1.0) as usize;
    let starts = |run: &Run| (1..=run.summary.max_time).step_by(width).take(TIME_BINS as usize);
    let density = |run: &&Run| {
        run.line(starts(run).map(|start| {
            let inside =
                |trial: &Trial| trial.found && (start..start + width).contains(&trial.time);
            // The time limit may cut the last bin short.
            let span = width.min(run.summary.max_time + 1 - start) as f64;
            let density =
                run.trials.estimate(|trial| Some(f64::from(inside(trial)) / clock(run).time(span)));
            point(clock(run).time(start as f64 + (span - 1.0) / 2.0), density)
        }))
    };
    let survival = |run: &&Run| {
        run.line(
            starts(run).map(|start| point(clock(run).time(start as f64), run.share_lasting(start))),
        )
    };
    let (first, episodes) =
        runs.first().map_or((Clock::default(), 1), |run| (clock(run), run.summary.episodes));
    let (unit, bin) = (first.unit(), first.time(width as f64));
    // A band may reach almost to zero, so the axis stops a little below one episode.
    let density_axis = Axis::log("Probability density").starting_at(0.5 / (bin * episodes as f64));
    let panel = |x: &str, y| Panel::new(Axis::linear(format!("{x} ({unit})")).starting_at(0.0), y);
    let panels = [
        panel("Arrival time $T$", density_axis).with_all(runs.iter().map(density)),
        panel("Time $t$", Axis::log("Pr($T$ ≥ $t$)")).with_all(runs.iter().map(survival)),
    ];
    let caption = format!(
        "Arrival times{}: (a) their density, in bins of {} {unit}, and (b) the share of \
         episodes still searching. Bands are 95% intervals.{}",
        case.setting_in_brackets(&runs),
        significant(bin, 4),
        about_failures(&runs)
    );
    Figure::new("arrival-time-distributions", caption, panels).listed_as("Distribution of $T$")
}
