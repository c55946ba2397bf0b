//! Reports on searches that are held in memory, under any policies.

use std::{
    borrow::Cow,
    path::{Path, PathBuf},
};

use anyhow::Result;
use plumetrace_base::{ensure_usage, monitor::Monitor};
use plumetrace_io::formats::paths::PathFile;
use plumetrace_plume::{likelihood::Tables, statistics::Statistics};
use plumetrace_search::{
    episodes::{Trace, Trials},
    model::Family,
    policies::Heuristic,
};
use serde_json::{Value, json};

use super::{
    html,
    manifest::{Manifest, Problem},
    page,
    results::{self, Behaviour, Case, Clock, Run, Study, condition_words, flattened, listed},
    search,
    style::Style,
    theme::distinct,
};
use crate::entry::{SearchEntry, SettingValues};

/// A search, under the name that tables and legends give it.
#[derive(Clone, Copy)]
pub struct NamedSearch<'a> {
    pub name: &'a str,
    pub trials: &'a Trials,
    pub traces: &'a [Trace],
    pub paths: Option<&'a PathFile>,
    /// The settings in its provenance, from which captions state its conditions. They may be null.
    pub settings: &'a Value,
}

impl NamedSearch<'_> {
    /// It says nothing of the conditions, so that all the searches are rows of one table.
    fn search(&self) -> SearchEntry {
        // An older file says only what was asked for.
        let asked = [("guard", true), ("no_guard", false)]
            .into_iter()
            .find(|(key, _)| self.settings[key] == true);
        let is_heuristic = self.settings["policy"].as_str().map(Heuristic::is_built_in_name);
        let guard =
            asked.map(|(_, guard)| guard).or(is_heuristic.map(|is_heuristic| !is_heuristic));
        SearchEntry {
            policy: self.name.to_owned(),
            guard: self.trials.conditions.guarded.or(guard),
            ..SearchEntry::default()
        }
    }

    /// The settings that decide what a searcher observes. Equal starts show that the rest agree.
    fn task(&self) -> Value {
        let (model, protocol) = (&self.settings["model"], &self.settings["model"]["protocol"]);
        let own = (!self.trials.conditions.in_movie).then(|| {
            let world = file_name(&self.settings["world"]);
            // Without a world of its own, a searcher is in its model, with the history that it has.
            let history = [&self.settings["world_history"], &model["history"]]
                .into_iter()
                .find_map(Value::as_u64);
            let history =
                history.unwrap_or((model["aware"] == true || !model["alpha"].is_null()).into());
            json!([
                world.is_none() && model["fitted"] == true,
                world.or(self.model()),
                history,
                model["alpha"]
            ])
        });
        let goal = [&protocol["source_radius"], &protocol["source_shift"], &protocol["margin"]];
        json!([own, self.flow_time(), model["noise"], goal, self.settings["walls"]])
    }

    fn flow_time(&self) -> Option<f64> {
        self.trials.conditions.in_movie.then(|| self.settings["flow_time"].as_f64().unwrap_or(1.0))
    }

    /// The model's name, without its folder. One that was held in memory has none.
    fn model(&self) -> Option<String> {
        file_name(&self.settings["model"]["model"]).filter(|name| !is_held(name))
    }

    /// A policy that is not built in goes by the search's name, less the numbers in that.
    fn numbers(&self) -> SettingValues {
        let mut settings = self.settings.as_object().cloned().unwrap_or_default();
        settings.retain(|name, _| {
            !["episodes", "shard", "traces", "frames", "layout"].contains(&&name[..])
        });
        let mut settings = flattened(&settings.into());
        settings.insert("max_time".into(), self.trials.conditions.max_time.into());
        if self.settings["policy"].as_str().is_some_and(Heuristic::is_built_in_name) {
            settings.entry("lookahead".into()).or_insert(1.into());
        } else {
            let words = self.name.split(|c: char| c.is_whitespace() || ",=()".contains(c));
            let is_kept = |word: &&str| {
                !word.is_empty() && word.parse::<f64>().is_err() && !settings.contains_key(*word)
            };
            let name = Vec::from_iter(words.filter(is_kept)).join(" ");
            settings.insert("policy".into(), name.into());
        }
        settings
    }

    fn conditions(&self) -> String {
        let model = &self.settings["model"];
        let groups = [&model["protocol"], &model["noise"]].into_iter().filter_map(Value::as_object);
        let mut conditions: SettingValues = groups.flat_map(Clone::clone).collect();
        conditions.insert("walls".into(), self.settings["walls"].clone());
        let search = SearchEntry { conditions, ..SearchEntry::default() };
        let world = file_name(&self.settings["world"])
            .map(|name| if is_held(&name) { "that was given".into() } else { name });
        let searchers = self.trials.conditions.searchers;
        listed([
            (searchers > 1).then(|| format!("team of {searchers}")),
            self.flow_time().filter(|&c| c != 1.0).map(|c| format!("$c$ = {c}")),
            model["alpha"].as_f64().map(|alpha| format!("$α$ = {alpha}")),
            Some(condition_words(&search, world.as_deref())),
        ])
    }
}

