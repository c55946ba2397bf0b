//! A plume, a protocol and a sensor, tabulated for the searcher.

use std::sync::OnceLock;

use anyhow::Result;
use plumetrace_base::{
    ensure_usage,
    geometry::{Cell, Move, Offset, Shape, Transform},
    settings::names::{HISTORY, SOURCE_RADIUS},
};
use rayon::prelude::*;

use super::{
    Contexts, Family, Lattice, MAX_HISTORY, MAX_LEVELS, Noise, Plume, Prior, Protocol, Sensor,
    Start,
    kernels::{Rows, dots},
};

const MAX_ARENA_CELLS: usize = 1 << 22;
const MAX_TABLE_BYTES: usize = 4 << 30;
/// The prior's weight, beside a peak of 1, where the protocol has no start. A world that differs
/// from the model may still put the source there.
const UNEXPECTED_START: f64 = 1e-15;

/// An arena, a starting cell, and the chance of each observation at each offset from the source.
pub struct Model {
    pub plume: Plume,
    pub protocol: Protocol,
    pub noise: Noise,
    pub lattice: Lattice,
    pub start: Cell,
    pub max_time: usize,
    pub contexts: Contexts,
    /// The chance of each level as the first observation.
    pub first_levels: Vec<f64>,
    /// What the searcher observes, regardless of what came before.
    pub marginal: Sensor,
    /// With a history, a sensor for each context and move.
    conditionals: Vec<Sensor>,
    /// The offsets at which the source is found.
    pub disc: Vec<Offset>,
    /// Laid out as a belief is, and not normalised.
    pub(super) prior: Rows,
    moves_to_find: OnceLock<Vec<f32>>,
}

impl Model {
    /// The arena holds exactly the sources that a start in the plume's window can have, and a margin.
    pub fn new(plume: Plume, history: usize, protocol: Protocol, noise: Noise) -> Result<Self> {
        let ((window, source), levels) = (plume.window(), plume.levels());
        protocol.validate(window.axes())?;
        let protocol = Protocol { prior: Some(protocol.prior()), ..protocol };
        noise.validate()?;
        let arena = window.map(|side| side + 2 * protocol.margin);
        ensure_usage!(
            (2..=MAX_ARENA_CELLS).contains(&arena.size()),
            "the arena has {arena} cells; a search needs from 2 to {MAX_ARENA_CELLS}"
        );
        ensure_usage!(levels <= MAX_LEVELS, "there are {levels} levels; the most is {MAX_LEVELS}");
        assert!(history <= plume.history().min(MAX_HISTORY), "the plume has that history");
        let contexts = Contexts { history, levels, moves: arena.moves().len() };
        let lattice = Lattice { arena };
        ensure_tables_fit(lattice, contexts, 1, "a search")?;

        let sensor = |(order, context), recalled: &[(usize, Move)]| {
            Sensor::new(lattice, levels, &protocol, |offset, chances| match noise.is_none() {
                true => plume.chances(order, context, offset, chances),
                false => noise.chances(&plume, recalled, offset, chances),
            })
        };
        let conditional = |index| {
            let (context, step) = (index / contexts.moves, Move::ALL[index % contexts.moves]);
            sensor(contexts.in_map(context, step), &contexts.recall(context, step))
        };
        let count = if history > 0 { contexts.count() * contexts.moves } else { 0 };
        let conditionals = (0..count).into_par_iter().map(conditional).collect();
        let marginal = sensor((0, 0), &[]);
        let mut start = window.opposite(source).indices();
        start[..arena.axes()].iter_mut().for_each(|index| *index += protocol.margin);
        let mut model = Self {
            start: start.into(),
            max_time: plume.max_time(),
            disc: protocol.disc(arena.axes()),
            prior: lattice.zeros(),
            first_levels: Vec::new(),
            moves_to_find: OnceLock::new(),
            plume,
            protocol,
            noise,
            lattice,
            contexts,
            marginal,
            conditionals,
        };
        model.prior = model.prior()?;
        model.first_levels = model.first_levels();
        ensure_usage!(
            model.first_levels.iter().all(|chance| chance.is_finite()),
            "{SOURCE_RADIUS} {} leaves no cell to start from",
            model.protocol.source_radius
        );
        Ok(model)
    }

