//! The counts of a graph whose nodes and edges come and go, one visit at a time.

use crate::walk::{Action, Sizes, Symbol};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outcome {
    pub to: usize,
    pub count: u32,
}

/// What one action from one node has led to.
#[derive(Clone, Debug, Default)]
pub struct Row {
    pub tries: u32,
    pub outcomes: Vec<Outcome>,
}

impl Row {
    pub fn count(&self, to: usize) -> u32 {
        self.outcomes.iter().find(|outcome| outcome.to == to).map_or(0, |outcome| outcome.count)
    }

    /// The commonest outcome.
    pub fn usual(&self) -> Option<Outcome> {
        self.outcomes.iter().copied().max_by_key(|outcome| outcome.count)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Transition {
    pub from: usize,
    pub action: Action,
    pub to: usize,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub symbol: Symbol,
    pub visits: u32,
    /// Its place among the clones of its symbol.
    pub clone: usize,
    /// Where each edge to it starts.
    pub sources: Vec<(usize, Action)>,
    /// The nodes with an edge to it that no edge of its own returns.
    pub unreturned: Vec<usize>,
}

#[derive(Clone, Debug)]
pub struct Tally {
    pub sizes: Sizes,
    pub nodes: Vec<Node>,
    /// By node, then action.
    rows: Vec<Row>,
    /// By symbol: its nodes, the visited ones first, and how many those are.
    clones: Vec<(Vec<usize>, usize)>,
}

impl Tally {
    pub fn new(sizes: Sizes) -> Self {
        let clones = vec![(Vec::new(), 0); sizes.symbols];
        Self { sizes, nodes: Vec::new(), rows: Vec::new(), clones }
    }

    pub fn row(&self, node: usize, action: Action) -> &Row {
        &self.rows[node * self.sizes.actions + action.index()]
    }

    pub fn rows(&self, node: usize) -> &[Row] {
        &self.rows[node * self.sizes.actions..][..self.sizes.actions]
    }

    /// The visited nodes that show `symbol`.
    pub fn clones(&self, symbol: Symbol) -> &[usize] {
        let (nodes, visited) = &self.clones[symbol.index()];
        &nodes[..*visited]
    }

    pub fn visited(&self) -> impl Iterator<Item = usize> {
        (0..self.nodes.len()).filter(|&node| self.nodes[node].visits > 0)
    }

    pub fn has_room_for(&self, symbol: Symbol) -> bool {
        self.clones(symbol).len() < self.sizes.clones
    }

    /// A node for `symbol` that has no visit.
    pub fn spare(&mut self, symbol: Symbol) -> usize {
        let (clones, visited) = &mut self.clones[symbol.index()];
        if clones.len() == *visited {
            clones.push(self.nodes.len());
            let (sources, unreturned) = (Vec::new(), Vec::new());
            self.nodes.push(Node { symbol, visits: 0, clone: *visited, sources, unreturned });
            self.rows.resize_with(self.nodes.len() * self.sizes.actions, Row::default);
        }
        clones[*visited]
    }

    pub fn set_visits(&mut self, node: usize, visits: u32) {
        let before = std::mem::replace(&mut self.nodes[node].visits, visits);
        if (before == 0) == (visits == 0) {
            return;
        }
        let (clones, visited) = &mut self.clones[self.nodes[node].symbol.index()];
        let border = if before == 0 { *visited } else { *visited - 1 };
        *visited = if before == 0 { border + 1 } else { border };
        let place = self.nodes[node].clone;
        clones.swap(place, border);
        self.nodes[clones[place]].clone = place;
        self.nodes[node].clone = border;
    }

    pub fn add(&mut self, Transition { from, action, to }: Transition, count: u32) {
        let row = &mut self.rows[from * self.sizes.actions + action.index()];
        row.tries += count;
        if let Some(outcome) = row.outcomes.iter_mut().find(|outcome| outcome.to == to) {
            outcome.count += count;
            return;
        }
        row.outcomes.push(Outcome { to, count });
        self.nodes[to].sources.push((from, action));
        self.note_edge(from, to);
    }

    pub fn remove(&mut self, Transition { from, action, to }: Transition, count: u32) {
        let row = &mut self.rows[from * self.sizes.actions + action.index()];
        row.tries -= count;
        let place = row.outcomes.iter().position(|outcome| outcome.to == to);
        let place = place.expect("only a counted transition is removed");
        row.outcomes[place].count -= count;
        if row.outcomes[place].count == 0 {
            row.outcomes.swap_remove(place);
            take(&mut self.nodes[to].sources, (from, action));
            // To the balance between two nodes, losing an edge is gaining its reverse.
            self.note_edge(to, from);
        }
    }

    fn note_edge(&mut self, from: usize, to: usize) {
        if from != to && !take(&mut self.nodes[from].unreturned, to) {
            self.nodes[to].unreturned.push(from);
        }
    }

    /// Each edge that leaves or enters `node`, once, with its count.
    pub fn edges_at(&self, node: usize) -> impl Iterator<Item = (Transition, u32)> {
        let leaving = self.sizes.each_action().flat_map(move |action| {
            let outcomes = self.row(node, action).outcomes.iter();
            outcomes
                .map(move |&Outcome { to, count }| (Transition { from: node, action, to }, count))
        });
        let sources = self.nodes[node].sources.iter().filter(move |&&(from, _)| from != node);
        leaving.chain(sources.map(move |&(from, action)| {
            (Transition { from, action, to: node }, self.row(from, action).count(node))
        }))
    }
}

/// Removes one `item`, and says whether there was one.
fn take<T: PartialEq>(items: &mut Vec<T>, item: T) -> bool {
    items.iter().position(|other| *other == item).map(|place| items.swap_remove(place)).is_some()
}
