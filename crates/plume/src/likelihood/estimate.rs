//! From movies to tables, one for each threshold and lag.

use anyhow::{Context, Result, bail, ensure};
use plumetrace_base::{
    ensure_usage,
    geometry::Shape,
    monitor::Monitor,
    settings::names::{BIN, HISTORY, LEVELS, SHAPE},
};

use super::{
    Counted, Params, Tables,
    pass::{self, PassSummary},
    sampling::{PARTS, blocks_for},
    sums::Sums,
    symmetry::Image,
    tally::Tally,
    warnings::{check_cell_count, check_hits},
};
use crate::movie::{
    Clip, FrameRange, Frames, ensure_same_cells, ensure_same_frame_time, ensure_same_slab,
};

/// Tables that together need more than this are counted in several passes.
const BYTES_PER_PASS: f64 = 1e9;
const MOST_BYTES_PER_TABLE: f64 = 8e9;

/// The tables in the order of [`Params::tables`]. Each movie counts as further sources.
pub fn estimate(movies: &[&dyn Frames], params: &Params, monitor: &Monitor) -> Result<Vec<Tables>> {
    estimate_each(movies, params, monitor, |_, tables| Ok(tables))
}

/// Hands each of the tables to `take` as it is finished, with its place in [`Params::tables`].
///
/// If a threshold gives no hits, that is found before any is handed over.
pub fn estimate_each<T>(
    movies: &[&dyn Frames],
    params: &Params,
    monitor: &Monitor,
    mut take: impl FnMut(usize, Tables) -> Result<T>,
) -> Result<Vec<T>> {
    params.validate()?;
    if !params.allow_mismatch {
        ensure_alike(movies)?;
    }
    let clips = clips(movies, params.frames.unwrap_or(FrameRange::ALL))?;
    let (movie, shape) = (movies[0], movies[0].shape());
    let frames = clips.iter().map(|clip| clip.frames).max().unwrap_or(0);
    let (longest, depth) = (params.lag.iter().fold(0.0, |a, b| b.ceil().max(a)), params.depth());
    // A single frame still gives `hit` at the default lag.
    ensure!(
        longest < frames.max(2) as f64,
        "a lag of {longest} leaves no pairs in {frames} frames"
    );
    ensure!(
        depth == 1 || longest as usize * depth < frames,
        "{HISTORY} {depth} at a lag of {longest} needs more than the {frames} frames there are"
    );
    let bytes = bytes_per_table(shape, params);
    ensure_usage!(
        bytes <= MOST_BYTES_PER_TABLE,
        "tables of {shape} cells with {} levels and a history of {depth} need {:.0} GB, and the limit is {} GB: lower {HISTORY}, give fewer {LEVELS}, or use {BIN} or {SHAPE}",
        params.level_count(),
        (bytes / 1e9).ceil(),
        MOST_BYTES_PER_TABLE / 1e9
    );
    let unit =
        if params.relative_threshold.is_empty() { 1.0 } else { mean_positive(&clips, monitor)? };
    let counted = clips.iter().map(counted).collect::<Result<Vec<_>>>()?;
    let images = params.symmetry.transforms(shape.axes());
    let images: Vec<_> = images.map(|one| Image::new(one, shape, movie.source_cell())).collect();

    // The highest threshold goes first, as it is the one that may give no hits.
    let mut wanted: Vec<_> = params.tables().into_iter().enumerate().collect();
    wanted.sort_by(|(_, a), (_, b)| b.0.total_cmp(&a.0));
    let mut results = Vec::new();
    let mut times = Vec::new();
    for &threshold in params.stated_thresholds() {
        let time = |clip: &Clip| clip.correlation_time(threshold * unit, monitor);
        times.push((
            threshold,
            clips.iter().map(time).try_fold(0.0, |most, time| time.map(|time| time.max(most)))?,
        ));
    }
    let time_at = |threshold: f64| {
        times.iter().find(|(own, _)| *own == threshold).map_or(0.0, |&(_, time)| time)
    };
    let blocks_of = |&(_, (threshold, _)): &(usize, (f64, f64))| {
        params.blocks.map_or(blocks_for(frames, time_at(threshold)), |blocks| blocks.min(frames))
    };
    let alike = wanted.chunk_by(|a, b| blocks_of(a) == blocks_of(b));
    for batch in alike.flat_map(|alike| alike.chunks(((BYTES_PER_PASS / bytes) as usize).max(1))) {
        let (blocks, mut specs) = (blocks_of(&batch[0]), Vec::new());
        let begin = |&(_, (threshold, lag)): &(usize, (f64, f64))| {
            let levels = params.levels.clone();
            let thresholds = if levels.is_empty() { vec![threshold * unit] } else { levels };
            Sums::new(shape, &images, thresholds, lag, (time_at(threshold), blocks), &mut specs)
        };
        let mut sums: Vec<Sums> = batch.iter().map(begin).collect();
        let mut parts = vec![Vec::new(); params.kept_parts()];
        for part in &mut parts {
            part.resize_with(specs.len(), || Tally::new(shape, params.level_count(), depth));
        }
        let PassSummary { gaps, sample } =
            // Every block and every part ends with one of these stretches.
            pass::count(&clips, &specs, depth, blocks * PARTS, monitor, |stretch, tallies| {
                let ends_block = (stretch + 1).is_multiple_of(PARTS);
                if ends_block || (stretch + 1).is_multiple_of(blocks) {
                    sums.iter_mut().for_each(|sums| sums.add_to_part(tallies, stretch / blocks));
                }
                if ends_block {
                    sums.iter_mut().for_each(|sums| sums.add(tallies));
                    let part = parts.get_mut(stretch / PARTS * params.kept_parts() / blocks);
                    part.into_iter().flatten().zip(tallies).for_each(|(kept, tally)| kept.add(tally));
                }
                ends_block
            })?;
        if results.is_empty() {
            for (gaps, movie) in gaps.into_iter().zip(movies) {
                gaps.warn(*movie, "add no sample", monitor);
            }
            ensure_hits(&sums[0], &clips, monitor)?;
            check_cell_count(shape, monitor);
        }
        for (&(place, _), sums) in batch.iter().zip(sums) {
            monitor.check()?;
            if place % params.lag.len() == 0 {
                let (threshold, wind) = (sums.thresholds[0], counted[0].origin.wind_axis);
                check_hits(
                    sums.own_counts.view(),
                    movie,
                    wind,
                    threshold,
                    params.symmetry,
                    monitor,
                );
            }
            let histogram = sample.histogram(&sums.thresholds);
            let tables =
                Tables { histogram, ..sums.finish(&parts, params, movie, counted.clone()) };
            results.push((place, take(place, tables)?));
        }
    }
    results.sort_by_key(|&(place, _)| place);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}

