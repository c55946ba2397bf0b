//! Which problems a table means by its winds, thresholds, `trained_on` and `tested_on`.

use anyhow::Result;
use plumetrace_base::ensure_usage;

use super::{problems::Problem, sweep::Sweep, tables::Label};

const ALL: &str = "all";

/// The problems whose searchers the sweep sends into this one. Its own are always among them, for
/// comparison, and the second item says whether that is the only reason.
pub(super) fn pairs(
    sweep: &Sweep,
    problems: &[Problem],
    tested_on: usize,
) -> Result<Vec<(usize, bool)>> {
    ensure_known(problems, &sweep.wind, &sweep.threshold)?;
    for name in sweep.trained_on.iter().chain(sweep.tested_on.iter()) {
        let known: Vec<_> = problems.iter().map(|problem| format!("`{}`", problem.label)).collect();
        ensure_usage!(
            problems.iter().any(|problem| is_named(problem, name)),
            "`{name}` is not `{ALL}`, a wind, or one of the problems {}",
            known.join(", ")
        );
    }
    let chosen = |names: &[Label], problem: &Problem| match names {
        [] => is_among(problem, &sweep.wind, &sweep.threshold),
        names => {
            names.iter().any(|name| is_named(problem, name))
                && (problem.threshold().is_none() || is_among(problem, &[], &sweep.threshold))
        }
    };
    if !chosen(&sweep.tested_on, &problems[tested_on]) {
        return Ok(Vec::new());
    }
    let others = (0..problems.len()).filter(|&index| index != tested_on && sweep.is_crossed());
    let others = others.filter(|&index| chosen(&sweep.trained_on, &problems[index]));
    let own = (tested_on, !chosen(&sweep.trained_on, &problems[tested_on]));
    Ok([own].into_iter().chain(others.map(|index| (index, false))).collect())
}

fn is_named(problem: &Problem, name: &Label) -> bool {
    problem.wind() == Some(name)
        || matches!(name, Label::Text(text) if text == ALL || *text == problem.label)
}

/// An empty list admits all.
pub(super) fn is_among(problem: &Problem, winds: &[Label], thresholds: &[f64]) -> bool {
    let has_wind = problem.wind().is_some_and(|wind| winds.contains(wind));
    let has_threshold = problem.threshold().is_some_and(|own| thresholds.contains(&own));
    (winds.is_empty() || has_wind) && (thresholds.is_empty() || has_threshold)
}

/// A wind or threshold that the study lacks would silently select nothing.
pub(super) fn ensure_known(
    problems: &[Problem],
    winds: &[Label],
    thresholds: &[f64],
) -> Result<()> {
    for wind in winds {
        let known = problems.iter().any(|problem| problem.wind() == Some(wind));
        ensure_usage!(known, "no plume of the study has the wind {wind}");
    }
    for &threshold in thresholds {
        let known = problems.iter().any(|problem| problem.threshold() == Some(threshold));
        ensure_usage!(known, "[likelihood] does not list the threshold {threshold}");
    }
    Ok(())
}
