//! The file of likelihood tables.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use hdf5::File;
use ndarray::{ArrayD, ArrayViewD, Dimension, Zip};
use plumetrace_base::{
    geometry::{Indices, Shape},
    monitor::Monitor,
};
use plumetrace_plume::likelihood::{
    Counted, Counts, DetectionMap, Estimate, Fit, Histogram, MAX_HISTORY, MAX_LEVELS, MapRequest,
    PARTS, Sampling, Tables,
};

use super::units;
use crate::store::{
    Dimensions, Format, Provenance, create_hdf5, read_text_attribute, write_attribute,
    write_text_attribute,
};

pub const FORMAT: Format = Format { name: "tables", version: 2 };
const BY_PART: &str = "level_count_by_part";
/// Hits may exceed samples by this share, through the rounding of a fractional lag.
const ROUNDING: f64 = 1e-9;

pub fn load(path: &Path) -> Result<Tables> {
    read_part(path, None)
}

/// Reads no more than a model of this kind needs.
pub(super) fn load_map(
    path: &Path,
    request: MapRequest,
    monitor: &Monitor,
) -> Result<DetectionMap> {
    let tables = read_part(path, Some(request.history))?;
    let map = DetectionMap::of_tables(&tables, request, monitor);
    map.with_context(|| path.display().to_string())
}

pub fn save(tables: &Tables, path: &Path, provenance: &Provenance) -> Result<()> {
    let as_first_release = tables.shape.axes() == 2
        && tables.level_counts.is_empty()
        && !tables.hit.value.iter().any(|share| share.is_nan());
    let format = Format { version: if as_first_release { 1 } else { 2 }, ..FORMAT };
    create_hdf5(path, format, provenance, |file| {
        write_attributes(file, tables)?;
        let mut dimensions = Dimensions::new(file);
        let space = dimensions.add_space(tables.shape, tables.source_cell, tables.units)?;
        let mut label = |name: &str, shape: &[usize]| {
            let leading = leading_dimensions(name, shape.len() - space.len());
            for (own, &length) in leading.iter().zip(shape) {
                match own.starts_with("move") {
                    true => dimensions
                        .add_named(own, tables.shape.moves().iter().map(|step| step.name()))?,
                    false => dimensions.add_counted(own, length)?,
                }
            }
            let names = leading.iter().map(String::as_str).chain(space.iter().copied());
            dimensions.attach(name, &Vec::from_iter(names), "")
        };
        if let Some(Sampling { correlation_time, blocks, level_counts }) = &tables.sampling {
            write_attribute(file, "correlation_time", correlation_time)?;
            write_attribute(file, "blocks", blocks)?;
            let shape = [&[PARTS, tables.thresholds.len() + 1], &*tables.shape].concat();
            file.new_dataset_builder()
                .with_data(&level_counts.to_shape(&*shape)?)
                .create(BY_PART)?;
            label(BY_PART, &shape)?;
        }
        let write = |name: &str, array: ArrayViewD<f64>| -> Result<()> {
            file.new_dataset_builder().with_data(&array.as_standard_layout()).create(name)?;
            label(name, array.shape())
        };
        each_array(tables, |_| true, write)?;
        dimensions.finish()
    })
}

/// The names of a dataset's `count` axes before those of space.
fn leading_dimensions(name: &str, count: usize) -> Vec<String> {
    let names: &[&str] = match name {
        BY_PART => &["part", "observation"],
        _ if name.starts_with("level") => {
            let back = |steps: usize| if steps == 1 { String::new() } else { format!("_{steps}") };
            let history = (1..=count / 2).rev().map(back);
            let history =
                history.flat_map(|back| [format!("previous_level{back}"), format!("move{back}")]);
            return history.chain(["observation".to_owned()]).collect();
        }
        _ => &["previous_hit", "move"][2 - count..],
    };
    names.iter().map(ToString::to_string).collect()
}

