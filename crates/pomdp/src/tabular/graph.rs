//! Closes the gap on a POMDP with few states, on one thread.
//!
//! It samples as HSVI does (Smith and Simmons, 2004). In a small problem the same few beliefs keep
//! coming back, so each is one node of a graph, which keeps its successors and its bounds. A visit
//! then looks only at the vectors and the points that are new since the last.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::problem::{SparseBelief, TabularProblem};
use crate::problem::{AlphaVector, Continuation, Problem};

const MOST_STATES: usize = 32;
/// In multiplications: about a second.
const MOST_WORK: usize = 600_000_000;
const NODE_BYTES: usize = 300;
const MOST_DEPTH: usize = 1000;
/// Beliefs that round to the same multiples of this are one node, which is within f32's own error.
const RESOLUTION: f32 = 1.0 / (1 << 23) as f32;
/// A trial aims to leave this share of the gap at the start.
const GAP_SHARE: f32 = 0.7;

pub struct BeliefGraph<'p> {
    problem: &'p TabularProblem<'p>,
    nodes: Vec<Node>,
    by_belief: FxHashMap<Vec<u32>, usize>,
    optimistic: Vec<Vec<f32>>,
    corners: Vec<f32>,
    /// Each with its serial number, the oldest first.
    vectors: Vec<(usize, AlphaVector)>,
    /// The nodes whose upper bound has fallen, each with the serial number of that.
    points: Vec<(usize, usize)>,
    serial: usize,
    /// The vectors and the points after the last pruning.
    pruned: usize,
    work: usize,
    pub backups: usize,
}

struct Node {
    belief: SparseBelief,
    dense: Vec<f32>,
    lower: f32,
    plan: AlphaVector,
    upper: f32,
    /// The plane through the corners, here.
    ceiling: f32,
    /// The serial numbers up to which it has seen everything, and of its own point.
    seen: usize,
    point: usize,
    branches: Arc<Vec<Branch>>,
}

struct Branch {
    reward: f32,
    /// An observation, its chance, and the node that follows.
    outcomes: Vec<(usize, f32, usize)>,
}

impl<'p> BeliefGraph<'p> {
    /// It starts from these lower bounds. There is none for a problem with many states.
    pub fn new(problem: &'p TabularProblem, vectors: Vec<AlphaVector>) -> Option<Self> {
        let (states, optimistic) = (problem.sketch_len(), problem.optimistic_vectors());
        if states > MOST_STATES {
            return None;
        }
        let corner =
            |state: usize| optimistic.iter().map(|values| values[state]).fold(f32::MIN, f32::max);
        let mut graph = Self {
            problem,
            nodes: Vec::new(),
            by_belief: FxHashMap::default(),
            corners: (0..states).map(corner).collect(),
            optimistic,
            serial: vectors.len(),
            vectors: (1..).zip(vectors).collect(),
            points: Vec::new(),
            pruned: 0,
            work: 0,
            backups: 0,
        };
        graph.node(problem.starts().remove(0).belief);
        Some(graph)
    }

    /// The lower and the upper bound at the start.
    pub fn bounds(&mut self) -> [f32; 2] {
        self.refresh(0);
        [self.nodes[0].lower, self.nodes[0].upper]
    }

    pub fn into_vectors(mut self) -> Vec<AlphaVector> {
        self.prune();
        self.vectors.into_iter().map(|(_, vector)| vector).collect()
    }

    /// Runs trials until the bounds are good enough, or until it should leave them to a solver
    /// that has threads.
    pub fn improve(&mut self, precision: f32, bytes: usize, is_done: impl Fn([f32; 2]) -> bool) {
        let most_nodes = bytes / (NODE_BYTES + 24 * self.corners.len());
        while self.work < MOST_WORK && !is_done(self.bounds()) {
            let ([lower, upper], before) = (self.bounds(), (self.serial, self.nodes.len()));
            let (mut gap, mut path) =
                ((GAP_SHARE * (upper - lower)).max(0.95 * precision), vec![0]);
            while path.len() < MOST_DEPTH && self.nodes.len() < most_nodes {
                gap /= self.problem.discount() as f32;
                let Some(next) = self.most_uncertain(path[path.len() - 1], gap) else { break };
                path.push(next);
            }
            if self.nodes.len() >= most_nodes {
                return;
            }
            path.into_iter().rev().for_each(|node| self.back_up(node));
            // Rounding allows no more.
            if before == (self.serial, self.nodes.len()) {
                return;
            }
            if self.vectors.len() + self.points.len() > self.pruned * 3 / 2 + 16 {
                self.prune();
            }
        }
    }

