//! Our own explorer, which takes no random walks of fixed length.
//!
//! It keeps a [`Map`] of its walk, and heads for the nearest untried pair on it. With none left, it
//! checks the edges that it is least sure of, since a twin taken for a known state hides pairs.
//! Each revision draws the map anew from the posterior, so no one guess lasts. While the map
//! foresees little, the explorer goes by the novelty of its recent history instead.

use anyhow::Result;
use plumetrace_base::{monitor::Monitor, random::Stream};

use super::{agent::Agent, checks::Checks, novelty::novel_action, routes::MapTraversal};
use crate::{
    mapping::{Choice, Map},
    walk::{Action, Sizes, Step},
};

/// Revising takes time in proportion to the walk, so it waits for that to grow by one part in this many.
const GROWTH_BETWEEN_REVISIONS: usize = 32;
const MIN_STEPS_BETWEEN_REVISIONS: usize = 8;
/// The map is judged by about this many of its latest predictions,
const PREDICTIONS_JUDGED: f64 = 40.0;
/// and followed while it misses less than this share of what a guess would.
const TOLERATED_MISSES: f64 = 0.4;

pub(super) struct Adaptive {
    sizes: Sizes,
    map: Map,
    checks: Checks,
    revision_due: usize,
    /// The share of recent predictions that failed.
    misses: f64,
    route: Vec<(usize, Action)>,
    /// No reachable pair is known less well than this, so a search may stop at one that equals it.
    least_knowledge: usize,
    /// Whether the last action was taken to be checked by the next.
    checking: bool,
    random: Stream,
}

impl Agent for Adaptive {
    fn act(&mut self, walk: &[Step], monitor: &Monitor) -> Result<Action> {
        self.catch_up(walk, monitor)?;
        let here = self.map.path[walk.len() - 1];
        let mut choices = match std::mem::take(&mut self.checking) {
            true => self.checks.follow_ups(&self.map, walk),
            false => Vec::new(),
        };
        if self.is_lost() {
            choices = self.sizes.each_action().collect();
            return Ok(novel_action(&choices, walk, self.sizes, &mut self.random));
        }
        if choices.is_empty() {
            if self.route.last().is_none_or(|&(from, _)| from != here) {
                self.route = self.plan(here);
            }
            if let Some((_, action)) = self.route.pop() {
                return Ok(action);
            }
            choices.extend(self.sizes.each_action());
        }
        let knowledge: Vec<usize> = self.checks.knowledge(&self.map, here).collect();
        let least = choices.iter().map(|action| knowledge[action.index()]).min().unwrap_or(0);
        choices.retain(|action| knowledge[action.index()] == least);
        self.checking = (1..=self.least_knowledge).contains(&least);
        Ok(novel_action(&choices, walk, self.sizes, &mut self.random))
    }
}

impl Adaptive {
    pub fn new(sizes: Sizes, random: Stream) -> Self {
        Self {
            sizes,
            map: Map::blank(sizes),
            checks: Checks::default(),
            revision_due: MIN_STEPS_BETWEEN_REVISIONS,
            misses: 0.0,
            route: Vec::new(),
            least_knowledge: 0,
            checking: false,
            random,
        }
    }

    fn catch_up(&mut self, walk: &[Step], monitor: &Monitor) -> Result<()> {
        for time in self.map.path.len()..walk.len() {
            let foreseen = self.map.follow(walk, &mut self.random);
            self.checks.record(&self.map, &walk[..=time]);
            if let Some(foreseen) = foreseen {
                self.misses += (f64::from(!foreseen) - self.misses) / PREDICTIONS_JUDGED;
            }
            if foreseen != Some(true) {
                self.forget_plans();
            }
        }
        if walk.len() < self.revision_due {
            return Ok(());
        }
        self.revision_due =
            walk.len() + MIN_STEPS_BETWEEN_REVISIONS + walk.len() / GROWTH_BETWEEN_REVISIONS;
        if self.sizes.clones > 1 {
            self.map.revise(walk, Choice::Sampled, &mut self.random, monitor)?;
            if !self.is_lost() {
                self.map.revise(walk, Choice::Likeliest, &mut self.random, monitor)?;
            }
        }
        self.checks = Checks::of(&self.map, walk);
        self.forget_plans();
        Ok(())
    }

    fn forget_plans(&mut self) {
        self.route.clear();
        self.least_knowledge = 0;
    }

    fn is_lost(&self) -> bool {
        let guessing = 1.0 - 1.0 / self.sizes.symbols as f64;
        self.sizes.clones > 1 && self.misses >= guessing * TOLERATED_MISSES
    }

    /// The route to the nearest node with one of the least known pairs.
    fn plan(&mut self, here: usize) -> Vec<(usize, Action)> {
        let mut search = MapTraversal::new(&self.map.tally, here);
        let (mut goal, mut least) = (here, usize::MAX);
        while least > self.least_knowledge
            && let Some(node) = search.next()
        {
            if let Some(known) =
                self.checks.knowledge(&self.map, node).min().filter(|&known| known < least)
            {
                (goal, least) = (node, known);
            }
        }
        self.least_knowledge = least;
        search.route_to(goal)
    }
}