/// Shows each dataset whose name is `wanted` to `visit`.
pub fn each_array(
    tables: &Tables,
    wanted: impl Fn(&str) -> bool,
    mut visit: impl FnMut(&str, ArrayViewD<f64>) -> Result<()>,
) -> Result<()> {
    let mut offer = |name: &str, array: &dyn Fn() -> Option<ArrayD<f64>>| {
        wanted(name).then(array).flatten().map_or(Ok(()), |array| visit(name, array.view()))
    };
    offer("fit", &|| tables.fitted())?;
    offer("residual", &|| tables.residual())?;
    for order in 0..tables.level_counts.len() {
        offer(&level_name(order), &|| tables.level_given(order))?;
    }
    let counts = |order| Some((format!("{}_count", level_name(order)), tables.level_count(order)?));
    let Tables { hit, hit_counts, hit_given, hit_given_counts, alpha, .. } = tables;
    let groups = [
        ("hit", [&hit.parts()[..], &hit_counts.parts()].concat()),
        ("hit_given", [&hit_given.parts()[..], &hit_given_counts.parts()].concat()),
        ("alpha", alpha.parts().into()),
    ];
    let parts = groups.into_iter().flat_map(|(name, parts)| {
        parts.into_iter().map(move |(suffix, array)| (format!("{name}{suffix}"), array.view()))
    });
    let stored = parts.chain((0..).map_while(counts));
    stored.filter(|(name, _)| wanted(name)).try_for_each(|(name, array)| visit(&name, array))
}

fn level_name(order: usize) -> String {
    match order {
        0 => "level".into(),
        1 => "level_given".into(),
        _ => format!("level_given_{order}"),
    }
}

fn write_attributes(file: &File, tables: &Tables) -> Result<()> {
    let source_cell = tables.shape.indices(tables.source_cell);
    let source_cell: Vec<u64> = source_cell.iter().map(|&index| index as u64).collect();
    file.new_attr_builder().with_data(&source_cell).create("source_cell")?;
    write_text_attribute(file, "symmetry", tables.symmetry.name())?;
    write_text_attribute(file, "counted", &serde_json::to_string(&tables.counted)?)?;
    let numbers = [
        ("threshold", Some(tables.threshold())),
        ("lag", Some(tables.lag)),
        ("fit_rate", tables.fit.map(|fit| fit.rate)),
        ("fit_wind", tables.fit.map(|fit| fit.wind)),
        ("fit_length", tables.fit.map(|fit| fit.length)),
    ];
    for (name, number) in numbers {
        number.map(|number| write_attribute(file, name, &number)).transpose()?;
    }
    units::write(file, tables.units)?;
    if !tables.level_counts.is_empty() {
        file.new_attr_builder().with_data(&tables.thresholds).create("levels")?;
    }
    if !tables.held_out.is_empty() {
        file.new_attr_builder().with_data(&tables.held_out).create("held_out_log_likelihood")?;
    }
    if let Some(Histogram { edges, counts, beyond }) = &tables.histogram {
        file.new_attr_builder().with_data(edges).create("histogram_edges")?;
        file.new_attr_builder().with_data(counts).create("histogram_counts")?;
        write_attribute(file, "histogram_beyond", beyond)?;
    }
    Ok(())
}

/// For a model of some `history`, the intervals, α and the higher orders are left empty.
fn read_part(path: &Path, history: Option<usize>) -> Result<Tables> {
    let reader = Reader(FORMAT.open(path)?);
    reader.tables(history).with_context(|| format!("cannot read the tables in {}", path.display()))
}

struct Reader(File);

