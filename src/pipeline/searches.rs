//! Plans the searches of all the study's sweeps, and the policies and traces that they need.

use std::{
    collections::{BTreeMap, HashSet},
    num::NonZeroUsize,
    path::Path,
};

use anyhow::{Context, Result};

use super::{
    input::{Input, NameOrFile},
    plan::{Plan, labelled},
    point::{Member, Point},
    problems::{Problem, named_or_file},
    selection::pairs,
    solutions::{SOLVED, Solutions},
    study::Study,
    sweep::SweepTable,
    tasks::{Merge, ModelInput, Search, Searcher, Solve, Trace, World},
};
use crate::{
    episodes::MAX_TEAM,
    monitor::Monitor,
    movie::ensure_same_cells,
    policies::HEURISTICS,
    report,
    stages::{
        model::ModelSettings,
        search::{Inputs, OPENING_PREFIX, SearchSettings, stepper},
    },
    usage::{ensure_usage, suggestion},
};

const MAX_SOLVER_SEEDS: usize = 100;

pub(super) struct Searches<'a> {
    problems: &'a [Problem<'a>],
    study: &'a Study,
    home: &'a Path,
    plan: &'a mut Plan,
    solutions: Solutions<'a>,
    planned: Vec<Planned>,
}

struct Planned {
    point: Point,
    /// One for each solver seed.
    searches: Vec<Search>,
    trials: Input,
    entry: report::Search,
}

