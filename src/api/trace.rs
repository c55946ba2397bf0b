//! Whole episodes.

use std::{path::Path, sync::Arc};

use ndarray::{Array2, Array3, ArrayD};
use plumetrace_base::monitor::Monitor;
use plumetrace_io::{formats::traces, store::Provenance};
use plumetrace_search::episodes;
use serde_json::{Value, json};

use super::{
    call::{opaque_debug, public},
    movie::Movie,
    settings::Settings,
};
use crate::error::Error;

/// One episode: its start, and then the end of each move.
#[derive(Clone)]
pub struct Trace {
    all: Arc<[episodes::Trace]>,
    index: usize,
}
opaque_debug!(Trace);

impl Trace {
    pub(super) fn each_of(all: &Arc<[episodes::Trace]>) -> Vec<Self> {
        (0..all.len()).map(|index| Self { all: all.clone(), index }).collect()
    }

    fn own(&self) -> &episodes::Trace {
        &self.all[self.index]
    }

    /// Reads the traces that `search --traces` wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Vec<Self>, Error> {
        public(|| Ok(Self::each_of(&traces::load(path.as_ref())?.into())))
    }

    /// Writes it alone, as `search --traces` would.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        public(|| {
            let provenance = Provenance::new(&json!({}), [""; 0])?;
            traces::save(path.as_ref(), std::slice::from_ref(self.own()), &provenance)
        })
    }

    /// Its `episode`, `arena`, `source`, `found`, `moves`, `movie_source` and `mirrored`.
    pub fn summary(&self) -> Value {
        let episodes::Trace {
            episode, arena, source, movie_source, mirrored, found, steps, ..
        } = self.own();
        json!({
            "episode": episode,
            "arena": **arena,
            "source": source.map(|source| arena.indices(source).to_vec()),
            "found": found,
            "moves": steps.len() - 1,
            "movie_source": movie_source,
            "mirrored": mirrored,
        })
    }

    /// `[step, searcher, axis]`.
    pub fn position(&self) -> Array3<i64> {
        let (steps, searchers) = self.observation().dim();
        Array3::from_shape_fn(
            (steps, searchers, self.own().arena.axes()),
            |(step, searcher, axis)| self.state(step, searcher).0.indices()[axis] as i64,
        )
    }

    /// `[step, searcher]`.
    pub fn observation(&self) -> Array2<i64> {
        let steps = &self.own().steps;
        let shape = (steps.len(), steps[0].searchers().count());
        Array2::from_shape_fn(shape, |(step, searcher)| self.state(step, searcher).1 as i64)
    }

    fn state(&self, step: usize, searcher: usize) -> (plumetrace_base::geometry::Cell, usize) {
        self.own().steps[step].searchers().nth(searcher).expect("a team keeps its size")
    }

    /// The steps that have a belief, and those beliefs as `[step, x, y, z]` with the arena's axes.
    pub fn beliefs(&self) -> (Vec<i64>, ArrayD<f32>) {
        let kept = (0..)
            .zip(&self.own().steps)
            .filter_map(|(number, step)| Some((number, step.belief.as_deref()?)));
        let (numbers, beliefs): (Vec<i64>, Vec<_>) = kept.unzip();
        let shape = [&[numbers.len()], &*self.own().arena].concat();
        (numbers, ArrayD::from_shape_vec(shape, beliefs.concat()).expect("each fills the arena"))
    }

    /// The figure of its paths.
    pub fn svg(&self) -> Result<String, Error> {
        public(|| plumetrace_report::trace_svg(self.own()))
    }

    /// A replay, with the settings of the `animate` command. `movie` adds the concentration.
    pub fn gif(
        &self,
        movie: Option<&Movie>,
        settings: &Settings,
        monitor: &Monitor,
    ) -> Result<Vec<u8>, Error> {
        public(|| {
            let (own, movie) =
                (std::slice::from_ref(self.own()), movie.map(|movie| &*movie.frames as _));
            Ok(plumetrace_report::animation(own, movie, &settings.read(&["episode"])?, monitor)?
                .gif)
        })
    }
}
