//! One pass of annealing over a segment of a path, whose two ends stay where they are.
//!
//! It first goes back along the segment, to find what the rest of the path costs for each source.
//! It then goes forward with the belief, and tries branches. A branch changes a move or two, and
//! then copies the path's moves, so that it runs beside the path. One pass over the sources then
//! prices each place at which it could rejoin.

use std::iter::repeat_n;

use plumetrace_base::{
    geometry::{Cell, Move},
    random::Stream,
};
use plumetrace_search::model::Searcher;
use rand::RngExt;

use super::{
    grid::HitCosts,
    kernels::{Values, Windows},
    sources::{Sources, Waypoint},
};

/// Branches tried at each move, times the square root of its weight.
pub(super) const TRIES: f32 = 5.0;
/// The moves that a branch copies. Short ones are the likeliest.
const BRANCH_LENGTHS: [f64; 2] = [3.0, 28.0];
/// The shares of the branches that change two moves, and that reorder all of theirs.
const DOUBLE_SHARE: f64 = 0.15;
const REORDERED_SHARE: f64 = 0.25;
/// A branch may rejoin this many moves later than the one that it copied last.
const LONGEST_SHORTCUT: usize = 16;
/// A smaller share of a cost may be rounding.
const LEAST_GAIN: f32 = 2e-6;

pub(super) struct Segment<'s> {
    sources: &'s Sources<'s>,
    legs: Vec<Leg<'s>>,
    /// The cost after the last leg.
    beyond: &'s Values,
    /// Fresh memory costs more than a pass, so legs take their values from here.
    spare: Vec<Values>,
    /// Over the sources, so far.
    pub passes: usize,
}

struct Leg<'s> {
    stride: Stride<'s>,
    /// For each source, the cost of the path from this move on.
    onward: Values,
}

/// A move, with what it meets.
#[derive(Clone, Copy)]
pub(super) struct Stride<'s> {
    pub step: Move,
    to: Cell,
    hit_costs: &'s HitCosts,
    pub windows: Windows<'s>,
}

/// Where a branch goes back to the path.
#[derive(Clone, Copy)]
struct Junction {
    /// The branch's moves before the one that rejoins.
    moves: usize,
    /// The leg whose end it then reaches.
    leg: usize,
    cost: f32,
}

impl<'s> Stride<'s> {
    /// Moves `searcher`, unless that leaves the arena.
    pub fn new(
        sources: &'s Sources,
        searcher: &mut Searcher,
        step: Move,
        hit_costs: &'s HitCosts,
    ) -> Option<Self> {
        let (misses, place) = sources.grid.advance(searcher, step)?;
        let windows = Windows { misses: &misses[place..], hit_costs: &hit_costs[place..] };
        Some(Self { step, to: searcher.position, hit_costs, windows })
    }
}

