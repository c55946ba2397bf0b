//! The first bounds on a POMDP given by its matrices (Hauskrecht, 2000).
//!
//! Each iteration starts on the safe side and moves one way, so it may stop at any sweep.

use super::model::Pomdp;

const MAX_OPERATIONS: usize = 300_000_000;
const TOLERANCE: f64 = 1e-8;

/// Improves `values` in place until they settle. Terminal states stay at zero.
fn iterate(
    pomdp: &Pomdp,
    values: &mut [f64],
    operations_per_sweep: usize,
    mut update: impl FnMut(&[f64], usize) -> f64,
) {
    let is_live = |index: &usize| !pomdp.is_terminal(index % pomdp.states.count);
    let (live, terminal): (Vec<usize>, Vec<usize>) = (0..values.len()).partition(is_live);
    terminal.into_iter().for_each(|index| values[index] = 0.0);
    for _ in 0..MAX_OPERATIONS / operations_per_sweep.max(1) {
        let mut settled = true;
        for &index in &live {
            let value = update(values, index);
            settled &= (value - values[index]).abs() <= TOLERANCE * value.abs().max(1.0);
            values[index] = value;
        }
        if settled {
            break;
        }
    }
}

/// The reward that `extreme` picks, or zero, earned for ever.
fn perpetual_reward(pomdp: &Pomdp, extreme: fn(f32, f32) -> f32) -> f64 {
    f64::from(pomdp.rewards.iter().copied().fold(0.0, extreme)) / (1.0 - pomdp.discount)
}

/// The value of repeating one action for ever.
pub(super) fn blind_values(pomdp: &Pomdp, action: usize) -> Vec<f32> {
    let mut values = vec![perpetual_reward(pomdp, f32::min); pomdp.states.count];
    iterate(pomdp, &mut values, pomdp.transitions.nonzeros(), |values, state| {
        pomdp.one_step(action, state, |next| values[next])
    });
    values.into_iter().map(|value| value as f32).collect()
}

/// The fast informed bound: each action's value to an agent that learns the state one step late.
pub(super) fn informed_values(pomdp: &Pomdp) -> Vec<Vec<f32>> {
    let (states, actions) = (pomdp.states.count, pomdp.actions.count);
    let mut known = vec![perpetual_reward(pomdp, f32::max); states];
    iterate(pomdp, &mut known, pomdp.transitions.nonzeros(), |values, state| {
        let by_action = (0..actions).map(|a| pomdp.one_step(a, state, |next| values[next]));
        by_action.fold(f64::MIN, f64::max)
    });
    let of_row = |row| pomdp.one_step(row / states, row % states, |next| known[next]);
    let mut values: Vec<f64> = (0..actions * states).map(of_row).collect();

    let emitted_per_row = pomdp.emissions.nonzeros().div_ceil(values.len());
    let operations = pomdp.transitions.nonzeros().saturating_mul(emitted_per_row * actions);
    // For each observation that a row can give, the value of each next action.
    let mut by_observation = vec![Vec::new(); pomdp.observations.count];
    let mut seen = Vec::new();
    iterate(pomdp, &mut values, operations, |values, row| {
        let (action, state) = (row / states, row % states);
        for (next, chance) in pomdp.next_states(action, state) {
            for (observation, likelihood) in pomdp.emitted(action, next) {
                let sums = &mut by_observation[observation];
                if sums.is_empty() {
                    sums.resize(actions, 0.0);
                    seen.push(observation);
                }
                let weight = f64::from(chance) * f64::from(likelihood);
                for (then, sum) in sums.iter_mut().enumerate() {
                    *sum += weight * values[pomdp.row(then, next)];
                }
            }
        }
        let best =
            |observation: usize| by_observation[observation].drain(..).fold(f64::MIN, f64::max);
        f64::from(pomdp.rewards[row]) + pomdp.discount * seen.drain(..).map(best).sum::<f64>()
    });
    values.chunks(states).map(|row| row.iter().map(|&value| value as f32).collect()).collect()
}
