//! Improves a path by simulated annealing.
//!
//! A sweep first goes back along the path, to find what the rest of it costs for each source. It
//! then goes forward with the belief, and tries small changes that rejoin the path. Each is costed
//! by one pass over the belief for each of its moves.

use std::{iter::repeat_n, ops::Range, rc::Rc};

use plumetrace_base::{geometry::Move, random::Stream, simd::vectorized};
use plumetrace_search::model::{
    Searcher,
    kernels::{BLOCK, Rows, Window, dots},
};
use rand::RngExt;

use super::first_blank::FirstBlank;

/// Changes tried at each move, times the square root of its weight.
const TRIES: f64 = 50.0;
/// The most moves that a change replaces. Short ones are the likeliest.
const LONGEST_CHANGE: f64 = 40.0;
/// The first temperature, as a share of the path's cost.
const FIRST_TEMPERATURE: f64 = 0.004;
/// The share of the work after which the temperature is zero.
const COOLING_SHARE: f64 = 0.8;
const MOST_SWEEPS: usize = 40;
/// A smaller share of a cost may be rounding.
const LEAST_GAIN: f32 = 2e-6;
/// At most this many moves in a row share their plan after a hit. The first moves have their own.
pub(super) const MOVES_PER_HIT_PLAN: usize = 8;
/// Less than this is dropped from a belief, which avoids denormals.
const LEAST_MASS: f32 = 1e-24;

/// The best path found. `progress` takes the passes made so far, and ends the search at 1.
pub(super) fn anneal(
    blank: &FirstBlank,
    mut path: Vec<Move>,
    random: &mut Stream,
    progress: impl Fn(usize) -> f64,
) -> Vec<Move> {
    let (mut best, mut passes) = ((f32::INFINITY, path.clone()), 0);
    for number in 0..=MOST_SWEEPS {
        let mut sweep = Sweep::new(blank, &path);
        let cost = sweep.cost_from(0, blank.first.mass());
        if cost < best.0 {
            best = (cost, path);
        }
        let done = progress(passes).max(number as f64 / MOST_SWEEPS as f64);
        if done >= 1.0 {
            break;
        }
        // The first sweep is cold, in case there is no time for another.
        let heat = if number == 0 {
            0.0
        } else {
            FIRST_TEMPERATURE * (1.0 - done / COOLING_SHARE).max(0.0)
        };
        passes += sweep.run(heat * f64::from(cost), random, || progress(0) >= 1.0);
        path = sweep.legs.iter().map(|leg| leg.step).collect();
    }
    best.1
}

struct Sweep<'s, 'm> {
    blank: &'s FirstBlank<'s, 'm>,
    legs: Vec<Leg>,
    /// The cost after the last leg.
    beyond: Rows,
}

struct Leg {
    step: Move,
    hit_costs: Rc<Vec<f32>>,
    /// For each source, the cost of the path from this move on.
    onward: Rows,
}

/// A move, with the chance of no hit and the cost of a hit for each source.
struct MoveTables<'t> {
    step: Move,
    table: &'t Rc<Vec<f32>>,
    misses: Window<'t>,
    hit_costs: Window<'t>,
}

impl<'s, 'm> Sweep<'s, 'm> {
    fn new(blank: &'s FirstBlank<'s, 'm>, path: &[Move]) -> Self {
        let stretch =
            |start: usize| start..path.len().min(start + MOVES_PER_HIT_PLAN.min(1 + start / 16));
        let stretches = std::iter::successors(Some(stretch(0)), |last| Some(stretch(last.end)));
        let stretches: Vec<_> = stretches.take_while(|moves| !moves.is_empty()).collect();
        let mut middles = stretches.iter().map(|moves| moves.start + moves.len() / 2).peekable();
        let stages = blank.stages(path).enumerate();
        let stages = stages.filter_map(|(time, stage)| middles.next_if_eq(&time).map(|_| stage));
        let tables = blank.hit_costs(stages).into_iter().zip(&stretches);
        let tables: Vec<_> =
            tables.flat_map(|(table, moves)| repeat_n(Rc::new(table), moves.len())).collect();

        let mut beyond = blank.first.mass().clone();
        beyond.cells_mut().fill(blank.horizon() as f32);
        let mut sweep = Self { blank, legs: Vec::new(), beyond };
        let route = sweep.route(blank.first.searcher, path, |time| &tables[time]);
        sweep.legs = sweep.legs_of(&route.expect("a path stays in the arena"), &sweep.beyond);
        sweep
    }

    fn onward(&self, time: usize) -> &Rows {
        self.legs.get(time).map_or(&self.beyond, |leg| &leg.onward)
    }

    fn cost_from(&self, time: usize, mass: &Rows) -> f32 {
        dots([mass], [self.onward(time).window()])[0][0]
    }

