//! The searches that a study's sweeps ask for, each once.

use std::num::NonZeroUsize;

use anyhow::{Context, Result};
use plumetrace_report::SearchEntry;

use super::{
    description::SearchDescription, problems::Problem, rows, selection::pairs, study::Study,
};

pub(super) struct Request {
    pub search: SearchDescription,
    /// Its row, as yet without files.
    pub entry: SearchEntry,
    /// The first table that asks for it, and the jobs that this splits it into.
    pub sweep: String,
    pub shards: NonZeroUsize,
}

/// The searches in each problem, in the order of the sweeps.
pub(super) fn of_study(study: &Study, problems: &[Problem]) -> Result<Vec<Vec<Request>>> {
    let (mut searches, mut origins) = (Vec::new(), Vec::new());
    for tested_on in 0..problems.len() {
        let (mut own, mut from) = (Vec::new(), Vec::new());
        for asked in in_problem(study, problems, tested_on)? {
            let is_met = |other: &SearchDescription| {
                *other == asked.search
                    || asked.is_reference && serves_as_reference(other, &asked.search)
            };
            if !own.iter().any(is_met) {
                own.push(asked.search);
                from.push((asked.sweep, asked.shards));
            }
        }
        searches.push(own);
        origins.push(from);
    }
    let entries = rows::of_searches(&searches);
    let requests = |((searches, entries), origins): ((Vec<_>, Vec<_>), Vec<_>)| {
        let parts = searches.into_iter().zip(entries).zip(origins);
        parts
            .map(|((search, entry), (sweep, shards))| Request { search, entry, sweep, shards })
            .collect()
    };
    Ok(searches.into_iter().zip(entries).zip(origins).map(requests).collect())
}

struct Asked {
    search: SearchDescription,
    sweep: String,
    shards: NonZeroUsize,
    /// No table names it: it is there to compare another problem's searchers with.
    is_reference: bool,
}

fn in_problem(study: &Study, problems: &[Problem], tested_on: usize) -> Result<Vec<Asked>> {
    let mut all = Vec::new();
    for (sweep, layer) in study.sweep_layers() {
        let table = study.sweep(problems[tested_on].given().map(|model| &model.search), layer)?;
        let mut add = || -> Result<()> {
            for (trained_on, is_reference) in pairs(&table.own, problems, tested_on)? {
                let own = problems[trained_on].given().map(|model| &model.solve);
                let solves = study
                    .resolve([&study.solve].into_iter().chain(own).chain([&table.own.solve]))?;
                let searches = table.searches(
                    problems,
                    [trained_on, tested_on],
                    &solves.combinations()?,
                    &study.own_policies,
                )?;
                let shards = table.own.shards;
                all.extend(searches.into_iter().map(|search| Asked {
                    search,
                    sweep: sweep.clone(),
                    shards,
                    is_reference,
                }));
            }
            Ok(())
        };
        add().with_context(|| sweep.clone())?;
    }
    all.sort_by_key(|asked| asked.is_reference);
    Ok(all)
}

/// Whether `search` has the searchers and the starts of `wanted`, however they were solved.
fn serves_as_reference(search: &SearchDescription, wanted: &SearchDescription) -> bool {
    let essence = |search: &SearchDescription| {
        let mut search = SearchDescription { solver_seeds: 1, ..search.clone() };
        search.team.iter_mut().for_each(|member| member.solve = None);
        search.settings.episodes = 0;
        search
    };
    search.settings.episodes >= wanted.settings.episodes && essence(search) == essence(wanted)
}
