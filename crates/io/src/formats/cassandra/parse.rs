//! The grammar of a `.pomdp` file: a preamble, a start belief, then `T`, `O` and `R` entries.

use std::ops::Range;

use anyhow::{Result, bail, ensure};
use plumetrace_base::usage::suggestion;
use plumetrace_pomdp::{Labels, Pomdp};
use rustc_hash::FxHashMap;

use super::{
    entries::{MAX_NONZEROS, Probabilities, Rewards, SUM_TOLERANCE, Selector},
    tokens::Tokens,
};

const MAX_COUNT: usize = 1_000_000;
/// Of actions × states.
const MAX_ROWS: usize = 10_000_000;
/// Values are single precision, and a discount near 1 multiplies them further.
const MAX_REWARD: f64 = 1e20;

const PREAMBLE: [&str; 5] = ["discount", "values", "states", "actions", "observations"];

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    State,
    Action,
    Observation,
}

impl Kind {
    fn noun(self) -> &'static str {
        ["state", "action", "observation"][self as usize]
    }
}

struct Parser<'t> {
    tokens: Tokens<'t>,
    pomdp: Pomdp,
    /// For each [`Kind`], the index of each name.
    indices: [FxHashMap<&'t str, usize>; 3],
    /// Wildcards let a short file ask for endless work, so the entries written are counted.
    written: usize,
}

pub(super) fn parse(text: &str) -> Result<Pomdp> {
    let (tokens, pomdp) = (Tokens::new(text), Pomdp::default());
    let mut parser = Parser { tokens, pomdp, indices: Default::default(), written: 0 };
    let costs = parser.preamble()?;
    let states = parser.count(Kind::State);
    let rows = parser.count(Kind::Action) * states;
    let mut transitions = Probabilities::new(rows, states);
    let mut emissions = Probabilities::new(rows, parser.count(Kind::Observation));
    let mut rewards = Rewards::default();
    parser.pomdp.start = vec![1.0 / states as f32; states];
    while let Some(word) = parser.tokens.next() {
        match word.to_ascii_lowercase().as_str() {
            "start" => parser.pomdp.start = parser.start()?,
            "t" => parser.probabilities(&mut transitions, Kind::State)?,
            "o" => parser.probabilities(&mut emissions, Kind::Observation)?,
            "r" => parser.rewards(&mut rewards, if costs { -1.0 } else { 1.0 })?,
            _ => return Err(parser.tokens.unexpected("`start`, `T`, `O` or `R`")),
        }
    }

    let mut pomdp = parser.pomdp;
    let row =
        |row| format!("{} : {}", pomdp.actions.name(row / states), pomdp.states.name(row % states));
    pomdp.transitions = transitions.finish(|index| format!("T: {}", row(index)))?;
    pomdp.emissions = emissions.finish(|index| format!("O: {}", row(index)))?;
    pomdp.rewards = rewards.finish(&pomdp)?;
    Ok(pomdp)
}

impl<'t> Parser<'t> {
    /// Returns whether the values are costs.
    fn preamble(&mut self) -> Result<bool> {
        let (mut given, mut costs) = (Vec::new(), false);
        while let Some(key) = PREAMBLE.into_iter().find(|key| self.tokens.accept(key)) {
            if given.contains(&key) {
                return Err(self.tokens.error(format!("`{key}` is given twice")));
            }
            given.push(key);
            self.tokens.colon()?;
            match key {
                "discount" => {
                    self.pomdp.discount = self.number("a discount from 0 to 1", 0.0, 1.0)?
                }
                "values" => {
                    costs = self.tokens.accept("cost") || self.tokens.accept("costs");
                    if !costs && !self.tokens.accept("rewards") {
                        let reward = |word: &str| word.eq_ignore_ascii_case("reward").then_some(());
                        self.tokens.expect("`reward` or `cost`", reward)?;
                    }
                }
                "states" => self.pomdp.states = self.labels(Kind::State)?,
                "actions" => self.pomdp.actions = self.labels(Kind::Action)?,
                _ => self.pomdp.observations = self.labels(Kind::Observation)?,
            }
        }
        if let Some(key) = PREAMBLE.into_iter().find(|key| *key != "values" && !given.contains(key))
        {
            self.tokens.expect(&format!("`{key}:`"), |_| None::<()>)?;
        }
        let rows = self.count(Kind::Action) * self.count(Kind::State);
        ensure!(rows <= MAX_ROWS, "actions × states is {rows}; the limit is {MAX_ROWS}");
        Ok(costs)
    }