impl<'a> Searches<'a> {
    pub fn new(
        problems: &'a [Problem<'a>],
        study: &'a Study,
        home: &'a Path,
        plan: &'a mut Plan,
    ) -> Self {
        Self {
            problems,
            study,
            home,
            plan,
            solutions: Solutions::new(study, home),
            planned: Vec::new(),
        }
    }

    /// The searches in each problem. A search or a policy that several sweeps share takes the
    /// settings of the first.
    pub fn plan(mut self) -> Result<Vec<Vec<report::Search>>> {
        for (name, layer) in self.study.sweep_layers() {
            for (tested_on, problem) in self.problems.iter().enumerate() {
                let table = self.study.sweep(problem.given().map(|model| &model.search), layer)?;
                self.plan_sweep(&table, tested_on).with_context(|| name.clone())?;
            }
        }
        (0..self.problems.len()).map(|problem| self.entries_with_traces(problem)).collect()
    }

    fn plan_sweep(&mut self, table: &SweepTable, tested_on: usize) -> Result<()> {
        let shared = table.stage.settings()?;
        for trained_on in pairs(&table.own, self.problems, tested_on)? {
            let (model, world_history) = (shared.model.clone(), shared.world_history);
            let level_ratios = table.own.level_ratios.to_vec();
            let plain = Point {
                trained_on,
                tested_on,
                model,
                level_ratios,
                world_history,
                ..Point::default()
            };
            for mut point in table.own.points(&plain, self.problems[tested_on].movie().is_some())? {
                point.world_history = world_history.filter(|_| point.flow_time.is_none());
                if point.flow_time.is_some()
                    && point.model.history() > 0
                    && !table.own.has_flow_time
                {
                    let own = self.problems[trained_on].flow_time_in(&self.problems[tested_on]);
                    point.flow_time = own.or(point.flow_time);
                }
                if self.planned.iter().all(|earlier| earlier.point != point) {
                    let label = self.label(&point.team_label(), &point);
                    self.plan_point(table, &shared, point, &label).context(label)?;
                }
            }
        }
        Ok(())
    }

    fn plan_point(
        &mut self,
        table: &SweepTable,
        shared: &SearchSettings,
        point: Point,
        label: &str,
    ) -> Result<()> {
        let settings = SearchSettings {
            model: ModelSettings::default(),
            episodes: table.own.episodes.get(),
            flow_time: point.flow_time,
            world_history: point.world_history,
            lookahead: point.lookahead,
            ..shared.clone()
        };
        let (model, world) = (model_of(&point, self.problems, self.plan)?, self.world(&point)?);
        let search = Search { model, world, team: Vec::new(), settings };
        self.ensure_possible(&point, &search)?;
        let mut entry = point.entry();
        let searches = self.with_teams(search, table, &point, &mut entry)?;
        let (shards, traced) = (table.own.shards, shared.traces.is_some());
        let parts = shards.saturating_mul(NonZeroUsize::try_from(searches.len())?);
        ensure_usage!(!traced || parts.get() == 1, "traces cannot go with shards or solver_seeds");
        let merge = Merge { pooled: searches.len() > 1, ..Merge::of(Search::FILE) };
        let trials = self.plan.add_merged(label, parts, merge, |shard| {
            let search = &searches[(shard.index - 1) / shards];
            let settings = SearchSettings { shard, ..search.settings.clone() };
            Search { settings, ..search.clone() }
        })?;
        entry.trials = trials.in_results();
        entry.chosen_traces = traced.then(|| entry.trials.with_file_name(Search::TRACES_FILE));
        self.planned.push(Planned { point, searches, trials, entry });
        Ok(())
    }

    /// The search with its searchers: once for each solver seed, if any of them is solved.
    fn with_teams(
        &mut self,
        search: Search,
        table: &SweepTable,
        point: &Point,
        entry: &mut report::Search,
    ) -> Result<Vec<Search>> {
        let (believed, problem) = (point.as_believed(), &self.problems[point.trained_on]);
        let mut solves = Vec::new();
        for member in &point.team {
            let model = || model_of(&believed, self.problems, self.plan);
            solves.push(self.solutions.of(member, table, problem, (&believed, model))?);
        }
        let is_solved = solves.iter().any(Option::is_some);
        let seeds = if is_solved { table.own.solver_seeds.get() } else { 1 };
        ensure_usage!(
            seeds <= MAX_SOLVER_SEEDS.min(search.settings.episodes.div_ceil(2)),
            "solver_seeds must be at most {MAX_SOLVER_SEEDS}, and half the episodes"
        );
        entry.solver_seeds = Some(seeds).filter(|&seeds| seeds > 1);
        let mut searches = vec![search; seeds];
        for (later, search) in (0..).zip(&mut searches) {
            for (member, solve) in point.team.iter().zip(solves.clone()) {
                let policy = match solve {
                    None => self.given_policy(member)?,
                    Some(mut solve) => {
                        solve.settings.seed = solve.settings.seed.wrapping_add(later);
                        let seed = (later > 0).then(|| format!("seed {}", solve.settings.seed));
                        let label = [self.label(&member.name, &believed), seed.unwrap_or_default()];
                        let file = self.plan.add(&labelled(label), solve)?.join(Solve::FILE);
                        entry.solution.get_or_insert_with(|| file.in_results());
                        NameOrFile::File(file)
                    }
                };
                let Member { guarded, only_opening, .. } = *member;
                search.team.push(Searcher { policy, guarded, only_opening });
            }
        }
        Ok(searches)
    }

    /// What cannot work is better refused now than after other jobs.
    fn ensure_possible(&self, point: &Point, search: &Search) -> Result<()> {
        let (trained, tested) = (&self.problems[point.trained_on], &self.problems[point.tested_on]);
        search.located().validate()?;
        ensure_usage!(point.team.len() <= MAX_TEAM, "a team has at most {MAX_TEAM} searchers");
        point.model.validate()?;
        point.model.protocol.validate(trained.shape.axes())?;
        point.model.noise.validate()?;
        ensure_usage!(
            trained.shape.axes() == tested.shape.axes(),
            "the one has {} cells and the other {}: a world needs its model's axes",
            trained.shape,
            tested.shape
        );
        ensure_usage!(
            point.flow_time.is_none() || trained.levels == tested.levels,
            "the searcher knows {} levels of concentration, and the movie is read in {}",
            trained.levels,
            tested.levels
        );
        if !search.settings.allow_mismatch {
            ensure_same_cells([trained, tested].map(|problem| (&*problem.label, problem.units)))?;
        }
        let is_new = !self.planned.iter().any(|earlier| earlier.point.differs_only_in_team(point));
        if is_new && search.can_be_loaded_now() {
            stepper(&search.located(), Inputs::default(), &Monitor::silent())?;
        }
        Ok(())
    }

    /// In another problem a hit is what it is for that problem's own searchers, so all share starts.
    fn world(&mut self, point: &Point) -> Result<World> {
        let tested = &self.problems[point.tested_on];
        let movie = point.flow_time.and_then(|_| tested.movie());
        let history = point.world_history.unwrap_or(point.model.history());
        let other = (point.trained_on != point.tested_on).then(|| {
            let history = if movie.is_some() { 0 } else { history };
            tested.graded_model(1.0, history, &point.level_ratios, self.plan)
        });
        Ok(match (movie, other.transpose()?, &point.world) {
            (Some(movie), other, _) => World::Movie {
                movie,
                thresholds_of: other.and_then(|tables| tables.source.file().cloned()),
            },
            (None, Some(other), _) => World::Model(other),
            (None, None, Some(name)) => {
                let source =
                    named_or_file(name, self.home).with_context(|| format!("world {name}"))?;
                World::Model(ModelInput { source, settings: ModelSettings::default() })
            }
            (None, None, None) => World::Own,
        })
    }

    fn given_policy(&self, member: &Member) -> Result<NameOrFile> {
        let (name, path) = (&member.name, self.home.join(&member.name));
        if member.is_heuristic {
            return Ok(NameOrFile::Name(name.clone()));
        }
        let hint = suggestion(
            name,
            HEURISTICS.into_iter().chain([SOLVED, "guided", "sarsop", "perseus", "network"]),
        );
        ensure_usage!(path.is_file(), "the policy `{name}` is no heuristic, solver or file{hint}");
        Ok(NameOrFile::File(Input::user(&path)?))
    }

    /// The figures draw each policy once: in the first plain search, or else in the first of all.
    fn entries_with_traces(&mut self, problem: usize) -> Result<Vec<report::Search>> {
        let planned: Vec<_> =
            self.planned.extract_if(.., |one| one.point.tested_on == problem).collect();
        let first = planned.iter().find(|one| one.point.is_plain()).or(planned.first());
        let is_drawn = |one: &&Planned| {
            first.is_some_and(|first| first.point.differs_only_in_team(&one.point))
        };
        let rivals = rivals(planned.iter().filter(is_drawn).collect());
        let mut entries = Vec::new();
        for one in &planned {
            let mut entry = one.entry.clone();
            if is_drawn(&one) {
                let cells = self.problems[problem].cells();
                let trace = Trace { searches: one.searches.clone(), rivals: rivals.clone(), cells };
                let folder =
                    self.plan.add(&self.label(&one.point.team_label(), &one.point), trace)?;
                entry.traces = Some(folder.join(Trace::EPISODE_FILE).in_results());
                entry.no_hits = Some(folder.join(Trace::NO_HITS_FILE).in_results());
            }
            entries.push(entry);
        }
        Ok(entries)
    }

    fn label(&self, policy: &str, point: &Point) -> String {
        let [tested, trained] =
            [point.tested_on, point.trained_on].map(|index| &self.problems[index].label);
        let crossed =
            (point.trained_on != point.tested_on).then(|| format!("trained on {trained}"));
        labelled([tested, policy, &point.conditions_label(), &crossed.unwrap_or_default()])
    }
}

