//! An upper bound from a searcher that is told the source at its next hit.
//!
//! Until then it sees nothing, so its plan is one path. A hit at time t and distance d ends that
//! search at t + d, which never falls along a path. So the chance of ending by any time is a concave
//! function of where the path is when. Each tangent to that, with the best path under it, is a
//! bound. The Frank–Wolfe method moves the tangent toward the best mixture of paths.

use ndarray::Array2;
use plumetrace_base::{geometry::Offset, simd::vectorized};
use plumetrace_search::model::{Belief, Lattice};
use rayon::prelude::*;

use super::problem::SearchProblem;

const TANGENTS: usize = 40;
/// No more are taken once they could lower the bound by less than this.
const TOLERANCE: f64 = 0.003;
/// Rates of hits and chances of sources below these are left out, and all that they could add is added.
const LEAST_RATE: f32 = 1e-5;
const LEAST_CHANCE: f64 = 1e-6;
/// The horizon is at most where the discount has shrunk a reward by e to this power, and at least 1.
const HORIZON: f64 = 5.0;
/// What the best path costs for each place and time, in the multiplications of a tangent.
const PATH_COST: usize = 60;

/// An offset from the source at which the search may end, or the source be told.
struct HitOffset {
    offset: Offset,
    distance: usize,
    /// −ln of the chance of no hit. It means nothing at a distance of zero.
    rate: f32,
}

struct Relaxation<'a> {
    problem: &'a SearchProblem<'a>,
    /// Each source's chance, and the searcher's offset from it at the start.
    sources: Vec<(f32, Offset)>,
    hit_offsets: Vec<HitOffset>,
    /// For each place of the lattice, its index in `hit_offsets`.
    hit_offset_at: Vec<Option<usize>>,
    horizon: usize,
}

/// For each source and time of ending, two numbers: for hits, and for stepping on the source.
type BySource = [Array2<f32>; 2];

/// None if a useful bound needs more than `most_work` multiplications or `most_bytes`. It gives up
/// early where it cannot beat the `known` bound.
pub(crate) fn revealed_bound(
    problem: &SearchProblem,
    (belief, known): (&Belief, f32),
    [most_work, most_bytes]: [usize; 2],
    stop: &(dyn Fn() -> bool + Sync),
) -> Option<f32> {
    let (lattice, one_minus_discount) = (problem.model.lattice, 1.0 - problem.discount);
    let (likely, unlikely): (Vec<_>, Vec<_>) =
        belief.cells().partition(|cell| cell.1 >= LEAST_CHANCE);
    let sources: Vec<_> =
        likely.iter().map(|&(cell, chance)| (chance as f32, belief.position() - cell)).collect();
    let (hit_offsets, hit_offset_at) = hit_offsets(problem);
    let work_per_move =
        TANGENTS * (sources.len() * hit_offsets.len() / 2 + PATH_COST * lattice.len());
    let bytes_per_move = size_of::<f32>() * (2 * lattice.len() + 4 * sources.len());
    let affordable = (most_work / work_per_move).min(most_bytes / bytes_per_move);
    let horizon = affordable.min((HORIZON / one_minus_discount) as usize);
    if (horizon as f64) < 1.0 / one_minus_discount {
        return None;
    }
    let left_out = unlikely.iter().map(|cell| cell.1).sum::<f64>()
        + f64::from(LEAST_RATE) / one_minus_discount;
    let relaxation = Relaxation { problem, sources, hit_offsets, hit_offset_at, horizon };
    let mut totals: BySource =
        [(); 2].map(|()| Array2::zeros((relaxation.sources.len(), horizon + 1)));
    let mut least = f64::INFINITY;
    for number in (0..TANGENTS).take_while(|_| !stop()) {
        let (reached, intercept, slopes) = relaxation.tangent(&totals);
        if reached + left_out + TOLERANCE > least.min(known.into()) {
            break;
        }
        let (gain, path) = relaxation.best_path(&relaxation.gains(&slopes));
        least = least.min(intercept + gain + left_out);
        relaxation.mix_in(&path, 2.0 / (number as f32 + 2.0), &mut totals);
    }
    Some(least as f32)
}

/// With a history, each offset has the most that any context gives it.
fn hit_offsets(problem: &SearchProblem) -> (Vec<HitOffset>, Vec<Option<usize>>) {
    let (model, mut hit_offsets) = (problem.model, Vec::new());
    let contexts = 0..model.contexts.count();
    let sensors: Vec<_> = contexts
        .flat_map(|context| model.moves().iter().map(move |&step| model.sensor(context, step)))
        .collect();
    let hit_offset = |(place, offset): (usize, Offset)| {
        let no_hit =
            sensors.iter().map(|sensor| sensor.levels[0].chance[place]).fold(1.0, f32::min);
        let distance = model.moves_to_find()[place] as usize;
        (-no_hit.ln() >= LEAST_RATE).then(|| {
            hit_offsets.push(HitOffset { offset, distance, rate: -no_hit.ln() });
            hit_offsets.len() - 1
        })
    };
    let hit_offset_at = model.lattice.offsets().enumerate().map(hit_offset).collect();
    (hit_offsets, hit_offset_at)
}

