//! netCDF's and CF's attributes that say what a stored number means.

use anyhow::{Result, ensure};
use hdf5::Dataset;

use super::{
    attributes::{number_attribute, text_attribute},
    scalar::{Kind, Number, Scalar},
};

const STRIP: usize = 256;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Packing {
    /// Stored numbers that stand for no value.
    missing: Vec<f64>,
    /// So do those outside this range.
    valid: [f64; 2],
    scale: f64,
    offset: f64,
}

impl Packing {
    const NONE: Self = Self {
        missing: Vec::new(),
        valid: [f64::NEG_INFINITY, f64::INFINITY],
        scale: 1.0,
        offset: 0.0,
    };

    pub fn scales(&self) -> bool {
        (self.scale, self.offset) != (1.0, 0.0)
    }

    /// As [`Scalar::gather`], but with the numbers that are meant.
    pub fn gather<T: Number>(&self, scalar: Scalar, bytes: &[u8], stride: usize, out: &mut [T]) {
        let (mut stored, [low, high]) = ([0.0; STRIP], self.valid);
        for (index, out) in out.chunks_mut(STRIP).enumerate() {
            let stored = &mut stored[..out.len()];
            scalar.gather(&bytes[index * STRIP * stride..], stride, stored);
            for &missing in &self.missing {
                stored
                    .iter_mut()
                    .for_each(|value| *value = if *value == missing { f64::NAN } else { *value });
            }
            for (out, &value) in out.iter_mut().zip(&*stored) {
                let is_valid = (low <= value) & (value <= high);
                *out = T::from_float(if is_valid {
                    value * self.scale + self.offset
                } else {
                    f64::NAN
                });
            }
        }
    }
}

/// Nothing if the numbers mean what they say. It may find that `scalar` is unsigned after all.
pub(super) fn describe_numbers(dataset: &Dataset, scalar: &mut Scalar) -> Result<Option<Packing>> {
    let names = dataset.attr_names()?;
    if names.is_empty() {
        return Ok(None);
    }
    let has = |name: &str| names.iter().any(|other| other == name);
    let numbers = |name: &str| if has(name) { number_attribute(dataset, name) } else { Vec::new() };
    let factor = |name: &str, default: f64| {
        let value = numbers(name).first().copied().filter(|value| value.is_finite());
        ensure!(value.is_some() || !has(name), "its attribute {name} is not a number");
        Ok(value.unwrap_or(default))
    };
    let is_netcdf = names.iter().any(|name| name.starts_with("_Netcdf4")) || has("DIMENSION_LIST");
    let default_fill = default_fill(*scalar).filter(|&fill| {
        // Other writers have dimensions too, and may mean the greatest integer.
        let is_set = || dataset.dcpl().ok().and_then(|list| list.fill_value_as()) == Some(fill);
        is_netcdf && !has("_FillValue") && (scalar.kind == Kind::Float || is_set())
    });
    if scalar.kind == Kind::Signed
        && has("_Unsigned")
        && text_attribute(dataset, "_Unsigned")
            .is_some_and(|text| text.eq_ignore_ascii_case("true"))
    {
        scalar.kind = Kind::Unsigned;
    }
    let as_stored = |value: f64| match (scalar.kind, scalar.size) {
        (Kind::Float, 4) => f64::from(value as f32),
        (Kind::Unsigned, size) if value < 0.0 => value + 256_f64.powi(size as i32),
        _ => value,
    };
    let missing = [numbers("_FillValue"), numbers("missing_value")].concat().into_iter();
    let range = numbers("valid_range");
    let bound = |end: usize, name| {
        range
            .get(end)
            .copied()
            .or(numbers(name).first().copied())
            .map_or(Packing::NONE.valid[end], as_stored)
    };
    let packing = Packing {
        missing: missing
            .chain(default_fill)
            .filter(|value| !value.is_nan())
            .map(as_stored)
            .collect(),
        valid: [bound(0, "valid_min"), bound(1, "valid_max")],
        scale: factor("scale_factor", 1.0)?,
        offset: factor("add_offset", 0.0)?,
    };
    Ok((packing != Packing::NONE).then_some(packing))
}

/// What netCDF writes for a masked value, unless the variable names another. Bytes have none.
fn default_fill(scalar: Scalar) -> Option<f64> {
    let values = 256_f64.powi(scalar.size as i32);
    match (scalar.kind, scalar.size) {
        (_, 1) | (Kind::Float, 2) => None,
        (Kind::Float, _) => Some(9.969_209_968_386_869e36),
        (Kind::Signed, _) => Some(1.0 - values / 2.0),
        (Kind::Unsigned, _) => Some(values - 1.0),
    }
}
