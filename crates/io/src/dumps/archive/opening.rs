//! Opening the arrays of one piece.

use anyhow::{Context, Result, ensure};

use super::{
    known::{OPEN_PMD, is_empty},
    listing::time_scale,
    reader::{ArrayReader, Column, IdSource, Input, Quantity},
    scheme::{ArrayAxes, Ids, Locator, Scheme, Timing},
};
use crate::{
    arrays::{Archive, pattern::Match},
    dumps::rows::Needs,
};

pub fn reader(file: &Archive, scheme: &Scheme, place: &Match, needs: Needs) -> Result<ArrayReader> {
    match (Opener { file, scheme, place, reader: ArrayReader::default() }).open(needs) {
        Err(_) if is_empty(file, place) => Ok(ArrayReader::default()),
        opened => opened,
    }
}

struct Opener<'a> {
    file: &'a Archive,
    scheme: &'a Scheme,
    place: &'a Match,
    reader: ArrayReader,
}

impl Opener<'_> {
    fn open(mut self, needs: Needs) -> Result<ArrayReader> {
        let scheme = self.scheme;
        for locator in &scheme.position {
            let mut coordinate = self.quantity(locator)?;
            if scheme.name == OPEN_PMD {
                self.add_offset(locator, &mut coordinate)?;
            }
            self.reader.position.push(coordinate);
        }
        if let Some(z) = scheme.absent.as_ref().map(|pattern| self.place.fill(pattern)) {
            ensure!(!self.file.has(&z), "it has {z}, but the first frame has no z");
        }
        if needs.positions {
            self.reader.weight = scheme.weight.as_ref().map(|at| self.quantity(at)).transpose()?;
        } else {
            self.reader.position.clear();
            self.reader.inputs.iter_mut().for_each(|input| input.used = None);
        }
        match &scheme.timing {
            Timing::OfRows(locator) => {
                let [scale, constant] = time_scale(self.file, &scheme.path(locator, self.place));
                self.reader.time =
                    Some(Quantity { constant, terms: vec![(self.column(locator)?, scale)] });
                self.reader.may_be_padded = scheme.column_names.is_none();
            }
            Timing::Ragged { counts, .. } => self.reader.frame_ends = self.ends(counts)?,
            _ => {}
        }
        self.reader.id = match scheme.id.as_ref().filter(|_| needs.ids) {
            Some(Ids::Stored(locator)) => Some(IdSource::Column(self.column(locator)?)),
            Some(Ids::Rows) => Some(IdSource::Rows),
            Some(Ids::Tracks(lengths)) => Some(IdSource::TrackEnds(self.ends(lengths)?)),
            None => None,
        };
        self.reader.source = scheme.source.as_ref().map(|at| self.column(at)).transpose()?;
        Ok(self.reader)
    }

    /// The row after each part of a ragged array.
    fn ends(&self, lengths: &str) -> Result<Vec<usize>> {
        let (path, mut end) = (self.place.fill(lengths), 0_usize);
        let mut add = |length: f64| {
            end = end.saturating_add(length as usize);
            end
        };
        let ends: Vec<usize> = self.file.numbers(&path)?.into_iter().map(&mut add).collect();
        let rows = self.reader.size[0];
        ensure!(end == rows, "{path} adds up to {end}, but there are {rows} positions");
        Ok(ends)
    }

    fn column(&mut self, locator: &Locator) -> Result<Column> {
        let path = self.scheme.path(locator, self.place);
        let axes = if let Locator::Dataset(_, axes) = *locator { axes } else { self.scheme.axes };
        let index = if let Locator::Column(index) = *locator { index } else { 0 };
        let input = match self.reader.inputs.iter().position(|input| input.array.name == path) {
            Some(input) => input,
            None => self.add_input(&path, axes)?,
        };
        let Input { array, used, .. } = &mut self.reader.inputs[input];
        let used = used.get_or_insert(index..index + 1);
        *used = used.start.min(index)..used.end.max(index + 1);
        let field = match locator {
            Locator::Field(name) => {
                let field = array.record.fields.iter().find(|field| field.name == *name);
                field.with_context(|| format!("{path} has no column {name}"))?
            }
            _ => array.record.number().context(path)?,
        };
        Ok(Column { input, index, field: field.clone() })
    }

    fn add_input(&mut self, path: &str, axes: ArrayAxes) -> Result<usize> {
        let (array, reversed) = self.file.array(path)?;
        let axes = if reversed { axes.reversed() } else { axes };
        let (shape, reader) = (&array.shape, &mut self.reader);
        ensure!(
            shape.len() == axes.rank
                && axes.column.is_none_or(|axis| shape[axis] == self.scheme.width),
            "{path} has the shape {shape:?}, which does not fit the layout of the first frame"
        );
        let size = [shape[axes.particle], axes.time.map_or(1, |axis| shape[axis])];
        match reader.inputs.first() {
            None => reader.size = size,
            Some(Input { array: first, .. }) => ensure!(
                size == reader.size || (size[0] == reader.size[0] && axes.time.is_none()),
                "{path} has the shape {shape:?}, but {} has {:?}",
                first.name,
                first.shape
            ),
        }
        reader.inputs.push(Input { array, axes, used: None });
        Ok(reader.inputs.len() - 1)
    }

    /// In openPMD it is a dataset or a constant, times its `unitSI`.
    fn quantity(&mut self, locator: &Locator) -> Result<Quantity> {
        if self.scheme.name != OPEN_PMD {
            return Ok(Quantity { constant: 0.0, terms: vec![(self.column(locator)?, 1.0)] });
        }
        let (file, path) = (self.file, self.scheme.path(locator, self.place));
        let number = |name| {
            file.number_attribute(&path, name).with_context(|| format!("{path} has no {name}"))
        };
        if !file.is_group(&path) {
            return Ok(Quantity {
                constant: 0.0,
                terms: vec![(self.column(locator)?, number("unitSI")?)],
            });
        }
        if self.reader.inputs.is_empty() {
            self.reader.size = [number("shape").unwrap_or(0.0) as usize, 1];
        }
        Ok(Quantity { constant: number("value")? * number("unitSI")?, terms: Vec::new() })
    }

    /// Adds openPMD's `positionOffset`, if this axis has one.
    fn add_offset(&mut self, position: &Locator, coordinate: &mut Quantity) -> Result<()> {
        let path = self.scheme.path(position, self.place);
        let (record, letter) = path.rsplit_once('/').context("a component is in a record")?;
        let path = format!("{record}Offset/{letter}");
        if self.file.has(&path) {
            let offset = self.quantity(&Locator::Dataset(path, ArrayAxes::default()))?;
            coordinate.constant += offset.constant;
            coordinate.terms.extend(offset.terms);
        }
        Ok(())
    }
}