    /// The usual search of a plume: from a hit to the source's cell, with no memory and no noise.
    pub fn plain(plume: impl Into<Plume>) -> Result<Self> {
        Self::new(plume.into(), 0, Protocol::default(), Noise::default())
    }

    /// The plain model of a built-in problem.
    pub fn public(name: &str) -> Option<Self> {
        Self::plain(name.parse::<Family>().ok()?).ok()
    }

    fn prior(&self) -> Result<Rows> {
        let (arena, (window, source)) = (self.arena(), self.plume.window());
        let weights = match self.protocol.prior() {
            Prior::Uniform => None,
            Prior::Starts => Some(self.start_weights()?),
        };
        let peak = weights.iter().flatten().fold(0.0, |peak, &weight| weight.max(peak));
        let weight = |cell: Cell| {
            let Some(weights) = &weights else { return 1.0 };
            let start = source.shifted(self.start - arena.opposite(cell), window);
            start.map_or(0.0, |cell| weights[window.index(cell)] / peak).max(UNEXPECTED_START)
        };
        let (mut prior, mut cells) = (self.lattice.zeros(), arena.cells());
        for row in prior.rows_mut() {
            for (mass, cell) in row[..arena[arena.axes() - 1]].iter_mut().zip(&mut cells) {
                *mass = weight(cell) as f32;
            }
        }
        Ok(prior)
    }

    /// The protocol's weight for each cell of the plume's window as a start.
    pub fn start_weights(&self) -> Result<Vec<f64>> {
        let (window, source) = self.plume.window();
        self.protocol.start_weights((window, source), |cell| self.plume.hit(cell - source))
    }

    fn first_levels(&self) -> Vec<f64> {
        let at_a_hit = self.protocol.start.is_at_a_hit();
        if let Plume::Law(family, _) = &self.plume
            && self.protocol.start == Start::Hit
            && self.noise.is_none()
            && self.disc.len() == 1
            && let Some(levels) = family.first_levels()
        {
            return levels;
        }
        let weight = |(level, table): (usize, &super::sensor::Level)| {
            let window = self.lattice.window(&table.chance, self.start);
            if at_a_hit && level == 0 { 0.0 } else { dots([&self.prior], [window])[0][0].into() }
        };
        let weights: Vec<f64> = self.marginal.levels.iter().enumerate().map(weight).collect();
        weights.iter().map(|weight| weight / weights.iter().sum::<f64>()).collect()
    }

    pub fn arena(&self) -> Shape {
        self.lattice.arena
    }

