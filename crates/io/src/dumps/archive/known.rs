//! Finding the paths at which a file keeps its particles.

use std::path::Path;

use anyhow::{Result, bail};
use plumetrace_base::settings::names::{COLUMNS, POSITIONS};

use super::hints::{position_candidates, series_of};
use crate::{
    arrays::{
        Archive, Entry, contents_hint,
        pattern::{AXIS, Match, SOURCE, STEP},
    },
    dumps::{columns::find_position, layout::DumpLayout},
    foreign::{PANDAS_HDF5, Wanted},
};

/// A layout that is recognised by its paths.
pub(super) struct KnownLayout {
    pub name: &'static str,
    /// `{source}` stands for the species.
    pattern: &'static str,
    /// Given where the positions are the first three columns, and a particle keeps its row.
    pub axes: Option<&'static str>,
}

pub(super) const OPEN_PMD: &str = "openPMD";
pub(super) const PENCIL: &str = "Pencil";
/// Datasets such as `/x` and `/y`, as netCDF files have them.
const AT_ROOT: &str = "/{axis}";
const KNOWN: [KnownLayout; 7] = [
    KnownLayout { name: "H5Part", pattern: "/Step#{step}/{axis}", axes: None },
    KnownLayout { name: "TurTLE/bfps", pattern: "/tracers{source}/state/{step}", axes: Some("pc") },
    KnownLayout {
        name: "TurTLE/bfps samples",
        pattern: "/tracers{source}/position/{step}",
        axes: Some("pc"),
    },
    KnownLayout { name: "older bfps", pattern: "/tracers{source}/state", axes: Some("tpc") },
    KnownLayout { name: PENCIL, pattern: "/part/{axis}p", axes: None },
    KnownLayout { name: PENCIL, pattern: "/stalker/{axis}p", axes: None },
    KnownLayout { name: "TURB-Lagr", pattern: "/traj3d", axes: Some("ptc") },
];
/// What `{axis}` may stand for: x, y, and then the first of the others that is there.
pub(super) const SPELLINGS: [&[&str]; 4] = [
    &["x", "y", "z"],
    &["X", "Y", "Z"],
    &["lon", "lat", "z", "depth", "altitude", "alt", "height"],
    &["longitude", "latitude", "z", "depth", "altitude", "alt", "height"],
];

impl KnownLayout {
    /// The layout of which `pattern` reads one species or all.
    pub fn of(pattern: &str) -> Option<&'static Self> {
        KNOWN.iter().find(|known| match known.pattern.split_once(SOURCE) {
            Some((before, after)) => pattern.starts_with(before) && pattern.ends_with(after),
            None => known.pattern == pattern,
        })
    }
}

pub(super) fn is_open_pmd(file: &Archive) -> bool {
    file.text_attribute("/", OPEN_PMD).is_some()
}

pub(super) fn is_present(file: &Archive, place: &Match) -> bool {
    // A constant component of openPMD is a group.
    let is_constant = || file.number_attribute(&place.path, "value").is_some();
    file.shape(&place.path).is_some() || is_constant() || is_empty(file, place)
}

/// Writers leave a frame without particles as empty datasets, or as a group with none.
pub(super) fn is_empty(file: &Archive, place: &Match) -> bool {
    match file.shape(&place.path) {
        Some(shape) => shape.contains(&0),
        None if file.is_group(&place.path) => {
            file.number_attribute(&place.path, "shape") == Some(0.0)
        }
        None => place.path.rsplit_once('/').is_some_and(|(folder, _)| {
            file.is_group(folder) && file.members(folder).is_ok_and(|names| names.is_empty())
        }),
    }
}

