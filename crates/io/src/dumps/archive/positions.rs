//! Working out from one piece of a series how to read them all.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use plumetrace_base::settings::names::{AXES, COLUMNS};

use super::{
    OutputTimes,
    known::{
        KnownLayout, OPEN_PMD, SPELLINGS, absolute, find_pattern, is_empty, is_open_pmd, is_present,
    },
    labels::Labeller,
    scheme::{ArrayAxes, Ids, Locator, Scheme, Timing},
};
use crate::{
    arrays::{
        Archive, contents_hint,
        pattern::{AXIS, Match, STEP},
    },
    dumps::{
        columns::{Columns, are_degrees, degrees_warning},
        layout::{DumpLayout, NO_COLUMN, ROW},
    },
    foreign::{PANDAS_HDF5, Wanted},
};

/// An axis longer than this is taken to hold particles, if the other axis is not.
const MOST_COLUMNS: usize = 32;

struct PositionFinder<'a> {
    file: &'a Archive,
    layout: &'a DumpLayout,
    /// A piece that has particles.
    sample: Match,
    scheme: Scheme,
}

/// Nothing, if the file has only empty frames to go by.
pub(crate) fn find_scheme(path: &Path, layout: &DumpLayout) -> Result<Option<Scheme>> {
    let file = &Archive::open(path)?;
    let pattern = match find_pattern(file, path, layout) {
        // An iteration may have meshes alone.
        Err(_)
            if is_open_pmd(file)
                && !file.contents()?.iter().any(|entry| entry.path.contains("/position")) =>
        {
            return Ok(None);
        }
        found => found?,
    };
    let is_pmd = is_open_pmd(file) && pattern.ends_with("position/{axis}");
    let mut found = None;
    for arrays in spellings(file, &pattern, layout) {
        let mut places =
            file.find(&arrays[0])?.into_iter().filter(|place| is_present(file, place)).peekable();
        if places.peek().is_some() {
            found = Some((arrays, places.find(|place| !is_empty(file, place))));
            break;
        }
    }
    let (arrays, sample) = match found {
        Some((arrays, Some(sample))) => (arrays, sample),
        None if !is_pmd => {
            bail!("nothing in it fits {pattern}; {}", contents_hint(&file.contents()?))
        }
        _ => return Ok(None),
    };
    let known = KnownLayout::of(&pattern);
    let unknown = if file.hdf5().is_some() { "HDF5 arrays" } else { "NumPy arrays" };
    let name = if is_pmd { OPEN_PMD } else { known.map_or(unknown, |known| known.name) };
    let are_separate = arrays[0] != pattern;
    let scheme = Scheme { name, pattern, first: arrays[0].clone(), ..Scheme::default() };
    let mut finder = PositionFinder { file, layout, sample, scheme };
    let usual_axes = known.and_then(|known| known.axes);
    if are_separate {
        finder.locate_in_datasets(arrays)?;
    } else {
        let record = file.array(&finder.sample.path)?.0.record;
        let located = match record.is_table() {
            true => finder.locate_in_table(record.names(), path),
            false => finder.locate_in_array(usual_axes),
        };
        located.with_context(|| finder.sample.path.clone())?;
    }
    finder.finish(usual_axes.is_some()).map(Some)
}

/// The lists of arrays that `pattern` may stand for: one of all coordinates, or one for each.
fn spellings(file: &Archive, pattern: &str, layout: &DumpLayout) -> Vec<Vec<String>> {
    let path = |name: &str| {
        if name.starts_with('/') { name.to_owned() } else { pattern.replace(AXIS, name) }
    };
    if pattern.contains(',') && !file.has(pattern) {
        vec![
            pattern.split(',').map(|path| absolute(path.trim())).collect(),
            vec![pattern.to_owned()],
        ]
    } else if !pattern.contains(AXIS) {
        vec![vec![pattern.to_owned()]]
    } else if layout.columns.is_empty() {
        SPELLINGS.iter().map(|names| names.iter().map(|name| path(name)).collect()).collect()
    } else {
        vec![layout.columns.iter().map(|name| path(name)).collect()]
    }
}

