//! Movies in HDF5: one dataset, or one for each frame.

use std::{ops::Range, path::Path};

use anyhow::{Context, Result, bail, ensure};
use plumetrace_base::{
    ensure_usage,
    geometry::Indices,
    settings::names::{AXES, DATASET, SOURCE_CELL},
};
use plumetrace_plume::movie::{Axes, History, RawArray};

use super::{
    arrays::{Numbers, Stored},
    layout::MovieLayout,
};
use crate::{
    arrays::{Array, Entry, contents_hint, dimensions, list_contents, pattern},
    formats::gridded::{CONCENTRATION, MOVIE_FORMAT, STEP, VELOCITY},
    store::{is_simulated, open_hdf5, read_provenance},
};

/// Datasets of one shape, as an array whose first axis runs over them.
struct Series {
    file: hdf5::File,
    names: Vec<String>,
    shape: Vec<usize>,
    white: f64,
}

pub(super) fn open(path: &Path, layout: &MovieLayout) -> Result<Stored> {
    let file = open_hdf5(path)?;
    let ours = MOVIE_FORMAT.describes(&file, path)?;
    let mut name = match &layout.dataset {
        Some(name) => name.clone(),
        None if ours => CONCENTRATION.to_owned(),
        None => only_movie(list_contents(&file)?, layout)?,
    };
    pattern::validate(&name)?;
    if file.group(&name).is_ok() {
        name = format!("{name}/{}", pattern::STEP);
    }
    let found = pattern::find(&file, &name)?;
    let Some(first) = found.first().filter(|first| file.dataset(&first.path).is_ok()) else {
        bail!("it has no dataset {name}; {}", contents_hint(&list_contents(&file)?));
    };
    if let Some([a, b]) = found.array_windows().find(|[a, b]| a.step == b.step) {
        bail!("{} and {} are duplicates of one step", a.path, b.path);
    }
    let array = Numbers::new((Array::in_group(&file, &first.path)?, false))?;
    let source_cell = source_cell(&*file.dataset(&first.path)?).or(source_cell(&file));
    let history = history(path, [&*file.dataset(&first.path)?, &file]);
    if first.step.is_some() {
        let shape = [&[found.len()], array.shape()].concat();
        let axes = layout.axes.as_deref().with_context(|| {
            format!(
                "it does not say which axis of the frames {name}, each {:?}, is which: give {AXES}, such as xy or yx, where x is downwind",
                array.shape()
            )
        })?;
        let steps = found.iter().filter_map(|frame| frame.step).collect();
        let names = found.into_iter().map(|frame| frame.path).collect();
        let stored = Stored::new(Series { file, names, shape, white: array.white() }, layout);
        let (axes, history) = (Some(Axes::with_time_first(axes)), History { steps, ..history });
        return Ok(Stored { axes, source_cell, history, ..stored });
    }
    let as_ours = source_cell
        .filter(|cell| {
            (ours || first.path == CONCENTRATION) && array.shape().len() == cell.len() + 2
        })
        .map(|cell| "stxyz"[..cell.len() + 2].to_owned());
    if !ours {
        let axes = layout.axes.clone().or(as_ours);
        let stored = Stored { axes, source_cell, history, ..Stored::new(array, layout) };
        let dimensions = dimensions(&file.dataset(&first.path)?);
        return dimensions.and_then(|own| stored.described_by(&own)).context(first.path.clone());
    }
    let reframed =
        layout.source_pixel.is_some() || layout.bin.is_some() || !layout.shape.is_empty();
    ensure_usage!(
        reframed || layout.source_cell.is_none_or(|cell| Some(cell) == source_cell),
        "it was gridded with another source cell than {SOURCE_CELL} gives"
    );
    // `search` passes the same flags to a plain map as to its movie.
    let steps = file.dataset(STEP)?.read_raw::<f64>()?.into();
    let history = History { steps, is_simulated: is_simulated(&file), ..history };
    let velocity =
        VELOCITY.into_iter().filter(|name| file.link_exists(name)).map(String::from).collect();
    Ok(Stored { axes: as_ours, source_cell, history, velocity, ..Stored::new(array, layout) })
}