pub(super) fn find_pattern(file: &Archive, path: &Path, layout: &DumpLayout) -> Result<String> {
    if let Some(pattern) = &layout.positions {
        return Ok(format!("/{}", pattern.trim_start_matches('/')));
    }
    let mut found = recognised(file);
    let entries = if found.is_empty() { file.contents()? } else { Vec::new() };
    let tables: Vec<&Entry> = entries.iter().filter(|entry| entry.record.is_table()).collect();
    let has_position =
        |entry: &&&Entry| tables.len() == 1 || find_position(&entry.record.names(), layout).is_ok();
    found.extend(series_of(
        tables.iter().filter(has_position).map(|entry| entry.path.clone()).collect(),
    ));
    let (candidates, is_numpy) = (position_candidates(&entries), file.hdf5().is_none());
    match (&found[..], &entries[..]) {
        ([only], _) if is_pandas_blocks(file, only) => {
            bail!(PANDAS_HDF5.refusal(path, Wanted::Particles))
        }
        ([only], _) => Ok(only.clone()),
        ([], _) if layout.columns.first().is_some_and(|name| file.has(&absolute(name))) => {
            Ok(AT_ROOT.to_owned())
        }
        ([], [only]) if is_numpy => Ok(only.path.clone()),
        ([], _) if is_numpy && candidates.len() == 1 => Ok(candidates[0].clone()),
        ([], _) => {
            let likely = candidates.first().map(|pattern| format!(", perhaps '{pattern}'"));
            bail!(
                "its layout is unknown: give {POSITIONS}{}, or name a dataset for each axis with {COLUMNS}; {}",
                likely.unwrap_or_default(),
                contents_hint(&entries)
            )
        }
        (several, _) => bail!(
            "it has several sets of particles: choose with {POSITIONS}, or put {SOURCE} where they differ to take each as a source:\n  {}",
            several.join("\n  ")
        ),
    }
}

pub(super) fn absolute(path: &str) -> String {
    format!("/{}", path.trim_start_matches('/'))
}

/// A pattern for each species of the first known layout that the file has.
pub fn known_patterns(file: &hdf5::File) -> Vec<String> {
    recognised(&Archive::Hdf5(file.clone()))
}

fn recognised(file: &Archive) -> Vec<String> {
    let mut patterns = Vec::new();
    if is_open_pmd(file) {
        let attribute =
            |name, usual: &str| file.text_attribute("/", name).unwrap_or_else(|| usual.to_owned());
        let (base, particles) =
            (attribute("basePath", "/data/%T/"), attribute("particlesPath", "particles/"));
        let folder = format!("{}/{}", base.trim_end_matches('/'), particles.trim_matches('/'))
            .replace("%T", STEP);
        patterns =
            vec![format!("{folder}/{SOURCE}/position/{AXIS}"), format!("{folder}/position/{AXIS}")];
    }
    let patterns =
        patterns.iter().map(String::as_str).chain(KNOWN.iter().map(|known| known.pattern));
    let mut found =
        patterns.map(|pattern| species_of(file, pattern)).filter(|species| !species.is_empty());
    found
        .next()
        .or_else(|| has_tracks_at_root(file).then(|| vec![AT_ROOT.to_owned()]))
        .unwrap_or_else(|| pandas_frames(file))
}

fn species_of(file: &Archive, pattern: &str) -> Vec<String> {
    let mut patterns = Vec::new();
    for letter in ["x", "X"] {
        for place in file.find(&pattern.replace(AXIS, letter)).unwrap_or_default() {
            let pattern = pattern.replace(SOURCE, place.source.as_deref().unwrap_or(""));
            if !patterns.contains(&pattern) && is_present(file, &place) {
                patterns.push(pattern);
            }
        }
        if !patterns.is_empty() {
            break;
        }
    }
    patterns
}

/// The x and y of a movie are dimensions, or have fewer axes than it has.
fn has_tracks_at_root(file: &Archive) -> bool {
    SPELLINGS.iter().any(|names| {
        let [x, y] = [names[0], names[1]].map(absolute);
        file.shape(&x).is_some_and(|shape| {
            let is_field = |entry: &Entry| {
                entry.shape.iter().filter(|&&length| length > 3).count() > shape.len()
            };
            file.shape(&y).as_ref() == Some(&shape)
                && file.text_attribute(&x, "CLASS").as_deref() != Some("DIMENSION_SCALE")
                && file.contents().is_ok_and(|entries| {
                    !entries.iter().any(|entry| is_field(entry) || entry.record.is_table())
                })
        })
    })
}

/// The tables that pandas wrote, or the groups of its frames that have none.
fn pandas_frames(file: &Archive) -> Vec<String> {
    let names = if file.text_attribute("/", "PYTABLES_FORMAT_VERSION").is_some() {
        file.members("/")
    } else {
        Ok(Vec::new())
    };
    let frames = names.into_iter().flatten().map(|name| absolute(&name));
    let patterns =
        frames.filter_map(|group| match file.text_attribute(&group, "pandas_type")?.as_str() {
            "frame" => Some(group),
            "frame_table" => Some(format!("{group}/table")),
            _ => None,
        });
    series_of(patterns.collect())
}

fn is_pandas_blocks(file: &Archive, pattern: &str) -> bool {
    let places = file.find(pattern).unwrap_or_default();
    places.first().is_some_and(|place| file.text_attribute(&place.path, "pandas_type").is_some())
}
