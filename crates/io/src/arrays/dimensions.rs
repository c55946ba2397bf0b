//! The names and coordinates of an array's axes, as netCDF and xarray keep them.

use anyhow::{Context, Result};
use hdf5::{
    Dataset, ObjectReference1, ReferencedObject,
    types::{VarLenArray, VarLenAscii, VarLenUnicode},
};

use super::{array::Array, attributes::text_attribute, h5::is_bare_dimension};

/// One axis of an array. Each part is empty where the array does not say.
#[derive(Clone, Debug, Default)]
pub struct Dimension {
    /// Such as `time` or `x`.
    pub name: String,
    /// CF's attribute `axis`: `T`, `X`, `Y` or `Z`.
    pub axis: String,
    /// Such as `cm` or `seconds since 2020-01-01`.
    pub units: String,
    /// The position or time at each index. A missing one is NaN.
    pub coordinates: Vec<f64>,
}

/// The dataset of each axis's coordinates, which HDF5 calls its scale.
fn scales(dataset: &Dataset) -> Vec<Option<Dataset>> {
    let lists = dataset.attr("DIMENSION_LIST").and_then(|lists| lists.read_raw());
    let first = |list: VarLenArray<ObjectReference1>| match dataset
        .file()
        .ok()?
        .dereference(list.first()?)
        .ok()?
    {
        ReferencedObject::Dataset(scale) => Some(scale),
        _ => None,
    };
    let scales = lists.unwrap_or_default().into_iter().map(first);
    scales.chain(std::iter::repeat_with(|| None)).take(dataset.ndim()).collect()
}

/// Each axis's label, or else the name of its scale.
pub(super) fn dimension_names(dataset: &Dataset) -> Vec<String> {
    fn labels<T: hdf5::H5Type + AsRef<str>>(dataset: &Dataset) -> Option<Vec<String>> {
        let labels = dataset.attr("DIMENSION_LABELS").ok()?.read_raw::<T>().ok()?;
        Some(labels.iter().map(|label| label.as_ref().to_owned()).collect())
    }
    let labels = labels::<VarLenAscii>(dataset).or_else(|| labels::<VarLenUnicode>(dataset));
    let name = |(axis, scale): (usize, Option<Dataset>)| {
        let label = labels.iter().flatten().nth(axis).filter(|label| !label.is_empty()).cloned();
        label.or_else(|| Some(scale?.name().rsplit('/').next()?.to_owned())).unwrap_or_default()
    };
    scales(dataset).into_iter().enumerate().map(name).collect()
}

pub fn dimensions(dataset: &Dataset) -> Result<Vec<Dimension>> {
    let describe = |(name, scale): (String, Option<Dataset>)| -> Result<Dimension> {
        let has_values = |scale: &Dataset| !is_bare_dimension(scale) && scale.ndim() == 1;
        let Some(scale) = scale.filter(has_values) else {
            return Ok(Dimension { name, ..Dimension::default() });
        };
        let [axis, units] =
            ["axis", "units"].map(|name| text_attribute(&scale, name).unwrap_or_default());
        let array = Array::of_dataset(scale, &name).ok();
        // The coordinates of channels may be their names.
        let numbers = array.filter(|array| array.record.number().is_ok());
        let coordinates = numbers.map_or(Ok(Vec::new()), |array| array.read_all());
        let coordinates = coordinates.with_context(|| format!("cannot read its {name}"))?;
        Ok(Dimension { name, axis, units, coordinates })
    };
    dimension_names(dataset).into_iter().zip(scales(dataset)).map(describe).collect()
}