    fn node(&mut self, belief: SparseBelief) -> usize {
        let dense = self.problem.sketch_belief(&belief);
        let key = dense.iter().map(|mass| (mass / RESOLUTION).round() as u32).collect();
        *self.by_belief.entry(key).or_insert_with(|| {
            let upper =
                self.optimistic.iter().map(|values| dot(&dense, values)).fold(f32::MIN, f32::max);
            let (ceiling, plan) = (dot(&dense, &self.corners), self.vectors[0].1.clone());
            let branches = Arc::default();
            self.nodes.push(Node {
                belief,
                dense,
                lower: f32::MIN,
                plan,
                upper,
                ceiling,
                seen: 0,
                point: 0,
                branches,
            });
            self.nodes.len() - 1
        })
    }

    /// Its branches, with fresh bounds at their ends.
    fn branches(&mut self, node: usize) -> Arc<Vec<Branch>> {
        if self.nodes[node].branches.is_empty() {
            let (problem, belief) = (self.problem, self.nodes[node].belief.clone());
            let branch = |action| {
                let successors = problem.successors(&belief, action).into_iter();
                let outcomes =
                    successors.map(|next| (next.observation, next.chance, self.node(next.belief)));
                Branch { reward: problem.reward(&belief, action), outcomes: outcomes.collect() }
            };
            self.nodes[node].branches = Arc::new((0..problem.actions()).map(branch).collect());
        }
        let branches = Arc::clone(&self.nodes[node].branches);
        branches
            .iter()
            .flat_map(|branch| &branch.outcomes)
            .for_each(|&(_, _, next)| self.refresh(next));
        branches
    }

    fn refresh(&mut self, number: usize) {
        let Node { ref dense, mut lower, mut upper, ceiling, seen, .. } = self.nodes[number];
        let vectors = &self.vectors[self.vectors.partition_point(|&(serial, _)| serial <= seen)..];
        let points = &self.points[self.points.partition_point(|&(serial, _)| serial <= seen)..];
        let mut best = None;
        for (_, vector) in vectors {
            let value = dot(dense, &vector.values);
            if value > lower {
                (lower, best) = (value, Some(vector));
            }
        }
        for &(serial, point) in points {
            let point = &self.nodes[point];
            let depth = point.ceiling - point.upper;
            if point.point == serial && ceiling - depth < upper {
                upper = upper.min(ceiling - depth * share_of(point, dense));
            }
        }
        self.work += (vectors.len() + points.len() + 8) * (dense.len() + 4);
        let node = &mut self.nodes[number];
        // A point that others have overtaken adds nothing to them.
        if upper < node.upper {
            node.point = 0;
        }
        (node.lower, node.upper, node.seen) = (lower, upper, self.serial);
        best.into_iter().for_each(|vector| node.plan = vector.clone());
    }

    /// The action of highest value under one of the bounds, and that value.
    fn best(&self, branches: &[Branch], bound: fn(&Node) -> f32) -> (usize, f32) {
        let value = |Branch { reward, outcomes }: &Branch| {
            let future = outcomes
                .iter()
                .map(|&(_, chance, next)| f64::from(chance * bound(&self.nodes[next])));
            (f64::from(*reward) + self.problem.discount() * future.sum::<f64>()) as f32
        };
        let best =
            branches.iter().map(value).enumerate().reduce(|a, b| if b.1 > a.1 { b } else { a });
        best.expect("there is an action")
    }

    /// After the most hopeful action, the outcome whose gap most exceeds `gap`, by its chance.
    fn most_uncertain(&mut self, node: usize, gap: f32) -> Option<usize> {
        let branches = self.branches(node);
        let outcomes = &branches[self.best(&branches, |node| node.upper).0].outcomes;
        let excess = |&(_, chance, next): &(usize, f32, usize)| {
            (chance * (self.nodes[next].upper - self.nodes[next].lower - gap), next)
        };
        let (excess, next) = outcomes.iter().map(excess).max_by(|a, b| a.0.total_cmp(&b.0))?;
        (excess > 0.0).then_some(next)
    }

