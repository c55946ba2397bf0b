//! MAX, of "Model-Based Active Exploration" (Shyam, Jaśkowski and Gomez, 2019).
//!
//! An ensemble of forward models agrees where there are data and disagrees elsewhere. The agent
//! plans in the ensemble's mean, with the Jensen–Shannon divergence of its members as the reward.
//! Here a member is a table and not a neural network, and planning is exact.

use anyhow::Result;
use plumetrace_base::{monitor::Monitor, random::Stream};
use rand::RngExt;

use super::agent::{Agent, any_action, least_by};
use crate::walk::{Action, Sizes, Step, links};

const MEMBERS: usize = 3;
/// The tries that a member's own first guess is worth.
const GUESS_WEIGHT: f64 = 1e-4;
const DISCOUNT: f64 = 0.99;
/// The most steps that are planned, and that a plan is kept while nothing new is seen.
const HORIZON: usize = 128;

/// The chance of each next symbol. One may be listed twice.
type Prediction = Vec<(usize, f64)>;

pub(super) struct Max {
    sizes: Sizes,
    warm_up: usize,
    /// By symbol, then action: how often each symbol came next.
    counts: Vec<Prediction>,
    steps_counted: usize,
    /// The planned value of each pair.
    values: Vec<f64>,
    plan_expires: usize,
    random: Stream,
}

impl Agent for Max {
    fn act(&mut self, walk: &[Step], monitor: &Monitor) -> Result<Action> {
        for link in links(&walk[self.steps_counted..]).flatten() {
            let counts =
                &mut self.counts[link.from.index() * self.sizes.actions + link.action.index()];
            if let Some((_, count)) = counts.iter_mut().find(|(to, _)| *to == link.to.index()) {
                *count += 1.0;
            } else {
                counts.push((link.to.index(), 1.0));
                self.plan_expires = 0;
            }
        }
        self.steps_counted = walk.len() - 1;
        if self.warm_up > 0 {
            self.warm_up -= 1;
            return Ok(any_action(self.sizes, &mut self.random));
        }
        if walk.len() >= self.plan_expires {
            self.plan(monitor)?;
            self.plan_expires = walk.len() + self.horizon();
        }
        let values = &self.values[walk[walk.len() - 1].symbol.index() * self.sizes.actions..];
        // Floats that are not negative sort as their bits do.
        let loss = |action: &Action| !values[action.index()].to_bits();
        Ok(least_by(self.sizes.each_action(), loss, &mut self.random).unwrap_or(Action(0)))
    }
}

impl Max {
    pub fn new(sizes: Sizes, warm_up: usize, random: Stream) -> Self {
        let pairs = sizes.symbols * sizes.actions;
        let (counts, values) = (vec![Vec::new(); pairs], vec![0.0; pairs]);
        Self { sizes, warm_up, counts, steps_counted: 0, values, plan_expires: 0, random }
    }

    fn horizon(&self) -> usize {
        self.sizes.symbols.min(HORIZON)
    }

    /// Trains a fresh ensemble, and solves its exploration problem by value iteration.
    fn plan(&mut self, monitor: &Monitor) -> Result<()> {
        let Self { sizes, counts, random, .. } = self;
        let mut member = |counts: &Prediction| -> Prediction {
            let guess = (random.random_range(0..sizes.symbols), GUESS_WEIGHT);
            let total = GUESS_WEIGHT + counts.iter().map(|(_, count)| count).sum::<f64>();
            counts.iter().chain([&guess]).map(|&(to, count)| (to, count / total)).collect()
        };
        let pool = |counts| pooled(&[(); MEMBERS].map(|()| member(counts)));
        let problem: Vec<(Prediction, f64)> = counts.iter().map(pool).collect();
        let mut onward = vec![0.0; sizes.symbols];
        for _ in 0..self.horizon() {
            monitor.check()?;
            for (value, (mean, disagreement)) in self.values.iter_mut().zip(&problem) {
                let expected: f64 = mean.iter().map(|&(to, chance)| chance * onward[to]).sum();
                *value = disagreement + DISCOUNT * expected;
            }
            for (best, values) in onward.iter_mut().zip(self.values.chunks(self.sizes.actions)) {
                *best = values.iter().copied().fold(0.0, f64::max);
            }
        }
        Ok(())
    }
}

/// The members' mean, and their Jensen–Shannon divergence: its entropy less the mean of theirs.
fn pooled(members: &[Prediction]) -> (Prediction, f64) {
    let share = 1.0 / members.len() as f64;
    let mean = summed(members.iter().flatten().map(|&(to, chance)| (to, chance * share)).collect());
    let entropy = |chances: &Prediction| chances.iter().map(|(_, p)| -p * p.ln()).sum::<f64>();
    let own: f64 = members.iter().map(|member| share * entropy(&summed(member.clone()))).sum();
    let divergence = entropy(&mean) - own;
    (mean, if divergence > 0.0 { divergence } else { 0.0 })
}

/// With each symbol once.
fn summed(mut chances: Prediction) -> Prediction {
    chances.sort_by_key(|&(to, _)| to);
    let alike = chances.chunk_by(|a, b| a.0 == b.0);
    alike.map(|alike| (alike[0].0, alike.iter().map(|(_, chance)| chance).sum())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ignorance_is_rewarded_and_noise_is_not() {
        let (_, ignorance) = pooled(&[vec![(0, 1.0)], vec![(1, 1.0)], vec![(2, 1.0)]]);
        assert!((ignorance - 3_f64.ln()).abs() < 1e-12);
        let coin = vec![(0, 0.5), (1, 0.25), (1, 0.25)];
        let (mean, noise) = pooled(&[coin.clone(), coin]);
        assert_eq!((mean, noise), (vec![(0, 0.5), (1, 0.5)], 0.0));
    }
}
