//! Which policies an axis must hold. One that held the worst could make the best two look alike.

use crate::results::Run;

/// The best two, with their intervals, span at least one part in this many of an axis.
const PARTS: f64 = 6.0;
/// A curve is about its own course, so it keeps its place up to this multiple of the second best.
const CURVE_RATIO: f64 = 2.0;

/// `all` has each policy's value, of which the least is best, and the reach of its interval.
pub(super) fn is_far_behind(value: f64, all: &[(f64, f64)]) -> bool {
    let least_above =
        |floor: f64| all.iter().filter(|(own, _)| *own > floor).min_by(|a, b| a.0.total_cmp(&b.0));
    let Some(&(best, reach)) = least_above(f64::NEG_INFINITY) else { return false };
    least_above(best).is_some_and(|&(second, second_reach)| {
        value > best + PARTS * (second - best + reach.max(0.0) + second_reach.max(0.0))
    })
}

/// The same for a curve through `own` of all the `points` of a panel, wherever it has two rivals.
pub(super) fn lags<'a>(
    own: impl Iterator<Item = (f64, &'a Run<'a>)>,
    points: &[(f64, &Run)],
) -> bool {
    let is_behind = |(x, run): (f64, &Run)| {
        let rivals = points.iter().filter(|(at, other)| *at == x && !other.is(run));
        let mut means = Vec::from_iter(rivals.map(|(_, other)| other.capped_mean()));
        means.sort_by(f64::total_cmp);
        Some(run.capped_mean() > CURVE_RATIO * means.get(1)?)
    };
    own.filter_map(is_behind).reduce(|a, b| a && b).unwrap_or(false)
}
