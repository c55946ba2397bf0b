//! The probability of a graph and its walk, by which all changes to a map are judged.
//!
//! An action's outcomes follow a Chinese restaurant process, so repeats are cheap and a second
//! outcome is dear. An edge is of one of four kinds: it stays, returns along another edge, finds a
//! new node, or goes to any known one. The rates of all these are estimated from the map itself.

use statrs::function::gamma::ln_gamma;

use super::tally::{Tally, Transition};

/// Counts up to this have their logarithms in a table.
const TABULATED: usize = 128;
/// Before any data, as if one retry in this many had ended elsewhere.
const PRIOR_RETRIES: f64 = 30.0;
/// No kind of edge is ever taken for rarer than this.
const RAREST_KIND: f64 = 0.02;

#[derive(Clone, Debug)]
pub struct Prior {
    /// Roughly the chance that an action's first retry ends elsewhere.
    pub concentration: f64,
    /// The chance of one particular edge of each kind.
    pub stay: f64,
    pub back: f64,
    pub new: f64,
    pub known: f64,
    /// ln (n − 1)! and ln Γ(n + concentration) / Γ(concentration), and 0 for n = 0.
    ln_repeats: Vec<f64>,
    ln_tries: Vec<f64>,
}

impl Prior {
    pub fn fitted_to(tally: &Tally) -> Self {
        let (mut nodes, mut edges, mut loops, mut one_way) = (0.0, 0.0, 0.0, 0.0);
        let (mut further_outcomes, mut retried) = (0.0, Vec::new());
        for node in tally.visited() {
            nodes += 1.0;
            one_way += tally.nodes[node].unreturned.len() as f64;
            for row in tally.rows(node).iter().filter(|row| row.tries > 0) {
                edges += row.outcomes.len() as f64;
                loops += f64::from(row.count(node) > 0);
                further_outcomes += (row.outcomes.len() - 1) as f64;
                retried.extend((row.tries > 1).then_some(f64::from(row.tries)));
            }
        }
        let mut concentration = 0.1;
        for _ in 0..4 {
            // The sum of 1 / (concentration + i) over an action's retries.
            let chances =
                |tries: &f64| ((tries - 0.5 + concentration) / (0.5 + concentration)).ln();
            let chances: f64 = retried.iter().map(chances).sum();
            concentration = (further_outcomes + 1.0) / (chances + PRIOR_RETRIES);
        }
        let returns = (edges - loops - one_way) / 2.0;
        let others = f64::max(edges - loops - returns - nodes, 0.0);
        let share = |count: f64| f64::max((count + 2.0) / (edges + 8.0), RAREST_KIND);
        let symbols = tally.sizes.symbols as f64;
        let known = share(others) / f64::max(nodes, symbols);
        let ways_back = f64::max((edges - loops) / (2.0 * nodes + 1.0), 1.0);
        let table = |first: f64, shift: f64| {
            let terms = (0..TABULATED).map(|n| if n == 0 { first } else { n as f64 + shift }.ln());
            let mut sums = vec![0.0];
            terms.for_each(|term| sums.push(sums[sums.len() - 1] + term));
            sums
        };
        Self {
            concentration,
            stay: f64::max(share(loops), known),
            back: f64::max(share(returns) / ways_back, known),
            new: share(nodes) / symbols,
            known,
            ln_repeats: table(1.0, 0.0),
            ln_tries: table(concentration, concentration),
        }
    }

    /// The chance that a further outcome of an action at `from` is the visited node `to`.
    pub fn edge(&self, tally: &Tally, from: usize, to: usize) -> f64 {
        if from == to {
            self.stay
        } else if tally.nodes[from].unreturned.contains(&to) {
            self.back
        } else {
            self.known
        }
    }

    /// What a node adds to the log probability: one edge to it found it, and did not choose it.
    pub fn ln_node(&self) -> f64 {
        (self.new / self.known).ln()
    }

    /// What `count` more of `transition` would add to the log probability.
    pub fn gain(&self, tally: &Tally, transition: Transition, count: u32) -> f64 {
        let Transition { from, action, to } = transition;
        let row = tally.row(from, action);
        let before = row.count(to);
        let opening = match before {
            0 => (self.concentration * self.edge(tally, from, to)).ln(),
            _ => 0.0,
        };
        opening + self.ln_repeats(before + count) - self.ln_repeats(before)
            + self.ln_tries(row.tries)
            - self.ln_tries(row.tries + count)
    }

    pub fn ln_repeats(&self, count: u32) -> f64 {
        extended(&self.ln_repeats, count, 0.0)
    }

    pub fn ln_tries(&self, tries: u32) -> f64 {
        extended(&self.ln_tries, tries, self.concentration)
    }

    /// The log probability of the whole, but for the first step of each episode.
    pub fn ln_probability(&self, tally: &Tally) -> f64 {
        let mut total = 0.0;
        for node in tally.visited() {
            // Of two edges that return each other, one pays `known` and the other `back`.
            let two_way = (self.back * self.known).ln() / 2.0;
            let one_way = tally.nodes[node].unreturned.len() as f64;
            total += self.ln_node() + one_way * (self.known.ln() - two_way);
            for row in tally.rows(node) {
                total -= self.ln_tries(row.tries);
                for outcome in &row.outcomes {
                    let kind = if outcome.to == node { self.stay.ln() } else { two_way };
                    total += self.concentration.ln() + kind + self.ln_repeats(outcome.count);
                }
            }
        }
        total
    }
}

/// A table of ln Γ(n + shift) plus a constant, carried on past its end.
fn extended(table: &[f64], n: u32, shift: f64) -> f64 {
    table.get(n as usize).copied().unwrap_or_else(|| {
        table[TABULATED] + ln_gamma(f64::from(n) + shift) - ln_gamma(TABULATED as f64 + shift)
    })
}
