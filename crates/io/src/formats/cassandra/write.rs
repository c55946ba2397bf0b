//! Writes a `.pomdp` file in the plainest forms of the grammar, which every reader takes.

use std::fmt;

use plumetrace_pomdp::{Labels, Pomdp};

fn listed(labels: &Labels) -> String {
    if labels.names.is_empty() { labels.count.to_string() } else { labels.names.join(" ") }
}

/// Always has a point, and never an exponent.
struct Decimal(f32);

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.fract() == 0.0 { write!(f, "{:.1}", self.0) } else { write!(f, "{}", self.0) }
    }
}

pub(super) struct Text<'a>(pub &'a Pomdp);

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pomdp = self.0;
        writeln!(f, "discount: {}\nvalues: reward", pomdp.discount)?;
        writeln!(f, "states: {}\nactions: {}", listed(&pomdp.states), listed(&pomdp.actions))?;
        write!(f, "observations: {}\nstart:", listed(&pomdp.observations))?;
        pomdp.start.iter().try_for_each(|&mass| write!(f, " {}", Decimal(mass)))?;
        writeln!(f)?;
        let rows =
            || (0..pomdp.actions.count).flat_map(|a| (0..pomdp.states.count).map(move |s| (a, s)));
        for (letter, matrix) in [('T', &pomdp.transitions), ('O', &pomdp.emissions)] {
            for (action, state) in rows() {
                for (column, chance) in matrix.row(pomdp.row(action, state)) {
                    writeln!(f, "{letter}: {action} : {state} : {column} {}", Decimal(chance))?;
                }
            }
        }
        for (action, state) in rows().filter(|&(action, state)| pomdp.reward(action, state) != 0.0)
        {
            writeln!(f, "R: {action} : {state} : * : * {}", Decimal(pomdp.reward(action, state)))?;
        }
        Ok(())
    }
}
