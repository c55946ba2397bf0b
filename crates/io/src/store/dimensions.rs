//! Naming the axes of our datasets, as the dimension scales by which netCDF and xarray find them.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use hdf5::{
    Dataset, File, H5Type, Location, ObjectReference1, h5check,
    sync::sync,
    types::{VarLenArray, VarLenUnicode},
};
use hdf5_sys::{h5a, h5p::H5P_DEFAULT, h5t};
use plumetrace_base::geometry::{AXIS_NAMES, Cell, Shape};
use plumetrace_plume::movie::Units;

use super::h5::{read_text_attribute, write_text_attribute};

/// The unit of the lengths in a simulated plume's files.
const KOLMOGOROV_LENGTHS: &str = "η";

pub struct Dimensions<'a> {
    file: &'a File,
    /// The scale of each name, and the axes that it is attached to.
    scales: BTreeMap<String, (Dataset, Vec<Attachment>)>,
}

#[derive(Clone, Copy, H5Type)]
#[repr(C)]
struct Attachment {
    dataset: ObjectReference1,
    dimension: u32,
}

impl<'a> Dimensions<'a> {
    pub fn new(file: &'a File) -> Self {
        Self { file, scales: BTreeMap::new() }
    }

    /// Adds a dimension with these coordinates, unless it is there.
    pub fn add<T: H5Type>(&mut self, name: &str, coordinates: &[T], units: &str) -> Result<()> {
        if !self.scales.contains_key(name) {
            let scale = self.file.new_dataset_builder().with_data(coordinates).create(name)?;
            write_terminated(&scale, c"CLASS", "DIMENSION_SCALE")?;
            write_terminated(&scale, c"NAME", name)?;
            write_units(&scale, units)?;
            self.scales.insert(name.to_owned(), (scale, Vec::new()));
        }
        Ok(())
    }

    pub fn add_counted(&mut self, name: &str, length: usize) -> Result<()> {
        self.add(name, &Vec::from_iter(0..length as i64), "")
    }

    pub fn add_named<'n>(
        &mut self,
        name: &str,
        labels: impl Iterator<Item = &'n str>,
    ) -> Result<()> {
        self.add(name, &labels.map(str::parse).collect::<Result<Vec<VarLenUnicode>, _>>()?, "")
    }

    /// Adds x, y and z as distances from the source, and returns their names.
    pub fn add_space(
        &mut self,
        shape: Shape,
        source: Cell,
        units: Units,
    ) -> Result<&'static [&'static str]> {
        let (side, unit) = cell_side(units);
        for (axis, &cells) in shape.iter().enumerate() {
            let offset = |index: usize| (index as f64 - source.indices()[axis] as f64) * side;
            self.add(AXIS_NAMES[axis], &Vec::from_iter((0..cells).map(offset)), unit)?;
        }
        Ok(&AXIS_NAMES[..shape.axes()])
    }

    pub fn attach(&mut self, dataset: &str, names: &[impl AsRef<str>], units: &str) -> Result<()> {
        let (own, mut lists) = (self.file.reference(dataset)?, Vec::new());
        for (dimension, name) in (0..).zip(names.iter().map(AsRef::as_ref)) {
            let (_, attached) =
                self.scales.get_mut(name).with_context(|| format!("no dimension {name}"))?;
            attached.push(Attachment { dataset: own, dimension });
            lists
                .push(VarLenArray::<ObjectReference1>::from_slice(&[self.file.reference(name)?]));
        }
        let dataset = self.file.dataset(dataset)?;
        dataset.new_attr_builder().with_data(&lists).create("DIMENSION_LIST")?;
        write_units(&dataset, units)
    }

    pub fn finish(self) -> Result<()> {
        for (scale, attached) in self.scales.values().filter(|(_, attached)| !attached.is_empty()) {
            scale.new_attr_builder().with_data(attached).create("REFERENCE_LIST")?;
        }
        Ok(())
    }
}

/// A cell's side and its unit. That of other people's dumps is not known.
fn cell_side(units: Units) -> (f64, &'static str) {
    match (units.cell_cm, units.cell) {
        (Some(side), _) => (side, "cm"),
        (None, Some(side)) => (side, if units.is_simulated { KOLMOGOROV_LENGTHS } else { "" }),
        (None, None) => (1.0, "cells"),
    }
}

/// Whether one of our files is of a plume that we simulated.
pub fn is_simulated(file: &File) -> bool {
    let units = file.dataset("x").ok().and_then(|x| read_text_attribute(&x, "units").ok());
    units.as_deref() == Some(KOLMOGOROV_LENGTHS)
}

fn write_units(place: &Location, units: &str) -> Result<()> {
    if units.is_empty() { Ok(()) } else { write_text_attribute(place, "units", units) }
}

/// libhdf5 knows a scale only by text that ends with a zero, which the crate cannot write.
fn write_terminated(place: &Location, name: &std::ffi::CStr, text: &str) -> Result<()> {
    let (bytes, scalar) = ([text.as_bytes(), &[0]].concat(), hdf5::Dataspace::try_new(())?);
    // SAFETY: the lock is held, each id is owned as soon as it is made, and `bytes` has the type's size.
    sync(|| unsafe {
        let kind: hdf5::Datatype = hdf5::from_id(h5check(h5t::H5Tcopy(*h5t::H5T_C_S1))?)?;
        h5check(h5t::H5Tset_size(kind.id(), bytes.len()))?;
        let id = h5a::H5Acreate2(
            place.id(),
            name.as_ptr(),
            kind.id(),
            scalar.id(),
            H5P_DEFAULT,
            H5P_DEFAULT,
        );
        let attribute: hdf5::Attribute = hdf5::from_id(h5check(id)?)?;
        h5check(h5a::H5Awrite(attribute.id(), kind.id(), bytes.as_ptr().cast()))?;
        Ok(())
    })
}