    fn labels(&mut self, kind: Kind) -> Result<Labels> {
        let wanted = format!("{} names, or a count from 1 to {MAX_COUNT}", kind.noun());
        let is_name =
            |word: &str| !word.starts_with(|c: char| c.is_ascii_digit() || "+-.*:".contains(c));
        if self.at_statement() || !self.tokens.peek().is_some_and(is_name) {
            let count = |word: &str| word.parse().ok().filter(|n| (1..=MAX_COUNT).contains(n));
            return self.tokens.expect(&wanted, count).map(Labels::numbered);
        }
        let mut names = Vec::new();
        while !self.at_statement() {
            let room = names.len() < MAX_COUNT;
            let name =
                self.tokens.expect(&wanted, |word| (room && is_name(word)).then_some(word))?;
            if self.indices[kind as usize].insert(name, names.len()).is_some() {
                return Err(self.tokens.error(format!("two {}s are named `{name}`", kind.noun())));
            }
            names.push(name.to_owned());
        }
        Ok(Labels { count: names.len(), names })
    }

    /// Whether a list has ended: the file has, or a keyword and its colon come next.
    fn at_statement(&self) -> bool {
        let mut ahead = self.tokens.clone();
        if ahead.accept("start") {
            _ = ahead.accept("include") || ahead.accept("exclude");
        } else if ahead.next().is_none() {
            return true;
        }
        ahead.accept(":")
    }

    fn count(&self, kind: Kind) -> usize {
        [&self.pomdp.states, &self.pomdp.actions, &self.pomdp.observations][kind as usize].count
    }

    fn number(&mut self, wanted: &str, least: f64, most: f64) -> Result<f64> {
        // A sign may stand apart from its number.
        let negative = self.tokens.accept("-");
        let signed = negative || self.tokens.accept("+");
        self.tokens.expect(wanted, |word| {
            let size: f64 =
                word.parse().ok().filter(|_| !(signed && word.starts_with(['+', '-'])))?;
            Some(if negative { -size } else { size }).filter(|n| (least..=most).contains(n))
        })
    }

    fn probability(&mut self) -> Result<f32> {
        Ok(self.number("a probability from 0 to 1", 0.0, 1.0 + SUM_TOLERANCE)? as f32)
    }

    fn selector(&mut self, kind: Kind) -> Result<Selector> {
        let (noun, count) = (kind.noun(), self.count(kind));
        let word = self.tokens.expect("a name, a number or `*`", Some)?;
        let names = &self.indices[kind as usize];
        match names.get(word).copied().or_else(|| word.parse().ok()) {
            _ if word == "*" => Ok(None),
            Some(index) if index < count => Ok(Some(index)),
            Some(_) => Err(self
                .tokens
                .error(format!("no {noun} {word}: they run from 0 to {}", count - 1))),
            None => {
                let hint = suggestion(&format!("{word:.40}"), names.keys().copied());
                Err(self.tokens.error(format!("no {noun} is named `{word:.40}`{hint}")))
            }
        }
    }

    /// One selector after each colon, for as many of `kinds` as are given.
    fn selectors(&mut self, kinds: &[Kind]) -> Result<Vec<Selector>> {
        self.tokens.colon()?;
        let mut selectors = vec![self.selector(kinds[0])?];
        while selectors.len() < kinds.len() && self.tokens.accept(":") {
            selectors.push(self.selector(kinds[selectors.len()])?);
        }
        // Some writers put one more colon before the value.
        self.tokens.accept(":");
        Ok(selectors)
    }

    fn selected(&self, selector: Selector, kind: Kind) -> Range<usize> {
        selector.map_or(0..self.count(kind), |index| index..index + 1)
    }

    fn start(&mut self) -> Result<Vec<f32>> {
        let states = self.count(Kind::State);
        self.count_entries(states)?;
        let excluding = self.tokens.accept("exclude");
        let listing = excluding || self.tokens.accept("include");
        self.tokens.colon()?;
        let mut weights = vec![f32::from(excluding); states];
        // Keywords are lower case, so in any other spelling a state's name comes first.
        let names = &self.indices[Kind::State as usize];
        let named = self.tokens.peek().is_some_and(|w| w != "uniform" && names.contains_key(w));
        if !listing && !named && self.tokens.accept("uniform") {
            weights.fill(1.0);
        } else if listing || self.at_start_states() {
            while !self.at_statement() {
                let selector = self.selector(Kind::State)?;
                let listed = self.selected(selector, Kind::State);
                self.count_entries(listed.len())?;
                weights[listed].fill(f32::from(!excluding));
            }
        } else {
            weights = (0..states).map(|_| self.probability()).collect::<Result<_>>()?;
            let sum: f64 = weights.iter().copied().map(f64::from).sum();
            if (sum - 1.0).abs() > SUM_TOLERANCE {
                return Err(self.tokens.error(format!("`start` sums to {}, not 1", sum as f32)));
            }
        }
        let sum: f64 = weights.iter().copied().map(f64::from).sum();
        if sum == 0.0 {
            return Err(self.tokens.error("`start` leaves no state"));
        }
        Ok(weights.into_iter().map(|weight| (f64::from(weight) / sum) as f32).collect())
    }

