//! Gridding dumps, or arrays in memory, into a stored movie.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use plumetrace_base::{
    ensure_usage,
    monitor::Monitor,
    settings::names::{FILL_GAPS, FRAMES, PERIOD, SHARD, STEP},
    shard::Shard,
};
use plumetrace_io::{
    dumps::{DumpLayout, Dumps, FileRole},
    formats::gridded::{Contents, MOVIE_FORMAT, MovieWriter},
    store::{Identity, Provenance, ensure_writable},
};
use plumetrace_plume::movie::{
    FrameRange, Spacing,
    gridding::{Cloud, Gridder, IteratorStream, ParticleStream},
};
use serde::Serialize;

use super::settings::GridSettings;

const MOST_FILLED_STEPS: usize = 1 << 20;

#[derive(Debug, Serialize)]
pub struct GridSummary {
    pub layout: String,
    pub frames: usize,
    pub sources: usize,
    /// In the order of the movie's first axis, if the dumps name them.
    pub source_names: Option<Vec<String>>,
    pub particles_read: usize,
    pub particles_counted: usize,
    pub particles_not_finite: usize,
    pub missing_steps: usize,
}

pub fn grid(settings: &GridSettings, output: &Path, monitor: &Monitor) -> Result<GridSummary> {
    settings.validate()?;
    let files = settings.files()?;
    ensure_writable(output, &MOVIE_FORMAT, &files)?;
    let mut provenance = Provenance::new(settings, [""; 0])?;
    provenance.inputs = files.iter().map(|path| Identity::unhashed(path)).collect::<Result<_>>()?;

    let mut dumps = open_dumps(settings, &files, monitor)?;
    dumps.warnings.iter().for_each(|warning| monitor.warn(warning));
    let missing_steps = account_for_gaps(&mut dumps, settings, monitor)?;
    let frames = chosen_frames(settings, dumps.steps.len())?;
    ensure_periods(settings, dumps.dimensions)?;
    let mut stream = dumps.stream(&frames, settings.unwrapping(), "Gridding", monitor);
    let where_they_are =
        || Ok(format!(". The last frame has {}", dumps.extent(frames[frames.len() - 1], monitor)?));
    let summary = store(settings, &mut stream, output, &provenance, &where_they_are, monitor)?;
    let source_names = (dumps.sources != [""]).then(|| dumps.sources.clone());
    Ok(GridSummary { layout: dumps.layout.clone(), source_names, missing_steps, ..summary })
}

/// Each item of `frames` has a cloud for each source. They are pulled one by one, on this thread.
pub fn grid_arrays(
    settings: &GridSettings,
    frames: impl Iterator<Item = Result<Vec<Cloud>>>,
    output: &Path,
    monitor: &Monitor,
) -> Result<GridSummary> {
    settings.validate()?;
    ensure_usage!(settings.layout == DumpLayout::default(), "a layout describes files, not arrays");
    ensure_writable(output, &MOVIE_FORMAT, [""; 0])?;
    let range = settings.frames.unwrap_or(FrameRange::ALL);
    let kept: Box<dyn Iterator<Item = usize>> = match frames.size_hint() {
        (least, Some(most)) if least == most && most > 0 => {
            Box::new(chosen_frames(settings, most)?.into_iter())
        }
        _ => {
            ensure_usage!(
                !range.counts_from_the_end() && settings.shard == Shard::WHOLE,
                "{SHARD} and negative {FRAMES} need frames whose number is known"
            );
            Box::new(range.indices(usize::MAX)?)
        }
    };
    let mut stream = IteratorStream::new(frames, kept, settings.unwrapping(), monitor)?;
    ensure_periods(settings, stream.info().dimensions)?;
    store(
        settings,
        &mut stream,
        output,
        &Provenance::new(settings, [""; 0])?,
        &|| Ok(String::new()),
        monitor,
    )
}

fn chosen_frames(settings: &GridSettings, frames: usize) -> Result<Vec<usize>> {
    let chosen: Vec<usize> = settings.frames.unwrap_or(FrameRange::ALL).indices(frames)?.collect();
    Ok(chosen[settings.shard.range(chosen.len())].to_vec())
}