    #[inline]
    pub fn moves(&self) -> &'static [Move] {
        self.arena().moves()
    }

    pub fn levels(&self) -> usize {
        self.contexts.levels
    }

    #[inline]
    pub fn sensor(&self, context: usize, step: Move) -> &Sensor {
        self.conditionals
            .get(context * self.contexts.moves + step.index())
            .unwrap_or(&self.marginal)
    }

    /// The table of each level of each sensor: one for each context and move, or one in all.
    pub fn likelihoods(&self) -> Vec<Vec<f32>> {
        let sensors = if self.conditionals.is_empty() {
            std::slice::from_ref(&self.marginal)
        } else {
            &self.conditionals
        };
        sensors.iter().flat_map(|sensor| &sensor.levels).map(|level| level.chance.clone()).collect()
    }

    /// Makes it observe after a move as a model with those [`likelihoods`](Self::likelihoods) does.
    pub fn set_likelihoods(&mut self, tables: &[Vec<f32>]) {
        let sensor = |levels: &[Vec<f32>]| Sensor::of_tables(self.lattice, levels.to_vec());
        self.conditionals = tables.chunks(self.levels()).map(sensor).collect();
        if self.contexts.history == 0 {
            self.marginal = self.conditionals.remove(0);
        }
    }

    /// Refuses `user` if its tables, this many for each level, would take too much memory.
    pub fn ensure_tables_fit(&self, tables_per_level: usize, user: &str) -> Result<()> {
        ensure_tables_fit(self.lattice, self.contexts, tables_per_level, user)
    }

    /// A table of the least number of moves that find the source.
    #[inline]
    pub fn moves_to_find(&self) -> &[f32] {
        self.moves_to_find.get_or_init(|| {
            let shape = self.lattice.shape();
            let start = |offset| if self.protocol.finds(offset) { 0.0 } else { f32::INFINITY };
            let mut moves = self.lattice.tabulate(start);
            // A Manhattan distance spreads along one axis at a time, in a sweep each way.
            for axis in 0..shape.axes() {
                let pitch: usize = shape[axis + 1..].iter().product();
                for ring in moves[..shape.size()].chunks_mut(pitch * shape[axis]) {
                    (pitch..ring.len())
                        .for_each(|at| ring[at] = ring[at].min(ring[at - pitch] + 1.0));
                    for at in (0..ring.len() - pitch).rev() {
                        ring[at] = ring[at].min(ring[at + pitch] + 1.0);
                    }
                }
            }
            moves
        })
    }

    /// How many of [`Transform::all`], from the first, change no table.
    pub fn symmetries(&self) -> usize {
        let holds = |transform: Transform| {
            let alike = |sensor: &Sensor, image: &Sensor| {
                sensor.levels.iter().zip(&image.levels).skip(1).all(|(level, image)| {
                    let moved = self.lattice.transformed(&level.chance, transform);
                    moved.iter().zip(&image.chance).all(|(a, b)| (a - b).abs() <= 1e-6 * b)
                })
            };
            let conditional = |context, step| {
                let image = self.contexts.transformed(context, transform);
                alike(self.sensor(context, step), self.sensor(image, transform.step(step)))
            };
            transform.keeps(self.arena())
                && alike(&self.marginal, &self.marginal)
                && (self.conditionals.is_empty()
                    || (0..self.contexts.count())
                        .all(|context| self.moves().iter().all(|&step| conditional(context, step))))
        };
        // Each group is the one before it and one more symmetry, given here by its number.
        let groups: &[(usize, usize)] = match self.arena().axes() {
            1 => &[(2, 1)],
            2 => &[(2, 1), (8, 4)],
            _ => &[(2, 1), (4, 2), (8, 4), (48, 16)],
        };
        let symmetry = |number| Transform::all(self.arena().axes()).nth(number);
        let held = groups.iter().take_while(|&&(_, added)| symmetry(added).is_some_and(holds));
        held.last().map_or(1, |&(size, _)| size)
    }
}

fn ensure_tables_fit(
    lattice: Lattice,
    contexts: Contexts,
    tables_per_level: usize,
    user: &str,
) -> Result<()> {
    let Contexts { history, levels, moves } = contexts;
    let sensors = 1 + if history > 0 { contexts.count() * moves } else { 0 };
    let bytes = sensors * (tables_per_level * levels + 1) * lattice.len() * size_of::<f32>();
    ensure_usage!(
        bytes <= MAX_TABLE_BYTES,
        "{user} in {} cells, with {levels} levels and {HISTORY} {history}, needs {:.1} GB of \
         tables, and the most is {} GB: use coarser cells, fewer levels or less history",
        lattice.arena,
        bytes as f64 / f64::from(1 << 30),
        MAX_TABLE_BYTES >> 30
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_built_in_problems_have_their_symmetries() {
        let expected = [
            ("isotropic-19", 8),
            ("windy-medium", 2),
            ("isotropic:n=1", 2),
            ("isotropic:n=3,rate=2", 48),
        ];
        for (name, symmetries) in expected {
            assert_eq!(Model::public(name).unwrap().symmetries(), symmetries, "{name}");
        }
    }

    #[test]
    fn the_moves_to_find_are_those_to_the_nearest_cell_of_the_disc() {
        let source_shift = vec![0.0, 0.5, -0.25];
        let protocol = Protocol { source_radius: 2.3, source_shift, ..Protocol::default() };
        let plume = "isotropic:n=3".parse::<Family>().unwrap().into();
        let model = Model::new(plume, 0, protocol, Noise::default()).unwrap();
        for offset in model.lattice.offsets().step_by(7) {
            let nearest = model.disc.iter().map(|&found| (offset + -found).manhattan()).min();
            assert_eq!(Some(model.moves_to_find()[model.lattice.index(offset)] as usize), nearest);
        }
    }
}
