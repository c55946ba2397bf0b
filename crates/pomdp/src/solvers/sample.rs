//! Collects the beliefs that matter, by simulating episodes in belief space.

use plumetrace_base::random::{Stream, draw_chance, stream};
use rand::RngExt;

use crate::{
    bounds::{Bounds, Choice, backup::in_batches},
    problem::{Problem, Start},
};

/// Episodes end where the discount has shrunk a reward by e to this power.
const HORIZON: f64 = 5.0;
const MAX_DEPTH: usize = 1500;
/// The chance at each step that an episode draws again whether it follows a guide.
const SWITCH_CHANCE: f64 = 0.05;
/// Episodes from waypoints are the shorter, so there are this many for each from a start.
const WAYPOINTS_PER_EPISODE: usize = 4;

/// A belief that some episodes reached. A parent comes before its children.
pub(super) struct Node<Belief> {
    pub belief: Belief,
    pub parent: Option<usize>,
    pub visits: usize,
}

pub(super) struct Sampling {
    pub episodes: usize,
    /// The share of the steps on which an episode follows a guide, not the policy so far.
    pub guided_share: f64,
    pub seed: u64,
    /// Calls with different numbers draw different episodes.
    pub number: u64,
    /// Episodes are cut short once their beliefs, and a vector for each, take this many bytes.
    pub room: usize,
}

#[derive(Clone)]
struct Episode {
    guide: usize,
    guided: bool,
    random: Stream,
}

struct EpisodeGroup {
    node: usize,
    episodes: Vec<Episode>,
}

/// The bytes of these beliefs, and of the vectors that their backups may add.
pub(super) fn cost<P: Problem>(bounds: &Bounds<P>, nodes: &[Node<P::Belief>]) -> usize {
    nodes.iter().map(|node| bounds.budget.per_backup(bounds.problem.bytes(&node.belief))).sum()
}

impl Sampling {
    /// The tree of the episodes' histories. Vectors chosen on the way gain merit.
    pub fn sample<P: Problem>(
        &self,
        bounds: &mut Bounds<P>,
        stop: &(dyn Fn() -> bool + Sync),
    ) -> Vec<Node<P::Belief>> {
        let problem = bounds.problem;
        let (mut tree, mut groups) = self.roots(bounds);
        let horizon = MAX_DEPTH.min((HORIZON / (1.0 - problem.discount())) as usize);
        let (mut spent, mut counted) = (0, 0);
        for _ in 0..horizon {
            spent += cost(bounds, &tree[counted..]);
            counted = tree.len();
            // In one step every episode may part from the others.
            let alive: usize = groups.iter().map(|group| group.episodes.len()).sum();
            let step = alive * bounds.budget.per_backup(bounds.budget.sizes.belief);
            if groups.is_empty() || spent + step > self.room || stop() {
                break;
            }
            let advanced = in_batches(&groups, [48, bounds.budget.width], |groups| {
                let beliefs: Vec<_> = groups.iter().map(|group| &tree[group.node].belief).collect();
                let choices = bounds.lower.choose(problem, &beliefs);
                let advance = |((group, belief), choice): ((&EpisodeGroup, _), Choice)| {
                    (choice, self.advance(bounds, belief, choice, group.episodes.clone()))
                };
                groups.iter().zip(beliefs).zip(choices).map(advance).collect()
            });
            for (group, (choice, children)) in std::mem::take(&mut groups).iter().zip(advanced) {
                bounds.lower.credit(choice.id, group.episodes.len() as f32);
                for (belief, episodes) in children {
                    tree.push(Node { belief, parent: Some(group.node), visits: episodes.len() });
                    groups.push(EpisodeGroup { node: tree.len() - 1, episodes });
                }
            }
        }
        tree
    }

    /// Every start gets its share of the episodes, and at least one. A waypoint gets one.
    fn roots<P: Problem>(&self, bounds: &Bounds<P>) -> (Vec<Node<P::Belief>>, Vec<EpisodeGroup>) {
        let mut numbers = self.number << 32..;
        let mut episode = |_| {
            let mut random = stream(self.seed, "solver", numbers.next().unwrap_or_default());
            // The numbers past the problem's own guides stand for the guide policy.
            let guides =
                bounds.problem.guides() * if bounds.guide_policy.is_some() { 4 } else { 1 };
            let guide = random.random_range(0..guides).min(bounds.problem.guides());
            Episode { guide, guided: random.random_bool(self.guided_share), random }
        };
        let share = |start: &Start<_>| (start.chance * self.episodes as f64).ceil() as usize;
        let starts = bounds.starts.iter().map(|start| (&start.belief, share(start)));
        let waypoints = bounds.waypoints.iter().take(WAYPOINTS_PER_EPISODE * self.episodes);
        let root = |(node, (belief, visits)): (usize, (&P::Belief, usize))| {
            let episodes = (0..visits).map(&mut episode).collect();
            (Node { belief: belief.clone(), parent: None, visits }, EpisodeGroup { node, episodes })
        };
        starts.chain(waypoints.map(|belief| (belief, 1))).enumerate().map(root).unzip()
    }

    /// Takes each episode one step, and groups those that go on by the belief they reach.
    fn advance<P: Problem>(
        &self,
        bounds: &Bounds<P>,
        belief: &P::Belief,
        choice: Choice,
        episodes: Vec<Episode>,
    ) -> Vec<(P::Belief, Vec<Episode>)> {
        let problem = bounds.problem;
        if bounds.upper.initial(belief) - choice.value < 1e-6 {
            return Vec::new();
        }
        let mut guide_actions = vec![None; problem.guides() + 1];
        let mut by_action = vec![Vec::new(); problem.actions()];
        for mut episode in episodes {
            let Episode { guide, guided, random } = &mut episode;
            if random.random_bool(SWITCH_CHANCE) {
                *guided = random.random_bool(self.guided_share);
            }
            let action = if *guided {
                *guide_actions[*guide].get_or_insert_with(|| match &bounds.guide_policy {
                    Some(guide_policy) if *guide == problem.guides() => {
                        guide_policy.vector(guide_policy.choose(problem, &[belief])[0].id).action
                    }
                    _ => problem.guide(*guide, belief, random),
                })
            } else {
                bounds.lower.vector(choice.id).action
            };
            by_action[action].push(episode);
        }

        let mut children = Vec::new();
        for (action, episodes) in by_action.into_iter().enumerate().filter(|(_, e)| !e.is_empty()) {
            let successors = problem.successors(belief, action);
            // The place past the last successor is the end of the episode.
            let chances = || successors.iter().map(|next| f64::from(next.chance));
            let mut by_outcome = vec![Vec::new(); successors.len() + 1];
            for mut episode in episodes {
                let outcome = draw_chance(chances(), &mut episode.random);
                by_outcome[outcome.unwrap_or(successors.len())].push(episode);
            }
            let reached = successors.into_iter().map(|next| next.belief).zip(by_outcome);
            children.extend(reached.filter(|(_, episodes)| !episodes.is_empty()));
        }
        children
    }
}
