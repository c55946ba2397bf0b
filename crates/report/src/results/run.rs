//! One search of a study, and its statistics.

use std::borrow::Cow;

use plumetrace_io::store::table::DataFrame;
use plumetrace_plume::likelihood::Tables;
use plumetrace_search::{
    episodes::{Summary, Trace, Trial, Trials},
    policies::{Heuristic, TUNED},
};
use serde_json::Value;

use super::{
    behaviour::Behaviour,
    numbers,
    paired::{Part, scaled},
    words::{condition_words, listed, policy_name},
};
use crate::{
    entry::{SearchEntry, SettingValues},
    manifest::Manifest,
    plot::{Colour, INK, Marker, Point, Series},
    theme::search_look,
};

pub use plumetrace_search::episodes::Difference as Estimate;

/// A difference of a search from itself.
pub(crate) const EVEN: Estimate =
    Estimate { mean: 0.0, stderr: f64::NAN, low: f64::NAN, high: f64::NAN };

/// Above this failure rate, a mean over the successes flatters a policy.
pub(crate) const NOTABLE_FAILURES: f64 = 0.01;
pub(crate) const FAILURE_NOTE: &str = "† Fails in over 1% of episodes.";

pub struct Run<'a> {
    pub search: &'a SearchEntry,
    /// The policy's display name.
    pub name: String,
    /// Its protocol, world and noise in words, or nothing for a plain search.
    pub conditions: String,
    /// Whether it had the loop guard. A mixed team has no answer.
    pub guarded: Option<bool>,
    /// Its world and protocol, where the search's entry does not give them.
    pub task: Value,
    /// All that its episodes depend on, for curves against a setting.
    pub settings: SettingValues,
    pub look: (Colour, Marker),
    pub trials: Cow<'a, Trials>,
    pub summary: Summary,
    pub clock: Clock,
    pub traces: Cow<'a, [Trace]>,
    /// The path of a search that meets no hit after its first.
    pub no_hits: Vec<Trace>,
    pub behaviour: Option<Behaviour>,
    /// A solved policy's bounds against time.
    pub bounds: Option<DataFrame>,
}

/// What a searcher believes. The plainest model is the least.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct Model<'a> {
    pub trained_on: Option<usize>,
    pub fitted: bool,
    pub history: usize,
    pub level_ratios: &'a [f64],
}

/// The unit of time in figures.
#[derive(Clone, Copy, Default)]
pub struct Clock {
    pub seconds_per_move: Option<f64>,
}

impl Clock {
    /// A move lasts `flow_time` frames in a movie, and the tables' lag in their model.
    pub fn under(tables: Option<&Tables>, flow_time: Option<f64>) -> Self {
        let seconds = tables
            .and_then(|tables| Some(tables.units.frame_seconds? * flow_time.unwrap_or(tables.lag)));
        Self { seconds_per_move: seconds.filter(|&seconds| seconds > 0.0) }
    }

    /// The clock of each of `runs` in one figure: seconds only if they all have them.
    pub fn of<'a>(mut runs: impl Iterator<Item = &'a Run<'a>>) -> fn(&Run) -> Self {
        if runs.all(|run| run.clock.seconds_per_move.is_some()) {
            |run| run.clock
        } else {
            |_| Self::default()
        }
    }

    pub fn unit(self) -> &'static str {
        if self.seconds_per_move.is_some() { "s" } else { "moves" }
    }

    pub fn time(self, moves: f64) -> f64 {
        moves * self.seconds_per_move.unwrap_or(1.0)
    }

    pub fn estimate(self, moves: Estimate) -> Estimate {
        scaled(moves, self.time(1.0))
    }
}

impl<'a> Run<'a> {
    pub fn new(search: &'a SearchEntry, manifest: &Manifest, trials: Cow<'a, Trials>) -> Self {
        Self {
            search,
            name: policy_name(manifest, search),
            conditions: condition_words(search, search.world.as_deref()),
            look: search_look(manifest, search),
            guarded: trials.conditions.guarded.or(search.guarded()),
            task: Value::Null,
            settings: numbers::of_entry(search),
            behaviour: None,
            summary: trials.summary(),
            trials,
            clock: Clock::default(),
            traces: Cow::default(),
            no_hits: Vec::new(),
            bounds: None,
        }
    }

    pub fn is(&self, other: &Run) -> bool {
        std::ptr::eq(self.search, other.search)
    }

    /// Whether both have the same world and protocol, and so the same starts.
    pub fn shares_starts(&self, other: &Run) -> bool {
        self.search.shares_starts(other.search)
    }

    pub fn has_starts_of(&self, other: &Run) -> bool {
        self.trials.has_starts_of(&other.trials)
    }

    /// Whether a margin between the two is like for like, provided that they share their starts.
    pub fn is_comparable_to(&self, other: &Run) -> bool {
        (self.guarded, self.summary.max_time, &self.task)
            == (other.guarded, other.summary.max_time, &other.task)
    }

    pub fn searchers(&self) -> (&str, Option<bool>, Option<usize>, String) {
        self.search.searchers()
    }

    pub fn team_size(&self) -> usize {
        self.trials.conditions.searchers
    }

    pub fn history(&self) -> usize {
        self.search.history
    }

