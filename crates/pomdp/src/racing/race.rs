//! Runs candidates on shared starts in ever larger rounds, and drops those that fall behind.

use anyhow::Result;
use plumetrace_base::monitor::Monitor;
use plumetrace_search::policies::Rule;
use rayon::prelude::*;

use super::{
    effort::{Effort, decision_work},
    sample::{HitCost, Mean, Sample},
    simulator::{MOST_AT_ONCE, Simulator},
};

const FEWEST_EPISODES: usize = 8;
const GROWTH: usize = 4;
const MOST_EPISODES: usize = 100_000;
/// Episodes that end at their next hit, for each whole one.
const BLANKS_PER_EPISODE: usize = 12;
const CELLS_PER_BLANK: f64 = 4.0;
const MOST_BLANKS: usize = 200_000;
/// The work of starting an episode, and of a step whose decision is shared.
const START_WORK: f64 = 500.0;
const STEP_WORK: f64 = 30.0;
/// With fewer episodes a standard error says little, since T has a long tail.
pub(crate) const EPISODES_TO_DROP: usize = 100;
const ERRORS_TO_DROP: f64 = 2.5;
/// A rival must beat the favourite by its variance over this share of the mean time. That is
/// Bayes's rule if rivals are expected to be 3 ± 5% slower.
const HANDICAP_SCALE: f64 = 0.08;

#[derive(Clone)]
pub(crate) struct Candidate<'a> {
    pub rule: Rule<'a>,
    /// Of one of its decisions, where infotaxis has 1.
    pub cost: f64,
}

pub(crate) struct Race<'a> {
    simulator: &'a Simulator<'a>,
    /// The random streams of the whole episodes, and of the blanks.
    purposes: [&'static str; 2],
    candidates: Vec<Candidate<'a>>,
    samples: Vec<Sample>,
    /// Those that are still in it, in their first order.
    running: Vec<usize>,
    hit_cost: HitCost,
    /// Of the first round. Each round pays again for the path of the first blank.
    first_episodes: usize,
    /// Whether the clock, and not the work, cut a round down.
    pub was_hurried: bool,
}

impl<'a> Race<'a> {
    /// The first candidate is the favourite, which wins where the episodes tell too little.
    pub fn new(
        simulator: &'a Simulator,
        candidates: Vec<Candidate<'a>>,
        hit_cost: HitCost,
    ) -> Self {
        let (samples, running) =
            (vec![Sample::default(); candidates.len()], (0..candidates.len()).collect());
        let purposes = ["race", "race blanks"];
        Self {
            simulator,
            purposes,
            candidates,
            samples,
            running,
            hit_cost,
            first_episodes: 4 * FEWEST_EPISODES,
            was_hurried: false,
        }
    }

    /// The episodes that each could have for this effort, in searches of about that length.
    pub fn affordable(&self, effort: Effort, mean_time: f64) -> f64 {
        effort.work_left() / (mean_time * self.total_cost() * decision_work(self.simulator.model))
    }

    /// Begins with a round that takes a safe part of the effort.
    pub fn sized_for(self, effort: Effort, mean_time: f64) -> Self {
        // The first blank may last until the time limit, in each part of a round.
        let blanks = 3.0 * self.simulator.model.max_time as f64 / mean_time;
        let first_episodes = ((self.affordable(effort, mean_time) - blanks) as usize / 5)
            .clamp(FEWEST_EPISODES, 1000);
        Self { first_episodes, ..self }
    }

    /// The whole episodes that each of those still running has had.
    pub fn episodes(&self) -> usize {
        self.samples[self.running[0]].whole.len()
    }

    /// The place of the best. The race ends early once their differences are known to that share
    /// of the mean time.
    pub fn winner(&mut self, effort: Effort, precision: f64, monitor: &Monitor) -> Result<usize> {
        if self.running.len() > 1 {
            self.run(effort, monitor, |race, spent| {
                race.hit_cost = HitCost::fitted(race.samples.iter());
                race.drop_stragglers(spent);
                race.running.len() == 1 || race.is_known_to(precision)
            })?;
        }
        Ok(self.ranking()[0])
    }

    /// Each one's mean time, in episodes that no race has had. There are none without the effort.
    pub fn means(
        mut self,
        effort: Effort,
        precision: f64,
        monitor: &Monitor,
    ) -> Result<Option<(Vec<Mean>, usize)>> {
        self.purposes = ["estimate", "estimate blanks"];
        let means =
            |race: &Self| Vec::from_iter(race.samples.iter().map(|one| one.mean(race.hit_cost)));
        self.run(effort, monitor, |race, _| {
            race.episodes() >= EPISODES_TO_DROP
                && means(race).iter().all(|mean| mean.stderr <= precision * mean.value)
        })?;
        Ok((self.episodes() > 0).then(|| (means(&self), self.episodes())))
    }

