//! Collects the beliefs that matter, by simulating episodes in belief space.

use rand::RngExt;

use crate::{
    pomdp::{
        bounds::{Bounds, Choice, backup::in_batches},
        problem::{Problem, Start},
    },
    random::{Stream, pick, stream},
};

/// Episodes end where the discount has shrunk a reward by e to this power.
const HORIZON: f64 = 5.0;
const MAX_DEPTH: usize = 1500;
/// The chance at each step that an episode draws again whether it follows a guide.
const SWITCHING: f64 = 0.05;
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

struct Party {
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
        let (mut tree, mut parties) = self.set_out(bounds);
        let horizon = MAX_DEPTH.min((HORIZON / (1.0 - problem.discount())) as usize);
        let (mut spent, mut counted) = (0, 0);
        for _ in 0..horizon {
            spent += cost(bounds, &tree[counted..]);
            counted = tree.len();
            // In one step every episode may part from the others.
            let alive: usize = parties.iter().map(|party| party.episodes.len()).sum();
            let step = alive * bounds.budget.per_backup(bounds.budget.sizes.belief);
            if parties.is_empty() || spent + step > self.room || stop() {
                break;
            }
            let advanced = in_batches(&parties, [48, bounds.budget.width], |parties| {
                let beliefs: Vec<_> =
                    parties.iter().map(|party| &tree[party.node].belief).collect();
                let choices = bounds.lower.choose(problem, &beliefs);
                let advance = |((party, belief), choice): ((&Party, _), Choice)| {
                    (choice, self.advance(bounds, belief, choice, party.episodes.clone()))
                };
                parties.iter().zip(beliefs).zip(choices).map(advance).collect()
            });
            for (party, (choice, children)) in std::mem::take(&mut parties).iter().zip(advanced) {
                bounds.lower.credit(choice.id, party.episodes.len() as f32);
                for (belief, episodes) in children {
                    tree.push(Node { belief, parent: Some(party.node), visits: episodes.len() });
                    parties.push(Party { node: tree.len() - 1, episodes });
                }
            }
        }
        tree
    }

    /// Every start gets its share of the episodes, and at least one. A waypoint gets one.
    fn set_out<P: Problem>(&self, bounds: &Bounds<P>) -> (Vec<Node<P::Belief>>, Vec<Party>) {
        let mut numbers = self.number << 32..;
        let mut episode = |_| {
            let mut random = stream(self.seed, "solver", numbers.next().unwrap_or_default());
            // The numbers past the problem's own guides stand for the adviser.
            let guides = bounds.problem.guides() * if bounds.adviser.is_some() { 4 } else { 1 };
            let guide = random.random_range(0..guides).min(bounds.problem.guides());
            Episode { guide, guided: random.random_bool(self.guided_share), random }
        };
        let share = |start: &Start<_>| (start.chance * self.episodes as f64).ceil() as usize;
        let starts = bounds.starts.iter().map(|start| (&start.belief, share(start)));
        let waypoints = bounds.waypoints.iter().take(WAYPOINTS_PER_EPISODE * self.episodes);
        let root = |(node, (belief, visits)): (usize, (&P::Belief, usize))| {
            let episodes = (0..visits).map(&mut episode).collect();
            (Node { belief: belief.clone(), parent: None, visits }, Party { node, episodes })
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
        let mut advice = vec![None; problem.guides() + 1];
        let mut by_action = vec![Vec::new(); problem.actions()];
        for mut episode in episodes {
            let Episode { guide, guided, random } = &mut episode;
            if random.random_bool(SWITCHING) {
                *guided = random.random_bool(self.guided_share);
            }
            let action = if *guided {
                *advice[*guide].get_or_insert_with(|| match &bounds.adviser {
                    Some(adviser) if *guide == problem.guides() => {
                        adviser.vector(adviser.choose(problem, &[belief])[0].id).action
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
            let chances = || successors.iter().map(|next| f64::from(next.chance)).chain([1.0]);
            let mut by_outcome = vec![Vec::new(); successors.len() + 1];
            for mut episode in episodes {
                by_outcome[pick(chances().enumerate(), episode.random.random())].push(episode);
            }
            let reached = successors.into_iter().map(|next| next.belief).zip(by_outcome);
            children.extend(reached.filter(|(_, episodes)| !episodes.is_empty()));
        }
        children
    }
}
