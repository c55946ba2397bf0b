//! One search of a study, and its statistics.

use std::borrow::Cow;

use plumetrace_io::store::table::DataFrame;
use plumetrace_plume::likelihood::Tables;
use plumetrace_search::{
    episodes::{Conditions, Failures, Summary, Trace, Trial, Trials},
    policies::{Heuristic, TUNED},
};
use serde_json::Value;

use super::{
    behaviour::Behaviour,
    numbers,
    words::{condition_words, listed, policy_name},
};
use crate::{
    entry::{SearchEntry, SettingValues},
    manifest::Manifest,
    plot::{Colour, INK, Marker, Point, Series},
    theme::search_look,
};

pub use plumetrace_search::episodes::Difference as Estimate;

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
        let [mean, stderr, low, high] =
            [moves.mean, moves.stderr, moves.low, moves.high].map(|x| self.time(x));
        Estimate { mean, stderr, low, high }
    }
}

impl<'a> Run<'a> {
    pub fn new(search: &'a SearchEntry, manifest: &Manifest, trials: Cow<'a, Trials>) -> Self {
        Self {
            search,
            name: policy_name(&manifest.style, search),
            conditions: condition_words(search, search.world.as_deref()),
            look: search_look(manifest, search),
            guarded: trials
                .conditions
                .guarded
                .or(search.guard)
                .or_else(|| usual_guard(&search.policy)),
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

    pub fn successes(&self) -> impl Iterator<Item = &Trial> {
        self.trials.rows.iter().filter(|trial| trial.found)
    }

    /// The order of policies.
    pub fn rank(&self, other: &Run) -> std::cmp::Ordering {
        self.capped_mean().total_cmp(&other.capped_mean())
    }

    fn solves(&self) -> usize {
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

    /// Our time less that of `other`, episode by episode. It needs another search with our
    /// starts, guard and time limit.
    pub fn time_minus(&self, other: &Run, failures: Failures) -> Option<Estimate> {
        if self.is(other) || !self.is_comparable_to(other) {
            return None;
        }
        let difference = self.trials.paired_difference(&other.trials, failures).ok()?;
        let counts = |trial: &Trial| trial.found || matches!(failures, Failures::Counted);
        Some(self.with_solver_variance_of_both(other, difference, counts))
    }

    /// The same for the capped means, had the time limit been `cap`.
    pub fn time_minus_at_cap(&self, other: &Run, cap: usize) -> Option<Estimate> {
        let [ours, theirs] = [self, other].map(|run| {
            let rows = run.trials.rows.iter().map(|trial| trial.capped_at(cap)).collect();
            let trials =
                Trials { rows, conditions: Conditions { max_time: cap, ..run.trials.conditions } };
            Run { trials: Cow::Owned(trials), ..run.without_traces() }
        });
        ours.time_minus(&theirs, Failures::Counted)
    }

    fn without_traces(&self) -> Self {
        let (name, conditions, task) =
            (self.name.clone(), self.conditions.clone(), self.task.clone());
        let trials = Cow::Owned(Trials { rows: Vec::new(), conditions: self.trials.conditions });
        let (summary, traces, no_hits) = (self.summary.clone(), Cow::default(), Vec::new());
        Self {
            name,
            conditions,
            task,
            trials,
            summary,
            traces,
            no_hits,
            settings: SettingValues::new(),
            behaviour: None,
            bounds: None,
            ..*self
        }
    }

    /// The mean of `value` over the episodes that `other` has too.
    pub fn mean_beside(&self, other: &Run, value: fn(&Trial) -> Option<f64>) -> f64 {
        let values = self.trials.rows.iter().take(other.trials.rows.len()).filter_map(value);
        let (sum, count) =
            values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
        sum / count
    }

    /// The same for the capped means of the episodes whose starts are `chosen`.
    pub fn time_minus_among(
        &self,
        other: &Run,
        chosen: impl Fn(&Trial) -> bool,
    ) -> Option<Estimate> {
        if self.is(other) || !self.is_comparable_to(other) {
            return None;
        }
        let [ours, theirs] = [&self.trials, &other.trials].map(|trials| Trials {
            rows: trials.rows.iter().filter(|trial| chosen(trial)).cloned().collect(),
            conditions: trials.conditions,
        });
        let difference = ours.paired_difference(&theirs, Failures::Counted).ok()?;
        Some(self.with_solver_variance_of_both(other, difference, chosen))
    }

    fn with_solver_variance_of_both(
        &self,
        other: &Run,
        difference: Estimate,
        counts: impl Fn(&Trial) -> bool,
    ) -> Estimate {
        let (ours, theirs) = (&self.trials.rows, &other.trials.rows);
        let value = |trial: &Trial| counts(trial).then(|| time(trial));
        let shared = ours.len().min(theirs.len());
        // Two searches may use the very same solves, whose scatter then cancels.
        if (ours.len(), self.solves()) == (theirs.len(), other.solves()) {
            let gap = |trial: &Trial| {
                Some(value(trial)? - value(theirs.get(trial.episode - ours[0].episode)?)?)
            };
            return difference.with_solver_variance(self.trials.solver_variance(
                self.solves(),
                shared,
                gap,
            ));
        }
        let extra = |run: &Run| run.trials.solver_variance(run.solves(), shared, value);
        difference.with_solver_variance(extra(self)).with_solver_variance(extra(other))
    }

    /// A line in the policy's colour.
    pub fn line(&self, points: impl IntoIterator<Item: Into<Point>>) -> Series {
        Series::line(&self.name, self.look.0, points).footnote(self.mark())
    }
}

/// For trials that do not record it. Only solved policies had the guard unless a study said otherwise.
fn usual_guard(policy: &str) -> Option<bool> {
    let mut guards = policy.split(',').map(|name| !Heuristic::is_built_in_name(name));
    let first = guards.next().filter(|_| !policy.contains("guarded:"))?;
    guards.all(|guard| guard == first).then_some(first)
}

/// The best first. A search with fewer episodes is placed by its difference from the longest on
/// those episodes, which may be easier or harder than the rest.
pub(crate) fn sort_by_rank<'r, 'a>(runs: &mut [&'r Run<'a>]) {
    let Some(&longest) = runs.iter().rev().max_by_key(|run| run.summary.episodes) else { return };
    let capped = |trial: &Trial| Some(time(trial));
    let score = |run: &Run| match run.summary.episodes < longest.summary.episodes
        && run.task == longest.task
    {
        true => run.capped_mean() + longest.capped_mean() - longest.mean_beside(run, capped),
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
    (!places.is_empty()).then(|| Series::line(label, INK, places).scattered(Marker::Ring))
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
