//! Saying what a file holds, and which command reads it.

mod arrays;
mod description;
mod movies;
mod ours;
mod particles;
mod sighting;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::{
    arrays::{has_signature, is_hdf5, is_npy, is_npz, list_contents},
    dumps::DumpLayout,
    foreign::{self, Wanted},
    formats::{self, movie::MovieLayout},
    monitor::Monitor,
    report::MeanImage,
    settings::{Flag, Given, Settings, settings},
    store::{ensure_writable, extension, open_hdf5},
    usage::UsageError,
};
use description::Description;

const MOVIE: &str = "a concentration movie";

settings! {
    pub(crate) struct MovieView {
        /// Draw a movie's mean, with its source and wind, as .png, .svg or .pdf
        pub mean_image: Option<PathBuf> => value("IMAGE").short('o'),
        pub layout: MovieLayout => heading("Reading a movie"),
    }
}

/// How to read the file, as particles or as a movie. The two share `--axes`.
#[derive(Default)]
pub(crate) struct Request {
    dumps: DumpLayout,
    movie: MovieView,
}

impl Settings for Request {
    fn flags() -> Vec<Flag> {
        let mut flags = [DumpLayout::flags(), MovieView::flags()].concat();
        flags.retain(|flag| flag.name != "axes");
        let shared = MovieView::flags().into_iter().filter(|flag| flag.name == "axes");
        let doc = "An array's axes: such as ptc for particles, or tyx for a movie";
        shared.map(|flag| Flag { doc, heading: None, ..flag }).chain(flags).collect()
    }

    fn update(&mut self, given: &Given) -> Result<(), UsageError> {
        self.dumps.update(given)?;
        self.movie.update(given)?;
        match self.dumps.axes.as_ref().is_some_and(|axes| axes.contains(['x', 'X'])) {
            true => self.dumps.axes = None,
            false => self.movie.layout.axes = None,
        }
        Ok(())
    }
}

pub(crate) fn inspect(path: &Path, request: &Request, monitor: &Monitor) -> Result<Description> {
    let unreadable = || format!("cannot read {}", path.display());
    foreign::refuse(path, Wanted::Any).with_context(unreadable)?;
    let MovieView { mean_image, layout } = &request.movie;
    if let Some(image) = mean_image {
        ensure_writable(image, MeanImage::kind(image)?, formats::movie::inputs([path], layout))?;
    }
    if mean_image.is_some()
        || *layout != MovieLayout::default()
        || formats::movie::is_image_series(path)
    {
        return as_movie(path, layout, mean_image.as_deref(), monitor).with_context(unreadable);
    }
    let description = by_content(path, &request.dumps, monitor)?;
    if !description.is_one_movie {
        return Ok(description);
    }
    // Nobody asked for a suggestion, so a movie that needs more flags is no error.
    let suggested = movies::suggest(description.clone(), path, layout, None, monitor);
    monitor.check()?;
    Ok(suggested.unwrap_or_else(|error| {
        description.note(format!("No source and wind are suggested: {error:#}."))
    }))
}

fn as_movie(
    path: &Path,
    layout: &MovieLayout,
    image: Option<&Path>,
    monitor: &Monitor,
) -> Result<Description> {
    let stored = formats::movie::open_stored(path, layout)?;
    if layout.source_pixel.or(layout.source_cell).or(stored.source_cell).is_none() {
        let description = Description::new(MOVIE).fact("shape", stored.array.shape());
        let mut description = movies::suggest(description, path, layout, image, monitor)?;
        if description.commands.is_empty() {
            description = arrays::unplaced_movie(description, path, layout.dataset.as_deref());
        }
        return Ok(description);
    }
    let movie = formats::movie::open(path, layout, monitor)?;
    image.map(|image| movies::draw_window(&movie, image, monitor)).transpose()?;
    Ok(movies::placed(MOVIE, path, layout, &movie))
}

fn by_content(path: &Path, layout: &DumpLayout, monitor: &Monitor) -> Result<Description> {
    if let Some(description) = particles::recognise(path, layout)? {
        return Ok(description);
    }
    if path.is_dir() {
        return particles::describe(path, layout);
    }
    if is_hdf5(path).with_context(|| format!("cannot read {}", path.display()))? {
        let file = open_hdf5(path)?;
        let entries =
            list_contents(&file).with_context(|| format!("cannot list {}", path.display()))?;
        let description = match ours::hdf5(path, &file, monitor)? {
            Some(description) => description,
            None => arrays::hdf5(path, &file, &entries, layout)?,
        };
        Ok(description.holding(&entries))
    } else if is_npy(path)? {
        arrays::npy(path)
    } else if is_npz(path)? {
        arrays::npz(path).with_context(|| format!("cannot read {}", path.display()))
    } else if has_signature(path, b"PAR1", [0])? {
        ours::parquet(path)?.map_or_else(|| particles::describe(path, layout), Ok)
    } else {
        match extension(path).as_str() {
            "pomdp" => Ok(Description::new("a POMDP in Cassandra's format").read_by(
                "solve",
                path,
                "--time 10 -o policy.h5",
            )),
            "policy" => Ok(ours::policy("a policy in APPL's format", path)),
            "toml" => Ok(Description::new("a study file").read_by("run", path, "--dry-run")),
            "json" => ours::json(path),
            _ => particles::describe(path, layout)
                .or_else(|error| arrays::map_or_raw(path)?.ok_or(error)),
        }
    }
}