impl Reader {
    fn tables(&self, history: Option<usize>) -> Result<Tables> {
        let sides = self.0.dataset("hit").context("no dataset /hit")?.shape();
        let shape =
            Shape::from(Indices::try_from(sides).ok().context("/hit must have 1 to 3 axes")?);
        let source_cell = Indices::try_from(self.0.attr("source_cell")?.read_raw::<usize>()?).ok();
        let source_cell = source_cell.and_then(|cell| cell.cell_in(shape));
        let symmetry = read_text_attribute(&self.0, "symmetry")?.to_lowercase();
        let moves = [&[shape.moves().len()], &*shape].concat();
        let pairs = [&[2], &*moves].concat();
        let estimate = |name: &str, shape: &[usize]| -> Result<Estimate> {
            let part = |suffix: &str| match history.is_none() || (name, suffix) == ("hit", "") {
                true => self.array(&format!("{name}{suffix}"), shape),
                false => Ok(ArrayD::zeros(vec![0])),
            };
            Ok(Estimate { value: part("")?, low: part("_low")?, high: part("_high")? })
        };
        let (hit, hit_counts) = (estimate("hit", &shape)?, self.counts("hit", &shape)?);
        ensure!(
            Zip::from(&hit.value).and(&hit_counts.samples).all(|share, &samples| {
                (0.0..=1.0).contains(share) || (share.is_nan() && samples == 0.0)
            }),
            "/hit holds a value that is no probability"
        );
        let thresholds =
            self.list("levels")?.map_or_else(|| self.number("threshold").map(|c| vec![c]), Ok)?;
        ensure!(
            (1..MAX_LEVELS).contains(&thresholds.len()) && thresholds.is_sorted_by(|a, b| a < b),
            "the attribute `levels` is not a rising list"
        );
        let fit = || -> Result<Fit> {
            let [rate, wind, length] =
                ["fit_rate", "fit_wind", "fit_length"].map(|name| self.number(name));
            Ok(Fit { rate: rate?, wind: wind?, length: length? })
        };
        Ok(Tables {
            shape,
            source_cell: source_cell.context("source_cell is not a cell of the window")?,
            symmetry: symmetry.parse().map_err(|cause: String| anyhow!(cause))?,
            lag: self.number("lag")?,
            units: units::read(&self.0),
            hit,
            hit_counts,
            hit_given: estimate("hit_given", &pairs)?,
            hit_given_counts: self.counts("hit_given", &pairs)?,
            alpha: estimate("alpha", &moves)?,
            fit: self.0.link_exists("fit").then(fit).transpose()?,
            level_counts: self.level_counts(shape, thresholds.len() + 1, history)?,
            sampling: self
                .0
                .link_exists(BY_PART)
                .then(|| self.sampling(shape, thresholds.len() + 1))
                .transpose()?,
            thresholds,
            held_out: self.list("held_out_log_likelihood")?.unwrap_or_default(),
            histogram: self.histogram()?,
            counted: self.counted()?,
        })
    }

    fn sampling(&self, shape: Shape, levels: usize) -> Result<Sampling> {
        let counts = self.tally(BY_PART, &[&[PARTS, levels], &*shape].concat())?;
        Ok(Sampling {
            correlation_time: self.number("correlation_time")?,
            blocks: self.number("blocks")? as usize,
            level_counts: counts.mapv(|count| count as f32).into_shape_with_order((
                PARTS,
                levels,
                shape.size(),
            ))?,
        })
    }

    /// Where `counted` lacks the movies' layouts, they all had the one in the settings.
    fn counted(&self) -> Result<Vec<Counted>> {
        let text = |name, absent: &str| read_text_attribute(&self.0, name).unwrap_or(absent.into());
        let mut counted: Vec<Counted> =
            serde_json::from_str(&text("counted", "[]")).context("the attribute `counted`")?;
        let settings: serde_json::Value =
            serde_json::from_str(&text("settings", "")).unwrap_or_default();
        for movie in counted.iter_mut().filter(|movie| movie.origin.layout.is_null()) {
            movie.origin.layout = settings["layout"].clone();
        }
        Ok(counted)
    }

