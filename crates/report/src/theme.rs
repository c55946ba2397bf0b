//! What stays the same across a search study's figures: each policy's look, and the colour scales.

use super::{
    manifest::Manifest,
    plot::{Axis, Colour, GREY, INK, Marker, PALETTE, WHITE, mixed},
};
use crate::entry::SearchEntry;

pub(super) const HIT: &str = "Pr(hit)";

/// The look of a search's policy, in a further shade for each earlier searcher that has its colour.
pub(super) fn search_look(manifest: &Manifest, search: &SearchEntry) -> (Colour, Marker) {
    let (colour, marker) = policy_look(&search.policy);
    let searches = manifest.problems.iter().flat_map(|problem| &problem.searches);
    let alike =
        searches.map(SearchEntry::searchers).filter(|(policy, ..)| policy_look(policy).0 == colour);
    let earlier =
        distinct(alike, Clone::clone).into_iter().take_while(|other| *other != search.searchers());
    let is_dark = [colour.0, colour.1, colour.2].iter().all(|&part| part < 0x90);
    let (toward, kept) = if is_dark { (WHITE, 0.62f64) } else { (INK, 0.5) };
    (mixed(toward, colour, kept.powi(earlier.count() as i32)), marker)
}

/// A policy's colour and marker depend on its name alone.
fn policy_look(name: &str) -> (Colour, Marker) {
    use Marker::{Circle, Diamond, Square, Triangle};
    const MARKERS: [Marker; 4] = [Circle, Square, Triangle, Diamond];
    let (colour, marker) = match name {
        "solved" | "auto" | "guided" => (PALETTE[0], 0),
        "opening:solved" | "opening:guided" => (PALETTE[4], 3),
        "tuned" => (PALETTE[5], 3),
        "space-aware" => (PALETTE[1], 1),
        "infotaxis" => (PALETTE[2], 2),
        "cast-and-surge" => (PALETTE[3], 3),
        "qmdp" => (PALETTE[4], 1),
        "thompson" => (PALETTE[5], 0),
        "most-likely-state" => (PALETTE[6], 2),
        "voting" => (PALETTE[7], 3),
        "mean-distance" => (PALETTE[9], 1),
        "greedy" => (PALETTE[8], 0),
        "p-over-d" => (PALETTE[10], 3),
        "perseus" => (PALETTE[11], 2),
        "network" => (PALETTE[6], 1),
        "sarsop" => (INK, 3),
        "random" => (GREY, 0),
        _ => {
            let [hue, shape, ..] = blake3::hash(name.as_bytes()).as_bytes().map(usize::from);
            (PALETTE[4 + hue % 8], shape)
        }
    };
    (colour, MARKERS[marker % 4])
}

/// The colour of each member of a team.
pub(super) fn searcher_colour(index: usize) -> Colour {
    PALETTE[index % PALETTE.len()]
}

/// Whether a plume fills so much of its window that a logarithmic scale would show mostly noise.
pub(super) fn is_dense(concentrations: impl Iterator<Item = f64>) -> bool {
    share_of(concentrations, |value| value != 0.0) > 0.5
}

/// Linear where hits are common in much of the window. Otherwise logarithmic, from the power of
/// ten nearest to the rarest hit.
pub(super) fn probability_axis(label: &str, chances: impl Iterator<Item = f64> + Clone) -> Axis {
    const RAREST: f64 = 1e-6;
    if share_of(chances.clone(), |chance| chance >= 0.25) > 0.25 {
        return Axis::linear(label).range(0.0, 1.0);
    }
    let least = chances.filter(|&chance| chance > 0.0).fold(0.1, f64::min).max(RAREST);
    Axis::log(label).range(10f64.powf(least.log10().round()), 1.0)
}

fn share_of(values: impl Iterator<Item = f64>, counts: impl Fn(f64) -> bool) -> f64 {
    let (counted, all) = values
        .fold((0, 0), |(counted, all), value| (counted + usize::from(counts(value)), all + 1));
    counted as f64 / f64::from(all)
}

/// The first of `items` for each value of `key`, in order.
pub(super) fn distinct<T, K: PartialEq>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<T> {
    let mut firsts: Vec<T> = Vec::new();
    for item in items {
        if firsts.iter().all(|first| key(first) != key(&item)) {
            firsts.push(item);
        }
    }
    firsts
}