impl Relaxation<'_> {
    /// The tangent's value at `totals` and for a path that meets nothing, and what each unit of
    /// rate or of visits adds.
    ///
    /// With a sum z of rates and v visits, a search goes on with a chance of at least e^−z − v.
    fn tangent(&self, [rates, visits]: &BySource) -> (f64, f64, BySource) {
        let discount = self.problem.discount;
        // What ending by each time adds to ending by the next.
        let worths: Vec<f64> = (0..=self.horizon as i32)
            .map(|time| (1.0 - discount) * discount.powi(time - 1))
            .collect();
        let (mut reached, mut intercept, mut slopes) = (0.0, 0.0, [rates.clone(), visits.clone()]);
        for (source, &(chance, _)) in self.sources.iter().enumerate() {
            let (mut unended, mut lost, mut sums) = (0.0, 0.0, [0.0; 2]);
            for time in (1..=self.horizon).rev() {
                let (rate, visits) = (rates[[source, time]], visits[[source, time]]);
                let unhit = (-rate.min(40.0)).exp();
                // Any share of a lower bound on a chance is one too.
                let weight = worths[time] * f64::from((2.0 - 2.0 * visits / unhit).clamp(0.0, 1.0));
                unended += weight * f64::from(unhit - visits);
                lost += weight * f64::from(unhit * (1.0 + rate.min(40.0)));
                sums = [sums[0] + weight * f64::from(unhit), sums[1] + weight];
                (0..2).for_each(|kind| slopes[kind][[source, time]] = chance * sums[kind] as f32);
            }
            reached += f64::from(chance) * (1.0 - unended);
            intercept += f64::from(chance) * (1.0 - lost);
        }
        (reached, intercept, slopes)
    }

    /// What the tangent gains by being at each displacement from the start after each move.
    fn gains(&self, slopes: &BySource) -> Array2<f32> {
        let lattice = self.problem.model.lattice;
        let mut source_at = vec![None; lattice.len()];
        for (source, &(_, offset)) in self.sources.iter().enumerate() {
            source_at[lattice.index(offset)] = Some(source as u32);
        }
        // Nothing wraps on a lattice twice as wide, so its places can be subtracted.
        let wide = Lattice { arena: lattice.shape() };
        let source_at: Vec<_> =
            wide.offsets().map(|offset| source_at[lattice.index(offset)]).collect();
        let places: Vec<_> =
            self.hit_offsets.iter().map(|one| wide.index(one.offset) + wide.len() / 2).collect();
        let slopes = slopes.each_ref().map(|slopes| slopes.as_slice().expect("it is in C order"));
        let mut gains = Array2::zeros((lattice.len(), self.horizon + 1));
        let rows = gains.as_slice_mut().expect("it is in C order").par_chunks_mut(self.horizon + 1);
        rows.zip(Vec::from_iter(lattice.offsets())).for_each(|(gains, displacement)| {
            let (earliest, shift) = (displacement.manhattan().max(1), wide.index(displacement));
            vectorized(
                #[inline(always)]
                || {
                    for (&HitOffset { distance, rate, .. }, place) in
                        self.hit_offsets.iter().zip(&places)
                    {
                        let source = source_at[place - shift];
                        let Some(source) = source.filter(|_| earliest + distance <= self.horizon)
                        else {
                            continue;
                        };
                        let (kind, scale) = if distance == 0 { (1, 1.0) } else { (0, rate) };
                        let slopes =
                            &slopes[kind][source as usize * (self.horizon + 1)..][..=self.horizon];
                        let pairs =
                            gains[earliest..].iter_mut().zip(&slopes[earliest + distance..]);
                        pairs.for_each(|(gain, slope)| *gain += scale * slope);
                    }
                },
            );
        });
        gains
    }

    /// The greatest sum of `gains` along a path, and its displacement after each move.
    fn best_path(&self, gains: &Array2<f32>) -> (f64, Vec<Offset>) {
        let (model, lattice) = (self.problem.model, self.problem.model.lattice);
        let offsets: Vec<Offset> = lattice.offsets().collect();
        let beside = |&offset: &Offset| {
            model.moves().iter().map(move |step| lattice.index(offset + step.offset()))
        };
        let neighbours: Vec<usize> = offsets.iter().flat_map(beside).collect();
        let neighbours = neighbours.chunks(model.moves().len());
        let mut onward = Array2::<f32>::zeros((self.horizon + 2, lattice.len()));
        for time in (1..=self.horizon).rev() {
            for (place, neighbours) in neighbours.clone().enumerate() {
                let best =
                    neighbours.iter().map(|&next| onward[[time + 1, next]]).fold(0.0, f32::max);
                onward[[time, place]] = gains[[place, time]] + best;
            }
        }
        let (mut here, mut path) = (Offset::default(), Vec::new());
        for onward in onward.outer_iter().skip(1).take(self.horizon) {
            let best = beside(&here).max_by(|&a, &b| onward[a].total_cmp(&onward[b]));
            here = offsets[best.expect("there are moves")];
            path.push(here);
        }
        (onward[[1, lattice.index(path[0])]].into(), path)
    }

    /// Moves `totals` that `share` of the way to those of `path`.
    fn mix_in(&self, path: &[Offset], share: f32, totals: &mut BySource) {
        let lattice = self.problem.model.lattice;
        for (source, &(_, start)) in self.sources.iter().enumerate() {
            let mut met = vec![[0.0; 2]; self.horizon + 1];
            for (time, &displacement) in (1..).zip(path) {
                let Some(index) = self.hit_offset_at[lattice.index(start + displacement)] else {
                    continue;
                };
                let HitOffset { distance, rate, .. } = self.hit_offsets[index];
                let (kind, amount) = if distance == 0 { (1, 1.0) } else { (0, rate) };
                met.get_mut(time + distance).into_iter().for_each(|met| met[kind] += amount);
            }
            for (kind, totals) in totals.iter_mut().enumerate() {
                let mut sum = 0.0;
                for (total, met) in totals.row_mut(source).iter_mut().zip(&met) {
                    sum += met[kind];
                    *total += share * (sum - *total);
                }
            }
        }
    }
}