    /// After each round, `is_done` is told the share of the effort that is spent.
    fn run(
        &mut self,
        effort: Effort,
        monitor: &Monitor,
        mut is_done: impl FnMut(&mut Self, f64) -> bool,
    ) -> Result<()> {
        let (mut episodes, mut work) = (self.first_episodes, 0.0);
        loop {
            let (clock, runners) = (effort.share_of_time(), self.total_cost());
            let Some(round) =
                monitor.optional(effort.deadline(), |monitor| self.round(episodes, monitor))?
            else {
                self.was_hurried = true;
                return Ok(());
            };
            work += round;
            if is_done(
                self,
                if self.was_hurried { effort.share_spent(work) } else { work / effort.work },
            ) {
                return Ok(());
            }
            // Where several still run, some effort is kept for the best two.
            let share = if self.running.len() > 2 { 0.5 } else { 0.9 };
            let affordable = |spent: f64, last: f64| {
                (share * (1.0 - spent) / last * episodes as f64 * runners / self.total_cost())
                    as usize
            };
            let wanted = (GROWTH * self.episodes()).min(MOST_EPISODES - self.episodes());
            let by_work = wanted.min(affordable(work / effort.work, round / effort.work));
            let by_clock = affordable(effort.share_of_time(), effort.share_of_time() - clock);
            self.was_hurried |= by_clock < by_work;
            episodes = by_work.min(by_clock);
            if episodes < FEWEST_EPISODES.max(self.episodes() / 10) {
                return Ok(());
            }
        }
    }

    fn total_cost(&self) -> f64 {
        self.running.iter().map(|&place| self.candidates[place].cost).sum()
    }

    /// Returns its work. A round that is cut short changes nothing.
    fn round(&mut self, episodes: usize, monitor: &Monitor) -> Result<f64> {
        let (done, model) = (self.episodes(), self.simulator.model);
        // In a large arena the path costs far more than any number of blanks along it.
        let least = ((decision_work(model) / CELLS_PER_BLANK) as usize).min(MOST_AT_ONCE);
        let blanks = |episodes: usize| match episodes {
            0 => 0,
            _ => (BLANKS_PER_EPISODE * episodes).max(least).min(MOST_BLANKS),
        };
        let numbers = [done..done + episodes, blanks(done)..blanks(done + episodes)];
        let parts = self.running.iter().flat_map(|&place| [(place, 0), (place, 1)]);
        let run = |&(place, part): &(usize, usize)| {
            let is_alone = part == 0 && self.candidates[place].cost > 0.6 * self.total_cost();
            let episodes = (self.purposes[part], numbers[part].clone());
            self.simulator.run(
                &self.candidates[place].rule,
                episodes,
                (part == 1, is_alone),
                monitor,
            )
        };
        let parts = Vec::from_iter(parts);
        let results: Vec<_> = parts.par_iter().with_max_len(1).map(run).collect::<Result<_>>()?;
        let mut work = 0.0;
        for ((place, part), episodes) in parts.into_iter().zip(results) {
            let longest = episodes.iter().fold(0.0, |longest, one| one.blank.max(longest));
            let decisions =
                episodes.iter().fold(f64::from(longest), |sum, one| sum + f64::from(one.after));
            work += decisions * self.candidates[place].cost * decision_work(model);
            work += episodes
                .iter()
                .map(|one| START_WORK + STEP_WORK * f64::from(one.blank))
                .sum::<f64>();
            let Sample { whole, blanks } = &mut self.samples[place];
            [whole, blanks][part].extend(episodes);
        }
        Ok(work)
    }

    fn less(&self, place: usize, other: usize) -> Mean {
        self.samples[place].less(&self.samples[other], self.hit_cost)
    }

    /// Those still running, the best first.
    fn ranking(&self) -> Vec<usize> {
        if self.episodes() == 0 {
            return self.running.clone();
        }
        let favourite = self.running[0];
        let scale = HANDICAP_SCALE * self.samples[favourite].mean(self.hit_cost).value.max(1.0);
        let score = |&place: &usize| {
            let Mean { value, stderr } = self.less(place, favourite);
            (value + stderr * stderr / scale, place)
        };
        let mut scores: Vec<_> = self.running.iter().map(score).collect();
        scores.sort_by(|a, b| a.0.total_cmp(&b.0));
        scores.into_iter().map(|(_, place)| place).collect()
    }

    /// Drops those that are clearly behind, and the last ones as the effort runs out.
    fn drop_stragglers(&mut self, spent: f64) {
        if self.episodes() < EPISODES_TO_DROP {
            return;
        }
        let mut kept = self.ranking();
        let leader = kept[0];
        kept.truncate(match spent {
            ..0.3 => kept.len(),
            ..0.6 => 4,
            _ => 2,
        });
        kept.retain(|&place| {
            let Mean { value, stderr } = self.less(place, leader);
            place == leader || value < ERRORS_TO_DROP * stderr
        });
        kept.sort_unstable();
        self.running = kept;
    }

    fn is_known_to(&self, precision: f64) -> bool {
        let (first, others) = (self.running[0], &self.running[1..]);
        let allowed = precision * self.samples[first].mean(self.hit_cost).value;
        self.episodes() >= EPISODES_TO_DROP
            && others.iter().all(|&place| self.less(place, first).stderr <= allowed)
    }
}
