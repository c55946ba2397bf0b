//! Plans the jobs that lead from a study's input to a movie for each wind.

use std::{
    num::NonZeroUsize,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use plumetrace_base::{ensure_usage, geometry::Shape, shard::Shard, usage::UsageError};
use plumetrace_io::{
    dumps::DumpLayout,
    formats::movie::{self, MovieLayout},
};
use plumetrace_plume::{
    likelihood::Symmetry,
    movie::{Frames, Units},
};
use plumetrace_report::Manifest;
use plumetrace_stages::{grid::GridSettings, simulate::Folder};

use super::{
    input::Input,
    plan::Plan,
    study::{Dumps, DumpsTable, MovieTable, Study},
    tables::{Joined, Label},
    tasks::{Grid, MovieFile, Simulate},
};

pub(super) struct Plume {
    pub wind: Option<Label>,
    pub movie: MovieFile,
    pub shape: Shape,
    pub units: Units,
    /// What it has unless the study says otherwise.
    pub symmetry: Symmetry,
}

/// Paths in a study are relative to its folder, `home`.
pub(super) fn plan(
    study: &Study,
    home: &Path,
    plan: &mut Plan,
    manifest: &mut Manifest,
) -> Result<Vec<Plume>> {
    let mut plumes = simulated(study, plan, manifest)?;
    for table in study.dumps.iter() {
        plumes.push(from_dumps(table, home, plan).context("[dumps]")?);
    }
    for table in study.movie.iter() {
        plumes.push(from_movie(table, home).context("[movie]")?);
    }
    for (index, plume) in plumes.iter().enumerate() {
        let is_new = plumes[..index].iter().all(|other| other.wind != plume.wind);
        ensure_usage!(
            plumes.len() == 1 || plume.wind.is_some() && is_new,
            "a study with several plumes needs a different `wind` for each, to tell them apart"
        );
    }
    Ok(plumes)
}

pub(super) fn wind_label(wind: Option<&Label>) -> String {
    wind.map(|wind| format!("wind {wind}")).unwrap_or_default()
}

fn simulated(study: &Study, plan: &mut Plan, manifest: &mut Manifest) -> Result<Vec<Plume>> {
    let Some(simulate) = &study.simulate else { return Ok(Vec::new()) };
    let settings = study.simulation(simulate)?;
    settings.validate().context("[simulate]")?;
    let folder = plan.add("", Simulate(settings.clone()))?;
    manifest.flow = Some(folder.in_results());
    let files = Folder { path: Path::new(""), settings: &settings };
    let plume = |&wind: &f64| {
        let movie = if !settings.has_movies() {
            let grid = GridSettings::at_origin(Vec::new(), settings.window(wind));
            gridded(
                files.dumps(wind).iter().map(|dump| folder.join(dump)).collect(),
                grid,
                settings.cost().disk_bytes / settings.winds.len() as u64,
                None,
                &wind_label(Some(&Label::Number(wind))),
                plan,
            )?
        } else {
            own_movie_file(folder.join(files.movie(wind)))
        };
        let symmetry = if wind == 0.0 { Symmetry::Square } else { Symmetry::Mirror };
        Ok(Plume {
            wind: Some(Label::Number(wind)),
            movie,
            shape: settings.window(wind).shape,
            units: of_cell(settings.cell),
            symmetry,
        })
    };
    settings.winds.iter().map(plume).collect()
}

fn from_dumps(table: &DumpsTable, home: &Path, plan: &mut Plan) -> Result<Plume> {
    let (Dumps { wind, shards }, Joined { own: layout, stage }) = (&table.own, &table.stage);
    ensure_usage!(!stage.dumps.is_empty(), "`dumps` must list the files");
    ensure_usage!(stage.shard == Shard::WHOLE, "a study runs all its shards: write `shards = N`");
    ensure_usage!(
        stage.layout == DumpLayout::default(),
        "write the keys of `layout` in the table itself"
    );
    let dumps = stage.dumps.iter().map(|name| locate(name, home)).collect();
    let mut settings = GridSettings { dumps, layout: layout.clone(), ..stage.clone() };
    settings.validate()?;
    let files = settings.files()?;
    let bytes = files.iter().flat_map(|file| file.metadata()).map(|file| file.len()).sum();
    let dumps = files.iter().map(|file| Input::unhashed(file, std::slice::from_ref(file)));
    settings.dumps.clear();
    let movie = gridded(
        dumps.collect::<Result<_>>()?,
        settings,
        bytes,
        *shards,
        &wind_label(wind.as_ref()),
        plan,
    )?;
    Ok(Plume {
        wind: wind.clone(),
        movie,
        shape: stage.shape,
        units: of_cell(stage.cell),
        symmetry: Symmetry::None,
    })
}

fn from_movie(table: &MovieTable, home: &Path) -> Result<Plume> {
    let path =
        table.own.path.as_ref().ok_or_else(|| UsageError("`path` must name the file".into()))?;
    let (path, mut layout) = (locate(path, home), table.stage.clone());
    let file = if path.is_file() {
        Input::user(&path)?
    } else {
        Input::unhashed(&path, &movie::files(&path)?)?
    };
    let background =
        layout.background_file().map(|image| Input::user(&home.join(image))).transpose()?;
    layout.background.take_if(|_| background.is_some());
    let movie = MovieFile { file, background, layout };
    let outline = movie.open_for_shape()?;
    let (shape, units) = (outline.shape(), outline.units());
    Ok(Plume { wind: table.own.wind.clone(), movie, shape, units, symmetry: Symmetry::None })
}

/// The study's folder is never part of a pattern.
fn locate(name: &Path, home: &Path) -> PathBuf {
    let escaped_home = PathBuf::from(glob::Pattern::escape(&home.to_string_lossy()));
    if home.join(name).exists() { home.join(name) } else { escaped_home.join(name) }
}

fn gridded(
    dumps: Vec<Input>,
    settings: GridSettings,
    dump_bytes: u64,
    shards: Option<NonZeroUsize>,
    label: &str,
    plan: &mut Plan,
) -> Result<MovieFile> {
    let part = |shard| Grid {
        dumps: dumps.clone(),
        settings: GridSettings { shard, ..settings.clone() },
        dump_bytes,
    };
    Ok(own_movie_file(plan.add_sharded(
        label,
        shards.unwrap_or(NonZeroUsize::MIN),
        Grid::FILE,
        part,
    )?))
}

fn of_cell(cell: f64) -> Units {
    Units { cell: Some(cell), ..Units::default() }
}

fn own_movie_file(file: Input) -> MovieFile {
    MovieFile { file, background: None, layout: MovieLayout::default() }
}
