//! Collects a file's entries, later ones overriding earlier ones, without expanding wildcards
//! further than the answer needs.

use anyhow::{Result, ensure};
use plumetrace_pomdp::{Pomdp, SparseRows};
use rustc_hash::FxHashMap;

pub(super) const MAX_NONZEROS: usize = 100_000_000;
const MAX_REWARD_TERMS: usize = 500_000_000;
/// How far from 1 probabilities may sum. Files are often written to six decimals.
pub(super) const SUM_TOLERANCE: f64 = 1e-4;

/// An index, or `None` for the wildcard.
pub(super) type Selector = Option<usize>;

#[derive(Clone, Default)]
struct Row {
    /// The value of every column that has no entry.
    fill: f32,
    /// In file order.
    entries: Vec<(u32, f32)>,
}

/// The transition or the observation probabilities.
pub(super) struct Probabilities {
    rows: Vec<Row>,
    columns: usize,
}

impl Probabilities {
    pub fn new(rows: usize, columns: usize) -> Self {
        Self { rows: vec![Row::default(); rows], columns }
    }

    pub fn set(&mut self, row: usize, column: Selector, chance: f32) {
        let row = &mut self.rows[row];
        match column {
            Some(column) => row.entries.push((column as u32, chance)),
            None => *row = Row { fill: chance, entries: Vec::new() },
        }
    }

    /// Checks that each row sums to 1, and makes it do so exactly.
    pub fn finish(self, describe: impl Fn(usize) -> String) -> Result<SparseRows> {
        let stored = |row: &Row| if row.fill > 0.0 { self.columns } else { row.entries.len() };
        let nonzeros: usize = self.rows.iter().map(stored).sum();
        ensure!(
            nonzeros <= MAX_NONZEROS,
            "{nonzeros} probabilities are set; the limit is {MAX_NONZEROS}"
        );
        let mut finished = SparseRows::default();
        for (index, Row { fill, entries }) in self.rows.into_iter().enumerate() {
            let filled = (0..if fill > 0.0 { self.columns as u32 } else { 0 }).map(|c| (c, fill));
            // Latest first, so that a stable sort and `dedup` keep the entry that counts.
            let mut row: Vec<_> = entries.into_iter().rev().chain(filled).collect();
            row.sort_by_key(|&(column, _)| column);
            row.dedup_by_key(|&mut (column, _)| column);
            let sum = row.iter().fold(0.0, |sum, &(_, chance)| sum + f64::from(chance));
            ensure!(
                (sum - 1.0).abs() <= SUM_TOLERANCE,
                "the row `{}` sums to {}, not 1",
                describe(index),
                sum as f32
            );
            finished.push(row.into_iter().map(|(c, p)| (c as usize, (f64::from(p) / sum) as f32)));
        }
        Ok(finished)
    }
}

/// Rewards by action, state, next state and observation.
#[derive(Default)]
pub(super) struct Rewards {
    /// Each rule's place in the file, and its value.
    rules: FxHashMap<[Selector; 4], (usize, f64)>,
    /// Which of the four places the rules specify, each pattern once.
    patterns: Vec<[bool; 4]>,
    count: usize,
}

impl Rewards {
    pub fn set(&mut self, key: [Selector; 4], value: f64) {
        let pattern = key.map(|selector| selector.is_some());
        if !self.patterns.contains(&pattern) {
            self.patterns.push(pattern);
        }
        self.count += 1;
        self.rules.insert(key, (self.count, value));
    }

    fn get(&self, indices: [usize; 4]) -> f64 {
        let key = |pattern: &[bool; 4]| std::array::from_fn(|i| pattern[i].then_some(indices[i]));
        let matching = self.patterns.iter().filter_map(|pattern| self.rules.get(&key(pattern)));
        matching.max_by_key(|(place, _)| *place).map_or(0.0, |&(_, value)| value)
    }

    /// The mean reward of each action and state.
    pub fn finish(&self, pomdp: &Pomdp) -> Result<Vec<f32>> {
        let depends_on = |place: usize| self.patterns.iter().any(|pattern| pattern[place]);
        let (on_next, on_observation) = (depends_on(2), depends_on(3));
        let (states, rows) = (pomdp.states.count, pomdp.actions.count * pomdp.states.count);
        let terms = pomdp.transitions.nonzeros() * pomdp.emissions.nonzeros().div_ceil(rows);
        ensure!(
            !on_observation || terms <= MAX_REWARD_TERMS,
            "rewards that depend on the observation need {terms} terms; the limit is {MAX_REWARD_TERMS}"
        );
        let mean = |action: usize, state: usize| -> f64 {
            let on_arrival = |next: usize| -> f64 {
                let reward = |(seen, p)| f64::from(p) * self.get([action, state, next, seen]);
                if on_observation {
                    pomdp.emitted(action, next).map(reward).sum()
                } else {
                    reward((0, 1.0))
                }
            };
            let reward = |(next, p)| f64::from(p) * on_arrival(next);
            if on_next || on_observation {
                pomdp.next_states(action, state).map(reward).sum()
            } else {
                on_arrival(0)
            }
        };
        Ok((0..rows).map(|row| mean(row / states, row % states) as f32).collect())
    }
}
