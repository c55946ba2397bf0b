//! eFeX, Algorithm 1 of "Fast exploration and learning of latent graphs with aliased observations".

use std::cmp::Reverse;

use anyhow::Result;
use plumetrace_base::{monitor::Monitor, random::Stream};

use super::agent::{Agent, any_action, least_by};
use crate::{
    em::Learner,
    fit::Fit,
    graph::{Graph, Leg, Reached},
    walk::{Action, Sizes, Step},
};

/// The paper's p_th: a route uses only edges that their action takes this often.
const MIN_EDGE_PROBABILITY: f64 = 0.8;
/// For when p_th leaves no untried pair in reach. One slip in an action's first four tries would
/// otherwise close a corridor, and with it half a maze.
const FALLBACK_EDGE_PROBABILITY: f64 = 0.5;

pub(super) struct Efex {
    sizes: Sizes,
    walk_length: usize,
    random_steps_left: usize,
    directed: Option<DirectedPhase>,
    learner: Learner,
    random: Stream,
}

/// The directed part of a round.
struct DirectedPhase {
    fit: Fit,
    frontier: Frontier,
    steps_left: usize,
}

struct Frontier {
    leg: Leg,
    untried: usize,
    distance: usize,
    /// The threshold under which it is reachable.
    min_share: f64,
}

impl Agent for Efex {
    fn act(&mut self, walk: &[Step], monitor: &Monitor) -> Result<Action> {
        if let (Some(directed), Some(&step)) = (&mut self.directed, walk.last()) {
            directed.fit.decoding.filter.observe(&directed.fit.model, step);
            // A reset voids the plan.
            self.directed.take_if(|_| step.action.is_none());
        }
        if self.directed.is_none() && self.random_steps_left == 0 {
            self.random_steps_left = self.walk_length;
            let fit = self.learner.fit(walk, monitor)?;
            self.directed = self.plan_directed_phase(fit);
        }
        let planned = match &mut self.directed {
            Some(directed) => directed.next_action(),
            None => {
                self.random_steps_left = self.random_steps_left.saturating_sub(1);
                None
            }
        };
        self.directed.take_if(|directed| directed.steps_left == 0);
        Ok(planned.unwrap_or_else(|| any_action(self.sizes, &mut self.random)))
    }
}

impl Efex {
    pub fn new(sizes: Sizes, walk_length: usize, learner: Learner, random: Stream) -> Self {
        Self { sizes, walk_length, random_steps_left: walk_length, directed: None, learner, random }
    }

    /// The phase may take twice the steps planned.
    fn plan_directed_phase(&mut self, fit: Fit) -> Option<DirectedPhase> {
        let here = *fit.decoding.path.last()?;
        let mut frontier = self.frontier(&fit.graph, here, MIN_EDGE_PROBABILITY)?;
        if frontier.untried == 0 {
            frontier = self.frontier(&fit.graph, here, FALLBACK_EDGE_PROBABILITY)?;
        }
        Some(DirectedPhase { steps_left: 2 * (frontier.distance + 1), frontier, fit })
    }

    /// The nearest of the reachable states with the most untried actions, and the action tried
    /// least there. If none is untried, the nearest state with a least tried action: two states
    /// taken for one can pass for a dead end, and only more visits tell them apart.
    fn frontier(&mut self, graph: &Graph, here: usize, min_share: f64) -> Option<Frontier> {
        let actions = self.sizes.each_action();
        let tries = |node: usize| move |&action: &Action| graph.nodes[node].tries(action);
        let untried = |node| actions.clone().filter(|action| tries(node)(action) == 0).count();
        let reachable: Vec<Reached> = graph.search(here, min_share).collect();
        let fewest_tries = |node| actions.clone().map(|action| tries(node)(&action)).min();
        let rank = |&&Reached { node, distance }: &&Reached| {
            (Reverse(untried(node)), fewest_tries(node), distance)
        };
        let &Reached { node, distance } = least_by(reachable.iter(), rank, &mut self.random)?;
        let action = least_by(actions.clone(), tries(node), &mut self.random)?;
        Some(Frontier {
            leg: Leg { from: node, action },
            untried: untried(node),
            distance,
            min_share,
        })
    }
}

impl DirectedPhase {
    /// Plans afresh from the decoded position. `None` if no route leads from there.
    fn next_action(&mut self) -> Option<Action> {
        self.steps_left -= 1;
        let here = self.fit.decoding.filter.likeliest_node(&self.fit.model)?;
        if here == self.frontier.leg.from {
            self.steps_left = 0;
        }
        let mut search = self.fit.graph.search(here, self.frontier.min_share);
        search.find(|reached| reached.node == self.frontier.leg.from)?;
        search.route_ending_with(self.frontier.leg).pop().map(|leg| leg.action)
    }
}
