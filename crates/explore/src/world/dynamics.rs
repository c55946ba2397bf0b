//! A hidden graph: its states, their symbols, and where actions lead.

use plumetrace_base::random::{Stream, draw_chance};
use rand::{RngExt, seq::SliceRandom};
use rustc_hash::FxHashMap;

use crate::walk::{Action, Step, Symbol};

/// x, y and z.
pub type Site = [i32; 3];

/// Past this, a room is refused.
pub(super) const MAX_PAIRS: usize = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct State(pub usize);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Outcome {
    pub state: State,
    pub probability: f64,
}

impl Outcome {
    pub(super) fn certain(state: State) -> Vec<Self> {
        vec![Self { state, probability: 1.0 }]
    }
}

#[derive(Clone, Default)]
pub struct World {
    pub actions: usize,
    /// By state, then action.
    pub(super) outcomes: Vec<Vec<Outcome>>,
    /// By state.
    pub symbols: Vec<Symbol>,
    /// By state, if the world is a lattice.
    pub sites: Vec<Site>,
    /// Where a run begins, if not anywhere.
    pub start: Option<State>,
    /// The steps after which the agent is put back at the start.
    pub episode_length: Option<usize>,
}

impl World {
    pub fn states(&self) -> usize {
        self.pairs() / self.actions
    }

    /// The number of state–action pairs.
    pub fn pairs(&self) -> usize {
        self.outcomes.len()
    }

    pub fn pair(&self, state: State, action: Action) -> usize {
        state.0 * self.actions + action.index()
    }

    pub fn symbol_count(&self) -> usize {
        self.symbols.iter().max().map_or(0, |last| last.index() + 1)
    }

    /// The states that show each symbol.
    pub fn states_of_symbols(&self) -> Vec<Vec<State>> {
        let mut states = vec![Vec::new(); self.symbol_count()];
        for (state, symbol) in self.symbols.iter().enumerate() {
            states[symbol.index()].push(State(state));
        }
        states
    }

    pub fn any_state(&self, random: &mut Stream) -> State {
        State(random.random_range(0..self.states()))
    }

    /// What the agent perceives on arriving in `state`.
    pub fn perceive(&self, action: Option<Action>, state: State) -> Step {
        Step { action, symbol: self.symbols[state.0] }
    }

    pub fn step(&self, state: State, action: Action, random: &mut Stream) -> State {
        let outcomes = &self.outcomes[self.pair(state, action)];
        let drawn = draw_chance(outcomes.iter().map(|outcome| outcome.probability), random);
        outcomes[drawn.unwrap_or(0)].state
    }

    /// Each state with each state that one action can lead to.
    pub fn edges(&self) -> impl Iterator<Item = [State; 2]> {
        self.outcomes.iter().enumerate().flat_map(|(pair, outcomes)| {
            let from = State(pair / self.actions);
            outcomes.iter().map(move |outcome| [from, outcome.state])
        })
    }

    /// The true graph's negative log-likelihood of a walk whose episodes begin anywhere.
    pub fn bits_per_symbol(&self, walk: &[Step]) -> f64 {
        let states_of_symbols = self.states_of_symbols();
        let (mut belief, mut joint) = (Vec::<Outcome>::new(), FxHashMap::default());
        let mut bits = 0.0;
        for step in walk {
            if let Some(action) = step.action {
                for from in &belief {
                    let outcomes = self.outcomes[self.pair(from.state, action)].iter();
                    for to in outcomes.filter(|to| self.symbols[to.state.0] == step.symbol) {
                        *joint.entry(to.state).or_default() += from.probability * to.probability;
                    }
                }
            } else {
                let states = states_of_symbols[step.symbol.index()].iter();
                joint.extend(states.map(|&state| (state, 1.0 / self.states() as f64)));
            }
            let evidence: f64 = joint.values().sum();
            bits -= evidence.log2();
            let posterior = |(state, joint)| Outcome { state, probability: joint / evidence };
            belief = joint.drain().map(posterior).collect();
        }
        bits / walk.len() as f64
    }

    /// The fewest steps in which an agent that knew the graph could try every pair, if no outcome
    /// is random and only the start has more ways in than out. Each way out that a state has to
    /// spare then takes one more trip from the start, and nothing else need be walked twice.
    pub fn shortest_cover(&self) -> Option<usize> {
        let start = self.start.filter(|_| self.episode_length.is_none())?;
        let mut ways_in = vec![0; self.states()];
        for outcomes in &self.outcomes {
            let [only] = outcomes[..] else { return None };
            ways_in[only.state.0] += 1;
        }
        let (mut steps, mut reached) = (self.pairs(), vec![false; self.states()]);
        let mut queue = std::collections::VecDeque::from([(start, 0)]);
        while let Some((state, depth)) = queue.pop_front() {
            if !std::mem::replace(&mut reached[state.0], true) {
                if state != start {
                    steps += depth * self.actions.checked_sub(ways_in[state.0])?;
                }
                let onward = &self.outcomes[state.0 * self.actions..][..self.actions];
                queue.extend(onward.iter().map(|outcomes| (outcomes[0].state, depth + 1)));
            }
        }
        Some(steps)
    }

    /// Spreads round(`unique_fraction` × states) symbols over the states as evenly as possible.
    pub(super) fn alias(&mut self, unique_fraction: f64, random: &mut Stream) {
        let count = ((unique_fraction * self.states() as f64).round() as u32).max(1);
        self.symbols = (0..count).map(Symbol).cycle().take(self.states()).collect();
        self.symbols.shuffle(random);
    }

    pub(super) fn shuffle_actions(&mut self, random: &mut Stream) {
        self.outcomes.chunks_mut(self.actions).for_each(|actions| actions.shuffle(random));
    }

    /// Two states with no way from the first to the second, if there are such.
    pub(super) fn unreachable_pair(&self) -> Option<[State; 2]> {
        let unreached = |edges: &mut dyn Iterator<Item = [State; 2]>| {
            let mut neighbours = vec![Vec::new(); self.states()];
            edges.for_each(|[from, to]| neighbours[from.0].push(to.0));
            let (mut reached, mut stack) = (vec![false; self.states()], vec![0]);
            while let Some(state) = stack.pop() {
                reached[state] = true;
                stack.append(&mut neighbours[state]);
            }
            reached.iter().position(|&reached| !reached).map(State)
        };
        let onward = unreached(&mut self.edges()).map(|state| [State(0), state]);
        let mut reversed = self.edges().map(|[from, to]| [to, from]);
        onward.or_else(|| unreached(&mut reversed).map(|state| [state, State(0)]))
    }
}
