//! Any finite POMDP, held as sparse matrices.

/// Rows of (column, probability), each in order of column.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SparseRows {
    ends: Vec<usize>,
    entries: Vec<(u32, f32)>,
}

impl SparseRows {
    pub fn push(&mut self, row: impl IntoIterator<Item = (usize, f32)>) {
        let possible = row.into_iter().filter(|&(_, chance)| chance > 0.0);
        self.entries.extend(possible.map(|(column, chance)| (column as u32, chance)));
        self.ends.push(self.entries.len());
    }

    #[inline]
    pub fn row(&self, row: usize) -> impl ExactSizeIterator<Item = (usize, f32)> + Clone {
        let start = row.checked_sub(1).map_or(0, |before| self.ends[before]);
        self.entries[start..self.ends[row]]
            .iter()
            .map(|&(column, chance)| (column as usize, chance))
    }

    pub fn nonzeros(&self) -> usize {
        self.entries.len()
    }
}

/// The states, the actions or the observations.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Labels {
    pub count: usize,
    /// Empty if they are only numbered.
    pub names: Vec<String>,
}

impl Labels {
    pub fn numbered(count: usize) -> Self {
        Self { count, names: Vec::new() }
    }

    pub fn name(&self, index: usize) -> String {
        self.names.get(index).cloned().unwrap_or_else(|| index.to_string())
    }
}

/// The matrices have a row for each action and state, at [`Pomdp::row`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pomdp {
    pub discount: f64,
    pub states: Labels,
    pub actions: Labels,
    pub observations: Labels,
    pub start: Vec<f32>,
    /// From the state before an action to the state after it.
    pub transitions: SparseRows,
    /// From the state after an action to the observation.
    pub emissions: SparseRows,
    /// The mean over next states and observations. Costs are negated.
    pub rewards: Vec<f32>,
}

impl Pomdp {
    #[inline]
    pub fn row(&self, action: usize, state: usize) -> usize {
        action * self.states.count + state
    }

    pub fn next_states(&self, action: usize, state: usize) -> impl Iterator<Item = (usize, f32)> {
        self.transitions.row(self.row(action, state))
    }

    pub fn emitted(&self, action: usize, state: usize) -> impl Iterator<Item = (usize, f32)> {
        self.emissions.row(self.row(action, state))
    }

    pub fn reward(&self, action: usize, state: usize) -> f32 {
        self.rewards[self.row(action, state)]
    }

    pub fn bytes(&self) -> usize {
        let matrix =
            |rows: &SparseRows| size_of_val(&rows.ends[..]) + size_of_val(&rows.entries[..]);
        matrix(&self.transitions) + matrix(&self.emissions) + size_of_val(&self.rewards[..])
    }

    /// A hash of what a plan's value depends on, but for the discount.
    pub fn fingerprint(&self) -> String {
        let mut hasher = blake3::Hasher::new();
        for matrix in [&self.transitions, &self.emissions] {
            for entries in matrix.entries.chunks(1 << 12) {
                let words: Vec<[u32; 2]> = entries.iter().map(|&(c, p)| [c, p.to_bits()]).collect();
                hasher.update(bytemuck::cast_slice(&words));
            }
        }
        hasher.update(bytemuck::cast_slice(&self.rewards)).finalize().to_string()
    }

    /// Whether nothing more can happen or be earned in `state`.
    pub fn is_terminal(&self, state: usize) -> bool {
        (0..self.actions.count).all(|action| {
            self.reward(action, state) == 0.0
                && self.next_states(action, state).all(|(next, _)| next == state)
        })
    }

    /// The reward of `action`, and then `future` in the state that follows.
    pub fn one_step(&self, action: usize, state: usize, future: impl Fn(usize) -> f64) -> f64 {
        let mean: f64 =
            self.next_states(action, state).map(|(s, p)| f64::from(p) * future(s)).sum();
        f64::from(self.reward(action, state)) + self.discount * mean
    }
}