    fn level_counts(
        &self,
        shape: Shape,
        levels: usize,
        history: Option<usize>,
    ) -> Result<Vec<ndarray::Array3<f64>>> {
        let names =
            (0..=history.unwrap_or(MAX_HISTORY)).map(|k| (k, format!("{}_count", level_name(k))));
        let needed = |(order, name): &(usize, String)| {
            self.0.link_exists(name) || (levels > 2 && *order < 2)
        };
        let read = |(order, name): (usize, String)| {
            let counts = self.tally(&name, &Tables::level_axes(shape, levels, order))?;
            let contexts = counts.len() / (levels * shape.size());
            Ok(counts.into_shape_with_order((contexts, levels, shape.size()))?)
        };
        names.take_while(needed).map(read).collect()
    }

    fn histogram(&self) -> Result<Option<Histogram>> {
        let Some(edges) = self.list("histogram_edges")? else { return Ok(None) };
        let counts: Vec<u64> = self.0.attr("histogram_counts")?.read_raw()?;
        ensure!(counts.len() + 1 == edges.len(), "the histogram's edges do not fit its counts");
        Ok(Some(Histogram { edges, counts, beyond: self.number("histogram_beyond")? as u64 }))
    }

    fn counts(&self, name: &str, shape: &[usize]) -> Result<Counts> {
        let hits = self.tally(&format!("{name}_count"), shape)?;
        let samples = self.tally(&format!("{name}_samples"), shape)?;
        ensure!(
            Zip::from(&hits).and(&samples).all(|&hits, samples| hits <= samples * (1.0 + ROUNDING)),
            "/{name}_count exceeds /{name}_samples"
        );
        Ok(Counts { hits, samples })
    }

    fn tally(&self, name: &str, shape: &[usize]) -> Result<ArrayD<f64>> {
        let counts = self.array(name, shape)?;
        let is_wrong = |count: &f64| !(0.0..f64::INFINITY).contains(count);
        if counts.iter().any(is_wrong)
            && let Some((index, count)) = counts.indexed_iter().find(|(_, count)| is_wrong(count))
        {
            anyhow::bail!(
                "/{name}{:?} is {count}, but a count is finite and not negative",
                index.slice()
            );
        }
        Ok(counts)
    }

    fn array(&self, name: &str, shape: &[usize]) -> Result<ArrayD<f64>> {
        let dataset = self.0.dataset(name).with_context(|| format!("no dataset /{name}"))?;
        ensure!(dataset.shape() == shape, "/{name} has shape {:?}, not {shape:?}", dataset.shape());
        Ok(dataset.read_dyn()?)
    }

    fn number(&self, name: &str) -> Result<f64> {
        let value = self.0.attr(name).and_then(|attribute| attribute.read_scalar());
        value.with_context(|| format!("no attribute `{name}`"))
    }

    fn list(&self, name: &str) -> Result<Option<Vec<f64>>> {
        let values = self.0.attr(name).ok().map(|attribute| attribute.read_raw());
        values.transpose().with_context(|| format!("the attribute `{name}`"))
    }
}

#[cfg(test)]
mod tests {
    use plumetrace_base::geometry::Cell;
    use plumetrace_plume::likelihood::Symmetry;

    use super::*;

    fn stored(name: &str) -> std::path::PathBuf {
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/formats").join(name)
    }

    #[test]
    fn version_1_opens_whole_and_a_newer_version_is_refused() {
        let tables = load(&stored("tables-v1.h5")).unwrap();
        assert_eq!((tables.source_cell, tables.symmetry), (Cell::new(1, 1), Symmetry::Mirror));
        assert_eq!((tables.hit.value[[2, 1]], tables.hit_counts.samples[[2, 1]]), (0.5, 80.0));
        assert!((tables.fit.unwrap().length - 1.451).abs() < 1e-3);

        let folder = tempfile::tempdir().unwrap();
        let newer = folder.path().join("newer.h5");
        std::fs::copy(stored("tables-v1.h5"), &newer).unwrap();
        File::open_rw(&newer).unwrap().attr("format_version").unwrap().write_scalar(&3u32).unwrap();
        let error = load(&newer).unwrap_err().to_string();
        assert!(error.contains("newer.h5 has tables format version 3"), "{error}");
    }
}
