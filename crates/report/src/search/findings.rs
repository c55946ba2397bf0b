//! The sentences that open a report: which policy is best, by how much, and how surely.

use plumetrace_search::episodes::Failures;

use crate::{
    number::{count, places_for, significant, typeset},
    results::{Case, Estimate, Run, Study, time},
    table::Entry,
    theme::distinct,
};

pub(super) fn of(study: &Study) -> String {
    let case = study.main();
    let runs = case.of_smallest_team();
    let Some(&best) = runs.first() else { return String::new() };
    let rival = rival(&runs);
    let sentences = [
        Some(result(case, &runs, rival.is_some())),
        rival.map(|rival| lead(best, rival, &runs)),
        across_problems(study).or_else(|| unequal_guard_note(best, rival?)),
    ];
    sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

/// The best of the other policies, with the team size of the first of `runs` if one has.
fn rival<'a>(runs: &[&'a Run<'a>]) -> Option<&'a Run<'a>> {
    let (best, rest) = runs.split_first()?;
    let others = || rest.iter().filter(|run| run.search.policy != best.search.policy);
    others()
        .find(|run| run.team_size() == best.team_size())
        .or(others().next())
        .or(rest.first())
        .copied()
}

fn quoted(run: &Run) -> String {
    match run.model_words() {
        words if words.is_empty() => format!("“{}”", run.name),
        words => format!("“{}” ({words})", run.name),
    }
}

fn percent(share: f64) -> String {
    format!("{}%", significant(100.0 * share, 2))
}

fn result(case: &Case, runs: &[&Run], has_rival: bool) -> String {
    let (best, setting) = (runs[0], case.setting_in_brackets(runs));
    let solved =
        if best.search.solution.is_some() { ", which a POMDP solver computed" } else { "" };
    let subject = match has_rival {
        true => format!("The best policy{setting} is {}{solved}: it takes", quoted(best)),
        false => format!("The policy {}{setting} takes", quoted(best)),
    };
    let mean = best.capped(time);
    let seconds = best
        .clock
        .seconds_per_move
        .map(|_| format!(" ({} s)", Entry::from(best.clock.estimate(mean)).label()));
    let failures = best
        .fails_often()
        .then(|| format!(", and it fails in {} of episodes", percent(best.summary.failure_rate)));
    format!(
        "{subject} {} moves{} on average, with a failure counted as {} moves{}.",
        Entry::from(mean).label(),
        seconds.unwrap_or_default(),
        count(best.summary.max_time),
        failures.unwrap_or_default()
    )
}

fn lead(best: &Run, rival: &Run, runs: &[&Run]) -> String {
    let Some(Estimate { mean, low, high, .. }) = rival.time_minus(best, Failures::Counted) else {
        let time = Entry::from(rival.capped(time)).label();
        return format!(
            "The next, {}, takes {time}, but on other starts, so the two are not paired.",
            quoted(rival)
        );
    };
    if mean == 0.0 {
        return format!("The policy {} ties with it.", quoted(rival));
    }
    let reach = (high - low) / 2.0;
    let moves = |value| {
        if reach.is_normal() { typeset(value, places_for(reach)) } else { significant(value, 3) }
    };
    let interval =
        format!("the 95% interval of that paired difference, {} to {},", moves(low), moves(high));
    let verdict = match low {
        _ if low.is_nan() => "the episodes are too few to say how surely".to_owned(),
        _ if low > 0.0 => format!("{interval} excludes zero, so the lead is clear"),
        _ => format!("{interval} includes zero, so these episodes do not tell the two apart"),
    };
    let neither = !best.is_heuristic() && !rival.is_heuristic();
    let heuristic = runs.iter().find(|run| neither && run.is_heuristic()).map(|run| {
        let saved = percent(1.0 - best.capped_mean() / run.capped_mean());
        let gap = run.time_minus(best, Failures::Counted).filter(|gap| gap.low.is_finite());
        let surely = gap.map_or(String::new(), |Estimate { low, high, .. }| {
            format!(" (95% interval {} to {} moves)", significant(low, 2), significant(high, 2))
        });
        format!("{saved} fewer than the best heuristic, {}{surely}, and ", quoted(run))
    });
    format!(
        "That is {}{} {} ({}) fewer than the next policy, {}; {verdict}.",
        heuristic.unwrap_or_default(),
        moves(mean),
        if moves(mean) == "1" { "move" } else { "moves" },
        percent(mean / rival.capped_mean()),
        quoted(rival)
    )
}

fn across_problems(study: &Study) -> Option<String> {
    let contest = |case: &&Case| {
        let runs = case.of_smallest_team();
        let (best, rival) = (runs[0], rival(&runs)?);
        Some((
            best.name.clone(),
            rival.time_minus(best, Failures::Counted).is_some_and(|gap| gap.low > 0.0),
        ))
    };
    let winners: Vec<(String, bool)> = study.searched().iter().filter_map(contest).collect();
    let wins =
        |name: &String| winners.iter().filter(|(other, _)| other == name).collect::<Vec<_>>();
    let mut names = distinct(winners.iter().map(|(name, _)| name), |name| *name);
    names.sort_by_key(|name| std::cmp::Reverse(wins(name).len()));
    let tally = |name: &String| {
        let clear = wins(name).iter().filter(|(_, clear)| *clear).count();
        match wins(name).len() {
            all if all == clear => format!("“{name}” is clearly best in {all}"),
            all if clear == 0 => format!("“{name}” leads within the error in {all}"),
            all => format!("“{name}” is best in {all} (clearly in {clear})"),
        }
    };
    let tallies: Vec<String> = names.into_iter().map(tally).collect();
    (winners.len() > 1)
        .then(|| format!("Of the {} problems, {}.", winners.len(), tallies.join(", and ")))
}

/// A policy that the loop guard steers is not compared like with like against one without it.
fn unequal_guard_note(best: &Run, rival: &Run) -> Option<String> {
    let unguarded = rival.is_heuristic() && rival.search.guard != Some(true);
    let share = best.guard_share().filter(|&share| share > 0.0 && unguarded)?;
    Some(format!(
        "A loop guard made {} of the moves of {}, and {} ran without one.",
        percent(share),
        quoted(best),
        quoted(rival)
    ))
}
