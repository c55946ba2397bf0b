//! How arrival times are spread.

use plumetrace_search::episodes::Trial;

use super::columns::about_failures;
use crate::{
    plot::{Axis, Figure, Panel, Point},
    results::{Case, Clock, Part, Run, point},
};

const TIME_BINS: f64 = 22.0;
/// A band may reach almost to zero, so an axis stops this many times below its least value.
const FOOT: f64 = 3.0;

/// Each bin's first time, and then the end of the last. Widths are even, since an episode's time has
/// the parity of its distance.
fn edges(shortest: usize, longest: usize) -> Vec<usize> {
    let growth = (longest as f64 / shortest as f64).powf(1.0 / TIME_BINS) - 1.0;
    let next = |&start: &usize| {
        (start <= longest)
            .then(|| start + 2 * (start as f64 * growth / 2.0).round().max(1.0) as usize)
    };
    std::iter::successors(Some(shortest), next).collect()
}

pub fn times(case: &Case) -> Figure {
    let mut runs = case.best_few();
    // Solved policies look alike, so it is the reference that shows what they gain.
    let reference = runs.first().and_then(|leader| case.baseline(leader));
    runs.extend(
        reference
            .filter(|reference| runs.iter().all(|run| !run.has_times_of(reference, Part::ALL))),
    );
    let clock = Clock::of(runs.iter().copied());
    let times = || runs.iter().flat_map(|run| &run.trials.rows).map(|trial| trial.time.max(1));
    let edges = edges(times().min().unwrap_or(1), times().max().unwrap_or(1));
    let bins = |run: &Run| {
        let limit = run.summary.max_time;
        // The time limit may cut the last bin short.
        let bins = edges.array_windows().map(move |&[start, end]| start..end.min(limit + 1));
        bins.filter(|bin| !bin.is_empty())
    };
    let density = |run: &Run| {
        Vec::from_iter(bins(run).map(|bin| {
            let span = clock(run).time(bin.len() as f64);
            let inside = |trial: &Trial| trial.found && bin.contains(&trial.time);
            let centre = (bin.start as f64 * (bin.end - 1) as f64).sqrt();
            point(
                clock(run).time(centre),
                run.trials.estimate(|trial| Some(f64::from(inside(trial)) / span)),
            )
        }))
    };
    let survival = |run: &Run| {
        let share = |start: usize| point(clock(run).time(start as f64), run.share_lasting(start));
        Vec::from_iter(bins(run).map(|bin| share(bin.start)))
    };
    let unit = runs.first().map_or("", |run| clock(run).unit());
    let panel = |x: &str, y: &str, points: &dyn Fn(&Run) -> Vec<Point>| {
        let curves = Vec::from_iter(runs.iter().map(|run| points(run)));
        let least =
            curves.iter().flatten().map(|point| point.y).filter(|&y| y > 0.0).fold(1.0, f64::min);
        Panel::new(Axis::log(format!("{x} ({unit})")), Axis::log(y).starting_at(least / FOOT))
            .with_all(runs.iter().zip(curves).map(|(run, points)| run.line(points)))
    };
    let panels = [
        panel("Arrival time $T$", "Probability density", &density),
        panel("Time $t$", "Pr($T$ ≥ $t$)", &survival),
    ];
    let caption = format!(
        "Arrival times{}: (a) their density, in logarithmic bins, and (b) the share of \
         episodes still searching. Bands are 95% intervals.{}",
        case.setting_in_brackets(&runs),
        about_failures(&runs)
    );
    Figure::new("arrival-time-distributions", caption, panels).listed_as("Distribution of $T$")
}

#[test]
fn bins_grow_have_even_widths_and_hold_every_time() {
    for (shortest, longest) in [(1, 1), (1, 9), (7, 2500), (40, 100_000)] {
        let edges = edges(shortest, longest);
        let widths = Vec::from_iter(edges.array_windows().map(|[start, end]| end - start));
        assert!(widths.is_sorted() && widths.iter().all(|width| width % 2 == 0), "{widths:?}");
        assert!(edges[0] == shortest && edges[edges.len() - 1] > longest && widths.len() <= 25);
    }
}
