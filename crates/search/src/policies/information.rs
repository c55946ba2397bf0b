//! Infotaxis (Vergassola et al., 2007), space-aware infotaxis (Loisy and Eloy, 2022), and the
//! blend of Piro et al.
//!
//! All judge a move by the beliefs that may follow it, without forming any of them.

use plumetrace_base::geometry::Move;

use super::choice::best_move;
use crate::model::Belief;

/// Each move's expected fall in entropy, in bits.
///
/// That is the mutual information of source and outcome: the outcome's entropy, less its mean
/// entropy for a known source. Finding a source counts as learning its cell.
pub fn information_gains(belief: &Belief) -> [f64; 6] {
    let (model, mass) = (belief.model(), belief.mass());
    let [noise] = belief.dots_after([mass], |step| belief.sensor(step).entropy());
    // No hit is often all but certain, so its chance is more exact as a remainder.
    let (mut gains, mut no_hit) = ([0.0; 6], [1.0; 6]);
    for (a, &step) in model.moves().iter().enumerate() {
        for found in belief.found_by(step) {
            gains[a] += entropy_term(found);
            no_hit[a] -= found;
        }
        gains[a] -= noise[a];
    }
    for hits in 1..model.levels() {
        let [chances] = belief.dots_after([mass], |step| &belief.sensor(step).levels[hits].chance);
        for a in 0..model.moves().len() {
            gains[a] += entropy_term(chances[a]);
            no_hit[a] -= chances[a];
        }
    }
    (0..model.moves().len()).for_each(|a| gains[a] += entropy_term(no_hit[a]));
    gains
}

/// Each move's expectation of log₂(D + 2^(H − 1) − ½), for the distance D and entropy H after it.
pub(crate) fn space_aware_scores(belief: &Belief) -> [f64; 6] {
    let (mass, sensor) = (belief.mass(), |step| belief.sensor(step));
    let mass_log_mass = mass.times_own_log();
    let mut scores = [0.0; 6];
    for hits in 0..belief.model().levels() {
        let [chance, prior_term] =
            belief.dots_after([mass, &mass_log_mass], |step| &sensor(step).levels[hits].chance);
        let [sensor_term] =
            belief.dots_after([mass], |step| &sensor(step).weighted(hits).log_chance);
        let [distance] = belief.dots_after([mass], |step| &sensor(step).weighted(hits).distance);
        for (a, z) in chance.into_iter().enumerate().filter(|&(_, z)| z > 0.0) {
            let entropy = z.log2() - (prior_term[a] + sensor_term[a]) / z;
            scores[a] += z * (distance[a] / z + (entropy - 1.0).exp2() - 0.5).log2();
        }
    }
    scores
}

pub fn space_aware_move(belief: &Belief) -> Move {
    best_move(belief, space_aware_scores(belief).map(|score| -score))
}

/// Each move's (1 − w)(2^E\[H\] − 1)/2 + w·E\[D\], less (1 − w)(2^H − 1)/2 for the entropy now.
///
/// That term is the same for all moves, and would hide small gains from the tie rule.
pub(super) fn blended_costs(belief: &Belief, weight: f64, distances: &[f32]) -> [f64; 6] {
    let (gains, entropy) = (information_gains(belief), belief.mass().entropy());
    let [distance] = belief.dots_after([belief.mass()], |_| distances);
    std::array::from_fn(|a| {
        let change = (entropy - 1.0).exp2() * (-gains[a] * std::f64::consts::LN_2).exp_m1();
        (1.0 - weight) * change + weight * distance[a]
    })
}

pub(super) fn blended_move(belief: &Belief, weight: f64) -> Move {
    let costs = blended_costs(belief, weight, belief.model().moves_to_find());
    best_move(belief, costs.map(|cost| -cost))
}

fn entropy_term(chance: f64) -> f64 {
    if chance > 0.0 { -chance * chance.log2() } else { 0.0 }
}
