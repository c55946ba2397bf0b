//! A user's map as a table of edges.

use anyhow::{Context, Result, bail, ensure};
use plumetrace_base::delimited::{Heading, Record, Records};

use super::dynamics::{MAX_PAIRS, Outcome, State, World};
use crate::{
    names::{ACTION, Numbering, OBSERVATION},
    walk::Symbol,
};

const FROM: Heading = &["from", "source", "state"];
const TO: Heading = &["to", "target", "next_state"];
const PROBABILITY: Heading = &["probability", "prob", "p"];
/// Allows for probabilities such as 0.33, three times.
const ROUNDING: f64 = 0.011;

pub(super) fn has_header(text: &str) -> bool {
    Records::new(text, &[FROM, TO]).is_ok()
}

/// With an `action` column each row is one outcome of an action. Without one, each row joins two
/// states both ways. An action that a state lacks leaves the agent where it is.
pub(super) fn parse(text: &str) -> Result<World> {
    let mut records = Records::new(text, &[FROM, TO])?;
    let mut list = EdgeList::default();
    while let Some(record) = records.next_record()? {
        list.add(&record).with_context(|| format!("line {}", record.line))?;
    }
    list.into_world()
}

#[derive(Default)]
struct EdgeList {
    states: Numbering,
    actions: Numbering,
    symbols: Numbering,
    /// By state, then action.
    outcomes: Vec<Vec<Vec<Outcome>>>,
    symbol_of: Vec<Option<Symbol>>,
    action_count: usize,
}

impl EdgeList {
    fn add(&mut self, record: &Record) -> Result<()> {
        let from = State(self.states.number(record.filled(FROM)?) as usize);
        let to = State(self.states.number(record.filled(TO)?) as usize);
        self.outcomes.resize(self.states.names.len(), Vec::new());
        self.symbol_of.resize(self.states.names.len(), None);
        if let Some(name) = record.get(OBSERVATION).filter(|name| !name.is_empty()) {
            let symbol = Symbol(self.symbols.number(name));
            let known = *self.symbol_of[from.0].get_or_insert(symbol);
            let (state, before) = (&self.states.names[from.0], &self.symbols.names[known.index()]);
            ensure!(known == symbol, "state `{state}` shows `{name}` here but `{before}` above");
        }
        let probability = probability(record)?;
        if record.get(ACTION).is_some() {
            let action = self.actions.number(record.filled(ACTION)?) as usize;
            return self.connect(from, action, Outcome { state: to, probability });
        }
        ensure!(probability == 1.0, "a probability needs an `action` column");
        for [from, state] in [[from, to], [to, from]] {
            let outcome = Outcome { state, probability };
            if !self.outcomes[from.0].iter().any(|known| known[0] == outcome) {
                self.connect(from, self.outcomes[from.0].len(), outcome)?;
            }
        }
        Ok(())
    }

    fn connect(&mut self, from: State, action: usize, outcome: Outcome) -> Result<()> {
        self.action_count = self.action_count.max(action + 1);
        ensure!(
            self.outcomes.len() * self.action_count <= MAX_PAIRS,
            "a map may have {MAX_PAIRS} state–action pairs at most"
        );
        let actions = &mut self.outcomes[from.0];
        actions.resize(actions.len().max(action + 1), Vec::new());
        actions[action].push(outcome);
        Ok(())
    }

    fn into_world(self) -> Result<World> {
        ensure!(self.action_count > 0, "there are no edges below the header");
        let mut world = World { actions: self.action_count, ..World::default() };
        for (state, mut actions) in self.outcomes.into_iter().enumerate() {
            let name = &self.states.names[state];
            actions.resize(self.action_count, Vec::new());
            for (action, mut outcomes) in actions.into_iter().enumerate() {
                if outcomes.is_empty() {
                    outcomes = Outcome::certain(State(state));
                }
                let total: f64 = outcomes.iter().map(|outcome| outcome.probability).sum();
                ensure!(
                    (total - 1.0).abs() <= ROUNDING,
                    "the outcomes of action `{}` in state `{name}` have probabilities that sum to \
                     {total}, not 1: list it once, or fill a `probability` column",
                    self.actions.names[action]
                );
                outcomes.retain(|outcome| outcome.probability > 0.0);
                outcomes.iter_mut().for_each(|outcome| outcome.probability /= total);
                world.outcomes.push(outcomes);
            }
            if !self.symbols.names.is_empty() {
                let missing = || format!("no row from state `{name}` gives its observation");
                world.symbols.push(self.symbol_of[state].with_context(missing)?);
            }
        }
        if let Some(states) = world.unreachable_pair() {
            let [from, to] = states.map(|state| &self.states.names[state.0]);
            bail!("the map is disconnected: there is no way from state `{from}` to state `{to}`");
        }
        Ok(world)
    }
}

fn probability(record: &Record) -> Result<f64> {
    let Some(text) = record.get(PROBABILITY).filter(|text| !text.is_empty()) else {
        return Ok(1.0);
    };
    // A probability has no thousands, so a comma can only be a decimal one.
    let value = text.replace(',', ".").parse().ok().filter(|value| (0.0..=1.0).contains(value));
    value.with_context(|| format!("`{text}` is no probability from 0 to 1"))
}