    /// What these moves meet, unless they leave the arena.
    fn route<'t>(
        &self,
        mut searcher: Searcher,
        steps: &[Move],
        table: impl Fn(usize) -> &'t Rc<Vec<f32>>,
    ) -> Option<Vec<MoveTables<'t>>>
    where
        'm: 't,
    {
        let model = self.blank.problem.model;
        let move_tables = |(time, &step): (usize, &Move)| {
            let (misses, table) = (&model.sensor(searcher.context, step).levels[0], table(time));
            searcher.position = searcher.position.shifted(step.offset(), model.arena())?;
            searcher.context = model.contexts.after(searcher.context, step, 0);
            let [misses, hit_costs] = [&misses.chance, &**table]
                .map(|table| model.lattice.window(table, searcher.position));
            Some(MoveTables { step, table, misses, hit_costs })
        };
        steps.iter().enumerate().map(move_tables).collect()
    }

    /// The legs of a route that goes on at the cost `onward`.
    fn legs_of(&self, route: &[MoveTables], onward: &Rows) -> Vec<Leg> {
        let (discount, mut onward) = (self.blank.discount as f32, onward.clone());
        let leg = |move_tables: &MoveTables| {
            move_tables.pass(&mut onward, |cost, miss, after_hit| {
                *cost = 1.0 + (1.0 - miss) * after_hit + discount * miss * *cost;
                0.0
            });
            Leg {
                step: move_tables.step,
                hit_costs: Rc::clone(move_tables.table),
                onward: onward.clone(),
            }
        };
        let mut legs: Vec<Leg> = route.iter().rev().map(leg).collect();
        legs.reverse();
        legs
    }

    /// The cost for `mass` of a route that rejoins the path at this time.
    fn route_cost(&self, route: &[MoveTables], mass: &Rows, rejoins: usize) -> f32 {
        let (discount, mut mass) = (self.blank.discount as f32, mass.clone());
        let mut cost = 0.0;
        for move_tables in route {
            cost += move_tables.pass(&mut mass, |mass, miss, after_hit| {
                let (paid, left) =
                    (*mass + *mass * (1.0 - miss) * after_hit, *mass * miss * discount);
                *mass = if left < LEAST_MASS { 0.0 } else { left };
                paid
            });
        }
        cost + self.cost_from(rejoins, &mass)
    }

    /// Returns the number of passes that it made.
    fn run(&mut self, temperature: f64, random: &mut Stream, stop: impl Fn() -> bool) -> usize {
        let (mut belief, mut weight, mut passes) = (self.blank.first.clone(), 1.0f64, 0);
        let mut time = 0;
        while time < self.legs.len() && !stop() {
            let mut cost = self.cost_from(time, belief.mass());
            for _ in 0..(TRIES * weight.sqrt() + random.random::<f64>()) as usize {
                let Some((replaced, steps)) = self.propose(time, random) else { continue };
                let old = &self.legs[replaced.clone()];
                let table = |time: usize| &old[time * old.len() / steps.len()].hit_costs;
                let Some(route) = self.route(belief.searcher, &steps, table) else { continue };
                let route_cost = self.route_cost(&route, belief.mass(), replaced.end);
                passes += route.len() + 2;
                // The vectors know the first moves well, so those are kept cool.
                let slack = -temperature * (1.0 - weight) * (1.0 - random.random::<f64>()).ln();
                if route_cost < cost * (1.0 - LEAST_GAIN) + slack as f32 {
                    let legs = self.legs_of(&route, self.onward(replaced.end));
                    passes += legs.len();
                    self.legs.splice(replaced, legs);
                    cost = route_cost;
                }
            }
            let Some(leg) = self.legs.get(time) else { break };
            weight *= self.blank.advance(&mut belief, leg.step);
            (time, passes) = (time + 1, passes + 4);
        }
        passes
    }

    /// Some moves from this time on, and others that end in the same cell and context.
    fn propose(&self, time: usize, random: &mut Stream) -> Option<(Range<usize>, Vec<Move>)> {
        let model = self.blank.problem.model;
        let length = (2.0 * (LONGEST_CHANGE / 2.0).powf(random.random())) as usize;
        let moves = |times: Range<usize>| Some(self.legs.get(times)?.iter().map(|leg| leg.step));
        let mut steps: Vec<Move> = moves(time..time + length)?.collect();
        let (first, mut end) = (steps[0], time + length);
        match random.random_range(0..7) {
            0 => steps.rotate_left(1),
            1 => steps.rotate_right(1),
            2 => steps.rotate_left(random.random_range(1..length)),
            3 => steps.swap(0, length - 1),
            4 => steps.reverse(),
            5 if self.legs.len() + 2 <= self.blank.most_moves => {
                let aside = model.moves()[random.random_range(0..model.moves().len())];
                steps[length - 1] = aside.opposite();
                steps.insert(0, aside);
                end -= 1;
            }
            _ => {
                let back = steps.iter().rposition(|&step| step == first.opposite())?;
                (steps, end) = (steps[1..back].to_vec(), time + back + 1);
            }
        }
        // A change that keeps its first move is tried at the next.
        let remembered = model.contexts.history.saturating_sub(1);
        steps.extend(moves(end..end + remembered)?);
        (steps.first() != Some(&first)).then_some((time..end + remembered, steps))
    }
}

impl MoveTables<'_> {
    /// Changes each cell by its chance of no hit and its cost of a hit, and sums what `change` gives.
    #[inline(always)]
    fn pass(&self, grid: &mut Rows, change: impl Fn(&mut f32, f32, f32) -> f32) -> f32 {
        let (stride, plane_stride) = (grid.stride(), grid.plane_stride());
        let sums = vectorized(
            #[inline(always)]
            || {
                let mut sums = [0.0; BLOCK];
                for (plane, rows) in grid.cells_mut().chunks_exact_mut(plane_stride).enumerate() {
                    for (row, cells) in rows.chunks_exact_mut(stride).enumerate() {
                        let first = plane * self.misses.plane_stride + row * self.misses.stride;
                        let misses = self.misses.cells[first..][..stride].as_chunks::<BLOCK>().0;
                        let costs = self.hit_costs.cells[first..][..stride].as_chunks::<BLOCK>().0;
                        let blocks = cells.as_chunks_mut::<BLOCK>().0.iter_mut();
                        for ((block, &misses), &costs) in blocks.zip(misses).zip(costs) {
                            let mut cells = *block;
                            for lane in 0..BLOCK {
                                sums[lane] += change(&mut cells[lane], misses[lane], costs[lane]);
                            }
                            *block = cells;
                        }
                    }
                }
                sums
            },
        );
        sums.into_iter().sum()
    }
}