fn is_held(name: &str) -> bool {
    ["<tables>", "<map>"].contains(&name)
}

fn file_name(path: &Value) -> Option<String> {
    Some(Path::new(path.as_str()?).file_name()?.display().to_string())
}

/// Writes a report into `folder`, and returns the path of its index. `tables` and `statistics`
/// add the plume.
pub fn compare(
    named_searches: &[NamedSearch],
    tables: Option<&Tables>,
    statistics: Option<&Statistics>,
    style: &Style,
    folder: &Path,
    monitor: &Monitor,
) -> Result<PathBuf> {
    style.validate()?;
    with_study(named_searches, tables, style, |mut study| {
        let case = &mut study.cases[0];
        case.statistics = statistics.cloned().map(Cow::Owned);
        if let Some(family) =
            case.problem.model.as_ref().and_then(|name| name.parse::<Family>().ok())
        {
            case.excerpt.levels = results::levels(&family.into());
        }
        for (run, named_search) in case.runs.iter_mut().zip(named_searches) {
            run.behaviour = named_search.paths.map(Behaviour::of).transpose()?;
        }
        warn_of_unlike_searches(case, monitor);
        page::write(study.manifest, search::sections(&study)?, folder, monitor)
    })
}

/// The density and survival function of the arrival time.
pub fn arrival_times_svg(named_searches: &[NamedSearch]) -> Result<String> {
    with_study(named_searches, None, &Style::default(), |study| {
        search::times(study.main()).svg(study.style())
    })
}

/// The table of arrival times, and for several searches that of their paired differences.
pub fn arrival_times_html(named_searches: &[NamedSearch]) -> Result<String> {
    with_study(named_searches, None, &Style::default(), |study| {
        let tables =
            [search::arrival_times, search::margins].map(|table| table(&study, study.main()));
        Ok(tables.iter().filter(|table| !table.is_empty()).map(html::fragment).collect())
    })
}

fn with_study<T>(
    named_searches: &[NamedSearch],
    tables: Option<&Tables>,
    style: &Style,
    work: impl FnOnce(Study) -> Result<T>,
) -> Result<T> {
    ensure_usage!(!named_searches.is_empty(), "a report needs at least one search");
    let names = distinct(named_searches, |named_search| named_search.name);
    ensure_usage!(
        names.len() == named_searches.len(),
        "each search of a report needs a name of its own"
    );
    let settings = named_searches
        .iter()
        .map(|named_search| (named_search.name.to_owned(), named_search.settings.clone()));
    let mut manifest = Manifest::new("Searches", settings.collect(), style.clone());
    let one_model = distinct(named_searches, |named_search| named_search.model()).len() == 1;
    manifest.problems = vec![Problem {
        model: named_searches[0].model().filter(|_| one_model),
        searches: named_searches.iter().map(NamedSearch::search).collect(),
        ..Problem::default()
    }];
    let problem = &manifest.problems[0];
    let guards_differ = distinct(&problem.searches, |search| search.guard).len() > 1;
    let runs = problem.searches.iter().zip(named_searches).map(|(search, named_search)| Run {
        name: match search.guard.filter(|_| guards_differ) {
            Some(true) => format!("{} (guarded)", style.label(named_search.name)),
            Some(false) => format!("{} (unguarded)", style.label(named_search.name)),
            None => style.label(named_search.name),
        },
        task: named_search.task(),
        settings: named_search.numbers(),
        conditions: listed([
            named_search.model().filter(|_| !one_model),
            Some(named_search.conditions()),
        ]),
        clock: Clock::under(tables, named_search.flow_time()),
        traces: Cow::Borrowed(named_search.traces),
        ..Run::new(search, &manifest, Cow::Borrowed(named_search.trials))
    });
    let case =
        Case { tables: tables.map(Cow::Borrowed), ..Case::new(&manifest, problem, runs.collect()) };
    work(Study { manifest: &manifest, cases: vec![case] })
}

