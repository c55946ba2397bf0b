//! Improves a path by simulated annealing.
//!
//! A sweep takes the path's segments in turn, so that only one is in memory. Its earlier and its
//! later half go side by side, each against the other as it was. With more parts than two, they all
//! leave the same sources to each other, and the path gets worse.

use plumetrace_base::{
    geometry::Move,
    random::{Stream, stream},
};
use rand::RngExt;
use rayon::prelude::*;

use super::{
    grid::HitCosts,
    kernels::Values,
    segment::{Segment, Stride, TRIES},
    sources::Sources,
};
use crate::racing::Effort;

/// The first temperature, as a share of the path's cost, and its most in moves.
const FIRST_TEMPERATURE: f32 = 0.006;
const MOST_TEMPERATURE: f32 = 0.4;
/// The share of the effort after which the temperature is zero.
const COOLING_SHARE: f64 = 0.8;
/// The share of the effort after which only the best of several paths goes on.
const TRIAL_SHARE: f64 = 0.3;
const SEGMENT_MOVES: usize = 200;
/// The passes of a move beside those of its branches, in branches.
const BRANCHES_PER_MOVE: f32 = 0.5;
/// The most paths that are annealed side by side.
const MOST_CHAINS: usize = 4;
/// The work of a pass for each source, and beside its sources.
const SOURCE_WORK: f64 = 0.08;
const PASS_WORK: f64 = 50.0;

/// The most sources that fit in this memory, for paths of that many moves.
pub(super) fn most_sources(bytes: usize, moves: usize) -> usize {
    let held =
        MOST_CHAINS * (moves.min(2 * SEGMENT_MOVES) * 5 / 4 + 2 * moves.div_ceil(SEGMENT_MOVES));
    bytes / size_of::<f32>() / held.max(1)
}

pub(super) struct Annealer<'s> {
    pub sources: &'s Sources<'s>,
    /// A table for each move of a path.
    pub hit_costs: &'s (dyn Fn(&[Move]) -> Vec<HitCosts> + Sync),
    pub most_sweeps: usize,
    pub stop: &'s (dyn Fn() -> bool + Sync),
}

/// A path that is being annealed, and the best that it has been.
struct Chain {
    path: Vec<Move>,
    best: (f32, Vec<Move>),
    random: Stream,
    /// The memory of each half's legs.
    spare: [Vec<Values>; 2],
    /// The share of the branches that makes the two halves equal work.
    balance: f32,
}