impl PositionFinder<'_> {
    fn labeller(&self) -> Labeller<'_> {
        Labeller {
            file: self.file,
            layout: self.layout,
            sample: &self.sample,
            scheme: &self.scheme,
        }
    }

    fn shape(&self) -> Vec<usize> {
        self.labeller().shape()
    }

    fn locate_in_datasets(&mut self, mut arrays: Vec<String>) -> Result<()> {
        let exists = |pattern: &String| self.file.has(&self.sample.fill(pattern));
        if self.layout.columns.is_empty() && self.scheme.pattern.contains(AXIS) {
            let others = arrays.split_off(2);
            let third = others.iter().find(|pattern| exists(pattern));
            // A plane of openPMD may be that of x and z.
            if self.scheme.name == OPEN_PMD && third.is_some() && !exists(&arrays[1]) {
                arrays.pop();
            }
            self.scheme.absent = third.is_none().then(|| others[0].clone());
            arrays.extend(third.cloned());
        }
        ensure!(arrays.len() <= 3, "positions have at most three coordinates");
        if let Some(absent) = arrays.iter().find(|pattern| !exists(pattern)) {
            bail!(
                "it has no dataset {}; {}",
                self.sample.fill(absent),
                contents_hint(&self.file.contents()?)
            );
        }
        let shape = self.shape();
        let order =
            match (self.layout.axes.as_deref(), self.labeller().time_axis(&shape), &shape[..]) {
                (Some(order), ..) => order,
                (None, _, [_]) => "p",
                (None, Some(axis), [_, _]) => ["tp", "pt"][axis],
                (None, _, [_, 1]) => "pc",
                (None, _, [1, _]) => "cp",
                _ => bail!(
                    "{} has the shape {shape:?}: give {AXES} tp or pt, for time and particle",
                    self.sample.path
                ),
            };
        self.set_axes(order)?;
        ensure!(self.scheme.width <= 1, "with a dataset for each coordinate, {AXES} takes no c");
        let is_angle = |pattern: &String| {
            let unit = self.file.text_attribute(&self.sample.fill(pattern), "units");
            unit.is_some_and(|unit| unit.starts_with("degree"))
        };
        if arrays.iter().any(is_angle)
            || are_degrees(arrays.iter().flat_map(|path| path.rsplit('/').next()))
        {
            self.scheme.warnings.push(degrees_warning());
        }
        let axes = self.scheme.axes;
        self.scheme.position =
            arrays.into_iter().map(|pattern| Locator::Dataset(pattern, axes)).collect();
        Ok(())
    }

    fn locate_in_array(&mut self, usual_axes: Option<&str>) -> Result<()> {
        let (shape, columns) = (self.shape(), &self.layout.columns);
        let time_axis = self.labeller().time_axis(&shape[..shape.len().min(2)]);
        let order = match (self.layout.axes.as_deref().or(usual_axes), &shape[..]) {
            (Some(order), _) => order,
            (None, [_, 2 | 3]) => "pc",
            (None, &[rows, columns]) if rows > MOST_COLUMNS && columns <= MOST_COLUMNS => "pc",
            (None, &[2 | 3, particles]) if particles > MOST_COLUMNS => "cp",
            (None, [_, _, 2 | 3]) if time_axis.is_some() => ["tpc", "ptc"][time_axis.unwrap_or(0)],
            (None, [_]) => bail!(
                "it has one number for each particle: put {AXIS} in the pattern for x, y and z"
            ),
            (None, _) => bail!(
                "its shape {shape:?} does not say which axis is which: give {AXES} with p for particle, t for time and c for column, such as pc, tpc or ptc"
            ),
        };
        self.set_axes(order)?;
        let width = self.scheme.width;
        let indices: Option<Vec<usize>> = if columns.is_empty() {
            (width > 0 && (width <= 3 || usual_axes.is_some())).then(|| (0..width.min(3)).collect())
        } else {
            columns.iter().map(|name| name.parse().ok().filter(|&index| index < width)).collect()
        };
        let indices = indices.with_context(|| {
            format!(
                "it has {width} columns: give the indices of x, y and z, such as {COLUMNS} 0,1,2"
            )
        })?;
        self.scheme.position = indices.into_iter().map(Locator::Column).collect();
        Ok(())
    }

    fn locate_in_table(&mut self, names: Vec<String>, path: &Path) -> Result<()> {
        let columns = Columns::find(&names, self.layout);
        // Unless asked otherwise, pandas packs columns into blocks and pickles their names.
        let is_whole = |found: &Columns| found.time.is_some() && found.position.len() == 3;
        if names.iter().any(|name| name.starts_with("values_block_"))
            && self.layout.columns.is_empty()
            && !columns.as_ref().is_ok_and(is_whole)
        {
            bail!(PANDAS_HDF5.refusal(path, Wanted::Particles));
        }
        let (columns, scheme) = (columns?, &mut self.scheme);
        let field = |index: usize| Locator::Field(names[index].clone());
        scheme.name = "an HDF5 table";
        scheme.warnings = columns.warnings(&names, self.layout);
        scheme.position = columns.position.into_iter().map(field).collect();
        let time = columns
            .time
            .filter(|_| self.sample.step.is_none() || self.layout.time_column.is_some());
        scheme.timing = time.map_or(Timing::Implied, |index| Timing::OfRows(field(index)));
        scheme.id = columns.id.map(|index| Ids::Stored(field(index)));
        [scheme.source, scheme.weight] =
            [columns.source, columns.weight].map(|index| index.map(field));
        scheme.column_names = Some(names);
        self.set_axes(self.layout.axes.as_deref().unwrap_or("p"))
    }

    fn set_axes(&mut self, order: &str) -> Result<()> {
        let (axes, shape) = (ArrayAxes::parse(order)?, self.shape());
        ensure!(
            axes.rank == shape.len(),
            "the axes {order} do not fit the shape {shape:?}; check {AXES}"
        );
        ensure!(
            axes.time.is_none() || self.sample.step.is_none(),
            "the frames are given twice: by {STEP}, and by the t of {AXES}"
        );
        (self.scheme.axes, self.scheme.width) = (axes, axes.column.map_or(0, |axis| shape[axis]));
        Ok(())
    }

    /// Adds the times, ids, sources and weights that lie beside the positions.
    fn finish(mut self, usually_keeps_rows: bool) -> Result<Scheme> {
        if self.scheme.column_names.is_none() {
            let labeller = self.labeller();
            let (weight, unused) = labeller.weight()?;
            (self.scheme.timing, self.scheme.id, self.scheme.source) =
                (labeller.timing()?, labeller.ids()?, labeller.source()?);
            self.scheme.weight = weight;
            self.scheme.warnings.extend(unused);
        }
        let keeps_rows = match self.layout.id_column.as_deref() {
            Some(ROW) => true,
            Some(NO_COLUMN) if matches!(self.scheme.timing, Timing::OfRows(_)) => false,
            _ => usually_keeps_rows || self.scheme.axes.time.is_some(),
        };
        self.scheme.id = self.scheme.id.or(keeps_rows.then_some(Ids::Rows));
        self.scheme.output_times = OutputTimes::find(self.file, &self.scheme, &self.sample);
        Ok(self.scheme)
    }
}
