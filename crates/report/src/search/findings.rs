//! The sentences that open a report: which policy is best, by how much, and how surely.

use plumetrace_search::episodes::{Failures, Trial};

use crate::{
    number::{count, places_for, significant, typeset},
    results::{Case, Estimate, Run, Study, baseline_among, time},
    table::Entry,
    theme::distinct,
};

pub(super) fn of(study: &Study) -> String {
    let case = study.main();
    let runs = case.comparable();
    let Some(&best) = runs.first() else { return String::new() };
    let rival = rival(&runs);
    let doubt = rival.and_then(|rival| doubt(best, rival));
    let sentences = [
        Some(result(case, &runs, rival.is_some() && doubt.is_none())),
        rival.map(|rival| {
            doubt.map_or_else(|| lead(best, rival, &runs), |doubt| no_winner(rival, &doubt))
        }),
        best.summary
            .frames_needed
            .filter(|_| rival.is_none())
            .map(|frames| format!("There is no interval, since {}.", too_short(frames))),
        left_out(case, &runs),
        across_problems(study),
    ];
    sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

/// Why the data cannot say which of the two is better.
fn doubt(best: &Run, rival: &Run) -> Option<String> {
    let gap = rival.time_minus(best, Failures::Counted)?;
    if gap.low.is_nan() {
        let frames = best.summary.frames_needed.max(rival.summary.frames_needed);
        return Some(frames.map_or("these data give no interval".to_owned(), too_short));
    }
    // Nobody knows how long the leader's failures would have lasted.
    let (failures, limit) = (best.summary.failure_rate, best.summary.max_time);
    (gap.mean > 0.0 && failures * limit as f64 >= gap.mean).then(|| {
        format!(
            "the time limit decides the ranking: the lead would be gone if the searches that {} failed had \
             lasted twice the limit of {} moves. Raise max_time",
            quoted(best),
            count(limit)
        )
    })
}

fn too_short(frames: usize) -> String {
    format!(
        "the movie is too short for an interval: that needs about {} frames to search, and as many for the tables",
        count(frames)
    )
}

fn no_winner(rival: &Run, doubt: &str) -> String {
    format!(
        "The policy {} takes {}. No winner is named, since {doubt}.",
        quoted(rival),
        Entry::from(rival.capped(time)).label()
    )
}

/// The searches in the first table that are no match for those compared.
fn left_out(case: &Case, compared: &[&Run]) -> Option<String> {
    let others = case
        .of_smallest_team()
        .into_iter()
        .filter(|run| compared.iter().all(|other| !other.is(run)));
    let difference = |run: &Run| match compared[0] {
        first if run.summary.max_time != first.summary.max_time => "another time limit",
        first if run.task != first.task || !run.has_starts_of(first) => {
            "another world or other starts"
        }
        _ => match run.guarded {
            Some(true) => "the loop guard",
            Some(false) => "no loop guard",
            None => "the loop guard for part of the team",
        },
    };
    let others: Vec<_> = others.map(|run| (difference(run), quoted(run))).collect();
    let group = |&(difference, _): &(&str, String)| {
        let names = others.iter().filter(|(own, _)| *own == difference).map(|(_, name)| &name[..]);
        format!("{} ran with {difference}", names.collect::<Vec<_>>().join(", "))
    };
    let groups: Vec<_> =
        distinct(&others, |(difference, _)| *difference).into_iter().map(group).collect();
    (!groups.is_empty())
        .then(|| format!("No margin is stated where the terms differ: {}.", groups.join("; ")))
}

/// The best of the other policies, with the team size of the first of `runs` if one has.
pub(super) fn rival<'a>(runs: &[&'a Run<'a>]) -> Option<&'a Run<'a>> {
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
    let gap = rival.time_minus(best, Failures::Counted);
    let Estimate { mean, low, high, .. } = gap.expect("comparable searches have a difference");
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
        _ if low > 0.0 => format!("{interval} excludes zero, so the lead is clear"),
        _ => format!("{interval} includes zero, so these episodes do not tell the two apart"),
    };
    let capped = |trial: &Trial| Some(time(trial));
    let baseline = baseline_among(runs).filter(|run| !run.is(best) && !run.is(rival));
    let heuristic = baseline.map(|run| {
        let saved = percent(1.0 - best.mean_beside(run, capped) / run.mean_beside(best, capped));
        let gap = run.time_minus(best, Failures::Counted).filter(|gap| gap.low.is_finite());
        let surely = gap.map_or(String::new(), |Estimate { low, high, .. }| {
            format!(" (95% interval {} to {} moves)", significant(low, 2), significant(high, 2))
        });
        let kind = if run.is_tuned() { "the reference" } else { "the best" };
        format!("{saved} fewer than {kind} heuristic, {}{surely}, and ", quoted(run))
    });
    format!(
        "That is {}{} {} ({}) fewer than the next policy, {}; {verdict}.",
        heuristic.unwrap_or_default(),
        moves(mean),
        if moves(mean) == "1" { "move" } else { "moves" },
        percent(mean / rival.mean_beside(best, capped)),
        quoted(rival)
    )
}

fn across_problems(study: &Study) -> Option<String> {
    let contest = |case: &&Case| {
        let runs = case.comparable();
        let (best, rival) =
            (runs[0], rival(&runs).filter(|rival| doubt(runs[0], rival).is_none())?);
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
    let judged = if winners.len() < study.searched().len() { " that can be judged" } else { "" };
    (winners.len() > 1)
        .then(|| format!("Of the {} problems{judged}, {}.", winners.len(), tallies.join(", and ")))
}