    fn back_up(&mut self, number: usize) {
        let branches = self.branches(number);
        self.refresh(number);
        let ((action, lower), (_, upper)) =
            (self.best(&branches, |node| node.lower), self.best(&branches, |node| node.upper));
        if lower > self.nodes[number].lower {
            let continuation = |&(observation, chance, next): &(usize, f32, usize)| Continuation {
                observation,
                chance,
                values: &self.nodes[next].plan.values,
                symmetry: (),
            };
            let then: Vec<_> = branches[action].outcomes.iter().map(continuation).collect();
            let values = Arc::new(self.problem.compose(0, action, &then));
            if dot(&self.nodes[number].dense, &values) > self.nodes[number].lower {
                self.serial += 1;
                self.vectors.push((self.serial, AlphaVector { context: 0, action, values }));
            }
        }
        let node = &mut self.nodes[number];
        if upper < node.upper {
            self.serial += 1;
            (node.upper, node.point) = (upper, self.serial);
            self.points.push((self.serial, number));
        }
        (self.backups, self.work) = (self.backups + 1, self.work + 500);
    }

    /// Keeps the vectors that are best at a belief that was backed up, and each such
    /// belief's latest point.
    fn prune(&mut self) {
        let mut used = FxHashSet::default();
        for number in 0..self.nodes.len() {
            if number == 0 || !self.nodes[number].branches.is_empty() {
                self.refresh(number);
                used.insert(Arc::as_ptr(&self.nodes[number].plan.values));
            }
        }
        self.vectors.retain(|(_, vector)| used.contains(&Arc::as_ptr(&vector.values)));
        self.points.retain(|&(serial, point)| self.nodes[point].point == serial);
        self.pruned = self.vectors.len() + self.points.len();
    }
}

fn dot(belief: &[f32], values: &[f32]) -> f32 {
    belief.iter().zip(values).map(|(mass, value)| mass * value).sum()
}

/// The largest c for which `belief` − c × the point's belief is nowhere negative.
fn share_of(point: &Node, belief: &[f32]) -> f32 {
    point
        .belief
        .iter()
        .fold(1.0, |least: f32, &(state, mass)| least.min(belief[state as usize] / mass))
}

#[cfg(test)]
mod tests {
    use std::time::Instant;

    use plumetrace_base::{monitor::Monitor, random::stream};
    use rand::RngExt;

    use crate::{Labels, Params, Pomdp, SolverKind, SparseRows, solve_pomdp};

    fn random_pomdp(seed: u64) -> Pomdp {
        let random = &mut stream(seed, "graph", 0);
        let [states, actions, observations] = [5, 3, 3].map(|most| random.random_range(2..=most));
        let mut matrix = |columns: usize| {
            let mut rows = SparseRows::default();
            for _ in 0..states * actions {
                let weights: Vec<f32> =
                    (0..columns).map(|_| random.random::<f32>().powi(4) + 1e-3).collect();
                rows.push(
                    weights.iter().map(|weight| weight / weights.iter().sum::<f32>()).enumerate(),
                );
            }
            rows
        };
        Pomdp {
            discount: 0.8,
            transitions: matrix(states),
            emissions: matrix(observations),
            rewards: (0..states * actions).map(|_| random.random_range(-1.0..1.0)).collect(),
            start: vec![1.0 / states as f32; states],
            states: Labels::numbered(states),
            actions: Labels::numbered(actions),
            observations: Labels::numbered(observations),
        }
    }

    #[test]
    fn its_bounds_overlap_those_of_sarsop_on_random_problems() {
        for seed in 0..12 {
            let bounds = |solver| {
                let (precision, iterations) = (Some(0.003), Some(200));
                let params = Params {
                    solver,
                    seconds: f64::INFINITY,
                    iterations,
                    precision,
                    target_lower: None,
                    megabytes: 500,
                    beliefs: 0,
                    seed,
                };
                let policy = solve_pomdp(
                    &random_pomdp(seed),
                    params,
                    None,
                    Instant::now(),
                    &Monitor::silent(),
                );
                let summary = policy.unwrap().summary.unwrap();
                (summary.lower_bound.unwrap(), summary.upper_bound.unwrap(), summary.iterations)
            };
            let (ours, theirs) = (bounds(SolverKind::Auto), bounds(SolverKind::Sarsop));
            assert!(ours.1 - ours.0 <= 0.003 && ours.2 == 0, "{seed}: {ours:?}");
            assert!(
                ours.0 <= theirs.1 + 1e-5 && theirs.0 <= ours.1 + 1e-5,
                "{seed}: {ours:?} {theirs:?}"
            );
        }
    }
}
