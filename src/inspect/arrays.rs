//! Describing other people's arrays, which may be particles, movies or likelihood maps.

use std::{fs::File, io::Read, path::Path};

use anyhow::{Context, Result};
use plumetrace_base::{monitor::Monitor, settings::Spelling, usage::quoted};
use plumetrace_io::{
    arrays::{Array, Entry, list_npz, pattern},
    dumps::{DumpLayout, known_patterns, position_candidates},
    formats::{self, movie::movie_candidates},
    store::Hdf5File,
};

use super::{
    description::Description,
    movies::{THRESHOLD_FLAGS, placed},
    particles,
};

const MOVIE_NOTE: &str = "For a movie, ORDER names the axes of the shape shown, such as txy or xyt: t is time, x downwind, y and any z crosswind, and s the source. I,J is the source's cell along x and y.";
const WINDOW_FLAGS: &str =
    "--source X,Y,Z --source-cell I,J --shape NX,NY --cell D --slab H -o movie.h5";

pub(super) fn hdf5(
    path: &Path,
    file: &Hdf5File,
    entries: &[Entry],
    layout: &DumpLayout,
    from_matlab: bool,
    monitor: &Monitor,
) -> Result<Description> {
    let known = known_patterns(file);
    if known.len() == 1 || *layout != DumpLayout::default() {
        return particles::describe(path, layout);
    }
    let as_particles = |pattern: &String| {
        particles::describe(
            path,
            &DumpLayout { positions: Some(pattern.clone()), ..layout.clone() },
        )
    };
    let (positions, movies) = if known.is_empty() {
        (position_candidates(entries), movie_candidates(entries))
    } else {
        (known, Vec::new())
    };
    if let ([only], []) = (&positions[..], &movies[..])
        && let Ok(description) = as_particles(only)
    {
        return Ok(description);
    }
    if let Ok(movie) = formats::movie::open(path, &Default::default(), &Monitor::silent()) {
        return placed("a concentration movie", path, &Default::default(), &movie, monitor);
    }

    let mut description = Description::new(match (positions.is_empty(), movies.is_empty()) {
        (true, true) => "an HDF5 file with neither particles nor a movie",
        (true, false) => "a concentration movie",
        (false, true) => "particle dumps",
        (false, false) => "particle dumps or a concentration movie",
    });
    description.is_one_movie = positions.is_empty() && movies.len() == 1;
    for name in &movies {
        description = unplaced_movie(description, path, Some(name));
    }
    if !movies.is_empty() {
        let per_frame = movies.iter().any(|name| name.contains(pattern::STEP));
        description = description.note(if per_frame {
            "With one dataset for each frame, ORDER is xy or yx."
        } else {
            "If an array holds particles instead, give `grid` its --positions, --axes (such as ptc, for particle, time, column) and --columns."
        });
    }
    for pattern in &positions {
        match as_particles(pattern) {
            Ok(particles) => {
                description.commands.extend(particles.commands);
                description.notes.extend(particles.notes);
            }
            Err(error) => {
                let flags = format!("--positions {} {WINDOW_FLAGS}", quoted(pattern));
                let cause = Spelling::Flags.of(error.root_cause());
                description = description
                    .read_by("grid", path, &flags)
                    .note(format!("As particles, {pattern} needs more: {cause}."));
            }
        }
    }
    description.notes.dedup();
    if from_matlab {
        description =
            description.note("MATLAB stores axes in reverse: its C(x,y,t) has the order tyx here.");
    }
    Ok(description)
}

/// Adds the command for a movie of which nothing is known.
pub(super) fn unplaced_movie(
    description: Description,
    path: &Path,
    dataset: Option<&str>,
) -> Description {
    let dataset = dataset.map(|name| format!("--dataset {}", quoted(name))).unwrap_or_default();
    let flags = format!("{dataset} --axes ORDER --source-cell I,J {THRESHOLD_FLAGS}");
    description.read_by("likelihood", path, &flags).note(MOVIE_NOTE)
}

pub(super) fn npz(path: &Path) -> Result<Description> {
    let entries = list_npz(path)?;
    let movies = movie_candidates(&entries);
    let mut description = match (&entries[..], movies.is_empty()) {
        ([only], true) if only.shape.len() == 2 => plain_map(path),
        (_, true) => Description::new("a NumPy archive with no movie"),
        (_, false) => Description::new("a concentration movie"),
    };
    for name in &movies {
        description = unplaced_movie(description, path, Some(name));
    }
    description.notes.dedup();
    description.is_one_movie = movies.len() == 1;
    Ok(description.holding(&entries))
}

pub(super) fn npy(path: &Path) -> Result<Description> {
    let (array, reversed) =
        Array::npy(path).with_context(|| format!("cannot read {}", path.display()))?;
    let mut shape = array.shape;
    if reversed {
        shape.reverse();
    }
    let description = match shape.len() {
        0 | 1 => Description::new("a NumPy array that is neither a movie nor a map"),
        2 => plain_map(path),
        _ => {
            let movie =
                Description { is_one_movie: true, ..Description::new("a concentration movie") };
            unplaced_movie(movie, path, None)
        }
    };
    Ok(description.fact("shape", shape).fact("type", array.record.to_string()))
}

/// For a file with no signature that is not a table of particles.
pub(super) fn map_or_raw(path: &Path) -> Result<Option<Description>> {
    if let Ok(map) = formats::map::read_matrix(path) {
        return Ok(Some(plain_map(path).fact("shape", map.shape())));
    }
    let mut start = Vec::new();
    File::open(path)?.take(4096).read_to_end(&mut start)?;
    let is_binary = start.iter().any(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace());
    let flags = format!(
        "--raw-shape N,N,N --raw-type TYPE --axes ORDER --source-cell I,J {THRESHOLD_FLAGS}"
    );
    let raw = Description::new("binary data with no known header, perhaps a raw movie")
        .fact("bytes", path.metadata()?.len())
        .read_by("likelihood", path, &flags)
        .note(
            "N,N,N is the shape, slowest axis first, and TYPE is such as float32, uint16 or '>f8'.",
        )
        .note(MOVIE_NOTE);
    Ok(is_binary.then_some(raw))
}

fn plain_map(path: &Path) -> Description {
    Description::new("a matrix, perhaps a likelihood map")
        .read_by("search", path, "--axes ORDER --source-cell I,J --policy infotaxis --episodes 1000")
        .note("ORDER is xy if the rows follow each other downwind, or else yx. I,J is the source's cell along x and y.")
}