/// Each pair is compared, since the first movie may not say what the others do.
pub(crate) fn ensure_alike(movies: &[&dyn Frames]) -> Result<()> {
    let mut seen = Vec::new();
    for movie in movies {
        let own = (movie.name(), movie.units());
        if seen.iter().all(|(_, units)| *units != own.1) {
            for pair in seen.iter().map(|&earlier| [earlier, own]) {
                ensure_same_cells(pair)?;
                ensure_same_slab(pair)?;
                ensure_same_frame_time(pair)?;
            }
            seen.push(own);
        }
    }
    Ok(())
}

pub(crate) fn clips<'a>(movies: &[&'a dyn Frames], range: FrameRange) -> Result<Vec<Clip<'a>>> {
    let first = movies.first().context("no movie is given")?;
    let clip = |&movie: &&'a dyn Frames| {
        ensure!(
            (movie.shape(), movie.source_cell()) == (first.shape(), first.source_cell()),
            "{} and {} differ in shape or source cell",
            first.name(),
            movie.name()
        );
        Ok(Clip::new(
            movie,
            range.indices(movie.frames()).with_context(|| movie.name().to_owned())?,
        ))
    };
    movies.iter().map(clip).collect()
}

fn counted(clip: &Clip) -> Result<Counted> {
    let (frames, sources) = (clip.start..clip.stored(clip.frames - 1) + 1, clip.movie.sources());
    Ok(Counted { origin: clip.movie.origin()?, frames, stride: clip.stride, sources })
}

/// The tallies, and the tables of hits and of levels that are made from them.
fn bytes_per_table(shape: Shape, params: &Params) -> f64 {
    let (levels, moves) = (params.level_count() as f64, shape.moves().len() as f64);
    let entries: f64 = (0..=params.depth()).map(|k| levels * (levels * moves).powi(k as i32)).sum();
    let whole_lags = if params.lag.iter().any(|lag| lag.fract() > 0.0) { 2.0 } else { 1.0 };
    let parts = params.kept_parts() as f64;
    let per_entry = 4.0 * whole_lags * (1.0 + parts) + 16.0 * parts.min(1.0);
    shape.size() as f64 * (entries * per_entry + 8.0 * (10.0 + 17.0 * moves + 5.0 * levels))
}

/// ⟨c | c > 0⟩
pub(crate) fn mean_positive(clips: &[Clip], monitor: &Monitor) -> Result<f64> {
    let (sum, count, _) = pass::survey(clips, monitor)?;
    ensure!(count > 0, "no concentration is above zero, so no threshold gives hits");
    Ok(sum / count as f64)
}

fn ensure_hits(sums: &Sums, clips: &[Clip], monitor: &Monitor) -> Result<()> {
    ensure!(sums.own_counts.sum() > 0.0, "every value in the chosen frames is missing");
    let top = sums.thresholds.len();
    if sums.own_counts.row(top).sum() == 0.0 {
        let (threshold, (_, _, peak)) = (sums.thresholds[top - 1], pass::survey(clips, monitor)?);
        bail!("the threshold {threshold} gives no hits: the highest concentration is {peak}");
    }
    Ok(())
}
