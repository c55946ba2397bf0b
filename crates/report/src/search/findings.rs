//! The sentences that open a report: which policy is best, by how much, and how surely.

use plumetrace_base::quantiles::quantile;

use crate::{
    number::{count, significant, with_interval},
    results::{Case, Estimate, Part, Ranking, Run, Standing, Study, in_words, time},
    table::Entry,
    theme::distinct,
};

/// More searches than this are counted, and not named.
const MAX_NAMED: usize = 3;
/// The tail is the searches beyond this quantile of the rival's times.
const TAIL: f64 = 0.9;

pub(super) fn of(study: &Study, ranking: &Ranking) -> String {
    let (case, leader) = (study.main(), ranking.leader());
    let (reference, next) = (ranking.reference(), ranking.rivals().next());
    let is_reference = |row: &&Standing| row.run.is(reference.run);
    let doubts =
        Vec::from_iter(ranking.rivals().filter_map(|row| Some((row, doubt(ranking, row)?))));
    let about_reference = doubts.iter().find(|(row, _)| is_reference(row));
    let doubt = about_reference.or(doubts.first());
    let beaten = ranking.rivals().find(is_reference).filter(|_| about_reference.is_none());
    let sentences = [
        Some(result(case, ranking, next.is_some() && doubt.is_none())),
        beaten.and_then(|_| margin(ranking)),
        beaten.and_then(|_| tail(ranking)),
        match doubt {
            Some((_, doubt)) => Some(format!("No winner is named, since {doubt}.")),
            None => next.filter(|row| !is_reference(row)).and_then(lead),
        },
        twins(ranking),
        leader
            .run
            .summary
            .frames_needed
            .filter(|_| next.is_none())
            .map(|frames| format!("There is no interval, since {}.", too_short(frames))),
        left_out(case),
        across_problems(study),
    ];
    sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

/// Why the data cannot say that the leader is better than `rival`.
fn doubt(ranking: &Ranking, rival: &Standing) -> Option<String> {
    let (best, gap) = (ranking.leader().run, rival.behind?);
    if gap.low.is_nan() {
        let frames = best.summary.frames_needed.max(rival.run.summary.frames_needed);
        return Some(frames.map_or("these data give no interval".to_owned(), too_short));
    }
    // Nobody knows how long the leader's failures would have lasted.
    let failures = ranking.part.mean(&best.trials, |trial| Some(f64::from(!trial.found)));
    let limit = best.summary.max_time;
    if failures * limit as f64 >= gap.mean && (gap.low > 0.0 || best.fails_often()) {
        return Some(format!(
            "the time limit decides the ranking: the lead over {} would be gone if the searches that {} \
             failed had lasted twice the limit of {} moves. Raise the time limit",
            quoted(rival.run),
            quoted(best),
            count(limit)
        ));
    }
    let [_, low, high] = with_interval(gap);
    (gap.low <= 0.0).then(|| {
        format!(
            "these episodes do not tell {} from {}, which takes {} (95% interval of the \
             difference {low} to {high} moves)",
            quoted(best),
            quoted(rival.run),
            Entry::from(rival.mean).label()
        )
    })
}

fn too_short(frames: usize) -> String {
    format!(
        "the movie is too short for an interval: that needs about {} frames to search, and as many for the tables",
        count(frames)
    )
}

fn quoted(run: &Run) -> String {
    match run.model_words() {
        words if words.is_empty() => format!("“{}”", run.name),
        words => format!("“{}” ({words})", run.name),
    }
}

fn result(case: &Case, ranking: &Ranking, has_won: bool) -> String {
    let Standing { run, mean, .. } = *ranking.leader();
    let setting = case.setting_in_brackets(&ranking.runs());
    let subject = match has_won {
        true => format!("The best policy{setting} is {}: it takes", quoted(run)),
        false => format!("The policy {}{setting} takes", quoted(run)),
    };
    let seconds = |_| format!(" ({} s)", Entry::from(run.clock.estimate(mean)).label());
    let failures = run.fails_often().then(|| {
        format!(
            ", and it fails in {}% of episodes",
            significant(100.0 * run.summary.failure_rate, 2)
        )
    });
    format!(
        "{subject} {} moves{} on average, with a failure counted as {} moves{}.",
        Entry::from(mean).label(),
        run.clock.seconds_per_move.map(seconds).unwrap_or_default(),
        count(run.summary.max_time),
        failures.unwrap_or_default()
    )
}

fn margin(ranking: &Ranking) -> Option<String> {
    let ([margin, low, high], rival) =
        (with_interval(ranking.leader().margin?), ranking.reference().run);
    let kind = if rival.is_tuned() { "reference" } else { "best" };
    Some(format!(
        "That is {margin}% fewer than the {kind} heuristic, {} (95% interval {low} to {high}%).",
        quoted(rival)
    ))
}

/// Where the gain over the reference lies.
fn tail(ranking: &Ranking) -> Option<String> {
    let (best, rival) = (ranking.leader().run, ranking.reference());
    let cap = quantile(ranking.part.rows(&rival.run.trials).map(time), TAIL) as usize;
    let part =
        Some(Part { cap, ..ranking.part }).filter(|_| (2..best.summary.max_time).contains(&cap))?;
    let early = rival.run.time_minus_in(best, part)?.mean / rival.behind?.mean;
    let [margin, low, high] = with_interval(best.margin_over(rival.run, part)?);
    Some(format!(
        "{} of the gain comes {} move {}, which a tenth of that heuristic's searches reach: with that \
         time limit the margin would be {margin}% ({low} to {high}%).",
        if (0.0..1.0).contains(&early) { "Most" } else { "All" },
        if early < 0.5 { "after" } else { "before" },
        count(cap)
    ))
}

fn lead(next: &Standing) -> Option<String> {
    let gap @ Estimate { mean, .. } = next.behind?;
    let [moves, low, high] = with_interval(gap);
    Some(format!(
        "The winner needs {moves} {} ({}%) fewer than the next policy, {} (95% interval {low} to {high} moves).",
        if moves == "1" { "move" } else { "moves" },
        significant(100.0 * mean / next.mean.mean, 2),
        quoted(next.run)
    ))
}

fn twins(ranking: &Ranking) -> Option<String> {
    let best = ranking.leader().run;
    let twins =
        Vec::from_iter(ranking.twins().filter(|[_, first]| first.is(best)).map(|[run, _]| run));
    let sentence =
        || format!("In every episode, {} took the same time as {}.", named(&twins), quoted(best));
    (!twins.is_empty()).then(sentence)
}

fn named(runs: &[&Run]) -> String {
    match runs.len() {
        ..=MAX_NAMED => in_words(runs.iter().map(|run| quoted(run))),
        many => format!("{many} searches"),
    }
}

fn left_out(case: &Case) -> Option<String> {
    let runs = case.with_plainest_model();
    let group = |terms: String| {
        let mut own = runs.clone();
        own.retain(|run| case.unranked_for(run).as_ref() == Some(&terms));
        format!("{} ran with {terms}", named(&own))
    };
    let terms = distinct(runs.iter().filter_map(|run| case.unranked_for(run)), Clone::clone);
    let groups: Vec<_> = terms.into_iter().map(group).collect();
    (!groups.is_empty())
        .then(|| format!("Searches on other terms are not ranked: {}.", groups.join("; ")))
}

fn across_problems(study: &Study) -> Option<String> {
    let rankings: Vec<Ranking> = study.cases.iter().filter_map(Ranking::of).collect();
    let winner = |ranking: &Ranking| {
        let is_clear = ranking.rivals().next().is_some()
            && ranking.rivals().all(|rival| doubt(ranking, rival).is_none());
        is_clear.then(|| ranking.leader().run.name.clone())
    };
    let winners: Vec<Option<String>> = rankings.iter().map(winner).collect();
    let wins = |name: &Option<String>| winners.iter().filter(|other| *other == name).count();
    let mut names = distinct(&winners, |name| *name);
    names.sort_by_key(|name| (name.is_none(), std::cmp::Reverse(wins(name))));
    let tally = |name: &Option<String>| match (name, wins(name)) {
        (Some(name), all) if all == winners.len() => format!("“{name}” is clearly best in each"),
        (Some(name), some) => format!("“{name}” is clearly best in {some}"),
        (None, all) if all == winners.len() => "none has a clear winner".to_owned(),
        (None, 1) => "1 has no clear winner".to_owned(),
        (None, some) => format!("{some} have no clear winner"),
    };
    let beats_tuned = |ranking: &&Ranking| {
        ranking.rivals().any(|rival| rival.run.is_tuned() && doubt(ranking, rival).is_none())
    };
    let over_tuned = match rankings.iter().filter(beats_tuned).count() {
        0 => String::new(),
        some => {
            format!(" The leader is clearly ahead of the reference heuristic in {some} of them.")
        }
    };
    let has_contests = rankings.len() > 1 && rankings.iter().any(|ranking| ranking.rows.len() > 1);
    has_contests.then(|| {
        format!(
            "Of the {} problems, {}.{over_tuned}",
            rankings.len(),
            Vec::from_iter(names.into_iter().map(tally)).join("; ")
        )
    })
}
