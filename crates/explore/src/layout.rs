//! Places for a graph's nodes on a page, as far apart as they are in steps.

use std::collections::BTreeSet;

use plumetrace_base::random::stream;
use rand::{RngExt, seq::SliceRandom};

/// Distances are kept from this many nodes to all others, so that time grows linearly.
const PIVOTS: usize = 200;
const SWEEPS: i32 = 60;
/// The step of the last sweep, as a share of the error between neighbours.
const LAST_STEP: f64 = 0.05;
/// A start can leave a lattice folded, so the best of several is taken.
const STARTS: u64 = 4;

/// Two nodes and the steps between them.
type Term = (usize, usize, f64);

/// Minimises stress by stochastic gradient descent. An edge is about 1 long.
pub fn layout(nodes: usize, edges: &BTreeSet<[usize; 2]>) -> Vec<[f64; 2]> {
    let mut terms = distances(nodes, edges);
    let attempts = (0..STARTS).map(|start| descend(nodes, &mut terms, start));
    let mut places = attempts.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(Vec::new(), |best| best.1);
    // Four times an edge's angle is the same for all the edges of a square lattice.
    let angle = |&[from, to]: &[usize; 2]| 4.0 * offset(&places, from, to).1;
    let (sin, cos) = edges
        .iter()
        .map(angle)
        .fold((0.0, 0.0), |sum, angle: f64| (sum.0 + angle.sin(), sum.1 + angle.cos()));
    let (sin, cos) = (f64::atan2(sin, cos) / 4.0).sin_cos();
    places.iter_mut().for_each(|at| *at = [at[0] * cos + at[1] * sin, at[1] * cos - at[0] * sin]);
    places
}

fn distances(nodes: usize, edges: &BTreeSet<[usize; 2]>) -> Vec<Term> {
    let (mut neighbours, mut terms) = (vec![Vec::new(); nodes], Vec::new());
    for &[from, to] in edges.iter().filter(|[from, to]| from != to) {
        neighbours[from].push(to);
        neighbours[to].push(from);
        terms.push((from, to, 1.0));
    }
    for pivot in (0..nodes).step_by(nodes.div_ceil(PIVOTS).max(1)) {
        let (mut steps, mut queue, mut visited) = (vec![None; nodes], vec![pivot], 0);
        steps[pivot] = Some(0.0);
        while let Some(&node) = queue.get(visited) {
            visited += 1;
            for &next in &neighbours[node] {
                if steps[next].is_none() {
                    steps[next] = steps[node].map(|steps| steps + 1.0);
                    queue.push(next);
                }
            }
        }
        let unconnected = (nodes as f64).sqrt() + 1.0;
        let far = steps.iter().map(|steps| steps.unwrap_or(unconnected)).enumerate();
        terms.extend(
            far.filter(|&(_, steps)| steps > 1.0).map(|(node, steps)| (pivot, node, steps)),
        );
    }
    terms
}

/// Returns the stress and the places.
fn descend(nodes: usize, terms: &mut [Term], start: u64) -> (f64, Vec<[f64; 2]>) {
    let random = &mut stream(0, "layout", start);
    let mut places: Vec<[f64; 2]> = (0..nodes).map(|_| random.random()).collect();
    let first_step = terms.iter().map(|term| term.2 * term.2).fold(1.0, f64::max);
    for sweep in 0..=SWEEPS {
        let step = first_step * (LAST_STEP / first_step).powf(f64::from(sweep) / f64::from(SWEEPS));
        terms.shuffle(random);
        for &(first, second, steps) in terms.iter() {
            let apart = [0, 1].map(|axis| places[second][axis] - places[first][axis]);
            let length = (apart[0].powi(2) + apart[1].powi(2)).sqrt().max(1e-9);
            let share = f64::min(step / steps.powi(2), 1.0) * (length - steps) / (2.0 * length);
            for (axis, apart) in apart.into_iter().enumerate() {
                places[first][axis] += share * apart;
                places[second][axis] -= share * apart;
            }
        }
    }
    let stress =
        |&(first, second, steps): &Term| (offset(&places, first, second).0 / steps - 1.0).powi(2);
    (terms.iter().map(stress).sum(), places)
}

/// The length and the angle of the line between two nodes.
fn offset(places: &[[f64; 2]], from: usize, to: usize) -> (f64, f64) {
    let [x, y] = [0, 1].map(|axis| places[to][axis] - places[from][axis]);
    (x.hypot(y), y.atan2(x))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lattice_is_laid_flat_and_upright() {
        let across = (0..30).filter(|node| node % 6 < 5).map(|node| [node, node + 1]);
        let edges: BTreeSet<_> = across.chain((0..24).map(|node| [node, node + 6])).collect();
        let places = layout(30, &edges);
        for &[from, to] in &edges {
            let (length, angle) = offset(&places, from, to);
            assert!((0.8..1.5).contains(&length) && (2.0 * angle).sin().abs() < 0.5);
        }
        assert!(offset(&places, 0, 29).0 > 6.0);
    }
}
