//! Plans the searches of all the study's sweeps, and the policies and traces that they need.

use std::{
    collections::{BTreeMap, HashSet},
    num::NonZeroUsize,
    path::Path,
};

use anyhow::{Context, Result};
use plumetrace_base::{ensure_usage, monitor::Monitor, usage::suggestion};
use plumetrace_plume::{likelihood::RESAMPLES, movie::ensure_same_cells};
use plumetrace_report::SearchEntry;
use plumetrace_search::{
    episodes::MAX_TEAM,
    policies::{HEURISTICS, OPENING_PREFIX, TUNED},
};
use plumetrace_stages::{
    model::ModelSettings,
    search::{Inputs, SearchSettings, Selection, stepper},
    solve::SolveSettings,
};

use super::{
    description::{Member, SOLVED, SearchDescription},
    input::{Input, NameOrFile},
    own_policy::OwnPolicy,
    plan::{Plan, labelled},
    problems::{Problem, named_or_file},
    requests::Request,
    tasks::{Merge, ModelInput, SearchJob, Searcher, Solve, Trace, World},
};

const MAX_SOLVER_SEEDS: usize = 100;

pub(super) struct Searches<'a> {
    pub problems: &'a [Problem<'a>],
    pub own_policies: &'a [OwnPolicy],
    pub home: &'a Path,
    pub plan: &'a mut Plan,
}

struct Planned {
    is_plain: bool,
    label: String,
    /// One for each solver seed.
    jobs: Vec<SearchJob>,
    trials: Input,
    entry: SearchEntry,
}