/// The searches of a sweep are meant to differ.
fn warn_of_unlike_searches(case: &Case, monitor: &Monitor) {
    let (first, swept) = (&case.runs[0], search::on_curves(case));
    for run in case.runs[1..].iter().filter(|run| !swept.iter().any(|other| other.is(run))) {
        let names = format!("`{}` and `{}`", first.name, run.name);
        if !run.has_starts_of(first) {
            monitor.warn(format!(
                "{names} did not have the same starts, so they have no paired difference: give \
                 them the same seed, world and protocol"
            ));
        }
        if run.summary.max_time != first.summary.max_time {
            monitor.warn(format!(
                "{names} have different time limits, so no margin is stated between them"
            ));
        }
    }
}

#[cfg(test)]
mod tests {
    use plumetrace_base::geometry::Offset;
    use plumetrace_search::episodes::{Conditions, Trial};

    use super::*;

    fn trials(distance: isize, delay: usize) -> Trials {
        let row = |episode: usize| {
            let (start, time) =
                (Offset::from([distance, 0, 0]), 10 + episode % 7 + delay + delay * (episode % 2));
            Trial { episode, start, time, found: true, ..Trial::default() }
        };
        Trials { rows: (0..70).map(row).collect(), conditions: Conditions::in_model(99, 0.98, 2) }
    }

    #[test]
    fn no_margin_is_stated_between_searches_on_other_terms() {
        let (plain, walled) = (json!({ "walls": false }), json!({ "walls": true }));
        let margins = |other: &Trials, settings: &Value| {
            let mut first = trials(5, 2);
            first.conditions.guarded = Some(false);
            let searches = [("first", &first, &plain), ("second", other, settings)].map(
                |(name, trials, settings)| NamedSearch {
                    name,
                    trials,
                    traces: &[],
                    paths: None,
                    settings,
                },
            );
            arrival_times_html(&searches).unwrap()
        };
        let mut second = trials(5, 0);
        second.conditions.guarded = Some(false);
        assert!(margins(&second, &plain).contains("Capped margin"));
        assert!(!margins(&second, &walled).contains("Capped margin"));
        second.conditions.max_time += 1;
        assert!(!margins(&second, &plain).contains("Capped margin"));
        (second.conditions.max_time, second.conditions.guarded) = (99, Some(true));
        let html = margins(&second, &plain);
        assert!(!html.contains("Capped margin") && html.contains("second (guarded)"));
    }

    #[test]
    fn searches_of_unequal_length_are_ranked_on_the_episodes_that_they_share() {
        // The first episodes are easy, so the slower search has the lower mean of its own.
        let (mut long, mut short) = (trials(5, 0), trials(5, 1));
        long.rows[20..].iter_mut().for_each(|trial| trial.time += 30);
        short.rows.truncate(20);
        let searches = [("short", &short), ("long", &long)].map(|(name, trials)| NamedSearch {
            name,
            trials,
            traces: &[],
            paths: None,
            settings: &Value::Null,
        });
        let html = arrival_times_html(&searches).unwrap();
        assert!(
            html.contains("“long” less each other")
                && html.contains("−1.5 [")
                && html.contains(">10.5<"),
            "{html}"
        );
    }

    #[test]
    fn searches_in_memory_are_paired_unless_their_starts_differ() {
        let settings = json!({ "model": { "model": "windy-medium", "noise": { "miss": 0.1 } } });
        let [slow, fast, elsewhere] = [trials(5, 2), trials(5, 0), trials(6, 9)];
        let named_searches = [("slow", &slow), ("<mine>", &fast), ("elsewhere", &elsewhere)].map(
            |(name, trials)| NamedSearch {
                name,
                trials,
                traces: &[],
                paths: None,
                settings: &settings,
            },
        );
        let (folder, (monitor, heard)) = (tempfile::tempdir().unwrap(), Monitor::recording());
        let index =
            compare(&named_searches, None, None, &Style::default(), folder.path(), &monitor)
                .unwrap();
        let index = std::fs::read_to_string(index).unwrap();
        // The differences are 2 and 4 in turn, so their standard error is 1/√69.
        for words in
            ["(windy-medium, miss rate 0.1) is “&lt;mine&gt;”", "2.8 to 3.2", "likelihood.svg"]
        {
            assert!(index.contains(words), "{words}");
        }
        assert!(matches!(&heard.warnings()[..], [only] if only.contains("`elsewhere`")));
        assert!(arrival_times_html(&named_searches).unwrap().contains("−3.0 [−3.2, −2.8]"));
        assert!(arrival_times_svg(&named_searches[..1]).unwrap().contains("slow"));
        assert!(arrival_times_html(&[named_searches[0]; 2]).is_err());
    }
}
