//! The file of a plume's statistics.

use std::{collections::BTreeMap, path::Path};

use anyhow::{Context, Result, anyhow, ensure};
use hdf5::File;
use ndarray::Array2;
use plumetrace_base::geometry::{Cell, Indices, Shape};
use plumetrace_plume::statistics::{COORDINATES, SPACE, Statistics, VARIABLES};

use super::units;
use crate::{
    FileType,
    store::{
        Dimensions, Format, Provenance, create_hdf5, open_hdf5, read_text_attribute,
        write_attribute, write_text_attribute,
    },
};

pub const FORMAT: Format = Format { name: "statistics", version: 1 };
const PROBE_CELL: &str = "probe_cell";

pub fn is_statistics(path: &Path) -> Result<bool> {
    Ok(FileType::of(path).is_ok_and(FileType::is_hdf5)
        && FORMAT.describes(&open_hdf5(path)?, path)?)
}

pub fn save(statistics: &Statistics, path: &Path, provenance: &Provenance) -> Result<()> {
    let Statistics { shape, source_cell, ref probes, .. } = *statistics;
    create_hdf5(path, FORMAT, provenance, |file| {
        file.new_attr_builder().with_data(&*shape.indices(source_cell)).create("source_cell")?;
        write_text_attribute(file, "symmetry", statistics.symmetry.name())?;
        write_attribute(file, "threshold", &statistics.threshold)?;
        write_attribute(file, "frames", &statistics.frames)?;
        units::write(file, statistics.units)?;
        let mut dimensions = Dimensions::new(file);
        let space = dimensions.add_space(shape, source_cell, statistics.units)?;
        for (name, units) in COORDINATES {
            dimensions.add(name, &Vec::from_iter(statistics[name].iter().copied()), units)?;
        }
        dimensions.add_counted("probe", probes.len())?;
        dimensions.add_named("axis", space.iter().copied())?;
        let cells = Array2::from_shape_fn((probes.len(), space.len()), |(n, axis)| {
            probes[n].indices()[axis] as i64
        });
        file.new_dataset_builder().with_data(&cells).create(PROBE_CELL)?;
        dimensions.attach(PROBE_CELL, &["probe", "axis"], "")?;
        for (name, own, units) in VARIABLES {
            file.new_dataset_builder()
                .with_data(&statistics[name].as_standard_layout())
                .create(name)?;
            let names = own
                .iter()
                .flat_map(|name| if *name == SPACE { space } else { std::slice::from_ref(name) });
            dimensions.attach(name, &Vec::from_iter(names), units)?;
        }
        dimensions.finish()
    })
}

pub fn load(path: &Path) -> Result<Statistics> {
    read(&FORMAT.open(path)?)
        .with_context(|| format!("cannot read the statistics in {}", path.display()))
}

fn read(file: &File) -> Result<Statistics> {
    let dataset = |name: &str| file.dataset(name).with_context(|| format!("no dataset /{name}"));
    let shape = Shape::from(
        Indices::try_from(dataset("mean")?.shape()).ok().context("/mean must have 1 to 3 axes")?,
    );
    let cell = |indices: &[usize]| -> Result<Cell> {
        let indices = Indices::try_from(indices.to_vec()).ok();
        indices
            .and_then(|own| own.cell_in(shape))
            .context("the source or a probe is not a cell of the window")
    };
    let probes = dataset(PROBE_CELL)?
        .read_raw()?
        .chunks(shape.axes())
        .map(cell)
        .collect::<Result<Vec<_>>>()?;
    let mut arrays = BTreeMap::new();
    for (name, _) in COORDINATES {
        arrays.insert(name, dataset(name)?.read_1d()?.into_dyn());
    }
    for (name, own, _) in VARIABLES {
        let lengths = own.iter().flat_map(|&dimension| match dimension {
            SPACE => shape.to_vec(),
            "x" => vec![shape[0]],
            "probe" => vec![probes.len()],
            _ => vec![arrays[dimension].len()],
        });
        let (dataset, expected) = (dataset(name)?, Vec::from_iter(lengths));
        ensure!(
            dataset.shape() == expected,
            "/{name} has shape {:?}, not {expected:?}",
            dataset.shape()
        );
        arrays.insert(name, dataset.read_dyn()?);
    }
    Ok(Statistics {
        shape,
        source_cell: cell(&file.attr("source_cell")?.read_raw()?)?,
        symmetry: read_text_attribute(file, "symmetry")?
            .parse()
            .map_err(|cause: String| anyhow!(cause))?,
        threshold: file.attr("threshold")?.read_scalar()?,
        units: units::read(file),
        frames: file.attr("frames")?.read_scalar()?,
        probes,
        arrays,
    })
}
