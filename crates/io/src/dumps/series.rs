//! Listing the pieces of many files, and giving each its steps.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, bail, ensure};
use plumetrace_base::{
    ensure_usage,
    monitor::Monitor,
    settings::names::{FILES_ARE, TIME_COLUMN},
};

use super::{
    archive::{Scheme, find_scheme},
    clock::Clock,
    columns::listing,
    file::{DUMPS_FORMAT, DumpFile},
    layout::{DumpLayout, FileRole, NO_COLUMN},
    names::{Naming, namings, partitions, steps_in_names},
    paths::natural_order,
    piece::Piece,
};
use crate::{
    FileType, Wanted,
    store::{Kind, read_provenance},
};

const MOST_QUOTED: usize = 8;

/// The files of one source, or all files if they are not told apart so.
struct Series<'a> {
    origin: Option<Arc<str>>,
    files: Vec<(&'a Path, Naming)>,
}

/// The pieces of all files. Those of each series are in order of step.
pub(super) fn list_pieces(
    files: &[PathBuf],
    layout: &DumpLayout,
    warnings: &mut Vec<String>,
    monitor: &Monitor,
) -> Result<Vec<Piece>> {
    ensure_distinct(files)?;
    let within = &within_files(layout, &files[0]);
    let scheme = first_scheme(files, within)?;
    let progress = monitor.task("Listing the dumps", files.len() as u64);
    let (mut pieces, mut unwritten) = (Vec::new(), Vec::new());
    for series in group_by_source(files, layout)? {
        if layout.files_are != Some(FileRole::Consecutive) {
            series.ensure_one_run()?;
        }
        let mut by_file = Vec::new();
        for (path, naming) in &series.files {
            progress.advance(1)?;
            let mut frames = Vec::new();
            let listed = series.list_file(path, naming, within, scheme.as_ref(), &mut frames);
            by_file.push(listed.with_context(|| cannot_read(path))?);
            unwritten.extend(
                (!frames.is_empty()).then(|| format!("{} of {}", some_of(&frames), path.display())),
            );
        }
        series.number_steps(&mut by_file, layout, warnings)?;
        let start = pieces.len();
        pieces.extend(by_file.into_iter().flatten());
        let first = |piece: &Piece| {
            piece.clock.steps().iter().copied().find(|step| !step.is_nan()).unwrap_or(0.0)
        };
        pieces[start..].sort_by(|a, b| first(a).total_cmp(&first(b)));
    }
    if !unwritten.is_empty() {
        ensure!(!pieces.is_empty(), "nothing was ever written to {}", some_of(&unwritten));
        warnings
            .push(format!("these were never written, and are left out: {}", some_of(&unwritten)));
    }
    let kind = |piece: &Piece| (piece.file.dimensions(), piece.file.has_source_column());
    if let Some([a, b]) = pieces.array_windows().find(|[a, b]| kind(a) != kind(b)) {
        bail!("{} and {} differ in whether they have a z or a source column", a.name(), b.name());
    }
    Ok(pieces)
}

fn cannot_read(path: &Path) -> String {
    format!("cannot read {} as particles", path.display())
}