impl Annealer<'_> {
    /// The best path that comes of these, and the work that it took.
    pub fn anneal(
        &self,
        paths: Vec<Vec<Move>>,
        effort: Effort,
        random: &mut Stream,
    ) -> (Vec<Move>, f64) {
        let chain = |path| Chain {
            path,
            best: (f32::INFINITY, Vec::new()),
            random: stream(random.random(), "chain", 0),
            spare: Default::default(),
            balance: 0.5,
        };
        let mut chains: Vec<_> = paths.into_iter().map(chain).collect();
        let beyond = self.cost_beyond(&mut chains[0].path);
        let (stop, mut work) = (|| (self.stop)() || effort.share_of_time() >= 1.0, 0.0);
        for number in 0.. {
            let done = effort.share_spent(work).max(number as f64 / self.most_sweeps as f64);
            if done >= TRIAL_SHARE && number > 1 {
                chains.truncate(1);
            }
            // The first sweep is cold, in case there is no time for another.
            let heat = if number == 0 { 0.0 } else { (1.0 - done / COOLING_SHARE).max(0.0) };
            let heat = (done < 1.0 && !stop()).then_some(heat);
            let sweep = |chain: &mut Chain| self.sweep(chain, (heat, beyond), &stop);
            let passes: Vec<_> = chains.par_iter_mut().with_max_len(1).map(sweep).collect();
            chains.sort_by(|a, b| a.best.0.total_cmp(&b.best.0));
            let Some(passes) = passes.into_iter().flatten().reduce(|a, b| a + b) else { break };
            work += passes as f64 * (PASS_WORK + SOURCE_WORK * self.sources.len() as f64);
        }
        (chains.swap_remove(0).best.1, work)
    }

    /// What a search costs that outlasts the path: as much as those that end in its last third.
    ///
    /// A higher cost would stretch the path, which the time limit then cuts short again.
    fn cost_beyond(&self, path: &mut Vec<Move>) -> f32 {
        let (sources, mut at) = (self.sources, self.sources.start());
        sources.follow(path, |_| ());
        let (tables, first) = ((self.hit_costs)(path), path.len() * 2 / 3);
        for &step in &path[..first] {
            at.weight = sources.advance(&mut at.mass, &mut at.searcher, step);
        }
        let pay = |(&step, table)| {
            let stride = Stride::new(sources, &mut at.searcher, step, table)
                .expect("a path stays in the arena");
            sources.forward(&mut at.mass, stride.windows)
        };
        let paid: f32 = path[first..].iter().zip(&tables[first..]).map(pay).sum();
        let ended = at.weight - at.mass.dot(&at.mass.filled(1.0));
        if ended > 0.0 { sources.grid.horizon().min(paid / ended) } else { sources.grid.horizon() }
    }

    /// Notes the path's cost, and then anneals it if there is any `heat`. Returns the passes made.
    fn sweep(
        &self,
        chain: &mut Chain,
        (heat, beyond): (Option<f64>, f32),
        stop: &(dyn Fn() -> bool + Sync),
    ) -> Option<usize> {
        let (sources, Chain { path, best, random, spare, balance }) = (self.sources, chain);
        let (cuts, middle) = self.cut(path, *balance, random);
        let (tables, mut searcher) = ((self.hit_costs)(path), sources.grid.start);
        let stride = |(&step, table)| {
            Stride::new(sources, &mut searcher, step, table).expect("a path stays in the arena")
        };
        let strides: Vec<_> = path.iter().zip(&tables).map(stride).collect();

        let (mut costs, mut time) = (sources.prior.filled(beyond), path.len());
        let mut go_back = |to: usize| {
            strides[to..time]
                .iter()
                .rev()
                .for_each(|stride| sources.backward(&mut costs, stride.windows));
            time = to;
            (to, costs.clone())
        };
        let mut ends: Vec<_> = cuts.into_iter().rev().map(&mut go_back).collect();
        ends.reverse();
        let cost = sources.prior.dot(&ends[0].1);
        if cost < best.0 {
            *best = (cost, path.clone());
        }

        let (steered, seed) = (ends[ends.len() - 1].0, random.random());
        let first = (FIRST_TEMPERATURE * cost).min(MOST_TEMPERATURE);
        let temperature = first * heat.filter(|_| steered > 0)? as f32;
        let anneal = |ends: &[(usize, Values)], spare: &mut Vec<Values>| {
            let (mut at, mut moves, mut passes) = (sources.start(), Vec::new(), 0);
            for &step in &path[..ends[0].0] {
                at.weight = sources.advance(&mut at.mass, &mut at.searcher, step);
            }
            for [(start, _), (end, beyond)] in ends.array_windows().take_while(|_| !stop()) {
                let mut segment =
                    Segment::new(sources, &strides[*start..*end], beyond, std::mem::take(spare));
                let terms = (temperature, SEGMENT_MOVES * 9 / 8);
                segment.anneal(&mut at, terms, &mut stream(seed, "segment", *start as u64), stop);
                passes += segment.passes;
                let (annealed, memory) = segment.into_parts();
                moves.push((*start..*end, annealed));
                *spare = memory;
            }
            (moves, passes)
        };
        let ([early, late], half) = (spare, ends.partition_point(|&(time, _)| time < middle));
        let (early, late) =
            rayon::join(|| anneal(&ends[..=half], early), || anneal(&ends[half..], late));
        let excess = (early.1 as f32 - (late.1 + middle) as f32) / (early.1 + late.1 + 1) as f32;
        *balance = (*balance - excess / 4.0).clamp(0.1, 0.9);
        for (old, new) in early.0.into_iter().chain(late.0).rev() {
            path.splice(old, new);
        }
        Some(2 * path.len() + early.1 + late.1)
    }

    /// Finishes the path. Returns the ends of its segments, and the one that halves the work.
    fn cut(&self, path: &mut Vec<Move>, balance: f32, random: &mut Stream) -> (Vec<usize>, usize) {
        let mut work = vec![0.0];
        let steered = self.sources.follow(path, |weight| {
            work.push(work[work.len() - 1] + BRANCHES_PER_MOVE + TRIES * weight.sqrt());
        });
        // The cuts move, so that every part of the path is sometimes within a segment.
        let half = work[steered] * (balance + random.random_range(-0.03..0.03));
        let middle = work.partition_point(|&done| done < half).min(steered);
        let regular = (random.random_range(0..SEGMENT_MOVES)..steered).step_by(SEGMENT_MOVES);
        let mut cuts = Vec::from_iter(regular.chain([0, middle, steered]));
        cuts.sort_unstable();
        cuts.dedup();
        (cuts, middle)
    }
}