fn ensure_periods(settings: &GridSettings, dimensions: usize) -> Result<()> {
    ensure_usage!(
        settings.period.as_ref().is_none_or(|period| period.0.len() >= dimensions),
        "the positions have {dimensions} coordinates, so {PERIOD} needs as many numbers"
    );
    Ok(())
}

/// `where_they_are` ends the message about a window that no particle is in.
fn store(
    settings: &GridSettings,
    stream: &mut dyn ParticleStream,
    output: &Path,
    provenance: &Provenance,
    where_they_are: &dyn Fn() -> Result<String>,
    monitor: &Monitor,
) -> Result<GridSummary> {
    let (info, window) = (stream.info(), settings.window());
    let gridder = Gridder::new(&settings.placement(), info, monitor)?;
    MovieWriter::write(
        output,
        &window,
        info.sources,
        Contents { is_weighted: info.is_weighted, has_velocity: false },
        provenance,
        |writer| {
            let mut frames = 0;
            let tally = gridder.run(
                stream,
                &mut |step, cells| {
                    frames += 1;
                    writer.push_either(step, cells)
                },
                monitor,
            )?;
            // One shard may well precede the plume.
            if tally.counted == 0 && settings.shard == Shard::WHOLE {
                ensure!(frames > 0, "{FRAMES} holds none of the frames");
                bail!(
                    "the window holds no particles, of {} read: check the source, cell, shape and slab{}",
                    tally.read,
                    where_they_are()?
                );
            }
            Ok(GridSummary {
                layout: "arrays".to_owned(),
                frames,
                sources: info.sources,
                source_names: None,
                particles_read: tally.read,
                particles_counted: tally.counted,
                particles_not_finite: tally.not_finite,
                missing_steps: 0,
            })
        },
    )
}

/// As many files as sources, with no other way to tell those apart, are one source each.
fn open_dumps(settings: &GridSettings, files: &[PathBuf], monitor: &Monitor) -> Result<Dumps> {
    let (layout, sources) = (&settings.layout, settings.source.len());
    if sources > 1 && sources == files.len() && layout.files_are.is_none() {
        let by_file = Dumps::open(
            files,
            &DumpLayout { files_are: Some(FileRole::Sources), ..layout.clone() },
            monitor,
        );
        if by_file
            .as_ref()
            .is_ok_and(|dumps| dumps.sources.len() == sources && dumps.unshared_step.is_none())
        {
            return by_file;
        }
    }
    let is_line =
        settings.source.iter().all(|source| source.0.len() == 1) && layout.columns.is_empty();
    Dumps::open(files, layout, monitor).or_else(|error| {
        // A lone x is taken for a position only when the source says that there is no more.
        let line = DumpLayout { columns: vec!["x".to_owned()], ..layout.clone() };
        is_line.then(|| Dumps::open(files, &line, monitor).ok()).flatten().ok_or(error)
    })
}

/// Warns of missing steps or adds empty frames for them, and returns their number.
fn account_for_gaps(
    dumps: &mut Dumps,
    settings: &GridSettings,
    monitor: &Monitor,
) -> Result<usize> {
    let hint = format!("If those frames have no particles, give {FILL_GAPS}");
    let steps = &dumps.steps;
    let spacing =
        settings.step.map_or_else(|| Spacing::of(steps), |dt| Spacing::with_step(steps, dt));
    if settings.fill_gaps {
        if let Some([before, after]) = spacing.misfit() {
            bail!(
                "{}: the time {after} follows {before}, which is no whole number of steps of {}, so \
                 it is unclear which frames are missing. Give the true step with {STEP}, or leave out \
                 the frame that does not belong",
                settings.dumps[0].display(),
                spacing.usual as f32
            );
        }
        ensure!(
            spacing.missing() <= MOST_FILLED_STEPS,
            "{} steps are missing: too many to fill",
            spacing.missing()
        );
        for &gap @ [before, after] in &spacing.uneven {
            let parts = spacing.missing_between(gap) + 1;
            dumps.steps.extend(
                (1..parts).map(|part| before + (after - before) * part as f64 / parts as f64),
            );
        }
        dumps.steps.sort_by(f64::total_cmp);
    } else if let Some(unshared) = &dumps.unshared_step {
        bail!("{unshared}. Choose fewer files. {hint}");
    } else if let Some(warning) = spacing.warning() {
        monitor.warn(format!("{warning}. {hint}"));
    }
    Ok(spacing.missing())
}
