//! Episodes that the caller moves a step at a time.

use std::sync::Arc;

use ndarray::{Array3, ArrayD};
use plumetrace_base::usage::UsageError;
use plumetrace_search::episodes::{self, SteppedEpisode, Stepper};

use super::call::{opaque_debug, public};
use crate::error::Error;

/// The episodes of a [`Search`](crate::Search), as reinforcement learning wants them.
///
/// ```
/// use plumetrace::{Monitor, Search, Settings, Status};
///
/// let settings = Settings::new().set("max_time", 5);
/// let environment = Search::new("windy-medium").environment(&settings, &Monitor::silent())?;
/// let mut episode = environment.begin(1, 0);
/// while episode.step(1)? == Status::Searching {}
/// assert_eq!(episode.position().collect::<Vec<_>>(), [70, 20]);
/// # Ok::<(), plumetrace::Error>(())
/// ```
#[derive(Clone)]
pub struct Environment(pub(super) Arc<Stepper>);
opaque_debug!(Environment);

/// One searcher's episode under way. It does not show the source.
pub struct Episode {
    stepper: Arc<Stepper>,
    episode: SteppedEpisode,
}
opaque_debug!(Episode);

/// How an episode stands after a move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// It goes on.
    Searching,
    /// The searcher has reached the source.
    Found,
    /// It has lasted `max_time` moves.
    TimedOut,
}

impl Environment {
    /// The sides of the arena. There are two moves for each.
    pub fn shape(&self) -> Vec<usize> {
        self.0.model.arena().to_vec()
    }

    /// An observation is below this.
    pub fn levels(&self) -> usize {
        self.0.model.levels()
    }

    /// Whether its episodes keep a belief. They do not under the setting `no_belief`.
    pub fn has_belief(&self) -> bool {
        self.0.keeps_belief
    }

    /// How many moves there are. Without a belief there is one more, which stays in place.
    pub fn moves(&self) -> usize {
        moves(&self.0)
    }

    /// How many concentrations a searcher senses. It senses some in a movie, without a belief or
    /// with the setting `antennae`.
    pub fn sensors(&self) -> usize {
        self.0.world.sense_layout().sensors
    }

    /// Whether it senses a local wind too.
    pub fn has_wind(&self) -> bool {
        self.0.world.sense_layout().has_wind
    }

    /// The episode of that number in a search with that seed.
    pub fn begin(&self, seed: u64, number: usize) -> Episode {
        Episode { stepper: self.0.clone(), episode: self.0.begin(seed, number) }
    }
}

fn moves(stepper: &Stepper) -> usize {
    stepper.model.moves().len() + usize::from(!stepper.keeps_belief)
}

impl Episode {
    /// Makes a move: 0 to 5 are −x, +x, −y, +y, −z and +z. One into a wall stays, and still
    /// observes. An episode that is over stays as it is.
    pub fn step(&mut self, index: usize) -> Result<Status, Error> {
        let last = moves(&self.stepper) - 1;
        if index > last {
            return Err(Error::new(
                UsageError(format!("the moves are 0 to {last}, not {index}")).into(),
            ));
        }
        let step = self.stepper.model.moves().get(index).copied();
        Ok(match self.stepper.step(&mut self.episode, step) {
            episodes::Status::Searching => Status::Searching,
            episodes::Status::Found => Status::Found,
            episodes::Status::TimedOut => Status::TimedOut,
        })
    }

    /// The searcher's index along each axis.
    pub fn position(&self) -> impl Iterator<Item = usize> + use<> {
        self.episode
            .searcher()
            .position
            .indices()
            .into_iter()
            .take(self.stepper.model.arena().axes())
    }

    /// The latest level of concentration.
    pub fn observation(&self) -> usize {
        self.episode.searcher().last_hits
    }

    /// For each move, whether it stays in the arena.
    pub fn allowed(&self) -> impl Iterator<Item = bool> + use<> {
        let (arena, here) = (self.stepper.model.arena(), self.episode.searcher().position);
        let stay = (!self.stepper.keeps_belief).then_some(true);
        arena
            .moves()
            .iter()
            .map(move |step| here.shifted(step.offset(), arena).is_some())
            .chain(stay)
    }

    /// The move that was really made last, as in a [`Batch`](crate::Batch).
    pub fn last_move(&self) -> i64 {
        self.stepper.last_move(&self.episode)
    }

    /// The concentration at each sensor, and the local wind along each axis, as in a
    /// [`Batch`](crate::Batch). Either may be empty.
    pub fn senses(&self) -> (impl Iterator<Item = f32> + use<>, impl Iterator<Item = f32> + use<>) {
        let (senses, layout) =
            (self.stepper.senses(&self.episode), self.stepper.world.sense_layout());
        let axes = if layout.has_wind { self.stepper.model.arena().axes() } else { 0 };
        (senses.concentration.into_iter().take(layout.sensors), senses.wind.into_iter().take(axes))
    }

    /// Writes the chance that the source is in each cell, in row-major order. Without a belief, all
    /// cells are alike.
    ///
    /// # Panics
    ///
    /// If `out` is not as long as the arena has cells.
    pub fn write_belief(&mut self, out: &mut [f32]) {
        assert_eq!(out.len(), self.stepper.model.arena().size());
        match self.stepper.keeps_belief {
            true => self
                .stepper
                .with_belief(&mut self.episode, |belief| belief.write_probabilities(out)),
            false => out.fill(1.0 / out.len() as f32),
        }
    }

    /// The belief and the searcher, as `[row, column, RGB]`.
    pub fn render(&mut self) -> Result<Array3<u8>, Error> {
        let mut belief = ArrayD::zeros(&*self.stepper.model.arena());
        self.write_belief(belief.as_slice_mut().expect("it is in C order"));
        public(|| {
            plumetrace_report::belief_pixels(belief.view(), &[self.episode.searcher().position])
        })
    }
}
