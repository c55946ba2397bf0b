//! From a study to its jobs.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use plumetrace_base::{ensure_usage, geometry::Cell};
use plumetrace_io::store::COMMIT;
use plumetrace_plume::{likelihood::ConvergenceSettings, statistics::StatisticsSettings};
use plumetrace_report::Manifest;

use super::{
    explorations,
    plan::Plan,
    plumes,
    problems::{self, Problem},
    requests,
    searches::Searches,
    selection::{ensure_known, is_among},
    study::{Convergence, Statistics, Study},
    tasks::{Converge, Measure, Report},
};

/// Paths in a study are relative to its folder, `home`.
pub(super) fn plan_study(study: &Study, home: &Path, results: &Path) -> Result<Plan> {
    study.report.validate()?;
    let name = study.name.as_deref().unwrap_or_default();
    let mut manifest = Manifest::new(name, study.described()?, study.report.clone());
    manifest.commit = COMMIT.get().map(ToString::to_string);
    let mut plan = Plan::new(results, home)?;
    let plumes = plumes::plan(study, home, &mut plan, &mut manifest)?;
    let problems = problems::of_study(study, home, &plumes)?;
    if let Some(table) = &study.convergence {
        ensure_usage!(!plumes.is_empty(), "[convergence] needs a movie");
        ensure_known(&problems, &table.wind, &table.threshold).context("[convergence]")?;
    }
    if let Some(table) = &study.statistics {
        ensure_usage!(!plumes.is_empty(), "[statistics] needs a movie");
        ensure_known(&problems, &table.wind, &table.threshold).context("[statistics]")?;
    }
    let requests = requests::of_study(study, &problems)?;
    let flow_time = study.flow_time()?;
    for (problem, requests) in problems.iter().zip(&requests) {
        let history = requests.iter().map(|request| request.entry.history).max().unwrap_or(0);
        let mut entry = problem.entry(flow_time, history, &mut plan)?;
        if let Some(table) = &study.convergence {
            entry.convergence = convergence(table, problem, &mut plan)?;
        }
        if let Some(table) = &study.statistics {
            entry.statistics = statistics(table, problem, &mut plan).context("[statistics]")?;
        }
        manifest.problems.push(entry);
    }
    let mut searches =
        Searches { problems: &problems, own_policies: &study.own_policies, home, plan: &mut plan };
    for (index, requests) in requests.into_iter().enumerate() {
        manifest.problems[index].searches = searches.plan(requests, index)?;
    }
    manifest.explorations = explorations::plan(&study.explore, study.seed, home, &mut plan)?;
    ensure_usage!(
        !plan.jobs.is_empty() || !problems.is_empty(),
        "the study has no input: give it [simulate], [dumps], [movie], [model] or [explore]"
    );
    let drawn = problems.iter().flat_map(Problem::drawn).cloned().collect();
    let given = problems.iter().map(Problem::given_input).collect();
    plan.finish_with(Report { manifest, given, jobs: plan.folders(), drawn }, Report::SIDE_FILES)?;
    Ok(plan)
}

fn convergence(table: &Convergence, problem: &Problem, plan: &mut Plan) -> Result<Option<PathBuf>> {
    let wanted = is_among(problem, &table.wind, &table.threshold);
    let Some(movie) = problem.movie().filter(|_| wanted) else { return Ok(None) };
    let settings = ConvergenceSettings { lag: table.lag, truncation: table.truncation };
    let tables = problem.tables(table.lag as f64, plan)?;
    let folder = plan.add(&problem.label, Converge { settings, tables, movie })?;
    Ok(Some(folder.join(Converge::FILE).in_results()))
}

fn statistics(table: &Statistics, problem: &Problem, plan: &mut Plan) -> Result<Option<PathBuf>> {
    let wanted = is_among(problem, &table.wind, &table.threshold);
    let Some(movie) = problem.movie().filter(|_| wanted) else { return Ok(None) };
    let (probe, max_lag) = (table.probe.clone(), table.max_lag);
    let checked = StatisticsSettings { probe: probe.clone(), max_lag, ..Default::default() };
    checked.validate().and_then(|()| checked.probes(problem.shape, Cell::default()))?;
    let (tables, cells) = (problem.tables(1.0, plan)?, problem.cells());
    let folder = plan.add(&problem.label, Measure { tables, movie, probe, max_lag, cells })?;
    Ok(Some(folder.join(Measure::FILE).in_results()))
}
