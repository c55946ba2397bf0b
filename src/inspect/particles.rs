//! Describing particle dumps.

use std::path::Path;

use anyhow::Result;
use plumetrace_base::{monitor::Monitor, usage::quoted};
use plumetrace_io::dumps::{DumpLayout, Dumps, list_files};
use plumetrace_plume::movie::{Spacing, gridding::Extent};

use super::description::Description;

/// The suggested window has this many cells each way, with the source in the middle one.
const CELLS: usize = 33;

/// A NumPy file may as well hold a movie or a map, so this gives nothing unless it is particles.
pub(super) fn in_numpy(path: &Path, layout: &DumpLayout) -> Result<Option<Description>> {
    if *layout != DumpLayout::default() {
        return describe(path, layout).map(Some);
    }
    Ok(describe(path, layout).ok().filter(|found| found.facts["frames"] != 1))
}

pub(super) fn describe(path: &Path, layout: &DumpLayout) -> Result<Description> {
    let monitor = &Monitor::silent();
    let dumps = Dumps::open(&list_files(&[path.to_owned()])?, layout, monitor)?;
    let last = dumps.steps.len() - 1;
    let extent = dumps.extent(last, monitor)?;
    let spacing = Spacing::of(&dumps.steps);
    let flags =
        format!("{} {} -o movie.h5", layout_flags(layout), window_around(extent, dumps.dimensions));
    let mut description = Description::new("particle dumps")
        .fact("layout", dumps.layout)
        .fact("dimensions", dumps.dimensions)
        .fact("frames", dumps.steps.len())
        .fact("first_step", dumps.steps[0])
        .fact("last_step", dumps.steps[last])
        .fact("missing_steps", spacing.missing())
        .fact("sources", dumps.sources.len())
        .fact("last_frame", extent.to_string())
        .read_by("grid", path, &flags)
        .note("That window merely covers the last frame: put in your own source, cell and slab. Give all files of a series.");
    description.notes.extend(
        spacing
            .warning()
            .into_iter()
            .chain(dumps.unshared_step)
            .chain(dumps.warnings)
            .map(|fault| format!("Warning: {fault}.")),
    );
    Ok(description)
}

fn layout_flags(layout: &DumpLayout) -> String {
    let columns = (!layout.columns.is_empty()).then(|| layout.columns.join(","));
    let role = layout.files_are.map(|role| role.to_string());
    let flags = [
        ("positions", &layout.positions),
        ("axes", &layout.axes),
        ("columns", &columns),
        ("time-column", &layout.time_column),
        ("id-column", &layout.id_column),
        ("source-column", &layout.source_column),
        ("weight-column", &layout.weight_column),
        ("file-names", &layout.file_names),
        ("files-are", &role),
    ];
    let given = flags
        .iter()
        .filter_map(|(flag, value)| Some(format!("--{flag} {}", quoted(value.as_ref()?))));
    given.collect::<Vec<_>>().join(" ")
}

fn window_around(extent: Extent, dimensions: usize) -> String {
    let spans = extent.spans.map(|[low, high]| if low <= high { [low, high] } else { [0.0; 2] });
    let [x, y, z] = spans.map(|[low, high]| high - low);
    let cell = rounded_up(x.max(y) / (CELLS - 1) as f64);
    let centre =
        spans[..dimensions].iter().map(|[low, high]| format!("{:?}", low.midpoint(*high) as f32));
    let slab = if dimensions == 3 {
        format!(" --slab {:?}", rounded_up(z.max(cell.into())))
    } else {
        String::new()
    };
    let [middle, shape] =
        [CELLS / 2, CELLS].map(|cells| vec![cells.to_string(); dimensions.min(2)].join(","));
    format!(
        "--source {} --source-cell {middle} --shape {shape} --cell {cell:?}{slab}",
        centre.collect::<Vec<_>>().join(",")
    )
}

/// The next length with two digits, or 1 for none.
fn rounded_up(length: f64) -> f32 {
    let unit = 10f64.powf(length.log10().floor() - 1.0);
    if length > 0.0 { (((length / unit).floor() + 1.0) * unit) as f32 } else { 1.0 }
}
