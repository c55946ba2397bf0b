//! Saying what a file holds, and which command reads it.

mod arrays;
mod cell_statistics;
mod description;
mod movies;
mod own_files;
mod particles;
mod plume_shape;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use plumetrace_base::{
    monitor::Monitor,
    settings,
    settings::{Flag, Given, Settings, Spelling},
    usage::UsageError,
};
use plumetrace_io::{
    FileType, Wanted,
    arrays::list_contents,
    dumps::DumpLayout,
    formats::{self, movie::MovieLayout},
    store::{ensure_writable, open_hdf5},
};
use plumetrace_report::MeanImage;

use cell_statistics::CellStatistics;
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
    if path.exists() {
        FileType::readable(path, Wanted::Any).with_context(unreadable)?;
    }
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
        description
            .note(format!("No source and wind are suggested: {}.", Spelling::Flags.of(error)))
    }))
}

fn as_movie(
    path: &Path,
    layout: &MovieLayout,
    image: Option<&Path>,
    monitor: &Monitor,
) -> Result<Description> {
    let stored = formats::movie::open_stored(path, layout, monitor)?;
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
    let invert = layout.invert || CellStatistics::of(&movie, monitor)?.is_dark_on_light();
    movies::placed(MOVIE, path, &MovieLayout { invert, ..layout.clone() }, &movie, monitor)
}

fn by_content(path: &Path, layout: &DumpLayout, monitor: &Monitor) -> Result<Description> {
    let unreadable = || format!("cannot read {}", path.display());
    let as_particles = || particles::describe(path, layout);
    match FileType::of(path).with_context(unreadable)? {
        FileType::Folder => as_particles(),
        FileType::Hdf5 { from_matlab } => {
            let file = open_hdf5(path)?;
            let entries =
                list_contents(&file).with_context(|| format!("cannot list {}", path.display()))?;
            let description = match own_files::hdf5(path, &file, monitor)? {
                Some(description) => description,
                None => arrays::hdf5(path, &file, &entries, layout, from_matlab, monitor)?,
            };
            Ok(description.holding(&entries))
        }
        FileType::Npy => particles::in_numpy(path, layout)?.map_or_else(|| arrays::npy(path), Ok),
        FileType::Npz => particles::in_numpy(path, layout)?
            .map_or_else(|| arrays::npz(path).with_context(unreadable), Ok),
        FileType::Parquet => own_files::parquet(path)?.map_or_else(as_particles, Ok),
        FileType::Pomdp => Ok(Description::new("a POMDP in Cassandra's format").read_by(
            "solve",
            path,
            "--time 10 -o policy.h5",
        )),
        FileType::ApplPolicy => Ok(own_files::policy("a policy in APPL's format", path)),
        FileType::Toml => Ok(Description::new("a study file").read_by("run", path, "--dry-run")),
        FileType::Json => own_files::json(path),
        _ => as_particles().or_else(|error| arrays::map_or_raw(path)?.ok_or(error)),
    }
}