impl<'s> Segment<'s> {
    pub fn new(
        sources: &'s Sources,
        strides: &[Stride<'s>],
        beyond: &'s Values,
        spare: Vec<Values>,
    ) -> Self {
        let mut segment = Self { sources, legs: Vec::new(), beyond, spare, passes: 0 };
        segment.legs = segment.legs_of(strides, 0);
        segment
    }

    /// Its moves, and its memory for another segment.
    pub fn into_parts(mut self) -> (Vec<Move>, Vec<Values>) {
        let moves = self.legs.iter().map(|leg| leg.stride.step).collect();
        self.spare.extend(self.legs.into_iter().map(|leg| leg.onward));
        (moves, self.spare)
    }

    fn onward(&self, time: usize) -> &Values {
        self.legs.get(time).map_or(self.beyond, |leg| &leg.onward)
    }

    /// The legs of a route that goes on as the path does at this time.
    fn legs_of(&mut self, route: &[Stride<'s>], time: usize) -> Vec<Leg<'s>> {
        let mut legs = Vec::<Leg>::with_capacity(route.len());
        for &stride in route.iter().rev() {
            let mut onward = self.spare.pop().unwrap_or_else(|| self.beyond.clone());
            onward.copy_from(legs.last().map_or(self.onward(time), |later| &later.onward));
            self.sources.backward(&mut onward, stride.windows);
            legs.push(Leg { stride, onward });
        }
        self.passes += 2 * legs.len();
        legs.reverse();
        legs
    }

    /// Takes the searcher `at` its start to its end. It grows to no more than `most_moves`.
    pub fn anneal(
        &mut self,
        at: &mut Waypoint,
        (temperature, most_moves): (f32, usize),
        random: &mut Stream,
        stop: &dyn Fn() -> bool,
    ) {
        let Waypoint { searcher, mass, weight } = at;
        let (mut trial, mut time) = (mass.clone(), 0);
        while time < self.legs.len() && !stop() {
            let mut cost = mass.dot(self.onward(time));
            // The first moves decide the most, so those are kept cool.
            let temperature = temperature * *weight * (1.0 - *weight).max(0.0);
            for _ in 0..(TRIES * weight.sqrt() + random.random::<f32>()) as usize {
                let branch = self.branch(time, *searcher, random);
                trial.copy_from(mass);
                let Some(junction) =
                    self.best_junction((time, searcher.position), &branch, &mut trial)
                else {
                    continue;
                };
                let slack = -temperature * (1.0 - random.random::<f32>()).ln();
                let fits = self.legs.len() + time + junction.moves
                    <= most_moves.max(self.legs.len()) + junction.leg;
                if fits && junction.cost < cost * (1.0 - LEAST_GAIN) + slack {
                    self.take((time, *searcher), &branch[..junction.moves], junction.leg);
                    cost = junction.cost;
                }
            }
            *weight = self.sources.advance(mass, searcher, self.legs[time].stride.step);
            (time, self.passes) = (time + 1, self.passes + 2);
        }
    }

    /// Replaces the legs from this time to `last` by a branch and the move that rejoins.
    fn take(
        &mut self,
        (time, mut searcher): (usize, Searcher),
        branch: &[(Stride<'s>, usize)],
        last: usize,
    ) {
        let mut route: Vec<_> = branch.iter().map(|&(stride, _)| stride).collect();
        route.iter().for_each(|stride| _ = self.sources.grid.advance(&mut searcher, stride.step));
        let Stride { to, hit_costs, .. } = self.legs[last].stride;
        let step = Move::ALL.into_iter().find(|step| step.offset() == to - searcher.position);
        route.extend(
            step.and_then(|step| Stride::new(self.sources, &mut searcher, step, hit_costs)),
        );
        let legs = self.legs_of(&route, last + 1);
        self.spare.extend(self.legs.splice(time..=last, legs).map(|leg| leg.onward));
    }

    /// The moves of a branch from this time on, each with the next leg that it would copy.
    fn branch(
        &self,
        time: usize,
        mut searcher: Searcher,
        random: &mut Stream,
    ) -> Vec<(Stride<'s>, usize)> {
        let (moves, first) = (self.sources.grid.contexts.moves, self.legs[time].stride.step);
        let aside = Move::ALL[(first.index() + random.random_range(1..moves)) % moves];
        let [shortest, longest] = BRANCH_LENGTHS;
        let length = (shortest * (longest / shortest).powf(random.random())) as usize;
        let is_reordered = random.random_bool(REORDERED_SHARE);
        let size = if is_reordered { 0 } else { 1 + usize::from(random.random_bool(DOUBLE_SHARE)) };
        let (added, dropped) = match random.random_range(0..6) {
            0..3 => (size, 0),
            3 => (size, size),
            _ => (0, size),
        };
        let copied = self.legs.iter().zip(1..).skip(time + dropped).take(length);
        let copied = copied.map(|(leg, next)| (leg.stride.step, next));
        let (mut steps, nexts): (Vec<_>, Vec<_>) =
            repeat_n((aside, time + dropped), added).chain(copied).unzip();
        match is_reordered.then(|| random.random_range(0..3)) {
            Some(0) => steps.reverse(),
            Some(1) => {
                let places = random.random_range(0..steps.len());
                steps.rotate_left(places);
            }
            Some(_) => steps
                .iter_mut()
                .filter(|step| step.axis() == first.axis())
                .for_each(|step| *step = step.opposite()),
            None => {}
        }
        // A branch that keeps the first move is tried at the next.
        if steps.first() == Some(&first) {
            steps.clear();
        }
        let stride = |(step, next): (Move, usize)| {
            let hit_costs = self.legs[next.saturating_sub(1).max(time).min(self.legs.len() - 1)]
                .stride
                .hit_costs;
            Some((Stride::new(self.sources, &mut searcher, step, hit_costs)?, next))
        };
        steps.into_iter().zip(nexts).map_while(stride).collect()
    }

    /// The cheapest way back to the path from a branch, which `mass` is taken along.
    ///
    /// The move that rejoins is priced as the leg that it replaces. With a history that is nearly
    /// right, and the next sweep prices it exactly.
    fn best_junction(
        &mut self,
        (time, from): (usize, Cell),
        branch: &[(Stride, usize)],
        mass: &mut Values,
    ) -> Option<Junction> {
        let near = |at: Cell, next: usize| {
            let legs = &self.legs[..self.legs.len().min(next + LONGEST_SHORTCUT)];
            (next.saturating_sub(2).max(time)..legs.len())
                .filter(move |&leg| (legs[leg].stride.to - at).manhattan() == 1)
        };
        let shortcuts = near(from, time).filter(|&leg| leg > time).map(|leg| (0, leg));
        let ends = branch.iter().zip(1..);
        let junctions = ends.flat_map(|(&(stride, next), moves)| {
            near(stride.to, next).map(move |leg| (moves, leg))
        });
        let (mut best, mut made, mut paid, mut priced) = (None::<Junction>, 0, 0.0, 0);
        for (moves, leg) in shortcuts.chain(junctions) {
            for (stride, _) in &branch[made..moves] {
                paid += self.sources.forward(mass, stride.windows);
            }
            (made, priced) = (moves, priced + 1);
            let cost = paid + mass.dot(self.onward(leg));
            best = best.filter(|best| best.cost <= cost).or(Some(Junction { moves, leg, cost }));
        }
        self.passes += 1 + made + priced;
        best
    }
}
