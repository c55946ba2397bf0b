//! Finding every step and source of a series, and any step that comes twice.

use std::sync::Mutex;

use anyhow::{Result, bail, ensure};
use plumetrace_base::{
    monitor::Monitor,
    settings::names::{FILES_ARE, ID_COLUMN, SOURCE_COLUMN},
};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{
    clock::{Clock, MOST_FRAMES, NO_SPAN, widened},
    paths::natural_order,
    piece::{self, Piece, Task},
    rounding,
    rows::{Buffers, Needs, source_index},
};
use crate::arrays::Number;

const WORK_PER_PIECE: u64 = 1 << 20;

fn hint() -> String {
    format!("If the files are meant to share steps, say how with {FILES_ARE}")
}

pub(super) struct StepsAndSources {
    pub steps: Vec<f64>,
    pub tolerance: f64,
    pub sources: Vec<String>,
    pub unshared_step: Option<String>,
}

#[derive(Default)]
struct Occurrences<'a> {
    names: Vec<String>,
    /// By the bits of the step and the index of the source's name.
    frames: FxHashMap<(u64, usize), Occurrence<'a>>,
}

#[derive(Clone, Copy)]
struct Occurrence<'a> {
    piece: &'a Piece,
    /// In a table with ids, a step that was written twice has its least id twice.
    least_id: Option<LeastId>,
}

#[derive(Clone, Copy)]
struct LeastId {
    id: i64,
    count: usize,
}

/// Reads the time and source columns, where there are any, and notes the steps in each tile.
pub(super) fn survey(pieces: &mut [Piece], monitor: &Monitor) -> Result<StepsAndSources> {
    let (mut listed, read) = (Occurrences::default(), Mutex::default());
    for piece in pieces.iter() {
        let source = source_index(&mut listed.names, &piece.source_name(None))?;
        for &step in piece.clock.steps().iter().filter(|step| !step.is_nan()) {
            listed.add(step, source, Occurrence { piece, least_id: None }, false)?;
        }
    }
    let spans = read_labels(pieces, &read, monitor)?;
    let mut read: Occurrences = read.into_inner().expect("no holder panics");

    let keys = listed.frames.keys().chain(read.frames.keys());
    let mut steps: Vec<f64> = keys.map(|&(bits, _)| f64::from_bits(bits)).collect();
    steps.sort_by(f64::total_cmp);
    steps.dedup();
    ensure!(!steps.is_empty(), "{} holds no particles", pieces[0].name());
    let tolerance = rounding::tolerance(&steps);
    if tolerance > 0.0 {
        steps = rounding::merged(&steps, tolerance);
        listed.round(&steps, tolerance, false)?;
        read.round(&steps, tolerance, true)?;
    }
    read.ensure_ids_unique()?;
    let unshared_step = listed.unshared(&steps);
    let has_column = pieces[0].file.has_source_column();
    let mut sources = if has_column { read.names } else { listed.names };
    if has_column || pieces[0].place.source.is_some() {
        sources.sort_by(|a, b| natural_order(a.as_ref(), b.as_ref()));
    }
    for (piece, spans) in pieces.iter_mut().zip(spans) {
        if let Clock::Column(unknown) = &mut piece.clock {
            *unknown = spans;
        }
    }
    Ok(StepsAndSources { steps, tolerance, sources, unshared_step })
}

/// Returns, for each piece, the span of steps in each of its tiles.
fn read_labels<'a>(
    pieces: &'a [Piece],
    occurrences: &Mutex<Occurrences<'a>>,
    monitor: &Monitor,
) -> Result<Vec<Vec<[f64; 2]>>> {
    let is_table = |piece: &Piece| matches!(piece.clock, Clock::Column(_));
    let unread: Vec<&Piece> =
        pieces.iter().filter(|piece| is_table(piece) || piece.file.has_source_column()).collect();
    let needs = Needs { positions: false, ids: pieces.iter().any(is_table) };
    let progress = monitor.task("Finding steps and sources", unread.len() as u64 * WORK_PER_PIECE);
    let spans = Mutex::new(vec![Vec::new(); pieces.len()]);
    let tasks = piece::tasks(unread, needs, WORK_PER_PIECE, |_, _| true).par_bridge();
    tasks.try_for_each_init(Buffers::default, |buffers, task| -> Result<()> {
        let task = task?;
        let span = read_tile(&task, buffers, occurrences)?;
        if let Some(index) = pieces.element_offset(task.piece).filter(|_| is_table(task.piece)) {
            let spans = &mut spans.lock().expect("no holder panics")[index];
            spans.resize(spans.len().max(task.tile.index + 1), NO_SPAN);
            spans[task.tile.index] = span;
        }
        progress.advance(task.work)?;
        Ok(())
    })?;
    Ok(spans.into_inner().expect("no holder panics"))
}