fn some_of(items: &[String]) -> String {
    match items.split_at_checked(MOST_QUOTED) {
        Some((first, rest @ [_, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ => items.join(", "),
    }
}

fn ensure_distinct(files: &[PathBuf]) -> Result<()> {
    ensure_usage!(!files.is_empty(), "no dumps are given");
    let mut seen = HashMap::new();
    for path in files {
        let real =
            path.canonicalize().with_context(|| format!("cannot read {}", path.display()))?;
        if let Some(other) = seen.insert(real, path) {
            bail!("{} is a duplicate of {}: they are one file", path.display(), other.display());
        }
    }
    Ok(())
}

/// The layout without the columns that are rather in the names of folders.
fn within_files(layout: &DumpLayout, path: &Path) -> DumpLayout {
    let mut layout = layout.clone();
    for name in [&mut layout.time_column, &mut layout.source_column].into_iter().flatten() {
        if partitions(path).any(|(key, _)| key == name) {
            NO_COLUMN.clone_into(name);
        }
    }
    layout
}

/// The scheme of the first file of arrays that has any particles.
fn first_scheme(files: &[PathBuf], layout: &DumpLayout) -> Result<Option<Arc<Scheme>>> {
    let scheme = |path: &PathBuf| {
        if !FileType::readable(path, Wanted::Particles)?.holds_arrays() {
            return Ok(None);
        }
        find_scheme(path, layout)
    };
    let mut schemes =
        files.iter().filter_map(|path| scheme(path).with_context(|| cannot_read(path)).transpose());
    Ok(schemes.next().transpose()?.map(Arc::new))
}

/// Each source's files in natural order. Sources keep the order given, unless a shell sorted them.
fn group_by_source<'a>(files: &'a [PathBuf], layout: &DumpLayout) -> Result<Vec<Series<'a>>> {
    let mut paths: Vec<&Path> = files.iter().map(PathBuf::as_path).collect();
    if paths.is_sorted_by_key(|path| path.as_os_str()) {
        paths.sort_by(|a, b| natural_order(a, b));
    }
    let mut groups: Vec<Series> = Vec::new();
    for (&path, naming) in paths.iter().zip(namings(&paths, layout)?) {
        let origin = match layout.files_are {
            Some(FileRole::Sources) => Some(path.to_string_lossy()),
            Some(FileRole::SourceFolders) => path.parent().map(Path::to_string_lossy),
            _ => naming.source.as_deref().map(Into::into),
        };
        let origin = origin.map(Arc::from);
        match groups.iter_mut().find(|series| series.origin == origin) {
            Some(series) => series.files.push((path, naming)),
            None => groups.push(Series { origin, files: vec![(path, naming)] }),
        }
    }
    groups.iter_mut().for_each(|series| series.files.sort_by(|a, b| natural_order(a.0, b.0)));
    Ok(groups)
}

impl Series<'_> {
    /// Our own dumps say which simulation they are from. Only its length may have changed.
    fn ensure_one_run(&self) -> Result<()> {
        let first = self.files[0].0;
        if DUMPS_FORMAT.mismatch(first).is_some() {
            return Ok(());
        }
        let run = read_provenance(first)?.settings;
        for (path, _) in &self.files[1..] {
            let Ok(other) = read_provenance(path) else { continue };
            for (key, value) in other.settings.as_object().into_iter().flatten() {
                ensure!(
                    key == "frames" || run.get(key).is_none_or(|own| own == value),
                    "{} and {} are from different simulations, with {key} = {} and {value}. To join \
                     them all the same, give `{FILES_ARE} consecutive`",
                    first.display(),
                    path.display(),
                    run[key]
                );
            }
        }
        Ok(())
    }

    fn list_file(
        &self,
        path: &Path,
        naming: &Naming,
        layout: &DumpLayout,
        scheme: Option<&Arc<Scheme>>,
        unwritten: &mut Vec<String>,
    ) -> Result<Vec<Piece>> {
        let file = Arc::new(DumpFile::new(path, layout, scheme)?);
        let pieces = file.pieces(unwritten)?;
        // A lone table more likely has a time column of an unknown name than only one frame.
        if let (Some(names), Some((_, Clock::Unnumbered))) = (file.column_names(), pieces.first()) {
            ensure!(
                self.files.len() > 1 || layout.time_column.is_some() || naming.step.is_some(),
                "it has no column named time: give {TIME_COLUMN} NAME, or `{TIME_COLUMN} none` if it is one frame; {}",
                listing(names)
            );
        }
        let group = if layout.files_are == Some(FileRole::Pieces) {
            Some("")
        } else {
            naming.group.as_deref()
        };
        let piece = |(place, clock)| Piece {
            file: file.clone(),
            place,
            clock,
            origin: self.origin.clone(),
            group: group.map(Arc::from),
        };
        Ok(pieces.into_iter().map(piece).collect())
    }

    /// Numbers the frames that the files do not, or that they all number 0.
    fn number_steps(
        &self,
        by_file: &mut [Vec<Piece>],
        layout: &DumpLayout,
        warnings: &mut Vec<String>,
    ) -> Result<()> {
        let are_consecutive = layout.files_are == Some(FileRole::Consecutive);
        let clocks = || by_file.iter().flatten().map(|piece| &piece.clock);
        let restart = clocks().all(|clock| *clock == Clock::Step(0.0));
        let in_names = match self.files.iter().map(|(_, naming)| naming.step).collect() {
            _ if are_consecutive => None,
            Some(steps) => Some(steps),
            None if restart => self.guess_steps(layout).unwrap_or(None).inspect(|_| {
                warnings.push(
                    "each file holds only a step 0, so the number in its name is taken as its step"
                        .to_owned(),
                );
            }),
            None if clocks().any(|clock| *clock == Clock::Unnumbered) => {
                let steps = self.guess_steps(layout)?;
                if steps.is_none()
                    && self.files.len() > 1
                    && layout.files_are != Some(FileRole::Pieces)
                {
                    warnings.push(format!("neither the files nor their names give a time, so they are taken in alphabetical order; `{FILES_ARE} consecutive` confirms that"));
                }
                steps
            }
            None => None,
        };
        let mut next = 0;
        for (index, pieces) in by_file.iter_mut().enumerate() {
            let (first, mut own_steps) = (next, Vec::new());
            for Piece { clock, group, .. } in pieces {
                let first = if group.is_some() && !are_consecutive { 0 } else { first };
                match clock {
                    Clock::Step(step) if are_consecutive => {
                        own_steps.extend((own_steps.last() != Some(step)).then_some(*step));
                        *step = (first + own_steps.len() - 1) as f64;
                    }
                    Clock::Step(_) if !(restart && in_names.is_some()) => continue,
                    Clock::Step(_) | Clock::Unnumbered => {
                        *clock = Clock::Step(
                            in_names.as_ref().map_or(first as f64, |steps: &Vec<f64>| steps[index]),
                        );
                    }
                    Clock::Axis { steps, are_times } if are_consecutive || !*are_times => {
                        let written =
                            steps.iter_mut().zip(first..).filter(|(step, _)| !step.is_nan());
                        written.for_each(|(step, frame)| *step = frame as f64);
                    }
                    Clock::Axis { .. } | Clock::Column(_) => continue,
                }
                next = next.max(first + clock.steps().len().max(own_steps.len()));
            }
        }
        Ok(())
    }

    /// The one number that differs among pieces of a step is their rank.
    fn guess_steps(&self, layout: &DumpLayout) -> Result<Option<Vec<f64>>> {
        let paths: Vec<&Path> = self.files.iter().map(|(path, _)| *path).collect();
        let are_pieces =
            layout.files_are == Some(FileRole::Pieces) || self.files[0].1.group.is_some();
        Ok(steps_in_names(&paths)?.filter(|_| !are_pieces))
    }
}
