//! What an agent experiences: its own actions, and the symbols that it sees.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Action(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol(pub u32);

impl Action {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Symbol {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A symbol and the action that led to it. A walk is a slice of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    /// `None` starts an episode: no transition joins it to the step before.
    pub action: Option<Action>,
    pub symbol: Symbol,
}

/// A transition as the agent sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Link {
    pub from: Symbol,
    pub action: Action,
    pub to: Symbol,
}

impl Link {
    pub fn between(before: Step, after: Step) -> Option<Self> {
        Some(Self { from: before.symbol, action: after.action?, to: after.symbol })
    }
}

/// For each step, the link that led to it.
pub fn links(walk: &[Step]) -> impl Iterator<Item = Option<Link>> {
    let later = walk.windows(2).map(|pair| Link::between(pair[0], pair[1]));
    walk.first().map(|_| None).into_iter().chain(later)
}

/// All that a learner is told besides the walk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sizes {
    pub symbols: usize,
    pub actions: usize,
    /// Hidden states for each symbol. Clone `c` of symbol `x` is node `x * clones + c`.
    pub clones: usize,
}

impl Sizes {
    pub fn nodes(self) -> usize {
        self.symbols * self.clones
    }

    pub fn node(self, symbol: Symbol, clone: usize) -> usize {
        symbol.index() * self.clones + clone
    }

    pub fn each_action(self) -> impl Iterator<Item = Action> + Clone {
        (0..self.actions as u32).map(Action)
    }
}