    /// What the searcher believes.
    pub fn model(&self) -> Model<'a> {
        let SearchEntry { trained_on, fitted, ref level_ratios, .. } = *self.search;
        Model { trained_on, fitted, history: self.history(), level_ratios }
    }

    /// What sets the searcher's model apart from the plainest.
    pub fn model_words(&self) -> String {
        let memory = match self.history() {
            0 => None,
            1 => Some("aware".to_owned()),
            order => Some(format!("history {order}")),
        };
        let levels = self.search.level_words();
        listed([self.search.fitted.then(|| "fitted".to_owned()), memory, levels])
    }

    pub fn protocol_words(&self) -> String {
        condition_words(self.search, None)
    }

    /// The conditions of `runs`, if all have the same and those are not the plain ones.
    pub fn shared_conditions(runs: &[&Run]) -> Option<String> {
        let first = &runs.first()?.conditions;
        (!first.is_empty() && runs.iter().all(|run| run.conditions == *first))
            .then(|| first.clone())
    }

    pub fn is_tuned(&self) -> bool {
        self.trials.conditions.tuned.is_some()
            && self.search.policy.split(',').all(|name| name == TUNED)
    }

    pub fn is_heuristic(&self) -> bool {
        self.search.policy.split(',').all(Heuristic::is_built_in_name)
    }

    pub fn fails_often(&self) -> bool {
        self.summary.failure_rate > NOTABLE_FAILURES
    }

    pub fn mark(&self) -> &'static str {
        failure_mark(self.fails_often())
    }

    pub fn marked_name(&self) -> String {
        format!("{}{}", self.name, self.mark())
    }

    /// The mean time, with a failure counted as the time limit.
    pub fn capped_mean(&self) -> f64 {
        self.summary.mean_time_capped
    }

    /// The share of the moves that the loop guard made. Version 1 trials do not say.
    pub fn guard_share(&self) -> Option<f64> {
        Some(self.summary.guard_share).filter(|share| share.is_finite())
    }

    /// The standard deviation of `value` over the episodes that have one.
    pub fn scatter(&self, value: impl Fn(&Trial) -> Option<f64>) -> f64 {
        let mean = Part::ALL.mean(&self.trials, &value);
        Part::ALL.mean(&self.trials, |trial| Some((value(trial)? - mean).powi(2))).sqrt()
    }

    /// The order of policies.
    pub fn rank(&self, other: &Run) -> std::cmp::Ordering {
        self.capped_mean().total_cmp(&other.capped_mean())
    }

    pub(super) fn solves(&self) -> usize {
        self.search.solver_seeds.unwrap_or(1)
    }

    fn estimate(&self, value: impl Fn(&Trial) -> Option<f64>) -> Estimate {
        let extra = self.trials.solver_variance(self.solves(), self.trials.rows.len(), &value);
        self.trials.estimate(value).with_solver_variance(extra)
    }

    /// The mean of `value` over the episodes that are `chosen`. A failure lasts the time limit.
    pub fn mean_of(&self, value: fn(&Trial) -> f64, chosen: impl Fn(&Trial) -> bool) -> Estimate {
        self.estimate(|trial| chosen(trial).then(|| value(trial)))
    }

    pub fn capped(&self, value: fn(&Trial) -> f64) -> Estimate {
        self.mean_of(value, |_| true)
    }

    pub fn over_successes(&self, value: fn(&Trial) -> f64) -> Estimate {
        self.mean_of(value, |trial| trial.found)
    }

    pub fn failures(&self) -> Estimate {
        let share = self.estimate(|trial| Some(f64::from(!trial.found)));
        Estimate { low: share.low.clamp(0.0, 1.0), high: share.high.clamp(0.0, 1.0), ..share }
    }

    /// Pr(T ≥ `steps`), which is unknown beyond the time limit.
    pub fn share_lasting(&self, steps: usize) -> Estimate {
        let known = steps <= self.summary.max_time;
        self.estimate(|trial| known.then(|| f64::from(!trial.found || trial.time >= steps)))
    }

    /// A line in the policy's colour.
    pub fn line(&self, points: impl IntoIterator<Item: Into<Point>>) -> Series {
        Series::line(&self.name, self.look.0, points).footnote(self.mark())
    }
}

/// The best first. A search with fewer episodes is placed by its difference from the longest on
/// those episodes, which may be easier or harder than the rest.
pub(crate) fn sort_by_rank<'r, 'a>(runs: &mut [&'r Run<'a>]) {
    let Some(&longest) = runs.iter().rev().max_by_key(|run| run.summary.episodes) else { return };
    let score = |run: &Run| match run.summary.episodes < longest.summary.episodes
        && run.task == longest.task
    {
        true => {
            let on_these = Part::ALL.shared_by(&[run, longest]).mean_time(&longest.trials);
            run.capped_mean() + longest.capped_mean() - on_these
        }
        false => run.capped_mean(),
    };
    let mut scored: Vec<(f64, &'r Run<'a>)> = runs.iter().map(|&run| (score(run), run)).collect();
    scored.sort_by(|a, b| a.0.total_cmp(&b.0));
    runs.iter_mut().zip(scored).for_each(|(place, (_, run))| *place = run);
}

/// Follows the name of a policy.
pub(crate) fn failure_mark(fails_often: bool) -> &'static str {
    if fails_often { "\u{a0}†" } else { "" }
}

/// Marks the points of policies that fail often, if there are any.
pub(crate) fn failure_rings(places: impl IntoIterator<Item = [f64; 2]>) -> Option<Series> {
    let places: Vec<[f64; 2]> = places.into_iter().collect();
    let label = "fails in over 1% of episodes";
    (!places.is_empty())
        .then(|| Series::line(label, INK, places).scattered(Marker::Ring).off_scale(true))
}

pub fn time(trial: &Trial) -> f64 {
    trial.time as f64
}

pub fn excess(trial: &Trial) -> f64 {
    time(trial) - trial.start.manhattan() as f64
}

/// An estimate at `x`, with its 95% interval.
pub fn point(x: f64, Estimate { mean, low, high, .. }: Estimate) -> Point {
    Point::within(x, mean, low, high)
}
