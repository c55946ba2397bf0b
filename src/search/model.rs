//! A search problem in the plane, and a searcher's belief in it.

use std::path::Path;

use anyhow::ensure;
use plumetrace_base::geometry;
use plumetrace_io::formats::map;
use plumetrace_search::model;

use super::plane::{Cell, Move};
use crate::{Error, Monitor};

/// An arena, a starting cell, and the chance of each observation at each offset from the source.
pub struct Model(pub(super) model::Model);

impl Model {
    /// The problem `isotropic-19`, `isotropic-53`, `windy-medium` or `windy-low`.
    pub fn public(name: &str) -> Option<Self> {
        model::Model::public(name).filter(|model| model.arena().axes() == 2).map(Self)
    }

    /// The problem of a tables file from `plumetrace likelihood`.
    ///
    /// # Errors
    ///
    /// If the file cannot be read as tables of two axes.
    pub fn from_tables(path: impl AsRef<Path>) -> Result<Self, Error> {
        let load = |path: &Path| {
            let map = map::load(path, &Default::default(), Default::default(), &Monitor::silent())?;
            ensure!(
                map.shape.axes() == 2,
                "{} has {} cells, not a plane",
                path.display(),
                map.shape
            );
            model::Model::plain(map)
        };
        load(path.as_ref()).map(Self).map_err(Error::new)
    }

    /// The number of cells along and across the wind.
    pub fn arena(&self) -> [usize; 2] {
        [self.0.arena()[0], self.0.arena()[1]]
    }
}

/// The posterior over the source's cell, given everything that a searcher has observed.
#[derive(Clone)]
pub struct Belief<'m> {
    model: &'m Model,
    general: &'m model::Belief<'m>,
}

impl<'m> Belief<'m> {
    pub(super) fn new(model: &'m Model, general: &'m model::Belief<'m>) -> Self {
        Self { model, general }
    }

    /// The problem being searched.
    pub fn model(&self) -> &'m Model {
        self.model
    }

    /// The searcher's cell.
    pub fn position(&self) -> Cell {
        in_plane(self.general.position())
    }

    /// The number of hits in the latest observation.
    pub fn last_hits(&self) -> usize {
        self.general.last_hits()
    }

    /// The cell that `step` leads to, unless it leaves the arena.
    pub fn destination(&self, step: Move) -> Option<Cell> {
        self.general.destination(step.in_space()).map(in_plane)
    }

    /// The moves that stay in the arena.
    pub fn allowed_moves(&self) -> impl Iterator<Item = Move> {
        Move::ALL.into_iter().filter(|&step| self.destination(step).is_some())
    }

    /// The probability that the source is in `cell`. It is zero outside the arena.
    pub fn probability(&self, cell: Cell) -> f64 {
        self.general.probability(geometry::Cell::new(cell.x, cell.y))
    }

    /// Each cell of the arena, with the probability that the source is there.
    pub fn cells(&self) -> impl Iterator<Item = (Cell, f64)> {
        self.general.cells().map(|(cell, chance)| (in_plane(cell), chance))
    }
}

fn in_plane(cell: geometry::Cell) -> Cell {
    Cell::new(cell.x, cell.y)
}