impl Searches<'_> {
    /// Plans the searches in one problem, and returns their rows with their files.
    pub fn plan(&mut self, requests: Vec<Request>, problem: usize) -> Result<Vec<SearchEntry>> {
        let mut planned = Vec::<Planned>::new();
        for request in requests {
            let is_new = !planned.iter().any(|earlier| earlier.entry.is_rival_of(&request.entry));
            let label = self.label(&request.search, &request.entry.label());
            let one = self.plan_search(&request, is_new, &label);
            planned.push(one.context(label).context(request.sweep)?);
        }
        self.with_traces(&planned, problem)
    }

    fn plan_search(
        &mut self,
        request: &Request,
        has_new_task: bool,
        label: &str,
    ) -> Result<Planned> {
        let Request { search, shards, .. } = request;
        let (model, world) = (model_of(search, self.problems, self.plan)?, self.world(search)?);
        // The hash knows a file by its content, so the names are not in the settings.
        let mut settings = SearchSettings {
            model: ModelSettings::default(),
            world: None,
            ..search.settings.clone()
        };
        let is_member = |own: &&OwnPolicy| {
            search.team.iter().any(|member| member.is_own && member.name == own.name)
        };
        let own_policies: Vec<_> = self.own_policies.iter().filter(is_member).cloned().collect();
        let parts = shards.saturating_mul(NonZeroUsize::try_from(search.solver_seeds)?);
        // Such a policy meets each episode once, so the figures need its paths.
        if !own_policies.is_empty() && parts.get() == 1 {
            settings.traces.get_or_insert(Selection::Paths);
        }
        let traces = settings.traces.clone();
        let job = SearchJob {
            model,
            world,
            team: Vec::new(),
            resampled_teams: Vec::new(),
            own_policies,
            settings,
        };
        self.ensure_possible(search, &job)?;
        if has_new_task && job.can_be_loaded_now() {
            stepper(&job.located(), Inputs::default(), &Monitor::silent())?;
        }
        let mut entry = request.entry.clone();
        let mut jobs = vec![job; search.solver_seeds];
        for (later, job) in (0..).zip(&mut jobs) {
            job.team = self.team(request, later, None)?;
        }
        let solved =
            jobs[0].team.iter().zip(&search.team).find(|(_, member)| member.solve.is_some());
        entry.solution =
            solved.and_then(|(searcher, _)| searcher.policy.file()).map(Input::in_results);
        // With one solve, only solving again shows what another recording and seed would give.
        if entry.solution.is_some()
            && jobs.len() == 1
            && jobs[0].own_policies.is_empty()
            && search.is_in_movie()
            && self.problems[search.trained_on].movie().is_some()
        {
            let team = |resample: usize| self.team(request, resample as u64 + 1, Some(resample));
            jobs[0].resampled_teams = (0..RESAMPLES).map(team).collect::<Result<_>>()?;
        }
        ensure_usage!(
            traces.is_none() || parts.get() == 1,
            "traces cannot go with shards or solver_seeds"
        );
        let merge = Merge { pooled: jobs.len() > 1, ..Merge::of(SearchJob::FILE) };
        let trials = self.plan.add_merged(label, parts, merge, |shard| {
            let job = &jobs[(shard.index - 1) / *shards];
            SearchJob { settings: SearchSettings { shard, ..job.settings.clone() }, ..job.clone() }
        })?;
        entry.trials = trials.in_results();
        entry.chosen_traces = traces.map(|selection| selection.file_beside(Some(&entry.trials)));
        entry.paths = entry.chosen_traces.clone().filter(|_| jobs[0].settings.keeps_paths());
        Ok(Planned { is_plain: search.is_plain(), label: label.to_owned(), jobs, trials, entry })
    }

    /// Its policies are solved from a seed that is this much `later` than their own.
    fn team(
        &mut self,
        request: &Request,
        later: u64,
        resample: Option<usize>,
    ) -> Result<Vec<Searcher>> {
        let searcher = |member: &Member| {
            let policy = match &member.solve {
                None => self.given_policy(member)?,
                Some(solve) => {
                    NameOrFile::File(self.plan_solve(request, member, solve, (later, resample))?)
                }
            };
            Ok(Searcher { policy, guarded: member.guarded, only_opening: member.only_opening })
        };
        request.search.team.iter().map(searcher).collect()
    }

    fn plan_solve(
        &mut self,
        request: &Request,
        member: &Member,
        solve: &SolveSettings,
        (later, resample): (u64, Option<usize>),
    ) -> Result<Input> {
        let (believed, seed) = (request.search.as_believed(), solve.seed.wrapping_add(later));
        let resume = solve.resume.as_ref().map(|path| Input::user(&self.home.join(path)));
        let mut job = Solve {
            model: model_of(&believed, self.problems, self.plan)?,
            resume: resume.transpose()?,
            settings: SolveSettings { resume: None, seed, ..solve.clone() },
            cells: self.problems[believed.trained_on].cells(),
        };
        job.model.settings.resample = resample;
        job.located().validate().context("[solve]")?;
        let SearchSettings { model, flow_time, .. } = &believed.settings;
        let known = SearchEntry {
            policy: member.name.clone(),
            alpha: model.alpha,
            flow_time: *flow_time,
            ..request.entry.of_solve()
        };
        let seed = resample
            .map(|resample| format!("resample {}", resample + 1))
            .or((later > 0).then(|| format!("seed {seed}")));
        let label = labelled([self.label(&believed, &known.label()), seed.unwrap_or_default()]);
        Ok(self.plan.add(&label, job)?.join(Solve::FILE))
    }

    /// What cannot work is better refused now than after other jobs.
    fn ensure_possible(&self, search: &SearchDescription, job: &SearchJob) -> Result<()> {
        let (trained, tested) =
            (&self.problems[search.trained_on], &self.problems[search.tested_on]);
        let SearchSettings { model, episodes, allow_mismatch, first_hit, .. } = &search.settings;
        job.located().validate()?;
        ensure_usage!(search.team.len() <= MAX_TEAM, "a team has at most {MAX_TEAM} searchers");
        ensure_usage!(
            search.solver_seeds <= MAX_SOLVER_SEEDS.min(episodes.div_ceil(2)),
            "solver_seeds must be at most {MAX_SOLVER_SEEDS}, and half the episodes"
        );
        ensure_usage!(
            first_hit.is_none() || !search.is_in_movie(),
            "first_hit needs environment = \"model\""
        );
        model.validate()?;
        model.protocol.validate(trained.shape.axes())?;
        model.noise.validate()?;
        ensure_usage!(
            trained.shape.axes() == tested.shape.axes(),
            "the one has {} cells and the other {}: a world needs its model's axes",
            trained.shape,
            tested.shape
        );
        ensure_usage!(
            !search.is_in_movie() || trained.levels == tested.levels,
            "the searcher knows {} levels of concentration, and the movie is read in {}",
            trained.levels,
            tested.levels
        );
        if !allow_mismatch {
            ensure_same_cells([trained, tested].map(|problem| (&*problem.label, problem.units)))?;
        }
        Ok(())
    }

    /// In another problem a hit is what it is for that problem's own searchers, so all share starts.
    fn world(&mut self, search: &SearchDescription) -> Result<World> {
        let tested = &self.problems[search.tested_on];
        let movie = search.settings.flow_time.and_then(|_| tested.movie());
        let history = search.settings.world_history.unwrap_or(search.settings.model.history());
        let other = (search.trained_on != search.tested_on).then(|| {
            let history = if movie.is_some() { 0 } else { history };
            tested.graded_model(1.0, history, &search.level_ratios, self.plan)
        });
        Ok(match (movie, other.transpose()?, &search.settings.world) {
            (Some(movie), other, _) => World::Movie {
                movie,
                thresholds_of: other.and_then(|tables| tables.source.file().cloned()),
            },
            (None, Some(other), _) => World::Model(other),
            (None, None, Some(name)) => {
                let source = named_or_file(&name.to_string(), self.home)
                    .with_context(|| format!("world {name}"))?;
                World::Model(ModelInput { source, settings: ModelSettings::default() })
            }
            (None, None, None) => World::Own,
        })
    }

    fn given_policy(&self, member: &Member) -> Result<NameOrFile> {
        let (name, path) = (&member.name, self.home.join(&member.name));
        if member.is_heuristic || member.is_own {
            return Ok(NameOrFile::Name(name.clone()));
        }
        let hint = suggestion(
            name,
            HEURISTICS.into_iter().chain([TUNED, SOLVED, "guided", "sarsop", "perseus", "network"]),
        );
        ensure_usage!(path.is_file(), "the policy `{name}` is no heuristic, solver or file{hint}");
        Ok(NameOrFile::File(Input::user(&path)?))
    }

    /// The figures draw each policy once: in the first plain search, or else in the first of all.
    fn with_traces(&mut self, planned: &[Planned], problem: usize) -> Result<Vec<SearchEntry>> {
        let first = planned.iter().find(|one| one.is_plain).or(planned.first());
        let is_drawn =
            |one: &&Planned| first.is_some_and(|first| first.entry.is_rival_of(&one.entry));
        let rivals = rivals(planned.iter().filter(is_drawn).collect());
        let mut entries = Vec::new();
        for one in planned {
            let mut entry = one.entry.clone();
            let is_own = !one.jobs[0].own_policies.is_empty();
            if is_drawn(&one) && (!is_own || entry.paths.is_some()) {
                let cells = self.problems[problem].cells();
                let replayed = is_own.then(|| one.trials.clone());
                let trace =
                    Trace { searches: one.jobs.clone(), rivals: rivals.clone(), replayed, cells };
                let folder = self.plan.add(&one.label, trace)?;
                let file = |name| folder.join(name).in_results();
                entry.traces = Some(file(Trace::EPISODE_FILE));
                entry.no_hits = (!is_own).then(|| file(Trace::NO_HITS_FILE));
                entry.paths.get_or_insert(file(Trace::PATHS_FILE));
            }
            entries.push(entry);
        }
        Ok(entries)
    }

    fn label(&self, search: &SearchDescription, row: &str) -> String {
        let [tested, trained] =
            [search.tested_on, search.trained_on].map(|index| &self.problems[index].label);
        let crossed =
            (search.trained_on != search.tested_on).then(|| format!("trained on {trained}"));
        labelled([tested, row, &crossed.unwrap_or_default()])
    }
}

/// The trials that the report may draw together: those of the smallest team if it has rivals, with
/// a policy and its opening in one group.
fn rivals(mut drawn: Vec<&Planned>) -> Vec<Vec<Input>> {
    let least = drawn.iter().map(|one| one.jobs[0].team.len()).min();
    let is_smallest = |one: &&Planned| Some(one.jobs[0].team.len()) == least;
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
fn model_of(
    search: &SearchDescription,
    problems: &[Problem],
    plan: &mut Plan,
) -> Result<ModelInput> {
    let lag = search.as_believed().settings.flow_time.unwrap_or(1.0);
    let history = search.settings.model.history().max(search.settings.world_history.unwrap_or(0));
    let ModelInput { source, settings } =
        problems[search.trained_on].graded_model(lag, history, &search.level_ratios, plan)?;
    Ok(ModelInput {
        source,
        settings: ModelSettings { map: settings.map, ..search.settings.model.clone() },
    })
}
