//! From a study to its jobs.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{
    explorations,
    plan::Plan,
    plumes,
    problems::{self, Problem},
    searches::Searches,
    selection::{ensure_known, is_among, pairs},
    study::{Convergence, Study},
    sweep::Sweep,
    tasks::{Converge, Report},
};
use crate::{
    likelihood::ConvergenceSettings, report::Manifest, store::COMMIT, usage::ensure_usage,
};

/// Paths in a study are relative to its folder, `home`.
pub(super) fn plan_study(study: &Study, home: &Path, results: &Path) -> Result<Plan> {
    study.report.validate()?;
    let name = study.name.as_deref().unwrap_or_default();
    let mut manifest = Manifest::new(name, study.described()?, study.report.clone());
    manifest.commit = COMMIT.map(str::to_owned);
    let mut plan = Plan::new(results, home)?;
    let plumes = plumes::plan(study, home, &mut plan, &mut manifest)?;
    let problems = problems::of_study(study, home, &plumes)?;
    if let Some(table) = &study.convergence {
        ensure_usage!(!plumes.is_empty(), "[convergence] needs a movie");
        ensure_known(&problems, &table.wind, &table.threshold).context("[convergence]")?;
    }
    for (index, problem) in problems.iter().enumerate() {
        let searches_it =
            |sweep: &Sweep| pairs(sweep, &problems, index).is_ok_and(|by| !by.is_empty());
        let history = study.longest_history(searches_it)?;
        let mut entry = problem.entry(history, &mut plan)?;
        if let Some(table) = &study.convergence {
            entry.convergence = convergence(table, problem, &mut plan)?;
        }
        manifest.problems.push(entry);
    }
    let searches = Searches::new(&problems, study, home, &mut plan).plan()?;
    for (entry, searches) in manifest.problems.iter_mut().zip(searches) {
        entry.searches = searches;
    }
    manifest.explorations = explorations::plan(&study.explore, study.seed, home, &mut plan)?;
    ensure_usage!(
        !plan.jobs.is_empty() || !problems.is_empty(),
        "the study has no input: give it [simulate], [dumps], [movie], [model] or [explore]"
    );
    let drawn = problems.iter().flat_map(Problem::drawn).cloned().collect();
    plan.finish_with(Report { manifest, jobs: plan.folders(), drawn }, Report::SIDE_FILES)?;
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
