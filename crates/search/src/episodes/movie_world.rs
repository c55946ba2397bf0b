//! A world whose observations are read from a movie, which loops and skips its missing frames.

use anyhow::{Result, ensure};
use plumetrace_base::{
    geometry::{Cell, Move, Offset, Shape, Transform},
    random::Stream,
    settings::names::START,
};
use plumetrace_plume::movie::{Fields, HitMovie};
use rand::{RngExt, distr::weighted::WeightedIndex};

use super::trial::{SearchedMovie, TableError, Trial};
use crate::{
    model::{Model, Protocol, Start},
    policies::{SenseLayout, Senses},
};

pub struct MovieWorld {
    movie: HitMovie,
    playback: Playback,
    starts: Starts,
    /// With the offset of each sensor from the searcher, if any searcher senses more than a level.
    fields: Option<(Fields, Vec<Offset>)>,
}

#[derive(Clone, Copy)]
pub struct Playback {
    /// Where the searched frames begin in the whole movie.
    pub first_frame: usize,
    /// Frames per step.
    pub flow_time: f64,
    pub may_mirror: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Frame {
    /// Its place in the whole movie.
    pub index: usize,
    pub past_seam: bool,
}

/// Every frame may be the first, so the starts depend neither on T_max nor on the flow time.
enum Starts {
    AtAHit {
        /// The running count of hits, over sources and then frames.
        hits: Vec<usize>,
        false_alarm_share: f64,
    },
    /// The weights of the window's cells.
    Unobserved(WeightedIndex<f64>),
}

impl MovieWorld {
    pub fn new(model: &Model, movie: HitMovie, playback: Playback) -> Result<Self> {
        let (window, origin) = (movie.shape(), movie.source_cell());
        let frames = ndarray::indices((movie.sources(), movie.frames()));
        if !model.protocol.start.is_at_a_hit() {
            let hits =
                |cell| frames.into_iter().filter(|&(s, t)| movie.level(s, t, cell) > 0).count();
            let weights =
                model.protocol.start_weights((window, origin), |cell| hits(cell) as f64)?;
            return Ok(Self {
                starts: Starts::Unobserved(WeightedIndex::new(weights)?),
                movie,
                playback,
                fields: None,
            });
        }
        let disc: Vec<Cell> =
            window.cells().filter(|&cell| model.protocol.is_too_near(cell - origin)).collect();
        let mut total = 0;
        let count = |(source, frame)| {
            let found = disc.iter().filter(|&&cell| movie.level(source, frame, cell) > 0);
            total += movie.hit_count(source, frame) - found.count();
            total
        };
        let hits: Vec<usize> = frames.into_iter().map(count).collect();
        ensure!(
            total > 0,
            "the threshold gives no hit away from the source, so no episode can start with {START} {}",
            model.protocol.start
        );
        let present: usize = (0..movie.sources()).map(|source| movie.present(source).len()).sum();
        let blanks = present * (window.size() - disc.len()) - total;
        let false_alarms = blanks as f64 * model.noise.false_alarm;
        let false_alarm_share =
            false_alarms / (false_alarms + total as f64 * (1.0 - model.noise.miss));
        Ok(Self {
            starts: Starts::AtAHit { hits, false_alarm_share },
            movie,
            playback,
            fields: None,
        })
    }

    /// Lets searchers sense the same frames' values, at their cell and `antennae` cells to each side.
    pub fn with_senses(self, fields: Fields, antennae: usize) -> Self {
        let across = self.movie.shape().moves().iter().skip(2).filter(|_| antennae > 0);
        let reach =
            |step: &Move| step.offset().components().map(|one| one * antennae as isize).into();
        let sensors = [Offset::default()].into_iter().chain(across.map(reach)).collect();
        Self { fields: Some((fields, sensors)), ..self }
    }

    pub(super) fn sense_layout(&self) -> SenseLayout {
        let layout = |(fields, sensors): &(Fields, Vec<_>)| SenseLayout {
            sensors: sensors.len(),
            has_wind: fields.has_wind(),
        };
        self.fields.as_ref().map(layout).unwrap_or_default()
    }

    #[inline]
    pub(super) fn senses(&self, trial: &Trial, offset: Offset) -> Senses {
        let mut senses = Senses::default();
        let Some((fields, sensors)) = &self.fields else { return senses };
        let frame = self.frame(trial, trial.time).index - self.playback.first_frame;
        // The centre comes last, so that its wind is the one that stays.
        for (concentration, &sensor) in senses.concentration.iter_mut().zip(sensors).rev() {
            (*concentration, senses.wind) =
                fields.at(trial.source, frame, self.cell(trial, offset + sensor));
        }
        if trial.mirrored {
            senses.wind[1] = 0.0 - senses.wind[1];
        }
        senses
    }