impl RawArray for Series {
    fn shape(&self) -> &[usize] {
        &self.shape
    }

    fn read(&self, region: &[Range<usize>], out: &mut [f32]) -> Result<()> {
        let places = out.chunks_exact_mut(out.len() / region[0].len());
        places.zip(&self.names[region[0].clone()]).try_for_each(|(place, name)| {
            let frame = Numbers::new((Array::in_group(&self.file, name)?, false))?;
            ensure!(
                frame.shape() == &self.shape[1..],
                "{name} has the shape {:?}, but the first frame has {:?}",
                frame.shape(),
                &self.shape[1..]
            );
            frame.read(&region[1..], place)
        })
    }

    /// Opening a dataset costs more than reading a part of it.
    fn granularity(&self, axis: usize) -> usize {
        if axis == 0 { 1 } else { self.shape[axis] }
    }

    fn white(&self) -> f64 {
        self.white
    }
}

/// The names of the datasets, and the patterns of the series, that could be a movie.
pub fn movie_candidates(entries: &[Entry]) -> Vec<String> {
    let numbers = entries.iter().filter(|entry| entry.record.number().is_ok());
    let mut names: Vec<String> = numbers
        .filter_map(|entry| match entry.shape.iter().filter(|&&length| length > 1).count() {
            // Three columns or fewer are coordinates.
            2 if entry.shape.len() == 2 => pattern::generalise(&entry.path)
                .filter(|_| entry.shape.iter().all(|&length| length > 3)),
            2.. => Some(entry.path.clone()),
            _ => None,
        })
        .collect();
    names.sort();
    names.dedup();
    names
}

/// Beside the velocity, the one candidate, or else the one dataset with as many axes as the layout names.
pub(super) fn only_movie(mut entries: Vec<Entry>, layout: &MovieLayout) -> Result<String> {
    let is_same = |a: &str, b: &str| a.trim_start_matches('/') == b.trim_start_matches('/');
    entries.retain(|entry| !layout.velocity.iter().any(|name| is_same(name, &entry.path)));
    let rank = layout.axes.as_ref().map(|axes| axes.replace(',', "").len());
    let fitting: Vec<_> = entries.iter().filter(|entry| Some(entry.shape.len()) == rank).collect();
    match (&movie_candidates(&entries)[..], &fitting[..]) {
        ([only], _) => Ok(only.clone()),
        ([], [only]) => Ok(only.path.clone()),
        _ => bail!("name its movie with {DATASET}; {}", contents_hint(&entries)),
    }
}

/// From the attributes that `grid` writes, at the first of `places` that has them.
fn history(path: &Path, places: [&hdf5::Location; 2]) -> History {
    let length = |name| {
        let found = places.iter().find_map(|place| place.attr(name).ok()?.read_scalar().ok());
        found.filter(|&length: &f64| length > 0.0 && length.is_finite())
    };
    // Only a layout has this key, and only a saved copy has a layout for its settings.
    let settings = read_provenance(path).map(|provenance| provenance.settings);
    let layout = settings.ok().filter(|settings| settings.get("dataset").is_some());
    // The attribute is 1 in a copy of a movie whose cells have no known size.
    let is_known = |&cell: &f64| {
        let says = |key| layout.as_ref().is_none_or(|layout| layout.get(key).is_some());
        cell != 1.0 || says("cell") || says("pixel_size")
    };
    History {
        cell: length("cell").filter(is_known),
        slab: length("slab"),
        layout,
        ..History::default()
    }
}

fn source_cell(place: &hdf5::Location) -> Option<Indices> {
    place.attr("source_cell").ok()?.read_raw::<usize>().ok()?.try_into().ok()
}
