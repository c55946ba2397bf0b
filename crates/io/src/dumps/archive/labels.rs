//! Finding the times, ids, sources and weights that lie beside the positions.

use anyhow::{Result, bail};

use super::{
    known::{OPEN_PMD, PENCIL, absolute},
    scheme::{ArrayAxes, Ids, Locator, Scheme, Timing},
};
use crate::{
    arrays::{
        Archive, contents_hint,
        pattern::{Match, STEP},
    },
    dumps::{
        columns::{ID, SOURCE, TIME, WEIGHT, unused_weights},
        layout::{DumpLayout, NO_COLUMN, ROW},
    },
};

/// The lengths of a ragged array's frames, which need no times to be known for that.
const FRAME_LENGTHS: &str = "particle_count";
const TIME_VALUE: &str = "TimeValue";
const LENGTHS: [&str; 6] = [FRAME_LENGTHS, "rowSize", "rowsize", "row_size", "count", "counts"];

#[derive(Clone, Copy)]
pub(super) struct Labeller<'a> {
    pub file: &'a Archive,
    pub layout: &'a DumpLayout,
    pub sample: &'a Match,
    pub scheme: &'a Scheme,
}

impl Labeller<'_> {
    /// That of the array with the first coordinate.
    pub fn shape(self) -> Vec<usize> {
        self.shape_of(&self.scheme.first).unwrap_or(vec![0])
    }

    /// A constant of openPMD is a group, which tells the length that it would have.
    fn shape_of(self, pattern: &str) -> Option<Vec<usize>> {
        let path = self.sample.fill(pattern);
        self.file
            .shape(&path)
            .or_else(|| Some(vec![self.file.number_attribute(&path, "shape")? as usize]))
    }

    fn folder(&self) -> &str {
        let levels_up = if self.scheme.name == OPEN_PMD { 2 } else { 1 };
        self.scheme.first.rsplitn(levels_up + 1, '/').last().unwrap_or("")
    }

    /// The paths at which to look for what the user has named, or else for its usual names.
    fn places(self, given: &Option<String>, usual: &[&str]) -> Vec<String> {
        let beside = |name: &str| format!("{}/{name}", self.folder());
        match given.as_deref() {
            Some(NO_COLUMN | ROW) => Vec::new(),
            Some(name) if name.starts_with('/') => vec![name.to_owned()],
            Some(name) => vec![beside(name), absolute(name)],
            // Beside a series of datasets, such a name may be the source's position.
            None if self.folder().contains(STEP) != self.scheme.first.contains(STEP) => Vec::new(),
            None => usual
                .iter()
                .flat_map(|name| {
                    [name.to_string(), name.to_uppercase(), name[..1].to_uppercase() + &name[1..]]
                })
                .map(|name| beside(&name))
                .collect(),
        }
    }

    fn time_places(self) -> Vec<String> {
        let given = &self.layout.time_column;
        match given {
            None if self.sample.step.is_some() => Vec::new(),
            None if self.scheme.name == PENCIL => vec!["/time".to_owned()],
            None => [self.places(given, TIME), vec!["/time".to_owned()]].concat(),
            _ => self.places(given, TIME),
        }
    }

    /// Which of two axes with these lengths is time, if a dataset of times shows it.
    pub fn time_axis(self, lengths: &[usize]) -> Option<usize> {
        let &[rows, columns] = lengths else { return None };
        let dimensions =
            |pattern: &str, name| self.file.number_attributes(&self.sample.fill(pattern), name);
        self.time_places().iter().find_map(|times| match self.shape_of(times)?[..] {
            // Unless the dimensions say otherwise, each trajectory has a row of observations.
            [a, b] if [a, b] == [rows, columns] => {
                let names = self.file.dimension_names(&self.sample.fill(times));
                let named = |words: &[&str]| {
                    names.iter().take(2).position(|name| {
                        words.iter().any(|word| name.to_lowercase().starts_with(word))
                    })
                };
                let tracks = || named(&["traj", "part", "drifter", "float", "track"]);
                named(&["obs", "time", "step"])
                    .or_else(|| Some(1 - tracks()?))
                    .or((columns > 1).then_some(1))
            }
            [length] if rows != columns => lengths.iter().position(|&other| other == length),
            [length] if length == rows => {
                let ids =
                    [dimensions(times, "_Netcdf4Coordinates"), dimensions(times, "_Netcdf4Dimid")]
                        .concat();
                let axes = dimensions(&self.scheme.first, "_Netcdf4Coordinates");
                axes.iter().take(2).position(|id| Some(id) == ids.first())
            }
            _ => None,
        })
    }

    pub fn timing(self) -> Result<Timing> {
        let given = &self.layout.time_column;
        if let Some(column) = self.column(given) {
            return Ok(Timing::OfRows(column));
        }
        let (frames, lengths) =
            (self.scheme.axes.time.map(|axis| self.shape()[axis]), self.lengths());
        let found = self.time_places().into_iter().find_map(|times| {
            let shape = self.shape_of(&times)?;
            let size: usize = shape.iter().product();
            let of_frames =
                lengths.clone().filter(|counts| self.shape_of(counts).as_ref() == Some(&shape));
            match (frames, of_frames) {
                (Some(frames), _) if size == frames && shape.contains(&frames) => {
                    Some(Timing::OfFrames(times))
                }
                (None, Some(counts)) => Some(Timing::Ragged { counts, times: Some(times) }),
                (None, None) if size == 1 => Some(Timing::Single(times)),
                _ => self.of_rows(times).map(Timing::OfRows),
            }
        });
        let attribute = |name: &str| {
            let has_it = |group: &String| {
                self.file.number_attribute(&self.sample.fill(group), name).is_some()
            };
            let mut groups = std::iter::successors(Some(self.scheme.first.as_str()), |path| {
                Some(path.rsplit_once('/')?.0)
            });
            let group = groups.by_ref().map(absolute).find(has_it).filter(|_| frames.is_none())?;
            Some(Timing::Attribute(group, name.to_owned()))
        };
        Ok(match (found, given.as_deref()) {
            (Some(timing), _) => timing,
            (None, None) => match lengths
                .filter(|path| path.ends_with(FRAME_LENGTHS) && self.sample.step.is_none())
            {
                Some(counts) => Timing::Ragged { counts, times: None },
                None if self.has_time_values() => attribute(TIME_VALUE).unwrap_or(Timing::Implied),
                None => Timing::Implied,
            },
            (None, Some(NO_COLUMN)) => Timing::Implied,
            (None, Some(name)) => attribute(name).map_or_else(|| self.lacks(name, "times"), Ok)?,
        })
    }

    /// Whether each step of an H5Part file has a time. A writer may have left them all at 0.
    fn has_time_values(self) -> bool {
        let time = |step: &Match| self.file.number_attribute(&step.path, TIME_VALUE);
        let steps = self.file.find(self.folder()).unwrap_or_default();
        let times: Option<Vec<f64>> = steps.iter().map(time).collect();
        self.sample.step.is_some()
            && times.is_some_and(|times| match &times[..] {
                [_] => true,
                times => times.iter().any(|&time| time != times[0]),
            })
    }

    pub fn ids(self) -> Result<Option<Ids>> {
        let stored = self.label(&self.layout.id_column, ID, "ids")?.map(Ids::Stored);
        let are_tracks =
            self.layout.id_column.is_none() && matches!(self.timing()?, Timing::OfRows(_));
        Ok(stored.or_else(|| self.lengths().filter(|_| are_tracks).map(Ids::Tracks)))
    }

    pub fn source(self) -> Result<Option<Locator>> {
        self.label(&self.layout.source_column, SOURCE, "sources")
    }

    /// The weights if they are asked for, or else a warning if there are any.
    pub fn weight(self) -> Result<(Option<Locator>, Option<String>)> {
        let given = &self.layout.weight_column;
        Ok(match self.label(given, WEIGHT, "weights")? {
            Some(Locator::Dataset(path, _)) if given.is_none() => {
                (None, path.rsplit('/').next().map(unused_weights))
            }
            found => (found, None),
        })
    }

    /// A column by its index, or a dataset by its pattern or by its name beside the positions.
    fn label(self, given: &Option<String>, usual: &[&str], what: &str) -> Result<Option<Locator>> {
        let places = self.places(given, usual);
        let found = self
            .column(given)
            .or_else(|| places.iter().find_map(|path| self.of_rows(path.clone())));
        match given {
            Some(name) if found.is_none() && !places.is_empty() => self.lacks(name, what),
            _ => Ok(found),
        }
    }

    fn column(self, given: &Option<String>) -> Option<Locator> {
        given.as_ref()?.parse().ok().filter(|&index| index < self.scheme.width).map(Locator::Column)
    }

    /// The dataset, if it has a number for each particle, or for each particle and frame.
    fn of_rows(self, pattern: String) -> Option<Locator> {
        let (found, mut shape, axes) = (self.shape_of(&pattern)?, self.shape(), self.scheme.axes);
        if found == [shape[axes.particle]] {
            return Some(Locator::Dataset(pattern, ArrayAxes::default()));
        } else if found == shape && self.scheme.width <= 1 {
            return Some(Locator::Dataset(pattern, axes));
        }
        shape.remove(axes.column?);
        (found == shape).then(|| Locator::Dataset(pattern, axes.without_column()))
    }

    /// The list of lengths, if the positions are a ragged array.
    fn lengths(self) -> Option<String> {
        let folder = self.folder();
        let particles = self.shape()[self.scheme.axes.particle] as f64;
        let names = self
            .file
            .members(&self.sample.fill(folder))
            .ok()
            .filter(|_| !self.scheme.first.contains(STEP))?;
        names.into_iter().find_map(|name| {
            let pattern = format!("{folder}/{name}");
            let path = self.sample.fill(&pattern);
            let is_named = LENGTHS.contains(&name.as_str())
                || self.file.text_attribute(&path, "sample_dimension").is_some();
            let adds_up = || {
                self.file.numbers(&path).is_ok_and(|lengths| {
                    lengths.iter().filter(|length| !length.is_nan()).sum::<f64>() == particles
                })
            };
            (is_named && self.scheme.axes.time.is_none() && adds_up()).then_some(pattern)
        })
    }

    fn lacks<T>(self, name: &str, what: &str) -> Result<T> {
        bail!(
            "it has no {what} `{name}` that fit positions of the shape {:?}; {}",
            self.shape(),
            contents_hint(&self.file.contents()?)
        )
    }
}
