//! Joining movies in time: the shards of a gridding, or the segments of a run.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use plumetrace_base::{ensure_usage, monitor::Monitor, shard::Shard};
use plumetrace_io::{
    formats::gridded::{MOVIE_FORMAT, MovieWriter, StoredMovie},
    store::{Provenance, ensure_writable},
};
use plumetrace_plume::movie::Spacing;
use serde::Serialize;

#[derive(Debug, Serialize)]
pub struct MergeSummary {
    pub frames: usize,
    pub sources: usize,
    pub missing_steps: usize,
}

struct Part<'a> {
    /// Its settings have the shard made whole.
    movie: StoredMovie<'a>,
    shard: Shard,
}

/// Joins the movies in order of step. Shards must all be there, and be of one job.
pub fn merge(movies: &[PathBuf], output: &Path, monitor: &Monitor) -> Result<MergeSummary> {
    ensure_writable(output, &MOVIE_FORMAT, movies)?;
    let mut parts = movies.iter().map(|path| Part::open(path)).collect::<Result<Vec<_>>>()?;
    parts.retain(|part| !part.movie.steps.is_empty() || part.shard != Shard::WHOLE);
    let start = |part: &Part| part.movie.steps.first().copied().unwrap_or(f64::NEG_INFINITY);
    parts.sort_by(|a, b| start(a).total_cmp(&start(b)));
    let first = parts.first().context("there are no frames to merge")?;
    ensure_joinable(&parts)?;
    ensure_not_a_part(output, &parts)?;
    let sharded = parts.iter().any(|part| part.shard != Shard::WHOLE);
    let mut provenance =
        Provenance::new(&first.movie.settings, if sharded { &[] } else { movies })?;
    if sharded {
        ensure_all_shards(&parts)?;
        provenance.inputs.clone_from(&first.movie.inputs);
    }

    let steps: Vec<f64> = parts.iter().flat_map(|part| part.movie.steps.iter().copied()).collect();
    let spacing = Spacing::of(&steps);
    spacing.warning().inspect(|warning| monitor.warn(warning));
    let progress = monitor.task("Merging", steps.len() as u64);
    let StoredMovie { window, sources, contents, .. } = first.movie;
    MovieWriter::write(output, &window, sources, contents, &provenance, |writer| {
        parts.iter().try_for_each(|part| {
            part.movie
                .copy_to(writer, &progress)
                .with_context(|| part.movie.path.display().to_string())
        })
    })?;
    Ok(MergeSummary { frames: steps.len(), sources, missing_steps: spacing.missing() })
}

fn ensure_joinable(parts: &[Part]) -> Result<()> {
    let kind = |movie: &StoredMovie| (movie.window, movie.sources, movie.contents);
    for [a, b] in parts.array_windows() {
        let (one, other) = (a.movie.path.display(), b.movie.path.display());
        ensure!(
            kind(&a.movie) == kind(&b.movie),
            "{one} and {other} differ in their window, their number of sources, their weighting or having a velocity"
        );
        if let (Some(end), Some(start)) = (a.movie.steps.last(), b.movie.steps.first()) {
            ensure!(end < start, "{one} and {other} overlap: step {start} would be a duplicate");
        }
    }
    Ok(())
}

/// In `merge -o part-*.h5` the shell makes the first part the output, which is a movie as well.
fn ensure_not_a_part(output: &Path, parts: &[Part]) -> Result<()> {
    let words = |path: &Path| path.to_string_lossy().replace(|c: char| c.is_ascii_digit(), "");
    let alike = parts.iter().find(|part| words(part.movie.path) == words(output));
    let (Some(alike), Ok(earlier)) = (alike, StoredMovie::open(output)) else { return Ok(()) };
    let is_remade = |step| parts.iter().any(|part| part.movie.steps.contains(step));
    ensure_usage!(
        earlier.steps.first().is_none_or(is_remade),
        "{} is named like the part {} and has other frames, so it is kept: name the output",
        output.display(),
        alike.movie.path.display()
    );
    Ok(())
}

fn ensure_all_shards(parts: &[Part]) -> Result<()> {
    let one_job = |a: &Part, b: &Part| {
        (&a.movie.settings, &a.movie.inputs, a.shard.count)
            == (&b.movie.settings, &b.movie.inputs, b.shard.count)
    };
    if let Some([a, b]) = parts.array_windows().find(|[a, b]| !one_job(a, b)) {
        bail!(
            "{} and {} are not shards of one job: their settings or inputs differ",
            a.movie.path.display(),
            b.movie.path.display()
        );
    }
    let count = parts[0].shard.count;
    if let Some(index) =
        (1..=count).find(|&index| parts.iter().all(|part| part.shard.index != index))
    {
        bail!("shard {} is missing", Shard { index, count });
    }
    Ok(())
}

impl<'a> Part<'a> {
    fn open(path: &'a Path) -> Result<Self> {
        let mut movie = StoredMovie::open(path)?;
        let shard = movie.settings.get_mut("shard");
        let shard = shard.map(|shard| std::mem::replace(shard, Shard::WHOLE.to_string().into()));
        let shard = shard.map_or(Ok(Shard::WHOLE), serde_json::from_value);
        Ok(Self {
            movie,
            shard: shard.with_context(|| format!("cannot read {} as a movie", path.display()))?,
        })
    }
}
