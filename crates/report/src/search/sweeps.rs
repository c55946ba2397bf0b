//! A statistic against a swept setting, with a curve for each searcher.

use super::scale::lags;
use crate::{
    number::significant,
    plot::{Axis, Dash, Panel, Point, Series},
    results::{Clock, Estimate, Run, failure_rings, point},
    theme::distinct,
};

/// Values whose gaps differ by more than this factor are spaced evenly, so that none crowd.
const MAX_GAP_RATIO: f64 = 5.0;

pub(super) struct Sweep<'a> {
    label: String,
    runs: Vec<(f64, &'a Run<'a>)>,
    values: Vec<f64>,
}

impl<'a> Sweep<'a> {
    pub fn new(label: String, mut runs: Vec<(f64, &'a Run<'a>)>) -> Self {
        let all = runs.clone();
        runs.retain(|&(value, run)| {
            all.iter().any(|&(v, other)| v != value && same_searcher(run, other))
        });
        let mut values: Vec<f64> = runs.iter().map(|&(value, _)| value).collect();
        values.sort_by(f64::total_cmp);
        values.dedup();
        Self { label, runs, values }
    }

    pub fn points(&self) -> &[(f64, &'a Run<'a>)] {
        &self.runs
    }

    pub fn runs(&self) -> impl Iterator<Item = &'a Run<'a>> {
        self.runs.iter().map(|&(_, run)| run)
    }

    pub fn is_spaced_evenly(&self) -> bool {
        let gaps = || self.values.windows(2).map(|pair| pair[1] - pair[0]);
        gaps().any(|wide| gaps().any(|narrow| wide > MAX_GAP_RATIO * narrow))
    }

    pub fn failures(&self) -> Panel {
        let share = Axis::linear("Pr($T$ ≥ $T$_{max})").starting_at(0.0);
        self.panel_of(share, Run::failures, |_| false).title("Failures")
    }

    /// In seconds, if every search has a frame time.
    pub fn times(&self, statistic: &str, moves: impl Fn(&Run) -> Estimate) -> Panel {
        let clock = Clock::of(self.runs());
        let unit = self.runs().next().map_or("", |run| clock(run).unit());
        self.panel(&format!("{statistic} ({unit})"), |run| clock(run).estimate(moves(run)))
    }

    /// Its axis need not reach a searcher that lags far behind throughout.
    pub fn panel(&self, statistic: &str, estimate: impl Fn(&Run<'a>) -> Estimate) -> Panel {
        self.panel_of(Axis::linear(statistic), estimate, |searcher| {
            lags(self.of(searcher), &self.runs)
        })
    }

    /// The points of one searcher's curve.
    pub fn of(&self, searcher: &Run) -> impl Iterator<Item = (f64, &'a Run<'a>)> {
        self.runs.iter().copied().filter(move |(_, run)| same_searcher(run, searcher))
    }

    pub fn panel_of(
        &self,
        y: Axis,
        estimate: impl Fn(&Run<'a>) -> Estimate,
        is_off_scale: impl Fn(&Run) -> bool,
    ) -> Panel {
        let evenly = self.is_spaced_evenly();
        let names = self.values.iter().map(|&value| significant(value, 3)).collect();
        let x =
            if evenly { Axis::categories(&self.label, names) } else { Axis::linear(&self.label) };
        let (mut curves, mut failing) = (Vec::new(), Vec::new());
        for searcher in distinct(self.runs(), |run| (run.searchers(), run.model())) {
            let mut points = Vec::new();
            for (index, &value) in self.values.iter().enumerate() {
                let found =
                    self.runs.iter().find(|(v, run)| *v == value && same_searcher(run, searcher));
                let Some((_, run)) = found else { continue };
                let point = point(if evenly { index as f64 } else { value }, estimate(run));
                failing.extend(run.fails_often().then_some(point.place()));
                points.push(point);
            }
            curves.push(self.curve(searcher, points).off_scale(is_off_scale(searcher)));
        }
        Panel::new(x, y).with_all(curves).with_all(failure_rings(failing))
    }

    /// Beside aware searchers, an unaware one is hollow and dashed.
    fn curve(&self, searcher: &Run, points: Vec<Point>) -> Series {
        let unaware = searcher.history() == 0 && self.runs().any(|run| run.history() > 0);
        let (memory, dash) = match searcher.history() {
            0 if unaware => (", unaware".to_owned(), Dash::Dashed),
            0 => (String::new(), Dash::Solid),
            1 => (", aware".to_owned(), Dash::Solid),
            order => (format!(", history {order}"), Dash::Dotted),
        };
        let (colour, marker) = searcher.look;
        Series::line(format!("{}{memory}", searcher.name), colour, points)
            .marked(marker)
            .hollow(unaware)
            .dash(dash)
    }
}

fn same_searcher(a: &Run, b: &Run) -> bool {
    a.searchers() == b.searchers() && a.model() == b.model()
}
