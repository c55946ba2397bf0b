//! Attributes of other programs' HDF5 files.

use hdf5::{
    Location,
    types::{FixedAscii, FixedUnicode, VarLenAscii, VarLenUnicode},
};

/// A text attribute in any of the four ways that HDF5 stores one.
pub(crate) fn text_attribute(place: &Location, name: &str) -> Option<String> {
    fn first<T: hdf5::H5Type + AsRef<[u8]>>(attribute: &hdf5::Attribute) -> Option<String> {
        Some(
            String::from_utf8_lossy(attribute.read_raw::<T>().ok()?.first()?.as_ref()).into_owned(),
        )
    }
    let attribute = place.attr(name).ok()?;
    first::<VarLenUnicode>(&attribute)
        .or_else(|| first::<VarLenAscii>(&attribute))
        .or_else(|| first::<FixedAscii<1024>>(&attribute))
        .or_else(|| first::<FixedUnicode<1024>>(&attribute))
}

/// Empty if there is no such attribute, or it is no number.
pub(super) fn number_attribute(place: &Location, name: &str) -> Vec<f64> {
    place.attr(name).and_then(|attribute| attribute.read_raw()).unwrap_or_default()
}