/// The trials that the report may draw together: those of the smallest team if it has rivals, with
/// a policy and its opening in one group.
fn rivals(mut drawn: Vec<&Planned>) -> Vec<Vec<Input>> {
    let least = drawn.iter().map(|one| one.point.team.len()).min();
    let is_smallest = |one: &&Planned| Some(one.point.team.len()) == least;
    if drawn.iter().copied().filter(is_smallest).count() > 1 {
        drawn.retain(is_smallest);
    }
    let (mut policies, mut groups) = (HashSet::new(), BTreeMap::<_, Vec<_>>::new());
    for one in drawn.into_iter().filter(|one| policies.insert(&one.entry.policy)) {
        let whole = one.entry.policy.replace(OPENING_PREFIX, "");
        groups.entry(whole).or_default().push(one.trials.clone());
    }
    groups.into_values().collect()
}

/// The tables of a searcher with a memory have the lag of its flow time. `hit` has no lag.
fn model_of(point: &Point, problems: &[Problem], plan: &mut Plan) -> Result<ModelInput> {
    let lag = point.as_believed().flow_time.unwrap_or(1.0);
    let history = point.model.history().max(point.world_history.unwrap_or(0));
    let ModelInput { source, settings } =
        problems[point.trained_on].graded_model(lag, history, &point.level_ratios, plan)?;
    Ok(ModelInput { source, settings: ModelSettings { map: settings.map, ..point.model.clone() } })
}
