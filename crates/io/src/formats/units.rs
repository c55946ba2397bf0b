//! A movie's scales, as attributes of what was measured from it.

use anyhow::Result;
use hdf5::File;
use plumetrace_base::geometry::Indices;
use plumetrace_plume::movie::Units;

use crate::store::{is_simulated, write_attribute};

const NAMES: [&str; 4] = ["cell_cm", "frame_seconds", "cell", "slab"];

pub(super) fn write(file: &File, units: Units) -> Result<()> {
    for (name, value) in
        NAMES.into_iter().zip([units.cell_cm, units.frame_seconds, units.cell, units.slab])
    {
        value.map(|value| write_attribute(file, name, &value)).transpose()?;
    }
    if let Some((frame, bin)) = units.binning {
        file.new_attr_builder().with_data(&*frame).create("frame_pixels")?;
        write_attribute(file, "bin", &bin)?;
    }
    Ok(())
}

pub(super) fn read(file: &File) -> Units {
    let number = |name: &str| file.attr(name).ok()?.read_scalar::<f64>().ok();
    let frame =
        || Indices::try_from(file.attr("frame_pixels").ok()?.read_raw::<usize>().ok()?).ok();
    let binning = frame().zip(number("bin")).map(|(frame, bin)| (frame.into(), bin as usize));
    let [cell_cm, frame_seconds, cell, slab] = NAMES.map(number);
    Units { cell_cm, frame_seconds, cell, slab, is_simulated: is_simulated(file), binning }
}