    /// Whether `start:` is followed by names or by one state's number, and not by probabilities.
    fn at_start_states(&self) -> bool {
        let mut ahead = self.tokens.clone();
        let is_number =
            |word: &str| word.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c));
        let Some(first) = ahead.next() else { return false };
        let alone = !ahead.next().is_some_and(is_number);
        let index = first.parse().is_ok_and(|index: usize| index < self.count(Kind::State));
        !is_number(first) || (alone && index)
    }

    /// A `T` or `O` entry: one value, one row, or an action's whole matrix.
    fn probabilities(&mut self, matrix: &mut Probabilities, columns: Kind) -> Result<()> {
        let selectors = self.selectors(&[Kind::Action, Kind::State, columns])?;
        let (action, state) = (selectors[0], selectors.get(1).copied().flatten());
        let (states, width) = (self.count(Kind::State), self.count(columns));
        if let Some(&column) = selectors.get(2) {
            let chance = self.probability()?;
            self.set(matrix, [action, state], &[(column, chance)])
        } else if self.tokens.accept("uniform") {
            self.set(matrix, [action, state], &[(None, 1.0 / width as f32)])
        } else if columns == Kind::State && self.tokens.accept("reset") {
            let row = whole_row(self.pomdp.start.iter().copied());
            self.set(matrix, [action, state], &row)
        } else if width == states && self.tokens.accept("identity") {
            self.selected(state, Kind::State).try_for_each(|state| {
                self.set(matrix, [action, Some(state)], &[(None, 0.0), (Some(state), 1.0)])
            })
        } else {
            let whole_matrix = selectors.len() == 1;
            (0..if whole_matrix { states } else { 1 }).try_for_each(|index| {
                let row = (0..width).map(|_| self.probability()).collect::<Result<Vec<_>>>()?;
                self.set(matrix, [action, state.or(whole_matrix.then_some(index))], &whole_row(row))
            })
        }
    }

    fn set(
        &mut self,
        matrix: &mut Probabilities,
        [action, state]: [Selector; 2],
        entries: &[(Selector, f32)],
    ) -> Result<()> {
        let (actions, states) =
            (self.selected(action, Kind::Action), self.selected(state, Kind::State));
        self.count_entries(actions.len() * states.len() * entries.len())?;
        for row in actions.flat_map(|a| states.clone().map(move |s| (a, s))) {
            for &(column, chance) in entries {
                matrix.set(self.pomdp.row(row.0, row.1), column, chance);
            }
        }
        Ok(())
    }

    fn count_entries(&mut self, entries: usize) -> Result<()> {
        self.written += entries;
        if self.written > MAX_NONZEROS {
            bail!(
                self.tokens.error(format!(
                    "over {MAX_NONZEROS} probabilities are set, which is the limit"
                ))
            );
        }
        Ok(())
    }

    /// An `R` entry: one value, a row over observations, or a matrix over next states too.
    fn rewards(&mut self, rewards: &mut Rewards, sign: f64) -> Result<()> {
        let given = self.selectors(&[Kind::Action, Kind::State, Kind::State, Kind::Observation])?;
        if given.len() == 1 {
            self.tokens.colon()?;
        }
        let spread = |place: usize, kind| match given.get(place) {
            Some(&selector) => vec![selector],
            None => (0..self.count(kind)).map(Some).collect(),
        };
        let (next_states, observations) = (spread(2, Kind::State), spread(3, Kind::Observation));
        for &next in &next_states {
            for &observation in &observations {
                let value = self.number("a value from -1e20 to 1e20", -MAX_REWARD, MAX_REWARD)?;
                rewards.set([given[0], given[1], next, observation], sign * value);
            }
        }
        Ok(())
    }
}

/// Entries that clear a row and then give it these values.
fn whole_row(chances: impl IntoIterator<Item = f32>) -> Vec<(Selector, f32)> {
    let possible = chances.into_iter().enumerate().filter(|&(_, chance)| chance > 0.0);
    [(None, 0.0)].into_iter().chain(possible.map(|(column, p)| (Some(column), p))).collect()
}