fn read_tile<'a>(
    task: &Task<'a>,
    buffers: &mut Buffers,
    occurrences: &Mutex<Occurrences<'a>>,
) -> Result<[f64; 2]> {
    let (piece, mut span) = (task.piece, NO_SPAN);
    let has_step =
        |time| matches!(piece.clock, Clock::Column(_)) || !piece.clock.step_at(time).is_nan();
    task.read(buffers, &has_step, &mut |rows| {
        let mut found: FxHashMap<(u64, Option<u64>), Option<LeastId>> = FxHashMap::default();
        for run in rows.runs(piece.clock.step_at(rows.time_index)) {
            if run.step.is_nan() && rows.may_be_padded {
                continue;
            }
            ensure!(run.step.is_finite(), "a row's time is missing or not finite");
            ensure!(
                run.source.is_none_or(f64::is_finite),
                "a row's source is missing or not finite"
            );
            span = widened(span, [run.step; 2]);
            let least =
                found.entry((run.step.to_bits(), run.source.map(f64::to_bits))).or_default();
            for &id in rows.id.get(run.rows).unwrap_or(&[]).iter().filter(|&&id| id != i64::MISSING)
            {
                *least = LeastId::join(*least, Some(LeastId { id, count: 1 }));
            }
        }
        let mut occurrences = occurrences.lock().expect("no holder panics");
        found.into_iter().try_for_each(|((step, code), least_id)| {
            let name = piece.source_name(rows.source_label(code.map(f64::from_bits)));
            let source = source_index(&mut occurrences.names, &name)?;
            occurrences.add(f64::from_bits(step), source, Occurrence { piece, least_id }, true)
        })
    })?;
    Ok(span)
}

impl LeastId {
    fn join(one: Option<Self>, other: Option<Self>) -> Option<Self> {
        match (one, other) {
            (Some(a), Some(b)) if a.id == b.id => Some(Self { id: a.id, count: a.count + b.count }),
            (Some(a), Some(b)) => Some(if a.id < b.id { a } else { b }),
            _ => one.or(other),
        }
    }
}

impl<'a> Occurrences<'a> {
    /// Moves each occurrence to the one of `steps` that its time stands for.
    fn round(&mut self, steps: &[f64], tolerance: f64, are_rows: bool) -> Result<()> {
        std::mem::take(&mut self.frames).into_iter().try_for_each(|((bits, source), occurrence)| {
            let frame = steps.partition_point(|step| f64::from_bits(bits) - step > tolerance);
            self.add(steps[frame], source, occurrence, are_rows)
        })
    }

    /// A piece may show rows of a step many times, but may list it only once.
    fn add(&mut self, step: f64, source: usize, new: Occurrence<'a>, are_rows: bool) -> Result<()> {
        ensure!(
            self.frames.len() < MOST_FRAMES,
            "there are over {MOST_FRAMES} frames; are the times those of dumps?"
        );
        let Some(old) = self.frames.get_mut(&(step.to_bits(), source)) else {
            self.frames.insert((step.to_bits(), source), new);
            return Ok(());
        };
        // Ids tell a table that was cut in the middle of a step from one that repeats it.
        let may_share = new.least_id.is_some()
            || (are_rows && std::ptr::eq(old.piece, new.piece))
            || (new.piece.group.is_some()
                && old.piece.group == new.piece.group
                && old.piece.file.path != new.piece.file.path);
        ensure!(
            may_share,
            "duplicate step {step}: it is in both {} and {}. {hint}",
            old.piece.name(),
            new.piece.name(),
            hint = hint()
        );
        old.least_id = LeastId::join(old.least_id, new.least_id);
        Ok(())
    }

    fn ensure_ids_unique(&self) -> Result<()> {
        let repeats = self.frames.iter().filter_map(|(&(bits, _), occurrence)| {
            Some((
                f64::from_bits(bits),
                occurrence.piece,
                occurrence
                    .least_id
                    .filter(|least| least.count > 1 && occurrence.piece.group.is_none())?,
            ))
        });
        match repeats.min_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((step, piece, LeastId { count, .. })) => bail!(
                "duplicate step {step} in {}: one id comes {count} times in it. If ids are not unique, give {SOURCE_COLUMN}, or `{ID_COLUMN} none`. {hint}",
                piece.name(),
                hint = hint()
            ),
            _ => Ok(()),
        }
    }

    fn unshared(&self, steps: &[f64]) -> Option<String> {
        let sources = self
            .names
            .iter()
            .enumerate()
            .filter(|_| self.names.len() > 1 && !self.frames.is_empty());
        let mut pairs = sources.flat_map(|source| steps.iter().map(move |step| (source, step)));
        let ((_, name), step) = pairs
            .find(|((index, _), step)| !self.frames.contains_key(&(step.to_bits(), *index)))?;
        Some(format!("step {step} is missing from source {name}"))
    }
}
