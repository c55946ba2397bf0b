//! From sections to a report's folder.

use std::path::{Path, PathBuf};

use anyhow::Result;
use plumetrace_base::{monitor::Monitor, usage::suggestion};
use rayon::prelude::*;

use super::{
    files::{self, File},
    html,
    listing::{INDEX, Listing},
    manifest::Manifest,
    section::{Item, Section},
    style::Style,
};

/// Returns the path of the index.
pub(super) fn write(
    manifest: &Manifest,
    mut sections: Vec<Section>,
    folder: &Path,
    monitor: &Monitor,
) -> Result<PathBuf> {
    let (style, listing) = (&manifest.style, Listing::of(folder)?);
    sections.retain(|section| !section.items.is_empty());
    restyle(&mut sections, style, monitor)?;
    let items: Vec<&Item> = sections.iter().flat_map(|section| &section.items).collect();
    let files = items.par_iter().map(|item| {
        monitor.check()?;
        files::of_item(item, style)
    });
    let mut files: Vec<File> = files.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
    files.push(File { name: INDEX.into(), bytes: html::index(manifest, &sections).into() });
    files::warn_of_missing_characters(&files, monitor);
    let files = files.iter().map(|file| (file.name.as_str(), &file.bytes[..]));
    listing.replace(folder, &files.collect(), monitor)?;
    Ok(folder.join(INDEX))
}

/// Which figures exist depends on the sweep, so settings for an absent one are only a warning.
fn restyle(sections: &mut [Section], style: &Style, monitor: &Monitor) -> Result<()> {
    let mut names = Vec::new();
    for item in sections.iter_mut().flat_map(|section| &mut section.items) {
        if let Item::Figure(figure) = item {
            figure.restyle(style)?;
            names.push(figure.name.as_str());
        }
    }
    for name in style.figures.keys().filter(|name| !names.contains(&name.as_str())) {
        let hint = suggestion(name, names.iter().copied());
        monitor.warn(format!("report.figures.{name} names no figure of this report{hint}"));
    }
    Ok(())
}
