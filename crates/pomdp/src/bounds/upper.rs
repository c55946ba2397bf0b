//! The upper bound: optimistic action values, tightened by sawtooth interpolation between points.

use rayon::prelude::*;

use super::backup::Branch;
use crate::problem::Problem;

pub struct UpperBound<'p, P: Problem> {
    problem: &'p P,
    by_action: Vec<Vec<f32>>,
    /// The bound at each certain belief.
    corners: Vec<f32>,
    points: Vec<Point<P::Belief>>,
    len_after_pruning: usize,
}

struct Point<Belief> {
    belief: Belief,
    /// How far the bound lies below the plane through the corners.
    depth: f32,
}

/// The least of whole/part over the pairs whose part is positive.
pub(crate) fn least_ratio(pairs: impl Iterator<Item = (f32, f32)>) -> f32 {
    let mut least = 1.0;
    for (whole, part) in pairs {
        if whole < least * part {
            least = whole / part;
            if least == 0.0 {
                break;
            }
        }
    }
    least
}

impl<'p, P: Problem> UpperBound<'p, P> {
    pub fn new(problem: &'p P) -> Self {
        let by_action = problem.optimistic_vectors();
        let best = |state| by_action.iter().map(|values| values[state]).fold(f32::MIN, f32::max);
        let corners = (0..by_action[0].len()).map(best).collect();
        Self { problem, by_action, corners, points: Vec::new(), len_after_pruning: 0 }
    }

    pub fn len(&self) -> usize {
        self.points.len()
    }

    pub fn bytes(&self) -> usize {
        self.points.iter().map(|point| self.problem.bytes(&point.belief)).sum()
    }

    /// The bound before any point was added.
    pub fn initial(&self, belief: &P::Belief) -> f32 {
        self.by_action
            .iter()
            .map(|values| self.problem.value(belief, values))
            .fold(f32::MIN, f32::max)
    }

    pub fn value(&self, belief: &P::Belief) -> f32 {
        let sawtooth = self.problem.value(belief, &self.corners) - self.depth(belief, &self.points);
        sawtooth.min(self.initial(belief))
    }

    fn depth(&self, belief: &P::Belief, points: &[Point<P::Belief>]) -> f32 {
        points.iter().rev().fold(0.0, |deepest: f32, point| match point.depth > deepest {
            true => deepest.max(point.depth * self.problem.sawtooth_ratio(belief, &point.belief)),
            false => deepest,
        })
    }

    /// The bound after each outcome of a branch, and so on the branch itself.
    pub fn of_branch(&self, branch: &Branch<P>) -> (Vec<f32>, f32) {
        let outcomes = branch.outcomes.iter().map(|(next, _)| next);
        let values: Vec<f32> = outcomes.clone().map(|next| self.value(&next.belief)).collect();
        let future: f32 = outcomes.zip(&values).map(|(next, value)| next.chance * value).sum();
        (values, branch.reward + self.problem.discount() as f32 * future)
    }

    /// The Bellman backup at `belief`. An action that is not allowed there counts too.
    pub fn backed_up(&self, belief: &P::Belief, branches: &[Branch<P>]) -> f32 {
        let of_action = |(action, values): (usize, &Vec<f32>)| {
            let initial = self.problem.value(belief, values);
            let branch = branches.iter().find(|branch| branch.action == action);
            branch.map_or(initial, |branch| self.of_branch(branch).1.min(initial))
        };
        self.by_action.iter().enumerate().map(of_action).fold(f32::MIN, f32::max)
    }

    pub fn insert(&mut self, belief: P::Belief, value: f32) {
        if value < self.value(&belief) {
            let depth = self.problem.value(&belief, &self.corners) - value;
            self.points.push(Point { belief, depth });
        }
    }

    /// Drops the points that later ones have overtaken, whenever there are half as many again.
    pub fn prune(&mut self) {
        if 2 * self.len() <= 3 * self.len_after_pruning {
            return;
        }
        let useful = |(index, point): (usize, &Point<P::Belief>)| {
            point.depth > self.depth(&point.belief, &self.points[index + 1..])
        };
        let useful: Vec<bool> = self.points.par_iter().enumerate().map(useful).collect();
        let mut useful = useful.into_iter();
        self.points.retain(|_| useful.next() == Some(true));
        self.len_after_pruning = self.len();
    }
}