    pub fn searched(&self, tables: TableError) -> SearchedMovie {
        SearchedMovie {
            first_frame: self.playback.first_frame,
            frames: self.movie.frames(),
            sources: self.movie.sources(),
            flow_time: self.playback.flow_time,
            correlation_time: self.movie.correlation_time(),
            tables,
        }
    }

    pub(super) fn window(&self) -> (Shape, Cell) {
        (self.movie.shape(), self.movie.source_cell())
    }

    pub(super) fn start(&self, protocol: &Protocol, random: &mut Stream) -> Trial {
        let (movie, origin) = (&self.movie, self.movie.source_cell());
        let any_frame = |random: &mut Stream| {
            let most = (0..movie.sources()).map(|source| movie.present(source).len()).max();
            loop {
                let source = random.random_range(0..movie.sources());
                let place = random.random_range(0..most.expect("a movie has a source"));
                if let Some(&frame) = movie.present(source).get(place) {
                    break (source, frame);
                }
            }
        };
        let ((source, frame), cell, first_hit) = match &self.starts {
            Starts::Unobserved(cells) => {
                (any_frame(random), movie.shape().cell(random.sample(cells)), 0)
            }
            &Starts::AtAHit { false_alarm_share: share, .. }
                if share > 0.0 && random.random_bool(share) =>
            {
                loop {
                    let (source, frame) = any_frame(random);
                    let cell = movie.shape().cell(random.random_range(0..movie.shape().size()));
                    if movie.level(source, frame, cell) == 0 && !protocol.is_too_near(cell - origin)
                    {
                        break ((source, frame), cell, 1);
                    }
                }
            }
            Starts::AtAHit { hits, .. } => {
                let drawn = random.random_range(0..hits[hits.len() - 1]);
                let place = hits.partition_point(|&sum| sum <= drawn);
                let (source, frame) = (place / movie.frames(), place % movie.frames());
                let mut cells = movie
                    .hits_in(source, frame)
                    .filter(|&cell| !protocol.is_too_near(cell - origin));
                let cell = cells.nth(hits[place] - 1 - drawn).expect("the hit was counted");
                ((source, frame), cell, movie.level(source, frame, cell))
            }
        };
        let mirrored = random.random::<bool>() && self.playback.may_mirror;
        // A named place is the same for the searcher, whichever image of the flow it sees.
        let moved = mirrored && !matches!(protocol.start, Start::Cell(_) | Start::Region(..));
        Trial {
            source,
            start_frame: self.playback.first_frame + frame,
            mirrored,
            start: reflected(cell - origin, moved),
            first_hit,
            ..Trial::default()
        }
    }

    /// The frame shown after `time` moves.
    pub(super) fn frame(&self, trial: &Trial, time: usize) -> Frame {
        let Playback { first_frame, flow_time, .. } = self.playback;
        // The nudge keeps 0.29 × 100 from rounding down to 28.
        let elapsed = (flow_time * time as f64 + 1e-9) as usize;
        let (present, start) = (self.movie.present(trial.source), trial.start_frame - first_frame);
        let is_whole = present.len() == self.movie.frames();
        let place = if is_whole { start } else { present.partition_point(|&frame| frame < start) };
        let unlooped = place.saturating_add(elapsed);
        let looped = unlooped % present.len();
        let frame = if is_whole { looped } else { present[looped] };
        Frame { index: first_frame + frame, past_seam: unlooped >= present.len() }
    }

    #[inline]
    pub(super) fn level(&self, trial: &Trial, offset: Offset) -> usize {
        let frame = self.frame(trial, trial.time).index - self.playback.first_frame;
        self.cell(trial, offset).map_or(0, |cell| self.movie.level(trial.source, frame, cell))
    }

    /// Starts to fetch the present senses and the next level. Without a belief to update, waiting
    /// for those would be half of a step.
    #[inline]
    pub(super) fn prefetch(&self, trial: &Trial, offset: Offset) {
        let Some(((fields, _), cell)) = self.fields.as_ref().zip(self.cell(trial, offset)) else {
            return;
        };
        let frame = |time| self.frame(trial, time).index - self.playback.first_frame;
        fields.prefetch(trial.source, frame(trial.time), cell);
        self.movie.prefetch(trial.source, frame(trial.time + 1), cell);
    }

    /// The movie's cell that a searcher at `offset` sees.
    #[inline]
    fn cell(&self, trial: &Trial, offset: Offset) -> Option<Cell> {
        self.movie.source_cell().shifted(reflected(offset, trial.mirrored), self.movie.shape())
    }
}

fn reflected(offset: Offset, mirrored: bool) -> Offset {
    if mirrored { Transform::MIRROR.offset(offset) } else { offset }
}
