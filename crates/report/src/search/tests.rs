//! On generated studies, the opening, the first table and the first figure tell one story.

use std::borrow::Cow;

use plumetrace_base::{geometry::Offset, random::stream};
use plumetrace_io::store::table::DataFrame;
use plumetrace_search::episodes::{Conditions, Trial, Trials};
use rand::{RngExt, seq::IndexedRandom};

use super::*;
use crate::{
    entry::SearchEntry,
    manifest::{Manifest, Problem},
    markup,
    results::{Case, Run},
    section::Item,
};

const POLICIES: [&str; 6] = ["solved", "sarsop", "space-aware", "infotaxis", "greedy", "qmdp"];

/// Searches with the same delay tie in every episode, unless they have noise of their own.
fn generated(seed: u64) -> Vec<(SearchEntry, Trials)> {
    let mut random = stream(seed, "study", 0);
    let hardness = Vec::from_iter((0..600).map(|_| random.random_range(1..40usize)));
    let searches = POLICIES[..random.random_range(1..=POLICIES.len())].iter().map(|&policy| {
        let mut one_of = |values: &[usize]| *values.choose(&mut random).unwrap();
        let [searchers, guard, episodes, delay, noise] =
            [&[1, 1, 1, 4][..], &[1, 1, 1, 0], &[600, 600, 200, 30], &[0, 0, 1, 9], &[0, 12]]
                .map(&mut one_of);
        let row = |episode: usize| {
            let time = (hardness[episode] + delay + random.random_range(0..=noise)) / searchers + 1;
            let start = Offset::from([1 + episode as isize % 5, 0, 0]);
            Trial { episode, start, time, found: true, ..Trial::default() }
        };
        let conditions = Conditions {
            searchers,
            guarded: Some(guard == 1),
            ..Conditions::in_model(99, 0.98, 2)
        };
        let policy = vec![policy; searchers].join(",");
        let solution = policy.starts_with("so").then(Default::default);
        let entry =
            SearchEntry { policy, guard: conditions.guarded, solution, ..SearchEntry::default() };
        (entry, Trials { rows: (0..episodes).map(row).collect(), conditions })
    });
    searches.collect()
}

fn texts(data: &DataFrame, column: &str) -> Vec<String> {
    let values = data.column(column).into_iter().flat_map(|values| values.str().unwrap().iter());
    values.map(|text| text.unwrap_or_default().to_owned()).collect()
}

#[test]
fn the_opening_the_first_table_and_the_first_figure_agree() {
    let mut seen = [0; 5];
    for seed in 0..150 {
        let (searches, all): (Vec<_>, Vec<_>) = generated(seed).into_iter().unzip();
        let mut manifest = Manifest::default();
        manifest.problems.push(Problem { searches, ..Problem::default() });
        let problem = &manifest.problems[0];
        let runs = problem
            .searches
            .iter()
            .zip(&all)
            .map(|(entry, trials)| Run::new(entry, &manifest, Cow::Borrowed(trials)));
        let study = Study {
            manifest: &manifest,
            cases: vec![Case::new(&manifest, problem, runs.collect())],
        };
        let Section { finding, items, .. } = arrival_section(&study);
        let tables = items
            .iter()
            .filter_map(|item| if let Item::Table(table) = item { Some(table) } else { None });
        let tables = Vec::from_iter(tables);
        let (table, context) = (tables[0].data().unwrap(), format!("study {seed}: {finding}"));
        let names = texts(&table, "policy");

        // One winner, with one time.
        assert_eq!(finding.split(['“', '”']).nth(1), Some(&names[0][..]), "{context}");
        assert!(
            finding.contains(&format!("takes {} ±", texts(&table, "mean_time_capped")[0])),
            "{context}"
        );
        assert_eq!(texts(&tables[1].data().unwrap(), "policy")[..names.len()], names, "{context}");
        if let Some(Item::Figure(figure)) =
            items.iter().find(|item| matches!(item, Item::Figure(_)))
        {
            let drawn = texts(&figure.data().unwrap(), "series");
            assert!(
                drawn[0] == names[0] && (names.len() == 1 || drawn[..names.len()] == names),
                "{context}"
            );
        }

        // The order is that of plain means over the same episodes, on the same terms.
        let run =
            |name: &String| study.runs().find(|run| markup::plain(&run.name) == *name).unwrap();
        let ranked = Vec::from_iter(names.iter().map(|name| &*run(name).trials));
        let shared = ranked.iter().map(|trials| trials.rows.len()).min().unwrap();
        let total =
            |trials: &Trials| trials.rows[..shared].iter().map(|trial| trial.time).sum::<usize>();
        assert!(ranked.is_sorted_by_key(|trials| total(trials)), "{context}");
        assert!(ranked.iter().all(|trials| trials.conditions == ranked[0].conditions), "{context}");

        // A winner is clear of every policy that is not its twin, and no margin holds zero.
        let lows = texts(&table, "behind_leader_capped_low");
        let is_twin = |index: usize| {
            ranked[index]
                .rows
                .iter()
                .zip(&ranked[0].rows)
                .take(shared)
                .all(|(a, b)| a.time == b.time)
        };
        let rivals = Vec::from_iter((1..names.len()).filter(|&index| !is_twin(index)));
        let is_clear = !rivals.is_empty()
            && rivals.iter().all(|&index| lows[index].parse::<f64>().unwrap() > 0.0);
        assert_eq!(finding.starts_with("The best policy"), is_clear, "{context}");
        if finding.contains("% fewer than the best heuristic") {
            assert!(
                texts(&table, "capped_margin_percent_low")[0].parse::<f64>().unwrap() > 0.0,
                "{context}"
            );
        }
        assert!(!finding.contains(&format!(", “{}” (95%", names[0])), "{context}");
        assert_eq!(names.len() < all.len(), finding.contains("not ranked"), "{context}");
        for item in method::section(&study).items {
            assert!(!matches!(item, Item::Paragraph(text) if text.contains("solved,s")));
        }

        let kinds =
            ["The best policy", "do not tell", "the same time", "a team of 4", "too few episodes"];
        seen.iter_mut()
            .zip(kinds)
            .for_each(|(count, words)| *count += usize::from(finding.contains(words)));
    }
    assert!(seen.iter().all(|&count| count >= 5), "{seen:?}");
}
